"""A job's model: testing and downloading it."""

from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Response

from foldwise.export import EXPORT_REVISION, ModelCard, ModelFormat, export_model, model_card
from foldwise.schemas.api import EvaluationRequest, Page, RecordedEvaluation
from foldwise.store import evaluations, models
from foldwise.store.files.checksums import key_hash
from foldwise.store.idempotency import Origin
from foldwise.store.jobs import get_job
from foldwise.store.large_work import MOST_EXPORTED_BYTES, leave_api_if
from foldwise.store.stored_jobs import job_data_of

from ..downloads import BINARY, Send, file_responses
from ..json_bodies import JsonRoute
from ..parameters import Cursor, IdempotencyKey, JobId, Limit, Owner, TheStore, position
from ..problems import problems
from ..threads import slow

router = APIRouter(prefix="/v1/jobs/{job_id}", tags=["The model"], responses=problems(404), route_class=JsonRoute)


@router.post("/tests", responses=problems(400, 409, 413))
@slow
def evaluate_model(
    store: TheStore, owner: Owner, job_id: JobId, body: EvaluationRequest, idempotency_key: IdempotencyKey = None
) -> RecordedEvaluation:
    """The model's error on another dataset, with its interval. Every test is counted, by the dataset's content."""
    origin = Origin.of(owner, idempotency_key, job_id, body.dataset_id)
    return evaluations.evaluate_on(store, origin, job_id, body.dataset_id)


@router.get("/tests")
def list_tests(
    store: TheStore, owner: Owner, job_id: JobId, limit: Limit = 100, cursor: Cursor = None
) -> Page[RecordedEvaluation]:
    """The tests made of this job's model, newest first. Reading them counts as no use."""
    return evaluations.list_evaluations(store, owner, job_id, limit, position(cursor))


@router.get("/model", response_class=Response, responses=file_responses(BINARY) | problems(409))
@slow
def download_model(
    store: TheStore,
    owner: Owner,
    send: Send,
    job_id: JobId,
    format: Annotated[ModelFormat, Query(description="The model card lists those that suit this model.")] = "joblib",
    best_only: Annotated[bool, Query(description="The best candidate alone, in place of an ensemble.")] = False,
) -> Response:
    """The model, to run where Foldwise is not installed. The file has been loaded and its predictions checked."""

    def write(path: Path) -> None:
        model = models.exportable_model(store, owner, job_id)
        leave_api_if(model.size_bytes > MOST_EXPORTED_BYTES)
        table = job_data_of(store, job_id).table
        export_model(model.best_alone() if best_only else model, format, path, table.data)

    digest = key_hash(models.current_model_key(store, owner, job_id))
    key = f"jobs/{job_id}/{digest}.{EXPORT_REVISION}{'.best' * best_only}.{format}"
    return send.derived(key, write, f"{job_id}.{format}", BINARY)


@router.get("/model/card", responses=problems(409))
@slow
def get_model_card(store: TheStore, owner: Owner, job_id: JobId) -> ModelCard:
    """What the model takes and returns, the error to expect, the versions that it needs, and code that loads it."""
    card = model_card(models.exportable_model(store, owner, job_id))
    # The plan keeps the name that the job was submitted with.
    return card.model_copy(update={"name": get_job(store, owner, job_id).spec.name})
