"""The Dockerfile and the Compose file, as far as they can be checked without building the image."""

import json
import re
import shutil
import stat
import subprocess
from contextlib import ExitStack

import httpx
import pytest

from foldwise import Limits
from tests.app.calls import succeed
from tests.operations.containers import Host, compose_config, stages
from tests.operations.installing import ROOT
from tests.operations.test_releases import unpack
from tests.services import program


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    return compose_config(tmp_path_factory.mktemp("compose"))["services"]


def test_a_server_is_published_only_if_it_asks_for_a_key(services):
    published = [service["command"][:2] for service in services.values() if "ports" in service]
    assert published == [["foldwise", "api"]]


def test_every_log_driver_is_one_that_podman_has_too(services):
    # From podman-run(1), --log-driver.
    podmans = {"k8s-file", "journald", "none", "passthrough", "json-file"}
    assert {service["logging"]["driver"] for service in services.values()} <= podmans


def test_git_ignores_the_backups_that_the_manual_makes_and_no_block_also_restores(tmp_path):
    page = (ROOT / "docs/operations/storage.md").read_text()
    blocks = re.findall(r"```sh\n(.*?)```", page, re.DOTALL)
    assert not [block for block in blocks if "foldwise backup" in block and "foldwise restore" in block]
    shutil.copy(ROOT / ".gitignore", tmp_path)
    subprocess.run([program("git"), "init", "--quiet"], cwd=tmp_path, check=True)
    for folder in {re.search(r"--volume \./(\w+):", page)[1], re.search(r"foldwise backup (\S+)", page)[1]}:
        subprocess.run(["git", "check-ignore", "--quiet", f"{folder}/foldwise.db"], cwd=tmp_path, check=True)


def test_our_image_does_not_run_as_root():
    assert int(dict(stages()[-1])["USER"]) > 0


def test_the_env_file_may_name_other_servers_and_memory_limits(services, tmp_path):
    urls = {"FOLDWISE_DATABASE_URL": "postgresql://db.example.com/ours", "FOLDWISE_BROKER_URL": "redis://example.com"}
    changed = compose_config(tmp_path, "".join(f"{n}={url}\n" for n, url in urls.items()) + "WORKER_MEMORY=1g")[
        "services"
    ]
    for name in "api", "worker", "migrate":
        assert urls.items() <= changed[name]["environment"].items()
    assert int(changed["worker"]["mem_limit"]) == 2**30
    assert int(services["worker"]["mem_limit"]) > 2 * Limits().max_fit_bytes
    assert int(services["api"]["mem_limit"]) > 2 * Limits().max_unpacked_bytes


def test_the_env_file_reaches_the_services(tmp_path):
    dot_env = "POSTGRES_PASSWORD=s3cret\nPUBLISH=127.0.0.1:9000\nWORKER_PROCESSES=8\nFOLDWISE_RETENTION_DAYS=30\n"
    services = compose_config(tmp_path, dot_env)["services"]
    (port,) = services["api"]["ports"]
    assert (port["host_ip"], port["published"]) == ("127.0.0.1", "9000")
    assert services["worker"]["command"][-1] == "8"
    assert services["worker"]["environment"]["FOLDWISE_RETENTION_DAYS"] == "30"
    assert services["postgres"]["environment"]["POSTGRES_PASSWORD"] == "s3cret"
    assert ":s3cret@" in services["api"]["environment"]["FOLDWISE_DATABASE_URL"]


def test_the_install_steps_commands_and_health_checks_make_a_working_service(services, tmp_path):
    host = Host(tmp_path)
    host.build()
    with ExitStack() as running:
        postgres, redis, migrate, api, worker = (
            running.enter_context(host.container(name, services[name]))
            for name in ("postgres", "redis", "migrate", "api", "worker")
        )
        for container in postgres, redis, api:
            assert not container.is_healthy()
        postgres.start()
        redis.start()
        # A restored service gets a first key too, although its backup has keys.
        unpack("1.1.0", "sqlite", tmp_path / "old")
        subprocess.run(["foldwise", "restore", tmp_path / "old" / "backup"], check=True, **migrate.options)
        # Compose runs it again at every `up`.
        for _ in range(2):
            assert migrate.start(wait=False).process.wait() == 0, migrate.log.read_text()
        key_file = tmp_path / "data" / "first-key"
        (key,) = key_file.read_text().split()
        assert stat.S_IMODE(key_file.stat().st_mode) == 0o600
        assert str(key_file) in migrate.log.read_text()
        key_file.unlink()
        assert (migrate.start(wait=False).process.wait(), key_file.exists()) == (0, False)

        worker.start(wait=False)
        api.start()
        with httpx.Client(base_url=f"http://127.0.0.1:{host.ports['8000']}", timeout=90) as http:
            assert http.get("/v1/jobs").status_code == 401
            http.headers["Authorization"] = f"Bearer {key}"
            succeed(http)
        worker.wait()

        for container in worker, api:
            container.stop()
            assert container.process.returncode == 0
            assert not container.is_healthy()
    assert not any(key in log.read_text() for log in tmp_path.glob("*.log"))
    assert all(json.loads(line)["level"] == "info" for line in worker.log.read_text().splitlines())
