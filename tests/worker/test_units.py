"""A child's loop, run in this process so that storage and scikit-learn can change under it."""

import re
import sys
from contextlib import closing

import joblib
import pytest
import sklearn
from foldwise.worker.slots import Slot
from foldwise.worker.units import drain
from sqlalchemy import select, update

from foldwise.process.settings import Settings
from foldwise.solvers import SOLVERS
from foldwise.store import open_store
from foldwise.store.db.schema import JobRow, UnitRow
from tests.app.calls import RIDGE, body, get_job, items, problem, submit, table

ROWS = {"rows": table(3, seed=2).to_dict("records")}


def stored_model(api):
    with api.app.state.store.database.read() as session:
        return api.app.state.store.blobs.folder / session.scalar(select(JobRow.model_key))


def test_failing_storage_delays_a_job_and_blames_no_candidate(api, work, tmp_path):
    job = submit(api)
    (tmp_path / "storage/jobs").touch()
    for _ in range(7):
        work()
    assert get_job(api, job)["progress"]["done"] == 0
    (tmp_path / "storage/jobs").unlink()
    work()
    assert get_job(api, job)["status"] == "succeeded"
    assert [each["status"] for each in items(api, f"/v1/jobs/{job['id']}/candidates")] == ["ok"] * 3


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_fit_past_the_memory_limit_fails_its_candidate_alone(api, tmp_path):
    wide = {"learner": "decision_tree", "transform": "polynomial", "degree": 100, "scale": "minmax", "max_depth": 1}
    job = submit(api, {**RIDGE, "candidates": [wide, {"learner": "ridge"}]}, table(20_000))
    # The API has refused what it can foresee, so only this worker has the lower limit.
    with closing(open_store(Settings(data_dir=tmp_path, max_fit_bytes=2**28))) as store:
        drain(store, Slot(tmp_path))
    best, other = items(api, f"/v1/jobs/{job['id']}/candidates")
    assert (best["params"]["learner"], best["status"], other["status"]) == ("ridge", "ok", "failed")
    assert "memory" in other["error"]


def test_the_leaderboard_is_readable_before_the_job_ends(api, work):
    job = submit(api)
    while (so_far := items(api, f"/v1/jobs/{job['id']}/candidates"))[0]["e_cv"] is None:
        work(most=1)
    assert get_job(api, job)["status"] == "running"
    work()
    assert so_far[0]["e_cv"] == get_job(api, job)["result"]["best"]["e_cv"]


def test_a_job_whose_candidates_all_fail_says_why(api, work):
    job = submit(api, {**RIDGE, "candidates": [{"learner": "ridge"}]}, table().assign(y=lambda frame: frame.y * 1e200))
    work()
    assert get_job(api, job)["status"] == "failed"
    assert "too large" in get_job(api, job)["error"]


def test_a_g_of_another_scikit_learn_is_rebuilt_and_never_unpickled(api, make_api, work, monkeypatch):
    job = submit(api)
    work()
    address = f"/v1/jobs/{job['id']}"
    before, result = body(api.post(f"{address}/predictions", json=ROWS)), get_job(api, job)["result"]
    stored_model(api).write_bytes(b"Loading this would raise.")
    monkeypatch.setattr(sklearn, "__version__", "99.0")
    api = make_api()  # An upgrade restarts the API, which would else still hold the model in memory.
    for reply in (api.post(f"{address}/predictions", json=ROWS), api.get(f"{address}/model")):
        assert "99.0" in problem(reply, 503)["detail"]
        assert reply.headers["retry-after"]
    work()
    assert body(api.post(f"{address}/predictions", json=ROWS)) == before
    rebuilt = get_job(api, job)
    assert (rebuilt["status"], rebuilt["result"]) == ("succeeded", result)
    assert [notice["code"] for notice in rebuilt["notices"]].count("model_rebuilt") == 1


def test_a_job_that_meets_an_upgrade_before_its_last_step_fits_g_again(api, work, tmp_path, monkeypatch):
    job = submit(api)
    while not list(tmp_path.glob("storage/jobs/*/*.joblib")):
        work(most=1)
    monkeypatch.setattr(sklearn, "__version__", "99.0")
    work()
    assert get_job(api, job)["status"] == "succeeded"
    assert "99.0" in stored_model(api).name


def test_a_stored_g_that_was_altered_is_not_loaded(api, work):
    job = submit(api)
    work()
    joblib.dump("something else", stored_model(api))
    problem(api.post(f"/v1/jobs/{job['id']}/predictions", json=ROWS), 503)


def test_a_solver_that_raises_is_counted(api, work, monkeypatch):
    monkeypatch.setattr(type(SOLVERS["least_squares"]), "solve", lambda *_: 1 / 0)
    job = submit(api)
    work()
    assert get_job(api, job)["status"] == "succeeded"
    assert float(re.search(r"^foldwise_solver_fallbacks (.*)", api.get("/metrics").text, re.MULTILINE)[1]) >= 1


def test_what_a_later_release_stored_is_refused_and_not_misread(api, work):
    job = submit(api)
    with api.app.state.store.database.write() as session:
        session.execute(update(JobRow).values(format_version=2))
    assert "later Foldwise" in problem(api.get(f"/v1/jobs/{job['id']}"), 409)["detail"]
    work()
    with api.app.state.store.database.read() as session:
        assert session.scalars(select(UnitRow.status)).all() == ["waiting"]
