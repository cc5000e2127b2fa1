"""A job's importances and effects. A worker computes them when they are first asked for, and its unit keeps them."""

from foldwise.schemas.reasons import Reasons
from foldwise.store import Store
from foldwise.store.db.rows import owned
from foldwise.store.db.schema import JobRow
from foldwise.store.errors import Conflict
from foldwise.store.models import current_model_key
from foldwise.store.queue import follow_ups
from foldwise.store.queue.leases import OPEN

KIND = "reasons"


def stored_reasons(store: Store, job_id: str) -> Reasons | None:
    """A job's reasons, if they have been computed. The caller has checked whose job it is."""
    with store.database.read() as session:
        unit = follow_ups.latest(session, job_id, KIND)
    return Reasons.model_validate_json(unit.outcome) if unit and unit.outcome else None


def request_reasons(store: Store, owner: str, job_id: str) -> Reasons | None:
    """The reasons, or None while a worker has yet to compute them."""
    model_key = current_model_key(store, owner, job_id)
    with store.database.read() as session:
        unit = follow_ups.latest(session, job_id, KIND)
    if unit and (unit.outcome or unit.status in OPEN):
        return Reasons.model_validate_json(unit.outcome) if unit.outcome else None
    with store.database.write() as session:
        ended = follow_ups.request(session, owned(session, JobRow, owner, job_id, lock=True), KIND, model_key)
        if ended and ended.status == "lost":
            raise Conflict(
                f"The importances could not be measured: {ended.reason}. Predictions can still be explained."
            )
    store.broker.wake()
    return None
