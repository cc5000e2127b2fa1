"""The rows on which an export is compared with g."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from foldwise.learners import Estimator

if TYPE_CHECKING:
    from foldwise.planning.job_data import JobData

MOST_ROWS = 10_000
_FEWEST_ROWS = 500
_MIXED_ROWS = 500
# These bound the time and the memory: a large g gets fewer rows, in smaller batches.
_MOST_VALUES = 10**8
_VALUES_A_BATCH = 5 * 10**6


def check_batches(job_data: "JobData", model: Pipeline) -> list[pd.DataFrame]:
    """The dataset's own rows, evenly spread if they are many, and new ones that it does not have."""
    cost = _values_a_row(model["learner"])
    count = min(job_data.table.data.num_rows, MOST_ROWS, max(_FEWEST_ROWS, _MOST_VALUES // cost))
    rows, size = _rows(job_data, count), max(1, _VALUES_A_BATCH // cost)
    return [rows.iloc[start : start + size] for start in range(0, len(rows), size)]


def _values_a_row(learner: Estimator) -> int:
    """Roughly how many numbers are held for a row on the way to its prediction."""
    stored = getattr(learner, "n_samples_fit_", 0) or len(getattr(learner, "support_", ()))
    stages = len(getattr(learner, "estimators_", ())) + len(getattr(learner, "_predictors", ()))
    return int(stored + (getattr(learner, "n_features_in_", 1) + stages) * len(getattr(learner, "classes_", [0])))


def _rows(job_data: "JobData", count: int) -> pd.DataFrame:
    data = job_data.table.data.select(job_data.plan.features)
    if not data.num_columns:
        return pd.DataFrame(index=range(count))
    own: pd.DataFrame = data.take(np.linspace(0, data.num_rows - 1, count).astype(np.intp)).to_pandas()
    random = np.random.default_rng(0)
    columns = {column.name: column for column in job_data.table.profile.columns}
    mixed = {}
    for name, cells in own.items():
        # Each column is drawn on its own, and has a missing value and, for a category, every level and an unseen one.
        drawn = [None, *random.choice(cells.to_numpy(), _MIXED_ROWS - 1)]
        if (column := columns[str(name)]).type != "number":
            levels = ["\N{REPLACEMENT CHARACTER} unseen", *(level.value for level in column.levels)]
            drawn[1 : 1 + len(levels)] = levels
        mixed[name] = pd.Series(drawn, dtype=float if column.type == "number" else cells.dtype)
    return pd.concat([own, pd.DataFrame(mixed)], ignore_index=True)
