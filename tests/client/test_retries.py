"""The real service, behind a transport that spoils its answers."""

import httpx
import pytest

import foldwise
from tests.export.awkward import TARGET, awkward

SPEC = {"target": TARGET, "candidates": [{"learner": "ridge"}]}


class Spoiling(httpx.HTTPTransport):
    """Every request reaches the service. The next answers are replaced, each by one of `faults`."""

    def __init__(self):
        super().__init__(verify=False)
        self.faults, self.requests = [], []

    def handle_request(self, request):
        self.requests.append(request)
        response = super().handle_request(request)
        if not self.faults:
            return response
        response.read()
        return self.faults.pop(0)(response)


def lost(response):
    raise httpx.ReadError("connection reset")


def answering(status, **keys):
    return lambda response: httpx.Response(status, **keys)


def flipped(response):
    return httpx.Response(200, headers=response.headers, content=response.content[::-1])


@pytest.fixture
def wire():
    return Spoiling()


@pytest.fixture
def client(service_url, wire):
    with foldwise.Client(service_url, "a-key", transport=wire, retry_for=20) as client:
        yield client


def test_lost_answers_double_neither_a_job_nor_a_dataset_nor_a_test(client, wire):
    wire.faults = [lost, answering(502, text="<html>Bad gateway</html>")]
    job = client.run(awkward(seed=51), SPEC, name="once")
    wire.faults = [lost]
    other = client.upload(awkward(seed=52), name="once")
    wire.faults = [lost]
    assert client.test(job, other).prior_uses == 0
    assert [each.id for each in client.jobs() if each.spec.name == "once"] == [job.id]
    assert [each.id for each in client.datasets() if each.name == "once"] == [other.id]
    wire.faults = [lost]
    client.delete_job(job)
    assert {request.headers["Authorization"] for request in wire.requests} == {"Bearer a-key"}


def test_the_callers_own_key_makes_a_repeated_call_safe(client):
    first, second = (client.submit(awkward(), SPEC, idempotency_key="ночь-1") for _ in range(2))
    assert first.id == second.id


def test_a_damaged_download_is_fetched_again_or_leaves_no_file(client, wire, service_url, tmp_path):
    job = client.run(awkward(), SPEC)
    client.export(job, tmp_path / "whole.json")
    wire.faults = [flipped]
    client.export(job, tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == (tmp_path / "whole.json").read_bytes()
    wire.faults = [flipped]
    hasty = foldwise.Client(service_url, transport=wire, retry_for=0)
    with hasty, pytest.raises(foldwise.Unreachable, match="checksum"):
        hasty.export(job, tmp_path / "never.json")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["again.json", "whole.json"]


def test_retry_after_is_obeyed_within_the_callers_patience(client, wire, monkeypatch):
    pauses = []
    monkeypatch.setattr("time.sleep", pauses.append)
    wire.faults = [answering(429, headers={"Retry-After": "7"}), answering(429, headers={"Retry-After": "3600"})]
    with pytest.raises(foldwise.ServiceError) as caught:
        next(client.jobs())
    assert (caught.value.problem.status, [int(pause) for pause in pauses]) == (429, [7])


def test_a_refusal_is_not_repeated(client, wire):
    with pytest.raises(foldwise.ServiceError):
        client.job("job_absent")
    assert len(wire.requests) == 1


def test_a_later_releases_fields_are_passed_over_and_another_program_is_named(client, wire):
    job = client.submit(awkward(), SPEC)
    later = job.model_dump(mode="json")
    later["spec"]["new_key"] = later["new_field"] = 1
    wire.faults = [answering(200, json=later), answering(200, text="<html>Welcome</html>")]
    assert client.job(job) == job
    with pytest.raises(foldwise.Unreachable, match="not as Foldwise does"):
        client.job(job)
