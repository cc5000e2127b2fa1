"""Every split's normal equations from one pass over the table: the total's Gram matrix less that of the held rows.

The raw columns are z under the whole table's medians and scaling, a flag for each number's missing values, the targets
and 1. A split's own z is a linear map of them, so nothing of its held rows remains in its equations. Where the
subtraction would lose digits, or the map does not exist, the equations are made from the split's rows instead.
"""

from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add

import numpy as np

from foldwise.numerics.arrays import Floats, Ints
from foldwise.preprocessing.arrays import medians
from foldwise.solvers.base import SolverContext
from foldwise.solvers.least_squares.left_out_rows import LeaveOutMedians, keeps_levels
from foldwise.solvers.least_squares.normal_equations import GramEquations, NormalEquations, RowEquations
from foldwise.solvers.linear.basis import basis_of
from foldwise.solvers.linear.design import MAX_OFFSET, Design, Scaling
from foldwise.solvers.linear.memo import latest

MIN_CELLS = 20_000
"""In a smaller z, a split's own rows are quicker."""
_MAX_CANCELLATION = 30
_CHUNK_CELLS = 2**21
_KEPT_CELLS = 2**22
_KEPT_RAW_CELLS = 2**25
_KEPT_SPLITS = 100


@dataclass(frozen=True)
class GramSums:
    """What adds up over rows."""

    products: Floats  # [strata, columns, columns], weighted; a stratum for each class if they are to be balanced
    plain: Floats  # [2, numbers]: unweighted sums of the raw numbers and their squares
    counts: Ints  # [levels + flags]: rows that have each

    def __add__(self, other: "GramSums") -> "GramSums":
        return GramSums(self.products + other.products, self.plain + other.plain, self.counts + other.counts)

    def __sub__(self, other: "GramSums") -> "GramSums":
        return GramSums(self.products - other.products, self.plain - other.plain, self.counts - other.counts)


def shares_gram(rows: int, width: int, complement: bool) -> bool:
    return complement and rows > 2 * width and rows * width >= MIN_CELLS


class SplitEquations:
    """The source of each split's normal equations."""

    def __init__(self, context: SolverContext, design: Design, block: range) -> None:
        self.splits, self.design = context.splits, design
        shared = shares_gram(len(context.training_data), design.width, context.splits.training is None)
        strata = context.training_data.target.classes if design.balanced else 1
        fits = strata == 1 or strata * design.width**2 <= _KEPT_CELLS
        self._gram = SharedGram(context, design, block) if shared and fits and not design.constant else None

    def of(self, split: int) -> NormalEquations:
        if self._gram and (equations := self._gram.equations(split)):
            return equations
        return RowEquations(self.design, self.splits.train(split), self.splits.validation(split))


class SharedGram:
    """The sums of one design, and the raw columns of the latest run of splits."""

    def __init__(self, context: SolverContext, design: Design, block: range) -> None:
        self.context, self.design, self.block, self.training_data = context, design, block, design.training_data
        self.used = min(design.transform.terms, design.transform.numbers)
        self.linear = design.transform.degree == 1
        self.flagged = self.training_data.incomplete[self.training_data.incomplete < self.used]
        self.raw_width = design.width + len(self.flagged) + len(design.targets) + 1
        self.fill = medians(self.training_data.columns, self.training_data.incomplete)
        everything = np.arange(len(self.training_data))
        self.places = design.places(everything)
        self.scaling = Scaling(np.zeros(design.transform.numbers), np.ones(design.transform.numbers))
        if not self.linear:
            self.scaling = Scaling.fit(design.transform.scale, design.numbers(everything, self.fill))
        # Any origin near the means keeps the sums from cancelling, so a sample's will do.
        self.origin = np.zeros(self.raw_width)
        sample = self._raw(everything[:: max(1, len(everything) // 256)])
        self.origin = np.append(sample[:-1].mean(axis=1), 0)
        self._kept = range(0), sample

    def equations(self, split: int) -> GramEquations | None:
        held = self.context.splits.validation(split)
        shift = self._medians.without(held) - self.fill[self.flagged] if len(self.flagged) else np.empty(0)
        if not np.isfinite(shift).all() or (shift.any() and not self.linear) or not self._keeps_levels(held):
            return None
        total, parts = self._totals
        raw = self._held_raw(split, self.block.stop)
        sums = total - (parts[split] if parts else self._sums(held, raw))
        scaling = self._scaling(sums, held, shift)
        return self._equations(held, raw, sums, scaling, shift) if scaling else None

    def full_data(self) -> tuple[GramEquations, Scaling] | None:
        """The equations of all rows, and their scaling."""
        sums, held, shift = self._totals[0], np.empty(0, np.intp), np.zeros(len(self.flagged))
        scaling = self._scaling(sums, held, shift)
        equations = self._equations(held, np.empty((self.raw_width, 0)), sums, scaling, shift) if scaling else None
        return (equations, scaling) if equations and scaling else None

    @property
    def means(self) -> Floats:
        """The raw columns' weighted means over all rows."""
        sums = self._totals[0].products[:, -1].sum(axis=0)
        return np.asarray(self.origin + sums / sums[-1])

    def _equations(
        self, held: Ints, raw: Floats, sums: GramSums, scaling: Scaling, shift: Floats
    ) -> GramEquations | None:
        design, total = self.design, self._totals[0]
        if (factors := self._factors(sums, total)) is None:
            return None
        change = basis_of(design.transform).rescaling(1 / scaling.spread, -scaling.centre / scaling.spread)
        change = np.hstack([change, change[:, self.flagged] * shift])
        equations = GramEquations(design, (held, raw), np.tensordot(factors, sums.products, 1), change)
        equations.target_means += self.origin[-1 - len(equations.target_means) : -1]
        equations.forget(unseen := np.flatnonzero(sums.counts[: design.first_term] == 0))
        # Rounding is in proportion to the total's sums, so the split's own must not be far smaller.
        sizes = np.sqrt(factors @ total.products.diagonal(axis1=1, axis2=2))
        first, outputs = design.first_term, slice(-1 - len(equations.target_means), -1)
        bounds = np.concatenate([sizes[:first], np.abs(change) @ sizes[first : first + change.shape[1]]]) ** 2
        bounds[unseen] = 0
        left = factors @ sums.products.diagonal(axis1=1, axis2=2)[:, outputs]
        clear = (
            np.append(bounds, sizes[outputs] ** 2) <= _MAX_CANCELLATION * np.append(equations.squares, left)
        ).all() and sizes[-1] ** 2 <= _MAX_CANCELLATION * equations.total_weight
        return equations if clear else None

    @cached_property
    def _totals(self) -> tuple[GramSums, list[GramSums]]:
        """The whole table's sums, and each split's where they are few and make up the whole."""
        return latest(self.context, "gram", (self.design.transform, self.design.balanced), self._add_up)

    def _add_up(self) -> tuple[GramSums, list[GramSums]]:
        splits, rows = self.context.splits, len(self.training_data)
        strata = self.training_data.target.classes if self.design.balanced else 1
        few = len(splits) <= _KEPT_SPLITS and len(splits) * strata * self.raw_width**2 <= _KEPT_CELLS
        if few and len(splits.held) == rows and np.bincount(splits.held).max() == 1:
            parts = [
                self._sums(splits.validation(split), self._held_raw(split, len(splits))) for split in range(len(splits))
            ]
            return reduce(add, parts), parts
        chunks = np.array_split(np.arange(rows), 1 + rows // max(self.raw_width, _CHUNK_CELLS // self.raw_width))
        return reduce(add, (self._sums(chunk, self._raw(chunk)) for chunk in chunks)), []

    def _raw(self, rows: Ints) -> Floats:
        """The raw columns, less their origins."""
        design, raw = self.design, np.empty((self.raw_width, len(rows)))
        first, width = design.first_term, design.width
        if self.linear:  # Gathered straight into place: this is the one pass over a large table.
            most_rows = 2 * len(rows) > len(self.training_data)
            shifted = np.empty(len(self.training_data) * most_rows)
            for values, term, origin in zip(
                self.training_data.columns, raw[first:width], self.origin[first:], strict=False
            ):
                if most_rows:  # A pass in order brings the column into the cache for the scattered one.
                    np.subtract(values, origin, out=shifted).take(rows, out=term, mode="wrap")
                else:
                    np.subtract(values[rows], origin, out=term)
            for flag, number in zip(raw[width:], self.flagged, strict=False):
                flag[:] = missing = np.isnan(raw[first + number])
                raw[first + number, missing] = self.fill[number] - self.origin[first + number]
            design.write_levels(rows, self.places, raw)
        else:
            design.write(self.scaling.apply(design.numbers(rows, self.fill)), rows, self.places, raw[:width])
            raw[first:width] -= self.origin[first:width, None]
            raw[width : width + len(self.flagged)] = 0
        raw[-1 - len(design.targets) : -1], raw[-1] = design.targets[:, rows], 1
        for others in (slice(first), slice(width, None)):
            raw[others] -= self.origin[others, None]
        return raw

    def _held_raw(self, split: int, stop: int) -> Floats:
        """Gathering one split's rows reads most of the table, so those of the splits up to `stop` come with them."""
        splits = self.context.splits
        if split not in self._kept[0]:
            room = np.searchsorted(splits.starts, splits.starts[split] + _KEPT_RAW_CELLS // self.raw_width, "right") - 1
            run = range(split, max(split + 1, min(stop, int(room), split + _KEPT_SPLITS)))
            self._kept = range(0), np.empty(0)  # Frees the previous run before the next is made.
            self._kept = run, self._raw(splits.held[splits.span(run.start, run.stop)])
        first, span = splits.starts[self._kept[0].start], splits.span(split)
        return self._kept[1][:, span.start - first : span.stop - first]

    def _sums(self, rows: Ints, raw: Floats) -> GramSums:
        design, target = self.design, self.training_data.target.take(rows)
        rooted = raw if target.weights is None else raw * np.sqrt(target.weights)
        strata = [rooted[:, target.y == code] for code in range(target.classes)] if design.balanced else [rooted]
        products = np.stack([stratum @ stratum.T for stratum in strata])
        at = np.arange(design.first_term, design.first_term + self.used)
        indicators = np.r_[: design.first_term, design.width : design.width + len(self.flagged)]
        if target.weights is None:
            plain = np.stack([products[:, -1, at].sum(axis=0), products[:, at, at].sum(axis=0)])
            firsts = products[:, -1, indicators].sum(axis=0)
        else:
            numbers = raw[design.first_term : design.first_term + self.used]
            plain, firsts = np.stack([numbers.sum(axis=1), np.vecdot(numbers, numbers)]), raw.sum(axis=1)[indicators]
        return GramSums(products, plain, np.rint(firsts + len(rows) * self.origin[indicators]).astype(np.intp))

    def _factors(self, sums: GramSums, total: GramSums) -> Floats | None:
        """What each stratum's weights are multiplied by; None if a class has next to no weight left."""
        if not self.design.balanced:
            return np.ones(1)
        left = sums.products[:, -1, -1]
        return left.mean() / left if (left * _MAX_CANCELLATION > total.products[:, -1, -1]).all() else None

    def _scaling(self, sums: GramSums, held: Ints, shift: Floats) -> Scaling | None:
        """The scaling from the raw numbers to the split's, given how far its medians are shifted."""
        design, count = self.design, len(self.training_data) - len(held)
        origin = self.origin[design.first_term : design.first_term + self.used]
        first, second = sums.plain.copy()
        filled, missing = self.fill[self.flagged] - origin[self.flagged], sums.counts[design.first_term :]
        first[self.flagged] += missing * shift
        second[self.flagged] += missing * shift * (2 * filled + shift)
        variance = second / count - (first / count) ** 2
        mean, overall = first / count + origin, self._totals[0].plain[1] / count
        offset = mean + (self.scaling.centre / self.scaling.spread)[: self.used]
        if not ((variance * _MAX_CANCELLATION > overall) & (variance * MAX_OFFSET**2 > offset**2)).all():
            return None
        if design.transform.scale == "standard":
            return Scaling(mean, np.sqrt(variance))
        if design.transform.scale == "minmax":
            own, spread = Scaling.of_range(*self._range(held)), self.scaling.spread[: self.used]
            return Scaling((own.centre - self.scaling.centre[: self.used]) / spread, own.spread / spread)
        return Scaling(np.zeros(self.used), np.ones(self.used))

    def _range(self, held: Ints) -> tuple[Floats, Floats]:
        """The training rows' least and greatest numbers. A median lies between them, so filling changes neither."""
        (low, high), own = self._full_range.copy(), self.training_data.numbers_of(held).T[: self.used]
        for number in np.flatnonzero(((own == low[:, None]) | (own == high[:, None])).any(axis=1)).tolist():
            left = np.delete(self.training_data.columns[number], held)
            low[number], high[number] = np.fmin.reduce(left), np.fmax.reduce(left)
        return low, high

    @cached_property
    def _full_range(self) -> Floats:
        numbers = self.training_data.columns[: self.used]
        return np.array([[end.reduce(values) for values in numbers] for end in (np.fmin, np.fmax)])

    @cached_property
    def _medians(self) -> LeaveOutMedians:
        return LeaveOutMedians(self.training_data.stacked(self.flagged))

    @cached_property
    def _level_counts(self) -> dict[int, Ints]:
        return {column: np.bincount(self.training_data.codes[:, column]) for column in self.design.high_cardinality}

    def _keeps_levels(self, held: Ints) -> bool:
        return all(
            keeps_levels(counts, np.bincount(self.training_data.codes[held, column], minlength=len(counts)))
            for column, counts in self._level_counts.items()
        )
