"""Groups of rows, such as a patient's visits, that new rows will not belong to.

A shop's rows resemble each other too, but were drawn one by one, so new rows will share its levels. So groups are
first suspected from signs that they were collected whole, without the target, and then confirmed by their targets.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from foldwise.data_checks.autocorrelation import Autocorrelation, one_way_share, pairs_within
from foldwise.data_checks.evidence import Evidence, is_even, sample_of_groups
from foldwise.data_checks.names import named_kind, names_time
from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Ints
from foldwise.resampling.row_structure import group_codes
from foldwise.schemas.datasets import Column
from foldwise.tables import Table
from foldwise.tables.arrays import coded

_FEWEST_GROUPS, _FEWEST_NAMED_GROUPS = 10, 5
_SMALL_GROUP = 30
_MOST_IDENTIFIERS, _MOST_SEEDS, _MOST_COMPARED, _MOST_SUSPECTS = 40, 5, 40, 2
_HEAD_ROWS = 20_000
_LEAST_RESEMBLANCE = 0.1


@dataclass(frozen=True)
class Grouping:
    """Rows that are equal in some columns."""

    columns: list[str]
    codes: Ints
    """Each row's group, for the whole table."""
    is_identifier: bool = False
    """Whether its one column only names the groups, and so is no feature."""
    are_copies: bool = False
    is_named: bool = False
    """Whether its column's name is that of an individual or an ID."""
    is_ordered: bool = False
    """Whether its column holds numbers that may be a quantity."""
    traits: Collection[str] = ()
    """Other columns that have one value in each group."""

    def matters(self, evidence: Evidence) -> bool:
        """Whether a row's target is easier to guess from the others in its group."""
        # With few groups, a model of their traits would learn each group's own effect, and so hide it.
        varying = [column for column in evidence.features if column.name not in {*self.columns, *self.traits}]
        sample, codes = replace(evidence, features=varying).whole_groups(self.codes)
        firsts, seconds = pairs_within(codes)
        if len(firsts) < _FEWEST_GROUPS:
            return False
        if self.are_copies:
            return sample.of_target.unexplained(firsts, seconds) < 0.2
        least = max(_LEAST_RESEMBLANCE, (1.5 if self.is_named else 2.5) / np.sqrt(len(firsts)))
        for measure in (sample.of_target, sample.of_residuals):
            # A quantity, such as an age, makes rows as like those of the next value as those of their own.
            apart = min(1.0, measure.unexplained(*_pairs_across(codes))) if self.is_ordered else 1.0
            if measure.unexplained(firsts, seconds) < (1 - least * (1 + self.is_ordered)) * apart:
                return True
        return False


def suspected_groups(table: Table, identifiers: list[Column], features: list[Column]) -> list[Grouping]:
    """Groupings, the likeliest first: by an identifier, or by features such as height that repeat together."""
    possible = sorted(
        (each for each in identifiers if _may_identify(each, table)), key=lambda each: not named_kind(each.name)
    )
    possible = [each for each in possible[: 5 * _MOST_IDENTIFIERS] if _is_worth_reading(each, table)][
        :_MOST_IDENTIFIERS
    ]
    scored = [found for identifier in possible if (found := _by_identifier(table, identifier, features))]
    identified = [grouping for _, grouping in sorted(scored, key=lambda found: found[0], reverse=True)]
    return identified[:_MOST_SUSPECTS] + list(_by_shared_values(table, features))[:1]


@dataclass(frozen=True)
class _Layout:
    """How groups lie in the table."""

    count: int
    is_even: bool
    is_in_runs: bool
    is_open_ended: bool
    """Whether a few are large or many have one row, as when rows are drawn one by one from ever more levels."""
    is_small: bool
    is_alike: bool
    """Whether their sizes are at least roughly the same."""

    @classmethod
    def of(cls, codes: Ints) -> "_Layout":
        sizes = np.bincount(codes)
        is_in_runs = bool(np.count_nonzero(np.diff(codes)) < 1.1 * len(sizes) < 0.8 * len(codes))
        is_open_ended = bool(sizes.std() > sizes.mean() or np.count_nonzero(sizes == 1) > 0.1 * len(codes))
        is_small = len(sizes) >= 2 * _FEWEST_GROUPS and bool(sizes.mean() <= _SMALL_GROUP)
        are_even, are_alike = is_even(sizes) and bool(np.median(sizes) > 1), bool(sizes.std() < 0.7 * sizes.mean())
        return cls(len(sizes), are_even, is_in_runs, is_open_ended, is_small, are_alike)


def _may_identify(column: Column, table: Table) -> bool:
    kind = named_kind(column.name)
    fewest = _FEWEST_NAMED_GROUPS if kind else _FEWEST_GROUPS
    is_discrete = column.type in ("category", "text") or column.whole
    repeats = fewest <= column.distinct <= (table.profile.rows - column.missing) / (1.1 if kind else 1.5)
    is_time = names_time(column.name) and not kind
    return is_discrete and repeats and kind != "lasting" and not is_time and 2 * column.missing < table.profile.rows


def _is_worth_reading(column: Column, table: Table) -> bool:
    """Whether to read the column whole. In a long table, large groups need a telling name or first rows in runs."""
    rows = table.profile.rows
    if rows <= _HEAD_ROWS or named_kind(column.name) or column.distinct * _SMALL_GROUP >= rows:
        return True
    codes, levels = coded(table.data[column.name].slice(0, _HEAD_ROWS))
    return bool(np.count_nonzero(np.diff(codes)) <= 1.1 * len(levels))


def _by_identifier(table: Table, identifier: Column, features: list[Column]) -> tuple[tuple[int, int], Grouping] | None:
    """The grouping and its rank, if at least two signs speak for it."""
    codes, kind = group_codes(table, [identifier.name]), named_kind(identifier.name)
    layout = _Layout.of(codes)
    signs = layout.is_even + layout.is_in_runs + {"individual": 2, "cluster": 1}.get(kind or "", 0)
    if layout.is_open_ended and not (kind == "individual" or (kind and layout.is_in_runs)):
        return None
    if not signs and not layout.is_small:
        return None
    unlike = _unlikeness(table, codes, [column for column in features if column is not identifier])
    constant = [column for column, share in unlike if share < 0.02 and not _is_alias(column, identifier)]
    if any(_is_alias(column, identifier) and named_kind(column.name) == "lasting" for column, _ in unlike):
        return None
    is_ordered = identifier.type == "number" and not kind
    # What goes with a quantity or with a cycle of codes, as the warmth with the hour, is no mark of an individual.
    marks = bool(constant) or (any(share < 0.5 for _, share in unlike) and (not is_ordered or layout.is_in_runs))
    # Many small groups are telling too, unless they come round in turn, as the levels of a crossed factor do.
    is_shuffled = layout.count >= _SMALL_GROUP and one_way_share(pd.factorize(codes)[0]) < 0.8
    signs += marks + (layout.is_small and (len(constant) >= 2 or (layout.is_even and is_shuffled)))
    if signs < 2:
        return None
    traits = [column.name for column in constant]
    grouping = Grouping(
        [identifier.name], codes, is_identifier=True, is_named=bool(kind), is_ordered=is_ordered, traits=traits
    )
    return (signs, -layout.count), grouping


def _by_shared_values(table: Table, features: list[Column]) -> Iterator[Grouping]:
    numbers = [column for column in features if column.type == "number" and not names_time(column.name)]
    seeds = [column for column in numbers if _FEWEST_GROUPS <= column.distinct <= table.profile.rows / 2]
    seeds = sorted(seeds, key=lambda seed: -seed.distinct)[: 4 * _MOST_SEEDS]
    seen: set[str] = set()
    for seed in [seed for seed in seeds if _is_worth_reading(seed, table)][:_MOST_SEEDS]:
        if seed.name in seen:
            continue
        codes = coded(table.data[seed.name])[0]
        shared = [
            column for column in features[:_MOST_COMPARED] if column is not seed and _goes_with(table, column, codes)
        ]
        shared = [seed, *shared]
        names = [column.name for column in shared]
        if (len(shared) < 2 and seed.whole) or any(named_kind(name) == "lasting" for name in names):
            continue
        seen.update(names)
        layout = _Layout.of(codes := group_codes(table, names))
        fine = sum(2 * column.distinct > layout.count and not column.whole for column in shared)
        is_collected_whole = (
            layout.is_even or (layout.is_in_runs and layout.is_alike) or (fine >= 2 and layout.is_small)
        )
        if is_collected_whole and not layout.is_open_ended and all(column.type != "date" for column in shared):
            yield Grouping(names, codes, is_ordered=len(names) == 1)


def _goes_with(table: Table, column: Column, codes: Ints) -> bool:
    """Whether rows of one code mostly have one value, and not just as the same quantity in another unit."""
    if column.distinct > table.profile.rows / 2:
        return False
    places = sample_of_groups(codes)
    places = places[np.argsort(codes[places], kind="stable")]
    values, same = coded(table.data[column.name].take(places))[0], np.diff(codes[places]) == 0
    measure, firsts = Autocorrelation.of(Target(values, classes=1)), np.flatnonzero(same)
    # Two patients may share a height and differ in weight, so it need not hold for all.
    return measure.unexplained(firsts, firsts + 1) < 0.45 and one_way_share(values) < 0.95


def _unlikeness(table: Table, codes: Ints, columns: list[Column]) -> list[tuple[Column, float]]:
    """How much each column differs within groups, as a share of how much it differs between any two rows."""
    places = sample_of_groups(codes)
    pairs, found = pairs_within(codes[places]), []
    for column in columns[:_MOST_COMPARED]:
        values = coded(table.data[column.name].take(places))[0]
        measure = Autocorrelation.of(Target(values, classes=int(column.type in ("category", "text"))))
        found.append((column, measure.unexplained(*pairs)))
    return found


def _is_alias(column: Column, identifier: Column) -> bool:
    """A name beside a code says the same thing, and is no trait of the group."""
    return column.type != "number" and column.distinct == identifier.distinct


def _pairs_across(codes: Ints) -> tuple[Ints, Ints]:
    """Each row, with one of the next higher code."""
    _, dense, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    order, firsts = np.argsort(dense, kind="stable"), np.flatnonzero(dense < len(sizes) - 1)
    following = dense[firsts] + 1
    offsets = np.random.default_rng(0).integers(sizes[following])
    return firsts, order[(sizes.cumsum() - sizes)[following] + offsets]
