"""The service behind a real nginx."""

import re
import threading
from contextlib import contextmanager

import httpx
import pytest
from foldwise.app.main import create_app
from foldwise.app.server import Server as Api

from foldwise.settings import Settings
from foldwise.store.db.migrate import migrate
from foldwise.store.owners import create_key
from tests.app.calls import as_file, body, problem, table
from tests.manual.pages import examples
from tests.services import Server, eventually, free_port, program

pytestmark = pytest.mark.service

(ADVISED,) = examples("proxy", "nginx")
BARE = "location /foldwise/ { proxy_pass http://127.0.0.1:8000/; }"
KEEPS_THE_PREFIX = "location /foldwise/ { proxy_pass http://127.0.0.1:8000; }"


@contextmanager
def behind_nginx(folder, location, access):
    """A client of the proxy with a key, and the address of the API itself."""
    app = create_app(Settings(data_dir=folder / "data", path_prefix="/foldwise"), access)
    migrate(app.state.store.database)
    api, port = Api(app), free_port()
    api.config.port = free_port()
    temporary = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    server = f"server {{ listen 127.0.0.1:{port}; {location.replace('8000', str(api.config.port))} }}"
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {temporary} {server} }}"
    )
    command = [program("nginx"), "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"]
    headers = {"Authorization": f"Bearer {create_key(app.state.store.database, 'ann')}"}
    (thread := threading.Thread(target=api.run)).start()
    try:
        eventually(lambda: api.started, "the API")
        with (
            httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers) as http,
            Server(command, folder / "nginx.log", lambda: http.get("/foldwise/healthz")).start(),
        ):
            yield http, f"http://127.0.0.1:{api.config.port}"
    finally:
        api.should_exit = True
        thread.join()


@pytest.mark.parametrize("location", [ADVISED, BARE], ids=["advised", "bare"])
def test_a_proxy_does_not_make_a_service_without_keys_public(tmp_path, location):
    with behind_nginx(tmp_path, location, "loopback") as (http, direct):
        assert "proxy" in problem(http.get("/foldwise/v1/jobs"), 403)["detail"]
        assert httpx.get(f"{direct}/v1/jobs").status_code == 200


@pytest.mark.parametrize("location", [ADVISED, KEEPS_THE_PREFIX], ids=["stripped", "kept"])
def test_every_address_that_the_service_gives_lies_under_its_prefix(tmp_path, location):
    with behind_nginx(tmp_path, location, "keys") as (http, _):
        made = http.post("/foldwise/v1/datasets", files=as_file(table(20)))
        assert body(http.get(made.headers["location"])) == body(made, 201)
        del http.headers["Authorization"]
        problem(http.get("/foldwise/v1/jobs"), 401)
        addresses = re.findall(r"""(?:src=|href=|url: )["'](/[^"']+)""", http.get("/foldwise/docs").text)
        assert len(addresses) >= 3
        assert {http.get(address).status_code for address in addresses} == {200}
        assert body(http.get("/foldwise/openapi.json"))["servers"] == [{"url": "/foldwise"}]
