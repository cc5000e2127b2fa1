"""CPU seconds of segments, candidates' intervals and the estimators, beside a quick job on the same table.

python -m benchmarks.segments [ROWS...]

Over HTTP they are those of all the processes of a service that it starts on loopback. It fails if any part takes
longer than the quick job, which is given up once it is well behind them all.
"""

import sys
import tempfile
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import psutil
import pyarrow as pa

import foldwise
from benchmarks.generated import generated
from tests.services import serve

_KEYS = {"metric": "roc_auc", "candidates": [{"learner": "logistic_regression", "C": [0.01, 0.1, 1]}]}
_LISTED = {"target": "y", "validation": {"folds": 3}, **_KEYS}
_JOB = "A listed job, with each candidate's interval, kappa and specificity"
_QUICK, _ENOUGH_SECONDS = "A quick job", 20
_ALSO = {"also": ["kappa", "specificity"]}


def _table(rows: int) -> pd.DataFrame:
    frame = generated(rows, 6, classes=True)
    return frame.assign(region=pd.Categorical(np.random.default_rng(0).integers(50, size=rows).astype(str)))


def _spent(process: psutil.Process) -> float:
    return sum(sum(each.cpu_times()[:4]) for each in (process, *process.children(recursive=True)))


def _quick_job(frame: pd.DataFrame, enough: float) -> None:
    deadline = time.process_time() + enough

    def give_up(done: int, total: int) -> None:
        if time.process_time() > deadline:
            print(f"The quick job on {len(frame):,} rows was given up after {done} of {total} units.")
            raise TimeoutError

    with suppress(TimeoutError):
        foldwise.select(frame, target="y", metric="roc_auc", effort="quick", on_progress=give_up)


def measure(rows: int, url: str, service: psutil.Process) -> dict[str, float]:
    frame, seconds = _table(rows), {}
    number, features = frame.columns[0], frame.drop(columns="y")

    def timed(name, work, clock=time.process_time):
        began = clock()
        found = work()
        seconds[name] = clock() - began
        return found

    selection = timed(f"Python: {_JOB}", lambda: foldwise.select(frame, _LISTED, **_ALSO))
    timed("Python: The same from an Arrow table", partial(foldwise.select, pa.table(frame), _LISTED, **_ALSO))
    timed(
        "Python: The same by the estimator",
        lambda: foldwise.FoldwiseClassifier(cv=3, **_KEYS, **_ALSO).fit(features, frame.y),
    )
    for column in (number, "region"):
        timed(f"Python: Segments by {column}", partial(selection.segments, column))
    over_http = partial(timed, clock=partial(_spent, service))
    with foldwise.Client(url) as client:
        job = over_http(f"HTTP: {_JOB}", lambda: client.run(frame, _LISTED, **_ALSO))
        for column in (number, "region"):
            over_http(f"HTTP: Segments by {column}", partial(client.segments, job, column))
        route = f"{url}/v1/jobs/{job.id}/report/segments"
        over_http("HTTP: The report's search of all columns", lambda: httpx.get(route, timeout=600).raise_for_status())
    timed(_QUICK, partial(_quick_job, frame, max(_ENOUGH_SECONDS, 1.5 * max(seconds.values()))))
    return seconds


def main() -> bool:
    with tempfile.TemporaryDirectory(prefix="foldwise-") as folder, serve(Path(folder), workers=1) as server:
        service = psutil.Process(server.process.pid)
        measure(200, server.url, service)  # It loads the libraries.
        found = pd.DataFrame(
            {rows: measure(rows, server.url, service) for rows in map(int, sys.argv[1:] or (1_000, 10**6))}
        )
    print(found.round(3).to_string())
    return bool((found > found.loc[_QUICK]).any(axis=None))


if __name__ == "__main__":
    raise SystemExit(main())
