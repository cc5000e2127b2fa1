"""The linear learners that minimise squared error. For classes the targets are ±1, and the sign predicts."""

from abc import abstractmethod

from sklearn import linear_model

from foldwise.learners.learner import Estimator, FitSize, Training
from foldwise.learners.optimisers.least_squares import least_squares
from foldwise.learners.parameters import NOT_NEGATIVE, UNIT, Parameter
from foldwise.learners.penalty import INTERCEPT, REGULARIZER, Penalty
from foldwise.learners.weights import LinearLearner, signs, with_weights
from foldwise.schemas.base import Params

ALPHA = Parameter("alpha", "The strength of the penalty.", 1.0, real=NOT_NEGATIVE, simpler="higher")
L1_RATIO = Parameter("l1_ratio", "The share of the penalty that is L1.", 0.5, real=UNIT, simpler="higher")


class SquaredError(LinearLearner):
    """They differ only in how their keys give the penalty."""

    has_probabilities = False

    @abstractmethod
    def penalty(self, params: Params, total_weight: float) -> Penalty:
        """The penalty on training rows whose weights, or whose count, sum to `total_weight`."""

    @abstractmethod
    def regressor(self, params: Params) -> Estimator:
        """The stock estimator that carries the weights."""

    def seconds(self, size: FitSize, params: Params) -> float:
        gram = size.rows * size.terms * (min(size.rows, size.terms) * 1e-10 + 1e-8)
        descent = 3e-3 + 1e-7 * size.terms * min(size.rows, size.terms)
        return 1e-3 + (size.outputs * (gram + descent) if self.penalty(params, 1).l1 else gram)

    def fit(self, training: Training, params: Params) -> Estimator:
        training = self.weighted(training, params)
        regression = training.task == "regression"
        targets = training.y[:, None] if regression else signs(training.y)
        weights = least_squares(training, targets, self.penalty(params, training.total_weight))
        return with_weights(self.regressor(params) if regression else linear_model.RidgeClassifier(), weights, training)


class LinearRegression(SquaredError):
    """Minimises Σ(y − w·z)² + λΩ(w); among equal minimisers, the shortest w."""

    name = "linear_regression"
    parameters = (
        Parameter("lambda", "λ, the strength of the penalty.", 0.0, real=NOT_NEGATIVE, simpler="higher"),
        REGULARIZER,
        INTERCEPT,
    )

    def inactive(self, params: Params) -> set[str]:
        return set() if params.get("lambda") else {"regularizer"}

    def penalty(self, params: Params, total_weight: float) -> Penalty:
        return Penalty.of(params.get("lambda", 0.0), params)

    def regressor(self, params: Params) -> Estimator:
        return linear_model.LinearRegression()


class Ridge(SquaredError):
    """scikit-learn's `Ridge`: minimises Σ(y − w·z)² + αΣw²."""

    name = "ridge"
    title = "ridge regression"
    parameters = (ALPHA,)

    def penalty(self, params: Params, total_weight: float) -> Penalty:
        return Penalty(l2=params.get("alpha", ALPHA.default))

    def regressor(self, params: Params) -> Estimator:
        return linear_model.Ridge(params.get("alpha", ALPHA.default))


class Lasso(SquaredError):
    """scikit-learn's `Lasso`, converged: minimises half the mean squared error + αΣ|w|."""

    name = "lasso"
    title = "the lasso"
    parameters = (ALPHA,)

    def penalty(self, params: Params, total_weight: float) -> Penalty:
        return Penalty(l1=2 * total_weight * params.get("alpha", ALPHA.default))

    def regressor(self, params: Params) -> Estimator:
        return linear_model.Lasso(params.get("alpha", ALPHA.default))


class ElasticNet(SquaredError):
    """scikit-learn's `ElasticNet`, converged: a mix of the lasso's penalty and ridge's."""

    name = "elastic_net"
    title = "the elastic net"
    parameters = (ALPHA, L1_RATIO)

    def penalty(self, params: Params, total_weight: float) -> Penalty:
        strength, ratio = total_weight * params.get("alpha", ALPHA.default), params.get("l1_ratio", L1_RATIO.default)
        return Penalty(l1=2 * strength * ratio, l2=strength * (1 - ratio))

    def regressor(self, params: Params) -> Estimator:
        return linear_model.ElasticNet(**{key.name: params.get(key.name, key.default) for key in self.parameters})
