"""Generalised linear models, for counts and for positive amounts."""

from collections.abc import Collection

import numpy as np
from sklearn import linear_model

from foldwise.learners.learner import Estimator, FitSize, StockLearner, Training
from foldwise.learners.onnx import Answers, Matrix, of_scores
from foldwise.learners.onnx.answers import linear_scores
from foldwise.learners.optimisers.bounded import bounded_minimum, term_sizes, warn_unless
from foldwise.learners.parameters import Bounds, Parameter
from foldwise.learners.squared import ALPHA
from foldwise.learners.weights import weight_signs, with_constant
from foldwise.numerics.arrays import Floats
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
    keeps_monotone = True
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

    def fit(self, training: Training, params: Params) -> Estimator:
        """Where the free fit breaks a constraint, its estimator is given the best weights that keep them all."""
        estimator = super().fit(training, params)
        if training.directions is not None and (training.directions * estimator.coef_ < 0).any():
            keys = self.filled(params, training.task)
            power = {"poisson": 1.0, "gamma": 2.0, "tweedie": keys["power"]}[keys["family"]]
            weights = _signed_weights(training, power, keys["alpha"])
            estimator.intercept_, estimator.coef_ = weights[0], weights[1:]
        return estimator

    def seconds(self, size: FitSize, params: Params) -> float:
        if size.terms <= _MAX_NEWTON_TERMS:
            return 5e-3 + size.rows * size.entries * (3e-8 + 2e-10 * size.terms)
        if size.nonzeros is None:
            return 5e-3 + 3e-8 * size.rows * size.terms
        return 5e-3 + 3e-7 * size.rows * size.nonzeros + 7e-6 * size.terms

    def latency(self, size: FitSize, params: Params) -> float:
        return 2e-9 * size.entries

    def estimator_types(self) -> Collection[type]:
        return _FAMILIES.values()

    def write_onnx(self, graph: Graph, estimator: Estimator, z: Matrix) -> Answers:
        scores, link = linear_scores(graph, estimator, z), getattr(estimator, "link", "log")
        is_log = link == "log" or (link == "auto" and estimator.power > 0)
        return of_scores(graph, estimator, graph.op("Exp", scores) if is_log else scores)


def _signed_weights(training: Training, power: float, alpha: float) -> Floats:
    """Minimise half the mean Tweedie deviance + ½αΣw², as scikit-learn does, but keeping signs. [1 + terms]"""
    shares = (np.ones(len(training.y)) if training.weights is None else training.weights) / training.total_weight
    x, mean = with_constant(training.z), float(shares @ training.y)
    centre = np.zeros(x.shape[1])
    if isinstance(x, np.ndarray):
        centre[1:] = shares @ training.z
        x -= centre
    # Over its mean, the target's deviance is smaller by the factor mean^(2 - power), and so must the penalty be.
    y, l2 = training.y / mean, np.append(0, np.full(len(centre) - 1, alpha / mean ** (2 - power)))

    def integral(scores: Floats, exponent: float) -> Floats:
        return np.expm1(exponent * scores) / exponent if exponent else scores

    def smooth(w: Floats) -> tuple[float, Floats]:
        scores = (x @ w).clip(-30, 30)  # A trial step may go far enough to overflow.
        losses = integral(scores, 2 - power) - y * integral(scores, 1 - power)
        slopes = np.exp((1 - power) * scores) * (np.exp(scores) - y)
        return float(shares @ losses + l2 @ w**2 / 2), x.T @ (shares * slopes) + l2 * w

    w, converged = bounded_minimum(smooth, np.zeros(len(l2)), weight_signs(training), 1e-10, term_sizes(x))
    warn_unless(converged)
    w[0] += np.log(mean) - w @ centre
    return w
