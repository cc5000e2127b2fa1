"""`select` on several cores."""

import subprocess
import sys

import psutil
import pytest

import foldwise
from tests.jobs import mixed

# No `__main__` guard, and a start method that would import this script again. The caller's own process waits, in
# `on_progress`, until a second one has done units too; `fate` then decides what becomes of that one.
SCRIPT = """
import multiprocessing, sys, time
import numpy as np, pandas as pd, psutil
import foldwise

multiprocessing.set_start_method("spawn")
print("started")
x = np.random.default_rng(0).normal(size=(100, 3))
table = pd.DataFrame(x).add_prefix("x").assign(y=x[:, 0] * x[:, 1])
spec = {"target": "y", "candidates": [{"learner": ["extra_trees", "random_forest"], "n_estimators": 20}]}
spec["validation"] = {"folds": 8}
others = []

def busy(process):
    before = process.cpu_times()
    time.sleep(0.5)
    return process.cpu_times() != before

def wait_for_the_other(done, total):
    if done == 1:
        time.sleep(2)
    if done == 2:
        others.extend(child for child in psutil.Process().children() if "LokyProcess" in " ".join(child.cmdline()))
        while sys.argv[1] == "lives" and busy(others[0]):
            pass
        if sys.argv[1] == "dies":
            others[0].kill()

two = foldwise.select(table, spec, workers=2, on_progress=wait_for_the_other)
one = foldwise.select(table, spec)
assert (one.result, one.candidates) == (two.result, two.candidates)
assert one.held_out().equals(two.held_out()) and one.predict(table).equals(two.predict(table))
print(len(others), sum(other.is_running() for other in others))
"""


@pytest.mark.slow
@pytest.mark.parametrize("fate", ["lives", "dies"])
def test_two_workers_in_an_unguarded_script_give_the_bits_of_one(tmp_path, fate):
    (tmp_path / "script.py").write_text(SCRIPT)
    ran = subprocess.run([sys.executable, tmp_path / "script.py", fate], capture_output=True, text=True, check=False)
    assert ran.stdout == "started\n1 0\n", ran.stderr
    assert ("A worker process failed" in ran.stderr) == (fate == "dies")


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
