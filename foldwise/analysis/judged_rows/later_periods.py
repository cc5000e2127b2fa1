"""The periods after an earlier forecaster's history, as it and a rerun's model forecast them from the same origins.

The earlier one is given the rows before each origin, as in use, and is not fitted again.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from foldwise.analysis.comparisons import FinishedJob
from foldwise.analysis.judged_rows.fair_rows import FEWEST_ROWS
from foldwise.errors import InvalidInput
from foldwise.forecasting.backtests import mase_scales
from foldwise.forecasting.fitted import FittedForecast
from foldwise.forecasting.methods import fit_method
from foldwise.metrics.target import Target
from foldwise.model import Model
from foldwise.model.forecaster import Forecaster
from foldwise.numerics.arrays import Floats, Ints
from foldwise.tables import conform_table


def forecasts_of_both(job: FinishedJob, earlier: Model) -> tuple[Target, Ints, Floats]:
    """The rows' target, the codes of their times, and the new and the earlier model's forecasts. [2, 1, rows]"""
    job_data, backtests = job.job_data, job.job_data.backtests
    grid, rows = backtests.panel.grid, backtests.rows
    if not isinstance(earlier, Forecaster) or earlier.fitted.panel.grid.frequency != grid.frequency:
        raise InvalidInput("file", "the earlier model does not forecast the same periods.")
    layout, panel = earlier.fitted.layout, earlier.fitted.panel
    start = int(panel.last[panel.lengths > 0].max()) + 1
    if later := [split for split, origin in enumerate(backtests.origins) if origin >= start]:
        origins, held = list(backtests.origins[later]), [backtests.splits.validation(split) for split in later]
        ours = job.held_out[0, backtests.splits.span(later[0], later[-1] + 1)]
    else:  # Less than a horizon is new, so no backtest begins late enough.
        origins, held = [start], [np.flatnonzero((rows.periods >= start) & (rows.periods < start + grid.horizon))]
        if len(held[0]) < FEWEST_ROWS:
            has = f"the new table has {len(held[0]) or 'no'} rows after {layout.time(start - 1)}"
            raise InvalidInput("file", f"{has}, the end of its history. A verdict needs at least {FEWEST_ROWS}.")
        ours = _refitted(job, start, held[0])
    names = list(dict.fromkeys([*earlier.inputs, *layout.columns, earlier.target]))
    data = conform_table(job_data.table, earlier.description.profile, names)[0].take(job_data.rows)
    theirs, scales = [], []
    for origin, some in zip(origins, held, strict=True):
        history = earlier.fitted.with_rows(data.filter(pa.array(rows.periods < origin)), "file")
        theirs.append(_forecast(history, data.select(earlier.inputs).take(some)))
        scales.append(mase_scales(backtests.panel, rows.series[some], origin))
    scored = rows.take(np.concatenate(held))
    target, times = Target(scored.y, scales=np.concatenate(scales)), np.unique(scored.periods, return_inverse=True)[1]
    return target, times, np.stack([ours, np.concatenate(theirs)])[:, None]


def _refitted(job: FinishedJob, origin: int, held: Ints) -> Floats:
    """The new recipe's forecast of these rows, from one more fit to what came before the origin."""
    backtests, seed = job.job_data.backtests, job.job_data.spec.seed
    if backtests.rows.periods.min() >= origin:
        raise InvalidInput("file", "no row is left to fit the new model to, without those to judge it on.")
    past, asked, members = backtests.panel.before(origin), backtests.rows.take(held), job.conclusion.recipe.members
    asked = replace(asked, columns=asked.columns[:, : past.grid.known])
    forecasts = [fit_method(past, member.params, seed).forecast(past, asked) for member in members]
    return np.asarray(np.array([member.weight for member in members]) @ forecasts)


def _forecast(fitted: FittedForecast, data: pa.Table) -> Floats:
    """Unlike `for_rows`, it also answers where the last periods before the origin have no value."""
    layout = fitted.layout.with_series_of(data)
    return fitted.forecast(fitted.panel.with_new_series(len(layout)), layout.rows(data, "file"))[0]
