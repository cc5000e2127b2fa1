import pytest
from sqlalchemy import event, update

from foldwise.store import owners
from foldwise.store.db.changes import announce_change
from foldwise.store.db.schema import SessionRow
from tests.app.calls import body, problem, submit
from tests.report.reports import parsed
from tests.services import eventually

BROWSER = {"Accept": "text/html,*/*", "Upgrade-Insecure-Requests": "1"}


@pytest.fixture
def signed_in(make_api):
    api = make_api("keys")
    key = owners.create_key(api.app.state.store.database, "ann")
    return api, key, api.post("/v1/session", headers={"Authorization": f"Bearer {key}"})


def test_the_cookie_stands_for_the_key_without_holding_it_and_no_script_or_other_site_gets_it(signed_in, tmp_path):
    api, key, reply = signed_in
    cookie, token = reply.headers["set-cookie"].lower(), api.cookies["foldwise_session"]
    assert body(reply) == body(api.get("/v1/session")) == {"owner": "ann", "needs_key": True}
    assert ("httponly" in cookie, "samesite=strict" in cookie, key.rpartition("_")[2] in cookie) == (True, True, False)
    assert token.encode() not in b"".join(path.read_bytes() for path in tmp_path.glob("foldwise.db*"))
    job = submit(api)
    problem(api.get(f"/v1/jobs/{job['id']}", headers={"Sec-Fetch-Site": "same-site"}), 401)
    problem(api.delete(f"/v1/jobs/{job['id']}", headers={"Origin": "http://127.0.0.1:9"}), 403)
    problem(api.get("/v1/jobs", headers={"Authorization": "Bearer wrong"}), 401)


@pytest.mark.parametrize("ending", ["sign out", "revoke", "expire"])
def test_a_copy_of_the_cookie_is_worthless_once_its_session_has_ended(signed_in, ending):
    api, key, _ = signed_in
    database, copy = api.app.state.store.database, {"Cookie": f"foldwise_session={api.cookies['foldwise_session']}"}
    assert api.get("/v1/jobs", headers=copy).status_code == 200
    if ending == "sign out":
        assert (api.delete("/v1/session").status_code, dict(api.cookies)) == (204, {})
    elif ending == "revoke":
        owners.revoke_key(database, key.split("_")[1])
    else:
        with database.write() as session:
            session.execute(update(SessionRow).values(expires_at=SessionRow.expires_at - 12 * 3600))
            # It would take the API a minute to look again by itself.
            announce_change(session)
    problem(api.get("/v1/jobs", headers=copy), 401)


def test_a_link_signs_in_once_and_within_an_hour_and_is_no_cookie(signed_in):
    api, key, _ = signed_in
    problem(api.post("/v1/session/link"), 403)
    first, late = (body(api.post("/v1/session/link", headers={"Authorization": f"Bearer {key}"}))["path"] for _ in "12")
    replaced = api.cookies["foldwise_session"]
    assert api.get(first).url.path == "/"
    assert body(api.get("/v1/session"))["owner"] == "ann"
    api.cookies.clear()
    token = late.partition("=")[2]
    for cookie in (replaced, token, f"link:{token}"):
        problem(api.get("/v1/jobs", headers={"Cookie": f"foldwise_session={cookie}"}), 401)
    with api.app.state.store.database.write() as session:
        session.execute(update(SessionRow).values(expires_at=SessionRow.expires_at - 3600))
    for path in (first, late):
        assert api.get(path).url.path == "/"
        problem(api.get("/v1/jobs"), 401)


def test_a_key_that_was_just_checked_costs_no_query(signed_in):
    api, key, _ = signed_in
    eventually(lambda: api.app.state.revision.remembered() is api.app.state.revision.remembered())
    queries = []
    event.listen(api.app.state.store.database.engine, "before_cursor_execute", lambda *each: queries.append(each[2]))
    for _ in range(20):
        assert body(api.get("/v1/session", headers={"Authorization": f"Bearer {key}"}))["owner"] == "ann"
    assert sum("api_keys" in query for query in queries) < 10


def test_over_https_the_cookie_is_for_https_alone(signed_in):
    api, key, plain = signed_in
    secure = api.post("/v1/session", headers={"Authorization": f"Bearer {key}", "Origin": "https://127.0.0.1"})
    assert ["Secure" in reply.headers["set-cookie"] for reply in (plain, secure)] == [False, True]


@pytest.mark.parametrize(("access", "status"), [("keys", 401), ("none", 404)])
def test_a_browser_gets_errors_as_pages_with_a_way_back_and_a_program_does_not(make_api, access, status):
    api = make_api(access, path_prefix="/tools/foldwise")
    for path in ("/nowhere", "/v1/jobs/<script>/report", "/v1/jobs/nothing"):
        reply = api.get(path, headers=BROWSER)
        page = parsed(reply.text)
        assert (reply.status_code, page.all("script")) == (status, [])
        assert [link.attributes["href"] for link in page.all("a")] == ["/tools/foldwise/"]
        assert "Basic" not in reply.headers.get("www-authenticate", "")
    problem(api.get("/v1/jobs/nothing", headers={"Accept": "text/html, image/gif, */*"}), status)


def test_the_workbench_needs_no_key_and_runs_only_its_own_scripts(make_api):
    api = make_api("keys")
    for path in ("/", "/workbench/main.js"):
        policy = api.get(path).raise_for_status().headers["content-security-policy"]
        assert ("script-src 'self';" in policy, "unsafe" in policy) == (True, False)
