"""Leave-one-out residuals from one fit to all rows: (y − ŷ) / (1 − h), with h the row's leverage.

That formula keeps the scaling of all rows. Scaling the other n − 1 instead multiplies the penalty on number j by
1 − d_j, where d_j = (n·x_j² / (n − 1) − 1) / (n − 1) for the row's own standardised x. With A = zzᵀ + λI, S = λA⁻¹,
v = A⁻¹z and D = diag(d), all restricted to the numbers,

    t = Dv + DSDv + DSDSDv + ...      ŷ gains λ·t·w      h gains weight·λ·t·v

The series is summed for each row until a bound on its remainder is below the tolerance.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from foldwise.solvers.linear.design import EPSILON
from foldwise.solvers.linear.ridge import MAX_QR_TRACE
from foldwise.solvers.linear.spectrum import Spectrum
from foldwise.solvers.linear.systems import RowSystem
from foldwise.values import Floats, Ints

_TOLERANCE = 1e-9
_MAX_TERMS = 200
_MAX_RATE = 0.95
_CACHED_CELLS = 2**15
_CHUNK_CELLS = 2**19


@dataclass(frozen=True)
class LeftOut:
    """A fit to all rows, whose `held` rows are each to be left out in turn."""

    system: RowSystem
    targets: Floats  # [outputs, held rows], less the system's level
    weights: Floats  # [held rows]
    constant_leverage: float
    """Of a free intercept, for a unit of weight."""

    def scores(self, fitted: Floats, leverage: Floats, rounding: Floats | float, rows: slice) -> Floats:
        """From w·z [models, outputs, rows] and zᵀA⁻¹z [models, rows] with its error; NaN where 1 − h is too near 0."""
        weights, targets = self.weights[rows], self.targets[:, rows]
        rest = 1 - weights * (leverage + self.constant_leverage)
        rest[~(rest * _TOLERANCE > weights * rounding + 10 * EPSILON)] = np.nan
        return np.asarray(targets + self.system.level[:, None] - (targets - fitted) / rest[:, None])


def by_qr(left: LeftOut, entries: Ints, sizes: Ints, penalty: Floats) -> Floats:
    """Every prefix of one penalty that rescaling does not change. [sizes, outputs, rows]"""
    system = left.system
    stacked = np.zeros((len(entries) + len(system.targets), system.count + len(entries)))
    stacked[:, : system.count] = np.vstack([system.z[entries], system.targets])
    np.fill_diagonal(stacked[: len(entries), system.count :], np.sqrt(penalty))
    both = linalg.qr(stacked.T, mode="raw", overwrite_a=True, check_finite=False)[1]
    solid = int(np.logical_and.accumulate(both.diagonal()[: len(entries)] != 0).sum())
    found = np.full((len(sizes), *left.targets.shape), np.nan)
    if not solid:
        return found
    inverse = linalg.lapack.dtrtri(both[:solid, :solid])[0]
    traces = np.cumsum(((system.squares + system.removed)[entries] + penalty)[:solid] @ inverse**2)
    sound = sizes <= np.count_nonzero(traces <= MAX_QR_TRACE)
    if not (size := sizes[sound].max(initial=0)):
        return found
    turned = linalg.solve_triangular(both[:size, :size], system.held[entries[:size]], trans="T", check_finite=False)
    leading = (np.arange(size) < sizes[sound, None]) * 1.0
    leverage = leading @ turned**2
    fitted = (leading[:, None] * both[:size, len(entries) :].T) @ turned
    rounding = EPSILON * np.sqrt(traces[sizes[sound] - 1, None]) * leverage
    found[sound] = left.scores(fitted, leverage, rounding, slice(None))
    return found


def by_spectrum(left: LeftOut, entries: Ints, l2: Floats, standardised: int) -> Floats:
    """Every λ of one prefix, whose last `standardised` entries are rescaled for each row. [λ, outputs, rows]"""
    system = left.system
    spectrum = Spectrum.of(system, entries, l2.min())
    weights, inverses = spectrum.weights(l2), 1 / (spectrum.values + l2[:, None])
    found = np.empty((len(l2), *left.targets.shape))
    step = max(256, _CHUNK_CELLS // max(len(entries), len(l2) * len(left.targets)))
    for start in range(0, found.shape[2], step):
        rows = slice(start, start + step)
        z = system.held[entries, rows]
        turned = z.T @ spectrum.directions  # [rows, directions]
        squared = (turned**2).T
        fitted = (weights.reshape(-1, len(z)) @ z).reshape(*weights.shape[:2], -1)
        leverage, lengths = inverses @ squared, inverses**2 @ squared  # zᵀv and vᵀv
        if standardised:
            x = z[-standardised:].T + system.centre[entries[-standardised:]]
            changes = np.ascontiguousarray((x**2 * (system.count / (system.count - 1)) - 1) / (system.count - 1))
            allowed = _allowed(left, rows, fitted, leverage, lengths, weights[:, :, -standardised:])
            _rescale(spectrum, l2, weights[:, :, -standardised:], (turned, changes, allowed), fitted, leverage)
        rounding = EPSILON * (spectrum.values[-1] + l2[:, None]) * lengths
        found[:, :, rows] = left.scores(fitted, leverage, rounding, rows)
    if len(spectrum.values) < len(entries):  # A row of no weight may reach into the dropped directions.
        found[:, :, left.weights == 0] = np.nan
    return found


def _allowed(left: LeftOut, rows: slice, fitted: Floats, leverage: Floats, lengths: Floats, weights: Floats) -> Floats:
    """How long a λ·t may be left out of the sum, for an error that is small beside residuals and fit. [λ, rows]"""
    rest = np.abs(1 - left.weights[rows] * (leverage + left.constant_leverage))
    residuals = np.abs(left.targets[:, rows] - fitted).max(axis=1)
    effect = np.linalg.norm(weights, axis=2).max(axis=1)[:, None] + residuals / rest * left.weights[rows] * lengths**0.5
    size = np.minimum(residuals.mean(axis=1), np.abs(fitted).mean(axis=(1, 2)))[:, None]
    return np.asarray(_TOLERANCE * size * rest / np.maximum(effect, 1e-300))


def _rescale(
    spectrum: Spectrum,
    l2: Floats,
    weights: Floats,
    rows: tuple[Floats, Floats, Floats],
    fitted: Floats,
    leverage: Floats,
) -> None:
    """Add the series to `fitted` and `leverage`, or NaN where it converges too slowly. Some λ and rows at a time."""
    turned, changes, allowed = rows
    count, numbers = changes.shape
    directions, largest = spectrum.directions[-numbers:], np.abs(changes).max(axis=1)
    row_step = min(count, max(64, _CACHED_CELLS // numbers))
    step = max(1, _CACHED_CELLS // (max(row_step, len(spectrum.values)) * numbers))
    for first in range(0, len(l2), step):
        if not (strength := l2[(some := slice(first, first + step)), None]).any():
            continue
        to_v = directions.T / (spectrum.values + strength)[:, :, None]  # [λ, directions, numbers]
        shrink = np.eye(numbers) - (directions * spectrum.values) @ to_v  # S, with any dropped directions in it
        least = spectrum.values[0] if len(spectrum.values) == len(spectrum.directions) else 0
        norm = np.fmin(np.abs(shrink).sum(axis=1).max(axis=1)[:, None], strength / (max(least, 0) + strength))
        rate = np.where(strength > 0, norm * largest, 0)
        # The remainder after a term is at most rate / (1 − rate) times that term.
        enough = (allowed[some] * (1 - rate) / np.maximum(rate * strength, 1e-300)) ** 2
        enough[rate > _MAX_RATE] = np.inf
        for start in range(0, count, row_step):
            part = slice(start, start + row_step)
            v = turned[part] @ to_v
            t = _series(v, changes[part], shrink, enough[:, part])
            fitted[some, :, part] += strength[:, None] * (weights[some] @ t.mT)
            leverage[some, part] += strength * np.vecdot(t, v)
        leverage[some][rate > _MAX_RATE] = np.nan


def _series(v: Floats, changes: Floats, shrink: Floats, enough: Floats) -> Floats:
    """t [λ, rows, numbers], summed until each row's latest term has a squared length within `enough`."""
    total = term = v * changes
    rows: Ints | slice = slice(None)
    for _ in range(_MAX_TERMS):
        going = (np.vecdot(term, term) > enough).any(axis=0)
        if not (count := np.count_nonzero(going)):
            return total
        if count < len(going) / 2:
            rows = np.arange(total.shape[1])[rows][going]
            term, changes, enough = term[:, going], changes[going], enough[:, going]
        term = term @ shrink
        term *= changes
        total[:, rows] += term
    total[:, rows] += np.where(np.vecdot(term, term) > enough, np.nan, 0)[..., None]
    return total
