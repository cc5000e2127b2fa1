"""Running a model's fitted steps and learners, and turning their failures into errors for the caller."""

import sys
import warnings
from functools import lru_cache

import numpy as np
from threadpoolctl import ThreadpoolController

from foldwise.errors import InvalidInput
from foldwise.learners.sklearn_config import default_sklearn
from foldwise.model.assembly import Ensemble
from foldwise.model.parts.ensemble import Answers
from foldwise.model.parts.inputs import Columns
from foldwise.numerics.arrays import Floats
from foldwise.solvers.refit import reason_of


def answers_of(ensemble: Ensemble, columns: Columns, field: str, with_scores: bool = False) -> Answers:
    """The answers as validation got them: on one thread, since tied neighbours fall by the count of threads."""
    try:
        one_thread = _thread_pools(len(sys.modules)).limit(limits=1, user_api="openmp")
        with one_thread, default_sklearn(), warnings.catch_warnings(action="ignore"):
            answers = ensemble.answers(columns, with_scores)
    except (ArithmeticError, ValueError) as error:
        raise _unpredictable(field, reason_of(error).rstrip(".")) from None
    require_finite(answers, field)
    return answers


def require_finite(arrays: tuple[Floats | None, ...], field: str) -> None:
    if not all(each is None or np.isfinite(each).all() for each in arrays):
        raise _unpredictable(field, "it predicted a value that is not finite")


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """The loaded thread pools, for a count of imported modules. Finding them is slow, and only an import adds one."""
    return ThreadpoolController()


def _unpredictable(field: str, reason: str) -> InvalidInput:
    return InvalidInput(field, f"the model cannot predict these rows: {reason}. Look for a value far out of range.")
