"""A model's scikit-learn Pipeline, which has one of two forms.

inputs → features → learner     one candidate, whose learner's answers are the model's
inputs → ensemble               any other model
"""

from collections.abc import Sequence

from sklearn.pipeline import Pipeline

from foldwise.model.description import Description
from foldwise.model.input_columns import typed_columns
from foldwise.model.parts.ensemble import EnsembleClassifier, EnsembleRegressor, Member, can_be_fitted_to
from foldwise.model.recipe import ModelRecipe
from foldwise.preprocessing.transformers import Features, share
from foldwise.preprocessing.transformers.embeddings import SentenceEmbeddings
from foldwise.schemas.base import Label

Ensemble = EnsembleRegressor | EnsembleClassifier


def joined(members: Sequence[Member], recipe: ModelRecipe, labels: list[Label] | None, positive: int = 1) -> Ensemble:
    """The fits of the recipe's members, in its order, as one estimator. Their equal steps become one."""
    if len(members) > 1:
        share(member.features for member in members if member.features is not None)
    weights = [member.weight for member in recipe.members] or [1.0]
    if labels is None:
        ensemble: Ensemble = EnsembleRegressor(list(members), weights)
    else:
        calibration = recipe.calibrator.model_dump() if recipe.calibrator else None
        ensemble = EnsembleClassifier(
            list(members), weights, labels, calibration, recipe.threshold, positive, recipe.costs
        )
    ensemble.is_fitted_ = True
    return ensemble


def pipeline_of(description: Description, ensemble: Ensemble) -> Pipeline:
    steps = [("inputs", typed_columns(description.profile, description.inputs))]
    if is_plain(ensemble) and (description.labels is None or can_be_fitted_to(description.labels)):
        pipeline = Pipeline(
            [*steps, ("features", ensemble.members[0].features), ("learner", ensemble.members[0].learner)]
        )
    else:
        pipeline = Pipeline([*steps, ("ensemble", ensemble)])
    if description.recipe.interval:
        pipeline.interval_rule_ = description.recipe.interval.model_dump()
    return pipeline


def is_plain(ensemble: Ensemble) -> bool:
    """Whether it is one candidate's steps and learner, with nothing after them."""
    first, *others = ensemble.members
    finishing = (getattr(ensemble, part, None) for part in ("calibration", "threshold", "costs"))
    is_bare = first.target is None and all(part is None for part in finishing)
    return not others and is_bare and isinstance(first.features, Features)


def encoder_of(ensemble: Ensemble) -> SentenceEmbeddings | None:
    """The step that embeds texts, if a member has one."""
    steps = (getattr(fit, "features", None) for fit in ensemble.members)  # The members of a forecaster have none.
    leaves = (leaf for each in steps if isinstance(each, Features) for leaf in each.leaves())
    return next((leaf for leaf in leaves if isinstance(leaf, SentenceEmbeddings)), None)


def columns_read(members: Sequence[Member], recipe: ModelRecipe) -> set[str]:
    """The columns that some member, or the rule for intervals, reads."""
    steps = (member.features for member in members if member.features is not None)
    terms = recipe.interval.terms if recipe.interval else []
    read = {name for each in steps for names in each.inputs.values() for name in names}
    return read | {term.column for term in terms if term.column is not None}
