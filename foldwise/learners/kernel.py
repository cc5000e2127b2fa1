"""Support vector machines."""

from sklearn.svm import SVC, SVR

from foldwise.learners.learner import FitSize, StockLearner
from foldwise.learners.parameters import FLAG, NOT_NEGATIVE, POSITIVE, Bounds, Parameter
from foldwise.schemas.base import Params, Task

_INACTIVE_BY_KERNEL = {
    "linear": {"gamma", "kernel_degree", "coef0"},
    "poly": set(),
    "rbf": {"kernel_degree", "coef0"},
    "sigmoid": {"kernel_degree"},
}


class SupportVectorMachine(StockLearner):
    """scikit-learn's `SVC` or `SVR`."""

    name = "svm"
    title = "a support vector machine"
    takes_sparse = True
    estimators = {"regression": SVR, "classification": SVC}
    has_probabilities = False
    parameters = (
        Parameter("kernel", "The kernel.", "rbf", choices=tuple(_INACTIVE_BY_KERNEL)),
        Parameter("C", "The cost of a margin violation.", 1.0, real=POSITIVE),
        Parameter("kernel_degree", "The degree of the `poly` kernel.", 3, integer=(1, 20)),
        Parameter("gamma", "The kernel's coefficient.", "scale", real=POSITIVE, choices=("scale", "auto")),
        Parameter("coef0", "The constant in the `poly` and `sigmoid` kernels.", 0.0, real=Bounds(-1e6, 1e6)),
        Parameter(
            "epsilon", "Errors below it cost nothing.", 0.1, real=NOT_NEGATIVE, simpler="higher", task="regression"
        ),
        Parameter("tol", "The tolerance at which the fit stops.", 1e-3, real=Bounds(1e-12, 1), simpler="higher"),
        Parameter("shrinking", "Whether to use the shrinking heuristic.", True, choices=FLAG),
        Parameter("max_iter", "The most iterations; -1 for no limit.", -1, integer=(-1, 10**9)),
    )

    def inactive(self, params: Params) -> set[str]:
        return _INACTIVE_BY_KERNEL[params.get("kernel", "rbf")]

    def arguments(self, params: Params, task: Task) -> Params:
        arguments = self.filled(params, task)
        arguments["degree"] = arguments.pop("kernel_degree")
        return arguments

    def notes(self, params: Params) -> list[str]:
        return ["g holds its support vectors, which are training rows, so whoever has the file has those."]

    def memory(self, size: FitSize, params: Params) -> int:
        """With the kernel matrix."""
        return super().memory(size, params) + 8 * size.rows**2

    def seconds(self, size: FitSize, params: Params) -> float:
        return 2e-3 + size.rows * (size.rows + size.held) * (3e-8 + 1e-9 * size.terms)
