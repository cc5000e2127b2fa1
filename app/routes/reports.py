"""A job's report, as a page and as data."""

from contextlib import suppress
from typing import Annotated, assert_never

from fastapi import APIRouter, Path, Query
from fastapi.responses import HTMLResponse

from foldwise.analysis.segments.errors import segments_of
from foldwise.model.coefficients import coefficients_of
from foldwise.report import tables
from foldwise.report.formatting import METRIC_WORDS
from foldwise.report.sections.answer import answer_section, tests_section
from foldwise.report.sections.decisions import decisions_section
from foldwise.report.sections.estimates import estimates_section
from foldwise.report.sections.held_out import held_out_section
from foldwise.report.sections.model import model_section
from foldwise.report.sections.parameters import parameters_section
from foldwise.report.sections.provenance import data_section
from foldwise.report.sections.search import search_section
from foldwise.report.sections.segments import segments_section
from foldwise.report.templating import render
from foldwise.schemas.api import Job
from foldwise.schemas.report import (
    AnswerSection,
    Chart,
    ChartedSection,
    DataSection,
    DecisionsSection,
    Estimate,
    HeldOutSection,
    ModelSection,
    ReportedTest,
    SearchSection,
    VariedKey,
)
from foldwise.schemas.segments import SegmentsSection
from foldwise.schemas.written_tables import TableName, WrittenTable
from foldwise.store import Store, jobs, models, stored_jobs
from foldwise.store.errors import Conflict, Rebuilding
from foldwise.store.reasons import stored_reasons
from foldwise.store.reports import dataset_name, reported_job

from ..pages import page
from ..parameters import Cursor, JobId, Limit, Owner, TheStore, page_of
from ..problems import problems
from ..threads import slow

router = APIRouter(tags=["Results"])
_MOST_CANDIDATES = 500


@router.get("/v1/jobs/{job_id}/report", response_class=HTMLResponse, responses=problems(404))
@slow
def get_report(store: TheStore, owner: Owner, job_id: JobId) -> HTMLResponse:
    """The answer in plain words, with plots: one page that needs no other file, to save, print or forward.

    Swagger UI shows only its source, so open the request URL in a tab, or download it in [the workbench](./).
    Until the job succeeds, the page shows its progress or why it failed.
    """
    job = jobs.get_job(store, owner, job_id)
    if job.status == "succeeded":
        return page(_report(store, owner, job_id))
    candidates = _leaderboard(store, job, _MOST_CANDIDATES)
    dataset, words = dataset_name(store, owner, job.dataset_id), METRIC_WORDS[str(job.spec.metric)]
    return page(render("unfinished.html", job=job, dataset=dataset, candidates=candidates, words=words))


@router.get("/v1/jobs/{job_id}/report/answer", responses=problems(404, 409))
@slow
def get_report_answer(store: TheStore, owner: Owner, job_id: JobId) -> AnswerSection:
    """The report's answer as data: the verdict in plain words, its figures, and what casts doubt on them."""
    job = reported_job(store, owner, job_id)
    return answer_section(job, held_out_section(job))


@router.get("/v1/jobs/{job_id}/report/estimates", responses=problems(404, 409))
@slow
def get_report_estimates(store: TheStore, owner: Owner, job_id: JobId) -> list[Estimate]:
    """The training, validation and expected errors and the tests, from the most flattering to the most trustworthy."""
    return estimates_section(reported_job(store, owner, job_id))


@router.get("/v1/jobs/{job_id}/report/tests", responses=problems(404, 409))
@slow
def get_report_tests(store: TheStore, owner: Owner, job_id: JobId) -> list[ReportedTest]:
    """The model's tests in plain words, the soundest first."""
    return tests_section(reported_job(store, owner, job_id))


@router.get("/v1/jobs/{job_id}/report/charts/{section}", responses=problems(404, 409))
@slow
def get_report_charts(
    store: TheStore, owner: Owner, job_id: JobId, section: Annotated[ChartedSection, Path(description="Whose charts.")]
) -> list[Chart]:
    """A section's charts as SVG. Those of `reasons` are there once `/reasons` has answered."""
    from foldwise.report.charts import charts_of  # It loads matplotlib.

    job = reported_job(store, owner, job_id)
    model = models.model_of(store, owner, job_id) if section == "forecast" and job.spec.forecast else None
    return charts_of(job, section, stored_reasons(store, job_id) if section == "reasons" else None, model)


@router.get("/v1/jobs/{job_id}/report/leaderboard", responses=problems(404))
@slow
def get_report_leaderboard(
    store: TheStore, owner: Owner, job_id: JobId, limit: Limit = 100, cursor: Cursor = None
) -> WrittenTable:
    """The candidates that have been tried, written for people, also while the job runs."""
    return _leaderboard(store, jobs.get_job(store, owner, job_id), limit, cursor)


@router.get("/v1/jobs/{job_id}/report/tables/{table}", responses=problems(404, 409))
@slow
def get_report_table(
    store: TheStore,
    owner: Owner,
    job_id: JobId,
    table: Annotated[TableName, Path(description="Which table.")],
    column: Annotated[
        str | None, Query(description="For `segments`, this column's. Without it, the worse ones of all columns.")
    ] = None,
) -> WrittenTable | None:
    """A table written for people; null where the job has none. `importances` is there once `/reasons` has answered."""
    job = reported_job(store, owner, job_id)
    words = METRIC_WORDS[job.result.metric]
    match table:
        case "members":
            return tables.member_table(search_section(job).members, words)
        case "classes":
            classes = held_out_section(job).classes
            return tables.class_table(classes.by_class) if classes else None
        case "segments" if column is not None:
            found = segments_of(job.job_data, job.history, job.conclusion.recipe, column)
            return tables.segment_table(found.items, job.spec)
        case "segments":
            section = segments_section(job)
            return tables.segment_table(section.worse, job.spec, section.summary)
        case "importances":
            reasons = stored_reasons(store, job_id)
            return tables.importance_table(reasons.importances, words) if reasons else None
        case "coefficients":
            coefficients = coefficients_of(models.model_of(store, owner, job_id))
            return tables.coefficient_table(coefficients) if coefficients else None
        case _:
            assert_never(table)


@router.get("/v1/jobs/{job_id}/report/decisions", responses=problems(404, 409))
@slow
def get_report_decisions(store: TheStore, owner: Owner, job_id: JobId) -> DecisionsSection:
    """The model's threshold, calibration and intervals in plain words, and its figures by the metrics in `also`."""
    return decisions_section(reported_job(store, owner, job_id))


@router.get("/v1/jobs/{job_id}/report/search", responses=problems(404, 409))
@slow
def get_report_search(store: TheStore, owner: Owner, job_id: JobId) -> SearchSection:
    """What was tried, learner by learner, and what the model is made of."""
    return search_section(reported_job(store, owner, job_id))


@router.get("/v1/jobs/{job_id}/report/parameters", responses=problems(404, 409))
@slow
def get_report_parameters(store: TheStore, owner: Owner, job_id: JobId) -> list[VariedKey]:
    """Each key that varied, with the candidates that had each of its values."""
    return parameters_section(reported_job(store, owner, job_id).conclusion.candidates)


@router.get("/v1/jobs/{job_id}/report/held-out", responses=problems(404, 409))
@slow
def get_report_held_out(store: TheStore, owner: Owner, job_id: JobId) -> HeldOutSection:
    """The held-out predictions summed up: the misses, or the confusion matrix, ROC and calibration."""
    return held_out_section(reported_job(store, owner, job_id))


@router.get("/v1/jobs/{job_id}/report/segments", responses=problems(404, 409))
@slow
def get_report_segments(store: TheStore, owner: Owner, job_id: JobId) -> SegmentsSection:
    """The segments, of all columns, in which the model is clearly worse, allowing for how many were looked at."""
    return segments_section(reported_job(store, owner, job_id))


@router.get("/v1/jobs/{job_id}/report/data", responses=problems(404, 409))
@slow
def get_report_data(store: TheStore, owner: Owner, job_id: JobId) -> DataSection:
    """How the file was read, how the rows were split, and each column's role."""
    return data_section(reported_job(store, owner, job_id).job_data)


@router.get("/v1/jobs/{job_id}/report/model", responses=problems(404, 409))
@slow
def get_report_model(store: TheStore, owner: Owner, job_id: JobId) -> ModelSection:
    """A linear model's weights. It needs no worker."""
    model = models.model_of(store, owner, job_id)
    return model_section(stored_jobs.job_data_of(store, job_id), model)


def _leaderboard(store: Store, job: Job, limit: int, cursor: str | None = None) -> WrittenTable:
    known = [
        each for each in stored_jobs.leaderboard(store, job.id) if each.e_cv is not None or each.status != "pending"
    ]
    shown, best = page_of(known, limit, cursor).items, job.result.best.index if job.result else None
    return tables.candidate_table(shown, len(known), METRIC_WORDS[str(job.spec.metric)], best)


def _report(store: Store, owner: str, job_id: str) -> str:
    # matplotlib takes half a second and some memory to load, which a service that draws nothing need not spend.
    from foldwise.report.page import render_report

    model = None
    with suppress(Rebuilding, Conflict):
        model = models.model_of(store, owner, job_id)
    job = reported_job(store, owner, job_id)
    return render_report(job.job_data, job.conclusion, job.history, model, job.details, stored_reasons(store, job_id))
