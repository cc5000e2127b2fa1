"""Using g: predicting, testing and downloading."""

import json
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Response

from foldwise.analysis.reasons.contributions import contributions
from foldwise.errors import InvalidInput
from foldwise.export import EXPORT_REVISION, ModelCard, ModelFormat, export_model, model_card
from foldwise.export.tables import TableFormat
from foldwise.schemas.api import EvaluationRequest, Page, Predictions, RecordedEvaluation, Rows
from foldwise.schemas.notices import Notice
from foldwise.store import evaluations, models, stored_jobs
from foldwise.store.files.checksums import key_hash
from foldwise.store.idempotency import Origin
from foldwise.store.jobs import get_job
from foldwise.store.new_rows import staged_cells
from foldwise.tables import RowWarnings

from ..downloads import BINARY, CSV, PARQUET, TABLE_TYPES, Send, file_responses, send_once
from ..forms import UPLOAD
from ..json_bodies import JsonRoute
from ..large_requests import apart_if_large
from ..parameters import (
    Cursor,
    IdempotencyKey,
    JobId,
    Limit,
    Options,
    Owner,
    TableFile,
    TheStore,
    position,
)
from ..predicting import json_in_pieces, write_predictions
from ..problems import problems
from ..threads import slow

router = APIRouter(prefix="/v1/jobs/{job_id}", tags=["The model g"], responses=problems(404), route_class=JsonRoute)

_NOTICES_HEADER = {"Foldwise-Notices": "What was doubtful in the file: the first notices, as a JSON list."}
_MOST_HEADER_BYTES = 3_000


@router.post("/predictions", response_model=Predictions, responses=problems(400, 409, 413))
@slow
def predict_rows(store: TheStore, owner: Owner, job_id: JobId, body: Rows) -> Predictions | Response:
    """What g says of some rows. Their values are read as the upload's were."""
    model, found = models.model_of(store, owner, job_id), RowWarnings() if body.warnings else None
    data, notices = model.read_records(body.rows, found)
    warnings = found.by_row(len(data)) if found else None

    def answer(rows: slice) -> Predictions:
        predicted = model.predict(data[rows])
        return Predictions(
            predictions=predicted.predictions,
            probabilities=predicted.probabilities,
            intervals=predicted.intervals,
            sets=predicted.sets,
            notices=notices,
            warnings=warnings and warnings[rows],
        )

    if body.explain:
        explanation = contributions(stored_jobs.job_data_of(store, job_id), model, data, body.explain_label)
        return answer(slice(None)).model_copy(update=explanation.model_dump(exclude={"notices"}))
    if body.explain_label is not None:
        raise InvalidInput("explain_label", 'it names the class to explain. Add "explain": true, or leave it out.')
    return json_in_pieces(store, model, len(data), answer)


@router.post(
    "/predictions/file",
    response_class=Response,
    responses=file_responses(CSV, PARQUET, cached=False, more=_NOTICES_HEADER) | problems(400, 409, 413),
    dependencies=[UPLOAD],
)
@slow
def predict_file(
    store: TheStore,
    owner: Owner,
    job_id: JobId,
    file: TableFile,
    options: Options = None,
    format: Annotated[TableFormat, Query(description="The answer's format.")] = "csv",
    keep: Annotated[list[str] | None, Query(description="Columns, such as an ID, to copy into the answer.")] = None,
    warnings: Annotated[bool, Query(description="Add a column that says what is doubtful in each row.")] = False,
) -> Response:
    """What g says of every row of a file, in its order. The file is not stored."""
    expected, headers = models.model_of(store, owner, job_id).expected, {}

    def write(path: Path) -> None:
        with staged_cells(store, file.file, expected, options) as cells:
            notices = write_predictions(store, owner, job_id, cells, keep or (), warnings, format, path)
        headers["Foldwise-Notices"] = _notices_header(notices)

    return send_once(store, write, f"{job_id}-predictions.{format}", TABLE_TYPES[format], headers)


@router.post("/tests", responses=problems(400, 409, 413))
@apart_if_large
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
@apart_if_large
def download_model(
    store: TheStore,
    owner: Owner,
    send: Send,
    job_id: JobId,
    format: Annotated[ModelFormat, Query(description="The model card lists those that suit this g.")] = "joblib",
    best_only: Annotated[bool, Query(description="m* alone, in place of an ensemble.")] = False,
) -> Response:
    """g, to run where Foldwise is not installed. The file has been loaded and compared with g."""

    def write(path: Path) -> None:
        model = models.exportable_model(store, owner, job_id)
        export_model(model.best_alone() if best_only else model, format, path, models.rows_to_check(store, job_id))

    digest = key_hash(models.current_model_key(store, owner, job_id))
    key = f"jobs/{job_id}/{digest}.{EXPORT_REVISION}{'.best' * best_only}.{format}"
    return send.derived(key, write, f"{job_id}.{format}", BINARY)


@router.get("/model/card", responses=problems(409))
@slow
def get_model_card(store: TheStore, owner: Owner, job_id: JobId) -> ModelCard:
    """What g takes and returns, the error to expect, the versions that it needs, and code that loads it."""
    card = model_card(models.exportable_model(store, owner, job_id))
    # The plan keeps the name that the job was submitted with.
    return card.model_copy(update={"name": get_job(store, owner, job_id).spec.name})


def _notices_header(notices: list[Notice]) -> str:
    """As many as every proxy lets through."""
    while len(text := json.dumps([notice.model_dump() for notice in notices])) > _MOST_HEADER_BYTES:
        notices = notices[:-1]
    return text
