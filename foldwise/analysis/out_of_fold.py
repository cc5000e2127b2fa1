"""Questions that a caller can ask of a finished job's held-out predictions."""

import numpy as np
import pyarrow as pa

from foldwise.analysis.conclusion import Conclusion
from foldwise.analysis.error_estimate import paired
from foldwise.analysis.post_processing import g_held_out, score_offset
from foldwise.analysis.ranking import stored_ranking
from foldwise.decisions.thresholds import ThresholdCurve, positive_scores
from foldwise.errors import InvalidInput
from foldwise.execution.results import results_by_name
from foldwise.execution.units import History
from foldwise.learners import learner_of
from foldwise.metrics.registry import FUNCTION
from foldwise.model.recipe import ModelRecipe
from foldwise.numerics.arrays import Floats
from foldwise.planning.job_data import JobData
from foldwise.schemas.base import finite_or_none, label_text
from foldwise.schemas.decisions import ThresholdPoint
from foldwise.schemas.results import Comparison

_MOST_THRESHOLDS = 200


def held_out_table(job_data: JobData, history: History, index: int) -> pa.Table:
    """One candidate's prediction of each held-out row, on the splits that it has."""
    results = results_by_name(job_data, history)("main")
    if not results.status.fits[index]:
        raise InvalidInput("index", f"candidate {index} has no held-out predictions. Choose one that is `ok`.")
    return _table(job_data, results.held_out([index])[0], learner_of(results.status.params[index]).has_probabilities)


def g_held_out_table(job_data: JobData, history: History, recipe: ModelRecipe) -> pa.Table:
    """The final model's held-out predictions: its members', averaged, calibrated and thresholded."""
    held = g_held_out(results_by_name(job_data, history)("main"), recipe)
    return _table(job_data, held, recipe.has_probabilities)


def threshold_curve(job_data: JobData, history: History, recipe: ModelRecipe) -> list[ThresholdPoint]:
    """g's held-out errors at up to about 200 thresholds, highest first."""
    scoring, target = job_data.scoring, job_data.scoring.held_target
    if target.classes != 2:
        has = f"{target.classes:,} classes" if target.classes else "none"
        raise InvalidInput("job", f"a threshold parts two classes, and this job has {has}. Ask this of a job with two.")
    scores = positive_scores(g_held_out(results_by_name(job_data, history)("main"), recipe), target)
    curve = ThresholdCurve.of(target, scores, scoring.row_weights).spread(_MOST_THRESHOLDS)
    metrics = [job_data.metric, *(metric for metric in job_data.other_metrics if metric.name == "cost")]
    metric = next((each for each in metrics if each.needs == "predictions" and each.name != FUNCTION), None)
    columns = {
        "threshold": curve.thresholds - score_offset(target.positive, recipe.has_probabilities),
        "error": curve.errors(metric) if metric else np.full(len(curve.hits), np.nan),
        "precision": curve.precision,
        "recall": curve.recall,
        "false_positive_rate": curve.false_alarms / max(curve.false_alarms[-1], 1e-300),
        "flagged": curve.hits + curve.false_alarms,
    }
    return [
        ThresholdPoint.model_validate(dict(zip(columns, map(finite_or_none, point), strict=True)))
        for point in zip(*columns.values(), strict=True)
    ]


def _table(job_data: JobData, held: Floats, likely: bool) -> pa.Table:
    splits, labels = job_data.splits, job_data.plan.labels
    made = ~np.isnan(held[0])
    held, target = held[:, made], job_data.target.take(splits.held[made])
    columns = {"row": job_data.rows[splits.held[made]], "split": np.repeat(np.arange(len(splits)), splits.sizes)[made]}
    if labels is None:
        columns |= {"actual": target.y, "predicted": held[0]}
    else:
        named = pa.array(labels)
        columns |= {"actual": named.take(target.y), "predicted": named.take(held[0].astype(np.intp))}
        values = job_data.plan.prediction_format.by_class(held, likely)
        kind = "probability" if likely else "score"
        columns |= {f"{kind}:{label_text(label)}": value for label, value in zip(labels, values, strict=True)}
    return pa.table(columns if target.weights is None else {**columns, "weight": target.weights})


def compare(job_data: JobData, history: History, conclusion: Conclusion, first: int, second: int) -> Comparison:
    """The paired difference of two candidates' errors."""
    ranking = stored_ranking(conclusion, results_by_name(job_data, history)("main"))
    for field, index in (("first", first), ("second", second)):
        if index not in ranking.order:
            raise InvalidInput(field, f"there is no candidate {index} with every fold. Choose one that is `ok`.")
    return paired(job_data, ranking, first, second)
