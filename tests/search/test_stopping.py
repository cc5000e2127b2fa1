"""Stopping a service's job and following it, with the worker's loop run in this process."""

import httpx
import pytest
from fastapi.testclient import TestClient
from foldwise.app.main import create_app
from foldwise.worker.slots import Slot
from foldwise.worker.units import drain

from foldwise import Client, ServiceError, select
from foldwise.process.settings import Settings
from foldwise.store.db.migrate import migrate
from foldwise.store.queue import leases
from tests.jobs import mixed
from tests.search.toy_strategy import Halving

RIDGES = {"learner": "ridge", "alpha": [1, 1e4]}
ENDLESS = {"learner": "random_forest", "n_estimators": 5000}


@pytest.fixture
def service(tmp_path, monkeypatch):
    """A client, and a function that runs so many of the units that wait."""
    app, claim = create_app(Settings(data_dir=tmp_path), "none"), leases.claim
    migrate(app.state.store.database)

    def work(most=1_000):
        turns = iter(range(most))
        monkeypatch.setattr(leases, "claim", lambda *given: None if next(turns, None) is None else claim(*given))
        drain(app.state.store, Slot(tmp_path))

    def forward(request):
        answer = http.request(request.method, str(request.url), headers=dict(request.headers), content=request.read())
        return httpx.Response(answer.status_code, headers=dict(answer.headers), content=answer.content)

    with TestClient(app) as http, Client("http://127.0.0.1", transport=httpx.MockTransport(forward)) as client:
        yield client, work


def test_a_stopped_job_keeps_its_best(service):
    client, work = service
    job = client.submit(mixed(), target="y", candidates=[ENDLESS, RIDGES], refine=True)
    work(2)
    so_far = client.timeline(job)
    assert [(point.index, point.finished) for point in so_far] == [(1, 2)]
    assert client.stop(job).status == "running"
    work()
    job = client.wait(job)
    assert (job.result.best.index, job.result.best.e_cv) == (1, pytest.approx(so_far[0].e_cv))
    assert [each.error for each in client.candidates(job)] == [None, None, "The job was stopped before it finished"]
    assert [notice.code for notice in job.notices if notice.code in ("stopped", "time_budget")] == ["stopped"]
    assert len(client.predict(job, mixed())) == 60
    assert client.stop(job) == job


def test_a_job_that_is_stopped_before_it_starts_finishes_its_cheapest_candidate(service):
    client, work = service
    job = client.stop(client.submit(mixed(), target="y", candidates=[ENDLESS, {"learner": "ridge"}]))
    work()
    assert client.wait(job).result.best.params == {"learner": "ridge"}


def test_the_timeline_falls_to_the_best_error(service):
    client, work = service
    job = client.submit(mixed(), target="y", candidates=[{"learner": "ridge", "alpha": [0.01, 1e3]}], refine=True)
    work()
    points = client.timeline(job)
    assert len(points) > 1
    assert [point.seconds for point in points] == sorted(point.seconds for point in points)
    assert [point.e_cv for point in points] == sorted((point.e_cv for point in points), reverse=True)
    assert points[-1].e_cv == client.job(job).result.best.e_cv


@pytest.mark.parametrize("method", ["stop", "timeline"])
def test_an_unknown_job_is_not_found(service, method):
    with pytest.raises(ServiceError, match="job_0"):
        getattr(service[0], method)("job_" + "0" * 24)


def test_a_services_steps_store_their_decisions_and_end_as_a_local_job_does(service, register):
    client, work = service
    register(Halving())
    spec = {"target": "y", "name": "halving", "candidates": [{"learner": "constant"}], "validation": {"folds": 3}}
    job = client.submit(mixed(), spec)
    work(5)
    assert [each.status for each in client.candidates(job)] == ["ok", "pending", "pending", "dropped", "dropped"]
    work()
    assert client.candidates(job) == select(mixed(), spec).candidates


def test_under_auto_a_service_whose_budget_is_spent_at_once_still_ends_with_a_g(service):
    client, work = service
    job = client.submit(mixed(), target="y", auto=True, time_budget=1e-6)
    work()
    job = client.wait(job)
    assert any(each.status == "ok" and each.params["learner"] != "constant" for each in client.candidates(job))
    assert "time_budget" in [notice.code for notice in job.notices]
    assert len(client.predict(job, mixed())) == 60
