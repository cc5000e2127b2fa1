"""A job's conclusion: assemble g from its fitted members, and say what to expect of it."""

from typing import Any

from foldwise.analysis.conclusion import Conclusion
from foldwise.analysis.error_estimate import assess
from foldwise.analysis.forecasts import forecast_errors
from foldwise.analysis.leaderboard import final_standings
from foldwise.analysis.ranking import Ranking
from foldwise.analysis.search_notices import cut_short_notices, search_notices
from foldwise.analysis.simplicity_cost import simplicity_cost
from foldwise.analysis.testing import TrainedModel, evaluation_of, scored_rows
from foldwise.errors import InvalidInput
from foldwise.execution.final_fit import assemble_fits, finished_model
from foldwise.execution.proposals import SearchState
from foldwise.execution.results import results_by_name
from foldwise.execution.units import History
from foldwise.model import Model
from foldwise.model.recipe import ModelRecipe
from foldwise.model.requirements import library_versions
from foldwise.planning.job_data import JobData
from foldwise.schemas.notices import Notice
from foldwise.schemas.results import Evaluation, Result
from foldwise.search.member_fits import MemberFits
from foldwise.search.strategies.registry import strategies_of
from foldwise.tables import subset


def conclude(
    job_data: JobData,
    history: History,
    ranking: Ranking,
    recipe: ModelRecipe,
    fits: MemberFits,
    diagnostics: dict[str, Any],
    cut_short: bool,
) -> Conclusion:
    """`diagnostics` are further fields of the result."""
    baseline = results_by_name(job_data, history)("baseline")
    g = selected = assemble_fits(job_data.whole, recipe, fits.of_recipe(recipe), history.artifacts)
    if job_data.spec.test:
        selected = assemble_fits(job_data, recipe, fits.of_recipe(recipe, for_test=True), history.artifacts)
    assessment = assess(job_data, ranking, baseline, recipe, selected.e_in)
    candidates = final_standings(ranking, assessment.ruled_out, assessment.intervals, diagnostics.pop("e_in", {}))
    fit_of = {member.index: fit for member, fit in zip(recipe.members, fits.of_recipe(recipe), strict=True)}
    result = Result(
        metric=job_data.metric.name,
        best=candidates[0],
        e_in=g.e_in,
        baseline=assessment.baseline,
        e_out=assessment.e_out,
        candidates=len(candidates),
        rows=len(job_data.whole.rows),
        hoeffding=assessment.hoeffding,
        metrics=assessment.metrics,
        ensemble=assessment.ensemble,
        threshold=recipe.threshold,
        calibration=recipe.calibration,
        interval=recipe.coverage,
        simplicity_cost=simplicity_cost(job_data, ranking, recipe),
        forecast=forecast_errors(job_data, ranking.results, recipe, baseline) if job_data.spec.forecast else None,
        versions=library_versions(recipe),
        **diagnostics,
    )
    states = SearchState.after(job_data.plan.candidates, history.rounds, "main").states
    on_search = [
        *cut_short_notices(job_data, history, ranking, cut_short),
        *(notice for each in strategies_of(job_data) for notice in each.notices(job_data, states.get(each.name))),
    ]
    if job_data.spec.test:
        model = finished_model(job_data, recipe, result, history.artifacts.load_model(str(selected.model)))
        test, on_test = _tested(job_data, model)
        result, on_search = result.model_copy(update={"test": test}), on_search + on_test
    return Conclusion(
        result=result,
        candidates=candidates,
        notices=[*job_data.plan.notices, *search_notices(job_data, ranking, fit_of, on_search), *assessment.notices],
        model=str(g.model),
        fold_errors=None if job_data.scoring.pooled else history.artifacts.save_array(ranking.errors),
        stored_recipe=recipe,
    )


def _tested(job_data: JobData, model: Model) -> tuple[Evaluation | None, list[Notice]]:
    """The error on the test part of a model that was fitted without it, or else why it has none."""
    trained = TrainedModel.of(job_data, model)
    try:
        scored = scored_rows(trained, subset(job_data.table, job_data.test_rows))[0]
        return evaluation_of(trained, scored), []
    except InvalidInput as error:
        return None, [Notice(code="not_tested", message=f"The test part could not be scored: {error.message}")]
