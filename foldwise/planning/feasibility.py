"""Whether a job can run: what its metric and learners need, and the limits. All is checked before any fit."""

import numpy as np
from numpy.typing import NDArray

from foldwise.errors import InvalidInput, shown
from foldwise.learners import learner_of
from foldwise.metrics.prediction_format import PredictionFormat
from foldwise.metrics.registry import RankingMetric
from foldwise.metrics.target import Target
from foldwise.planning.decisions import probabilities_obstacle
from foldwise.planning.monotone import monotone_obstacle
from foldwise.planning.row_time import row_time_obstacle
from foldwise.planning.trials import count_trials
from foldwise.preprocessing.target_transform import unfit_target
from foldwise.resampling.scoring import Scoring
from foldwise.resampling.splits import Splits
from foldwise.schemas.base import Label, Params
from foldwise.schemas.limits import Limits
from foldwise.schemas.notices import Notice
from foldwise.schemas.spec import Spec
from foldwise.solvers import JobShape, groups_of

MAX_OUTER_SPLITS = 200


def obstacle(params: Params, spec: Spec, shape: JobShape, limits: Limits) -> InvalidInput | None:
    """Why this candidate cannot be part of the job."""
    learner, name = learner_of(params), shown(params["learner"])
    if shape.weighted and not learner.takes_weights:
        return InvalidInput("weight_column", f"{name} takes no weights. Remove that learner, or this key.")
    if refusal := probabilities_obstacle(params, spec) or monotone_obstacle(params, shape):
        return refusal
    if not learner.reads_features:
        return row_time_obstacle(params, shape)
    transform, width = shape.transform(params), shape.width(params)
    if not width.terms:
        remedy = 'Give it "text": "tfidf" or "svd", or "dates": "parts".'
        return InvalidInput("candidates", f"the table has only text or dates, and a {name} drops those. {remedy}")
    full_size = shape.model_copy(update={"train": shape.rows, "held": 0}).size(params)
    unused = transform.made - transform.terms
    if full_size.nonzeros is None and (terms := full_size.terms + unused) > limits.max_terms:
        count = f"{terms:,}" if terms < 10**18 else "over a billion billion"
        remedies = ["Lower `degree`"] * (transform.degree > 1) + ["set `terms`"] * (transform.degree > 1 and not unused)
        remedies += ["set `select`"] * (not params.get("select") and not unused) + ["name fewer `features`"]
        remedy = ", ".join(remedies[:-1]) + ", or " * (len(remedies) > 1) + remedies[-1]
        return InvalidInput(
            "candidates",
            f"{shape.numbers:,} numbers at degree {transform.degree} and {width.levels:,} levels make "
            f"{count} terms, and the limit is {limits.max_terms:,}. {remedy[0].upper()}{remedy[1:]}.",
        )
    if (needed := learner.memory(full_size, params) + shape.rows * width.working_bytes) > limits.max_fit_bytes:
        note = learner.memory_note and f" {learner.memory_note}"
        return InvalidInput(
            "candidates",
            f"{name} on {shape.rows:,} rows of {full_size.terms:,} terms needs {_size(needed)}{note}, and "
            f"the limit for a fit is {_size(limits.max_fit_bytes)}. Use fewer rows or terms, or another learner.",
        )
    return row_time_obstacle(params, shape)


def check_target_transforms(candidates: list[Params], target: Target) -> None:
    for name in {params["target_transform"] for params in candidates if "target_transform" in params}:
        if reason := unfit_target(name, float(target.y.min())):
            raise InvalidInput("candidates", reason)


def count_fits(candidates: list[Params], spec: Spec, shape: JobShape) -> int:
    """Separate fits; work that a solver shares counts once."""
    groups = groups_of(dict(enumerate(candidates)), shape, spec.solver == "auto")
    costs = [solver.cost([candidates[index] for index in indexes], shape) for solver, indexes in groups]
    listed = sum(max(1, cost.fits * shape.splits) for cost in costs)
    return (listed + count_trials(spec) * shape.splits) * passes(spec, shape)


def passes(spec: Spec, shape: JobShape) -> int:
    """How often the whole selection runs."""
    return 1 + shape.splits * spec.nested


def check_predictions_fit(candidates: int, held_rows: int, prediction_format: PredictionFormat, limits: Limits) -> None:
    if (needed := 8 * candidates * prediction_format.width * held_rows) > limits.max_held_out_bytes:
        raise InvalidInput(
            "candidates",
            f"{candidates:,} candidates with {held_rows:,} held-out predictions each need {_size(needed)}, and the "
            f"limit is {_size(limits.max_held_out_bytes)}. Use fewer candidates or repeats, or a holdout.",
        )


def check_fits(candidates: list[Params], spec: Spec, shape: JobShape, limits: Limits) -> None:
    if spec.nested and shape.splits > MAX_OUTER_SPLITS:
        message = f"it repeats the selection for each of {shape.splits:,} splits, and the limit is {MAX_OUTER_SPLITS}."
        raise InvalidInput("nested", f'{message} Use "vfold".')
    if (fits := count_fits(candidates, spec, shape)) > limits.max_fits:
        message = f"the job needs {fits:,} fits, and the limit is {limits.max_fits:,}."
        raise InvalidInput("validation", f'{message} Use fewer candidates or splits, or a `sample` under "loo".')


def check_scoring(scoring: Scoring, labels: list[Label] | None) -> list[Notice]:
    """Refuse a metric that no fold has, and say where some do not."""
    name, splits, notices = shown(scoring.metric.name), scoring.splits, []
    if scoring.pooled:
        if len(splits.held) < 2:
            raise InvalidInput("validation", f"one held-out row has no {name}. Hold out more rows.")
        message = (
            f"A fold of one row has no {name}, so it is computed once on all held-out predictions. "
            "There are no fold errors, and the standard error comes from a bootstrap."
        )
        notices.append(Notice(code="pooled_metric", message=message))
    if (weights := scoring.target.weights) is not None and not weights.all():
        notices += _check_zero_weights(weights > 0, splits)
    if labels is None:
        return notices
    counts = np.bincount(scoring.target.y)
    rarest = f"The class {shown(labels[int(counts.argmin())])} has only {counts.min():,} of {counts.sum():,} rows"
    if isinstance(scoring.metric, RankingMetric) and (unranked := _unranked_folds(scoring)):
        if unranked == len(splits):
            message = f"{name} needs both classes in a fold, and no fold has them. Pooling the folds would bias it."
            raise InvalidInput("metric", f'{message} Use a stratified "vfold" with fewer folds, or "log_loss".')
        message = f"{rarest}. {unranked:,} of {len(splits):,} folds lack a class, have no {name}, and are not counted."
        notices.append(Notice(code="rare_class", message=f"{message} Use fewer folds, stratified."))
    elif counts.min() < max(5, 0 if splits.single_rows else min(len(splits) // splits.repeats, 50)):
        message = f"{rarest}, so some folds lack it and validation says little about it."
        notices.append(Notice(code="rare_class", message=f"{message} Add rows of it, merge it, or use fewer folds."))
    return notices


def _check_zero_weights(counted: NDArray[np.bool_], splits: Splits) -> list[Notice]:
    held = np.add.reduceat(counted[splits.held].astype(np.intp), splits.starts[:-1])
    if not held.any():
        raise InvalidInput("weight_column", "every held-out row has the weight 0. Hold out more rows.")
    if splits.training is None:
        untrained = bool((held == counted.sum()).any())
    else:
        untrained = not all(counted[splits.train(split)].any() for split in range(len(splits)))
    if untrained:
        raise InvalidInput("weight_column", "every training row of some split has the weight 0. Remove those rows.")
    if held.all() or splits.single_rows:
        return []
    message = f"In {(held == 0).sum():,} of {len(splits):,} folds every row has the weight 0, so they are not counted."
    return [Notice(code="weightless_fold", message=f"{message} Remove those rows, or shuffle.")]


def _unranked_folds(scoring: Scoring) -> int:
    """How many folds have no two rows that count and are on different sides."""
    target, starts = scoring.held_target, scoring.splits.starts[:-1]
    sides = target.y if target.positive is None else (target.y == target.positive).astype(np.intp)
    counted = True if target.weights is None else target.weights > 0
    lowest = np.minimum.reduceat(np.where(counted, sides, target.classes), starts)
    return int((lowest >= np.maximum.reduceat(np.where(counted, sides, -1), starts)).sum())


def _size(count: float) -> str:
    return f"{count / 2**30:,.1f} GiB" if count >= 2**30 else f"{count / 2**20:,.1f} MiB"
