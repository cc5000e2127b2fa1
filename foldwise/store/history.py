"""An owner's jobs and datasets in brief: searching, sorting and renaming them."""

import json
from collections.abc import Callable
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Select, SQLColumnExpression, Text, case, cast, func, or_, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from foldwise.report.headline import Tested, expected_figure, soundest_first, tested_figure
from foldwise.report.sections.notices import notices_of_test, warnings_of
from foldwise.schemas.api import JobSpec
from foldwise.schemas.results import Evaluation
from foldwise.schemas.workbench import CountedPage, DatasetOrder, DatasetSummary, JobOrder, JobSummary
from foldwise.store import Store
from foldwise.store.datasets import dataset_view
from foldwise.store.db.listing_columns import folded
from foldwise.store.db.rows import owned, page_rows
from foldwise.store.db.schema import DatasetRow, EvaluationRow, JobRow
from foldwise.store.errors import Conflict
from foldwise.store.jobs import created_between, job_filters, job_view
from foldwise.tables.samples import SAMPLES

_JOB_ORDERS: dict[JobOrder, list[Any]] = {
    "newest": [],
    "oldest": [JobRow.position],
    "name": [JobRow.folded_name],
    # Errors compare only within a metric.
    "error": [JobRow.e_out.is_(None), JobRow.metric, JobRow.e_out],
}
_DATASET_ORDERS: dict[DatasetOrder, list[Any]] = {
    "newest": [],
    "oldest": [DatasetRow.position],
    "name": [DatasetRow.folded_name],
    "size": [DatasetRow.bytes.desc()],
}


def job_history(
    store: Store, owner: str, limit: int, start: int, *, search: str = "", order: JobOrder = "newest", **filters: Any
) -> CountedPage[JobSummary]:
    """A page of the jobs that have every word of the search, and pass every one of `job_filters`."""
    # JSON holds no raw line break. An aggregate has no order, so each line starts with its test's position.
    lines = func.aggregate_strings(cast(EvaluationRow.position, Text) + " " + EvaluationRow.evaluation, "\n")
    tests = select(lines).where(EvaluationRow.job_id == JobRow.id).scalar_subquery()
    # Lists call a job without a name "Predicting" and its target.
    untitled = case((JobRow.name.is_(None), "predicting"), else_="")
    words = _has_words(search, JobRow.id, untitled, JobRow.folded_text, DatasetRow.folded_name)
    query = select(JobRow, DatasetRow.name, tests).join(DatasetRow)
    query = query.where(JobRow.owner == owner, *words, *job_filters(**filters))
    with store.database.read() as session:
        return _page(session, query.order_by(*_JOB_ORDERS[order], JobRow.position.desc()), limit, start, _job_summary)


def dataset_history(
    store: Store,
    owner: str,
    limit: int,
    start: int,
    *,
    search: str = "",
    order: DatasetOrder = "newest",
    created_after: datetime | None = None,
    created_before: datetime | None = None,
) -> CountedPage[DatasetSummary]:
    """A page of the datasets whose name or ID has every word of the search."""

    def summary(row: DatasetRow, jobs: int) -> DatasetSummary:
        dataset = dataset_view(session, owner, row)
        more = {"columns": len(dataset.columns), "bytes": row.bytes, "jobs": jobs}
        return DatasetSummary.model_validate(dict(dataset) | more | {"has_file": row.original_key is not None})

    query = select(DatasetRow, select(func.count()).where(JobRow.dataset_id == DatasetRow.id).scalar_subquery())
    query = query.where(DatasetRow.owner == owner, *_has_words(search, DatasetRow.id, DatasetRow.folded_name))
    query = query.where(*created_between(DatasetRow, created_after, created_before))
    with store.database.read() as session:
        return _page(
            session, query.order_by(*_DATASET_ORDERS[order], DatasetRow.position.desc()), limit, start, summary
        )


def given_spec(store: Store, owner: str, job_id: str) -> dict[str, Any]:
    """The keys that a job's caller gave, less those that tie it to one upload or one receiver."""
    with store.database.read() as session:
        row = owned(session, JobRow, owner, job_id)
        given = (
            json.loads(row.given_spec) if row.given_spec else _without_defaults(JobSpec.model_validate_json(row.spec))
        )
    tied = ("dataset_id", "options", "webhook_url")
    return {key: value for key, value in (given | {"name": row.name}).items() if value is not None and key not in tied}


def _without_defaults(spec: JobSpec) -> dict[str, Any]:
    """A short spec that repeats a job of release 1, which did not keep what its caller gave."""
    keys = spec.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    usual = ["cost"] if spec.costs else [] if spec.quantile or spec.threshold else ["mse", "error_rate"]
    if spec.defaults == 1 and spec.metric in usual:
        del keys["metric"]
    return keys | {"validation": spec.validation.model_dump(mode="json", exclude_none=True)}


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


def _has_words(
    search: str, row_id: InstrumentedAttribute[str], *texts: SQLColumnExpression[str]
) -> list[ColumnElement[bool]]:
    """A condition for each word. An ID matches only from its start, since a year turns up inside many by chance."""

    def has(word: str) -> ColumnElement[bool]:
        in_text = or_(*(text.contains(word, autoescape=True) for text in texts))
        return in_text | row_id.startswith(word, autoescape=True) if "_" in word else in_text

    return [has(word) for word in folded(search).split()]


def _page(
    session: Session, query: Select[*tuple[Any, ...]], limit: int, start: int, summary: Callable[..., Any]
) -> CountedPage[Any]:
    """A page of summaries. One statement reads all that they need, so none can be deleted half way through."""
    items = [summary(*row) for row in page_rows(session, query.offset(start).limit(limit))]
    total = session.scalars(select(func.count()).select_from(query.order_by(None).subquery())).one()
    return CountedPage(items=items, next_cursor=str(start + limit) if start + limit < total else None, total=total)


def _job_summary(row: JobRow, dataset_name: str, stored_tests: str | None) -> JobSummary:
    job, lines = job_view(row), [line.split(" ", 1) for line in stored_tests.split("\n")] if stored_tests else []
    newest_first = sorted(lines, key=lambda line: -int(line[0]))
    result, tests = job.result, [Tested("", Evaluation.model_validate_json(text)) for _, text in newest_first]
    test = next((each.evaluation for each in soundest_first(result, tests)), None) if result else None
    return JobSummary(
        id=job.id,
        name=row.name,
        target=job.spec.target,
        dataset_id=job.dataset_id,
        dataset_name=dataset_name,
        status=job.status,
        progress=job.progress,
        metric=row.metric,
        learner=result.best.params["learner"] if result else None,
        e_out=result.e_out if result else None,
        test=test,
        expected=expected_figure(result, job.spec) if result else None,
        tested=tested_figure(test, job.spec) if test else None,
        warnings=warnings_of([*job.notices, *(notices_of_test(test, result.e_out) if test and result else ())]),
        created_at=job.created_at,
    )
