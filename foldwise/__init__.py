"""Foldwise: model selection with exact validation and an honest error estimate.

    selection = foldwise.select("houses.csv", target="price")        # in this process
    job = foldwise.Client("http://127.0.0.1:8000").run("houses.csv", target="price")

Each name is imported when it is first used, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from foldwise.client import Client, JobFailed, ServiceError, Unreachable
    from foldwise.errors import FoldwiseError, InvalidInput, SearchFailed
    from foldwise.local.selection import Selection, select
    from foldwise.schemas.api import Dataset, Job
    from foldwise.schemas.limits import Limits
    from foldwise.schemas.model_card import ModelCard
    from foldwise.schemas.notices import Notice
    from foldwise.schemas.results import Candidate, Evaluation, Result
    from foldwise.schemas.spec import Spec
    from foldwise.scikit_learn.estimators import FoldwiseClassifier, FoldwiseRegressor

__all__ = [
    "Candidate",
    "Client",
    "Dataset",
    "Evaluation",
    "FoldwiseClassifier",
    "FoldwiseError",
    "FoldwiseRegressor",
    "InvalidInput",
    "Job",
    "JobFailed",
    "Limits",
    "ModelCard",
    "Notice",
    "Result",
    "SearchFailed",
    "Selection",
    "ServiceError",
    "Spec",
    "Unreachable",
    "select",
]

_NAMES_BY_MODULE = {
    "client": ("Client", "JobFailed", "ServiceError", "Unreachable"),
    "errors": ("FoldwiseError", "InvalidInput", "SearchFailed"),
    "local.selection": ("Selection", "select"),
    "schemas.api": ("Dataset", "Job"),
    "schemas.limits": ("Limits",),
    "schemas.model_card": ("ModelCard",),
    "schemas.notices": ("Notice",),
    "schemas.results": ("Candidate", "Evaluation", "Result"),
    "schemas.spec": ("Spec",),
    "scikit_learn.estimators": ("FoldwiseClassifier", "FoldwiseRegressor"),
}

# Hidden from type checkers, which would otherwise accept any name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version("foldwise")
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(import_module(f"foldwise.{module}"), name)
        raise AttributeError(f"module 'foldwise' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
else:
    __version__: str
