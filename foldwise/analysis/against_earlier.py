"""A rerun's model against the earlier one, on rows of the new table that neither has seen.

The earlier model predicts the rows that it was not trained on. The new model has learnt them all, so its out-of-fold
predictions stand in for it, with the optimism of its selection added back.
"""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from foldwise.analysis.comparisons import FinishedJob, compared, first_predictions, sampling_among, sampling_on
from foldwise.analysis.conclusion import Conclusion
from foldwise.analysis.judged_rows.fair_rows import FEWEST_ROWS
from foldwise.analysis.judged_rows.later_periods import forecasts_of_both
from foldwise.analysis.judged_rows.mistaken_tests import require_same_scale
from foldwise.analysis.testing import TrainedModel
from foldwise.analysis.training_record import Familiarity
from foldwise.data_checks.equal_rows import Mask
from foldwise.errors import InvalidInput
from foldwise.execution.final_fit import fit_recipe
from foldwise.numerics.arrays import Floats, Ints
from foldwise.planning.job_data import JobData
from foldwise.schemas.base import Label, label_text
from foldwise.schemas.notices import Notice
from foldwise.schemas.retraining import JobComparison
from foldwise.tables import conform_table


def with_comparison(job: FinishedJob, earlier: TrainedModel) -> Conclusion:
    """The job's conclusion with `result.against_earlier`, or else with a notice that says why there is none."""
    try:
        found = _against(job, earlier)
    except InvalidInput as error:
        return without_comparison(job.conclusion, error.message)
    result = job.conclusion.result.model_copy(update={"against_earlier": found})
    return job.conclusion.model_copy(update={"result": result})


def without_comparison(conclusion: Conclusion, reason: str) -> Conclusion:
    notice = Notice(code="no_comparison", message=f"The model was not compared with the earlier one: {reason}")
    return conclusion.model_copy(update={"notices": [*conclusion.notices, notice]})


def _against(job: FinishedJob, earlier: TrainedModel) -> JobComparison:
    whole, trained = job.job_data.whole, earlier.record.trained
    if whole.spec.forecast:
        target, times, pair = forecasts_of_both(job, earlier.model)
        require_same_scale(trained, target.y, pair[1, 0])
        sampling = sampling_on(whole.metric, target, whole.spec.seed, None, times)
        return compared(sampling, pair, "held_out", [], (job.optimism, 0), ("new", "earlier"))
    data = conform_table(whole.table, trained.profile, trained.read)[0].take(whole.rows)
    usable, notices = _new_to(earlier.record.familiarity(whole.table, whole.rows, data), whole)
    rows, ours = _new_models_predictions(job, whole, usable)
    theirs, sampling = _in_new_layout(earlier, data.take(rows), whole), sampling_among(whole, rows)
    require_same_scale(trained, whole.target.y[rows], theirs[0])
    found = compared(sampling, np.stack([ours, theirs]), "held_out", notices, (job.optimism, 0), ("new", "earlier"))
    return found.model_copy(update={"left_out": len(usable) - len(rows)})


def _new_to(earlier: Familiarity, whole: JobData) -> tuple[Mask, list[Notice]]:
    """The rows of which the earlier model knows no more than the new job's folds do, and a notice of the others."""
    past = earlier.past
    if whole.structure.times is not None and earlier.seen.any():  # Also where no column holds the time.
        past = past | (whole.structure.times <= whole.structure.times[earlier.seen].max()) & (earlier.times is None)
    kinds = {
        "rows that it was trained on": earlier.seen,
        "rows of groups that it knows": earlier.known_group & ~earlier.seen,
        "rows no later than its training rows": past & ~earlier.known_group & ~earlier.seen,
    }
    usable = ~np.any(list(kinds.values()), axis=0)
    has = " and ".join(f"{np.count_nonzero(rows):,} {kind}" for kind, rows in kinds.items() if rows.any())
    if has and usable.sum() < FEWEST_ROWS:
        left = f"That leaves {usable.sum() or 'none'}, and a verdict needs at least {FEWEST_ROWS}."
        raise InvalidInput("file", f"the new table has {has}. {left}")
    message = f"The earlier model was not judged on {has}. {usable.sum():,} remain."
    return usable, [Notice(code="shared_rows", message=message)] if has else []


def _new_models_predictions(job: FinishedJob, whole: JobData, usable: Mask) -> tuple[Ints, Floats]:
    """Some of the usable rows, and the predictions [width, rows] of fits that have not seen them."""
    job_data, times = job.job_data, whole.structure.times
    splits, positions = job_data.splits, np.searchsorted(whole.rows, job_data.rows)
    places = np.full(len(usable), -1)
    places[positions] = first_predictions(splits)
    if times is not None:
        # A fold that began before the new rows, or in the first half, would lose for having been fitted to less.
        began = np.repeat(np.minimum.reduceat(times[positions[splits.held]], splits.starts[:-1]), splits.sizes)
        places[began[places] < max(times[usable].min(), np.quantile(times, 0.45))] = -1
    rows = np.flatnonzero(usable & (places >= 0))
    if len(rows) < (FEWEST_ROWS if times is None else usable.sum() / 3):
        return _refitted(job, whole, usable)
    return rows, job.held_out[:, places[rows]]


def _refitted(job: FinishedJob, whole: JobData, usable: Mask) -> tuple[Ints, Floats]:
    """Some usable rows, as predicted by one more fit without them. In time order they are the later half."""
    if (times := whole.structure.times) is None:
        rows = np.flatnonzero(usable)[-max(len(usable) // 5, 1) :]
        before = ~np.isin(np.arange(len(usable)), rows)
    else:
        start = np.sort(times[usable])[usable.sum() // 2]
        rows = np.flatnonzero(usable & (times >= start))
        before = times < start - getattr(whole.spec.validation, "gap", 0)
    if (groups := whole.structure.groups) is not None:
        before &= ~np.isin(groups, groups[rows])
    if not before.any():
        raise InvalidInput("file", "no row is left to fit the new model to, without those to judge it on.")
    model = fit_recipe(whole.on_rows(whole.rows[before]), job.conclusion.recipe)
    return rows, model.scores(
        whole.table.data.select(model.expected.names).take(whole.rows[rows]), whole.plan.prediction_format
    )


def _in_new_layout(earlier: TrainedModel, data: pa.Table, job_data: JobData) -> Floats:
    """The earlier model's predictions among the new job's classes. A class that is gone is not held against it."""
    old, new, layout = earlier.model.labels, job_data.plan.labels, job_data.plan.prediction_format
    if _texts(old) == _texts(new):
        return earlier.model.scores(data, layout)
    common, kept, present = np.intersect1d(_texts(old), _texts(new), return_indices=True)
    if len(common) < 2:
        raise InvalidInput("file", "its target has other classes than the earlier model's.")
    kept, present = kept[np.argsort(present)], np.sort(present)
    own, likely = replace(earlier.prediction_format, ranked=False), earlier.model.has_probabilities
    held = earlier.model.scores(data, own)
    values, said = own.by_class(held, likely)[kept], held[0] == kept[:, None]
    codes = present[np.where(said.any(axis=0), said.argmax(axis=0), values.argmax(axis=0))]
    if likely:
        return layout.of_parts(codes, values / values.sum(axis=0).clip(1e-300), None, present)
    return layout.of_parts(codes, None, values if len(common) > 2 else np.diff(values, axis=0) / 2, present)


def _texts(labels: list[Label] | None) -> list[str]:
    """One spelling for a label, whether a table typed it as an integer, a float, a boolean or text."""
    return [label_text(label).removesuffix(".0") for label in labels or ()]
