"""What a job found, and all that it takes to check it."""

import math
from collections.abc import Callable
from typing import Annotated, Literal

import pyarrow as pa
from fastapi import APIRouter, Query, Response

from foldwise.analysis.out_of_fold import compare, g_held_out_table, held_out_table, threshold_curve
from foldwise.analysis.segments.errors import segments_of
from foldwise.analysis.timeline import timeline
from foldwise.execution.units import History
from foldwise.export.tables import TableFormat, leaderboard_table, write_table
from foldwise.model.recipe import ModelRecipe
from foldwise.planning.job_data import JobData
from foldwise.schemas.api import CandidateDetail, Page
from foldwise.schemas.decisions import ThresholdPoint
from foldwise.schemas.results import BestSoFar, Candidate, Comparison
from foldwise.schemas.segments import Segments
from foldwise.schemas.splits import HeldBackRows, Split
from foldwise.store import Store, stored_jobs
from foldwise.store.errors import NotFound
from foldwise.store.files.artifacts import JobArtifacts
from foldwise.store.jobs import get_job
from foldwise.store.models import succeeded_job

from ..downloads import CSV, PARQUET, TABLE_TYPES, Send, Sender, file_responses
from ..parameters import Cursor, Index, JobId, Limit, Owner, TheStore, page_of
from ..problems import problems
from ..threads import slow

router = APIRouter(prefix="/v1/jobs/{job_id}", tags=["Results"])

ListFormat = Annotated[
    Literal["json", "csv", "parquet"], Query(description="`csv` and `parquet` give the whole list as one table.")
]
FileFormat = Annotated[TableFormat, Query(description="The file's format.")]
_TABLES = file_responses(CSV, PARQUET)
# A page of splits stops near this many row numbers, whatever `limit` says.
_ROWS_A_PAGE = 2_000_000


@router.get("/candidates", response_model=Page[Candidate], responses=_TABLES | problems(404))
@slow
def list_candidates(
    store: TheStore,
    owner: Owner,
    send: Send,
    job_id: JobId,
    format: ListFormat = "json",
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[Candidate] | Response:
    """The leaderboard, best first. While the job runs it shows the standings so far, whose order may change."""
    job = get_job(store, owner, job_id)
    candidates = stored_jobs.leaderboard(store, job_id)
    if format == "json":
        return page_of(candidates, limit, cursor)
    stage = f"{job.status}-{job.progress.done}"
    return _table(send, job_id, "candidates", format, lambda: leaderboard_table(candidates), stage)


@router.get("/candidates/{index}", responses=problems(404))
@slow
def get_candidate(store: TheStore, owner: Owner, job_id: JobId, index: Index) -> CandidateDetail:
    """One candidate, with its error on each split."""
    get_job(store, owner, job_id)
    conclusion = stored_jobs.conclusion_of(store, job_id)
    candidate = _candidate(conclusion.candidates if conclusion else stored_jobs.leaderboard(store, job_id), index)
    errors = None
    if conclusion and conclusion.fold_errors:
        row = JobArtifacts(store, job_id).load_array(conclusion.fold_errors)[index]
        errors = [error if math.isfinite(error) else None for error in row.tolist()]
    return CandidateDetail(**dict(candidate), fold_errors=errors)


@router.get("/candidates/{index}/held-out", response_class=Response, responses=_TABLES | problems(404, 409))
@slow
def download_held_out_predictions(
    store: TheStore, owner: Owner, send: Send, job_id: JobId, index: Index, format: FileFormat = "csv"
) -> Response:
    """A candidate's prediction for each row while that row was held out, from which its validation error comes."""
    _require_candidates(store, owner, job_id, index)

    def table() -> pa.Table:
        return held_out_table(stored_jobs.job_data_of(store, job_id), stored_jobs.history_of(store, job_id), index)

    return _table(send, job_id, f"held-out-{index}", format, table)


@router.get("/held-out", response_class=Response, responses=_TABLES | problems(404, 409))
@slow
def download_held_out_predictions_of_g(
    store: TheStore, owner: Owner, send: Send, job_id: JobId, format: FileFormat = "csv"
) -> Response:
    """The held-out predictions of the model's members, averaged, calibrated and thresholded as the model does."""
    succeeded_job(store, owner, job_id)
    return _table(send, job_id, "held-out-g", format, lambda: g_held_out_table(*_finished(store, job_id)))


@router.get("/thresholds", responses=problems(404, 409))
@slow
def list_thresholds(
    store: TheStore, owner: Owner, job_id: JobId, limit: Limit = 300, cursor: Cursor = None
) -> Page[ThresholdPoint]:
    """For two classes: the model's held-out error, precision and recall by threshold, highest first."""
    succeeded_job(store, owner, job_id)
    points = threshold_curve(*_finished(store, job_id))
    return page_of(points, limit, cursor)


@router.get("/segments", responses=problems(404, 409))
@slow
def list_segments(
    store: TheStore,
    owner: Owner,
    job_id: JobId,
    column: Annotated[str, Query(description="Any column of the job's dataset, a feature or not.")],
) -> Segments:
    """The model's held-out error, its interval and the share of rows flagged, for each value or range of a column."""
    succeeded_job(store, owner, job_id)
    return segments_of(*_finished(store, job_id), column)


@router.get("/timeline", responses=problems(404))
@slow
def get_timeline(
    store: TheStore, owner: Owner, job_id: JobId, limit: Limit = 100, cursor: Cursor = None
) -> Page[BestSoFar]:
    """The best error over time: each moment at which the lowest validation error fell, also while the job runs."""
    get_job(store, owner, job_id)
    candidates = stored_jobs.leaderboard(store, job_id)
    points = timeline(candidates, stored_jobs.history_of(store, job_id))
    return page_of(points, limit, cursor)


@router.get("/comparison", responses=problems(404, 409))
@slow
def compare_candidates(
    store: TheStore,
    owner: Owner,
    job_id: JobId,
    first: Annotated[int, Query(ge=0, description="One candidate's `index`.")],
    second: Annotated[int, Query(ge=0, description="The other's.")],
) -> Comparison:
    """Whether two candidates really differ: their difference on the same held-out rows, with a 95% interval."""
    _require_candidates(store, owner, job_id, first, second)
    job = stored_jobs.finished_job(store, job_id)
    return compare(job.job_data, job.history, job.conclusion, first, second)


@router.get("/splits", response_model=Page[Split], responses=_TABLES | problems(404))
@slow
def list_splits(
    store: TheStore,
    owner: Owner,
    send: Send,
    job_id: JobId,
    format: ListFormat = "json",
    limit: Limit = 100,
    cursor: Cursor = None,
) -> Page[Split] | Response:
    """The rows of each split, counted from 0. As a table: a fold number for each row and repeat."""
    get_job(store, owner, job_id)
    job_data = stored_jobs.job_data_of(store, job_id)
    if format != "json":
        return _table(send, job_id, "splits", format, job_data.fold_table)
    last = job_data.describe_split(len(job_data.splits) - 1)
    fitting = _ROWS_A_PAGE // (len(last.validation) + len(last.train or ()))
    numbers = page_of(range(len(job_data.splits)), min(limit, max(fitting, 1)), cursor)
    return Page(items=list(map(job_data.describe_split, numbers.items)), next_cursor=numbers.next_cursor)


@router.get("/test-rows", responses=problems(404))
@slow
def get_test_rows(store: TheStore, owner: Owner, job_id: JobId) -> HeldBackRows:
    """The rows that the spec's `test` keeps out of every choice, counted from 0. Without a `test` there are none."""
    get_job(store, owner, job_id)
    return HeldBackRows(rows=stored_jobs.job_data_of(store, job_id).test_rows.tolist())


def _require_candidates(store: Store, owner: str, job_id: str, *indexes: int) -> None:
    succeeded_job(store, owner, job_id)
    candidates = stored_jobs.leaderboard(store, job_id)
    for index in indexes:
        _candidate(candidates, index)


def _candidate(candidates: list[Candidate], index: int) -> Candidate:
    for candidate in candidates:
        if candidate.index == index:
            return candidate
    raise NotFound("candidate with the index", index)


def _finished(store: Store, job_id: str) -> tuple[JobData, History, ModelRecipe]:
    job = stored_jobs.finished_job(store, job_id)
    return job.job_data, job.history, job.conclusion.recipe


def _table(
    send: Sender, job_id: str, what: str, format: TableFormat, table: Callable[[], pa.Table], stage: str = ""
) -> Response:
    key, name = f"jobs/{job_id}/{what}{stage}.{format}", f"{job_id}-{what}.{format}"
    return send.derived(key, lambda path: write_table(table(), format, path), name, TABLE_TYPES[format])
