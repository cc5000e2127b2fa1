"""The error that the `one_se` rule gave up for a simpler model."""

from foldwise.analysis.error_estimate import paired
from foldwise.analysis.ranking import Ranking
from foldwise.model.recipe import ModelRecipe
from foldwise.planning.job_data import JobData
from foldwise.schemas.results import Comparison


def simplicity_cost(job_data: JobData, ranking: Ranking, recipe: ModelRecipe) -> Comparison | None:
    """The chosen candidate against the one with the lowest validation error, which may be itself."""
    if job_data.spec.rule != "one_se" or len(recipe.members) > 1:
        return None
    chosen, lowest = ranking.order[0], min(ranking.order, key=ranking.e_cv.__getitem__)
    if chosen == lowest:
        return Comparison(first=chosen, second=chosen, difference=0, low=0, high=0)
    return paired(job_data, ranking, chosen, lowest)
