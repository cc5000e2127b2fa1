"""Transactions that mean the same on SQLite and Postgres."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, make_url
from sqlalchemy.orm import Session

from foldwise.settings import Settings
from foldwise.store.errors import Unavailable

_POOL: dict[str, Any] = {"pool_size": 5, "max_overflow": 10, "hide_parameters": True}


class Database:
    """Sessions that commit when their block ends, and raise `Unavailable` when the database fails."""

    def __init__(self, settings: Settings) -> None:
        url = database_url(settings)
        self.engine = _sqlite(url) if url.get_backend_name() == "sqlite" else _postgres(url, settings.lease_seconds)
        self._writer = self.engine.execution_options(writes=True)

    def read(self) -> AbstractContextManager[Session]:
        """Never waits for a writer."""
        return _transaction(self.engine)

    def write(self) -> AbstractContextManager[Session]:
        """On SQLite this locks the database; on Postgres the caller locks the rows that it depends on."""
        return _transaction(self._writer)

    def close(self) -> None:
        self.engine.dispose()


def database_url(settings: Settings) -> URL:
    """The database that the settings name, with the driver that is installed."""
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.data_dir / "foldwise.db"))
    url = make_url(settings.database_url)
    return url.set(drivername="postgresql+psycopg") if url.drivername in ("postgres", "postgresql") else url


@contextmanager
def _transaction(engine: Engine) -> Iterator[Session]:
    try:
        with Session(engine, expire_on_commit=False) as session, session.begin():
            yield session
    except (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError) as error:
        raise Unavailable("database") from error


def _sqlite(url: URL) -> Engine:
    Path(url.database or "").parent.mkdir(mode=0o700, parents=True, exist_ok=True)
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
    # A frozen process must not keep its row locks, nor a vanished server its clients.
    patience = int(max(lease_seconds, 5) * 1000)
    options = f"{url.query.get('options', '')} -c idle_in_transaction_session_timeout={patience}"
    arguments = {"connect_timeout": 5, "keepalives_idle": 10, "tcp_user_timeout": 30_000, "options": options}
    return create_engine(url, connect_args=arguments, pool_pre_ping=True, isolation_level="READ COMMITTED", **_POOL)
