"""Follow-ups: the units that a job gets after it has ended, such as a repair of its files."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from foldwise.store import Store
from foldwise.store.db.rows import now
from foldwise.store.db.schema import JobRow, UnitRow
from foldwise.store.queue.leases import OPEN, Lease, holding
from foldwise.store.queue.turns import enqueue

# After a follow-up that did not help, the operator has this long to put things right before a request starts another.
_PAUSE_SECONDS = 60


def latest(session: Session, job_id: str, kind: str) -> UnitRow | None:
    """A job's newest unit of one kind."""
    units = select(UnitRow).where(UnitRow.job_id == job_id, UnitRow.kind == kind)
    return session.scalar(units.order_by(UnitRow.id.desc()).limit(1))


def request(
    session: Session, job: JobRow, kind: str, payload: str | None = None, *, again_if_done: bool = False
) -> UnitRow | None:
    """Give a locked job a unit, unless one of that kind is open or has only just ended. The latter is returned."""
    if (unit := latest(session, job.id, kind)) is not None:
        if unit.status in OPEN:
            return None
        if now(session) < unit.due_at + _PAUSE_SECONDS and not (again_if_done and unit.status == "done"):
            return unit
    enqueue(session, job, kind, payload)
    return None


def end(session: Session, unit: UnitRow, failure: str | None = None) -> None:
    """Mark a unit as done, or as lost for the reason given."""
    unit.status, unit.reason, unit.due_at = "done" if failure is None else "lost", failure, now(session)


def finish(store: Store, lease: Lease, *, outcome: str | None = None, failure: str | None = None) -> None:
    """`end`, in a transaction that does nothing if the lease has lapsed."""
    with holding(store, lease) as held:
        if held:
            session, _, unit = held
            unit.outcome = outcome
            end(session, unit, failure)
