"""The key that `foldwise serve` makes for itself, and who gets it."""

import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

import foldwise
from foldwise.client.local_key import LocalKey, offering_key
from foldwise.store import owners
from tests.app.calls import problem, upload
from tests.services import environment, run_foldwise, serve


@pytest.fixture(autouse=True)
def state_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.delenv("FOLDWISE_API_KEY", raising=False)


@contextmanager
def other_program(port):
    """A server that is not Foldwise, and the `Authorization` of each request that it gets."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers["Authorization"])
            self.send_error(401)

    with HTTPServer(("127.0.0.1", port), Handler) as server:
        (thread := threading.Thread(target=server.serve_forever, args=[0.01])).start()
        try:
            yield seen
        finally:
            server.shutdown()
            thread.join()


def test_with_no_setting_only_the_user_who_started_it_gets_in_and_finds_the_work_made_without_keys(make_api, tmp_path):
    earlier = upload(make_api("none", data_dir=tmp_path / "data"))
    with serve(tmp_path, workers=1, auth="") as server, foldwise.Client(server.url, retry_for=0) as client:
        file = tmp_path / "data" / "key"
        assert file.stat().st_mode & 0o777 == 0o600
        problem(httpx.get(f"{server.url}/v1/datasets"), 401)
        assert [dataset.id for dataset in client.datasets()] == [earlier["id"]]
        by_name = server.url.replace("127.0.0.1", "localhost")
        link = run_foldwise("link", "--url", by_name, env=environment()).stdout.strip()
        (printed,) = [word for word in server.log.read_text().split() if "token=" in word]
        for each in (link, printed):
            with httpx.Client(follow_redirects=True) as browser:
                assert earlier["id"] in browser.get(browser.get(each).url.join("v1/datasets")).text
        log = server.log.read_text()
        assert [secret for secret in (file.read_text().split("_")[2].strip(), link[-48:]) if secret in log] == []

        server.kill()
        with other_program(httpx.URL(server.url).port) as seen, pytest.raises(foldwise.ServiceError):
            client.dataset(earlier["id"])
        assert seen == [None]


def test_the_key_goes_to_no_other_address_port_or_scheme(tmp_path):
    def sent(url):
        request = next(LocalKey().auth_flow(httpx.Request("GET", url)))
        return request.headers.get("Authorization") and (request.headers["Authorization"], request.url.host)

    (tmp_path / "key").write_text("secret\n")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        with offering_key(tmp_path / "key", "127.0.0.1", listener):
            assert (
                sent(f"http://127.0.0.1:{port}") == sent(f"http://localhost:{port}") == ("Bearer secret", "127.0.0.1")
            )
            others = f"http://127.0.0.1:{port + 1}", f"https://127.0.0.1:{port}", f"http://[::1]:{port}"
            assert [sent(url) for url in (*others, f"http://other.example:{port}")] == [None] * 4
        assert sent(f"http://127.0.0.1:{port}") is None


def test_the_key_lasts_until_it_is_revoked_and_is_not_the_operators_first(make_api, tmp_path):
    database, file = make_api().app.state.store.database, tmp_path / "key"
    key = owners.key_in_file(database, file)
    assert owners.key_in_file(database, file) == key
    owners.revoke_key(database, key.split("_")[1])
    assert key != owners.key_in_file(database, file) == file.read_text().strip()
    assert [bool(owners.create_key(database, "ann", if_none=True)) for _ in range(2)] == [True, False]
