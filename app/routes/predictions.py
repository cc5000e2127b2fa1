"""Predictions by a job's model or by a named one, and what a named one has served."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response

from foldwise.export.tables import TableFormat
from foldwise.schemas.api import Predictions, Rows
from foldwise.schemas.models import LIVE, Usage
from foldwise.store.registry.usage import KEPT_DAYS, usage_of

from ..forms import UPLOAD
from ..json_bodies import JsonRoute
from ..parameters import JobId, ModelName, Options, Owner, TableFile, TheStore, VersionQuery
from ..problems import problems
from ..serving import answers, finding
from ..threads import slow

router = APIRouter(prefix="/v1", tags=["Predictions"], responses=problems(404), route_class=JsonRoute)

_OF_ROWS: dict[str, Any] = {"response_model": Predictions, "responses": problems(400, 409, 413)}
# Reading a row with more cells could hold up the event loop, if they are not plain values.
_MOST_CELLS_ON_THE_LOOP = 200


@dataclass(frozen=True)
class _FileAnswer:
    format: Annotated[TableFormat, Query(description="The answer's format.")] = "csv"
    keep: Annotated[list[str] | None, Query(description="Columns, such as an ID, to copy into the answer.")] = None
    warnings: Annotated[bool, Query(description="Add a column that says what is doubtful in each row.")] = False


@router.post("/jobs/{job_id}/predictions", **_OF_ROWS)
async def predict_rows(request: Request, job_id: JobId, body: Rows) -> Response:
    """What a job's model says of some rows. Their values are read as the upload's were."""
    return await _of_rows(request, await finding.of_job(request, job_id), body)


@router.post("/models/{name}/predictions", **_OF_ROWS)
async def predict_rows_by_name(request: Request, name: ModelName, body: Rows, version: VersionQuery = LIVE) -> Response:
    """What a named model says of some rows, and which version said it."""
    return await _of_rows(request, await finding.of_name(request, name, version), body)


@router.post("/jobs/{job_id}/predictions/file", dependencies=[UPLOAD], **answers.TABLE_ROUTE)
async def predict_file(
    request: Request, job_id: JobId, file: TableFile, asked: Annotated[_FileAnswer, Depends()], options: Options = None
) -> Response:
    """What a job's model says of every row of a file, in its order. The file is not stored."""
    return await _of_file(request, await finding.of_job(request, job_id), file, options, asked)


@router.post("/models/{name}/predictions/file", dependencies=[UPLOAD], **answers.TABLE_ROUTE)
async def predict_file_by_name(
    request: Request,
    name: ModelName,
    file: TableFile,
    asked: Annotated[_FileAnswer, Depends()],
    version: VersionQuery = LIVE,
    options: Options = None,
) -> Response:
    """What a named model says of every row of a file, in its order. The file is not stored."""
    return await _of_file(request, await finding.of_name(request, name, version), file, options, asked)


@router.get("/models/{name}/usage", responses=problems(409))
@slow
def get_model_usage(
    request: Request,
    store: TheStore,
    owner: Owner,
    name: ModelName,
    version: VersionQuery = LIVE,
    days: Annotated[int, Query(ge=1, le=KEPT_DAYS, description="How many days count, with today.")] = 7,
) -> Usage:
    """A version's requests, their latency, and how far their rows have drifted from its training table."""
    request.app.state.monitor.flush()
    return usage_of(store, owner, name, version, days)


async def _of_rows(request: Request, found: finding.Found, body: Rows) -> Response:
    state, model = request.app.state, found.model
    with state.monitor.watching(found) as note:
        if not answers.is_one_row(body):
            return await slow(answers.of_rows)(state.store, found, body, note)
        # Passing to a thread and back would take about as long as the prediction.
        if model.is_quick and len(model.inputs) <= _MOST_CELLS_ON_THE_LOOP:
            return answers.of_one_row(found, body, note)
        return await slow(answers.of_one_row)(found, body, note)


async def _of_file(
    request: Request, found: finding.Found, file: TableFile, options: Options, asked: _FileAnswer
) -> Response:
    state, shape = request.app.state, (asked.format, asked.keep or (), asked.warnings)
    with state.monitor.watching(found) as note:
        return await slow(answers.of_file)(state.store, found, file.file, options, *shape, note)
