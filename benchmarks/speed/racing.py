"""What racing saves, and how often it changes m*. The peer is the same job without it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.contest import Options, Row, cpu_seconds, figure
from benchmarks.generated import generated
from benchmarks.speed.staged import MIXED
from foldwise.planning.job_data import JobData
from foldwise.planning.plan import plan_job
from foldwise.schemas.spec import Spec
from foldwise.search.run import run_search
from foldwise.tables import Table, table_from_frame

_DEGREE_BY_LAMBDA = {
    "learner": "linear_regression",
    "transform": "polynomial",
    "degree": {"from": 1, "to": 8},
    "lambda": [0, 0.01, 0.1, 1, 10, 100],
}


def _run(table: Table, spec: dict[str, Any]) -> tuple[int, int]:
    """m*, and how many fits the candidates had: one for each on each split that it ran on."""
    conclusion, history = run_search(JobData(plan_job(Spec.model_validate(spec), table), table))
    batches = [batch for record in history.records for batch in record.unit.batches if batch.resampling == "main"]
    return conclusion.result.best.index, sum(len(batch.indexes) * len(batch.block) for batch in batches)


def _raced(job: str, tables: list[Table], blocks: list[dict[str, Any]]) -> Row:
    seconds, fits, changed = np.zeros(2), np.zeros(2), 0
    for seed, table in enumerate(tables):
        winners = []
        for side, racing in enumerate((True, False)):
            spec = {"target": "y", "candidates": blocks, "racing": racing, "seed": seed}
            spent, (winner, count) = cpu_seconds(lambda table=table, spec=spec: _run(table, spec))
            seconds[side] += spent / len(tables)
            fits[side] += count
            winners.append(winner)
        changed += winners[0] != winners[1]
    check = f"{1 - fits[0] / fits[1]:.0%} of fits saved; m* changed in {changed} of {len(tables)}"
    return Row(
        job,
        f"{figure(seconds[0])} s",
        "No racing",
        f"{figure(seconds[1])} s",
        f"{figure(seconds[1] / seconds[0])}×",
        check,
    )


def _curve(seed: int, rows: int = 500) -> Table:
    """A random polynomial of degree 2 to 5 in two inputs, with noise of a tenth to all of its own deviation."""
    random = np.random.default_rng(seed)
    x, degree = random.uniform(-1, 1, (2, rows)), random.integers(2, 6)
    kept = np.add.outer(np.arange(degree + 1), np.arange(degree + 1)) <= degree
    signal = np.polynomial.legendre.legval2d(*x, random.normal(size=kept.shape) * kept)
    y = signal + 10 ** random.uniform(-1, 0) * signal.std() * random.normal(size=rows)
    return table_from_frame(pd.DataFrame({"x0": x[0], "x1": x[1], "y": y}))


def polynomials(options: Options) -> Iterator[Row]:
    """`--scale` is the share of the runs."""
    tables = [_curve(seed) for seed in range(max(1, round(500 * options.scale)))]
    yield _raced("8 degrees × 6 lambdas; 500 × 2", tables, [_DEGREE_BY_LAMBDA])


def mixed(options: Options) -> Iterator[Row]:
    frame = generated(options.rows(5_000), 20, classes=True, curved=True)
    _run(
        table_from_frame(frame.head(60)), {"target": "y", "candidates": MIXED, "validation": {"folds": 2}}
    )  # Warms up.
    yield _raced(f"A mixed grid of 40; {len(frame):,} × 20", [table_from_frame(frame)], MIXED)


BENCHMARKS = {"racing-polynomials": polynomials, "racing-mixed": mixed}
