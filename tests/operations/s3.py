"""A real S3 server on loopback, and a stack whose programs share only it, Postgres and Redis."""

import json
import signal
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx
from obstore.exceptions import BaseError
from obstore.store import S3Store

from tests.services import (
    Server,
    Stack,
    environment,
    eventually,
    foldwise_server,
    free_port,
    postgres_server,
    program,
    redis_server,
    run_foldwise,
)

BUCKET, ACCESS_KEY, SECRET_KEY = "foldwise", "foldwise-test", "foldwise-test-secret"
_PARTS = ("master", "volume", "filer", "s3")


def s3_variables(server: Server) -> dict[str, str]:
    """With the credentials and the endpoint given, a client looks for them nowhere else."""
    return {
        "FOLDWISE_STORAGE_URL": f"s3://{BUCKET}/service",
        "AWS_ENDPOINT_URL": server.url,
        "AWS_ALLOW_HTTP": "true",
        "AWS_REGION": "us-east-1",
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
    }


def bucket(server: Server) -> S3Store:
    return S3Store(
        BUCKET,
        endpoint=server.url,
        region="us-east-1",
        access_key_id=ACCESS_KEY,
        secret_access_key=SECRET_KEY,
        client_options={"allow_http": True},
        retry_config={"max_retries": 0},
    )


@contextmanager
def s3_server() -> Iterator[Server]:
    """SeaweedFS with one empty bucket, not yet waited for."""
    weed = program("weed")
    port = {f"{part}.port{kind}": free_port() for part in _PARTS for kind in ("", ".grpc")}
    with tempfile.TemporaryDirectory(prefix="foldwise-s3-") as name:
        credentials = [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}]
        identity = {"name": "foldwise", "credentials": credentials, "actions": ["Admin", "Read", "Write", "List"]}
        Path(name, "s3.json").write_text(json.dumps({"identities": [identity]}))
        options = port | {
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "master.telemetry": "false",
            "master.electionTimeout": "1s",
            "master.volumeSizeLimitMB": 256,
            "volume.max": 32,
            "volume.minFreeSpace": "100MiB",
            "dir": name,
            "filer.localSocket": f"{name}/filer.sock",
            "s3": "true",
            "s3.config": f"{name}/s3.json",
            "s3.localSocket": f"{name}/s3.sock",
            "s3.port.iceberg": 0,
        }
        command = [weed, "server", *(f"-{flag}={value}" for flag, value in options.items())]

        def answers():
            # A bucket is a folder of the filer's.
            httpx.post(f"http://127.0.0.1:{port['filer.port']}/buckets/{BUCKET}/", verify=False)
            with suppress(BaseError, OSError):
                return bucket(server).put("ready", b"ready")

        url, launch = f"http://127.0.0.1:{port['s3.port']}", {"cwd": name, "env": environment()}
        try:
            with Server(command, Path(name, "log"), answers, url, launch, signal.SIGKILL) as server:
                yield server.start(wait=False)
        finally:
            # It has no option for where these go.
            for part in _PARTS:
                Path(f"/tmp/seaweedfs-{part}-grpc-{port[f'{part}.port.grpc']}.sock").unlink(missing_ok=True)


@dataclass
class SpreadStack(Stack):
    s3: Server


@contextmanager
def spread_stack(folder: Path, workers: int = 2, processes: int = 1, prepare=("migrate",), **settings):
    """The API and each worker in a folder of its own. `prepare` is the command that sets the database up."""
    with ExitStack() as running:
        s3, broker, database = (running.enter_context(each()) for each in (s3_server, redis_server, postgres_server))
        settings = {"auth": "none", "database_url": database.url, "broker_url": broker.url, **settings}

        def env(host):
            return environment(data_dir=folder / host / "data", **settings) | s3_variables(s3)

        s3.wait()
        run_foldwise(*prepare, env=env("operator"))
        hosts = [f"worker-{n}" for n in range(workers)]
        pool = [foldwise_server("worker", folder / host, env(host), "--workers", processes) for host in hosts]
        api = foldwise_server("api", folder / "api", env("api"))
        for server in (*pool, api):
            running.enter_context(server).start(wait=False)
        api.wait()
        with httpx.Client(base_url=api.url, timeout=30) as http:
            eventually(lambda: http.get("/readyz").is_success, f"a worker; see {folder}")
        yield SpreadStack(api, pool, env("operator"), database, broker, s3)
