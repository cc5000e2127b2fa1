"""What an owner has done with some rows, in whatever table they stood.

Seals and counts belong to a table's content. Two contents are related if one was split off the other, or if a sample of
one's rows is found in the other.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from sqlalchemy import ColumnElement, func, or_, select, update
from sqlalchemy.orm import Session

from foldwise.errors import FoldwiseError
from foldwise.schemas.notices import Notice
from foldwise.store import Store
from foldwise.store.db.schema import ContentRow, DatasetRow
from foldwise.store.files.table_files import opened_table
from foldwise.store.owners import content_record
from foldwise.tables import Table
from foldwise.tables.row_sample import RowFinder, RowSample

_SEALED = ContentRow.sealed.is_(True)
_USED = or_(ContentRow.tests > 0, ContentRow.candidates > 0)


@dataclass(frozen=True)
class Uses:
    tests: int
    candidates: int

    @property
    def notices(self) -> list[Notice]:
        notices = []
        if self.tests:
            times = "once" if self.tests == 1 else f"{self.tests:,} times"
            message = (
                f"These rows, or some of them, have already tested a model {times}. If those results shaped any "
                "choice, they have become a validation set, and this test is optimistic. "
                "Use fresh rows for the last word."
            )
            notices.append(Notice(code="test_reused", message=message))
        if self.candidates:
            message = (
                f"Your jobs have tried {self.candidates:,} candidates on these rows, or on some of them, so they are "
                "no untouched test set. Seal a test set before the first job, and run jobs on the other part alone."
            )
            notices.append(Notice(code="test_seen", message=message))
        return notices


def used_relatives(store: Store, owner: str, table: Table) -> set[str]:
    """The hashes of the contents that have rows of this table, and that a job or a test has used."""
    return _relatives(store, owner, table, _USED)


def count_test(session: Session, owner: str, content_hash: str, relatives: Collection[str]) -> Uses:
    """Count one more test, under the owner's lock. Returns the uses before it."""
    content = content_record(session, owner, content_hash)
    sums = select(func.sum(ContentRow.tests), func.sum(ContentRow.candidates))
    tests, candidates = session.execute(
        sums.where(ContentRow.owner == owner, ContentRow.hash.in_({content_hash, *relatives}))
    ).one()
    content.tests += 1
    return Uses(int(tests), int(candidates))


def sealed_rows_notices(store: Store, owner: str, table: Table) -> list[Notice]:
    """The notice of a job whose table is not sealed itself, but holds sealed rows."""
    if not _relatives(store, owner, table, _SEALED):
        return []
    message = (
        "This table holds rows that you sealed as a test set. The job selects and trains on them, so a test on them "
        "will flatter it. To keep them untouched, run jobs on the training part of the split."
    )
    return [Notice(code="sealed_rows", message=message)]


def sample_used_rows(store: Store, owner: str, *only: ColumnElement[bool]) -> None:
    """Record a sample of each sealed or used content that has none yet, while a dataset still holds it."""
    same = (ContentRow.hash == DatasetRow.content_hash) & (ContentRow.owner == owner)
    query = select(DatasetRow).join(ContentRow, same).where(ContentRow.row_sample.is_(None), or_(_SEALED, _USED), *only)
    with store.database.read() as session:
        datasets = {row.content_hash: row for row in session.scalars(query.where(DatasetRow.owner == owner))}
    for content_hash, dataset in datasets.items():
        # A table whose file is lost must not stop the work on others. Its own seal and counts stand.
        with suppress(FoldwiseError):
            with opened_table(store, dataset) as table:
                sample = RowSample.of(table).model_dump_json()
            with store.database.write() as session:
                record = update(ContentRow).where(ContentRow.owner == owner, ContentRow.hash == content_hash)
                session.execute(record.values(row_sample=sample))


def _relatives(store: Store, owner: str, table: Table, kind: ColumnElement[bool]) -> set[str]:
    sample_used_rows(store, owner, kind)
    own, finder = table.profile.content_hash, RowFinder(table)
    query = select(ContentRow.hash, ContentRow.parent, ContentRow.row_sample)
    with store.database.read() as session:
        parent = session.scalar(select(ContentRow.parent).where(ContentRow.owner == owner, ContentRow.hash == own))
        others = session.execute(query.where(ContentRow.owner == owner, ContentRow.hash != own, kind)).all()
    return {
        other
        for other, its_parent, sample in others
        if other == parent
        or its_parent == own
        or (sample and finder.has_rows_of(RowSample.model_validate_json(sample)))
    }
