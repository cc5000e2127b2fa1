"""Webhooks, to receivers that these tests start on loopback."""

from contextlib import closing

import pytest
from fastapi.testclient import TestClient
from foldwise.app.main import create_app
from foldwise.worker.webhooks import deliver
from sqlalchemy import update
from standardwebhooks import Webhook

from foldwise.process.settings import Settings
from foldwise.store import open_store
from foldwise.store.db.migrate import migrate
from foldwise.store.db.schema import DeliveryRow
from foldwise.store.webhooks import RETRY_DELAYS, take_due
from tests.app.calls import RIDGE, body, get_job, submit
from tests.worker.receiver import receiving


@pytest.fixture
def receiver():
    with receiving() as started:
        yield started


@pytest.fixture
def api(tmp_path, receiver):
    app = create_app(Settings(data_dir=tmp_path, webhook_allow=f"{receiver.url}/hooks"), "none")
    migrate(app.state.store.database)
    with TestClient(app) as client:
        yield client


@pytest.fixture
def job(api, receiver):
    job = submit(api, {**RIDGE, "webhook_url": f"{receiver.url}/hooks/a"})
    assert take_due(api.app.state.store, 5) == []
    return body(api.post(f"/v1/jobs/{job['id']}/cancel"))


def send_next_attempt(store):
    with store.database.write() as session:
        session.execute(update(DeliveryRow).values(due_at=0))
    for webhook in take_due(store, 5):
        assert take_due(store, 5) == []
        deliver(store, webhook)


def test_a_webhook_is_signed_and_retried_under_one_id_and_follows_no_redirect(api, receiver, job):
    receiver.statuses = [500, 307]
    for _ in range(4):
        send_next_attempt(api.app.state.store)
    assert get_job(api, job)["webhook"] == {"status": "delivered", "attempts": 3, "error": None}
    assert [path for path, _, _ in receiver.requests] == ["/hooks/a"] * 3
    assert len({headers["webhook-id"] for _, headers, _ in receiver.requests}) == 1
    for _, headers, content in receiver.requests:
        event = Webhook(body(api.get("/v1/webhook-secret"))["secret"]).verify(content, headers)
        assert (event["type"], event["data"]["id"]) == ("job.cancelled", job["id"])


@pytest.mark.parametrize(("status", "attempts"), [(410, 1), (503, len(RETRY_DELAYS) + 1)])
def test_retries_end(api, receiver, job, status, attempts):
    receiver.statuses = [status] * 20
    for _ in range(attempts + 1):
        send_next_attempt(api.app.state.store)
    delivery = get_job(api, job)["webhook"]
    assert (delivery["status"], delivery["attempts"], len(receiver.requests)) == ("failed", attempts, attempts)


def test_an_address_taken_off_the_list_gets_nothing(api, receiver, job, tmp_path):
    with closing(open_store(Settings(data_dir=tmp_path))) as store:
        send_next_attempt(store)
    assert (get_job(api, job)["webhook"]["status"], receiver.requests) == ("failed", [])
