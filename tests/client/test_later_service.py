"""Answers with choices that this client does not know."""

import json
from copy import deepcopy
from zipfile import ZipFile

import httpx
import pytest

import foldwise
from tests.releases.record import RELEASES


@pytest.fixture(scope="module")
def recorded():
    with ZipFile(RELEASES[0] / "stored.zip") as archive:
        job = json.loads(archive.read("said.json"))["jobs"]["holdout"]
    return job["routes"][f"/v1/jobs/{job['id']}"]


def client_that_hears(*answers):
    replies = iter(answers)
    return foldwise.Client(transport=httpx.MockTransport(lambda _: httpx.Response(200, json=next(replies))))


def test_one_job_with_unknown_choices_spoils_neither_itself_nor_its_page(recorded):
    later = deepcopy(recorded)
    later["spec"] |= {"rule": "two_se", "diagnostics": ["learning_curve", "drift"], "validation": {"scheme": "spatial"}}
    later["spec"]["threshold"] = "youden"
    later["result"]["best"]["status"] = "promoted"
    with client_that_hears({"items": [later, recorded], "next_cursor": None}) as client:
        new, old = client.jobs()
    assert old == foldwise.Job.model_validate(recorded)
    assert (new.spec.rule, new.spec.diagnostics) == ("two_se", ["learning_curve", "drift"])
    assert (new.spec.validation, new.spec.threshold) == ({"scheme": "spatial"}, "youden")
    assert new.result.best == old.result.best.model_copy(update={"status": "promoted"})
    assert (new.created_at, new.result.e_out) == (old.created_at, old.result.e_out)


def test_an_unknown_status_is_waited_out_unless_the_job_has_ended(recorded):
    paused = recorded | {"status": "paused", "ended_at": None, "result": None}
    with client_that_hears(paused, recorded, recorded | {"status": "expired"}) as client:
        assert client.wait("job_1").status == "succeeded"
        with pytest.raises(foldwise.JobFailed) as failure:
            client.wait("job_1")
    assert failure.value.job.status == "expired"


def test_an_answer_that_is_wrong_in_another_way_is_still_refused(recorded):
    with (
        client_that_hears(recorded | {"status": "paused", "progress": 3}) as client,
        pytest.raises(foldwise.Unreachable),
    ):
        client.job("job_1")
