"""The rows on which an export is compared with g, as the typed table has them and as callers' frames do."""

from collections.abc import Iterator
from csv import QUOTE_ALL
from io import StringIO
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from foldwise.learners import Estimator
from foldwise.model.final import FinalModel
from foldwise.schemas.datasets import Column

if TYPE_CHECKING:
    from foldwise.planning.job_data import JobData

MOST_ROWS = 10_000
_FEWEST_ROWS = 500
_MIXED_ROWS = 500
_RETYPED_ROWS = 100
# These bound the time and the memory: a large g gets fewer rows, in smaller batches.
_MOST_VALUES = 10**8
_VALUES_A_BATCH = 5 * 10**6


class CheckRows:
    """The dataset's own rows, evenly spread if they are many, and new ones that it does not have."""

    def __init__(self, job_data: "JobData", g: FinalModel) -> None:
        self._job_data, self._columns = job_data, input_columns(job_data, g)
        cost = sum(_values_a_row(member[-1]) for member in g.members)
        self._batch = max(1, _VALUES_A_BATCH // cost)
        data = job_data.table.data.select([column.name for column in self._columns])
        count = min(job_data.table.data.num_rows, MOST_ROWS, max(_FEWEST_ROWS, _MOST_VALUES // cost))
        if self._columns:
            self._own = data.take(np.linspace(0, data.num_rows - 1, count).astype(np.intp)).to_pandas()
        else:
            self._own = pd.DataFrame(index=range(count))

    def typed(self) -> list[pd.DataFrame]:
        """In batches."""
        rows = pd.concat([self._own, self._mixed()], ignore_index=True)
        return [rows.iloc[start : start + self._batch] for start in range(0, len(rows), self._batch)]

    def retyped(self) -> Iterator[tuple[pd.DataFrame, dict[str, pd.DataFrame]]]:
        """A few typed rows, and the same with other dtypes, by what a message calls those. No dtypes come twice."""
        own = self._own.iloc[:: max(1, len(self._own) // min(_RETYPED_ROWS, self._batch))].reset_index(drop=True)
        categories = [column.name for column in self._columns if column.name in self._job_data.category_names]
        # One gap turns a column of whole numbers into floats, and one of booleans into objects.
        with_gap = own.reindex(range(len(own) + 1))
        tried = {tuple(map(str, own.dtypes))}
        for typed in (own, with_gap) if self._columns else ():
            read = typed.copy()
            for name in categories:
                read[name] = _as_read_from_csv(self._job_data, name, typed[name])
            frames = {
                "as `pd.read_csv` gives them": read,
                "with nullable dtypes": read.convert_dtypes(),
                "with categorical dtypes": read.astype(dict.fromkeys(categories, "category")),
            }
            dtypes = {tuple(map(str, frame.dtypes)): kind for kind, frame in reversed(frames.items())}
            if kinds := [dtypes[each] for each in reversed(dtypes) if each not in tried]:
                yield typed, {kind: frames[kind] for kind in kinds}
            tried |= dtypes.keys()

    def _mixed(self) -> pd.DataFrame:
        """Each column is drawn on its own. It has a gap and, for a category, its levels and an unseen one."""
        random, mixed = np.random.default_rng(0), {}
        for column in self._columns:
            cells = self._own[column.name]
            drawn = [None, *random.choice(cells.to_numpy(), _MIXED_ROWS - 1)]
            if column.name in self._job_data.category_names:
                levels = ["\N{REPLACEMENT CHARACTER} unseen", *(level.value for level in column.levels)]
                drawn[1 : 1 + len(levels)] = levels
            mixed[column.name] = pd.Series(drawn, dtype=float if column.type == "number" else cells.dtype)
        return pd.DataFrame(mixed)


def input_columns(job_data: "JobData", g: FinalModel) -> list[Column]:
    """The columns that g reads, in the order of the job's features."""
    columns, used = {column.name: column for column in job_data.table.profile.columns}, set(g.inputs)
    return [columns[name] for name in job_data.plan.features if name in used]


def is_garbled_by_csv(job_data: "JobData", name: str) -> bool:
    """Whether `pd.read_csv` makes one value of two levels, as of `250.1` and `250.10`, or of `None` and a gap."""
    return _read_levels(job_data, name, with_gap=False) is None


def _as_read_from_csv(job_data: "JobData", name: str, cells: "pd.Series[Any]") -> "pd.Series[Any]":
    """The cells as they are where pandas would garble them, since no export could then tell the levels apart."""
    read = _read_levels(job_data, name, cells.hasnans)
    return cells if read is None else read.reindex(cells.to_numpy(object, na_value=np.nan)).set_axis(cells.index)


def _read_levels(job_data: "JobData", name: str, with_gap: bool) -> "pd.Series[Any] | None":
    """What `pd.read_csv` makes of each of a column's levels; None unless they stay apart."""
    distinct = pc.unique(job_data.table.data[name]).to_pylist()
    levels = [level for level in distinct if level is not None] + [np.nan] * (with_gap or None in distinct)
    text = pd.DataFrame({"level": pd.Series(levels, dtype=object), "other": 0}).to_csv(index=False, quoting=QUOTE_ALL)
    read = pd.read_csv(StringIO(text), low_memory=False)["level"]
    return read.set_axis(pd.Index(levels, dtype=object)) if read.is_unique else None


def _values_a_row(learner: Estimator) -> int:
    """Roughly how many numbers are held for a row on the way to its prediction."""
    stored = getattr(learner, "n_samples_fit_", 0) or len(getattr(learner, "support_", ()))
    stages = len(getattr(learner, "estimators_", ())) + len(getattr(learner, "_predictors", ()))
    terms = min(getattr(learner, "n_features_in_", 1), 10_000)  # More are sparse.
    return max(1, int(stored + (terms + stages) * len(getattr(learner, "classes_", [0]))))
