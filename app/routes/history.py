"""Finding jobs and datasets again: searching, sorting and renaming."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import AwareDatetime

from foldwise.schemas.api import Dataset, Job, JobStatus
from foldwise.schemas.workbench import CountedPage, DatasetOrder, DatasetSummary, JobOrder, JobSummary, NewName
from foldwise.store import datasets, history, jobs

from ..json_bodies import JsonRoute
from ..parameters import Cursor, DatasetId, JobId, Limit, Owner, TheStore, position
from ..problems import problems
from ..threads import slow

router = APIRouter(prefix="/v1", tags=["Workbench"], route_class=JsonRoute)

Search = Annotated[str, Query(max_length=200, description="Only items that have all of these words, in any case.")]
After = Annotated[AwareDatetime | None, Query(description="Only later items. Give a time zone.")]
Before = Annotated[AwareDatetime | None, Query(description="Only earlier items. Give a time zone.")]


@router.get("/history/jobs")
@slow
def search_jobs(
    store: TheStore,
    owner: Owner,
    search: Search = "",
    order: Annotated[JobOrder, Query(description="`error` sorts by `e_out` within each metric.")] = "newest",
    status: Annotated[list[JobStatus] | None, Query(description="Only jobs with one of these statuses.")] = None,
    dataset_id: Annotated[str | None, Query(description="Only jobs on this dataset.")] = None,
    created_after: After = None,
    created_before: Before = None,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> CountedPage[JobSummary]:
    """Your jobs in brief, with their warnings and soundest tests.

    The search looks in a job's name, target and best learner, its dataset's name, and the start of its ID.
    """
    start, statuses = position(cursor) or 0, status or ()
    period = {"created_after": created_after, "created_before": created_before}
    return history.job_history(
        store, owner, limit, start, search=search, order=order, statuses=statuses, dataset_id=dataset_id, **period
    )


@router.get("/history/datasets")
@slow
def search_datasets(
    store: TheStore,
    owner: Owner,
    search: Search = "",
    order: Annotated[DatasetOrder, Query(description="`size` puts the largest first.")] = "newest",
    created_after: After = None,
    created_before: Before = None,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> CountedPage[DatasetSummary]:
    """Your datasets in brief. The search looks in their names, and the start of their IDs."""
    period = {"created_after": created_after, "created_before": created_before}
    return history.dataset_history(store, owner, limit, position(cursor) or 0, search=search, order=order, **period)


@router.get("/jobs/{job_id}/given-spec", responses=problems(404))
def get_given_spec(store: TheStore, owner: Owner, job_id: JobId) -> dict[str, Any]:
    """A job's spec as it was given, with nothing filled in. Start from this to run the job again with changes."""
    return history.given_spec(store, owner, job_id)


@router.post("/jobs/{job_id}/rename", responses=problems(400, 404, 413))
def rename_job(store: TheStore, owner: Owner, job_id: JobId, body: NewName) -> Job:
    """Change the `name` in a job's spec."""
    history.rename_job(store, owner, job_id, body.name)
    return jobs.get_job(store, owner, job_id)


@router.post("/datasets/{dataset_id}/rename", responses=problems(400, 404, 409, 413))
def rename_dataset(store: TheStore, owner: Owner, dataset_id: DatasetId, body: NewName) -> Dataset:
    """Change a dataset's `name`."""
    history.rename_dataset(store, owner, dataset_id, body.name)
    return datasets.get_dataset(store, owner, dataset_id)
