"""Databases, brokers and buckets as operators really have them."""

import hashlib
import os
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import kombu.pools
import psycopg
import pytest
import redis
from sqlalchemy import make_url, text
from typer.testing import CliRunner

from foldwise.cli import app
from foldwise.errors import FoldwiseError
from foldwise.process.settings import Settings
from foldwise.store import open_store, owners
from foldwise.store.db.migrate import migrate
from foldwise.store.errors import DamagedFile, Unavailable
from foldwise.store.files.blobs import Blobs
from foldwise.store.queue.broker import Broker
from tests.services import Server, environment, eventually, foldwise_server, free_port, postgres_server, program

pytestmark = pytest.mark.service


@pytest.fixture
def command(tmp_path):
    def run(url, *words):
        env = {"FOLDWISE_DATABASE_URL": url, "FOLDWISE_DATA_DIR": str(tmp_path)}
        return CliRunner().invoke(app, list(words), env=env, catch_exceptions=False).stdout

    return run


def execute(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(statement)


def test_a_database_in_sql_ascii_works_under_any_drivers_name(postgres_url, command):
    execute(postgres_url, "CREATE DATABASE ascii ENCODING 'SQL_ASCII' TEMPLATE template0")
    url = postgres_url.replace("postgresql:", "postgresql+psycopg2:").removesuffix("postgres") + "ascii"
    command(url, "migrate")
    command(url, "keys", "create", "Zoë")
    assert "\tZoë\t" in command(url, "keys", "list")


def test_a_worker_that_starts_before_its_database_waits_for_it(command, tmp_path):
    with postgres_server() as postgres:
        command(postgres.url, "migrate")
        postgres.stop()
        env = environment(database_url=postgres.url, data_dir=tmp_path)
        with foldwise_server("worker", tmp_path, env, "--workers", 1) as worker:
            with socket.create_server(("127.0.0.1", make_url(postgres.url).port)) as listener:
                listener.settimeout(90)
                worker.start(wait=False)
                listener.accept()[0].close()
            postgres.start()
            eventually(lambda: len(worker.family()) > 1 or worker.process.poll(), "the worker's processes")
            assert worker.process.poll() is None, worker.log.read_text()


def test_a_database_that_cannot_be_used_is_explained_in_a_line(postgres_url, command):
    execute(postgres_url, "CREATE USER reader")
    with pytest.raises(FoldwiseError, match=r"permission denied .* may create"):
        command(postgres_url.replace("foldwise@", "reader@"), "migrate")
    with pytest.raises(FoldwiseError, match="FOLDWISE_DATABASE_URL"):
        command("postgresql://user@127.0.0.1:port/name", "migrate")


@pytest.fixture
def pgbouncer_url(postgres_url):
    """Pools by transaction, with one connection for all its clients."""
    execute(postgres_url, "CREATE DATABASE pooled")
    port, user = free_port(), {"user": "nobody"} if os.geteuid() == 0 else {}
    url = f"postgresql://foldwise@127.0.0.1:{port}/pooled"
    with tempfile.TemporaryDirectory(prefix="foldwise-pgbouncer-") as name:
        if user:
            shutil.chown(name, **user)
        Path(name, "ini").write_text(
            f"[databases]\npooled = host=127.0.0.1 port={make_url(postgres_url).port} user=foldwise\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\ndefault_pool_size = 1\n"
        )
        run = [program("pgbouncer"), f"{name}/ini"]
        with Server(run, Path(name, "log"), lambda: psycopg.connect(url).close() or True, options=user).start():
            yield url


def test_processes_can_share_a_connection_through_pgbouncer(pgbouncer_url, tmp_path):
    settings = Settings(data_dir=tmp_path, database_url=pgbouncer_url, lease_seconds=7)
    with closing(open_store(settings)) as one, closing(open_store(settings)) as other:
        migrate(one.database)
        key = owners.create_key(one.database, "ann")
        # Often enough for the driver to prepare the statement, if it may.
        assert {owners.key_identity(store.database, key).owner for store in [one, other] * 10} == {"ann"}
        with one.database.write() as session:
            assert session.scalar(text("SHOW idle_in_transaction_session_timeout")) == "7s"


def test_rediss_verifies_the_certificate_and_its_name(tmp_path):
    certificate, key, port = str(tmp_path / "certificate"), str(tmp_path / "key"), free_port()
    make = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([program("openssl"), *make.split(), "-keyout", key, "-out", certificate], check=True)
    run = [program("redis-server"), "--bind", "127.0.0.1", "--port", "0", "--tls-port", str(port), "--save", ""]
    run += ["--tls-cert-file", certificate, "--tls-key-file", key, "--tls-auth-clients", "no"]

    def answers():
        with redis.Redis("127.0.0.1", port, ssl=True, ssl_ca_certs=certificate) as client:
            return client.ping()

    def wakes(host, query):
        with closing(Broker(Settings(data_dir=tmp_path, broker_url=f"rediss://{host}:{port}/0{query}"))) as broker:
            # kombu would lend the connection of an earlier address to this one.
            kombu.pools.reset()
            return broker.wake()

    with Server(run, tmp_path / "log", answers).start():
        assert not wakes("127.0.0.1", "")
        assert not wakes("localhost", f"?ssl_ca_certs={certificate}")
        assert wakes("127.0.0.1", f"?ssl_ca_certs={certificate}")
        assert wakes("127.0.0.1", "?ssl_cert_reqs=none")


class SlowBucket(BaseHTTPRequestHandler):
    """Has one file, which it sends a byte at a time, and cannot be listed."""

    content = b"slowly"
    pause = 0.1

    def do_GET(self):
        if hashlib.sha256(self.content).hexdigest() not in self.path:
            return self.send_error(404)
        self.send_response(200)
        self.send_header("Content-Length", str(len(self.content)))
        self.end_headers()
        for byte in self.content:
            time.sleep(self.pause)
            self.wfile.write(bytes([byte]))
        return None


@pytest.fixture
def slow_bucket(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), SlowBucket) as server:
        threading.Thread(target=server.serve_forever).start()
        variables = {"ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}", "ALLOW_HTTP": "true", "REGION": "here"}
        # The client's default of 30 seconds for a whole request, scaled down.
        variables |= {"TIMEOUT": "200ms", "ACCESS_KEY_ID": "test", "SECRET_ACCESS_KEY": "test"}
        for name, value in variables.items():
            monkeypatch.setenv(f"AWS_{name}", value)
        yield Blobs(Settings(data_dir=tmp_path, storage_url="s3://bucket"))
        server.shutdown()


def test_a_download_from_s3_may_take_as_long_as_it_keeps_moving(slow_bucket):
    key = f"jobs/job/{hashlib.sha256(SlowBucket.content).hexdigest()}"
    assert slow_bucket.open(key).path.read_bytes() == SlowBucket.content


def test_a_file_is_not_called_lost_while_its_whole_storage_is_away(slow_bucket, tmp_path):
    key, folder = f"jobs/job/{'0' * 64}", Blobs(Settings(data_dir=tmp_path))
    for blobs in slow_bucket, folder:
        with pytest.raises(Unavailable):
            blobs.open(key)
    folder.put("datasets/dataset", b"The volume is mounted.")
    with pytest.raises(DamagedFile):
        folder.open(key)
