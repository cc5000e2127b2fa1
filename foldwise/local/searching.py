"""A job run in this process, by the same rounds as in a service and with the same result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from time import monotonic

from joblib import cpu_count

from foldwise.analysis.against_earlier import with_comparison, without_comparison
from foldwise.analysis.comparisons import FinishedJob
from foldwise.analysis.testing import TrainedModel
from foldwise.caller_input.arguments import Data, Document
from foldwise.errors import InvalidInput, shown
from foldwise.local.own_estimators import with_labels
from foldwise.local.reading import read_options, table_of
from foldwise.metrics.function import ErrorFunction, FunctionMetric
from foldwise.planning.job_data import JobData
from foldwise.planning.plan import plan_and_split
from foldwise.planning.rerun import EarlierJob, blaming, spec_for
from foldwise.schemas.limits import Limits
from foldwise.schemas.notices import Notice
from foldwise.schemas.retraining import ColumnDrift
from foldwise.schemas.spec import Spec
from foldwise.search.run import run_search
from foldwise.tables import Table


@dataclass(frozen=True)
class LocalSearch:
    """The caller's settings for one job. Make it before the table is read, since reading counts in a time budget."""

    limits: Limits | None
    on_progress: Callable[[int, int], None] | None
    workers: int
    function: ErrorFunction | None = None
    """The caller's own metric."""
    began: float = field(default_factory=monotonic)

    def __post_init__(self) -> None:
        is_whole = isinstance(self.workers, Integral) and not isinstance(self.workers, bool)
        if not (is_whole and (self.workers >= 1 or self.workers == -1)):
            remedy = "Use a whole number from 1, or -1 for all cores."
            raise InvalidInput("workers", f"{shown(self.workers)} is not allowed. {remedy}")

    def run(self, spec: Spec, table: Table, notices: Sequence[Notice] = ()) -> FinishedJob:
        plan, splits = plan_and_split(spec, table, self.limits, has_own_metric=self.function is not None)
        plan = with_labels(plan).model_copy(update={"notices": [*plan.notices, *notices]})
        job_data = JobData(plan, table, self.function, splits)
        if isinstance(job_data.metric, FunctionMetric):
            job_data.metric.check(job_data.target, job_data.spec)
        processes = cpu_count() if self.workers == -1 else int(self.workers)
        conclusion, history = run_search(job_data, self.on_progress, processes, monotonic() - self.began)
        return FinishedJob(job_data, history, conclusion)

    def repeat(
        self, earlier: EarlierJob, data: Data, options: Document | None, model: TrainedModel | None
    ) -> tuple[FinishedJob, list[ColumnDrift]]:
        """The earlier job on a new table, compared with its `model`, and the columns' drift."""
        with blaming("data"):
            table = table_of(data, earlier.options(read_options(options)), self.limits)
        drift, notices = earlier.drift(table)
        job = self.run(spec_for(earlier.spec, table), table, notices)
        if model is None:
            reason = "its folder was saved by another release or with other libraries."
            return replace(job, conclusion=without_comparison(job.conclusion, reason)), drift
        return replace(job, conclusion=with_comparison(job, model)), drift
