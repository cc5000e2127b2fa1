"""A plan together with its table. Each part is read or computed when it is first needed."""

from collections.abc import Callable, Iterable
from functools import cached_property
from math import inf

import numpy as np
import pandas as pd
import pyarrow as pa

from foldwise.embeddings.vectors import TextVectors
from foldwise.errors import InvalidInput
from foldwise.forecasting.backtests import Backtests
from foldwise.metrics.function import ErrorFunction, FunctionMetric
from foldwise.metrics.registry import FUNCTION, Metric
from foldwise.metrics.target import Target
from foldwise.numerics.arrays import Ints
from foldwise.planning.decisions import metric_of, other_metrics, threshold_rule
from foldwise.planning.plan import Plan
from foldwise.planning.resamplings import Resampling, derived_resampling
from foldwise.planning.target import read_target
from foldwise.preprocessing.text import uses_embeddings
from foldwise.resampling.column_kinds import is_category
from foldwise.resampling.held_back import selection_and_test
from foldwise.resampling.row_structure import RowStructure
from foldwise.resampling.scoring import Scoring
from foldwise.resampling.splits import Splits
from foldwise.resampling.splitters import make_splits
from foldwise.resampling.training_data import TrainingData
from foldwise.schemas.base import Params, Task
from foldwise.schemas.splits import Split
from foldwise.solvers import SolverContext
from foldwise.tables import Table
from foldwise.tables.arrays import cells, coded, floats, used_rows

_MOST_E_IN_ROWS = 5_000
_MOST_EMBEDDING_SHARE = 0.6
"""Of a time budget. Planning expects less, but this machine may be slower than its estimates."""
_E_IN_SHARE_OF_HELD = 0.4


class JobData:
    """Keep one for as long as a process works on the job."""

    def __init__(
        self, plan: Plan, table: Table, function: ErrorFunction | None = None, splits: Splits | None = None
    ) -> None:
        """A `function` takes the place of the plan's metric. `splits` are those that planning made."""
        if splits is not None:
            self.splits = splits
        if function:
            plan = plan.model_copy(update={"spec": plan.spec.model_copy(update={"metric": FUNCTION})})
        self.plan, self.spec, self.table = plan, plan.spec, table
        self.function = function
        self.metric: Metric = (
            FunctionMetric.of(function, plan.labels)
            if function
            else metric_of(str(plan.spec.metric), plan.spec, plan.labels)
        )
        self.other_metrics = [metric_of(name, plan.spec, plan.labels) for name in other_metrics(plan.spec)]
        self.task: Task = plan.shape.task
        profiles = {column.name: column for column in table.profile.columns}
        self.features = {name: profiles[name] for name in plan.features}
        self.number_names = [name for name, column in self.features.items() if column.type == "number"]
        self.category_names = [name for name, column in self.features.items() if is_category(column)]
        self._latest: tuple[str, Resampling] | None = None

    @cached_property
    def rows(self) -> Ints:
        """The dataset's number of each row that the selection sees: all that have a target, but for a test part."""
        return self._every_row[self._parts[0]] if self.spec.test else self._every_row

    @cached_property
    def test_rows(self) -> Ints:
        """The dataset's number of each row of the test part."""
        return self._every_row[self._parts[1]] if self.spec.test else np.arange(0)

    @cached_property
    def target(self) -> Target:
        return self._every_target if self._places is None else self._every_target.take(self._places)

    @cached_property
    def structure(self) -> RowStructure:
        return self._every_structure if self._places is None else self._every_structure.take(self._places)

    @property
    def whole(self) -> "JobData":
        """All the rows that have a target, from which the final model learns."""
        return self._with_test_part if self.spec.test else self

    def on_rows(self, rows: Ints) -> "JobData":
        """Some of the rows that have a target, by their rising numbers in the dataset, to fit a recipe to."""
        everything = np.arange(len(rows))
        splits = Splits.of(len(rows), [everything], 1, lambda split: everything)
        shape, spec = (
            self.plan.shape.model_copy(update={"rows": len(rows)}),
            self.spec.model_copy(update={"test": None}),
        )
        part = JobData(self.plan.model_copy(update={"shape": shape, "spec": spec}), self.table, self.function, splits)
        part.rows, part.text_vectors = rows, self.text_vectors
        return part

    @cached_property
    def _with_test_part(self) -> "JobData":
        return self.on_rows(self._every_row)

    @cached_property
    def _every_row(self) -> Ints:
        return used_rows(self.table.data, self.spec.target)

    @cached_property
    def _every_target(self) -> Target:
        """The target of all rows, so that a code stands for one label whichever rows are taken."""
        if self.spec.forecast:
            return Target(self.backtests.rows.y, scales=self.backtests.scales)
        return read_target(self.spec, self.table, self._every_row)[0]

    @cached_property
    def _every_structure(self) -> RowStructure:
        if self.spec.forecast:
            return RowStructure(times=pd.factorize(self.backtests.rows.periods, sort=True)[0])
        return RowStructure.read(self.spec, self.table, self._every_row, self.plan.unnamed_columns)

    @cached_property
    def _parts(self) -> tuple[Ints, Ints]:
        return selection_and_test(self.spec, self._every_target, self._every_structure)

    @cached_property
    def _places(self) -> Ints | None:
        """Where `rows` stand among all that have a target; None if they are all."""
        return None if len(self.rows) == len(self._every_row) else np.searchsorted(self._every_row, self.rows)

    @cached_property
    def backtests(self) -> Backtests:
        """A forecast's series, and the origins that they are cut at."""
        return Backtests.of(self.spec, self.table)

    @cached_property
    def splits(self) -> Splits:
        if self.spec.forecast:
            return self.backtests.splits
        splits = make_splits(self.spec.validation, self.target, self.structure, self.spec.seed)
        if self.plan.splits_hash not in (None, splits.digest(self.test_rows)):
            raise InvalidInput(
                "validation",
                "the installed scikit-learn and NumPy split the rows otherwise than when this job was planned, so its "
                "stored predictions would be paired with the wrong rows. Submit it again, or restore those versions.",
            )
        return splits

    @cached_property
    def scoring(self) -> Scoring:
        return Scoring(self.metric, self.target, self.splits, threshold_rule(self.spec, self.plan.labels, self.target))

    @cached_property
    def training_data(self) -> TrainingData:
        """The features. A column of floats with no missing values is not copied."""
        data = self.table.data
        numbers = [floats(cells(data, name, self.rows)) for name in self.number_names]
        complete = frozenset(place for place, name in enumerate(self.number_names) if not data[name].null_count)
        codes = np.empty((len(self.rows), len(self.category_names)), np.intp)
        for place, name in enumerate(self.category_names):
            codes[:, place] = coded(cells(data, name, self.rows))[0]
        for array in (*numbers, codes):
            array.flags.writeable = False
        return TrainingData(
            numbers,
            codes,
            tuple((codes.max(axis=0) + 1).tolist()),
            self.target,
            self.spec.seed,
            complete,
            kinds=self.plan.shape.kinds,
            profiles=self.features,
            table=data,
            table_rows=self.rows,
            groups=self.structure.groups,
            times=self.structure.times,
            text_vectors=self.text_vectors,
        )

    @cached_property
    def text_vectors(self) -> TextVectors | None:
        encoder = self.plan.shape.kinds.encoder
        return None if encoder is None else TextVectors(encoder, self.table.data, self._every_row)

    def embed_texts(self, candidates: Iterable[Params], may_give_up: bool, on_chunk: Callable[[], None]) -> None:
        """Embed the texts if a candidate needs them. Done before its fit, this does not count as that fit's time."""
        if self.text_vectors and any(map(uses_embeddings, candidates)):
            budget = self.spec.time_budget if may_give_up and self.spec.auto else None
            self.text_vectors.prepare(self.plan.shape.kinds.texts, _MOST_EMBEDDING_SHARE * (budget or inf), on_chunk)

    @cached_property
    def e_in_rows(self) -> Ints | slice:
        """The rows on which E_in is measured: a sample, where several fits would each predict a large table."""
        most = _MOST_E_IN_ROWS
        if getattr(self.spec.validation, "train_size", None):  # The error to expect then leans on E_in.
            most = max(most, round(_E_IN_SHARE_OF_HELD * self.plan.shape.held))
        if len(self.rows) <= most or not (self.spec.auto or self.spec.wants_ensemble):
            return slice(None)
        return np.sort(np.random.default_rng(self.spec.seed).choice(len(self.rows), most, False))

    @cached_property
    def main(self) -> Resampling:
        backtests = self.backtests if self.spec.forecast else None
        return Resampling(
            SolverContext(self.training_data, self.splits, self.plan.prediction_format, backtests=backtests),
            self.scoring,
            self.plan.shape,
            self.structure,
        )

    def resampling(self, name: str) -> Resampling:
        """The resampling of that name. Only the latest derived one is kept, since an inner one copies the features."""
        if name in ("main", "baseline", "outer"):
            return self.main
        if self._latest is None or self._latest[0] != name:
            self._latest = (name, derived_resampling(self.main, self.spec, name))
        return self._latest[1]

    def describe_split(self, split: int) -> Split:
        is_the_rest = self.splits.training is None and not self.spec.test
        train = None if is_the_rest else self.rows[self.splits.train(split)].tolist()
        return Split(validation=self.rows[self.splits.validation(split)].tolist(), train=train)

    def fold_table(self) -> pa.Table:
        """The fold in which each used row validates in each repeat; null where it never does."""
        splits, rows = self.splits, len(self.rows)
        repeat, fold = np.divmod(np.repeat(np.arange(len(splits)), splits.sizes), len(splits) // splits.repeats)
        folds = np.full((splits.repeats, rows), -1)
        folds[repeat, splits.held] = fold
        return pa.table(
            {
                "row": np.tile(self.rows, splits.repeats),
                "repeat": np.repeat(np.arange(splits.repeats), rows),
                "fold": pa.array(folds.ravel(), mask=folds.ravel() < 0),
            }
        )
