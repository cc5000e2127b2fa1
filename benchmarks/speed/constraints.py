"""What `monotone` and `one_se` add to an automatic job's time, from submitting it to having its model card."""

from collections.abc import Callable, Iterator
from functools import partial
from time import perf_counter
from typing import Any

import pandas as pd

import foldwise
from benchmarks.contest import Options, Row
from benchmarks.generated import generated
from benchmarks.speed.served import Service, service

Run = Callable[[dict[str, Any]], float]
"""Runs a job with these keys, and gives its `e_out`."""

_SIZES = {1_000: {"effort": "quick"}, 1_000_000: {"time_budget": 15}}
_SPEC = {"target": "y", "metric": "log_loss"}
_TOLERATED = 1.25


def _rows(way: str, full: int, options: Options, runner: Callable[[pd.DataFrame], Run]) -> Iterator[Row]:
    frame = generated(options.rows(full), 10, classes=True, curved=True)
    run, slopes = runner(frame), frame.head(10_000).corr().y[["x0", "x1"]]
    monotone = {name: "increasing" if slope > 0 else "decreasing" for name, slope in slopes.items()}
    features, warm_up = {"monotone": {"monotone": monotone}, "one_se": {"rule": "one_se"}}, runner(frame.head(200))
    for keys in ({}, *features.values()):  # Imports and compiling.
        warm_up({"effort": "quick"} | keys)

    def timed(keys: dict[str, Any]) -> tuple[float, float]:
        start, error = perf_counter(), run(_SIZES[full] | keys)
        return perf_counter() - start, error

    plain, plain_error = timed({})
    for title, keys in features.items():
        seconds, error = timed(keys)
        yield Row(
            f"`{title}`, {way}; {len(frame):,} × 10",
            f"{seconds:.1f} s",
            "Without it",
            f"{plain:.1f} s",
            f"{seconds / plain:.2f}",
            f"log loss {error:.3f} against {plain_error:.3f}",
            seconds < _TOLERATED * plain,
        )


def _in_python(frame: pd.DataFrame) -> Run:
    return lambda keys: foldwise.select(frame, _SPEC | keys).card().e_out.estimate


def _over_http(api: Service, frame: pd.DataFrame) -> Run:
    dataset = api.upload(frame)

    def run(keys: dict[str, Any]) -> float:
        job = api.finish(
            api.http.post("/v1/jobs", json={"dataset_id": dataset, **_SPEC, **keys}).raise_for_status().json()
        )
        return api.get(f"/v1/jobs/{job['id']}/model/card")["e_out"]["estimate"]

    return run


def in_python(full: int, options: Options) -> Iterator[Row]:
    return _rows("Python", full, options, _in_python)


def over_http(full: int, options: Options) -> Iterator[Row]:
    with service(1) as api:
        yield from _rows("HTTP", full, options, partial(_over_http, api))


BENCHMARKS = {
    f"constraints_{way.__name__}_{rows}": partial(way, rows) for rows in _SIZES for way in (in_python, over_http)
}
