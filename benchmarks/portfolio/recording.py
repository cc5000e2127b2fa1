"""Each trial of the pool on one table: its out-of-fold predictions, its predictions of the test rows, and its cost."""

import pickle
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.public_tables import PublicTable
from foldwise.learners import identity
from foldwise.resampling.splits import Splits
from foldwise.search.auto.context import AutoContext
from foldwise.search.auto.entries import PortfolioEntry, block_of
from foldwise.search.auto.families import FAMILIES
from foldwise.search.auto.portfolio import opening
from foldwise.solvers import SolverContext, groups_of
from foldwise.solvers.solving import solve
from tests.jobs import job_data_of

_MOST_TEST_ROWS, _MOST_ROWS_IN_FOLDS = 3_000, 1_000
_FOLDS, _BUDGET, _MOST_SECONDS = 5, 60, 4


@dataclass
class Trial:
    """Predictions are [candidates, outputs, rows]: values, or each class's probability."""

    validated: np.ndarray
    tested: np.ndarray
    seconds: float
    """The CPU time of one fit."""


@dataclass
class Record:
    metric: str
    validated_y: np.ndarray
    tested_y: np.ndarray
    weights: np.ndarray
    trials: dict[str, Trial | None] = field(default_factory=dict)
    """None for one that fails or takes too long. Names that come to the same trial on this table share it."""

    def swapped(self) -> "Record":
        """With the test rows choosing and the validated rows judging, which halves the noise of what is learnt."""
        turned = {
            id(trial): trial and Trial(trial.tested, trial.validated, trial.seconds) for trial in self.trials.values()
        }
        trials = {name: turned[id(trial)] for name, trial in self.trials.items()}
        return Record(self.metric, self.tested_y, self.validated_y, np.ones(len(self.tested_y)), trials)

    def values(self, predictions: np.ndarray, y: np.ndarray) -> np.ndarray:
        """What an ensemble averages: the prediction, or the probability of the row's own class."""
        return predictions[:, 0] if self.metric == "rmse" else predictions[:, y, np.arange(len(y))]

    def losses(self, predictions: np.ndarray, y: np.ndarray) -> np.ndarray:
        return self.losses_of_values(self.values(predictions, y), y)

    def losses_of_values(self, values: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Ranks follow single rows, so the log loss stands in for the AUC."""
        return (values - y) ** 2 if self.metric == "rmse" else -np.log(values + 1e-4)


def path_of(folder: Path, table: PublicTable) -> Path:
    return folder / f"{table.name.replace('/', '-')}-{table.target}-{table.time or table.group}.pickle"


class Recorder:
    """A small table, or one with groups or times, gets its job's folds and a refit. Any other gets one fit."""

    def __init__(self, table: PublicTable, rows: int) -> None:
        train, others = table.sample(rows, seed=0)
        spec = {"validation": {"folds": _FOLDS}, **table.spec, "auto": True, "time_budget": _BUDGET}
        job = job_data_of(train, **spec)
        self._context = AutoContext.of(job, job.main)
        own = np.arange(len(train))
        if rows <= _MOST_ROWS_IN_FOLDS or table.group or table.time:
            others = others[:_MOST_TEST_ROWS]
            sides = [(job.splits.train(split), job.splits.validation(split)) for split in range(_FOLDS)]
            sides.append((own, len(train) + np.arange(len(others))))
            self._validated = int(job.splits.starts[_FOLDS])
        else:
            # Further rows stand in for the other folds, so that a choice sees about as many rows as in a job.
            others = others[: 2 * _MOST_TEST_ROWS]
            held = job.splits.validation(0)
            sides = [(job.splits.train(0), np.concatenate([held, len(train) + np.arange(len(others))]))]
            self._validated = len(held) + min(len(others) // 2, len(train) - len(held))
        both = job_data_of(pd.concat([train, others]), **spec)
        splits = Splits.of(len(both.rows), [held for _, held in sides], 1, lambda split: sides[split][0])
        self._solving = SolverContext(both.training_data, splits, job.plan.prediction_format)
        y = both.target.y[splits.held]
        weights = np.concatenate([np.full(len(rows), len(train)) for train, rows in sides]) if table.time else y * 0 + 1
        self._empty = Record(table.metric, *np.split(y, [self._validated]), weights[: self._validated])

    def filled(self, path: Path, pool: dict[str, PortfolioEntry]) -> Record:
        """The file's record, with the trials that it lacked."""
        record = pickle.loads(path.read_bytes()) if path.exists() else self._empty
        helpful, first_names = self._helpful_steps(record), {}
        for name, entry in pool.items():
            if candidates := self._candidates(entry, helpful):
                if (first := first_names.setdefault(identity(candidates[-1]), name)) != name:
                    record.trials[name] = record.trials[first]
                elif name not in record.trials:
                    record.trials[name] = self._fit(candidates)
        path.write_bytes(pickle.dumps(record))
        return record

    def _helpful_steps(self, record: Record) -> dict:
        errors, entries = {}, [entry for entry in opening(self._context) if entry.family == "lightgbm"]
        for entry in entries:
            if (name := f"probe of {entry.probes}") not in record.trials:
                record.trials[name] = self._fit(self._candidates(entry, {}))
            trial = record.trials[name]
            losses = record.losses(trial.validated, record.validated_y).mean(axis=1) if trial else [np.inf]
            errors[entry.probes] = min(losses)
        return {each.probes: each.changes[each.probes] for each in entries if errors[each.probes] < errors[None]}

    def _candidates(self, entry: PortfolioEntry, helpful: dict) -> list[dict]:
        family = FAMILIES[entry.family](self._context)
        return self._context.candidates(block_of(entry.keys(family.start, self._context, helpful), family))

    def _fit(self, candidates: list[dict]) -> Trial | None:
        shape, splits = self._context.shape, range(len(self._solving.splits))
        groups = [
            (solver, [candidates[place] for place in places])
            for solver, places in groups_of(dict(enumerate(candidates)), shape)
        ]
        costs = [solver.cost(group, shape) for solver, group in groups]
        estimated = sum(cost.setup / shape.splits + cost.per_split for cost in costs)
        if estimated * len(splits) > _MOST_SECONDS:
            return None
        started = time.process_time()
        solved = [solve(solver, self._solving, group, splits, lambda fits: None) for solver, group in groups]
        seconds = (time.process_time() - started) / len(splits)
        if any(each.failures for each in solved):
            return None
        held = np.concatenate([each.held for each in solved])
        if shape.classes:
            held = np.stack([self._solving.prediction_format.by_class(each, True) for each in held])
        return Trial(*np.split(held.astype(np.float32), [self._validated], axis=-1), seconds)
