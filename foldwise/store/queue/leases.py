"""Units and their leases: each is claimed by one process at a time, and finished exactly once.

Every change locks the job's row and then touches its units, so that on Postgres no two can deadlock, and exactly
one of them sees that a round is over. What a unit holds is opaque here, so this module does without the engine.
"""

import math
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sqlalchemy import ColumnElement, and_, exists, select, tuple_, update
from sqlalchemy.orm import Session

from foldwise.store import Store
from foldwise.store.db.rows import now
from foldwise.store.db.schema import DeliveryRow, JobRow, Now, UnitRow
from foldwise.store.queue.turns import charge, is_claimable, next_job

OPEN = ("waiting", "running")
# A job's `time_budget` column holds its current round's deadline, or this once it has been told to stop.
STOPPED = 0.0
_SKIPPABLE = and_(UnitRow.skippable, UnitRow.status.in_(OPEN))


@dataclass(frozen=True)
class Lease:
    """The right to finish a unit. It lapses when the unit ends or is claimed again."""

    unit_id: int
    attempt: int


@dataclass(frozen=True)
class Claim:
    """A unit to run now."""

    lease: Lease
    job_id: str
    kind: str
    payload: str | None = field(repr=False)


def claim(
    store: Store, announce: Callable[[Lease], None] = lambda lease: None, most_seconds: float = math.inf
) -> Claim | None:
    """The unit whose turn it is, of those expected to take no longer. `announce` hears before it is committed."""
    first = next_job(most_seconds)
    # Pass over jobs that others have locked, but wait for one before concluding that there is nothing to do.
    skip_locked = True
    while claimable(store, 1, most_seconds):
        with store.database.write() as session:
            job = session.scalar(first.with_for_update(of=JobRow, skip_locked=skip_locked))
            if job is not None and (claimed := _claim_from(session, job, store.settings.lease_seconds, most_seconds)):
                announce(claimed.lease)
                return claimed
        skip_locked = False
    return None


def _claim_from(session: Session, job: JobRow, lease_seconds: float, most_seconds: float) -> Claim | None:
    waiting = select(UnitRow, Now()).where(UnitRow.job_id == job.id, is_claimable(most_seconds))
    if (found := session.execute(waiting.order_by(UnitRow.id).limit(1)).first()) is None:
        return None
    unit, claimed_at = found
    unit.status, unit.attempt, unit.due_at = "running", unit.attempt + 1, claimed_at + lease_seconds
    if job.status == "queued":
        job.status, job.started_at = "running", claimed_at
    charge(session, job, unit.seconds)
    return Claim(Lease(unit.id, unit.attempt), job.id, unit.kind, unit.payload)


def claimable(store: Store, most: int, most_seconds: float = math.inf) -> int:
    """How many units could be claimed now, counting no further than `most`."""
    # In the order of an index, or Postgres may look for them among all that have ended.
    waiting = select(UnitRow.id).where(is_claimable(most_seconds)).order_by(UnitRow.job_id).limit(most)
    with store.database.read() as session:
        return len(session.scalars(waiting).all())


def correct_estimate(store: Store, lease: Lease, seconds: float) -> None:
    """Note that a running unit takes at least this long."""
    with holding(store, lease) as held:
        if held:
            held[2].seconds = seconds


@contextmanager
def holding(store: Store, lease: Lease) -> Iterator[tuple[Session, JobRow, UnitRow] | None]:
    """A transaction on a leased unit and its locked job, or None if the lease is no longer valid."""
    with store.database.write() as session:
        job = lock_job(
            session, JobRow.id == select(UnitRow.job_id).where(UnitRow.id == lease.unit_id).scalar_subquery()
        )
        unit = session.scalar(select(UnitRow).where(_is_valid([lease])))
        yield None if job is None or unit is None else (session, job, unit)
        if job is not None and job.in_queue and job.ended_at is not None:
            job.in_queue = _has_open_units(session, job)


def lock_job(session: Session, which: ColumnElement[bool]) -> JobRow | None:
    """A job, held until the transaction ends."""
    return session.scalar(select(JobRow).where(which).with_for_update(of=JobRow))


def still_valid(store: Store, leases: Collection[Lease]) -> set[Lease]:
    """Those of these leases whose units are still wanted from their holders."""
    with store.database.read() as session:
        return {Lease(*row) for row in session.execute(select(UnitRow.id, UnitRow.attempt).where(_is_valid(leases)))}


def renew(store: Store, lease: Lease) -> None:
    """Extend a lease that is still valid. One row alone is locked, so this needs no lock on the job."""
    with store.database.write() as session:
        session.execute(update(UnitRow).where(_is_valid([lease])).values(due_at=Now() + store.settings.lease_seconds))


def hand_back(store: Store, lease: Lease, delay: float = 0) -> None:
    """Return a unit that is not to blame."""
    with holding(store, lease) as held:
        if held:
            session, _, unit = held
            unit.status, unit.due_at = "waiting", now(session) + delay


def report_crash(store: Store, lease: Lease, *, if_expired: bool = False) -> None:
    """Return a unit whose process died or fell silent, unless that has happened too often."""
    with holding(store, lease) as held:
        if not held:
            return
        session, job, unit = held
        if if_expired and unit.due_at > now(session):
            return
        unit.crashes += 1
        if unit.crashes < store.settings.max_attempts:
            unit.status, unit.due_at = "waiting", now(session)
        else:
            _lose(session, job, unit, f"its process died {unit.crashes} times, perhaps for lack of memory")


def give_up(store: Store, lease: Lease, reason: str) -> None:
    """End a unit that cannot be finished. The search decides whom to blame."""
    with holding(store, lease) as held:
        if held:
            _lose(*held, reason)


def _lose(session: Session, job: JobRow, unit: UnitRow, reason: str) -> None:
    unit.status, unit.reason = "lost", reason
    if unit.kind == "schedule":
        end_job(session, job, "failed", f"The job could not go on: {reason}.")
    elif unit.kind == "work":
        record_progress_and_schedule(session, job, 1)


def record_progress_and_schedule(session: Session, job: JobRow, units: int) -> None:
    """Record progress and, if no unit is left, have a worker schedule the next round."""
    job.done += units
    if not _has_open_units(session, job):
        session.add(UnitRow(job_id=job.id, kind="schedule"))


def _has_open_units(session: Session, job: JobRow) -> bool:
    return bool(session.scalar(select(exists().where(UnitRow.job_id == job.id, UnitRow.status.in_(OPEN)))))


def end_job(session: Session, job: JobRow, status: str, error: str | None = None) -> None:
    """Give a locked job its final status. Its running units' leases lapse, which stops their processes."""
    job.status, job.error, job.ended_at = status, error, now(session)
    job.in_queue = False
    session.execute(
        update(UnitRow).where(UnitRow.job_id == job.id, UnitRow.status.in_(OPEN)).values(status="cancelled")
    )
    if job.webhook_url is not None:
        session.add(DeliveryRow(job_id=job.id))


def expire_leases(store: Store) -> int:
    """Free the units of workers that have fallen silent."""
    overdue = select(UnitRow.id, UnitRow.attempt).where(UnitRow.status == "running", UnitRow.due_at < Now())
    with store.database.read() as session:
        leases = [Lease(*row) for row in session.execute(overdue)]
    for lease in leases:
        report_crash(store, lease, if_expired=True)
    return len(leases)


def enforce_time_budgets(store: Store) -> None:
    """Skip what can be skipped of jobs that are out of time, so that they conclude with what has finished."""
    late = select(JobRow.id).where(
        JobRow.status == "running",
        JobRow.started_at + JobRow.time_budget < Now(),
        exists().where(UnitRow.job_id == JobRow.id, _SKIPPABLE),
    )
    with store.database.read() as session:
        job_ids = session.scalars(late).all()
    for job_id in job_ids:
        with store.database.write() as session:
            if job := lock_job(session, JobRow.id == job_id):
                skip_overdue_units(session, job)


def skip_overdue_units(session: Session, job: JobRow) -> None:
    """Past a locked job's deadline, end the units that it can do without. Running ones lose their leases."""
    if job.time_budget is None or job.started_at is None:
        return
    if job.time_budget != STOPPED and job.started_at + job.time_budget >= now(session):
        return
    skip = update(UnitRow).where(UnitRow.job_id == job.id, _SKIPPABLE).values(status="skipped")
    if skipped := session.scalars(skip.returning(UnitRow.id)).all():
        record_progress_and_schedule(session, job, len(skipped))


def _is_valid(leases: Collection[Lease]) -> ColumnElement[bool]:
    pairs = [(lease.unit_id, lease.attempt) for lease in leases]
    # SQLite uses no index for the pairs alone.
    by_id = UnitRow.id.in_([unit_id for unit_id, _ in pairs])
    return and_(by_id, UnitRow.status == "running", tuple_(UnitRow.id, UnitRow.attempt).in_(pairs))
