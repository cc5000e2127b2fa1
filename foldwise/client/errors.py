"""The client's errors.

FoldwiseError
├── ServiceError     the service answered with a problem document
├── Unreachable      no sound answer came, even after the retries
└── SearchFailed
    └── JobFailed    the job failed or was cancelled
"""

from foldwise.errors import FoldwiseError, SearchFailed
from foldwise.schemas.api import Job, Problem


class ServiceError(FoldwiseError):
    """`problem` has the status, and for bad input each field with its remedy."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem

    def __str__(self) -> str:
        return self.problem.detail


class Unreachable(FoldwiseError):
    """What was asked may have been done: repeating a submission with its `idempotency_key` is safe."""


class JobFailed(SearchFailed):
    """`job` has the status, the reason and the notices."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.job = job

    def __str__(self) -> str:
        job = self.job
        return f"{job.id} was cancelled." if job.status == "cancelled" else f"{job.id} failed: {job.error}"
