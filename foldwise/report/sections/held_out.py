"""m*'s held-out predictions, as the plots that suit the task."""

from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from foldwise.arrays import Ints
from foldwise.planning.plan import Plan
from foldwise.report.canvas import Plot
from foldwise.report.plots.classes import Classified, ClassRow, class_plots
from foldwise.report.plots.regression import regression_plots


@dataclass(frozen=True)
class HeldOut:
    """What the page shows of them."""

    rows: Ints
    """The table's rows that were ever held out."""
    repeated: bool
    """Whether some were held out more than once; the first time counts."""
    plots: list[Plot]
    classes: list[ClassRow] = field(default_factory=list)


def held_out_section(plan: Plan, table: pa.Table) -> HeldOut:
    """From a `held_out_table`."""
    rows, firsts = np.unique(table["row"].to_numpy(), return_index=True)
    repeated, table = len(rows) < len(table), table.take(firsts)
    if plan.spec.task == "regression":
        actual, predicted = (table[name].to_numpy().astype(float) for name in ("actual", "predicted"))
        return HeldOut(rows, repeated, regression_plots(actual, predicted, plan.spec.target))
    held = _classified(plan, table)
    return HeldOut(rows, repeated, class_plots(held), held.by_class())


def _classified(plan: Plan, table: pa.Table) -> Classified:
    labels = plan.labels or []
    known = pa.array(labels)
    actual, predicted = (pc.index_in(table[name], known).to_numpy().astype(np.intp) for name in ("actual", "predicted"))
    kind = "probability" if f"probability:{labels[0]}" in table.column_names else "score"
    scores = {
        code: table[f"{kind}:{label}"].to_numpy()
        for code, label in enumerate(labels)
        if len(labels) > 2 or label == plan.spec.positive_label
    }
    return Classified([str(label) for label in labels], actual, predicted, scores, kind == "probability")
