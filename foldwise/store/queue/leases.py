"""Units and their leases: each is claimed by one process at a time, and finished exactly once.

Every change locks the job's row and then touches its units, so that on Postgres no two can deadlock, and exactly
one of them sees that a round is over. What a unit holds is opaque here, so this module does without the engine.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from sqlalchemy import ColumnElement, and_, exists, func, select, tuple_, update
from sqlalchemy.orm import Session

from foldwise.store import Store
from foldwise.store.db.schema import UNENDED, DeliveryRow, JobRow, Now, UnitRow

OPEN = ("waiting", "running")
# A job's `time_budget` column holds its current round's deadline, or this once it has been told to stop.
STOPPED = 0.0
# What a unit costs a job's turn at the least, so that free units cannot hold the front of the queue.
_LEAST_CHARGE = 0.02
# How far behind the front a job joins. Without it, a steady stream of new jobs would hold the front still.
_JOINING_GAP = 0.25
_CLAIMABLE = and_(UnitRow.status == "waiting", UnitRow.due_at <= Now())
_SKIPPABLE = and_(UnitRow.skippable, UnitRow.status.in_(OPEN))
_OVERDUE = JobRow.started_at + JobRow.time_budget < Now()
_HAS_WORK = JobRow.id.in_(select(UnitRow.job_id).where(_CLAIMABLE))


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


def joining_turn(session: Session) -> float:
    """The turn of a job that joins now: just behind the least served, so that neither starves the other."""
    front = select(func.min(JobRow.turn)).where(_HAS_WORK).scalar_subquery()
    busiest = select(func.max(JobRow.turn)).where(JobRow.status.in_(UNENDED)).scalar_subquery()
    return float(session.scalar(select(func.coalesce(front, busiest))) or 0.0) + _JOINING_GAP


def claim(store: Store, announce: Callable[[Lease], None] = lambda lease: None) -> Claim | None:
    """The next unit of the job whose turn it is. `announce` hears of the lease before it is committed."""
    first = select(JobRow).where(_HAS_WORK).order_by(JobRow.turn, JobRow.seq).limit(1)
    # Pass over jobs that others have locked, but wait for one before concluding that there is nothing to do.
    skip_locked = True
    while claimable(store, most=1):
        with store.database.write() as session:
            job = session.scalar(first.with_for_update(of=JobRow, skip_locked=skip_locked))
            if job is not None and (claimed := _claim_from(session, job, store.settings.lease_seconds)):
                announce(claimed.lease)
                return claimed
        skip_locked = False
    return None


def _claim_from(session: Session, job: JobRow, lease_seconds: float) -> Claim | None:
    next_up = select(UnitRow, Now()).where(UnitRow.job_id == job.id, _CLAIMABLE).order_by(UnitRow.id).limit(1)
    if (found := session.execute(next_up).first()) is None:
        return None
    unit, now = found
    unit.status, unit.attempt, unit.due_at = "running", unit.attempt + 1, now + lease_seconds
    job.turn += max(unit.seconds, _LEAST_CHARGE)
    if job.status == "queued":
        job.status, job.started_at = "running", now
    return Claim(Lease(unit.id, unit.attempt), job.id, unit.kind, unit.payload)


def settle_turn(job: JobRow, unit: UnitRow, seconds: float) -> None:
    """Charge a job what its unit really took, in place of the estimate."""
    job.turn += max(seconds, _LEAST_CHARGE) - max(unit.seconds, _LEAST_CHARGE)


def claimable(store: Store, most: int) -> int:
    """How many units could be claimed now, counting no further than `most`."""
    with store.database.read() as session:
        return len(session.scalars(select(UnitRow.id).where(_CLAIMABLE).limit(most)).all())


@contextmanager
def holding(store: Store, lease: Lease) -> Iterator[tuple[Session, JobRow, UnitRow] | None]:
    """A transaction on a leased unit and its locked job, or None if the lease is no longer valid."""
    with store.database.write() as session:
        job = lock_job(
            session, JobRow.id == select(UnitRow.job_id).where(UnitRow.id == lease.unit_id).scalar_subquery()
        )
        unit = session.scalar(select(UnitRow).where(_is_valid([lease])))
        yield None if job is None or unit is None else (session, job, unit)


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
            unit.status, unit.due_at = "waiting", session.scalars(select(Now())).one() + delay


def report_crash(store: Store, lease: Lease, *, if_expired: bool = False) -> None:
    """Return a unit whose process died or fell silent, unless that has happened too often."""
    with holding(store, lease) as held:
        if not held:
            return
        session, job, unit = held
        now = session.scalars(select(Now())).one()
        if if_expired and unit.due_at > now:
            return
        unit.crashes += 1
        if unit.crashes < store.settings.max_attempts:
            unit.status, unit.due_at = "waiting", now
        else:
            _lose(session, job, unit, f"its process died {unit.crashes} times, perhaps for lack of memory")


def give_up(store: Store, lease: Lease, reason: str) -> None:
    """End a unit that cannot be finished. The search decides whom to blame."""
    with holding(store, lease) as held:
        if held:
            _lose(*held, reason)


def _lose(session: Session, job: JobRow, unit: UnitRow, reason: str) -> None:
    unit.status, unit.reason = "lost", reason
    if unit.kind == "step":
        end_job(session, job, "failed", f"The job could not go on: {reason}.")
    elif unit.kind == "work":
        record_progress_and_schedule_step(session, job, 1)


def record_progress_and_schedule_step(session: Session, job: JobRow, units: int) -> None:
    """Record progress and, if no unit is left, have a worker decide the next step."""
    job.done += units
    if not session.scalar(select(exists().where(UnitRow.job_id == job.id, UnitRow.status.in_(OPEN)))):
        session.add(UnitRow(job_id=job.id, kind="step"))


def end_job(session: Session, job: JobRow, status: str, error: str | None = None) -> None:
    """Give a locked job its final status. Its running units' leases lapse, which stops their processes."""
    job.status, job.error, job.ended_at = status, error, session.scalar(select(Now()))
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
        _OVERDUE,
        exists().where(UnitRow.job_id == JobRow.id, _SKIPPABLE),
    )
    with store.database.read() as session:
        job_ids = session.scalars(late).all()
    for job_id in job_ids:
        with store.database.write() as session:
            # Meanwhile a step may have begun a round with a later deadline.
            if job := lock_job(session, and_(JobRow.id == job_id, _OVERDUE)):
                skip_open_units(session, job)


def skip_open_units(session: Session, job: JobRow) -> None:
    """End those of a locked job's units that it can do without. Running ones lose their leases, and so stop."""
    skip = update(UnitRow).where(UnitRow.job_id == job.id, _SKIPPABLE).values(status="skipped")
    if skipped := session.scalars(skip.returning(UnitRow.id)).all():
        record_progress_and_schedule_step(session, job, len(skipped))


def _is_valid(leases: Collection[Lease]) -> ColumnElement[bool]:
    pairs = [(lease.unit_id, lease.attempt) for lease in leases]
    # SQLite uses no index for the pairs alone.
    by_id = UnitRow.id.in_([unit_id for unit_id, _ in pairs])
    return and_(by_id, UnitRow.status == "running", tuple_(UnitRow.id, UnitRow.attempt).in_(pairs))
