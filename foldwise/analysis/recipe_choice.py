"""What g is to be made of, chosen from the out-of-fold predictions once the search has ended."""

from foldwise.analysis.ranking import Ranking
from foldwise.model.recipe import ModelRecipe
from foldwise.planning.job_data import JobData


def choose_recipe(job_data: JobData, ranking: Ranking) -> ModelRecipe:
    """m* alone. Members come from `ranking.order`."""
    best = ranking.order[0]
    return ModelRecipe.alone(best, ranking.candidates[best])
