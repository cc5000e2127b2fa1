"""`select` on several cores."""

import os
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from sklearn.dummy import DummyRegressor

import foldwise
from tests.jobs import mixed
from tests.services import eventually

# No `__main__` guard, and a start method that would import this script again. The caller's own process waits, in
# `on_progress`, until the other two have started. It kills one, and lets the other work until no unit is left.
SCRIPT = """
import multiprocessing, time
import numpy as np, pandas as pd, psutil
import foldwise

multiprocessing.set_start_method("spawn")
print("started")
x = np.random.default_rng(0).normal(size=(100, 3))
table = pd.DataFrame(x).add_prefix("x").assign(y=x[:, 0] * x[:, 1])
spec = {"target": "y", "candidates": [{"learner": ["extra_trees", "random_forest"], "n_estimators": 15}]}
spec["validation"] = {"folds": 8}
others = []

def busy(process):
    before = process.cpu_times()
    time.sleep(0.5)
    return process.cpu_times() != before

def wait_for_the_others(done, total):
    if done == 1:
        time.sleep(2)
    if done == 2:
        others.extend(child for child in psutil.Process().children() if "LokyProcess" in " ".join(child.cmdline()))
        others[0].kill()
        while busy(others[1]):
            pass

three = foldwise.select(table, spec, workers=3, on_progress=wait_for_the_others)
one = foldwise.select(table, spec)
assert (one.result, one.candidates) == (three.result, three.candidates)
assert one.held_out().equals(three.held_out()) and one.predict(table).equals(three.predict(table))
print(len(others), sum(other.is_running() for other in others))
"""


@pytest.mark.slow
def test_workers_in_an_unguarded_script_give_the_bits_of_one_even_if_one_dies(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    ran = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True, check=False)
    assert ran.stdout == "started\n2 0\n", ran.stderr
    assert ran.stderr.count("A worker process failed") == 1


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:A worker stopped")
def test_a_process_whose_memory_has_grown_is_replaced_by_one_that_knows_the_job(tmp_path, caplog):
    caller = os.getpid()

    class Hoarding(DummyRegressor):
        def fit(self, X, y):
            if os.getpid() != caller and not hasattr(np, "hoard"):
                (tmp_path / str(os.getpid())).touch()
                np.hoard = np.ones(50_000_000)
                time.sleep(1.1)  # loky looks at the memory once a second.
            return super().fit(X, y)

    def wait_for_the_second_process(done, total):
        if done == 1:
            time.sleep(2)
        if done == 2:
            eventually(lambda: len(list(tmp_path.iterdir())) > 1 or "failed" in caplog.text, seconds=45)

    keys = {"validation": {"folds": 30}, "candidates": [{"learner": Hoarding()}]}
    foldwise.select(mixed(), target="y", workers=2, on_progress=wait_for_the_second_process, **keys)
    assert "failed" not in caplog.text


def test_a_short_job_starts_no_process():
    before, during = psutil.Process().children(), []

    def look(done, total):
        during.append(psutil.Process().children())

    foldwise.select(mixed(), target="y", candidates=[{"learner": "constant"}], workers=-1, on_progress=look)
    assert during[0] == before


@pytest.mark.parametrize("workers", [0, -2, 1.5, "2", True, None])
def test_a_bad_number_of_workers_is_refused(workers):
    with pytest.raises(foldwise.InvalidInput, match=r"workers: .* is not allowed"):
        foldwise.select(mixed(), target="y", workers=workers)
