"""The client against a real service."""

import pickle

import numpy as np
import pandas as pd
import pytest

import foldwise
from tests.export.awkward import CATEGORY, TARGET, awkward
from tests.services import free_port

SPEC = {"target": TARGET, "validation": {"folds": 3}, "candidates": [{"learner": "logistic_regression", "C": (0.1, 1)}]}
ENDLESS = {"target": TARGET, "candidates": [{"learner": "gradient_boosting", "n_estimators": 100_000}]}


@pytest.fixture(scope="module")
def client(service_url):
    with foldwise.Client(service_url) as client:
        yield client


@pytest.fixture(scope="module")
def frame():
    frame = awkward("many").set_axis(range(500, 620))
    extra = {"grade": pd.Categorical(np.arange(120) % 3), "mixed": [1, "two", None] * 40, "flag": [True, False] * 60}
    return frame.assign(**extra)


@pytest.fixture(scope="module")
def job(client, frame):
    return client.run(frame, SPEC)


@pytest.mark.filterwarnings("ignore:.*has no values")
def test_a_frame_gives_the_same_answers_through_a_service_as_in_process(client, frame, job):
    local = foldwise.select(frame, SPEC)
    assert client.dataset(job.dataset_id).content_hash == local.dataset.content_hash
    assert job.result == local.result
    pd.testing.assert_frame_equal(client.leaderboard(job), local.leaderboard(), check_exact=True)
    pd.testing.assert_frame_equal(client.held_out(job.id), local.held_out(), check_exact=True)
    assert client.card(job) == local.card()
    new = frame[:4].copy()
    new.iloc[1, [0, 1]] = None
    for rows in (new, new[1:2], new[:2].reindex([500, 7, 501])):
        pd.testing.assert_frame_equal(client.predict(job, rows), local.predict(rows), check_exact=True)


def test_what_was_doubtful_in_the_rows_comes_back(client, frame, job):
    with pytest.warns(UserWarning, match="no level 'новый'"):
        client.predict(job, frame[:2].assign(**{CATEGORY: "новый"}))


def test_g_is_unpickled_only_on_request(client, frame, job, monkeypatch, tmp_path):
    g = client.load_model(job, allow_pickle=True)
    monkeypatch.setattr("joblib.load", lambda *_: pytest.fail("it was unpickled"))
    client.export(job, tmp_path / "g.joblib")
    typed = frame.set_axis([column.name for column in client.dataset(job.dataset_id).columns], axis=1)
    typed = typed.astype({"grade": str, "flag": str, "mixed": str})
    np.testing.assert_array_equal(client.load_model(job).predict_proba(typed), g.predict_proba(typed))


def test_a_sealed_part_tests_g_and_all_can_be_deleted(client, tmp_path):
    awkward(seed=41).to_csv(path := tmp_path / 'a "таблица".csv', sep=";", index=False)
    dataset = client.upload(path, options={"separator": ";"})
    parts = client.split(dataset, size=30)
    job = client.run(parts.train, target=TARGET, candidates=[{"learner": "ridge"}])
    assert [client.test(job, parts.test).prior_uses for _ in range(2)] == [0, 1]
    assert job.id in [each.id for each in client.jobs("succeeded")]
    client.delete_job(job)
    client.delete_dataset(parts.train)
    left = [each.id for each in client.datasets()]
    assert (dataset.id in left, parts.train.id in left) == (True, False)


def test_a_long_leaderboard_comes_whole(client):
    job = client.run(
        awkward(), target=TARGET, validation={"folds": 2}, candidates=[{"learner": "ridge", "alpha": range(1, 1003)}]
    )
    assert sorted(client.leaderboard(job)["index"]) == list(range(1002))


def test_a_refusal_carries_the_problem_document(client, frame):
    with pytest.raises(foldwise.ServiceError, match="Did you mean") as caught:
        client.submit(frame, target="grades")
    problem = pickle.loads(pickle.dumps(caught.value)).problem
    assert (problem.status, problem.errors[0].field) == (422, "target")


def test_waiting_can_time_out_and_a_cancelled_job_raises(client):
    job = client.submit(awkward(), ENDLESS)
    try:
        with pytest.raises(TimeoutError):
            client.wait(job, timeout=0.05)
    finally:
        client.cancel(job)
    with pytest.raises(foldwise.JobFailed, match="was cancelled") as caught:
        client.wait(job)
    assert caught.value.job.status == "cancelled"


def test_a_service_on_this_machine_is_not_asked_through_a_proxy(service_url, job, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "")
    with foldwise.Client(service_url, retry_for=0) as client:
        assert client.job(job) == job


def test_bad_arguments_are_refused_before_any_request(client):
    for bad in ("..", "", "a/b", "job?x=1", None):
        with pytest.raises(foldwise.InvalidInput, match="is no ID"):
            client.job(bad)
    with pytest.raises(foldwise.InvalidInput, match="Write it like"):
        foldwise.Client("localhost:8000")


def test_no_service_is_said_plainly_and_without_the_password():
    absent = foldwise.Client(f"http://me:secret@127.0.0.1:{free_port()}")
    with absent, pytest.raises(foldwise.Unreachable, match=r"No answer from http://127\.0\.0\.1"):
        absent.ping()
