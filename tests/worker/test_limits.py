"""One `foldwise serve` with a single process and tight limits, through all that can hold a process up."""

import httpx
import psutil
import pytest
from sqlalchemy import select

from foldwise.process.settings import Settings
from foldwise.store.db.database import Database
from foldwise.store.db.schema import UnitRow
from tests.app.calls import RIDGE, body, get_job, items, submit, succeed, table
from tests.services import eventually, pool_children, serve, slot_of
from tests.worker.receiver import receiving

# One call into libsvm that would last for hours.
STUCK = {"learner": "svm", "kernel": "linear", "C": 1e9, "scale": "none"}
HOLDOUT = {"target": "y", "validation": {"scheme": "holdout"}}


@pytest.fixture(scope="module")
def receiver():
    with receiving() as started:
        yield started


@pytest.fixture(scope="module")
def server(tmp_path_factory, receiver):
    folder = tmp_path_factory.mktemp("limits")
    with serve(folder, workers=1, lease_seconds=2, max_fit_seconds=2, webhook_allow=receiver.url) as started:
        started.data = folder / "data"
        yield started


@pytest.fixture
def http(server):
    with httpx.Client(base_url=server.url, timeout=90) as client:
        yield client


def units(server, job):
    database = Database(Settings(data_dir=server.data))
    with database.read() as session:
        found = session.scalars(select(UnitRow).where(UnitRow.job_id == job["id"], UnitRow.kind == "work")).all()
    database.close()
    return found


def stuck_job(server, http, **more):
    job = submit(http, {**HOLDOUT, "candidates": [STUCK], **more}, table(500))
    eventually(lambda: any(unit.status == "running" for unit in units(server, job)))
    return job


def test_a_job_that_ends_sends_its_webhook(http, receiver):
    job = succeed(http, {**RIDGE, "webhook_url": receiver.url})
    eventually(lambda: get_job(http, job)["webhook"]["status"] == "delivered")
    assert b"job.succeeded" in receiver.requests[0][2]


def test_a_fit_stuck_inside_c_fails_its_candidate_alone(http):
    job = succeed(http, {**HOLDOUT, "candidates": [STUCK, {"learner": "ridge"}]}, table(500))
    best, stuck = items(http, f"/v1/jobs/{job['id']}/candidates")
    assert (best["params"]["learner"], stuck["status"]) == ("ridge", "failed")
    assert "time limit of 2 seconds" in stuck["error"]


def test_cancelling_frees_the_process(server, http):
    job = stuck_job(server, http)
    (busy,) = pool_children(server)
    body(http.post(f"/v1/jobs/{job['id']}/cancel"))
    succeed(http)
    assert not busy.is_running()
    assert [unit.status for unit in units(server, job)] == ["cancelled"]


def test_a_time_budget_ends_a_job_with_the_best_that_finished(http):
    spec = {**HOLDOUT, "candidates": [{"learner": "ridge"}, STUCK], "time_budget": 1}
    job = succeed(http, spec, table(500))
    assert job["result"]["best"]["params"]["learner"] == "ridge"
    assert "time_budget" in {notice["code"] for notice in job["notices"]}


@pytest.mark.parametrize("victim", ["child", "celery"])
def test_a_frozen_process_is_replaced(server, http, victim):
    (child,) = eventually(lambda: pool_children(server))
    frozen = child if victim == "child" else child.parent()
    frozen.suspend()
    succeed(http)
    assert not frozen.is_running()


def test_a_process_that_freezes_before_it_has_a_slot_is_replaced(server, http):
    (child,) = eventually(lambda: pool_children(server))
    slot_of(child, server.data).unlink()
    child.suspend()
    eventually(lambda: not child.is_running(), "the frozen process to be ended", seconds=60)
    succeed(http)


def test_stopping_hands_units_back_answers_waiting_callers_and_ends_every_process(server, http):
    job = stuck_job(server, http)
    family = server.family()
    with http.stream("GET", f"/v1/jobs/{job['id']}/events") as events:
        server.process.terminate()
        assert "event: end" not in events.read().decode()
    assert server.process.wait(20) == 0
    eventually(lambda: all(has_ended(member) for member in family), seconds=10)
    assert [(unit.status, unit.crashes) for unit in units(server, job)] == [("waiting", 0)]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
