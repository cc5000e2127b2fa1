"""Foldwise in half the time of the best peer, and Foldwise on ten times the series. All of it runs on one core.

    python -m benchmarks.forecasts peers FOLDER PYTHON [NAME...]
    python -m benchmarks.forecasts scaling [SERIES] [SECONDS]

PYTHON has statsforecast, mlforecast and lightgbm. FOLDER holds NAME.train.csv.gz and NAME.test.csv.gz, with the columns
`series`, `time` and `y`, and an index.json that gives each one's `name`, `frequency`, `season`, `horizon` and `known`.
"""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import foldwise

_POINTS, _HORIZON = 1_000, 28


def forecast(past: pd.DataFrame, horizon: int, known: list[str], **keys: Any) -> foldwise.Selection:
    stated = {"time_column": "time", "horizon": horizon, "series": ["series"], "known": known}
    return foldwise.select(past, target="y", forecast=stated, **keys)


def beside_peers(folder: Path, python: str, names: list[str]) -> None:
    print("| Table | Best peer | Its MASE | Its seconds | Our MASE | Our seconds |\n| --- | --- |" + " ---: |" * 4)
    for table in json.loads((folder / "index.json").read_text()):
        if names and table["name"] not in names:
            continue
        name = table["name"]
        printed = subprocess.check_output([python, Path(__file__).with_name("peers.py"), folder, name])
        peer, (error, seconds) = min(json.loads(printed.splitlines()[-1]).items(), key=lambda pair: pair[1])
        past, future = (
            pd.read_csv(folder / f"{name}.{part}.csv.gz", parse_dates=["time"]) for part in ("train", "test")
        )
        began = time.process_time()
        selection = forecast(past, table["horizon"], table["known"], time_budget=0.45 * seconds)
        selection.predict(future)
        ours = time.process_time() - began
        print(f"| {name} | {peer} | {error:.3f} | {seconds:.1f} | {selection.test(future).e_test:.3f} | {ours:.1f} |")


def simulated(series: int) -> pd.DataFrame:
    random, days = np.random.default_rng(0), np.arange(_POINTS)
    y = random.normal(0, 0.02, (series, _POINTS)).cumsum(axis=1) + random.normal(0, 0.2, (series, 7))[:, days % 7]
    y = random.poisson(np.exp(y + random.normal(3, 1, (series, 1))))
    times = np.tile(pd.date_range("2020", periods=_POINTS), series)
    return pd.DataFrame({"series": np.repeat(np.arange(series), _POINTS), "time": times, "y": y.ravel()})


def scaling(series: int, budget: float) -> None:
    """The same candidates on a tenth of the series and on all, and then an automatic search within the budget."""
    listed = {
        "candidates": [{"learner": ["theta", "autoregression", "lightgbm"]}],
        "validation": {"scheme": "backtest", "folds": 2},
    }
    for count, keys in ((series // 10, listed), (series, listed), (series, {"time_budget": budget})):
        past, began = simulated(count), time.monotonic()
        result = forecast(past, _HORIZON, [], interval=0.8, **keys).result
        seconds, peak = time.monotonic() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        found = f"MASE {result.e_out.estimate:.3f} against {result.baseline:.3f}"
        print(
            f"{count:,} series, {result.candidates} candidates: {seconds:.1f} s, {peak:.2f} GiB so far, {found}",
            flush=True,
        )


if __name__ == "__main__":
    kind, *given = sys.argv[1:] or [""]
    if kind not in ("peers", "scaling"):
        sys.exit(__doc__)
    with threadpool_limits(1):
        forecast(
            simulated(3), _HORIZON, [], candidates=[{"learner": ["theta", "lightgbm"]}]
        )  # Loads the compiled code.
        if kind == "peers":
            beside_peers(Path(given[0]), given[1], given[2:])
        else:
            scaling(int(given[0]) if given else 10_000, float(given[1]) if given[1:] else 300)
