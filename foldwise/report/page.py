"""The report of a job that has succeeded: one HTML page that needs no other file."""

import json

from foldwise.analysis.conclusion import Conclusion
from foldwise.analysis.out_of_fold import threshold_curve
from foldwise.analysis.timeline import timeline
from foldwise.execution.units import History
from foldwise.model import Model
from foldwise.model.coefficients import coefficients_of
from foldwise.model.monotone import monotone_sentence
from foldwise.planning.job_data import JobData
from foldwise.report.charts import held_out_plots
from foldwise.report.formatting import METRIC_WORDS
from foldwise.report.plots.canvas import Plot
from foldwise.report.plots.estimates import diagnostic_plots, estimates_plot
from foldwise.report.plots.forecasts import forecast_plots
from foldwise.report.plots.leaderboard import Standings, leaderboard_plots
from foldwise.report.plots.model import model_plots
from foldwise.report.plots.parameters import parameter_plots
from foldwise.report.plots.search import search_plots
from foldwise.report.plots.thresholds import threshold_plots
from foldwise.report.reported_job import JobDetails, ReportedJob
from foldwise.report.sections.answer import answer_section
from foldwise.report.sections.decisions import decisions_section
from foldwise.report.sections.estimates import estimates_section
from foldwise.report.sections.held_out import held_out_section
from foldwise.report.sections.model import model_section
from foldwise.report.sections.parameters import by_rank, parameters_section
from foldwise.report.sections.provenance import data_section
from foldwise.report.sections.search import search_section
from foldwise.report.sections.segments import segments_section
from foldwise.report.tables import candidate_table, class_table, coefficient_table, member_table, segment_table
from foldwise.report.templating import render
from foldwise.schemas.reasons import Reasons

__all__ = ["JobDetails", "render_report"]

_MOST_CANDIDATES = 500
_NO_MODEL = "The model was made by other versions of its libraries. It can be looked into once it is fitted again."


def render_report(
    job_data: JobData,
    conclusion: Conclusion,
    history: History,
    g: Model | None,
    details: JobDetails,
    reasons: Reasons | None = None,
) -> str:
    """Without the model `g`, the page lacks only what it relies on. `reasons` are shown if they were measured."""
    job = ReportedJob(job_data, conclusion, history, details)
    model = model_section(job_data, g) if g else None
    result, spec = job.result, job.spec
    search, words = search_section(job), METRIC_WORDS[result.metric]
    standings, held_out = Standings.of(result, conclusion.candidates), held_out_section(job)
    ranked, segments = by_rank(conclusion.candidates), segments_section(job)
    coefficients = coefficients_of(g) if g else None
    return render(
        "report.html",
        details=details,
        name=details.name or spec.name,
        spec=spec,
        result=result,
        profile=job_data.table.profile,
        words=words,
        answer=answer_section(job, held_out),
        pools_folds=len(job_data.splits) > 1 and not job_data.metric.is_mean and result.metric != "roc_auc",
        estimates=estimates_plot(estimates_section(job), result),
        forecast_plots=forecast_plots(job, g),
        decisions=decisions_section(job),
        threshold_plots=_threshold_plots(job),
        search=search,
        search_plots=search_plots(search, timeline(conclusion.candidates, job.history), words) if spec.auto else [],
        candidates=candidate_table(ranked[:_MOST_CANDIDATES], len(ranked), words, result.best.index),
        members=member_table(search.members, words),
        leaderboard=leaderboard_plots(standings),
        # An automatic search changes many settings at once, so none of them can be judged alone.
        parameters=[] if spec.auto else parameter_plots(parameters_section(conclusion.candidates), standings),
        held_out=held_out,
        held_out_plots=held_out_plots(held_out, spec.target),
        classes=held_out.classes and class_table(held_out.classes.by_class),
        segments=segment_table(segments.worse, spec, segments.summary),
        diagnostics=diagnostic_plots(result),
        model_plots=model_plots(model, reasons, words),
        model_note="" if reasons and reasons.importances else model.note if model else _NO_MODEL,
        constraints=g and monotone_sentence(g.description),
        coefficients=coefficients and coefficient_table(coefficients),
        data=data_section(job_data),
        spec_text=_spec_text(spec.model_dump(mode="json", by_alias=True)),
    )


def _threshold_plots(job: ReportedJob) -> list[Plot]:
    if job.result.threshold is None:
        return []
    points = threshold_curve(job.job_data, job.history, job.conclusion.recipe)
    metric = job.result.metric if job.job_data.metric.needs == "predictions" else "cost"
    return threshold_plots(points, job.result.threshold, METRIC_WORDS[metric])


def _spec_text(spec: dict[str, object]) -> str:
    """JSON with a line for each key and each block."""

    def line(key: str, value: object) -> str:
        if key == "candidates" and isinstance(value, list):
            return '  "candidates": [\n' + ",\n".join(f"    {json.dumps(block)}" for block in value) + "\n  ]"
        return f'  "{key}": {json.dumps(value, ensure_ascii=False)}'

    return "{\n" + ",\n".join(line(key, value) for key, value in spec.items() if value is not None) + "\n}"
