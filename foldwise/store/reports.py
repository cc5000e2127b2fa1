"""A stored job, as its report needs it."""

from foldwise.report.headline import Tested
from foldwise.report.reported_job import JobDetails, ReportedJob
from foldwise.store import Store, datasets, evaluations, jobs, models, stored_jobs
from foldwise.store.errors import NotFound

_MOST_TESTS = 1_000


def reported_job(store: Store, owner: str, job_id: str) -> ReportedJob:
    """An owner's job, which must have succeeded."""
    models.succeeded_job(store, owner, job_id)
    job, tests = jobs.get_job(store, owner, job_id), evaluations.list_evaluations(store, owner, job_id, _MOST_TESTS)
    names = {each: dataset_name(store, owner, each) for each in {test.dataset_id for test in tests.items}}
    details = JobDetails(
        dataset=dataset_name(store, owner, job.dataset_id),
        job_id=job.id,
        name=job.spec.name,
        ended_at=job.ended_at,
        notices=job.notices,
        tests=[Tested(names[test.dataset_id], test) for test in tests.items],
        prior_candidates=job.prior_candidates,
    )
    finished = stored_jobs.finished_job(store, job_id)
    return ReportedJob(finished.job_data, finished.conclusion, finished.history, details)


def dataset_name(store: Store, owner: str, dataset_id: str) -> str:
    """A dataset's name, or words in its place, since a test outlives its dataset."""
    try:
        return datasets.dataset_row(store, owner, dataset_id).name
    except NotFound:
        return "a deleted dataset"
