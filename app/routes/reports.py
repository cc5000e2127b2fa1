"""Pages for people: a job's report, and the list of jobs."""

from contextlib import suppress

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from foldwise.report.formatting import METRIC_WORDS
from foldwise.report.templating import CONTENT_POLICY, render
from foldwise.schemas.api import Job
from foldwise.search.step import Conclusion
from foldwise.store import Store, datasets, evaluations, jobs, models, stored_jobs
from foldwise.store.errors import Conflict, NotFound, Rebuilding
from foldwise.store.files.artifacts import JobArtifacts

from ..parameters import Cursor, JobId, Owner, TheStore, position
from ..problems import problems
from ..threads import slow

router = APIRouter(tags=["Results"], default_response_class=HTMLResponse)

_JOBS_A_PAGE = 50
_MOST_TESTS = 6


@router.get("/v1/jobs/{job_id}/report", responses=problems(404))
@slow
def get_report(store: TheStore, owner: Owner, job_id: JobId) -> HTMLResponse:
    """The answer in plain words, with plots: one page that needs no other file, to save, print or forward.

    Swagger UI shows only its source, so open the request URL in a tab, or follow its link in [your jobs](./).
    Until the job succeeds, the page shows its progress or why it failed.
    """
    job = jobs.get_job(store, owner, job_id)
    if job.status == "succeeded" and (conclusion := stored_jobs.conclusion_of(store, job_id)):
        return _page(_report(store, owner, job, conclusion))
    candidates = [each for each in stored_jobs.leaderboard(store, job_id) if each.e_cv is not None or each.error]
    dataset, words = _dataset_name(store, owner, job.dataset_id), METRIC_WORDS[str(job.spec.metric)]
    return _page(render("unfinished.html", job=job, dataset=dataset, candidates=candidates, words=words))


@router.get("/")
def list_reports(store: TheStore, owner: Owner, cursor: Cursor = None) -> HTMLResponse:
    """A page of your jobs, newest first, with links to their reports. A browser asks for the key as a password."""
    page = jobs.list_jobs(store, owner, _JOBS_A_PAGE, position(cursor))
    names = {each: _dataset_name(store, owner, each) for each in {job.dataset_id for job in page.items}}
    return _page(
        render("jobs.html", jobs=page.items, datasets=names, next_cursor=page.next_cursor, metric_words=METRIC_WORDS)
    )


def _report(store: Store, owner: str, job: Job, conclusion: Conclusion) -> str:
    # matplotlib takes half a second and some memory to load, which a service that draws nothing need not spend.
    from foldwise.report.page import JobDetails, Tested, render_report

    model = None
    with suppress(Rebuilding, Conflict):
        model = models.load_model(store, owner, job.id)
    tests = evaluations.list_evaluations(store, owner, job.id, _MOST_TESTS).items
    context = JobDetails(
        dataset=_dataset_name(store, owner, job.dataset_id),
        job_id=job.id,
        ended_at=job.ended_at,
        notices=job.notices,
        tests=[Tested(_dataset_name(store, owner, test.dataset_id), test) for test in tests],
        prior_candidates=job.prior_candidates,
    )
    history = stored_jobs.history_of(store, JobArtifacts(store, job.id))
    return render_report(stored_jobs.job_data_of(store, job.id), conclusion, history, model, context)


def _dataset_name(store: Store, owner: str, dataset_id: str) -> str:
    try:
        return datasets.dataset_row(store, owner, dataset_id).name
    except NotFound:
        return "a deleted dataset"


def _page(html: str) -> HTMLResponse:
    policy = f"{CONTENT_POLICY}; frame-ancestors 'none'"
    return HTMLResponse(html, headers={"Content-Security-Policy": policy, "Cache-Control": "no-store"})
