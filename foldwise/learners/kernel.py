"""Kernel methods: support vector machines, kernel ridge regression, and Nyström's approximation."""

from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import kernel_approximation, kernel_ridge, linear_model
from sklearn.base import is_classifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from foldwise.learners.learner import Estimator, FitSize, StockLearner, Training, points_latency
from foldwise.learners.onnx import Answers, Matrix, of_scores
from foldwise.learners.onnx.answers import affine, likeliest
from foldwise.learners.onnx.distances import kernel_times
from foldwise.learners.parameters import FLAG, NOT_NEGATIVE, POSITIVE, Bounds, Parameter
from foldwise.learners.squared import ALPHA
from foldwise.onnx_graph import Graph, NoOnnxForm
from foldwise.schemas.base import Params, Task

_INACTIVE_BY_KERNEL = {
    "linear": {"gamma", "kernel_degree", "coef0"},
    "poly": set(),
    "rbf": {"kernel_degree", "coef0"},
    "sigmoid": {"kernel_degree"},
}
_DEGREE = Parameter("kernel_degree", "The degree of the `poly` kernel.", 3, integer=(1, 20))
_PAIRWISE = (
    Parameter("kernel", "The kernel.", "rbf", choices=("linear", "poly", "rbf", "laplacian")),
    Parameter("gamma", "The kernel's coefficient; null is 1 over the number of terms.", None, None, POSITIVE, (None,)),
    _DEGREE,
    Parameter("coef0", "The constant in the `poly` kernel.", 1.0, real=Bounds(0, 1e6)),
)


class SupportVectorMachine(StockLearner):
    """scikit-learn's `SVC` or `SVR`."""

    name = "svm"
    title = "a support vector machine"
    memory_note = "with its kernel matrix"
    takes_sparse = True
    trusted_types = ("scipy.sparse._csr.csr_matrix",)
    estimators = {"regression": SVR, "classification": SVC}
    has_probabilities = False
    parameters = (
        Parameter("kernel", "The kernel.", "rbf", choices=tuple(_INACTIVE_BY_KERNEL)),
        Parameter("C", "The cost of a margin violation.", 1.0, real=POSITIVE),
        _DEGREE,
        Parameter("gamma", "The kernel's coefficient.", "scale", real=POSITIVE, choices=("scale", "auto")),
        Parameter("coef0", "The constant in the `poly` and `sigmoid` kernels.", 0.0, real=Bounds(-1e6, 1e6)),
        Parameter(
            "epsilon", "Errors below it cost nothing.", 0.1, real=NOT_NEGATIVE, simpler="higher", task="regression"
        ),
        Parameter(
            "tol",
            "The tolerance at which the fit stops.",
            1e-3,
            real=Bounds(1e-12, 1),
            simpler="higher",
            effort_only=True,
        ),
        Parameter("shrinking", "Whether to use the shrinking heuristic.", True, choices=FLAG),
        Parameter("max_iter", "The most iterations; -1 for no limit.", -1, integer=(-1, 10**9), effort_only=True),
    )

    def inactive(self, params: Params) -> set[str]:
        return _INACTIVE_BY_KERNEL[params.get("kernel", "rbf")]

    def arguments(self, params: Params, task: Task) -> Params:
        arguments = self.filled(params, task)
        arguments["degree"] = arguments.pop("kernel_degree")
        return arguments

    def notes(self, params: Params) -> list[str]:
        return ["The model holds its support vectors, which are training rows, so whoever has the file has those."]

    def memory(self, size: FitSize, params: Params) -> int:
        """With the kernel matrix."""
        return super().memory(size, params) + 8 * size.rows**2

    def seconds(self, size: FitSize, params: Params) -> float:
        pair = 2.5e-8 + size.entries * (1e-9 if size.nonzeros is None else 1e-8)
        return 4e-3 + size.rows * (size.rows + size.held) * pair

    def latency(self, size: FitSize, params: Params) -> float:
        return points_latency(size.rows, size, by_products=True)

    def row_seconds(self, estimator: Estimator) -> float:
        return _kernel_seconds(estimator.support_vectors_, by_products=False)

    def write_onnx(self, graph: Graph, estimator: Estimator, z: Matrix) -> Answers:
        """Each pair of classes has a vote, which goes to its first class if its score is above 0."""
        if hasattr(estimator, "predict_proba"):
            raise NoOnnxForm("its probabilities come from libsvm's own calibration")
        if is_classifier(estimator) and (estimator.break_ties or estimator.decision_function_shape != "ovr"):
            raise NoOnnxForm("it has `break_ties` or `decision_function_shape`")
        classes = len(estimator.classes_) if is_classifier(estimator) else 0
        dual = estimator.dual_coef_.toarray() if sparse.issparse(estimator.dual_coef_) else estimator.dual_coef_
        weights = dual.T
        if classes > 2:
            pairs = np.array(list(combinations(range(classes), 2)))
            owner = np.repeat(np.arange(classes), estimator.n_support_)
            graph.reserve(8 * len(owner) * len(pairs))
            weights = np.column_stack([dual[j - 1] * (owner == i) + dual[i] * (owner == j) for i, j in pairs])
        if len(weights):
            scores = kernel_times(graph, z, estimator.support_vectors_, weights, estimator, estimator._gamma)
        else:  # Every training row lies within `epsilon` of the constant.
            scores = z.times(np.zeros((z.width, 1)))
        scores = graph.op("Add", scores, estimator.intercept_)
        if classes <= 2:
            return of_scores(graph, estimator, scores, zero_is_second=True)
        first, second = np.eye(classes)[pairs.T]
        votes = affine(graph, graph.cast(graph.op("Greater", scores, 0.0), float), first - second, second.sum(axis=0))
        # scikit-learn's decision function adds to the votes the margins, squeezed to within a third.
        margins = graph.op("MatMul", scores, first - second)
        squeezed = graph.op("Div", margins, graph.op("Mul", graph.op("Add", graph.op("Abs", margins), 1.0), 3.0))
        return Answers(likeliest(graph, votes), scores=graph.op("Add", votes, squeezed))


def _kernel_seconds(points: Any, by_products: bool) -> float:
    """Roughly the time of one row's kernel with the points. `size` counts a sparse matrix's stored entries."""
    return float(2e-8 * points.shape[0] + points.size * (1e-10 if by_products else 1e-9))


class PairwiseKernel(StockLearner):
    """A learner whose kernel is one of scikit-learn's `pairwise_kernels`."""

    takes_sparse = True
    trusted_types = ("scipy.sparse._csr.csr_matrix",)

    def inactive(self, params: Params) -> set[str]:
        return _INACTIVE_BY_KERNEL.get(params.get("kernel", "rbf"), _INACTIVE_BY_KERNEL["rbf"])

    def kernel(self, params: Params) -> Params:
        """The kernel's arguments."""
        return {key.name.removeprefix("kernel_"): params.get(key.name, key.default) for key in _PAIRWISE}

    def pair_seconds(self, size: FitSize, params: Params) -> float:
        """Roughly the time of the kernel of two rows."""
        by_products = params.get("kernel") != "laplacian"
        return 2e-8 + size.entries * (1e-9 if not by_products else 5e-11 if size.nonzeros is None else 2e-10)


class KernelRidge(PairwiseKernel):
    """scikit-learn's `KernelRidge`, fitted to the target less its mean, since it has no intercept."""

    name = "kernel_ridge"
    title = "kernel ridge regression"
    memory_note = "with its kernel matrix"
    tasks = ("regression",)
    parameters = (ALPHA, *_PAIRWISE)

    def estimator(self, training: Training, params: Params) -> Estimator:
        model = kernel_ridge.KernelRidge(params.get("alpha", ALPHA.default), **self.kernel(params))
        return TransformedTargetRegressor(model, transformer=StandardScaler(with_std=False), check_inverse=False)

    def notes(self, params: Params) -> list[str]:
        return ["The model holds every training row, so whoever has the file has the data."]

    def memory(self, size: FitSize, params: Params) -> int:
        """With the kernel matrix and its factor."""
        return super().memory(size, params) + 8 * size.rows * max(3 * size.rows, size.held)

    def seconds(self, size: FitSize, params: Params) -> float:
        return 7e-3 + size.rows * (size.rows + size.held) * self.pair_seconds(size, params) + 1.6e-11 * size.rows**3

    def may_stop_early(self, params: Params) -> bool:
        return False

    def latency(self, size: FitSize, params: Params) -> float:
        return points_latency(size.rows, size, params.get("kernel") != "laplacian")

    def row_seconds(self, estimator: Estimator) -> float:
        return _kernel_seconds(estimator.regressor_.X_fit_, estimator.regressor_.kernel != "laplacian")

    def write_onnx(self, graph: Graph, estimator: Estimator, z: Matrix) -> Answers:
        model = estimator.regressor_
        centred = kernel_times(graph, z, model.X_fit_, model.dual_coef_[:, None], model, model.gamma)
        return of_scores(graph, estimator, graph.op("Add", centred, estimator.transformer_.mean_))


class Nystroem(PairwiseKernel):
    """A kernel model for large tables: scikit-learn's `Nystroem`, then `Ridge` or `LogisticRegression`."""

    name = "nystroem"
    title = "a Nyström kernel model"
    parameters = (
        replace(ALPHA, task="regression"),
        Parameter("C", "The inverse strength of the penalty.", 1.0, real=POSITIVE, task="classification"),
        Parameter("n_components", "How many training rows the kernel is computed against.", 100, integer=(1, 20_000)),
        *_PAIRWISE,
    )

    def estimator(self, training: Training, params: Params) -> Estimator:
        keys = self.filled(params, training.task)
        features = kernel_approximation.Nystroem(
            **self.kernel(params), n_components=keys["n_components"], random_state=training.seed
        )
        if training.task == "regression":
            linear = linear_model.Ridge(keys["alpha"])
        else:
            linear = linear_model.LogisticRegression(
                C=keys["C"], class_weight=keys["class_weight"], solver="newton-cg", tol=1e-6
            )
        return Pipeline([("kernel", features), ("linear", linear)])

    def refittable(self, params: Params, task: Task) -> bool:
        return True

    def convergence_remedy(self, params: Params) -> str:
        return "lower `C`, or scale the numbers"

    def notes(self, params: Params) -> list[str]:
        return ["The model holds `n_components` of the training rows, so whoever has the file has those."]

    def memory(self, size: FitSize, params: Params) -> int:
        components = min(params.get("n_components", 100), size.rows)
        return super().memory(size, params) + int(24 * components * (size.rows + size.held + 2 * components))

    def seconds(self, size: FitSize, params: Params) -> float:
        components = min(params.get("n_components", 100), size.rows)
        features = (size.rows + size.held) * components * (4e-8 + self.pair_seconds(size, params))
        linear = 5e-8 * size.rows * components * size.outputs if size.classes else 0
        return float(1.7e-2 + 6e-10 * components**3 + features + linear)

    def latency(self, size: FitSize, params: Params) -> float:
        components = min(params.get("n_components", 100), size.rows)
        return points_latency(components, size, params.get("kernel") != "laplacian")

    def row_seconds(self, estimator: Estimator) -> float:
        features = estimator["kernel"]
        mixing = 5e-11 * features.normalization_.size
        return float(mixing + _kernel_seconds(features.components_, features.kernel != "laplacian"))

    def write_onnx(self, graph: Graph, estimator: Estimator, z: Matrix) -> Answers:
        features, linear = estimator["kernel"], estimator["linear"]
        weights = features.normalization_.T @ np.atleast_2d(linear.coef_).T
        scores = kernel_times(graph, z, features.components_, weights, features, features.gamma)
        answers = of_scores(graph, linear, graph.op("Add", scores, np.asarray(linear.intercept_, float)))
        return replace(answers, tolerance=1e-7)  # The normalisation magnifies rounding up to a million times.
