"""Intervals from the backtests' errors. One is as wide as its series' recent errors, times a power of the step."""

from math import ceil

import numpy as np

from foldwise.forecasting.methods import peers
from foldwise.forecasting.panel import Panel, Rows
from foldwise.numerics.arrays import Floats, Ints
from foldwise.schemas.forecasts import Band

# Errors never shrink with the step, and those of a drifting trend grow in proportion to it.
_GROWTH = (0.02, 1.0)


def scales_and_steps(panel: Panel, asked: Rows) -> tuple[Floats, Ints]:
    """For each row. A new series is as uncertain as the others differ, and one that is very short nearly so."""
    seen, others = panel.lengths[asked.series], peers(panel)
    lengths = panel.lengths[others]
    levels, usual = panel.mean(others, lengths, 4 * panel.season), np.median(panel.scale(others, lengths))
    scales = np.full(len(asked), usual + levels.std())
    scales[seen > 0] = panel.scale(asked.series[seen > 0], seen[seen > 0])
    return scales, np.where(seen > 0, asked.periods - panel.last[asked.series], 1)


def fit_band(errors: Floats, scales: Floats, steps: Ints, coverage: float) -> Band:
    """From the actual values less their forecasts. Each tail gets half of the misses."""
    scaled, growth = errors / scales, _GROWTH[0]
    sizes = np.minimum(np.abs(scaled), np.quantile(np.abs(scaled), 0.95))
    counts, totals = np.bincount(steps), np.bincount(steps, sizes)
    if len(seen := np.flatnonzero(totals)) > 1:
        slope = np.polyfit(np.log(seen), np.log(totals[seen] / counts[seen]), 1, w=np.sqrt(counts[seen]))[0]
        growth = float(np.clip(slope, *_GROWTH))
    ordered = np.sort(scaled / steps**growth)
    rank = min(ceil((len(ordered) + 1) * (1 + coverage) / 2), len(ordered))
    return Band(below=min(ordered[-rank], 0), above=max(ordered[rank - 1], 0), growth=growth)


def band_ends(band: Band, values: Floats, scales: Floats, steps: Ints, never_negative: bool) -> Floats:
    """Each forecast's low and high end. [rows, 2]"""
    ends = values[:, None] + np.outer(scales * steps**band.growth, [band.below, band.above])
    return np.asarray(np.maximum(ends, 0) if never_negative else ends)
