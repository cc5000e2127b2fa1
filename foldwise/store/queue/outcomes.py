"""What a worker commits when a unit ends. Each is one transaction, which does nothing if the lease has lapsed."""

import math

from sqlalchemy import insert, select, update
from sqlalchemy.orm import Session

from foldwise.analysis.conclusion import Conclusion
from foldwise.execution.units import Outcome, Round
from foldwise.planning.plan import Plan
from foldwise.store import Store
from foldwise.store.db.model_schema import RetrainingRow
from foldwise.store.db.rows import now
from foldwise.store.db.schema import ContentRow, DatasetRow, JobRow, UnitRow
from foldwise.store.jobs import NOTICES
from foldwise.store.queue.heartbeats import live_processes
from foldwise.store.queue.leases import (
    STOPPED,
    Lease,
    end_job,
    holding,
    record_progress_and_schedule,
    skip_overdue_units,
)
from foldwise.store.queue.turns import charge, enqueue


def finish_unit(store: Store, lease: Lease, outcome: Outcome, bytes_saved: int, seconds: float) -> None:
    """Record a unit's outcome."""
    with holding(store, lease) as held:
        if held:
            session, job, unit = held
            # Otherwise it ran again, for a file that was lost.
            if unit.outcome is None:
                job.bytes, job.fallbacks = job.bytes + bytes_saved, job.fallbacks + outcome.fallbacks
            ended = now(session) - (job.started_at or 0)
            unit.status, unit.outcome = (
                "done",
                outcome.model_copy(update={"ended": ended}).model_dump_json(by_alias=True),
            )
            record_progress_and_schedule(session, job, 1)
            charge(session, job, seconds, in_place_of=unit.seconds)
            # Left to the next sweep, another unit would begin, and its process would have to be replaced.
            skip_overdue_units(session, job)


def add_round(store: Store, lease: Lease, round_: Round) -> None:
    """End a `schedule` unit with its decisions and the units that they ask for, and wake others to share them."""
    rows = [
        {
            "kind": "work",
            "payload": unit.model_dump_json(by_alias=True),
            "seconds": unit.seconds,
            "skippable": unit.skippable,
        }
        for unit in round_.units
    ]
    with holding(store, lease) as held:
        if not held:
            return
        session, job, unit = held
        unit.status, unit.outcome = "done", round_.log.model_dump_json(by_alias=True)
        if round_.deadline is not None and job.time_budget != STOPPED:
            job.time_budget = round_.deadline if round_.deadline > STOPPED else math.ulp(1.0)
        job.total += len(rows)
        session.execute(insert(UnitRow).values(job_id=job.id), rows)
        skip_overdue_units(session, job)
    if len(rows) > 1:
        store.broker.wake(min(len(rows), live_processes(store.database)) - 1)


def conclude(store: Store, lease: Lease, conclusion: Conclusion, bytes_saved: int) -> None:
    """End a `schedule` unit, and its job, with the result."""
    with holding(store, lease) as held:
        if held:
            session, job, unit = held
            unit.status, job.done, job.model_key = "done", job.total, conclusion.model
            job.result = conclusion.result.model_dump_json(by_alias=True)
            job.conclusion = conclusion.model_dump_json(by_alias=True)
            job.notices = NOTICES.dump_json(conclusion.notices).decode()
            job.bytes += bytes_saved
            _count_added_candidates(session, job, len(conclusion.candidates))
            end_job(session, job, "succeeded")
            if session.get(RetrainingRow, job.id):
                enqueue(session, job, "promote")


def fail(store: Store, lease: Lease, error: str) -> None:
    """End a `schedule` unit, and its job, with the reason why no candidate can be chosen."""
    with holding(store, lease) as held:
        if held:
            session, job, unit = held
            unit.status = "done"
            end_job(session, job, "failed", error)


def _count_added_candidates(session: Session, job: JobRow, tried: int) -> None:
    """The planned ones were counted when the job was accepted; strategies add more."""
    if added := tried - len(Plan.model_validate_json(job.plan).candidates):
        content = select(DatasetRow.content_hash).where(DatasetRow.id == job.dataset_id).scalar_subquery()
        record = update(ContentRow).where(ContentRow.owner == job.owner, ContentRow.hash == content)
        session.execute(record.values(candidates=ContentRow.candidates + added))
