"""The groups and the time order that a job's splits respect where the caller has not said."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import product

import numpy as np

from foldwise.data_checks.autocorrelation import one_way_share
from foldwise.data_checks.copies import suspected_copies
from foldwise.data_checks.evidence import Evidence
from foldwise.data_checks.groups import Grouping, suspected_groups
from foldwise.data_checks.time_order import TimeOrder, suspected_times
from foldwise.errors import InvalidInput, shown
from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Ints
from foldwise.planning.columns import choose_features, special_columns
from foldwise.resampling.held_back import selection_and_test
from foldwise.resampling.row_structure import RowStructure, UnnamedColumns, filled_time_codes, group_codes
from foldwise.schemas.datasets import Column
from foldwise.schemas.notices import Notice
from foldwise.schemas.schemes import Predefined, RandomSubset, TimeSeries
from foldwise.schemas.spec import Spec
from foldwise.tables import Table
from foldwise.tables.types.text import listed

_INDEPENDENT = 'if the rows are independent, set "group_column": false.'


@dataclass(frozen=True)
class Structure:
    """What was found in the rows. With neither part, they are split as the spec says."""

    groups: Grouping | None = None
    time: TimeOrder | None = None

    def written_into(self, spec: Spec, table: Table, unnamed: UnnamedColumns) -> tuple[Spec, UnnamedColumns]:
        """The spec with what it can name, and `unnamed` with the rest."""
        if self.time:
            column, folds = self.time.column, min(5, int(self.time.codes.max()))
            name = column.name if column else False
            spec, unnamed = _with_time(spec, TimeSeries(scheme="time_series", folds=folds, time_column=name), column)
        if not self.groups:
            return spec, unnamed
        if isinstance(scheme := spec.validation, RandomSubset) and scheme.size:  # The caller counted rows, not groups.
            share = {"size": None, "fraction": scheme.size / table.profile.rows}
            spec = spec.model_copy(update={"validation": scheme.model_copy(update=share)})
        name = self.groups.columns[0]
        if self.groups.is_identifier and not table.profile.column(name, "group_column").missing:
            return spec.model_copy(update={"group_column": name}), unnamed
        if self.groups.is_identifier:
            spec = spec.model_copy(update={"exclude": list(dict.fromkeys([*spec.exclude, name]))})
        return spec, unnamed.model_copy(update={"groups": self.groups.columns})

    def notices(self) -> list[Notice]:
        return [*([_on_groups(self.groups)] if self.groups else []), *([_on_time(self.time)] if self.time else [])]

    def why_not_kept(self, error: InvalidInput) -> Notice:
        found = " and ".join(["come in groups"] * bool(self.groups) + ["follow a time"] * bool(self.time))
        message = f"The rows {found}, but cannot be split so, and the error may look too low. The reason: {error}"
        return Notice(code="structure_not_kept", message=message)


def structures_of(
    spec: Spec, table: Table, rows: Ints, target: Target, unnamed: UnnamedColumns, is_time_open: bool
) -> list[Structure]:
    """What the rows call for, then its parts for a table that cannot be split so. `rows` are those with a target."""
    suspects = _Suspects.of(spec, table, unnamed, is_time_open)
    evidence = Evidence(table.data, suspects.features, rows, target)
    if spec.test and (suspects.groupings or suspects.times):
        # The test part is cut as the structure demands, so only rows that no such cut would take may decide on it.
        is_safe = np.ones(len(rows), bool)
        for structure in suspects.possible():
            with suppress(InvalidInput):
                written, columns = structure.written_into(spec, table, unnamed)
                is_safe[selection_and_test(written, target, RowStructure.read(written, table, rows, columns))[1]] = (
                    False
                )
        evidence = evidence.take(np.flatnonzero(is_safe))
    return suspects.confirmed(evidence) if len(evidence.rows) else []


@dataclass(frozen=True)
class _Suspects:
    """The groupings and times that the table's layout suggests. No target is read to find them."""

    groupings: list[Grouping]
    times: list[TimeOrder]
    features: list[Column]
    is_time_open: bool
    """Whether the caller left the validation open. If not, a time only tells a panel's series from groups."""
    stated: Structure
    """What the spec itself says."""

    @classmethod
    def of(cls, spec: Spec, table: Table, unnamed: UnnamedColumns, is_time_open: bool) -> "_Suspects":
        scheme, taken = spec.validation, {spec.target, *special_columns(spec).values()}
        is_cut_by_caller = isinstance(scheme, Predefined) or not getattr(scheme, "shuffle", True)
        seeks_groups = spec.group_column is None and not is_cut_by_caller
        if spec.defaults == 1 or not (seeks_groups or is_time_open):
            return cls([], [], [], False, Structure())
        columns = [column for column in table.profile.columns if column.name not in taken]
        features = choose_features(spec, table.profile, {"date", "text"})[0]
        groupings, stated = [], _stated(spec, table, unnamed)
        if seeks_groups:
            unlisted = [column for column in columns if column.name not in (spec.features or ())]
            found = suspected_copies(table, features) + suspected_groups(table, unlisted, features)
            # A column that names the groups goes first. Of the others, larger groups keep the smaller ones whole too.
            groupings = sorted(found, key=lambda each: 0 if each.is_identifier else each.codes.max())
        needs_times = is_time_open or (groupings and not stated.time)
        return cls(
            groupings, suspected_times(table, columns, features) if needs_times else [], features, is_time_open, stated
        )

    def possible(self) -> Iterator[Structure]:
        """Every structure that `confirmed` may give."""
        for groups, time in product([None, *self.groupings], [None, *(self.times if self.is_time_open else ())]):
            if not (groups and time and _are_apart(groups, time)):
                yield Structure(groups, time)

    def confirmed(self, evidence: Evidence) -> list[Structure]:
        groups = next((each for each in self.groupings if each.matters(evidence)), None)
        time = next((each for each in self.times if each.matters(evidence)), None)
        if groups and self.stated.time and _are_apart(groups, self.stated.time):
            groups = None
        if time and self.stated.groups and _are_apart(self.stated.groups, time):
            time = None
        # New rows of a panel are later rows of the same series, unless its name says that they are individuals.
        panel = next((each for each in self.times if groups and not groups.is_named and _is_panel(groups, each)), None)
        if panel:
            groups, time = None, panel
        elif groups and time and _are_apart(groups, time):
            groups, time = (None, time) if groups.are_copies and time.column and self.is_time_open else (groups, None)
        time = time if self.is_time_open else None
        parts = [Structure(groups), Structure(time=time)] if groups and time else []
        return [Structure(groups, time), *parts] if groups or time else []


def with_table_date(spec: Spec, table: Table) -> tuple[Spec, UnnamedColumns, list[Notice]]:
    """A `time_series` that names no column follows the table's date, since the file may be in any order."""
    scheme = spec.validation
    if spec.defaults == 1 or not isinstance(scheme, TimeSeries) or scheme.time_column is not None:
        return spec, UnnamedColumns(), []
    dates = [column for column in table.profile.columns if column.type == "date" and column.distinct > 1]
    dates = [column for column in dates if 2 * column.missing < table.profile.rows]
    shares = {column.name: one_way_share(filled_time_codes(table, column.name)) for column in dates}
    if not (column := max(dates, key=lambda column: (shares[column.name], column.distinct), default=None)):
        return spec, UnnamedColumns(), []
    if len(dates) > 1 and shares[column.name] < 0.8:
        message = f"the rows follow none of the dates {', '.join(map(shown, list(shares)[:5]))}."
        raise InvalidInput("validation.time_column", f"{message} Name the one that is the time, or give false.")
    if column.distinct <= scheme.folds and (np.diff(filled_time_codes(table, column.name)) >= 0).all():
        return spec, UnnamedColumns(), []
    message = f'The time is {shown(column.name)}; to go by the order of the rows, set "time_column": false.'
    notice = Notice(code="chosen_time_order", message=message, column=column.name)
    return *_with_time(spec, scheme.model_copy(update={"time_column": column.name}), column), [notice]


def _with_time(spec: Spec, scheme: TimeSeries, column: Column | None) -> tuple[Spec, UnnamedColumns]:
    """A spec may not name a date that has missing values or that can be read in two ways."""
    if column and (column.missing or column.date_ambiguous):
        scheme = scheme.model_copy(update={"time_column": None})
        return spec.model_copy(update={"validation": scheme}), UnnamedColumns(time=column.name)
    return spec.model_copy(update={"validation": scheme}), UnnamedColumns()


def _stated(spec: Spec, table: Table, unnamed: UnnamedColumns) -> Structure:
    groups = Grouping([spec.group_column], group_codes(table, [spec.group_column])) if spec.group_column else None
    if not isinstance(spec.validation, TimeSeries):
        return Structure(groups)
    if not (name := spec.validation.time_column or unnamed.time):
        return Structure(groups, TimeOrder(None, np.arange(table.profile.rows)))
    column = table.profile.column(name, "validation.time_column")
    return Structure(groups, TimeOrder(column, filled_time_codes(table, name)))


def _are_apart(groups: Grouping, time: TimeOrder) -> bool:
    """Whether one of the two must do: the groups last through the times, or the time is only the groups' own order."""
    if groups.are_copies:
        return time.column is None or time.column.name in groups.columns or _last_through(groups, time)
    return time.column is None or _last_through(groups, time)


def _is_panel(groups: Grouping, time: TimeOrder) -> bool:
    """Whether most groups have a row at most times. Very many groups over a few waves are a survey's sample."""
    count, times = int(groups.codes.max()) + 1, int(time.codes.max()) + 1
    if times <= 10 and count > 10 * times:
        return False
    return not groups.are_copies and 2 * len(np.unique(groups.codes * times + time.codes)) > count * times


def _last_through(groups: Grouping, time: TimeOrder) -> bool:
    early, late = (time.codes <= np.quantile(time.codes, 0.4)), (time.codes > np.quantile(time.codes, 0.6))
    return not late.any() or bool(np.isin(groups.codes[late], groups.codes[early]).mean() > 0.3)


def _on_groups(groups: Grouping) -> Notice:
    count = int(groups.codes.max()) + 1
    if groups.are_copies:
        repeats = f"{len(groups.codes) - count:,} of {len(groups.codes):,} rows repeat an earlier row"
        message = f"{repeats}, so copies stay on one side of every split; {_INDEPENDENT}"
        return Notice(code="duplicate_rows", message=message)
    names = listed([shown(name) for name in groups.columns], most=4)
    message = (
        f"Rows that share {names} have like targets, so each of those {count:,} groups stays on one side of every "
        f"split and the error is that for new groups; {_INDEPENDENT}"
    )
    return Notice(code="chosen_groups", message=message, column=groups.columns[0] if groups.is_identifier else None)


def _on_time(time: TimeOrder) -> Notice:
    name = time.column.name if time.column else None
    message = (
        f"The target moves with {shown(name) if name else 'the order of the rows'}, so each fold trains on the past "
        'and validates what follows; if new rows will not be later ones, set "validation": {"scheme": "vfold"}.'
    )
    return Notice(code="chosen_time_order", message=message, column=name)
