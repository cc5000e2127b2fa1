"""Questions that a caller can ask of a finished job's held-out predictions."""

import numpy as np
import pyarrow as pa

from foldwise.analysis.conclusion import Conclusion
from foldwise.analysis.error_estimate import paired
from foldwise.analysis.ranking import stored_ranking
from foldwise.errors import InvalidInput
from foldwise.execution.results import gather_held_out, results_by_name, status_by_resampling
from foldwise.execution.units import History
from foldwise.learners import learner_of
from foldwise.planning.job_data import JobData
from foldwise.schemas.results import Comparison


def held_out_table(job_data: JobData, history: History, index: int) -> pa.Table:
    """One candidate's prediction of each held-out row, on the splits that it has."""
    status, splits, labels = status_by_resampling(history.records)["main"], job_data.splits, job_data.plan.labels
    if not status.fits[index]:
        raise InvalidInput("index", f"candidate {index} has no held-out predictions. Choose one that is `ok`.")
    held = gather_held_out(status, [index], history.artifacts, splits, job_data.plan.prediction_format.width)[0]
    made = ~np.isnan(held[0])
    held, target = held[:, made], job_data.target.take(splits.held[made])
    columns = {"row": job_data.rows[splits.held[made]], "split": np.repeat(np.arange(len(splits)), splits.sizes)[made]}
    if labels is None:
        columns |= {"actual": target.y, "predicted": held[0]}
    else:
        named = pa.array(labels)
        columns |= {"actual": named.take(target.y), "predicted": named.take(held[0].astype(np.intp))}
        likely = learner_of(status.params[index]).has_probabilities
        values = held[1:] if len(labels) > 2 else [1 - held[1] if likely else -held[1], held[1]]
        kind = "probability" if likely else "score"
        columns |= {f"{kind}:{label}": value for label, value in zip(labels, values, strict=True)}
    return pa.table(columns if target.weights is None else {**columns, "weight": target.weights})


def compare(job_data: JobData, history: History, conclusion: Conclusion, first: int, second: int) -> Comparison:
    """The paired difference of two candidates' errors."""
    ranking = stored_ranking(conclusion, results_by_name(job_data, history)("main"))
    for field, index in (("first", first), ("second", second)):
        if index not in ranking.order:
            raise InvalidInput(field, f"there is no candidate {index} with every fold. Choose one that is `ok`.")
    return paired(job_data, ranking, first, second)
