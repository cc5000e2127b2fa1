"""Forecasts by a job's model or by a named one."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from foldwise.export.tables import TableFormat
from foldwise.schemas.models import LIVE

from ..forms import UPLOAD
from ..parameters import JobId, ModelName, Options, TableFile, VersionQuery
from ..problems import problems
from ..serving import answers, finding
from ..threads import slow

router = APIRouter(prefix="/v1", tags=["Predictions"], responses=problems(404))

Format = Annotated[TableFormat, Query(description="The answer's format.")]


@router.get("/jobs/{job_id}/forecast", **answers.TABLE_ROUTE)
async def get_forecast(request: Request, job_id: JobId, format: Format = "csv") -> Response:
    """A row for each series and period ahead: its columns, the time, `prediction`, and any `low` and `high`."""
    return await _forecast(request, await finding.of_job(request, job_id), format)


@router.get("/models/{name}/forecast", **answers.TABLE_ROUTE)
async def get_forecast_by_name(
    request: Request, name: ModelName, format: Format = "csv", version: VersionQuery = LIVE
) -> Response:
    """A named model's forecast: a row for each series and period ahead."""
    return await _forecast(request, await finding.of_name(request, name, version), format)


@router.post("/jobs/{job_id}/forecast", dependencies=[UPLOAD], **answers.TABLE_ROUTE)
async def forecast_from_file(
    request: Request, job_id: JobId, file: TableFile, format: Format = "csv", options: Options = None
) -> Response:
    """The forecast from newer history, with no new search. Rows without a target give the known columns' future.

    The file is not stored, so the next one must hold these rows again.
    """
    return await _forecast(request, await finding.of_job(request, job_id), format, file, options)


@router.post("/models/{name}/forecast", dependencies=[UPLOAD], **answers.TABLE_ROUTE)
async def forecast_from_file_by_name(
    request: Request,
    name: ModelName,
    file: TableFile,
    format: Format = "csv",
    version: VersionQuery = LIVE,
    options: Options = None,
) -> Response:
    """A named model's forecast from newer history, with no new search."""
    found = await finding.of_name(request, name, version)
    return await _forecast(request, found, format, file, options)


async def _forecast(
    request: Request, found: finding.Found, format: TableFormat, file: TableFile | None = None, options: Options = None
) -> Response:
    with request.app.state.monitor.watching(found) as note:
        return await slow(answers.of_forecast)(
            request.app.state.store, found, file.file if file else None, options, format, note
        )
