"""Nearest neighbours."""

from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from foldwise.learners.learner import FitSize, StockLearner
from foldwise.learners.parameters import Bounds, Parameter
from foldwise.schemas.base import Params, Task


class NearestNeighbours(StockLearner):
    """scikit-learn's k nearest neighbours, by brute force, so that tied distances always fall the same way."""

    name = "knn"
    title = "nearest neighbours"
    takes_sparse = True
    trusted_types = ("scipy.sparse._csr.csr_matrix",)
    estimators = {"regression": KNeighborsRegressor, "classification": KNeighborsClassifier}
    takes_weights = False
    parameters = (
        Parameter("n_neighbors", "k, how many neighbours vote.", 5, integer=(1, 10**6), simpler="higher"),
        Parameter("weights", "Whether nearer neighbours count more.", "uniform", choices=("uniform", "distance")),
        Parameter(
            "metric",
            "The distance.",
            "minkowski",
            choices=("minkowski", "euclidean", "manhattan", "chebyshev", "cosine"),
        ),
        Parameter("p", "The power of the Minkowski distance.", 2.0, real=Bounds(1, 100)),
    )

    def inactive(self, params: Params) -> set[str]:
        return set() if params.get("metric", "minkowski") == "minkowski" else {"p"}

    def arguments(self, params: Params, task: Task) -> Params:
        return {**self.filled(params, task), "algorithm": "brute"}

    def notes(self, params: Params) -> list[str]:
        return [
            "g holds every training row, so whoever has the file has the data.",
            "Neighbours at equal distances fall as they did in validation only with OMP_NUM_THREADS=1.",
        ]

    def seconds(self, size: FitSize, params: Params) -> float:
        euclidean = params.get("p", 2) == 2 and params.get("metric") not in ("manhattan", "chebyshev")
        term = 1e-10 if euclidean else 1.2e-9 if params.get("p", 1) == 1 else 2e-8  # Other powers call pow().
        return 3e-3 + size.rows * size.held * (4e-9 + size.entries * (term if size.nonzeros is None else 2e-10))
