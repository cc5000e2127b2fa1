"""Real services for tests: `foldwise serve`, Postgres, Redis, and whole stacks of them.

Each listens on a free loopback port, keeps its data in a folder of its own, and ends with its block.
"""

import atexit
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import httpx
import psutil
import psycopg
import pytest
import redis

FOLDWISE = str(Path(sys.executable).with_name("foldwise"))
STACKS = ("sqlite", "postgres")


def free_port() -> int:
    """A loopback port that is the caller's until this process ends.

    A port that was merely free could go to another program before its server starts, or while that restarts. Linux
    gives a bound port to nobody else, yet lets a server listen on it if both sockets have SO_REUSEADDR.
    """
    holder = socket.socket()
    atexit.register(holder.close)
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder.getsockname()[1]


def eventually(condition: Callable, what: str = "the condition", seconds: float = 180):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(0.05)
    return value


def program(name: str) -> str:
    """A program's path. Where it is absent the test skips, except in CI."""
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    if found := shutil.which(name) or (debian and str(debian[-1])):
        return found
    return lacking(name)


def lacking(what: str):
    """Skip the test, or in CI fail it."""
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


def environment(**settings) -> dict[str, str]:
    """This process's variables with these settings, such as `max_fit_seconds=2`, and no others of Foldwise's."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("FOLDWISE_", "AWS_"))}
    settings = {"text_encoder": "off"} | settings
    return inherited | {f"FOLDWISE_{name.upper()}": str(value) for name, value in settings.items()}


def run_foldwise(*arguments, env: dict[str, str], check: bool = True, seconds=120) -> subprocess.CompletedProcess:
    done = subprocess.run([FOLDWISE, *map(str, arguments)], env=env, capture_output=True, text=True, timeout=seconds)
    assert not (check and done.returncode), done.stderr
    return done


@dataclass
class Server:
    """A program that can be stopped, killed and started again at the same address."""

    command: list[str]
    log: Path
    answers: Callable[[], object] = lambda: True
    url: str = ""
    options: dict = field(default_factory=dict)
    stop_signal: int = signal.SIGTERM
    process: subprocess.Popen | None = None

    def start(self, wait: bool = True) -> "Server":
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self.options
            )
        return self.wait() if wait else self

    def wait(self) -> "Server":
        def ready():
            assert self.process.poll() is None, f"{self.command} ended:\n{self.log.read_text()[-4000:]}"
            with suppress(httpx.TransportError, psycopg.OperationalError, redis.RedisError):
                return self.answers()

        eventually(ready, f"{self.command} to answer; see {self.log}")
        return self

    def family(self) -> list[psutil.Process]:
        """Its process and all that descend from it."""
        if self.process is None or self.process.poll() is not None:
            return []
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def stop(self) -> None:
        """Ask it to end, and kill whatever is left."""
        if family := self.family():
            self.process.send_signal(self.stop_signal)
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(20)
            self._kill(family)

    def kill(self) -> None:
        """End every one of its processes with no warning."""
        if family := self.family():
            self._kill(family)

    def _kill(self, family: list[psutil.Process]) -> None:
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        self.process.wait()

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *error) -> None:
        self.stop()


@contextmanager
def postgres_server() -> Iterator[Server]:
    """An empty Postgres. `.url` is its `FOLDWISE_DATABASE_URL`."""
    initdb, port = program("initdb"), free_port()
    # Postgres refuses to run as root, and another user cannot enter pytest's folders.
    user = {"user": "nobody"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory(prefix="foldwise-postgres-") as name:
        if user:
            shutil.chown(name, **user)
        data, options = f"{name}/data", {"cwd": name, **user}
        create = [initdb, "-D", data, "-U", "foldwise", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync"]
        subprocess.run(create, check=True, capture_output=True, **options)
        url = f"postgresql://foldwise@127.0.0.1:{port}/postgres"
        command = [program("postgres"), "-D", data, "-h", "127.0.0.1", "-p", str(port), "-k", ""]
        server = Server(command, Path(name, "log"), lambda: psycopg.connect(url).close() or True, url, options)
        server.stop_signal = signal.SIGINT
        with server:
            yield server.start()


@contextmanager
def redis_server() -> Iterator[Server]:
    """An empty Redis that keeps nothing over a restart. `.url` is its `FOLDWISE_BROKER_URL`."""
    executable, port = program("redis-server"), free_port()
    url = f"redis://127.0.0.1:{port}/0"

    def answers():
        with redis.Redis.from_url(url) as client:
            return client.ping()

    with tempfile.TemporaryDirectory(prefix="foldwise-redis-") as name:
        command = [executable, "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", name]
        with Server(command, Path(name, "log"), answers, url) as server:
            yield server.start()


def foldwise_server(command: str, folder: Path, env: dict[str, str], *arguments, name: str | None = None) -> Server:
    """`foldwise serve`, `api` or `worker`, not yet started. It logs to `<name>.log` in the folder.

    `serve` asks for no key unless `env` has FOLDWISE_AUTH. An empty one leaves it to the service's default.
    """
    env = {"FOLDWISE_AUTH": "none", **env} if command == "serve" else env
    folder.mkdir(parents=True, exist_ok=True)
    server = Server([FOLDWISE, command, *map(str, arguments)], folder / f"{name or command}.log")
    server.options = {"env": env, "cwd": folder}
    if command != "worker":
        port = free_port()
        server.command += ["--port", str(port)]
        server.url = f"http://127.0.0.1:{port}"
        probe = server.url + ("/readyz" if command == "serve" else "/healthz")
        server.answers = lambda: httpx.get(probe, verify=False, timeout=30).is_success
    return server


@contextmanager
def serve(folder: Path, workers: int = 2, **settings) -> Iterator[Server]:
    """`foldwise serve` with its data in `folder/data`, ready for jobs. Keys are off unless `auth` is given."""
    env = environment(data_dir=folder / "data", **settings)
    with foldwise_server("serve", folder, env, "--workers", workers) as server:
        yield server.start()


@dataclass
class Stack:
    """`foldwise api` and `foldwise worker` as separate programs, and the servers behind them."""

    api: Server
    workers: list[Server]
    env: dict[str, str]
    postgres: Server | None
    redis: Server | None

    @property
    def url(self) -> str:
        return self.api.url


@contextmanager
def stack(kind: str, folder: Path, workers: int = 1, processes: int = 2, **settings) -> Iterator[Stack]:
    """`sqlite` with the embedded broker, or `postgres` with Redis. Keys are off unless `auth="keys"`."""
    with ExitStack() as running:
        database = broker = None
        settings = {"auth": "none", "data_dir": folder / "data", **settings}
        if kind == "postgres":
            broker, database = running.enter_context(redis_server()), running.enter_context(postgres_server())
            settings |= {"database_url": database.url, "broker_url": broker.url}
        env = environment(**settings)
        run_foldwise("migrate", env=env)
        pool = [
            foldwise_server("worker", folder, env, "--workers", processes, name=f"worker-{n}") for n in range(workers)
        ]
        api = foldwise_server("api", folder, env)
        for server in (*pool, api):
            running.enter_context(server).start(wait=False)
        api.wait()
        with httpx.Client(base_url=api.url, timeout=30) as http:
            eventually(lambda: not pool or http.get("/readyz").is_success, f"a worker; see {folder}")
        yield Stack(api, pool, env, database, broker)


def pool_children(worker: Server) -> list[psutil.Process]:
    """The processes of a `serve` or `worker` that run units."""
    pool = []
    for member in worker.family():
        with suppress(psutil.Error):
            if "foldwise.worker.pool" in member.cmdline():
                pool.append(member)
    # Celery's main process comes before its children.
    return pool[1:]


def slot_of(child: psutil.Process, data_dir: Path) -> Path:
    """The file in which a pool's child shows what it is doing, once it has made it."""
    (slot,) = eventually(lambda: list(data_dir.glob(f"run/*/{child.pid}")), "the child's slot")
    return slot


@pytest.fixture(scope="session")
def service(tmp_path_factory) -> Iterator[Server]:
    """One `foldwise serve` for the whole run. Its data is shared, so seal only content of your own making."""
    folder = tmp_path_factory.mktemp("service")
    (folder / "csv.py").write_text("raise SystemExit('No process may import from the folder that it starts in.')")
    with serve(folder) as server:
        yield server


@pytest.fixture(scope="session")
def service_url(service) -> str:
    return service.url
