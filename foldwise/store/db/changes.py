"""The database's revision, by which a process learns that what it holds in memory may be out of date."""

import secrets

from sqlalchemy import event, select, update
from sqlalchemy.orm import Session

from foldwise.store.db.database import Database
from foldwise.store.db.schema import ServiceRow

_local_revision = object()


def announce_change(session: Session) -> None:
    """Have this transaction replace the revision. Call it when an alias, version, model or key changes or goes."""
    if not event.contains(session, "before_commit", _replace_revision):
        event.listen(session, "before_commit", _replace_revision)
        event.listen(session, "after_commit", _replace_local_revision)


def local_revision() -> object:
    """An object that is replaced when this process commits an announced change, so that it need not poll for those."""
    return _local_revision


def revision(database: Database) -> str:
    """Text that differs after every announced change. Read it before the rows that it is to vouch for."""
    with database.read() as session:
        return session.scalars(select(ServiceRow.revision)).one()


def _replace_revision(session: Session) -> None:
    # This row is the last that a transaction locks, so none can deadlock on it. A counter could repeat after a restore.
    session.flush()
    session.execute(update(ServiceRow).values(revision=secrets.token_hex(8)))


def _replace_local_revision(session: Session) -> None:
    global _local_revision
    _local_revision = object()
