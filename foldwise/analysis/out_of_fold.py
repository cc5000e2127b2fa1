"""Questions that a caller can ask of a finished job's held-out predictions."""

import numpy as np
import pyarrow as pa

from foldwise.analysis.error_estimate import paired
from foldwise.errors import InvalidInput
from foldwise.execution.results import gather_held_out, tallies_by_arena
from foldwise.execution.units import Evidence
from foldwise.learners import learner_of
from foldwise.planning.job_data import Study
from foldwise.schemas.results import Comparison
from foldwise.search.choosing import select
from foldwise.search.step import ledgers_of


def held_out_table(study: Study, evidence: Evidence, index: int) -> pa.Table:
    """One candidate's prediction of each held-out row, on the splits that it has."""
    tallies, splits, labels = tallies_by_arena(evidence.records)["main"], study.splits, study.plan.labels
    if not tallies.entries[index]:
        raise InvalidInput("index", f"candidate {index} has no held-out predictions. Choose one that is `ok`.")
    held = gather_held_out(tallies, [index], evidence.artifacts, splits, study.plan.layout.width)[0]
    made = ~np.isnan(held[0])
    held, target = held[:, made], study.target.take(splits.held[made])
    columns = {"row": study.rows[splits.held[made]], "split": np.repeat(np.arange(len(splits)), splits.sizes)[made]}
    if labels is None:
        columns |= {"actual": target.y, "predicted": held[0]}
    else:
        named = pa.array(labels)
        columns |= {"actual": named.take(target.y), "predicted": named.take(held[0].astype(np.intp))}
        likely = learner_of(tallies.params[index]).has_probabilities
        values = held[1:] if len(labels) > 2 else [1 - held[1] if likely else -held[1], held[1]]
        kind = "probability" if likely else "score"
        columns |= {f"{kind}:{label}": value for label, value in zip(labels, values, strict=True)}
    return pa.table(columns if target.weights is None else {**columns, "weight": target.weights})


def compare(study: Study, evidence: Evidence, first: int, second: int) -> Comparison:
    """The paired difference of two candidates' errors."""
    selection = select(study.spec, study.plan.candidates, ledgers_of(study, evidence)("main"))
    if isinstance(selection, list):
        raise InvalidInput("job", "it has not finished. Wait for it to succeed.")
    for field, index in (("first", first), ("second", second)):
        if index not in selection.order:
            raise InvalidInput(field, f"there is no candidate {index} with every fold. Choose one that is `ok`.")
    return paired(study, selection, first, second)
