"""The rows on which an export is compared with g."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

if TYPE_CHECKING:
    from foldwise.search import Study

MOST_ROWS = 10_000
_FEWEST_ROWS = 500
_MIXED_ROWS = 500
# Neighbours and kernels measure each row against each stored one, so a large g of theirs gets fewer rows.
_MOST_PAIRS = 10**8
_MOST_CELLS = 10**7


def trial_rows(study: "Study", model: Pipeline) -> pd.DataFrame:
    """The dataset's own rows, evenly spread if they are many, and new ones that it does not have."""
    data, learner = study.table.data.select(study.plan.features), model["learner"]
    stored = getattr(learner, "n_samples_fit_", 0) or len(getattr(learner, "support_", ()))
    affordable = min(_MOST_PAIRS // max(stored, 1), _MOST_CELLS // max(data.num_columns, 1))
    count = min(data.num_rows, MOST_ROWS, max(_FEWEST_ROWS, affordable))
    if not data.num_columns:
        return pd.DataFrame(index=range(count))
    own: pd.DataFrame = data.take(np.linspace(0, data.num_rows - 1, count).astype(np.intp)).to_pandas()
    random = np.random.default_rng(0)
    columns = {column.name: column for column in study.table.profile.columns}
    mixed = {}
    for name, cells in own.items():
        # Each column is drawn on its own, and has a missing value and, for a category, every level and an unseen one.
        drawn = [None, *random.choice(cells.to_numpy(), _MIXED_ROWS - 1)]
        if (column := columns[str(name)]).type != "number":
            levels = ["\N{REPLACEMENT CHARACTER} unseen", *(level.value for level in column.levels)]
            drawn[1 : 1 + len(levels)] = levels
        mixed[name] = pd.Series(drawn, dtype=float if column.type == "number" else cells.dtype)
    return pd.concat([own, pd.DataFrame(mixed)], ignore_index=True)
