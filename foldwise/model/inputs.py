"""The columns that new rows must have."""

from sklearn.pipeline import Pipeline

from foldwise.model.final import FinalModel
from foldwise.model.fit import terms_of
from foldwise.model.recipe import ModelRecipe
from foldwise.planning.job_data import JobData


def required_columns(job_data: JobData, pipeline: Pipeline, recipe: ModelRecipe) -> list[str]:
    """The job's features, without those that no member of g reads or that feature selection has left out."""
    used: set[str] = set()
    for member, fitted in zip(recipe.members, FinalModel(pipeline, recipe, job_data.plan.labels).members, strict=True):
        if member.params.get("select"):
            used.update(name for term in terms_of(job_data, fitted, member.params) for name in term.columns)
        elif len(fitted) > 1:
            used.update(fitted[0].feature_names_in_)
    # A constant reads no column, but a file's names are found by the features all the same.
    return [name for name in job_data.plan.features if name in used] or job_data.plan.features
