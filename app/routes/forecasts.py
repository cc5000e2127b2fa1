"""Forecasts by a job's model or by a named one."""

from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from foldwise.export.tables import TableFormat, write_table
from foldwise.model.forecaster import as_forecaster
from foldwise.schemas.models import LIVE
from foldwise.store import Store
from foldwise.store.large_work import MOST_NUMBERS, leave_api_if
from foldwise.store.new_rows import uploaded_cells

from ..downloads import CSV, PARQUET, TABLE_TYPES, file_responses, send_once
from ..forms import UPLOAD
from ..parameters import JobId, Options, TableFile
from ..problems import problems
from ..serving import answers, finding
from ..threads import slow
from .registry import ModelName, VersionQuery

router = APIRouter(prefix="/v1", tags=["Predictions"], responses=problems(404))

Format = Annotated[TableFormat, Query(description="The answer's format.")]
_TABLE: dict[str, Any] = {
    "response_class": Response,
    "responses": file_responses(CSV, PARQUET, cached=False, more=answers.FILE_HEADERS) | problems(400, 409, 413),
}


@router.get("/jobs/{job_id}/forecast", **_TABLE)
async def get_forecast(request: Request, job_id: JobId, format: Format = "csv") -> Response:
    """A row for each series and period ahead: its columns, the time, `prediction`, and any `low` and `high`."""
    return await slow(_forecast)(request.app.state.store, await finding.of_job(request, job_id), format)


@router.get("/models/{name}/forecast", **_TABLE)
async def get_forecast_by_name(
    request: Request, name: ModelName, format: Format = "csv", version: VersionQuery = LIVE
) -> Response:
    """The same by a named model."""
    return await slow(_forecast)(request.app.state.store, await finding.of_name(request, name, version), format)


@router.post("/jobs/{job_id}/forecast", dependencies=[UPLOAD], **_TABLE)
async def forecast_from_file(
    request: Request, job_id: JobId, file: TableFile, format: Format = "csv", options: Options = None
) -> Response:
    """The forecast from newer history, with no new search. Rows without a target give the known columns' future.

    The file is not stored, so the next one must hold these rows again.
    """
    return await slow(_forecast)(request.app.state.store, await finding.of_job(request, job_id), format, file, options)


@router.post("/models/{name}/forecast", dependencies=[UPLOAD], **_TABLE)
async def forecast_from_file_by_name(
    request: Request,
    name: ModelName,
    file: TableFile,
    format: Format = "csv",
    version: VersionQuery = LIVE,
    options: Options = None,
) -> Response:
    """The same by a named model."""
    found = await finding.of_name(request, name, version)
    return await slow(_forecast)(request.app.state.store, found, format, file, options)


def _forecast(
    store: Store, found: finding.Found, format: TableFormat, file: TableFile | None = None, options: Options = None
) -> Response:
    version = found.version
    headers = {"Foldwise-Version": str(version.number)} if version else {}

    def write(path: Path) -> None:
        model = as_forecaster(found.model)
        leave_api_if(model.description.rows > MOST_NUMBERS)
        if file is not None:
            with uploaded_cells(store, file.file, model.expected_history, options) as cells:
                model, notices = model.with_history(cells)
            headers["Foldwise-Notices"] = answers.notices_header(notices)
        write_table(model.forecast(), format, path)

    name = f"{version.name}-{version.number}" if version else found.job_id
    return send_once(store, write, f"{name}-forecast.{format}", TABLE_TYPES[format], headers)
