"""A disk that is really full: a small tmpfs, which only root may mount."""

import os
import subprocess
from contextlib import suppress

import httpx
import pytest
from fastapi.testclient import TestClient
from foldwise.app.main import create_app
from typer.testing import CliRunner

from foldwise.cli import app
from foldwise.process.settings import Settings
from foldwise.store.db.migrate import migrate
from tests.app.calls import ENDLESS, as_file, body, items, problem, submit, succeed, table
from tests.services import environment, eventually, foldwise_server


@pytest.fixture
def disk(tmp_path, megabytes):
    (folder := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", folder]
    if subprocess.run(mount, capture_output=True).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("cannot mount a tmpfs")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def fill(path):
    with suppress(OSError), path.open("wb", buffering=0) as file:
        while True:
            file.write(bytes(2**16))


@pytest.mark.parametrize("megabytes", [16])
def test_uploads_stop_short_of_filling_the_disk_and_pruning_makes_room(disk):
    service = create_app(Settings(data_dir=disk), "none")
    migrate(service.state.store.database)
    file = as_file(table(4_000, seed=0))
    (disk / "neighbour").write_bytes(bytes(12 * 2**20))
    with TestClient(service) as api:
        while (reply := api.post("/v1/datasets", files=file)).is_success:
            pass
        assert "is full" in problem(reply, 503)["detail"]
        first, *others = items(api, "/v1/datasets")
        assert api.delete(f"/v1/datasets/{first['id']}").status_code == 204
        for days, count in (1, 0), (0, len(others)):
            pruned = CliRunner().invoke(app, ["prune", "--older-than", str(days), "--data-dir", str(disk)])
            assert f"datasets: {count}." in pruned.stdout
        body(api.post("/v1/datasets", files=file), 201)


# The smallest disk with a whole reserve. SQLite's log grows to 4 MB, and would in time use up a smaller one.
@pytest.mark.parametrize("megabytes", [256])
@pytest.mark.service
def test_on_a_disk_that_another_filled_the_service_starts_cancels_and_deletes(disk, tmp_path):
    server = foldwise_server("serve", tmp_path, environment(data_dir=disk), "--workers", 1)
    with server, httpx.Client(base_url=server.start().url, timeout=90) as http:
        done, running = succeed(http), submit(http, ENDLESS)
        eventually((disk / "reserve").exists)
        server.stop()
        fill(disk / "neighbour")
        server.answers = lambda: http.get("/healthz").is_success
        server.start()
        for reply in http.post("/v1/datasets", files=as_file(table())), http.get("/readyz"):
            assert problem(reply, 503)["type"].endswith("disk-full")
        assert body(http.post(f"/v1/jobs/{running['id']}/cancel"))["status"] == "cancelled"
        assert http.get(f"/v1/jobs/{done['id']}/model").status_code == 200
        assert http.delete(f"/v1/jobs/{done['id']}").status_code == 204
        (disk / "neighbour").unlink()
        succeed(http)
