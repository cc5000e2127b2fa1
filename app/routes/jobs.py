"""Submitting jobs and following them."""

from collections.abc import AsyncIterator
from contextlib import aclosing, suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic import AwareDatetime, Json

from foldwise.candidates.description import describe_learners
from foldwise.schemas.api import DryRun, Job, JobSpec, JobState, JobStatus, Page, UploadSpec, WebhookSecret
from foldwise.schemas.retraining import ComparisonRequest, JobComparison
from foldwise.schemas.workbench import LearnerInfo
from foldwise.store import evaluations, jobs, owners
from foldwise.store.errors import NotFound, Unavailable
from foldwise.store.idempotency import Origin

from ..forms import UPLOAD
from ..json_bodies import JsonRoute
from ..parameters import (
    Cursor,
    IdempotencyKey,
    JobId,
    Limit,
    Options,
    Owner,
    TableFile,
    TheStore,
    TheWatcher,
    Wait,
    json_field,
    origin_of_upload,
    page_of,
    position,
    upload_of,
)
from ..problems import problems
from ..threads import slow

router = APIRouter(prefix="/v1", tags=["Jobs"], route_class=JsonRoute)

SpecField = Annotated[
    Json[UploadSpec],
    *json_field(
        UploadSpec,
        "The spec, as JSON: see the schema `UploadSpec`. Only `target` is required.",
        '{"target": "y", "effort": "quick"}',
    ),
]


def _owned_job(store: TheStore, owner: Owner, job_id: JobId) -> Job:
    return jobs.get_job(store, owner, job_id)


OwnedJob = Annotated[Job, Depends(_owned_job)]


async def _accepted(request: Request, response: Response, job: Job, wait: float) -> Job:
    request.state.job_id = job.id
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    watcher: TheWatcher = request.app.state.watcher
    return await watcher.outcome(request.state.owner, job, wait)


@router.post("/jobs/upload", status_code=202, responses=problems(400, 404, 413), dependencies=[UPLOAD])
async def upload_and_submit_job(
    store: TheStore,
    owner: Owner,
    request: Request,
    response: Response,
    file: TableFile,
    spec: SpecField,
    options: Options = None,
    wait: Wait = 0,
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """Upload a table and start a job on it, in one call. If either is refused, neither is stored."""
    upload = upload_of(file, options)
    origin = await origin_of_upload(owner, idempotency_key, upload, spec.model_dump(mode="json", exclude_unset=True))
    return await _accepted(request, response, await slow(jobs.submit_with_upload)(store, origin, upload, spec), wait)


@router.post("/jobs", status_code=202, responses=problems(400, 404, 413))
async def submit_job(
    store: TheStore,
    owner: Owner,
    request: Request,
    response: Response,
    spec: JobSpec,
    wait: Wait = 0,
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """Start a job on a stored dataset. A spec that cannot run on it is refused now."""
    origin = Origin.of(owner, idempotency_key, spec.model_dump(mode="json", exclude_unset=True))
    return await _accepted(request, response, await slow(jobs.submit_job)(store, origin, spec), wait)


@router.post("/jobs/{job_id}/rerun", status_code=202, responses=problems(400, 404, 413), dependencies=[UPLOAD])
async def rerun_job(
    store: TheStore,
    owner: Owner,
    request: Request,
    response: Response,
    job_id: JobId,
    file: TableFile,
    options: Options = None,
    wait: Wait = 0,
    idempotency_key: IdempotencyKey = None,
) -> Job:
    """Repeat a job on a new file, with the same spec, reading options and column types. See `rerun` for the drift."""
    upload = upload_of(file, options)
    origin = await origin_of_upload(owner, idempotency_key, upload, job_id)
    return await _accepted(request, response, await slow(jobs.rerun_job)(store, origin, job_id, upload), wait)


@router.post("/comparisons", responses=problems(400, 404, 409, 413))
@slow
def compare_jobs(
    store: TheStore, owner: Owner, body: ComparisonRequest, idempotency_key: IdempotencyKey = None
) -> JobComparison:
    """Whether one job's model is better than another's, on a test set or on the rows that both held out."""
    return evaluations.compare_jobs(store, Origin.of(owner, idempotency_key, body.model_dump()), body)


@router.post("/jobs/dry-run", responses=problems(400, 404, 413))
@slow
def dry_run_job(store: TheStore, owner: Owner, spec: JobSpec) -> DryRun:
    """See what a spec would do: its candidates, splits, fits, solvers and a rough time. Nothing is stored."""
    return jobs.preview_job(store, owner, spec)


@router.get("/jobs")
@slow
def list_jobs(
    store: TheStore,
    owner: Owner,
    status: Annotated[list[JobStatus] | None, Query(description="Only jobs with one of these statuses.")] = None,
    dataset_id: Annotated[str | None, Query(description="Only jobs on this dataset.")] = None,
    name: Annotated[str | None, Query(description="Only jobs with exactly this `name` in their spec.")] = None,
    created_after: Annotated[AwareDatetime | None, Query(description="Only later jobs. Give a time zone.")] = None,
    created_before: Annotated[AwareDatetime | None, Query(description="Only earlier jobs. Give a time zone.")] = None,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> Page[Job]:
    """Your jobs, newest first."""
    return jobs.list_jobs(
        store,
        owner,
        limit,
        position(cursor),
        statuses=status or (),
        dataset_id=dataset_id,
        name=name,
        created_after=created_after,
        created_before=created_before,
    )


@router.get("/jobs/{job_id}", responses=problems(404))
async def get_job(watcher: TheWatcher, owner: Owner, job: OwnedJob, wait: Wait = 0) -> Job:
    """A job's progress and, once it has succeeded, its result."""
    return await watcher.outcome(owner, job, wait)


@router.get("/jobs/{job_id}/events", response_class=EventSourceResponse, responses=problems(404))
async def follow_job(
    store: TheStore, watcher: TheWatcher, owner: Owner, job: OwnedJob
) -> AsyncIterator[ServerSentEvent]:
    """Server-sent events: `progress` with `{status, progress}` now and at each change, then `end` with the job."""
    state = JobState(status=job.status, progress=job.progress)
    yield ServerSentEvent(event="progress", data=state)
    async with aclosing(watcher.changes(job)) as changes:
        async for state in changes:
            yield ServerSentEvent(event="progress", data=state)
    # A stream that closes without `end` tells its reader to connect again.
    with suppress(NotFound, Unavailable):
        if state.ended:
            yield ServerSentEvent(event="end", data=await run_in_threadpool(jobs.get_job, store, owner, job.id))


@router.post("/jobs/{job_id}/stop", responses=problems(404))
async def stop_job(store: TheStore, watcher: TheWatcher, owner: Owner, job_id: JobId, wait: Wait = 0) -> Job:
    """End a job's search now, and keep its best: it fits the model from the finished candidates, and succeeds."""
    return await watcher.outcome(owner, await run_in_threadpool(jobs.stop_job, store, owner, job_id), wait)


@router.post("/jobs/{job_id}/cancel", responses=problems(404))
def cancel_job(store: TheStore, owner: Owner, job_id: JobId) -> Job:
    """End a job with no result. Its leaderboard so far stays readable. A job that has ended stays as it is."""
    return jobs.cancel_job(store, owner, job_id)


@router.delete("/jobs/{job_id}", status_code=204, responses=problems(404))
def delete_job(store: TheStore, owner: Owner, job_id: JobId) -> None:
    """Delete a job with its results and model, stopping it if it runs. Its dataset remains."""
    jobs.delete_job(store, owner, job_id)


@router.get("/learners")
def list_learners(limit: Limit = 100, cursor: Cursor = None) -> Page[LearnerInfo]:
    """The learners that a spec can name, with their parameters."""
    learners = describe_learners()
    return page_of(learners, limit, cursor)


@router.get("/webhook-secret")
def get_webhook_secret(store: TheStore, owner: Owner, response: Response) -> WebhookSecret:
    """The secret with which the webhooks of your jobs are signed."""
    response.headers["Cache-Control"] = "no-store"
    return WebhookSecret(secret=owners.webhook_secret(store, owner))
