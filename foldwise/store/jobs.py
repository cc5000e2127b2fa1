"""Jobs as their owners see them: accepting, finding, cancelling and deleting."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from foldwise.planning.dry_run import dry_run
from foldwise.planning.fit_time import refuse_if_hopeless
from foldwise.planning.plan import Plan, plan_job
from foldwise.planning.rerun import EarlierJob, blaming, options_apart, require_read_as_stated, spec_for
from foldwise.schemas.api import Delivery, DryRun, Job, JobSpec, JobState, Page, Progress, UploadSpec
from foldwise.schemas.notices import Notice
from foldwise.schemas.results import Result
from foldwise.schemas.retraining import Rerun
from foldwise.store import Store
from foldwise.store.datasets import (
    Upload,
    dataset_row,
    insert_dataset,
    published,
    readable,
    require_unsealed,
    unsealed_content,
)
from foldwise.store.db.rows import is_id, moment, new_id, newest_first, owned
from foldwise.store.db.schema import UNENDED, ContentRow, DatasetRow, JobRow
from foldwise.store.errors import Unavailable
from foldwise.store.files.discards import deleting
from foldwise.store.files.table_files import Staged, opened_table, staged_upload
from foldwise.store.idempotency import Origin
from foldwise.store.large_work import MOST_NUMBERS, leave_api_if
from foldwise.store.owners import content_record, lock_owner, require_queue_room, require_storage
from foldwise.store.queue.leases import STOPPED, end_job, skip_overdue_units
from foldwise.store.queue.turns import enqueue
from foldwise.store.uses import sample_used_rows, sealed_rows_notices
from foldwise.store.webhooks import require_allowed
from foldwise.tables import Table

_Also = Callable[[Session, JobRow], None]
NOTICES = TypeAdapter(list[Notice])


def submit_job(store: Store, origin: Origin, spec: JobSpec) -> Job:
    """Accept a job, or say now why it cannot run. Once this returns, no crash can lose it."""
    if earlier := earlier_job(store, origin):
        return earlier
    plan = _plan_on_dataset(store, origin.owner, spec)
    with store.database.write() as session:
        lock_owner(session, origin.owner)
        row = origin.earlier(session, JobRow)
        if row is None:
            row = _insert(store, session, origin, readable(session, origin.owner, spec.dataset_id), spec, plan)
    return _accepted(store, row)


def submit_with_upload(store: Store, origin: Origin, upload: Upload, spec: UploadSpec) -> Job:
    """Store a dataset and accept a job on it, or do neither."""
    if earlier := earlier_job(store, origin):
        return earlier
    spec, options = options_apart(spec, upload.options)
    with staged_upload(store, upload.file, options) as staged:
        return _submit_staged(store, origin, upload.file_name, staged, spec)


def rerun_job(store: Store, origin: Origin, job_id: str, upload: Upload) -> Job:
    """Store a new table, read as the job's own was, and accept a job with the same spec on it."""
    if accepted := earlier_job(store, origin):
        return accepted
    job = get_job(store, origin.owner, job_id)
    with opened_table(store, dataset_row(store, origin.owner, job.dataset_id)) as table:
        earlier = EarlierJob.of(job.spec, table)
    return submit_rerun(store, origin, upload, earlier, of=job.id)


def submit_rerun(
    store: Store, origin: Origin, upload: Upload, earlier: EarlierJob, also: _Also | None = None, **source: Any
) -> Job:
    """Accept a rerun. `source` has the fields of `Rerun` that name what it repeats; `also` joins its transaction."""
    with blaming("file"), staged_upload(store, upload.file, earlier.options(upload.options)) as staged:
        drift, notices = earlier.drift(staged.table)
        spec = UploadSpec.model_validate(
            spec_for(earlier.spec, staged.table).model_dump(by_alias=True, exclude={"dataset_id"})
        )
        return _submit_staged(
            store, origin, upload.file_name, staged, spec, notices, Rerun(**source, drift=drift), also
        )


def _submit_staged(
    store: Store,
    origin: Origin,
    name: str,
    staged: Staged,
    spec: UploadSpec,
    notices: Sequence[Notice] = (),
    rerun: Rerun | None = None,
    also: _Also | None = None,
) -> Job:
    plan = _plan(store, origin.owner, spec, staged.table, notices)
    with (
        published(store, Origin(origin.owner), staged, name, name) as dataset,
        store.database.write() as session,
    ):
        lock_owner(session, origin.owner)
        row = origin.earlier(session, JobRow)
        if row is None:
            row = _insert(store, session, origin, insert_dataset(store, session, dataset, False), spec, plan)
            if rerun:  # Its spec came filled in, and what a person gave is the earlier job's.
                row.rerun = rerun.model_dump_json()
                row.given_spec = session.scalar(select(JobRow.given_spec).where(JobRow.id == rerun.of))
            if also:
                also(session, row)
    return _accepted(store, row)


def preview_job(store: Store, owner: str, spec: JobSpec) -> DryRun:
    """What a job would do. Nothing is stored."""
    plan = _plan_on_dataset(store, owner, spec)
    with opened_table(store, dataset_row(store, owner, spec.dataset_id)) as table:
        return dry_run(plan, table)


def get_job(store: Store, owner: str, job_id: str) -> Job:
    with store.database.read() as session:
        return job_view(owned(session, JobRow, owner, job_id))


def list_jobs(store: Store, owner: str, limit: int, cursor: int | None = None, **filters: Any) -> Page[Job]:
    """An owner's jobs that pass every one of `job_filters`, newest first."""
    with store.database.read() as session:
        rows, next_cursor = newest_first(session, JobRow, owner, limit, cursor, *job_filters(**filters))
    return Page[Job](items=[job_view(row) for row in rows], next_cursor=next_cursor)


def job_filters(
    *,
    statuses: Collection[str] = (),
    dataset_id: str | None = None,
    name: str | None = None,
    created_after: datetime | None = None,
    created_before: datetime | None = None,
) -> list[ColumnElement[bool]]:
    """The conditions of a list of jobs."""
    filters: list[ColumnElement[bool]] = []
    if statuses:
        filters.append(JobRow.status.in_(set(statuses)))
    if dataset_id is not None:
        filters.append(JobRow.dataset_id == (dataset_id if is_id(dataset_id) else ""))
    if name is not None:
        filters.append(JobRow.name == name)
    return filters + created_between(JobRow, created_after, created_before)


def created_between(
    table: type[JobRow | DatasetRow], after: datetime | None, before: datetime | None
) -> list[ColumnElement[bool]]:
    """The conditions of a period. A row is neither after nor before the time that it shows, which is rounded."""
    later = [table.created_at > after.timestamp() + 0.0005] if after else []
    return later + ([table.created_at < before.timestamp() - 0.0005] if before else [])


def job_states(store: Store, job_ids: Collection[str]) -> dict[str, JobState]:
    """Where each of these jobs stands, for those that still exist. The caller has checked whose they are."""
    query = select(JobRow.id, JobRow.status, JobRow.done, JobRow.total).where(JobRow.id.in_(job_ids))
    with store.database.read() as session:
        return {
            job_id: JobState(status=status, progress=Progress(done=done, total=total))
            for job_id, status, done, total in session.execute(query)
        }


def cancel_job(store: Store, owner: str, job_id: str) -> Job:
    """End a job with no result. One that has already ended stays as it is."""
    with store.database.write() as session:
        if (row := owned(session, JobRow, owner, job_id, lock=True)).status in UNENDED:
            end_job(session, row, "cancelled")
    return get_job(store, owner, job_id)


def stop_job(store: Store, owner: str, job_id: str) -> Job:
    """End the search, and have the job conclude with what has finished. A job that has ended stays as it is."""
    with store.database.write() as session:
        if (row := owned(session, JobRow, owner, job_id, lock=True)).status in UNENDED:
            row.time_budget = STOPPED
            skip_overdue_units(session, row)
    store.broker.wake()
    return get_job(store, owner, job_id)


def delete_job(store: Store, owner: str, job_id: str) -> None:
    """Delete a job with its units, which stops those that are running."""
    with deleting(store) as (session, prefixes):
        session.delete(owned(session, JobRow, owner, job_id, lock=True))
        prefixes.append(f"jobs/{job_id}")


def earlier_job(store: Store, origin: Origin) -> Job | None:
    """The job that an earlier try of this request made."""
    with store.database.read() as session:
        row = origin.earlier(session, JobRow)
    return None if row is None else job_view(row)


def _plan(store: Store, owner: str, spec: UploadSpec, table: Table, notices: Sequence[Notice] = ()) -> Plan:
    """The plan of a job that is within the service's limits."""
    require_allowed(store, spec.webhook_url)
    # Planning lists the rows of every split.
    leave_api_if(table.profile.rows * getattr(spec.validation, "repeats", 1) > MOST_NUMBERS)
    plan = plan_job(spec, table, store.settings.limits)
    refuse_if_hopeless(plan, store.settings.max_fit_seconds)
    return plan.model_copy(update={"notices": [*plan.notices, *notices, *sealed_rows_notices(store, owner, table)]})


def _plan_on_dataset(store: Store, owner: str, spec: JobSpec) -> Plan:
    """The plan of a job on a stored dataset. The seals that count are the caller's, also on a sample."""
    dataset = dataset_row(store, owner, spec.dataset_id)
    unsealed_content(store, owner, dataset)
    with opened_table(store, dataset) as table:
        require_read_as_stated(spec, table.profile)
        return _plan(store, owner, options_apart(spec, None)[0], table)


def _insert(
    store: Store, session: Session, origin: Origin, dataset: DatasetRow, spec: UploadSpec, plan: Plan
) -> JobRow:
    require_queue_room(store, session, origin.owner)
    require_storage(store, session, origin.owner, 0)
    content = content_record(session, origin.owner, dataset.content_hash)
    require_unsealed(content)
    filled = JobSpec.model_construct(**dict(plan.spec), dataset_id=dataset.id, webhook_url=spec.webhook_url)
    row = JobRow(
        id=new_id("job"),
        dataset_id=dataset.id,
        name=spec.name,
        spec=filled.model_dump_json(by_alias=True),
        given_spec=spec.model_dump_json(by_alias=True, exclude_unset=True),
        plan=plan.model_dump_json(by_alias=True),
        notices=NOTICES.dump_json(plan.notices).decode(),
        prior_candidates=content.candidates,
        time_budget=plan.spec.time_budget,
        webhook_url=None if spec.webhook_url is None else str(spec.webhook_url),
    )
    content.candidates = ContentRow.candidates + len(plan.candidates)
    session.add(origin.stamp(row))
    session.flush()
    enqueue(session, row, "schedule")
    session.flush()
    session.refresh(row)
    return row


def _accepted(store: Store, row: JobRow) -> Job:
    store.broker.wake()
    # An accepted job must not be answered with an error. The sample is taken later, when it is needed.
    with suppress(Unavailable):
        sample_used_rows(store, row.owner, DatasetRow.id == row.dataset_id)
    return job_view(row)


def add_notice(row: JobRow, notice: Notice) -> None:
    row.notices = NOTICES.dump_json([*NOTICES.validate_json(row.notices), notice]).decode()


def job_view(row: JobRow) -> Job:
    delivery = row.delivery
    return Job(
        id=row.id,
        status=row.status,
        progress=Progress(done=row.done, total=row.total),
        result=None if row.result is None else Result.model_validate_json(row.result),
        notices=NOTICES.validate_json(row.notices),
        error=row.error,
        dataset_id=row.dataset_id,
        prior_candidates=row.prior_candidates,
        spec=JobSpec.model_validate_json(row.spec),
        rerun=None if row.rerun is None else Rerun.model_validate_json(row.rerun),
        webhook=Delivery.model_validate(delivery, from_attributes=True) if delivery else None,
        created_at=moment(row.created_at),
        started_at=None if row.started_at is None else moment(row.started_at),
        ended_at=None if row.ended_at is None else moment(row.ended_at),
    )
