"""m* by itself, taken out of an ensemble."""

from foldwise.errors import InvalidInput
from foldwise.model.final import FinalModel
from foldwise.model.recipe import ModelRecipe
from foldwise.schemas.results import Result


def best_alone(g: FinalModel, result: Result) -> FinalModel:
    """A g that is no ensemble is m* already."""
    if len(g.members) == 1:
        return g
    # A regression's member may have a transform of the target around it, which `members` would take off.
    fits = g.members if g.labels else [frozen.estimator for frozen in g.pipeline[-1].estimators_]
    for member, fit in zip(g.recipe.members, fits, strict=True):
        if member.index == result.best.index:
            return FinalModel(fit, ModelRecipe.alone(member.index, member.params), g.labels)
    remedy = "To fit it, submit a job with its `params` as the only candidate."
    raise InvalidInput("best_only", f"m* is no member of this ensemble. {remedy}")
