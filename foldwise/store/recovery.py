"""What is done about a stored file that is lost or damaged.

A job's files follow from its table and its units, so they are computed again. A running job's units simply run
again. A finished job gets a `repair` unit, and since a key is its file's hash, the same key proves the same bits.
The files of a dataset or of a model version cannot be made again.
"""

from collections.abc import Collection, Mapping

from sqlalchemy import func, select, update

from foldwise.errors import FoldwiseError
from foldwise.schemas.notices import Notice
from foldwise.store import Store
from foldwise.store.db.changes import announce_change
from foldwise.store.db.model_schema import VersionRow
from foldwise.store.db.schema import DatasetRow, JobRow, Now, UnitRow
from foldwise.store.errors import DamagedFile, NotFound, Rebuilding
from foldwise.store.files.inventory import damaged_among, job_keys, keys_in
from foldwise.store.jobs import add_notice
from foldwise.store.queue import follow_ups
from foldwise.store.queue.leases import Claim, Lease, end_job, hand_back, holding, lock_job

_WAIT_SECONDS = 1
_RESTORE = "The operator can put it back from a backup."


def request_repair(store: Store, key: str) -> FoldwiseError:
    """Have the file computed again if it can be, and return what to tell the caller who needed it."""
    kind, row_id, _ = key.split("/")
    with store.database.write() as session:
        if kind == "datasets":
            if session.scalar(select(DatasetRow.seq).where(DatasetRow.id == row_id)) is None:
                return NotFound("dataset", row_id)
            return DamagedFile(key, f"{_RESTORE} Otherwise upload the table again.")
        if kind == "models":
            if session.scalar(select(VersionRow.seq).where(VersionRow.id == row_id)) is None:
                return NotFound("model version", row_id)
            return DamagedFile(key, f"{_RESTORE} Otherwise add a new version.")
        if (job := lock_job(session, JobRow.id == row_id)) is None:
            return NotFound("job", row_id)
        if job.ended_at is not None and (unit := follow_ups.request(session, job, "repair", again_if_done=True)):
            return DamagedFile(key, f"It could not be computed again: {unit.reason}. {_RESTORE}")
    store.broker.wake()
    return Rebuilding(f"{DamagedFile(key)} A worker is computing it again. Try again shortly.")


def redo_or_fail(store: Store, claim: Claim, key: str) -> None:
    """End a unit that met a damaged file. If it schedules, the units whose files are damaged run again."""
    lease, is_follow_up = claim.lease, claim.kind not in ("schedule", "work", "repair")
    if is_follow_up and isinstance(request_repair(store, key), Rebuilding):
        hand_back(store, lease, _WAIT_SECONDS)
        return
    also = damaged_among(store, job_keys(store.database, claim.job_id)) if key.startswith("jobs/") else []
    with holding(store, lease) as held:
        if not held:
            return
        session, job, unit = held
        unit.status, unit.reason = "cancelled", key
        if job.ended_at is not None:
            follow_ups.end(session, unit, f"the stored file {key} is lost or damaged")
            return
        done = select(UnitRow.id, UnitRow.outcome).where(
            UnitRow.job_id == job.id, UnitRow.kind == "work", UnitRow.status == "done"
        )
        made = {unit_id: set(keys_in(job.id, outcome)) for unit_id, outcome in session.execute(done)}
        tries = session.scalar(select(func.count()).where(UnitRow.job_id == job.id, UnitRow.reason == key)) or 0
        if (
            unit.kind != "schedule"
            or tries > store.settings.max_attempts
            or not any(key in keys for keys in made.values())
        ):
            end_job(session, job, "failed", str(DamagedFile(key, f"{_RESTORE} Then submit the job again.")))
            return
        again = [unit_id for unit_id, keys in made.items() if not keys.isdisjoint({key, *also})]
        # Stored decisions rest on these units, so a time budget may not skip them now.
        session.execute(
            update(UnitRow).where(UnitRow.id.in_(again)).values(status="waiting", skippable=False, due_at=Now())
        )
        job.done -= len(again)


def units_that_made(store: Store, job_id: str, keys: Collection[str]) -> list[tuple[str, str]]:
    """The payload and outcome of each unit that wrote one of these files."""
    done = select(UnitRow.payload, UnitRow.outcome).where(
        UnitRow.job_id == job_id, UnitRow.kind == "work", UnitRow.status == "done"
    )
    with store.database.read() as session:
        rows = session.execute(done.order_by(UnitRow.id)).all()
    return [(str(payload), str(outcome)) for payload, outcome in rows if set(keys_in(job_id, outcome)) & set(keys)]


def replace_models(store: Store, lease: Lease, new_keys: Mapping[str, str]) -> None:
    """Put models that were fitted again in place of the lost ones. Two pickles of one fit may differ."""
    with holding(store, lease) as held:
        if not held:
            return
        session, job, _ = held
        for old, new in new_keys.items():
            named = update(UnitRow).where(UnitRow.job_id == job.id, UnitRow.outcome.contains(old, autoescape=True))
            session.execute(named.values(outcome=func.replace(UnitRow.outcome, old, new)))
            job.conclusion = job.conclusion and job.conclusion.replace(old, new)
            if job.model_key == old:
                message = "The model's file was lost or damaged, so it was fitted again from the stored data and spec."
                add_notice(job, Notice(code="model_rebuilt", message=message))
                job.model_key = new
                announce_change(session)
