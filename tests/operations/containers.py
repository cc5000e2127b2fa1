"""The Dockerfile and the Compose file, carried out natively: a container's paths move into a folder of the test's,
and its addresses to free ports on loopback."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.operations.installing import ROOT, copy_source, lend_dependencies, pip_environment
from tests.services import Server, environment, free_port, program


def stages() -> list[list[tuple[str, str]]]:
    """The instructions of each stage of the Dockerfile, with their arguments."""
    found = []
    for line in (ROOT / "Dockerfile").read_text().replace("\\\n", " ").splitlines():
        if line and not line.startswith("#"):
            instruction, argument = line.split(maxsplit=1)
            found += [[]] * (instruction == "FROM")
            found[-1].append((instruction, argument))
    return found


def compose_config(folder: Path, dot_env: str = "") -> dict:
    """The file as Compose itself reads it, with this `.env` beside it. That takes no engine."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    if dot_env:
        (folder / ".env").write_text(dot_env)
    command = [program("docker-compose"), "config", "--format", "json"]
    done = subprocess.run(command, cwd=folder, env={"HOME": str(folder)}, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


class Host:
    """Stands in for the engine."""

    def __init__(self, folder: Path):
        self.folder = folder
        self.ports = {port: str(free_port()) for port in ("8000", "5432", "6379")}
        self.image_env: dict[str, str] = {}

    def native(self, text: str) -> str:
        text = re.sub(r"\b(8000|5432|6379)\b", lambda port: self.ports[port[0]], text)
        text = re.sub(r"0\.0\.0\.0|(?<=[@/])(postgres|redis)(?=:\d)", "127.0.0.1", text)
        return re.sub(r"(?<![\w/])/(opt|data|src)\b", lambda path: f"{self.folder}{path[0]}", text)

    def build(self) -> None:
        """Run the first stage, and take the last one's variables. Its own RUN makes a user, which is not ours to do."""
        first, last = stages()
        context, env = copy_source(self.folder / "context"), pip_environment(self.folder)
        env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
        admitted = {line[1:] for line in (ROOT / ".dockerignore").read_text().split() if line.startswith("!")}
        for instruction, argument in first[1:]:
            words = self.native(argument).split()
            if instruction == "WORKDIR":
                (workdir := Path(words[0])).mkdir()
            elif instruction == "COPY":
                assert admitted >= set(words[:-1])
                for source in (context / name for name in words[:-1]):
                    (shutil.copytree if source.is_dir() else shutil.copy)(source, workdir / words[-1])
            else:
                assert instruction == "RUN"
                done = subprocess.run(" ".join(words), shell=True, cwd=workdir, env=env, capture_output=True, text=True)
                assert done.returncode == 0, done.stdout + done.stderr
                if "venv" in words:
                    lend_dependencies(Path(words[-1]))
        # Only the environment is copied to the last stage.
        shutil.rmtree(workdir)
        (self.folder / "data").mkdir()
        for assignment in " ".join(argument for instruction, argument in last if instruction == "ENV").split():
            name, _, value = self.native(assignment).partition("=")
            self.image_env[name] = value.replace("$PATH", os.defpath)

    @contextmanager
    def container(self, name: str, service: dict) -> Iterator["Container"]:
        """A service, not yet started."""
        env = environment() | {key: self.native(value) for key, value in service.get("environment", {}).items()}
        command = [self.native(word) for word in service["command"]]
        check = [self.native(word) for word in service.get("healthcheck", {}).get("test", [])[1:]]
        options = {"env": env, "cwd": self.folder / "data"}
        with tempfile.TemporaryDirectory(prefix=f"foldwise-{name}-") as volume:
            if "build" in service:
                env |= self.image_env
            else:
                command[0], check[0], options["cwd"] = program(command[0]), program(check[0]), volume
                command += self._as_postgres_image(volume, options) if name == "postgres" else self._as_redis_image()
            stop = signal.SIGINT if name == "postgres" else signal.SIGTERM
            with Container(command, self.folder / f"{name}.log", options=options, stop_signal=stop) as container:
                container.check, container.answers = check, container.is_healthy
                yield container

    def _as_redis_image(self) -> list[str]:
        return ["--bind", "127.0.0.1", "--port", self.ports["6379"]]

    def _as_postgres_image(self, volume: str, options: dict) -> list[str]:
        """What the image's entry point does with its variables."""
        env = options["env"]
        Path(volume, "password").write_text(env["POSTGRES_PASSWORD"])
        if os.geteuid() == 0:
            options["user"] = "nobody"
            for path in (volume, f"{volume}/password"):
                shutil.chown(path, "nobody")
        create = [program("initdb"), "-D", "data", "-U", env["POSTGRES_USER"], "--pwfile", "password", "--no-sync"]
        subprocess.run(
            [*create, "-A", "scram-sha-256", "-E", "UTF8", "--no-locale"],
            check=True,
            stdout=subprocess.DEVNULL,
            **options,
        )
        single = [program("postgres"), "--single", "-D", "data", "postgres"]
        subprocess.run(
            single,
            input=f"CREATE DATABASE {env['POSTGRES_DB']}".encode(),
            check=True,
            stdout=subprocess.DEVNULL,
            **options,
        )
        return ["-D", "data", "-h", "127.0.0.1", "-p", self.ports["5432"], "-k", ""]


@dataclass
class Container(Server):
    check: list[str] | None = None

    def is_healthy(self) -> bool:
        return subprocess.run(self.check, capture_output=True, env=self.options["env"]).returncode == 0
