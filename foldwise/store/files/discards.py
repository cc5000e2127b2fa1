"""Deleting stored files, which happens only on the database's own record.

A row's files are recorded for deletion in the transaction that deletes the row. A new row's files are recorded before
they are written, to be deleted a day later, and the transaction that adds the row withdraws that record. So no crash
leaves a file behind, and a file that the database has never heard of is left alone.
"""

import logging
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import ColumnElement, delete, select, update
from sqlalchemy.orm import Session

from foldwise.store import Store
from foldwise.store.db.changes import announce_change
from foldwise.store.db.schema import DiscardRow, Now
from foldwise.store.errors import Unavailable
from foldwise.store.files.pairing import Mismatch, require_paired

# The longest that a process may take between starting to write files and committing their row.
GRACE_SECONDS = 86_400

log = logging.getLogger(__name__)


@contextmanager
def deleting(store: Store) -> Iterator[tuple[Session, list[str]]]:
    """A transaction that deletes rows, and a list for the prefixes of their files, which go once it has committed."""
    prefixes: list[str] = []
    with store.database.write() as session:
        yield session, prefixes
        if prefixes:
            session.add_all(DiscardRow(prefix=prefix) for prefix in prefixes)
            announce_change(session)
    _try_to_delete(store, prefixes)


@contextmanager
def provisional(store: Store, prefix: str) -> Iterator[None]:
    """A block that writes a new row's files. They are deleted again unless it commits `keep`."""
    with store.database.write() as session:
        session.add(DiscardRow(prefix=prefix, due_at=Now() + GRACE_SECONDS))
    try:
        yield
    finally:
        # The update waits for a commit that is still under way, and then finds no row.
        with suppress(Unavailable):
            with store.database.write() as session:
                due = update(DiscardRow).where(DiscardRow.prefix == prefix).values(due_at=Now())
                abandoned = session.scalars(due.returning(DiscardRow.prefix)).all()
            _try_to_delete(store, abandoned)


def keep(session: Session, prefix: str) -> None:
    """Keep provisional files, in the transaction that adds their row."""
    intact = delete(DiscardRow).where(DiscardRow.prefix == prefix, ~DiscardRow.emptied, DiscardRow.due_at > Now())
    if session.scalar(intact.returning(DiscardRow.prefix)) is None:
        raise Unavailable("storage")


def delete_due_files(store: Store, *only: ColumnElement[bool]) -> None:
    """Carry out the records that are due. Any process may do so at any time."""
    due = select(DiscardRow).where(DiscardRow.due_at <= Now(), *only).order_by(DiscardRow.prefix)
    # The lock waits for a `keep` that came just in time.
    with store.database.write() as session:
        records = session.scalars(due.with_for_update()).all()
    if records:
        require_paired(store)
    for record in records:
        store.blobs.delete(record.prefix)
        same = DiscardRow.prefix == record.prefix
        again = update(DiscardRow).where(same).values(emptied=True, due_at=Now() + GRACE_SECONDS)
        with store.database.write() as session:
            session.execute(delete(DiscardRow).where(same) if record.emptied else again)


def _try_to_delete(store: Store, prefixes: Collection[str]) -> None:
    try:
        for prefix in prefixes:
            delete_due_files(store, DiscardRow.prefix == prefix)
    except (Unavailable, Mismatch) as error:
        log.warning("Some files could not be deleted yet. %s", error)
