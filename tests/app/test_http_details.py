"""What proxies, load balancers and download tools expect of HTTP."""

import pytest

from tests.app.calls import problem, upload


def test_health_checks_take_head(make_api):
    api = make_api("keys")
    assert (api.head("/healthz").status_code, api.head("/readyz").status_code) == (200, 503)


@pytest.mark.parametrize(
    ("path", "allowed"), [("/v1/jobs", "GET, POST"), ("/v1/datasets/x", "DELETE, GET"), ("/healthz", "GET, HEAD")]
)
def test_allow_names_every_method_of_a_path(make_api, path, allowed):
    reply = make_api().put(path)
    problem(reply, 405)
    assert reply.headers["allow"] == allowed


def test_a_range_is_served_and_a_bad_one_gets_a_problem_document(make_api):
    api = make_api()
    path = f"/v1/datasets/{upload(api)['id']}/file"
    whole, part = api.get(path).content, api.get(path, headers={"Range": "bytes=5-9"})
    assert (part.status_code, part.content) == (206, whole[5:10])
    problem(api.get(path, headers={"Range": "rows=1-2"}), 400)
    past = api.get(path, headers={"Range": f"bytes={len(whole)}-"})
    problem(past, 416)
    assert past.headers["content-range"] == f"bytes */{len(whole)}"


@pytest.mark.parametrize("prefix", ["foldwise", "/v1", "/a b", "/a//b", "/../a"])
def test_a_prefix_must_be_a_plain_path(make_api, prefix):
    with pytest.raises(ValueError, match="such as /foldwise"):
        make_api(path_prefix=prefix)
