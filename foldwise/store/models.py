"""A job's model: loading it, or having a worker fit it again when a library that it is made of has changed."""

import sklearn
from sqlalchemy import select

from foldwise.execution.final_fit import finished_model
from foldwise.execution.old_models import with_new_steps
from foldwise.execution.units import Outcome
from foldwise.model import Model
from foldwise.model.old_pipelines import old_pipeline
from foldwise.model.requirements import changed_libraries, installed_versions, listed_changes
from foldwise.schemas.notices import Notice
from foldwise.schemas.results import Result
from foldwise.store import Store, stored_jobs
from foldwise.store.db.changes import announce_change
from foldwise.store.db.rows import owned
from foldwise.store.db.schema import JobRow
from foldwise.store.errors import Conflict, NotFound, Rebuilding
from foldwise.store.files.artifacts import JobArtifacts, made_by
from foldwise.store.jobs import add_notice
from foldwise.store.large_work import MOST_COLUMNS, leave_api_if, leave_api_if_forecast
from foldwise.store.model_cache import MODELS
from foldwise.store.queue import follow_ups
from foldwise.store.queue.leases import Lease, holding


def succeeded_job(store: Store, owner: str, job_id: str) -> JobRow:
    """An owner's job that has a result."""
    with store.database.read() as session:
        job = owned(session, JobRow, owner, job_id)
    if job.status != "succeeded":
        remedy = "Wait until it has succeeded." if job.ended_at is None else "Submit a new job."
        raise Conflict(f"The job's status is {job.status}, so it has no result. {remedy}")
    return job


def current_model_key(store: Store, owner: str, job_id: str) -> str:
    """The key of a model that this process may load. Raises `Rebuilding` until there is one."""
    job = succeeded_job(store, owner, job_id)
    return _rebuilt_key(store, owner, job_id) if _changes(job) else str(job.model_key)


def model_of(store: Store, owner: str, job_id: str) -> Model:
    """The model of an owner's job. Raises `Rebuilding` until there is one that this process may load."""
    key = current_model_key(store, owner, job_id)
    model = MODELS.get((store, key), lambda: stored_model(JobArtifacts(store, job_id), store, key))
    leave_api_if_forecast(model.description.forecast)
    return model


def exportable_model(store: Store, owner: str, job_id: str) -> Model:
    """A job's model as exports and named models take it. Only one of release 1 differs from `model_of`."""
    model = model_of(store, owner, job_id)
    leave_api_if(len(model.inputs) > MOST_COLUMNS)
    if old_pipeline(model.ensemble) is None:
        return model
    key = store, current_model_key(store, owner, job_id), "exportable"
    return MODELS.get(key, lambda: with_new_steps(stored_jobs.job_data_of(store, job_id), model))


def stored_model(artifacts: JobArtifacts, store: Store, key: str) -> Model:
    """The model under a key. Releases 1.0 and 1.1 stored only its Pipeline, so the job gives the rest."""
    found, job_id = artifacts.load_model(key), artifacts.job_id
    if isinstance(found, Model):
        return found.validated(result_of(store, job_id))
    job_data, recipe = stored_jobs.job_data_of(store, job_id), stored_jobs.recipe_of(store, job_id)
    return finished_model(job_data, recipe, result_of(store, job_id), found)


def result_of(store: Store, job_id: str) -> Result:
    """The result of a job that is known to have succeeded."""
    with store.database.read() as session:
        result = session.scalar(select(JobRow.result).where(JobRow.id == job_id))
    if result is None:
        raise NotFound("job", job_id)
    return Result.model_validate_json(result)


def reuse_encoder(store: Store, artifacts: JobArtifacts) -> None:
    """Give the job the sentence encoder that its model holds, so that a fit anew needs none from elsewhere."""
    if vectors := stored_jobs.job_data_of(store, artifacts.job_id).text_vectors:
        with store.database.read() as session:
            key = session.scalar(select(JobRow.model_key).where(JobRow.id == artifacts.job_id))
        if (file := artifacts.load_encoder(str(key))) is not None:
            vectors.file = file


def finish_rebuild(store: Store, lease: Lease, outcome: Outcome) -> None:
    """Put the new model in the old one's place, and say so on the job."""
    with holding(store, lease) as held:
        if not held:
            return
        session, job, unit = held
        if outcome.model is None:
            follow_ups.end(session, unit, (outcome.error or "the fit failed").rstrip("."))
            return
        notice = Notice(
            code="model_rebuilt",
            message=f"The model was made by {listed_changes(_changes(job)) or 'other libraries'}, so it was "
            "fitted again from the stored data and spec. Its predictions may differ slightly. "
            "The errors reported are those of the original run; submit the spec again to renew them.",
        )
        add_notice(job, notice)
        # The model card tells a caller which versions to load the model with.
        result = Result.model_validate_json(str(job.result))
        job.result = result.model_copy(update={"versions": installed_versions(*result.versions)}).model_dump_json()
        job.model_key = outcome.model
        follow_ups.end(session, unit)
        announce_change(session)


def _changes(job: JobRow) -> dict[str, tuple[str, str | None]]:
    """The libraries that have changed. The key names the scikit-learn of the very worker that wrote the file."""
    changes = changed_libraries(Result.model_validate_json(str(job.result)).versions)
    if (version := made_by(str(job.model_key))) != sklearn.__version__:
        changes["scikit-learn"] = version, sklearn.__version__
    return changes


def _rebuilt_key(store: Store, owner: str, job_id: str) -> str:
    with store.database.write() as session:
        job = owned(session, JobRow, owner, job_id, lock=True)
        if not (changes := _changes(job)):
            return str(job.model_key)
        mismatch = f"The model was made by {listed_changes(changes)}."
        if any(installed is None for _, installed in changes.values()):
            raise Conflict(f"{mismatch} Ask the operator to install it, or submit the job with other learners.")
        if unit := follow_ups.request(session, job, "rebuild"):
            reason = unit.reason or "the workers have another version than the API"
            raise Conflict(f"{mismatch} It could not be rebuilt: {reason}. Tell the operator, or submit the job again.")
    store.broker.wake()
    raise Rebuilding(f"{mismatch} A worker is fitting it again from the stored data and spec. Try again shortly.")
