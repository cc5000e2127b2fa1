"""`select`, and the `Selection` that it returns."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from os import PathLike
from pathlib import Path
from pickle import PicklingError
from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline
from threadpoolctl import threadpool_limits

from foldwise.analysis.comparisons import FinishedJob, compare_held_out
from foldwise.analysis.out_of_fold import g_held_out_table, held_out_table, threshold_curve
from foldwise.analysis.reasons.contributions import contributions
from foldwise.analysis.reasons.overall import reasons_of
from foldwise.analysis.segments.errors import segments_of
from foldwise.analysis.testing import TrainedModel
from foldwise.analysis.timeline import timeline
from foldwise.caller_input.arguments import (
    Data,
    Document,
    FilePath,
    Records,
    document_with_estimators,
    forecast_frame,
    is_frame,
    model_format,
    predictions_frame,
)
from foldwise.caller_input.field_errors import validated
from foldwise.errors import InvalidInput
from foldwise.execution.final_fit import finished_model
from foldwise.export import export_model, model_card
from foldwise.export.pickles import portable
from foldwise.export.tables import leaderboard_table
from foldwise.local.own_estimators import with_named_learners
from foldwise.local.reading import cells_of, read_options, table_of
from foldwise.local.saved_models import compared, forecast_table, tested
from foldwise.local.searching import LocalSearch
from foldwise.model.coefficients import coefficients_of
from foldwise.model.predict_table import dict_rows, predict_table, records_frame
from foldwise.planning.rerun import EarlierJob, options_apart
from foldwise.report.notebook import notebook_summary
from foldwise.report.reported_job import JobDetails
from foldwise.report.verdict import verdict
from foldwise.schemas.base import Label
from foldwise.schemas.datasets import Profile
from foldwise.schemas.decisions import ThresholdPoint
from foldwise.schemas.limits import Limits
from foldwise.schemas.model_card import ModelCard, ModelFormat
from foldwise.schemas.notices import Notice
from foldwise.schemas.reasons import Explanation, Reasons
from foldwise.schemas.results import BestSoFar, Candidate, Evaluation, Result
from foldwise.schemas.retraining import ColumnDrift, JobComparison
from foldwise.schemas.segments import Segments
from foldwise.schemas.spec import Spec
from foldwise.tables import Table, cells_of_frame, conform_records, conform_table

# They say where a service finds the data and whom it tells, so a service's spec can be run here as it stands.
_SERVICE_KEYS = ("dataset_id", "webhook_url")


class Selection:
    """What `select` found. Printing it gives the verdict and the notices."""

    def __init__(self, job: FinishedJob, data: Data | Table, drift: list[ColumnDrift] | None = None) -> None:
        job_data, conclusion, history = job.job_data, job.conclusion, job.history
        self._job_data, self._plan, self._conclusion, self._history = job_data, job_data.plan, conclusion, history
        name = Path(data).name if isinstance(data, str | PathLike) else "DataFrame"
        self._dataset_name = name.encode(errors="replace").decode()
        self._reasons: Reasons | None = None
        self.spec: Spec = job_data.spec
        """With every default filled in."""
        self.dataset: Profile = job_data.table.profile
        """How the table was read."""
        self.result: Result = conclusion.result
        """The best candidate, and the error to expect."""
        self.candidates: list[Candidate] = conclusion.candidates
        """Best first."""
        self.notices: list[Notice] = list(dict.fromkeys([*self.dataset.notices, *conclusion.notices]))
        """Those of reading the table, then the job's."""
        self.drift = drift
        """After `rerun`: how each column differs from the earlier table's, the most changed first."""
        stored = history.artifacts.load_model(conclusion.model)
        self._model = finished_model(job_data, conclusion.recipe, conclusion.result, stored)

    @cached_property
    def model(self) -> Pipeline:
        """The final model. It takes a frame, or `pd.read_csv` of a clean file; `predict` also cleans cells."""
        with suppress(PicklingError, AttributeError, TypeError):  # A caller's own estimator may not pickle.
            return portable(self._model.pipeline)
        return self._model.pipeline

    def __repr__(self) -> str:
        notices = (f"Notice ({notice.code}): {notice.message}" for notice in self.notices)
        return "\n".join([str(verdict(self.result, self.spec, candidates=self.candidates)), *notices])

    def _repr_html_(self) -> str:
        return notebook_summary(
            verdict(self.result, self.spec, candidates=self.candidates), self.candidates, self.notices
        )

    def leaderboard(self) -> pd.DataFrame:
        """The candidates, a row each."""
        frame: pd.DataFrame = leaderboard_table(self.candidates).to_pandas()
        return frame

    def test_rows(self) -> list[int]:
        """The numbers, from 0, of the rows that the spec's `test` kept out of every choice."""
        return list(self._job_data.test_rows.tolist())

    def timeline(self) -> list[BestSoFar]:
        """Each moment at which the lowest validation error so far fell."""
        return timeline(self.candidates, self._history)

    def held_out(self, index: int | None = None) -> pd.DataFrame:
        """What a candidate, the best unless given, predicted for each row while that row was held out."""
        index = self.result.best.index if index is None else index
        if not 0 <= index < len(self.candidates):
            raise InvalidInput("index", f"there is no candidate {index}. Use an `index` from the leaderboard.")
        frame: pd.DataFrame = held_out_table(self._job_data, self._history, index).to_pandas()
        return frame

    def g_held_out(self) -> pd.DataFrame:
        """The final model's: its members' held-out predictions, averaged, calibrated and thresholded."""
        frame: pd.DataFrame = g_held_out_table(self._job_data, self._history, self._conclusion.recipe).to_pandas()
        return frame

    def thresholds(self) -> list[ThresholdPoint]:
        """For two classes, the model's held-out errors at each threshold, highest first."""
        return threshold_curve(self._job_data, self._history, self._conclusion.recipe)

    def segments(self, column: str) -> Segments:
        """The model's held-out error for each value, or range of values, of any column of the table."""
        return segments_of(self._job_data, self._history, self._conclusion.recipe, column)

    def predict(
        self,
        data: Data | Records | Mapping[str, Any],
        *,
        options: Document | None = None,
        keep: Sequence[str] = (),
        warnings: bool = False,
    ) -> pd.DataFrame:
        """The model's `prediction` and probabilities for each row, under the frame's own index.

        `data` is a file, a frame, or, for the quickest answer, one row as a dict or a list of such rows.
        The columns in `keep` are copied beside them. `warnings` adds a column that says what is doubtful in each row.
        """
        if isinstance(data, Mapping | Sequence) and not isinstance(data, str):
            rows = dict_rows(data)
            if options is None and not keep:
                return records_frame(self._model, rows, warnings)
            data = pd.DataFrame(rows)
        cells = cells_of(data, self._model.expected, options, self._model.limits)
        table, notices = predict_table(self._model, cells, keep, warnings)
        return predictions_frame(table, notices, data)

    def forecast(self, history: Data | None = None, *, options: Document | None = None) -> pd.DataFrame:
        """For a spec with `forecast`: a row for each series and period ahead.

        `history` adds newer rows, with no new search. Its rows without a target give the known columns' future.
        """
        return forecast_frame(*forecast_table(self._model, history, options))

    def test(self, data: Data, *, options: Document | None = None) -> Evaluation:
        """The error on other rows, without any that the model was trained on. Only a service counts their uses."""
        return tested(self._trained, data, options)

    def rerun(
        self,
        data: Data,
        *,
        options: Document | None = None,
        limits: Limits | None = None,
        on_progress: Callable[[int, int], None] | None = None,
        workers: int = 1,
    ) -> "Selection":
        """Repeat this selection on a new table, with the same spec, limits, reading options and column types.

        Its `result.against_earlier` says whether the new model is better than this one.
        """
        spec = self.spec.model_copy(update={"metric": None} if self._job_data.function else {})
        earlier = EarlierJob.of(spec, self._job_data.table)
        return select_again(earlier, data, options, limits, on_progress, workers, self._trained)

    def compare(
        self, other: "Selection", data: Data | None = None, *, options: Document | None = None
    ) -> JobComparison:
        """This model's error less the other's: on a test table, or else on the rows that both held out."""
        if data is None:
            return compare_held_out(self._finished(), other._finished())
        return compared(self._trained, other._trained, data, options)

    def _finished(self) -> FinishedJob:
        return FinishedJob(self._job_data, self._history, self._conclusion)

    @cached_property
    def _trained(self) -> TrainedModel:
        return TrainedModel.of(self._job_data, self._model)

    def card(self) -> ModelCard:
        return model_card(self._model)

    def coefficients(self) -> pd.DataFrame:
        """A linear model's terms in the columns' own units, with odds ratios for classes. The card has them too."""
        if (found := coefficients_of(self._model)) is None:
            remedy = 'Ask for a simple model with rule="one_se", list a linear candidate, or use `reasons()`.'
            raise InvalidInput("candidates", f"the model is not linear in the columns as they stand. {remedy}")
        return pd.DataFrame(found.model_dump()["terms"])

    def export(self, path: FilePath, format: ModelFormat | None = None, *, best_only: bool = False) -> None:
        """Save the model, in the format that the suffix names unless one is given. The file is checked against it.

        `best_only` saves the best candidate alone in place of an ensemble.
        """
        model = self._model.best_alone() if best_only else self._model
        export_model(model, model_format(path, format), Path(path), self._job_data.table.data)

    def reasons(self) -> Reasons:
        """Each column's importance on held-out rows, and the leading ones' effects. The first call makes a few fits."""
        if self._reasons is None:
            with threadpool_limits(1, "openmp"):
                self._reasons = reasons_of(self._job_data, self._model)
        return self._reasons

    def explain(self, rows: Records | Mapping[str, Any], *, label: Label | None = None) -> Explanation:
        """Each column's share of the model's output for each of up to 100 rows; for classes, of one `label`'s."""
        profile, names = self._model.expected.profile, self._model.inputs
        if is_frame(rows):
            data, notices = conform_table(cells_of_frame(rows), profile, names, "rows")
        else:
            data, notices = conform_records(dict_rows(rows, "rows"), profile, names)
        return contributions(self._job_data, self._model, data, label).model_copy(update={"notices": notices})

    def report(self, path: FilePath) -> None:
        """Save the report, one HTML page. It shows the `reasons` if they have been asked for."""
        from foldwise.report.page import render_report  # It loads matplotlib.

        details = JobDetails(self._dataset_name)
        page = render_report(self._job_data, self._conclusion, self._history, self._model, details, self._reasons)
        Path(path).write_text(page, encoding="utf-8")


def select(
    data: Data | Table,
    spec: Document | None = None,
    *,
    options: Document | None = None,
    limits: Limits | None = None,
    on_progress: Callable[[int, int], None] | None = None,
    workers: int = 1,
    **keys: Any,
) -> Selection:
    """Validate the spec's candidates on a file or a DataFrame, choose the best, and fit the final model.

        selection = select("houses.csv", target="price")
        selection.predict({"area": 70, "district": "Harbour"})

    `keys`, such as `target="price"`, add to `spec`. `options` say how to read the table. `on_progress` gets the units
    done and the units known so far. `workers` is how many cores to use, or -1 for all; it changes no result.
    `metric` may also be a function `error(actual, predicted)`, which is lower when better.
    Raises `InvalidInput` before any work, or `SearchFailed`.
    """
    function = keys["metric"] if callable(keys.get("metric")) else None
    search = LocalSearch(limits, on_progress, workers, function)
    keys |= {"metric": None} if function else {}
    given = {key: value for key, value in document_with_estimators(spec, keys).items() if key not in _SERVICE_KEYS}
    checked, reading = options_apart(validated(Spec, with_named_learners(given)), read_options(options))
    return Selection(search.run(checked, table_of(data, reading, limits)), data)


def select_again(
    earlier: EarlierJob,
    data: Data,
    options: Document | None,
    limits: Limits | None,
    on_progress: Callable[[int, int], None] | None,
    workers: int,
    model: TrainedModel | None = None,
) -> Selection:
    """A job repeated on a new table. `model` is the job's, if it is at hand, and gives its limits and its metric."""
    if model is None:
        search = LocalSearch(limits, on_progress, workers)
    else:
        search = LocalSearch(limits or model.model.limits, on_progress, workers, model.function)
    job, drift = search.repeat(earlier, data, options, model)
    return Selection(job, data, drift)
