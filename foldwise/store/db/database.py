"""Transactions that mean the same on SQLite and Postgres."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url
from sqlalchemy.orm import Session

from foldwise.errors import InvalidInput
from foldwise.process.settings import Settings
from foldwise.store.errors import DiskFull, Unavailable
from foldwise.store.files import disk

_POOL: dict[str, Any] = {"pool_size": 5, "max_overflow": 10, "hide_parameters": True}
_FULL_DISK = ("database or disk is full", "No space left on device")


class Database:
    """Sessions that commit when their block ends, and raise `Unavailable` when the database fails."""

    def __init__(self, settings: Settings) -> None:
        url = database_url(settings)
        self._folder: Path | None = None
        if url.get_backend_name() == "sqlite":
            self.engine, self._folder = _sqlite(url), Path(url.database or "").parent
        else:
            self.engine = _postgres(url, settings.lease_seconds)
        # For messages, so without a password, which may also stand in the query.
        self.address = str(url.set(drivername=url.get_backend_name(), query={}))
        if self._folder is not None:
            self.address = str(Path(url.database or "").resolve())
        self._writer = self.engine.execution_options(writes=True)

    def read(self) -> AbstractContextManager[Session]:
        """A transaction that only reads, and never waits for a writer."""
        return self._transaction(self.engine)

    def write(self) -> AbstractContextManager[Session]:
        """A transaction that writes. It locks all of SQLite; on Postgres the caller locks the rows that it needs."""
        return self._transaction(self._writer)

    def hold_reserve(self) -> None:
        """Keep room on SQLite's disk for the time when it is full."""
        if self._folder is not None:
            disk.hold_reserve(self._folder)

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _transaction(self, engine: Engine) -> Iterator[Session]:
        self._make_room()
        try:
            with Session(engine, expire_on_commit=False) as session, session.begin():
                yield session
        except (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError) as error:
            full = self._make_room() or any(words in str(getattr(error, "orig", "")) for words in _FULL_DISK)
            raise (DiskFull if full else Unavailable)("database") from error

    def _make_room(self) -> bool:
        return self._folder is not None and disk.release_reserve_if_full(self._folder)


def database_url(settings: Settings) -> URL:
    """The database that the settings name, with the driver that is installed, whichever the address asks for."""
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.data_dir / "foldwise.db"))
    try:
        url = make_url(settings.database_url)
    except (exc.ArgumentError, ValueError):
        raise InvalidInput(
            "FOLDWISE_DATABASE_URL", "write it like postgresql://user:password@host:5432/name."
        ) from None
    return url.set(drivername="sqlite" if url.get_backend_name() == "sqlite" else "postgresql+psycopg")


def _sqlite(url: URL) -> Engine:
    file = Path(url.database or "")
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # The user may have made the folder, and left it open to others. SQLite gives its journal the same mode.
    if not file.exists():
        with suppress(FileExistsError):
            file.touch(mode=0o600, exist_ok=False)
    engine = create_engine(url, connect_args={"timeout": 30, "isolation_level": None}, **_POOL)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, record: object) -> None:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA foreign_keys = ON")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A deferred transaction that reads and then writes fails at once if another wrote in between.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")

    return engine


def _postgres(url: URL, lease_seconds: float) -> Engine:
    arguments = {
        "connect_timeout": 5,
        # A vanished server must not keep its clients.
        "keepalives_idle": 10,
        "tcp_user_timeout": 30_000,
        # Without it, a database in SQL_ASCII answers with bytes.
        "client_encoding": "utf8",
        # Behind PgBouncer the next transaction may get another session, so nothing may be left in one.
        "prepare_threshold": None,
    }
    engine = create_engine(url, connect_args=arguments, pool_pre_ping=True, isolation_level="READ COMMITTED", **_POOL)
    patience = int(max(lease_seconds, 5) * 1000)

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A frozen process must not keep its row locks.
        if connection.get_execution_options().get("writes"):
            connection.exec_driver_sql(f"SET LOCAL idle_in_transaction_session_timeout = {patience}")

    return engine
