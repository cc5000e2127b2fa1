"""A typed client for a Foldwise service. It is `foldwise.Client`, without the engine.

job = Client("http://127.0.0.1:8000").run("houses.csv", target="price")
"""

from foldwise_client._shared import __version__
from foldwise_client._shared.client.client import Client
from foldwise_client._shared.client.errors import JobFailed, ServiceError, Unreachable
from foldwise_client._shared.errors import FoldwiseError, InvalidInput, SearchFailed
from foldwise_client._shared.schemas.api import Dataset, Job
from foldwise_client._shared.schemas.model_card import ModelCard
from foldwise_client._shared.schemas.notices import Notice
from foldwise_client._shared.schemas.results import Candidate, Evaluation, Result
from foldwise_client._shared.schemas.spec import Spec

__all__ = [
    "Candidate",
    "Client",
    "Dataset",
    "Evaluation",
    "FoldwiseError",
    "InvalidInput",
    "Job",
    "JobFailed",
    "ModelCard",
    "Notice",
    "Result",
    "SearchFailed",
    "ServiceError",
    "Spec",
    "Unreachable",
    "__version__",
]
