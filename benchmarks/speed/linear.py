"""Ridge, leave-one-out, the lasso and logistic regression, beside GridSearchCV and the specialist for each."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from statistics import median
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.contest import Options, Peer, Row, compared, contest, cpu_seconds, run_engine
from benchmarks.generated import generated
from benchmarks.speed import specialists
from benchmarks.speed.grid_search import grid_search
from foldwise.numerics.arrays import Floats
from foldwise.planning.job_data import JobData
from foldwise.planning.plan import Plan, plan_job
from foldwise.planning.resamplings import Resampling
from foldwise.schemas.limits import Limits
from foldwise.schemas.spec import Spec
from foldwise.solvers import groups_of, solve
from foldwise.tables import table_from_frame


@dataclass(frozen=True)
class Job:
    """One learner over a logarithmic range of its penalty."""

    title: str
    rows: int
    columns: int
    learner: str
    key: str
    ends: tuple[float, float]
    count: int
    scheme: str = "vfold"

    def frame(self, rows: int) -> pd.DataFrame:
        return generated(rows, self.columns, classes=self.learner == "logistic_regression")

    def spec(self, count: int | None = None) -> dict[str, Any]:
        values = {"from": self.ends[0], "to": self.ends[1], "count": count or self.count, "log": True}
        block = {"learner": self.learner, self.key: values}
        return {"target": "y", "validation": {"scheme": self.scheme}, "candidates": [block]}

    def beside(self, peers: list[Peer], options: Options, extra: Peer | None = None) -> Iterator[Row]:
        """`extra` is named for a package that may not be installed."""
        rows, installed = options.rows(self.rows), extra is not None and find_spec(extra.name) is not None
        title = f"{self.title}; {rows:,} × {self.columns}"
        yield from contest(title, self.frame(rows), self.spec(), peers + [extra] * installed, options)
        if extra and not installed:
            yield Row(title, "", extra.name, check="not installed: pip install -e '.[benchmarks]'")

    def folds_beside(self, peer: Peer, options: Options) -> Row:
        """From arrays to fold errors, which is all that some specialists do: no plan, E_out, notices or g."""
        table = table_from_frame(self.frame(rows := options.rows(self.rows)))
        plan = plan_job(Spec.model_validate(self.spec()), table, Limits())
        ours, theirs = [], []
        with threadpool_limits(1):
            outcome = run_engine(table, self.spec())
            for _ in range(options.rounds):
                ours.append(cpu_seconds(partial(_fold_errors, JobData(plan, table).main, plan))[0])
                theirs.append(peer.run(outcome))
        title = f"{self.title}, the folds alone; {rows:,} × {self.columns}"
        return compared(title, median(ours), outcome.errors, peer, theirs)


def _fold_errors(resampling: Resampling, plan: Plan) -> Floats:
    [(solver, _)], block = groups_of(dict(enumerate(plan.candidates)), plan.shape), range(len(resampling.splits))
    return resampling.scoring.fold_errors(
        solve(solver, resampling.context, plan.candidates, block, lambda _: None).held, block
    )


RIDGE = Job("Ridge, 50 alphas", 100_000, 100, "ridge", "alpha", (1e-3, 1e3), 50)
LEAVE_ONE_OUT = Job("Ridge, 30 alphas, leave-one-out", 5_000, 50, "ridge", "alpha", (1e-3, 1e3), 30, "loo")
LASSO = Job("Lasso, 50 alphas", 20_000, 200, "lasso", "alpha", (1e-4, 1), 50)
LOGISTIC = Job("Logistic, 20 values of C", 20_000, 50, "logistic_regression", "C", (1e-4, 1e4), 20)
JOBS = {"ridge": RIDGE, "leave-one-out": LEAVE_ONE_OUT, "lasso": LASSO, "logistic": LOGISTIC}


def ridge(options: Options) -> Iterator[Row]:
    yield from RIDGE.beside([grid_search(splits=2, every=10)], options, specialists.CVMATRIX)
    if find_spec(specialists.CVMATRIX.name):
        yield RIDGE.folds_beside(specialists.CVMATRIX, options)


def leave_one_out(options: Options) -> Iterator[Row]:
    yield from LEAVE_ONE_OUT.beside([grid_search(splits=20, every=5), specialists.RIDGE_CV], options)
    yield LEAVE_ONE_OUT.folds_beside(specialists.RIDGE_CV, options)


def lasso(options: Options) -> Iterator[Row]:
    peers = [grid_search(splits=1, every=5, tolerance=specialists.LOOSE), specialists.LASSO_CV]
    return LASSO.beside(peers, options, specialists.SKGLM)


def logistic(options: Options) -> Iterator[Row]:
    peers = [grid_search(splits=2), specialists.LOGISTIC_CV]
    return LOGISTIC.beside(peers, options, specialists.GLUM)


BENCHMARKS = {"ridge": ridge, "leave-one-out": leave_one_out, "lasso": lasso, "logistic": logistic}
