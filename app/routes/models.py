"""Using g: predicting, testing and downloading."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response

from foldwise.resources import EvaluationRequest, Page, Predictions, RecordedEvaluation, Rows
from foldwise.search import predict
from foldwise.store import evaluations, models, studies
from foldwise.store.idempotency import Origin
from foldwise.tables import conform_records

from ..downloads import BINARY, Send, file_responses
from ..parameters import Cursor, IdempotencyKey, JobId, Limit, Owner, TheStore, position
from ..problems import problems
from ..threads import slow

router = APIRouter(prefix="/v1/jobs/{job_id}", tags=["The model g"], responses=problems(404))


@router.post("/predictions", responses=problems(400, 409, 413))
@slow
def predict_rows(store: TheStore, owner: Owner, job_id: JobId, body: Rows) -> Predictions:
    """What g says of some rows. Their values are read as the upload's were."""
    model = models.load_model(store, owner, job_id)
    study = studies.study_of(store, job_id)
    data, notices = conform_records(body.rows, study.table.profile, study.plan.features)
    predicted = predict(study.plan, model, data)
    return Predictions(predictions=predicted.predictions, probabilities=predicted.probabilities, notices=notices)


@router.post("/tests", responses=problems(400, 409, 413))
@slow
def evaluate_model(
    store: TheStore, owner: Owner, job_id: JobId, body: EvaluationRequest, idempotency_key: IdempotencyKey = None
) -> RecordedEvaluation:
    """g's error on another dataset, with its interval. Every test is counted, by the dataset's content."""
    origin = Origin.of(owner, idempotency_key, job_id, body.dataset_id)
    return evaluations.evaluate_on(store, origin, job_id, body.dataset_id)


@router.get("/tests")
def list_tests(
    store: TheStore, owner: Owner, job_id: JobId, limit: Limit = 100, cursor: Cursor = None
) -> Page[RecordedEvaluation]:
    """The tests made of this job's g, newest first. Reading them counts as no use."""
    return evaluations.list_evaluations(store, owner, job_id, limit, position(cursor))


@router.get("/model", response_class=Response, responses=file_responses(BINARY) | problems(409))
@slow
def download_model(
    store: TheStore,
    owner: Owner,
    send: Send,
    job_id: JobId,
    format: Annotated[Literal["joblib"], Query(description="The file's format.")] = "joblib",
) -> Response:
    """g, which runs where Foldwise is not installed."""
    return send.stored(models.current_model_key(store, owner, job_id), f"{job_id}.joblib", BINARY)
