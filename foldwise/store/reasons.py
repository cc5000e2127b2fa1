"""A job's importances and effects. A worker computes them when they are first asked for, and its unit keeps them."""

from sqlalchemy import Select, select

from foldwise.schemas.reasons import Reasons
from foldwise.store import Store
from foldwise.store.db.rows import owned
from foldwise.store.db.schema import JobRow, Now, UnitRow
from foldwise.store.errors import Conflict
from foldwise.store.models import current_model_key
from foldwise.store.queue.leases import OPEN, Lease, holding
from foldwise.store.queue.turns import enqueue

KIND = "reasons"
# A failure is told for this long before a request tries again.
_PAUSE_SECONDS = 60


def stored_reasons(store: Store, job_id: str) -> Reasons | None:
    """None unless they have been computed. The caller has checked whose job it is."""
    with store.database.read() as session:
        unit = session.scalar(_latest(job_id))
    return Reasons.model_validate_json(unit.outcome) if unit and unit.outcome else None


def request_reasons(store: Store, owner: str, job_id: str) -> Reasons | None:
    """The reasons, or None while a worker has yet to compute them."""
    model_key = current_model_key(store, owner, job_id)
    with store.database.read() as session:
        unit = session.scalar(_latest(job_id))
    if unit and (unit.outcome or unit.status in OPEN):
        return Reasons.model_validate_json(unit.outcome) if unit.outcome else None
    with store.database.write() as session:
        job = owned(session, JobRow, owner, job_id, lock=True)
        unit, now = session.scalar(_latest(job_id)), session.scalars(select(Now())).one()
        if unit is None or (unit.status == "lost" and now > unit.due_at + _PAUSE_SECONDS):
            enqueue(session, job, KIND, model_key)
        elif unit.status == "lost":
            raise Conflict(f"The importances could not be measured: {unit.reason}. Predictions can still be explained.")
    store.broker.wake()
    return None


def finish_reasons(store: Store, lease: Lease, reasons: Reasons) -> None:
    with holding(store, lease) as held:
        if held:
            _, _, unit = held
            unit.status, unit.outcome = "done", reasons.model_dump_json()


def _latest(job_id: str) -> Select[UnitRow]:
    return select(UnitRow).where(UnitRow.job_id == job_id, UnitRow.kind == KIND).order_by(UnitRow.id.desc()).limit(1)
