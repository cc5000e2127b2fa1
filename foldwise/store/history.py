"""An owner's jobs and datasets in brief: searching, sorting and renaming them.

Names and results are stored as JSON text, which the two databases would search and sort differently. So the owner's
rows are read without their large fields, and are searched and sorted here.
"""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pydantic import BaseModel
from sqlalchemy import Row, func, select
from sqlalchemy.orm import Session

from foldwise.report.sections.notices import notices_of_test, warnings_of
from foldwise.samples import SAMPLES
from foldwise.schemas.api import JobSpec, Progress
from foldwise.schemas.results import Candidate, Evaluation, OutOfSample
from foldwise.schemas.workbench import CountedPage, DatasetOrder, DatasetSummary, JobOrder, JobSummary
from foldwise.store import Store
from foldwise.store.datasets import get_dataset
from foldwise.store.db.rows import moment, owned
from foldwise.store.db.schema import DatasetRow, EvaluationRow, JobRow
from foldwise.store.errors import Conflict
from foldwise.store.jobs import NOTICES


class _BriefSpec(BaseModel):
    target: str
    metric: str


class _BriefResult(BaseModel):
    best: Candidate
    e_out: OutOfSample


@dataclass(frozen=True)
class _ListedJob:
    """Its JSON is parsed only if the search, the order or the page needs it."""

    row: Row[*tuple[Any, ...]]

    @cached_property
    def spec(self) -> _BriefSpec:
        return _BriefSpec.model_validate_json(self.row.spec)

    @cached_property
    def result(self) -> _BriefResult | None:
        return None if self.row.result is None else _BriefResult.model_validate_json(self.row.result)

    @property
    def text(self) -> str:
        learner = self.result.best.params["learner"] if self.result else ""
        return f"{self.row.name or ''} {self.row.dataset_name} {self.spec.target} {learner}"

    @property
    def error(self) -> tuple[bool, str, float]:
        """Errors compare only within a metric."""
        estimate = self.result.e_out.estimate if self.result else None
        return estimate is None, self.spec.metric, math.inf if estimate is None else estimate


def job_history(
    store: Store,
    owner: str,
    limit: int,
    start: int,
    *,
    search: str = "",
    order: JobOrder = "newest",
    statuses: Collection[str] = (),
    dataset_id: str | None = None,
) -> CountedPage[JobSummary]:
    """A page of the jobs that pass every filter."""
    columns = (JobRow.id, JobRow.name, JobRow.dataset_id, JobRow.status, JobRow.done, JobRow.total, JobRow.created_at)
    query = select(*columns, JobRow.spec, JobRow.result, DatasetRow.name.label("dataset_name")).join(DatasetRow)
    keys: dict[str, Callable[[_ListedJob], Any]] = {
        "name": lambda job: (job.row.name or job.spec.target).casefold(),
        "error": lambda job: job.error,
    }
    with store.database.read() as session:
        rows = session.execute(query.where(JobRow.owner == owner).order_by(JobRow.position.desc()))
        found = [
            job
            for job in map(_ListedJob, rows)
            if (not statuses or job.row.status in statuses)
            and dataset_id in (None, job.row.dataset_id)
            and (not search or _matches(search, job.row.id, job.text))
        ]
        return _page(_ordered(found, order, keys), limit, start, lambda job: _job_summary(session, job))


def dataset_history(
    store: Store, owner: str, limit: int, start: int, *, search: str = "", order: DatasetOrder = "newest"
) -> CountedPage[DatasetSummary]:
    """A page of the datasets whose name or ID has every word of the search."""
    query = select(DatasetRow.id, DatasetRow.name, DatasetRow.bytes, DatasetRow.original_key)
    counts = select(JobRow.dataset_id, func.count()).where(JobRow.owner == owner).group_by(JobRow.dataset_id)
    with store.database.read() as session:
        rows = session.execute(query.where(DatasetRow.owner == owner).order_by(DatasetRow.position.desc())).all()
        jobs = dict(session.execute(counts).all())

    def summary(row: Row[*tuple[Any, ...]]) -> DatasetSummary:
        dataset = get_dataset(store, owner, row.id)
        more = {"columns": len(dataset.columns), "bytes": row.bytes, "jobs": jobs.get(row.id, 0)}
        return DatasetSummary.model_validate(dict(dataset) | more | {"has_file": row.original_key is not None})

    found = [row for row in rows if _matches(search, row.id, row.name)]
    keys = {"name": lambda row: row.name.casefold(), "size": lambda row: -row.bytes}
    return _page(_ordered(found, order, keys), limit, start, summary)


def rename_job(store: Store, owner: str, job_id: str, name: str) -> None:
    with store.database.write() as session:
        row = owned(session, JobRow, owner, job_id, lock=True)
        spec = JobSpec.model_validate_json(row.spec).model_copy(update={"name": name})
        row.name, row.spec = name, spec.model_dump_json(by_alias=True)


def rename_dataset(store: Store, owner: str, dataset_id: str, name: str) -> None:
    if dataset_id in SAMPLES:
        raise Conflict("A sample is built in, and is the same for everyone. It cannot be renamed.")
    with store.database.write() as session:
        owned(session, DatasetRow, owner, dataset_id, lock=True).name = name


def _matches(search: str, item_id: str, text: str) -> bool:
    """An ID matches only from its start, since a number such as a year turns up inside many by chance."""
    words = search.casefold().split()
    return all(word in text.casefold() or ("_" in word and item_id.startswith(word)) for word in words)


def _ordered(newest_first: list[Any], order: str, keys: dict[str, Callable[[Any], Any]]) -> list[Any]:
    if order in keys:
        return sorted(newest_first, key=keys[order])
    return newest_first[::-1] if order == "oldest" else newest_first


def _page(found: Sequence[Any], limit: int, start: int, summary: Callable[[Any], Any]) -> CountedPage[Any]:
    end = start + limit
    items = [summary(each) for each in found[start:end]]
    return CountedPage(items=items, next_cursor=str(end) if end < len(found) else None, total=len(found))


def _job_summary(session: Session, job: _ListedJob) -> JobSummary:
    row, result = job.row, job.result
    tests = (
        select(EvaluationRow.evaluation).where(EvaluationRow.job_id == row.id).order_by(EvaluationRow.position.desc())
    )
    stored = session.scalar(tests.limit(1))
    test = None if stored is None else Evaluation.model_validate_json(stored)
    notices = NOTICES.validate_json(session.scalar(select(JobRow.notices).where(JobRow.id == row.id)) or "[]")
    return JobSummary(
        id=row.id,
        name=row.name,
        target=job.spec.target,
        dataset_id=row.dataset_id,
        dataset_name=row.dataset_name,
        status=row.status,
        progress=Progress(done=row.done, total=row.total),
        metric=job.spec.metric,
        learner=result.best.params["learner"] if result else None,
        e_out=result.e_out if result else None,
        test=test,
        warnings=warnings_of([*notices, *(notices_of_test(test, result.e_out) if test and result else ())]),
        created_at=moment(row.created_at),
    )
