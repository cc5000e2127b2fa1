"""The service's routes as methods.

This is also the source of `foldwise-client`, which needs only httpx and pydantic. Other libraries are therefore
imported by the methods that use them.
"""

import json
import os
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import httpx

from foldwise.caller_input.arguments import (
    Data,
    Document,
    FilePath,
    Records,
    document,
    forecast_frame,
    model_format,
    predictions_frame,
    records_of,
)
from foldwise.client.calls import Calls, form_of, id_of, saved_table, scratch_file
from foldwise.client.connection import Connection
from foldwise.client.errors import JobFailed, ServiceError
from foldwise.client.models import Models
from foldwise.errors import InvalidInput
from foldwise.schemas.api import Dataset, DatasetParts, Health, Job, JobStatus, Page, RecordedEvaluation
from foldwise.schemas.base import Label
from foldwise.schemas.decisions import ThresholdPoint
from foldwise.schemas.model_card import ModelCard, ModelFormat
from foldwise.schemas.notices import Notice
from foldwise.schemas.reasons import Explanation, Reasons
from foldwise.schemas.results import BestSoFar, Candidate
from foldwise.schemas.retraining import JobComparison
from foldwise.schemas.segments import Segments
from foldwise.schemas.splits import HeldBackRows
from foldwise.schemas.workbench import SignInLink

if TYPE_CHECKING:
    import pandas as pd
    from sklearn.pipeline import Pipeline

DEFAULT_URL = "http://127.0.0.1:8000"
OnProgress = Callable[[int, int], object]


class Client(Calls):
    """A job or a dataset may be given as the value or as its ID.

    `url` and `key` default to FOLDWISE_URL and FOLDWISE_API_KEY. The key of your own `foldwise serve` on this machine
    is found without either. A request that meets an outage or a rate limit is repeated for `retry_for` seconds; each
    creation carries an idempotency key, so no retry makes a second one.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float = 600,
        retry_for: float = 60,
        transport: httpx.BaseTransport | None = None,
    ) -> None:
        url = url or os.environ.get("FOLDWISE_URL") or DEFAULT_URL
        key = (key or os.environ.get("FOLDWISE_API_KEY", "")).strip()
        self._connection = Connection(url, key, timeout, retry_for, transport)
        self.url, self.models = self._connection.url, Models(self._connection)

    def close(self) -> None:
        self._connection.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def ping(self, retry_for: float = 0) -> None:
        """Return once the service accepts jobs, or raise."""
        self._connection.value(Health, "GET", "/healthz", retry_for=retry_for)

    def link(self, job: Job | str | None = None) -> str:
        """An address that signs one browser in, within an hour, and opens the workbench or a job in it."""
        path = self._connection.value(SignInLink, "POST", "/v1/session/link").path
        return self.url + path + ("" if job is None else f"#/jobs/{id_of(job)}")

    def upload(
        self, data: Data, *, name: str | None = None, sealed: bool = False, options: Document | None = None
    ) -> Dataset:
        """Store a table. Its `notices` and `columns` say how it was read."""
        with form_of(data, options, sealed=json.dumps(sealed), **({"name": name} if name else {})) as form:
            return self._create(Dataset, "/v1/datasets", **form)

    def dataset(self, dataset: Dataset | str) -> Dataset:
        return self._connection.value(Dataset, "GET", f"/v1/datasets/{id_of(dataset)}")

    def datasets(self) -> Iterator[Dataset]:
        """Your datasets, newest first."""
        return self._items(Page[Dataset], "/v1/datasets", limit=50)

    def split(self, dataset: Dataset | str, **how: Any) -> DatasetParts:
        """Cut a sealed test set off a dataset; `how` is the body of that route."""
        return self._create(DatasetParts, f"/v1/datasets/{id_of(dataset)}/split", json=document(how, "split"))

    def delete_dataset(self, dataset: Dataset | str, *, force: bool = False) -> None:
        """`force` deletes it although it is the sealed test set of some jobs."""
        self._connection.call(httpx.Response.read, "DELETE", f"/v1/datasets/{id_of(dataset)}", params={"force": force})

    def submit(
        self,
        data: Data | Dataset | None = None,
        spec: Document | None = None,
        *,
        options: Document | None = None,
        idempotency_key: str | None = None,
        **keys: Any,
    ) -> Job:
        """Start a job on a file, a DataFrame, a stored dataset or the spec's `dataset_id`. `keys` add to `spec`."""
        body = document(spec, "spec", keys)
        if data is None or isinstance(data, Dataset):
            if options:
                raise InvalidInput("options", "a stored dataset has been read already. Give them when you upload it.")
            return self._create(Job, "/v1/jobs", idempotency_key, json=body | ({"dataset_id": data.id} if data else {}))
        body.pop("dataset_id", None)
        with form_of(data, options, spec=json.dumps(body)) as form:
            return self._create(Job, "/v1/jobs/upload", idempotency_key, **form)

    def wait(self, job: Job | str, *, timeout: float | None = None, on_progress: OnProgress | None = None) -> Job:
        """The job once it has succeeded. Raises `JobFailed`, or `TimeoutError`, after which the job goes on."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        while True:
            seconds = max(0, min(1 if on_progress else 30, deadline - time.monotonic()))
            job = self._connection.value(Job, "GET", _route(job), params={"wait": seconds})
            if on_progress:
                on_progress(job.progress.done, job.progress.total)
            if job.status == "succeeded":
                return job
            if job.ended_at:  # A later release may have a status that this one does not know.
                raise JobFailed(job)
            if time.monotonic() >= deadline:
                raise TimeoutError(f"{job.id} is still {job.status} after {timeout:g} seconds.")

    def run(
        self,
        data: Data | Dataset | None = None,
        spec: Document | None = None,
        *,
        on_progress: OnProgress | None = None,
        **keys: Any,
    ) -> Job:
        """`submit`, then `wait`."""
        return self.wait(self.submit(data, spec, **keys), on_progress=on_progress)

    def job(self, job: Job | str) -> Job:
        """The job as it is now."""
        return self._connection.value(Job, "GET", _route(job))

    def jobs(self, *statuses: JobStatus) -> Iterator[Job]:
        """Your jobs, newest first: all, or those with one of these statuses."""
        return self._items(Page[Job], "/v1/jobs", limit=50, status=statuses)

    def stop(self, job: Job | str) -> Job:
        """End the search and keep its best. The job then fits its model, so `wait` for it."""
        return self._connection.value(Job, "POST", _route(job, "/stop"))

    def cancel(self, job: Job | str) -> Job:
        return self._connection.value(Job, "POST", _route(job, "/cancel"))

    def delete_job(self, job: Job | str) -> None:
        self._connection.call(httpx.Response.read, "DELETE", _route(job))

    def candidates(self, job: Job | str) -> list[Candidate]:
        """The candidates, best first. While the job runs, the standings so far."""
        return list(self._items(Page[Candidate], _route(job, "/candidates"), limit=1000))

    def test_rows(self, job: Job | str) -> list[int]:
        """The numbers, from 0, of the rows that the spec's `test` keeps out of every choice."""
        return self._connection.value(HeldBackRows, "GET", _route(job, "/test-rows")).rows

    def timeline(self, job: Job | str) -> list[BestSoFar]:
        """Each moment at which the lowest validation error so far fell."""
        return list(self._items(Page[BestSoFar], _route(job, "/timeline"), limit=1000))

    def leaderboard(self, job: Job | str) -> "pd.DataFrame":
        """The candidates, a row each."""
        return self._frame(_route(job, "/candidates"))

    def held_out(self, job: Job | str, index: int | None = None) -> "pd.DataFrame":
        """What a candidate, the best unless given, predicted for each row while that row was held out."""
        if index is None:
            result = self.job(job).result
            index = result.best.index if result else 0  # With no result, the service says why.
        return self._frame(_route(job, f"/candidates/{index:d}/held-out"))

    def g_held_out(self, job: Job | str) -> "pd.DataFrame":
        """The model's held-out predictions: its members', averaged, calibrated and thresholded as it does."""
        return self._frame(_route(job, "/held-out"))

    def thresholds(self, job: Job | str) -> list[ThresholdPoint]:
        """For two classes, the model's held-out errors at each threshold, highest first."""
        return list(self._items(Page[ThresholdPoint], _route(job, "/thresholds"), limit=1000))

    def segments(self, job: Job | str, column: str) -> Segments:
        """The model's held-out error for each value, or range of values, of any column of the job's table."""
        return self._connection.value(Segments, "GET", _route(job, "/segments"), params={"column": column})

    def predict(
        self,
        job: Job | str,
        data: Data,
        *,
        options: Document | None = None,
        keep: Sequence[str] = (),
        warnings: bool = False,
    ) -> "pd.DataFrame":
        """The model's `prediction` and probabilities for each row, under the frame's own index."""
        save = partial(self.predict_file, job, data, keep=keep, options=options, warnings=warnings)
        return predictions_frame(*saved_table(save), data)

    def predict_file(
        self,
        job: Job | str,
        data: Data,
        path: FilePath,
        *,
        keep: Sequence[str] = (),
        options: Document | None = None,
        warnings: bool = False,
    ) -> list[Notice]:
        """Write the predictions as .csv or .parquet, beside the columns in `keep`. Returns what was doubtful.

        `warnings` adds a column that says so for each row.
        """
        return self._predict_file(_route(job), data, path, keep, options, warnings)

    def forecast(
        self, job: Job | str, history: Data | None = None, *, options: Document | None = None
    ) -> "pd.DataFrame":
        """A row for each series and period ahead. `history` adds newer rows, and the known columns' future."""
        return forecast_frame(*saved_table(partial(self.forecast_file, job, history=history, options=options)))

    def forecast_file(
        self, job: Job | str, path: FilePath, history: Data | None = None, *, options: Document | None = None
    ) -> list[Notice]:
        """Write the forecast as .csv or .parquet. Returns what was doubtful in `history`."""
        return self._forecast_file(_route(job), path, history, options)

    def test(self, job: Job | str, dataset: Dataset | str) -> RecordedEvaluation:
        """The model's error on another stored dataset. The service counts every test."""
        return self._create(RecordedEvaluation, _route(job, "/tests"), json={"dataset_id": id_of(dataset)})

    def rerun(
        self, job: Job | str, data: Data, *, options: Document | None = None, idempotency_key: str | None = None
    ) -> Job:
        """Start a job like `job` on a new table, read as the old one was. Its `rerun.drift` says what has changed."""
        with form_of(data, options) as form:
            return self._create(Job, _route(job, "/rerun"), idempotency_key, **form)

    def tests(self, job: Job | str) -> list[RecordedEvaluation]:
        """The job's tests, newest first."""
        return list(self._items(Page[RecordedEvaluation], _route(job, "/tests")))

    def compare(self, first: Job | str, second: Job | str, dataset: Dataset | str | None = None) -> JobComparison:
        """Two jobs' models on a stored test set, which counts as a use, or else on the rows that both held out."""
        body = {
            "first": id_of(first),
            "second": id_of(second),
            "dataset_id": None if dataset is None else id_of(dataset),
        }
        return self._create(JobComparison, "/v1/comparisons", json=body)

    def card(self, job: Job | str) -> ModelCard:
        return self._connection.value(ModelCard, "GET", _route(job, "/model/card"))

    def export(
        self, job: Job | str, path: FilePath, format: ModelFormat | None = None, *, best_only: bool = False
    ) -> None:
        """Save the model, in the format that the suffix names unless one is given. The file is not loaded.

        `best_only` saves the best candidate alone in place of an ensemble.
        """
        params = {"format": model_format(path, format), "best_only": best_only}
        self._connection.save(Path(path), "GET", _route(job, "/model"), params=params)

    def load_model(
        self, job: Job | str, *, allow_pickle: bool = False, best_only: bool = False, trusted: Sequence[str] = ()
    ) -> "Pipeline":
        """The model, through skops and a fixed list of types, to which `trusted` adds another package's.

        `allow_pickle` uses joblib: the service could then run code.
        """
        import joblib

        from foldwise.export.carried import carried_sources
        from foldwise.export.readers import from_skops

        with scratch_file("model.joblib" if allow_pickle else "model.skops") as path:
            self.export(job, path, best_only=best_only)
            return (
                joblib.load(path) if allow_pickle else from_skops.load_pipeline(str(path), trusted, carried_sources())
            )

    def reasons(self, job: Job | str) -> Reasons:
        """Each column's importance on held-out rows, and the leading ones' effects. The first call awaits a worker."""
        while True:
            try:
                return self._connection.value(Reasons, "GET", _route(job, "/reasons"), params={"wait": 10})
            except ServiceError as error:
                if not error.problem.type.endswith(":rebuilding"):
                    raise

    def explain(self, job: Job | str, rows: Records, *, label: Label | None = None) -> Explanation:
        """Each column's share of the prediction for up to 100 rows; for classes, of one `label`'s probability."""
        body = document({"rows": records_of(rows), "explain": True, "explain_label": label}, "label")
        return self._connection.value(Explanation, "POST", _route(job, "/predictions"), json=body)

    def report(self, job: Job | str, path: FilePath) -> None:
        """Save the report, one HTML page."""
        self._connection.save(Path(path), "GET", _route(job, "/report"))

    def _frame(self, route: str) -> "pd.DataFrame":
        import pandas as pd

        with scratch_file("table.parquet") as path:
            self._connection.save(path, "GET", route, params={"format": "parquet"})
            return pd.read_parquet(path)


def _route(job: Job | str, rest: str = "") -> str:
    return f"/v1/jobs/{id_of(job)}{rest}"
