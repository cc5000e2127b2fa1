"""Wall-clock time from submitting a job to its result, through `foldwise serve`. These need an idle machine."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import httpx
import numpy as np
import pandas as pd
from joblib.externals.loky import get_reusable_executor

from benchmarks.contest import Options, Outcome, Peer, Row, Timing, compared, figure
from benchmarks.generated import generated
from benchmarks.speed.grid_search import searched, whole_job
from benchmarks.speed.staged import KNN
from foldwise.schemas.base import Params
from tests.services import serve

_RIDGE = {"learner": "ridge", "alpha": {"from": 1e-3, "to": 1e4, "count": 50, "log": True}}
_LOGISTIC = {"learner": "logistic_regression", "C": {"from": 1e-4, "to": 100, "count": 20, "log": True}}
_FORESTS = {"learner": "random_forest", "n_estimators": [25, 50], "max_depth": [4, 8, None], "max_features": [2, 4]}


@dataclass(frozen=True)
class Service:
    http: httpx.Client

    def upload(self, frame: pd.DataFrame) -> str:
        answer = self.http.post("/v1/datasets", files={"file": ("table.parquet", frame.to_parquet())})
        return answer.raise_for_status().json()["id"]

    def submit(self, dataset: str, block: Params, wait: int = 0) -> dict[str, Any]:
        spec = {"dataset_id": dataset, "target": "y", "candidates": [block]}
        return self.http.post("/v1/jobs", params={"wait": wait}, json=spec).raise_for_status().json()

    def finish(self, job: dict[str, Any]) -> dict[str, Any]:
        while job["status"] in ("queued", "running"):
            job = self.get(f"/v1/jobs/{job['id']}?wait=60")
        if job["status"] != "succeeded":
            raise RuntimeError(f"the job ended as {job['status']}: {job['error']}")
        return job

    def timed(self, dataset: str, block: Params) -> tuple[float, dict[str, Any]]:
        start = time.perf_counter()
        job = self.finish(self.submit(dataset, block, wait=60))
        return time.perf_counter() - start, job

    def warm_up(self, frame: pd.DataFrame, block: Params) -> None:
        """Several small jobs at once, so that every worker has loaded what the learner needs."""
        dataset = self.upload(frame.head(100))
        for job in [self.submit(dataset, block) for _ in range(4)]:
            self.finish(job)

    def candidates(self, job: dict[str, Any]) -> list[dict[str, Any]]:
        return [self.get(f"/v1/jobs/{job['id']}/candidates/{index}") for index in range(job["result"]["candidates"])]

    def get(self, path: str) -> dict[str, Any]:
        return self.http.get(path).raise_for_status().json()


@contextmanager
def service(workers: int) -> Iterator[Service]:
    with (
        TemporaryDirectory(prefix="foldwise-benchmark-") as folder,
        serve(Path(folder), workers) as server,
        httpx.Client(base_url=server.url, timeout=120, trust_env=False) as http,
    ):
        yield Service(http)


def _two_processes(outcome: Outcome, every: int) -> Timing:
    """Its pool is started and warm before the clock starts, as the service's is."""
    chosen = range(every // 2, len(outcome.candidates), every)
    searched(outcome, chosen[:2], 2, jobs=2)()
    fit = searched(outcome, chosen, outcome.errors.shape[1], jobs=2)
    start = time.perf_counter()
    search = fit()
    return whole_job(time.perf_counter() - start, search, outcome, chosen)


def _beside_grid_search(
    running: Service, job: str, frame: pd.DataFrame, block: Params, peer: Peer, options: Options
) -> Row:
    running.warm_up(frame, block)
    dataset, x, y = running.upload(frame), frame.drop(columns="y"), frame["y"].to_numpy()
    ours, theirs = [], []
    for _ in range(options.rounds):
        times, jobs = zip(*(running.timed(dataset, block) for _ in range(3)), strict=True)
        ours += times
        found, best = running.candidates(jobs[0]), jobs[0]["result"]["best"]["index"]
        errors, classes = np.array([one["fold_errors"] for one in found]), jobs[0]["spec"]["task"] == "classification"
        theirs.append(peer.run(Outcome(times[0], x, y, classes, [one["params"] for one in found], errors, best)))
    return compared(f"{job}; {len(x):,} × {x.shape[1]}", median(ours), errors, peer, theirs)


def beside_grid_search(options: Options) -> Iterator[Row]:
    """Two workers against two processes. The table has been uploaded, as the peer's has been loaded."""
    jobs = [
        ("Ridge, 50 alphas", generated(options.rows(50_000), 100), _RIDGE, 5),
        ("Logistic, 20 values of C", generated(options.rows(50_000), 50, classes=True), _LOGISTIC, 1),
        ("kNN, k = 1 to 50", generated(options.rows(20_000), 20, classes=True, curved=True), KNN, 5),
    ]
    with service(workers=2) as running:
        for job, frame, block, every in jobs:
            peer = Peer("GridSearchCV(n_jobs=2)", partial(_two_processes, every=every))
            yield _beside_grid_search(running, job, frame, block, peer, options)
    get_reusable_executor(reuse=True).shutdown()


def two_workers(options: Options) -> Iterator[Row]:
    frame = generated(options.rows(3_000), 20, classes=True, curved=True)
    times: dict[int, list[float]] = {1: [], 2: []}
    found = {}
    for workers in [1, 2] * options.rounds:
        with service(workers) as running:
            running.warm_up(frame, {"learner": "random_forest", "n_estimators": [1, 2]})
            seconds, job = running.timed(running.upload(frame), _FORESTS)
            times[workers].append(seconds)
            found[workers] = (job["result"], running.candidates(job))
    one, two, same = median(times[1]), median(times[2]), found[1] == found[2]
    job, check = f"A forest grid of 12; {len(frame):,} × 20", "the same bits" if same else "DIFFERS"
    yield Row(job, f"{figure(two)} s", "One worker", f"{figure(one)} s", f"{figure(one / two)}×", check, same)


def latency(options: Options) -> Iterator[Row]:
    """What the service adds to a job that takes next to no work."""
    frame, block = generated(100, 5), {"learner": "ridge", "alpha": [0.1, 1, 10]}
    with service(workers=2) as running:
        running.warm_up(frame, block)
        dataset = running.upload(frame)
        times = [running.timed(dataset, block)[0] for _ in range(20 * options.rounds)]
    check = f"slowest of {len(times)}: {figure(max(times))} s"
    yield Row("Ridge, 3 alphas; 100 × 5", f"{figure(median(times))} s", check=check)


BENCHMARKS = {"served": beside_grid_search, "two-workers": two_workers, "latency": latency}
