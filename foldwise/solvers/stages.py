"""Learners that grow step by step: a smaller fit is the start of a larger one, so all sizes are read off the largest.

Each reader repeats the arithmetic of the stock estimator's own prediction, so that exact ties fall the same way.
"""

import warnings
from collections.abc import Callable, Hashable, Iterator
from copy import copy
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from foldwise.arrays import Floats, Ints
from foldwise.learners import Training, identity, learner_of
from foldwise.metrics.prediction_format import PredictionFormat
from foldwise.schemas.base import Params, Task
from foldwise.solvers.base import Cost, FoldPredictions, OnFit, Solver, SolverContext
from foldwise.solvers.shape import JobShape


@dataclass(frozen=True)
class Run:
    """One fold, and the largest candidate of a group."""

    learner: Any
    params: Params
    training: Training
    z: Floats  # [validation rows, terms]
    present: Ints
    prediction_format: PredictionFormat
    stops: list[int]
    """The sizes to read, rising."""


Readings = tuple[Floats, int]
"""Predictions [stops, width, rows], and how many of the first stops did not converge."""


def _steps(run: Run) -> Readings:
    weights = run.learner.weights_after(run.training, run.params, run.stops)  # [stops, outputs, 1 + terms]
    scores = np.stack([(run.z @ np.ascontiguousarray(w[:, 1:]).T + w[:, 0]).T for w in weights])
    return run.prediction_format.of_scores(scores, run.present, run.learner.has_probabilities), 0


def _trees(run: Run) -> Readings:
    """A forest draws its trees' seeds in order, so its first n trees are the forest of n."""
    forest, z = run.learner.fit(run.training, run.params), _as_trees_read(run.z)
    total, means, wanted = 0.0, [], set(run.stops)
    for count, tree in enumerate(forest.estimators_, 1):
        total = total + (tree.predict_proba if run.prediction_format.classes else tree.predict)(z, check_input=False)
        if count in wanted:
            means.append(np.reshape(total / count, (len(z), -1)).T)
    return run.prediction_format.of_probabilities(
        np.array(means), run.present
    ) if run.prediction_format.classes else np.array(means), 0


def _as_trees_read(z: Floats) -> Any:
    single = np.ascontiguousarray(z, np.float32)
    if not np.isfinite(single).all():
        raise FloatingPointError("a term is too large for a tree")
    return single


def _boosting(run: Run) -> Readings:
    model, z = run.learner.fit(run.training, run.params), run.z
    stages = zip(
        model.staged_predict(z),
        model.staged_predict_proba(z) if run.prediction_format.classes else repeat(None),
        model.staged_decision_function(z)
        if run.prediction_format.ranked and run.prediction_format.classes
        else repeat(None),
        strict=False,
    )

    def laid_out(predicted: Any, probabilities: Any, scores: Any) -> Floats:
        if probabilities is None:
            return np.reshape(predicted, (1, len(z)))
        scores = None if scores is None else scores.reshape(len(z), -1).T
        return run.prediction_format.of_parts(np.reshape(predicted, len(z)), probabilities.T, scores, run.present)

    found, wanted = [], set(run.stops)
    for count, stage in enumerate(stages, 1):
        if count in wanted:
            found.append(laid_out(*stage))
    # Where the fit stopped early by its own rule, so would every fit allowed more stages.
    return np.array(found + [laid_out(*stage)] * (len(run.stops) - len(found))), 0


def _epochs(run: Run) -> Readings:
    """`partial_fit` would reseed the shuffle, so the one fit is watched from the method that it calls each epoch."""
    network = run.learner.estimator(run.params, run.training.task, run.training.seed)
    end_epoch, wanted = network._update_no_improvement_count, set(run.stops)
    found: dict[int, Floats] = {}

    def watch(*arguments: Any) -> None:
        end_epoch(*arguments)
        if network.n_iter_ in wanted:
            ended = copy(network)
            if network.early_stopping:
                ended.coefs_, ended.intercepts_ = network._best_coefs, network._best_intercepts
            found[network.n_iter_] = run.prediction_format.of_estimator(ended, run.z)

    network._update_no_improvement_count = watch
    with warnings.catch_warnings(record=True, action="always") as raised:
        run.learner.fitted(network, run.training, run.params)
    settled = not any(issubclass(warning.category, ConvergenceWarning) for warning in raised)
    last, cut_short = (
        run.prediction_format.of_estimator(network, run.z),
        [stop for stop in run.stops if stop < network.n_iter_],
    )
    values = [found[stop] for stop in cut_short] + [last] * (len(run.stops) - len(cut_short))
    return np.array(values), len(cut_short) if settled else len(run.stops)


_GROWING: dict[str, tuple[str, Callable[[Run], Readings]]] = {  # The key that is a learner's size, and its reader.
    "logistic_regression": ("T", _steps),
    "pla": ("T", _steps),
    "pocket": ("T", _steps),
    "random_forest": ("n_estimators", _trees),
    "extra_trees": ("n_estimators", _trees),
    "gradient_boosting": ("n_estimators", _boosting),
    "hist_gradient_boosting": ("max_iter", _boosting),
    "mlp": ("max_iter", _epochs),
}


def _size(params: Params, task: Task) -> int:
    """0 for a candidate that does not grow in steps."""
    if params["learner"] not in _GROWING or params.get("solver") == "lbfgs":
        return 0
    return learner_of(params).filled(params, task)[_GROWING[params["learner"]][0]] or 0


class Stages(Solver):
    name = "stages"
    step_keys = None

    def group(self, params: Params, shape: JobShape) -> Hashable | None:
        return identity({**params, _GROWING[params["learner"]][0]: None}) if _size(params, shape.task) else None

    def worthwhile(self, group: list[Params], shape: JobShape) -> bool:
        return len(group) > 1

    def cost(self, group: list[Params], shape: JobShape) -> Cost:
        largest = max(group, key=lambda params: _size(params, shape.task))
        reading = 2e-5 + 2e-8 * shape.held * (1 + shape.classes)
        return Cost(0, shape.fold_seconds(largest) + shape.fit_seconds(largest) + len(group) * reading)

    def solve(
        self, context: SolverContext, group: list[Params], block: range, on_fit: OnFit
    ) -> Iterator[FoldPredictions]:
        sizes = [_size(params, context.training_data.target.task) for params in group]
        stops, places = np.unique(sizes, return_inverse=True)
        largest = group[int(np.argmax(sizes))]
        read = _GROWING[largest["learner"]][1]
        for split in block:
            on_fit(1)
            fold = context.fold(split)
            try:
                training, z = fold.transformed(largest)
                run = Run(
                    learner_of(largest), largest, training, z, fold.present, context.prediction_format, stops.tolist()
                )
                values, unconverged = read(run)
                values = fold.in_target_units(largest, values)
            except Exception:  # A smaller size may yet fit, and `refit` says why one does not.
                continue
            if not np.isfinite(z).all():  # A stock estimator refuses such rows.
                continue
            for converged in (False, True):
                if len(members := np.flatnonzero((places >= unconverged) == converged)):
                    yield FoldPredictions(members, split, values[places[members]], converged)
