"""The importances of a job's columns, with the effects of the leading ones."""

from itertools import islice

from foldwise.analysis.reasons.effects import effect_of
from foldwise.analysis.reasons.importances import MOST_TRAINING_ROWS, HeldOutImportances, held_out_importances
from foldwise.errors import InvalidInput, SearchFailed
from foldwise.model import Model
from foldwise.model.forecaster import NO_REASONS
from foldwise.planning.job_data import JobData
from foldwise.schemas.reasons import Reasons
from foldwise.solvers import OnFit
from foldwise.solvers.refit import reason_of

_MOST_EFFECTS = 6


def reasons_of(job_data: JobData, model: Model, on_fit: OnFit = lambda fits: None) -> Reasons:
    """The reasons, which take a few more fits, so a service leaves them to a worker. Raises SearchFailed."""
    measure = (
        "Mean prediction" if model.labels is None else "Mean probability" if model.has_probabilities else "Mean score"
    )
    if model.description.forecast:
        return Reasons(summary=NO_REASONS, measure=measure, importances=[], effects=[])
    if not model.inputs:
        return Reasons(
            summary="The model is a constant: it reads no column.", measure=measure, importances=[], effects=[]
        )
    try:
        found = held_out_importances(job_data, model, on_fit)
        effects = (effect_of(job_data, model, each.column) for each in found.importances if each.importance > 0)
        leading = list(islice(filter(None, effects), _MOST_EFFECTS))
    except InvalidInput as error:
        raise SearchFailed(error.message) from error
    except (ArithmeticError, ValueError) as error:
        raise SearchFailed(reason_of(error)) from error
    return Reasons(summary=_summary(job_data, found), measure=measure, importances=found.importances, effects=leading)


def _summary(job_data: JobData, found: HeldOutImportances) -> str:
    fits = "once" if found.splits == 1 else f"{found.splits} times"
    fits += f", on at most {MOST_TRAINING_ROWS:,} rows," if len(job_data.rows) > MOST_TRAINING_ROWS else ""
    error = "weighted error" if job_data.spec.weight_column else "error"
    text = (
        f"The model was fitted again {fits} with rows held out. A column's importance is how much the {error} on "
        f"{found.rows:,} such rows rises when that column is shuffled."
    )
    if len(found.importances) < (columns := len(job_data.plan.features)):
        text += f" Of the {columns:,} columns, only the {len(found.importances)} that move it most were measured."
    return f"{text} This shows what the model uses, not what causes the target; related columns share the credit."
