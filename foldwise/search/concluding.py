"""A job's last step: assemble g from its fitted members, and say what to expect of it."""

from typing import Any

from foldwise.analysis.conclusion import Conclusion
from foldwise.analysis.error_estimate import assess
from foldwise.analysis.leaderboard import final_standings
from foldwise.analysis.ranking import Ranking
from foldwise.analysis.search_notices import cut_short_notices, search_notices
from foldwise.execution.final_fit import assemble_fits
from foldwise.execution.results import results_by_name
from foldwise.execution.units import History, Outcome
from foldwise.model.recipe import ModelRecipe
from foldwise.model.requirements import library_versions
from foldwise.planning.job_data import JobData
from foldwise.schemas.results import Result
from foldwise.search.strategies.registry import strategies_of


def conclude(
    job_data: JobData,
    history: History,
    ranking: Ranking,
    recipe: ModelRecipe,
    fits: list[Outcome],
    diagnostics: dict[str, Any],
    cut_short: bool,
) -> Conclusion:
    """`fits` are those of the recipe's members, and `diagnostics` are further fields of the result."""
    baseline = results_by_name(job_data, history)("baseline")
    g = assemble_fits(job_data, recipe, fits, history.artifacts)
    assessment = assess(job_data, ranking, baseline, recipe, g.e_in)
    candidates = final_standings(ranking, assessment.ruled_out, diagnostics.pop("e_in", {}))
    fit_of = {member.index: fit for member, fit in zip(recipe.members, fits, strict=True)}
    result = Result(
        metric=job_data.metric.name,
        best=candidates[0],
        e_in=g.e_in,
        baseline=assessment.baseline,
        e_out=assessment.e_out,
        candidates=len(candidates),
        rows=len(job_data.rows),
        hoeffding=assessment.hoeffding,
        metrics=assessment.metrics,
        ensemble=assessment.ensemble,
        threshold=recipe.threshold,
        calibration=recipe.calibration,
        interval=recipe.coverage,
        versions=library_versions(recipe),
        **diagnostics,
    )
    on_search = [
        *cut_short_notices(job_data, history, ranking, cut_short),
        *(notice for strategy in strategies_of(job_data) for notice in strategy.notices(job_data)),
    ]
    return Conclusion(
        result=result,
        candidates=candidates,
        notices=[*job_data.plan.notices, *search_notices(job_data, ranking, fit_of, on_search), *assessment.notices],
        model=str(g.model),
        fold_errors=None if job_data.scoring.pooled else history.artifacts.save_array(ranking.errors),
        stored_recipe=recipe,
    )
