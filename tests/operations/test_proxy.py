"""The service behind a real nginx."""

import grp
import os
import re
import subprocess
from contextlib import contextmanager

import httpx
import pytest

from tests.app.calls import as_file, body, problem, table
from tests.manual.pages import examples
from tests.services import Server, free_port, lacking, program, serve

pytestmark = pytest.mark.service

(ADVISED,) = examples("proxy", "nginx")
BARE = "location /foldwise/ { proxy_pass http://127.0.0.1:8000/; }"
KEEPS_THE_PREFIX = "location /foldwise/ { proxy_pass http://127.0.0.1:8000; }"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """`foldwise serve` with no setting but its prefix, and the key that it made."""
    folder = tmp_path_factory.mktemp("served")
    with serve(folder, workers=1, auth="", path_prefix="/foldwise") as server:
        yield server, {"Authorization": f"Bearer {(folder / 'data' / 'key').read_text().strip()}"}


@contextmanager
def behind_nginx(folder, location, service):
    """A client of the proxy."""
    port = free_port()
    temporary = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    server = f"server {{ listen 127.0.0.1:{port}; {location.replace('http://127.0.0.1:8000', service.url)} }}"
    # Run by root, nginx looks up a group `nobody`, which Debian lacks.
    user = f"user root {grp.getgrgid(0).gr_name};" if os.geteuid() == 0 else ""
    (folder / "nginx.conf").write_text(
        f"{user} daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {temporary} {server} }}"
    )
    command = [program("nginx"), "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"]
    with (
        httpx.Client(base_url=f"http://127.0.0.1:{port}") as http,
        Server(command, folder / "nginx.log", lambda: http.get("/foldwise/healthz")).start(),
    ):
        yield http


@pytest.mark.parametrize("location", [ADVISED, BARE], ids=["advised", "bare"])
def test_a_proxy_that_leaves_no_sign_does_not_make_the_service_public(tmp_path, served, location):
    said = subprocess.run([program("nginx"), "-v"], capture_output=True, text=True).stderr
    if tuple(map(int, re.findall(r"\d+", said)[:3])) < (1, 29, 7):
        lacking("nginx 1.29.7 or later, whose requests look like a local caller's,")
    server, key = served
    with behind_nginx(tmp_path, location, server) as http:
        problem(http.get("/foldwise/v1/jobs"), 401)
        link = body(http.post("/foldwise/v1/session/link", headers=key))["path"]
        assert http.get(f"/foldwise{link}", follow_redirects=True).url == http.base_url.join("/foldwise/")
        assert body(http.get("/foldwise/v1/session"))["owner"] == "default"


@pytest.mark.parametrize("location", [ADVISED, KEEPS_THE_PREFIX], ids=["stripped", "kept"])
def test_every_address_that_the_service_gives_lies_under_its_prefix(tmp_path, served, location):
    server, key = served
    with behind_nginx(tmp_path, location, server) as http:
        http.headers.update(key)
        made = http.post("/foldwise/v1/datasets", files=as_file(table(20)))
        assert body(http.get(made.headers["location"])) == body(made, 201)
        del http.headers["Authorization"]
        problem(http.get("/foldwise/v1/jobs"), 401)
        addresses = re.findall(r"""(?:src=|href=|url: )["'](/[^"']+)""", http.get("/foldwise/docs").text)
        assert len(addresses) >= 3
        assert {http.get(address).status_code for address in addresses} == {200}
        assert body(http.get("/foldwise/openapi.json"))["servers"] == [{"url": "/foldwise"}]
