"""For a long table, the learners whose graph is quicker than their own `predict` are run by ONNX Runtime."""

from collections.abc import Callable
from copy import copy
from typing import Any

import numpy as np
from scipy import sparse

from foldwise.learners import Estimator, Learner, learner_of
from foldwise.model.assembly import Ensemble
from foldwise.model.parts.ensemble import Member
from foldwise.model.recipe import ModelRecipe
from foldwise.numerics.arrays import Floats
from foldwise.onnx_graph import Graph, NoOnnxForm
from foldwise.preprocessing.transformers import Dense

_CHECKED_ROWS = 50


class _ByGraph:
    """A fitted estimator's stand-in. Its graph is written at the first call, and checked on some rows of each."""

    def __init__(self, learner: Learner, estimator: Estimator) -> None:
        self._learner, self._estimator = learner, estimator
        self._session: Any = None
        if hasattr(estimator, "predict_proba"):
            self.classes_, self.predict_proba = estimator.classes_, self._answer
        else:
            self.predict = self._answer

    def _answer(self, z: Any) -> Floats:
        own: Callable[[Any], Floats] = getattr(self._estimator, "predict_proba", self._estimator.predict)
        if sparse.issparse(z):
            return own(z)
        try:
            self._session = self._session or self._new_session(z.shape[1])
        except NoOnnxForm:
            return own(z)
        found: Floats = self._session.run(None, {"z": np.ascontiguousarray(z)})[0]
        return found if np.allclose(found[:_CHECKED_ROWS], own(z[:_CHECKED_ROWS]), 1e-10, 1e-14) else own(z)

    def _new_session(self, width: int) -> Any:
        from foldwise.onnx_graph.runtime import session_of  # Some Macs have no ONNX Runtime.

        graph = Graph()
        answers = self._learner.write_onnx(graph, self._estimator, Dense(graph, graph.input("z", float, width), width))
        widths = [len(self.classes_)] if answers.probabilities else []
        graph.output("answer", answers.probabilities or answers.predictions, float, *widths)
        return session_of(graph.serialized())


def with_quick_learners(ensemble: Ensemble, recipe: ModelRecipe) -> Ensemble:
    """An ensemble that gives the same predictions and probabilities, but no decision scores."""
    quick = copy(ensemble)
    quick.members = [
        Member(fit.features, _ByGraph(learner, fit.learner), fit.target) if learner.graph_is_quicker else fit
        for fit, learner in zip(ensemble.members, (learner_of(each.params) for each in recipe.members), strict=True)
    ]
    return quick
