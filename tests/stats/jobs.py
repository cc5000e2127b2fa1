"""Small jobs, run in this process."""

import numpy as np
import pandas as pd

from foldwise.planning.job_data import JobData
from foldwise.planning.plan import plan_job
from foldwise.schemas.spec import Spec
from foldwise.search.run import run_search
from foldwise.tables import table_from_frame

RIDGES = {"learner": "linear_regression", "lambda": [0.1, 10, 1e4]}
ONE_RIDGE = {"learner": "linear_regression", "lambda": 1}


def line(rows, seed=0, slope=2.0, noise=None):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3))).add_prefix("x")
    return frame.assign(y=slope * frame.x0 + (random.normal(size=rows) if noise is None else noise))


def labelled(rows, cuts=(0.0,), **keys):
    frame = line(rows, **keys)
    return frame.assign(y=np.array(list("abcd"))[np.digitize(frame.y, cuts)])


def run(frame, block=RIDGES, **keys):
    """The conclusion, the job data and the history."""
    table = table_from_frame(frame)
    blocks = block if isinstance(block, list) else [block]
    job_data = JobData(plan_job(Spec.model_validate({"target": "y", "candidates": blocks, **keys}), table), table)
    conclusion, history = run_search(job_data)
    return conclusion, job_data, history


def conclude(frame, block=RIDGES, **keys):
    return run(frame, block, **keys)[0]


def codes(answer):
    return {notice.code for notice in answer.notices}
