"""One kernel matrix a fold, for every support vector machine that has that kernel: all C, epsilon and class weights.

libsvm stops at a tolerance, so a kernel that differed in one bit could take another path to another answer. The
matrix therefore has every bit that libsvm would compute and use, and each fit is then the same fit.
"""

import warnings
from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning

from foldwise.learners import Estimator, Training, learner_of
from foldwise.learners.kernel import SupportVectorMachine
from foldwise.metrics.prediction_format import PredictionFormat
from foldwise.numerics.arrays import Floats
from foldwise.schemas.base import Params
from foldwise.solvers.base import TRANSFORM_KEYS, Cost, FoldPredictions, OnFit, Solver, SolverContext
from foldwise.solvers.shape import JobShape

MAX_MATRIX_BYTES = 2**30
_KERNEL_KEYS = ("kernel", "gamma", "kernel_degree", "coef0")


def _matrix_bytes(train: int, held: int) -> int:
    return 8 * train * (train + held)


class SharedKernel(Solver):
    name = "kernel"
    step_keys = TRANSFORM_KEYS

    def group(self, params: Params, shape: JobShape) -> Hashable | None:
        learner = learner_of(params)
        if type(learner) is not SupportVectorMachine or _matrix_bytes(shape.train, shape.held) > MAX_MATRIX_BYTES:
            return None
        keys = learner.filled(params, shape.task)
        return (shape.transform(params), *(keys[name] for name in _KERNEL_KEYS))

    def worthwhile(self, group: list[Params], shape: JobShape) -> bool:
        return len(group) > 1

    def cost(self, group: list[Params], shape: JobShape) -> Cost:
        fits = 0.5 + 0.3 * len(group)
        return Cost(0, shape.fold_seconds(group[0]) + fits * shape.fit_seconds(group[0]), len(group))

    def solve(
        self, context: SolverContext, group: list[Params], block: range, on_fit: OnFit
    ) -> Iterator[FoldPredictions]:
        for split in block:
            on_fit(len(group))
            yield from _solve_fold(context, group, split, on_fit)


def _solve_fold(context: SolverContext, group: list[Params], split: int, on_fit: OnFit) -> Iterator[FoldPredictions]:
    learner: Any = learner_of(group[0])
    training, z = context.fold(split).transformed(group[0])
    if _matrix_bytes(len(training.y), len(z)) > MAX_MATRIX_BYTES:
        return
    # libsvm drops rows of no weight, and then misnumbers the columns of a precomputed kernel.
    if training.weights is not None and not training.weights.all():
        return
    within, across = _matrices(training, z, learner.filled(group[0], training.task))
    training = replace(training, z=within)
    for member, params in enumerate(group):
        on_fit(1)
        machine = learner.estimator(training, {**params, "kernel": "precomputed"})
        with warnings.catch_warnings(record=True, action="always") as raised, config_context(assume_finite=True):
            values = _predictions(learner.fitted(machine, training, params), across, context.prediction_format)
        converged = not any(issubclass(warning.category, ConvergenceWarning) for warning in raised)
        yield FoldPredictions([member], split, values[None], converged)


def _predictions(machine: Estimator, across: Floats, prediction_format: PredictionFormat) -> Floats:
    if not prediction_format.classes or len(machine.classes_) > 2:
        return prediction_format.of_estimator(machine, across)
    scores = machine.decision_function(across)  # `predict` would compute them again. It gives 0 to the later class.
    return prediction_format.of_parts(machine.classes_[(scores >= 0).astype(int)], None, scores[None], machine.classes_)


def _matrices(training: Training, z: Floats, keys: Params) -> tuple[Floats, Floats]:
    """The kernel among the training rows [rows, rows], and from the validation rows to them [held, rows]."""
    from foldwise.solvers import kernel_loops  # Importing the compiler takes half a second.

    x, gamma = np.ascontiguousarray(training.z), keys["gamma"]
    if gamma == "scale":
        gamma = 1.0 / (x.shape[1] * variance) if (variance := x.var()) else 1.0
    elif gamma == "auto":
        gamma = 1.0 / x.shape[1]
    kernel = (kernel_loops.KINDS.index(keys["kernel"]), float(gamma), float(keys["coef0"]), keys["kernel_degree"])
    matrices = kernel_loops.matrices(x, z, kernel)
    if not all(np.isfinite(part.sum()) for part in (x, z, *matrices)):
        raise FloatingPointError("the kernel is not finite")
    return matrices
