"""Retraining a named model on a new file.

The request is stored with its job. The job's last transaction adds a unit, in which a worker copies the model and then,
in one transaction, adds the version, moves the alias or leaves it, and records why. So a crash repeats nothing.
"""

from sqlalchemy import select
from sqlalchemy.orm import Session

from foldwise.errors import InvalidInput
from foldwise.planning.rerun import EarlierJob
from foldwise.schemas.api import Job
from foldwise.schemas.models import Decision, Retraining, VersionFacts
from foldwise.store import Store
from foldwise.store.datasets import Upload
from foldwise.store.db.model_schema import ModelRow, RetrainingRow, VersionRow
from foldwise.store.db.rows import owned
from foldwise.store.db.schema import JobRow, UnitRow
from foldwise.store.errors import Conflict, NotFound, Rebuilding, StorageQuota
from foldwise.store.idempotency import Origin
from foldwise.store.jobs import earlier_job, get_job, job_view, submit_rerun
from foldwise.store.owners import lock_owner
from foldwise.store.queue.leases import Claim
from foldwise.store.registry.aliases import aliases_of, point_alias
from foldwise.store.registry.lookup import find_version, model_row, training_of, version_row
from foldwise.store.registry.promotion import judge
from foldwise.store.registry.versions import copied_version, insert_version


def retrain(store: Store, origin: Origin, key_id: str | None, name: str, alias: str, upload: Upload) -> Job:
    """Accept a job that repeats, on a new table, that of the version which an alias names."""
    if accepted := earlier_job(store, origin):
        return accepted
    version = find_version(store, origin.owner, name, alias)
    training = training_of(store, version)

    def record(session: Session, job: JobRow) -> None:
        model = model_row(session, origin.owner, name)
        session.add(RetrainingRow(job_id=job.id, model_id=model.id, alias=alias, key_id=key_id))

    earlier = EarlierJob(training.spec, training.profile, training.quantiles)
    return submit_rerun(store, origin, upload, earlier, record, of=version.job_id, model=name, version=version.number)


def get_retraining(store: Store, owner: str, name: str, job_id: str) -> Retraining:
    lost = select(UnitRow.reason).where(UnitRow.job_id == job_id, UnitRow.kind == "promote", UnitRow.status == "lost")
    with store.database.read() as session:
        model, job = model_row(session, owner, name), job_view(owned(session, JobRow, owner, job_id))
        # Before the decision, which a unit may have committed and then died.
        failure = session.scalar(lost)
        if (row := session.get(RetrainingRow, job_id)) is None or row.model_id != model.id:
            raise NotFound(f"retraining of the model {name} by the job", job_id)
    if row.decision is not None:
        decision = Decision.model_validate_json(row.decision)
    elif job.ended and job.status != "succeeded":
        decision = Decision(status="failed", reason=job.error or "The job was cancelled.")
    elif failure is not None:
        decision = Decision(status="failed", reason=f"The job's model could not be added as a version: {failure}.")
    else:
        return pending(name, row.alias, job)
    return Retraining(**dict(decision), name=name, alias=row.alias, job=job)


def pending(name: str, alias: str, job: Job) -> Retraining:
    reason = "The new model is being trained and compared."
    return Retraining(status="running", reason=reason, name=name, alias=alias, job=job)


def decide(store: Store, claim: Claim) -> None:
    """The work of a `promote` unit. It does nothing the second time."""
    waiting = select(RetrainingRow).where(RetrainingRow.job_id == claim.job_id, RetrainingRow.decision.is_(None))
    with store.database.read() as session:
        owner, request = session.scalar(select(JobRow.owner).where(JobRow.id == claim.job_id)), session.scalar(waiting)
    if owner is None or request is None:
        return
    try:
        job = get_job(store, owner, claim.job_id)
        with copied_version(store, Origin(owner), request.key_id, job.id) as version, store.database.write() as session:
            lock_owner(session, owner)
            if (request := session.scalar(waiting.with_for_update())) is not None:
                request.decision = _add_and_promote(store, session, request, job, version).model_dump_json()
    except Rebuilding as error:  # The unit is handed back, and tried again once the model has been rebuilt.
        raise Conflict(str(error)) from None
    except (StorageQuota, Conflict, InvalidInput) as error:
        decision = Decision(status="failed", reason=f"The job's model could not be added as a version. {error}")
        with store.database.write() as session:
            if (request := session.scalar(waiting.with_for_update())) is not None:
                request.decision = decision.model_dump_json()


def _add_and_promote(store: Store, session: Session, request: RetrainingRow, job: Job, version: VersionRow) -> Decision:
    model, alias = session.scalars(select(ModelRow).where(ModelRow.id == request.model_id)).one(), request.alias
    number, named = insert_version(store, session, model, version).number, aliases_of(session, model).get(alias)
    compared = job.rerun and job.rerun.version
    if named is None or named != compared:
        # Someone's later decision, such as a rollback, stands.
        passes, why = False, f"The job was set against version {compared}, and the alias has been moved since."
    else:
        passes, why = judge(job, VersionFacts.model_validate_json(version_row(session, model, named).details).notices)
    if not passes:
        return Decision(status="not_promoted", version=number, reason=f"Version {number} did not take {alias}. {why}")
    point_alias(session, model, alias, version, request.key_id, why)
    return Decision(
        status="promoted", version=number, reason=f"Version {number} took {alias} from version {named}. {why}"
    )
