"""Bring a database to this release's schema, or check that it is there."""

import time

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, func, select

from foldwise.store.db.database import Database
from foldwise.store.errors import Conflict, Unavailable

_MIGRATION_LOCK = 0x466F6C64


def migrate(database: Database) -> None:
    """Apply the missing migrations. It is safe to repeat, and to run from several hosts at once."""
    with database.write() as session:
        connection = session.connection()
        if connection.dialect.name == "postgresql":
            connection.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        _revision(connection)
        config = _config()
        config.attributes["connection"] = connection
        command.upgrade(config, "head")


def require_migrated(database: Database, wait_seconds: float = 0) -> None:
    """Refuse a database that this release would misread. One that is unavailable gets that long to come up."""
    deadline = time.monotonic() + wait_seconds
    while True:
        try:
            with database.read() as session:
                revision = _revision(session.connection())
            break
        except Unavailable:
            if time.monotonic() >= deadline:
                raise
            time.sleep(0.5)
    if revision != ScriptDirectory.from_config(_config()).get_current_head():
        raise Conflict("The database is not at this release's schema. Run `foldwise migrate` first.")


def _revision(connection: Connection) -> str | None:
    revision = MigrationContext.configure(connection).get_current_revision()
    known = {script.revision for script in ScriptDirectory.from_config(_config()).walk_revisions()}
    if revision is not None and revision not in known:
        raise Conflict(f"The database is at schema {revision}, from a later Foldwise. Upgrade this installation.")
    return revision


def _config() -> Config:
    config = Config()
    config.set_main_option("script_location", "foldwise.migrations:")
    return config
