"""Small generated tables, and jobs on them run in this process."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.analysis.conclusion import Conclusion
from foldwise.execution.final_fit import finished_model
from foldwise.execution.units import History
from foldwise.planning.job_data import JobData
from foldwise.planning.plan import plan_job
from foldwise.schemas.spec import Spec
from foldwise.search.run import run_search
from foldwise.tables import table_from_frame


def mixed(rows=60, classes=0, seed=0):
    """Two numbers, one offset and one with gaps, and a category with gaps and a level seen once."""
    random = np.random.default_rng(seed)
    a, b = random.normal(size=(2, rows))
    place = random.choice(["coast", "hill", "plain", None], rows)
    place[0] = "island"
    y = a - b**2 / 2 + (place == "hill") + random.normal(size=rows) * 0.7
    if classes:
        y = np.array(["low", "mid", "top"])[np.argsort(np.argsort(y)) ** 2 * classes // rows**2]
    b[random.random(rows) < 0.1] = np.nan
    return pd.DataFrame({"a": 50 + 10 * a, "place": place, "b": b, "y": y})


def job_data_of(frame, limits=None, **spec):
    table = table_from_frame(frame)
    return JobData(plan_job(Spec.model_validate({"target": "y", **spec}), table, limits), table)


def splits_of(job_data):
    return [(job_data.splits.train(split), job_data.splits.validation(split)) for split in range(len(job_data.splits))]


@dataclass
class Finished:
    job_data: JobData
    conclusion: Conclusion
    history: History

    @property
    def result(self):
        return self.conclusion.result

    @property
    def model(self):
        stored = self.history.artifacts.load_model(self.conclusion.model)
        return finished_model(self.job_data, self.conclusion.recipe, self.result, stored)

    @property
    def g(self):
        return self.model.pipeline

    @property
    def by_index(self):
        return sorted(self.conclusion.candidates, key=lambda candidate: candidate.index)

    @property
    def fold_errors(self):
        return self.history.artifacts.load_array(self.conclusion.fold_errors)

    @property
    def codes(self):
        return [notice.code for notice in self.conclusion.notices]


def finished(frame, *candidates, **spec):
    job_data = job_data_of(frame, **{"validation": {"folds": 3}, "candidates": list(candidates) or None, **spec})
    return Finished(job_data, *run_search(job_data))


def notes(classes):
    """One text, whose class is how many of three telling words it has."""
    words = np.random.default_rng(0).choice([f"word{n}" for n in range(40)], size=(150, 9))
    y = np.isin(words, ["word0", "word1", "word2"]).sum(axis=1).clip(max=classes - 1)
    return pd.DataFrame({"note": [" ".join(row) for row in words], "y": np.array(list("abc"))[y]})
