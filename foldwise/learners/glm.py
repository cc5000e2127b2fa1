"""Generalised linear models, for counts and for positive amounts."""

from collections.abc import Collection

from sklearn import linear_model

from foldwise.learners.learner import Estimator, FitSize, StockLearner, Training
from foldwise.learners.onnx import Answers, Matrix, of_scores
from foldwise.learners.onnx.answers import linear_scores
from foldwise.learners.parameters import Bounds, Parameter
from foldwise.learners.squared import ALPHA
from foldwise.onnx_graph import Graph
from foldwise.schemas.base import Params

_FAMILIES = {
    "poisson": linear_model.PoissonRegressor,
    "gamma": linear_model.GammaRegressor,
    "tweedie": linear_model.TweedieRegressor,
}
_MAX_NEWTON_TERMS = 500


class GeneralisedLinearModel(StockLearner):
    """scikit-learn's `PoissonRegressor`, `GammaRegressor` or `TweedieRegressor`, converged. It predicts exp(w·z)."""

    name = "glm"
    title = "a generalised linear model"
    tasks = ("regression",)
    takes_sparse = True
    trusted_types = (
        *(f"sklearn._loss.loss.Half{family}Loss" for family in ("Poisson", "Gamma", "Tweedie")),
        *(f"sklearn._loss._loss.CyHalf{family}Loss" for family in ("Poisson", "Gamma", "Tweedie")),
        "sklearn._loss.link.Interval",
        "sklearn._loss.link.LogLink",
    )
    parameters = (
        ALPHA,
        Parameter(
            "family",
            "`poisson` is for counts, `gamma` for positive amounts, and `tweedie` for amounts that are often 0.",
            "poisson",
            choices=tuple(_FAMILIES),
        ),
        Parameter("power", "Under `tweedie`, the variance grows as this power of the mean.", 1.5, real=Bounds(1, 10)),
        Parameter("max_iter", "The most iterations.", 1_000, integer=(1, 10**6), effort_only=True),
    )

    def inactive(self, params: Params) -> set[str]:
        return set() if params.get("family") == "tweedie" else {"power"}

    def estimator(self, training: Training, params: Params) -> Estimator:
        keys = self.filled(params, training.task)
        family = keys.pop("family")
        if family != "tweedie":
            del keys["power"]
        if training.z.shape[1] <= _MAX_NEWTON_TERMS:
            return _FAMILIES[family](**keys, solver="newton-cholesky", tol=1e-8)
        return _FAMILIES[family](**keys, tol=1e-6)

    def seconds(self, size: FitSize, params: Params) -> float:
        if size.terms <= _MAX_NEWTON_TERMS:
            return 5e-3 + size.rows * size.entries * (3e-8 + 2e-10 * size.terms)
        if size.nonzeros is None:
            return 5e-3 + 3e-8 * size.rows * size.terms
        return 5e-3 + 3e-7 * size.rows * size.nonzeros + 7e-6 * size.terms

    def estimator_types(self) -> Collection[type]:
        return _FAMILIES.values()

    def write_onnx(self, graph: Graph, estimator: Estimator, z: Matrix) -> Answers:
        scores, link = linear_scores(graph, estimator, z), getattr(estimator, "link", "log")
        is_log = link == "log" or (link == "auto" and estimator.power > 0)
        return of_scores(graph, estimator, graph.op("Exp", scores) if is_log else scores)
