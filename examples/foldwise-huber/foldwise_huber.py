"""A learner for Foldwise, which `pyproject.toml` registers as `huber`."""

from sklearn.linear_model import HuberRegressor

from foldwise.learners import Bounds, Parameter, StockLearner


class Huber(StockLearner):
    """A linear regression that outliers do not pull."""

    name = "huber"
    title = "Huber regression"
    tasks = ("regression",)
    estimators = {"regression": HuberRegressor}
    is_linear = True
    parameters = (
        Parameter("alpha", "The strength of the L2 penalty.", 1e-4, real=Bounds(0, 1e9), simpler="higher"),
        Parameter("epsilon", "Residuals past this many scales count only linearly.", 1.35, real=Bounds(1, 100)),
        Parameter("max_iter", "The most iterations.", 1_000, integer=(1, 10**6), effort_only=True),
    )

    def seconds(self, size, params):
        return 5e-3 + 2e-7 * size.rows * size.terms
