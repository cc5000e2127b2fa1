"""The reference pages' examples run as written."""

import json
import subprocess
import sys

import numpy as np
import pytest
from sklearn.datasets import load_diabetes

import foldwise
from tests.app.calls import table
from tests.jobs import job_data_of
from tests.manual.pages import PAGES, ROOT, examples, run_examples

DIABETES = load_diabetes(as_frame=True).frame.rename(columns={"target": "y"})


@pytest.mark.slow
def test_automatic_search_beats_the_baseline():
    result = run_examples("auto")["selection"].result
    assert result.e_out.high < result.baseline


@pytest.mark.slow
def test_a_timed_job_is_repeated():
    made = run_examples("search")
    first, again = made["selection"], made["again"]
    # Whether g is the same too depends on the clock. tests/search/test_budgets.py checks it on a simulated one.
    assert again.result.best.params == first.result.best.params
    errors = [each.e_cv for each in first.candidates if each.status == "ok"]
    assert [each.e_cv for each in again.candidates] == pytest.approx(errors, rel=1e-8)


def test_an_ensemble_has_both_members():
    assert len(run_examples("ensembles")["selection"].result.ensemble.members) == 2


def test_a_function_is_the_metric():
    selection = run_examples("decisions")["selection"]
    held_out = selection.held_out()
    misses = (held_out.actual - held_out.predicted).abs()
    assert selection.result.best.e_cv == pytest.approx(misses.groupby(held_out.split).median().mean())


def test_an_estimator_is_a_learner_and_the_plug_in_is_the_one_in_examples():
    estimator, plug_in, _ = examples("own-learners", "python")
    exec(estimator, made := {})
    assert [each.status for each in made["selection"].candidates] == ["ok"] * 4
    assert plug_in in (ROOT / "examples/foldwise-huber/foldwise_huber.py").read_text()


def test_the_specs_can_run():
    (automatic, listed), (searched,), (block,) = (
        map(json.loads, examples(name, "json")) for name in ("spec", "search", "steps")
    )
    assert job_data_of(DIABETES, **automatic).spec.auto
    assert len(job_data_of(DIABETES, **listed).plan.candidates) == 9 + 50 + 25
    assert job_data_of(DIABETES, **searched).spec.candidates[0]["trials"] == 16
    assert len(job_data_of(DIABETES, target="y", candidates=[block]).plan.candidates) == 4


def test_the_calls_to_the_api_succeed(service_url):
    table(seed=20).to_csv("table.csv", index=False)
    job, dataset = (
        json.loads(subprocess.check_output(["bash", "-ec", script.replace("http://127.0.0.1:8000", service_url)]))
        for script in examples("api", "sh")
    )
    assert (job["status"], dataset["rows"]) == ("succeeded", job["result"]["rows"])


def test_the_light_clients_example_runs_with_the_class_that_it_is_built_from(service_url, monkeypatch):
    monkeypatch.setitem(sys.modules, "foldwise_client", foldwise)
    DIABETES.rename(columns={"y": "price"}).to_csv("houses.csv", index=False)
    (example,) = examples("clients", "python")
    exec(example.replace("http://127.0.0.1:8000", service_url), {})
    assert len(np.loadtxt("predictions.csv", delimiter=",", skiprows=1)) == len(DIABETES)


def test_no_page_has_python_that_no_test_runs():
    tests = "".join(path.read_text() for path in (ROOT / "tests").rglob("test_*.py"))
    with_python = [path.stem for path in PAGES if examples(path.stem, "python")]
    assert [name for name in with_python if f'examples("{name}"' not in tests] == []
