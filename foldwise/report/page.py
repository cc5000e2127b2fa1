"""The report of a job that has succeeded: one HTML page that needs no other file."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sklearn.pipeline import Pipeline

from foldwise.analysis.out_of_fold import held_out_table
from foldwise.execution.units import History
from foldwise.planning.job_data import JobData
from foldwise.report.formatting import METRIC_WORDS
from foldwise.report.importances import Importances, reliance
from foldwise.report.plots.estimates import Tested, diagnostic_plots, estimates_plot
from foldwise.report.plots.leaderboard import Standings, by_rank, leaderboard_plots
from foldwise.report.plots.parameters import parameter_plots
from foldwise.report.sections.held_out import held_out_section
from foldwise.report.sections.notices import notices_of_test, worries
from foldwise.report.sections.provenance import column_rows, reading_facts, split_facts
from foldwise.report.templating import render
from foldwise.report.verdict import evaluation_verdict, verdict
from foldwise.schemas.notices import Notice
from foldwise.search.step import Conclusion

__all__ = ["JobDetails", "Tested", "render_report"]

_NO_MODEL = "It was made by another version of scikit-learn, and can be looked into once it has been fitted again."


@dataclass(frozen=True)
class JobDetails:
    """What the engine does not know of a job."""

    dataset: str
    """The dataset's name."""
    job_id: str | None = None
    ended_at: datetime | None = None
    """In UTC."""
    notices: Sequence[Notice] = ()
    """Any beyond those of the conclusion."""
    tests: Sequence[Tested] = ()
    """Newest first."""
    prior_candidates: int = 0
    """How many candidates earlier jobs tried on the same content."""


def render_report(
    job_data: JobData, conclusion: Conclusion, history: History, model: Pipeline | None, context: JobDetails
) -> str:
    """`model` is g; without it the page lacks only what g relies on."""
    result, spec, profile = conclusion.result, job_data.plan.spec, job_data.table.profile
    standings = Standings.of(result, conclusion.candidates)
    held_out = held_out_section(job_data.plan, held_out_table(job_data, history, result.best.index))
    test = context.tests[0] if context.tests else None
    notices = [*conclusion.notices, *context.notices, *(notices_of_test(test.evaluation, result.e_out) if test else ())]
    return render(
        "report.html",
        context=context,
        spec=spec,
        result=result,
        profile=profile,
        words=METRIC_WORDS[result.metric],
        verdict=verdict(result, spec),
        test=test and test.evaluation,
        test_verdict=test and evaluation_verdict(test.evaluation, result.metric, test.dataset),
        worries=worries(notices),
        pools_folds=len(job_data.splits) > 1 and not job_data.metric.is_mean and result.metric != "roc_auc",
        estimates=estimates_plot(result, context.tests),
        candidates=by_rank(conclusion.candidates),
        leaderboard=leaderboard_plots(standings),
        parameters=parameter_plots(standings),
        held_out=held_out,
        diagnostics=diagnostic_plots(result),
        reliance=reliance(job_data, model, result.best.params, held_out.rows) if model else Importances([], _NO_MODEL),
        reading=reading_facts(profile),
        columns=column_rows(job_data),
        splits=split_facts(job_data),
        spec_text=_spec_text(spec.model_dump(mode="json", by_alias=True)),
    )


def _spec_text(spec: dict[str, object]) -> str:
    """JSON with a line for each key and each block."""

    def line(key: str, value: object) -> str:
        if key == "candidates" and isinstance(value, list):
            return '  "candidates": [\n' + ",\n".join(f"    {json.dumps(block)}" for block in value) + "\n  ]"
        return f'  "{key}": {json.dumps(value, ensure_ascii=False)}'

    return "{\n" + ",\n".join(line(key, value) for key, value in spec.items() if value is not None) + "\n}"
