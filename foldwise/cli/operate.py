"""The operator's commands."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from foldwise.errors import FoldwiseError, InvalidInput
from foldwise.process.imports import ONE_THREAD, lasting_imports

if TYPE_CHECKING:
    from foldwise.process.settings import Settings
    from foldwise.store.db.database import Database

PANEL = "Run the service"
_WAIT_SECONDS = 30
"""For a database that is starting too, as after a power cut."""

commands = typer.Typer()
keys = typer.Typer(no_args_is_help=True, help="Make, list and revoke API keys.")
commands.add_typer(keys, name="keys", rich_help_panel=PANEL)

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65_535, help="The port to listen on; 0 takes a free one.")]
DataDir = Annotated[
    Path | None,
    typer.Option(file_okay=False, help="Where state is kept.", show_default="FOLDWISE_DATA_DIR, or foldwise-data"),
]
Workers = Annotated[
    int | None, typer.Option(min=1, max=1_024, help="How many processes fit models.", show_default="one for each core")
]


@commands.command(rich_help_panel=PANEL)
def serve(port: Port = 8000, data_dir: DataDir = None, workers: Workers = None, host: Host = "127.0.0.1") -> None:
    """Run the API and its workers, with nothing else to set up. It keeps a key in the data folder's file `key`."""
    settings = _start(data_dir)
    from foldwise.store.db.migrate import migrate
    from foldwise.worker.supervisor import running_worker

    with _listen(host, port) as listener, ExitStack() as serving:
        with open_database(settings, migrated=False) as database:
            migrate(database)
            _check_storage(settings)
            advice = serving.enter_context(_own_key(settings, database, listener)) if settings.auth == "keys" else ""
        # The workers load their libraries while the API loads its own.
        with running_worker(settings, workers or _cores()):
            _run_api(settings, listener, advice)


@commands.command(rich_help_panel=PANEL)
def api(port: Port = 8000, data_dir: DataDir = None, host: Host = "127.0.0.1") -> None:
    """Run the API alone. It needs keys unless FOLDWISE_AUTH is `none`."""
    settings = _start(data_dir)
    with open_database(settings, wait_seconds=_WAIT_SECONDS), _listen(host, port) as listener:
        _check_storage(settings)
        _run_api(settings, listener, "Callers need a key: `foldwise keys create` makes one.")


@commands.command(rich_help_panel=PANEL)
def worker(data_dir: DataDir = None, workers: Workers = None) -> None:
    """Run workers alone. When stopped, they hand their running units back."""
    settings = _start(data_dir)
    from foldwise.worker.supervisor import running_worker

    with open_database(settings, wait_seconds=_WAIT_SECONDS):
        _check_storage(settings)
        with running_worker(settings, workers or _cores()):
            threading.Event().wait()


@commands.command("worker-health", rich_help_panel=PANEL)
def worker_health(data_dir: DataDir = None) -> None:
    """Exit with 0 if a worker on this host is ready for units, and with 1 if not."""
    from foldwise.store.queue.heartbeats import live_processes

    with open_database(load_settings(data_dir), migrated=False) as database:
        if not (processes := live_processes(database, here=True)):
            raise FoldwiseError("No worker on this host is ready.")
    print(f"Processes ready on this host: {processes}")


@commands.command("migrate", rich_help_panel=PANEL)
def migrate_database(data_dir: DataDir = None) -> None:
    """Bring the database to this release's schema. It is safe to repeat."""
    from foldwise.store.db.migrate import migrate

    with open_database(load_settings(data_dir), migrated=False) as database:
        migrate(database)
    print("The database is at this release's schema.")


@keys.command("create")
def create_key(
    owner: Annotated[str, typer.Argument(help="Whose datasets and jobs it reaches.")] = "default",
    if_none: Annotated[bool, typer.Option("--if-none", help="Do nothing if this command ever made one.")] = False,
    data_dir: DataDir = None,
) -> None:
    """Print a new key. Only its hash is stored, so it cannot be shown again."""
    from foldwise.store import owners

    with open_database(load_settings(data_dir)) as database:
        key = owners.create_key(database, owner, if_none=if_none)
    if key is None:
        print("A key was made before. `foldwise keys create` makes another.", file=sys.stderr)
    else:
        print(f"A new API key for {owner}, which is shown only now:", file=sys.stderr, flush=True)
        print(key)


@keys.command("list")
def list_keys(data_dir: DataDir = None) -> None:
    """Print each key's ID, owner, time of making and state, with tabs between."""
    from foldwise.store import owners
    from foldwise.store.db.rows import moment

    with open_database(load_settings(data_dir)) as database:
        for key in owners.list_keys(database):
            made = moment(key.created_at).isoformat(timespec="seconds")
            print(key.id, key.owner, made, "revoked" if key.revoked_at else "active", sep="\t")


@keys.command("revoke")
def revoke_key(
    key_id: Annotated[str, typer.Argument(metavar="ID", help="From `keys list`; a key reads fw_<ID>_<secret>.")],
    data_dir: DataDir = None,
) -> None:
    """Refuse a key from now on. Its owner's datasets and jobs remain."""
    from foldwise.store import owners

    with open_database(load_settings(data_dir)) as database:
        owners.revoke_key(database, key_id)
    print(f"Revoked {key_id}.")


def load_settings(data_dir: Path | None) -> "Settings":
    """The settings in the environment, with `--data-dir` over them."""
    from pydantic import ValidationError

    from foldwise.process.settings import Settings

    try:
        return Settings() if data_dir is None else Settings(data_dir=data_dir)
    except ValidationError as error:
        first = error.errors()[0]
        raise InvalidInput(
            f"FOLDWISE_{first['loc'][0]}".upper(), f"{first['msg'].removeprefix('Value error, ')}."
        ) from None


@contextmanager
def open_database(settings: "Settings", *, migrated: bool = True, wait_seconds: float = 0) -> Iterator["Database"]:
    """The database, for the length of a command."""
    from sqlalchemy.exc import DBAPIError

    from foldwise.store.db.database import Database
    from foldwise.store.db.migrate import require_migrated
    from foldwise.store.errors import Unavailable

    try:
        with closing(Database(settings)) as database:
            if migrated:
                require_migrated(database, wait_seconds)
            yield database
    except Unavailable as error:
        cause = getattr(error.__cause__, "orig", error.__cause__)
        raise FoldwiseError(f"{error} {cause or ''}".rstrip()) from None
    except DBAPIError as error:
        remedy = "Check FOLDWISE_DATABASE_URL, and that its user may create and change tables there."
        raise FoldwiseError(f"The database refused: {str(error.orig).splitlines()[0]}. {remedy}") from None
    except (PermissionError, NotADirectoryError, FileExistsError) as error:
        raise FoldwiseError(f"Cannot use {error.filename}: {error.strerror}. Choose another --data-dir.") from None


def _start(data_dir: Path | None) -> "Settings":
    """Prepare a process that runs until it is told to stop. Call it before any numerical library is loaded."""
    from foldwise.process.logs import configure_logging

    # Without the second, a helper process would import a csv.py from the current folder.
    os.environ.update(ONE_THREAD, PYTHONSAFEPATH="1")
    # These are another project's, and Celery would put them before our own configuration.
    for name in [name for name in os.environ if name.startswith(("CELERY_", "DJANGO_SETTINGS_MODULE"))]:
        del os.environ[name]
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, _exit_once)
    settings = load_settings(data_dir)
    configure_logging(settings.log_level)
    return settings


def _check_storage(settings: "Settings") -> None:
    from foldwise.store.files.pairing import check_at_start

    check_at_start(settings, _WAIT_SECONDS)


def _exit_once(*_: object) -> None:
    # A second signal must not cut short the handing back of units.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda *_: None)
    raise SystemExit(0)


def _cores() -> int:
    from celery.utils.sysinfo import cpu_budget

    return int(cpu_budget(use_cgroup_quota=True).count)


def _listen(host: str, port: int) -> socket.socket:
    """Bound before anything else starts, so that a port in use is reported at once."""
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise FoldwiseError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from None
    # Inherited by each connection. Without it every answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _address(listener: socket.socket) -> tuple[str, str]:
    """The IP address and the URL at which this machine reaches a listener."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return host, f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def _own_key(settings: "Settings", database: "Database", listener: socket.socket) -> Iterator[str]:
    """Offer the data folder's API key to this user's clients. It gives the lines that say how others get in."""
    from foldwise.client.local_key import offering_key
    from foldwise.store.errors import Unavailable
    from foldwise.store.owners import key_in_file
    from foldwise.store.sessions import sign_in_path

    file, (address, url) = settings.data_dir / "key", _address(listener)
    key, advice = key_in_file(database, file), f"Its key is in {file}"
    # On a full disk the service must still start, so that room can be made.
    with suppress(Unavailable):
        advice += f"\nThis link signs one browser in: {url}{settings.path_prefix}{sign_in_path(database, key)}"
    with offering_key(file, address, listener):
        yield advice


def _run_api(settings: "Settings", listener: socket.socket, advice_on_keys: str) -> None:
    with lasting_imports():
        from foldwise.app.main import create_app
        from foldwise.app.server import Server

    app = create_app(settings, settings.auth)
    advice = advice_on_keys if settings.auth == "keys" else "It asks for no key: whoever can reach it can use it."
    print(f"Foldwise is at {_address(listener)[1]}/docs\n{advice}", flush=True)
    Server(app).run([listener])
