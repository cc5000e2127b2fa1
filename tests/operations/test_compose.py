"""The Dockerfile and the Compose file, as far as they can be checked without building the image."""

import json
import re
import stat
from contextlib import ExitStack

import httpx
import pytest

from foldwise import Limits
from tests.app.calls import succeed
from tests.operations.containers import Host, compose_config, stages


@pytest.fixture(scope="module")
def services(tmp_path_factory):
    return compose_config(tmp_path_factory.mktemp("compose"))["services"]


def test_only_the_api_is_published_and_workers_can_be_scaled(services):
    assert services.keys() == {"api", "worker", "migrate", "postgres", "redis"}
    assert [name for name, service in services.items() if "ports" in service] == ["api"]
    assert "container_name" not in services["worker"]


def test_each_lasting_service_is_checked_and_restarted(services):
    for name in services.keys() - {"migrate"}:
        assert services[name]["restart"] == "unless-stopped"
        assert services[name]["healthcheck"]["test"][0] == "CMD"
    for name in "api", "worker":
        assert services[name]["depends_on"]["migrate"]["condition"] == "service_completed_successfully"
    assert services["migrate"]["depends_on"]["postgres"]["condition"] == "service_healthy"


def test_the_rows_and_the_files_are_on_volumes(services):
    def volumes(name):
        return {(each["source"], each["target"]) for each in services[name]["volumes"] if each["type"] == "volume"}

    assert volumes("postgres") == {("postgres", "/var/lib/postgresql/data")}
    assert volumes("api") == volumes("worker") == volumes("migrate") == {("data", "/data")}
    assert "FOLDWISE_DATA_DIR=/data" in dict(stages()[-1])["ENV"].split()


def test_images_are_pinned_and_ours_does_not_run_as_root(services):
    bases = [stage[0][1].split()[0] for stage in stages()]
    for image in [*bases, *(service["image"] for service in services.values() if "build" not in service)]:
        assert re.fullmatch(r"\w+:\d+\.\d+(\.\d+)?-[\w-]+", image)
    last = dict(stages()[-1])
    # The environment holds the interpreter's path, and its own.
    assert (len(set(bases)), last["COPY"]) == (1, "--from=build /opt/foldwise /opt/foldwise")
    assert int(last["USER"]) > 0
    assert f"--uid {last['USER']} " in last["RUN"]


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
        # Compose runs it again at every `up`.
        for _ in range(2):
            assert migrate.start(wait=False).process.wait() == 0, migrate.log.read_text()
        key_file = tmp_path / "data" / "first-key"
        (key,) = key_file.read_text().split()
        assert stat.S_IMODE(key_file.stat().st_mode) == 0o600
        assert str(key_file) in migrate.log.read_text()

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
