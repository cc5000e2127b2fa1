"""Datasets: storing, sealing, splitting, finding and deleting them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import IO

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from foldwise.errors import InvalidInput
from foldwise.notices import Notice
from foldwise.resources import Dataset, DatasetParts, Page
from foldwise.search import SplitOff, split_off
from foldwise.store import Store
from foldwise.store.blobs import stream_hash
from foldwise.store.cleanup import discard_files
from foldwise.store.errors import Conflict, Unavailable
from foldwise.store.idempotency import Origin
from foldwise.store.owners import content_record, lock_owner, require_storage
from foldwise.store.rows import moment, new_id, newest_first, owned
from foldwise.store.schema import ContentRow, DatasetRow, JobRow
from foldwise.store.table_files import Staged, open_table, publish, staged_table, staged_upload
from foldwise.tables import Profile, ReadOptions, Table


@dataclass(frozen=True)
class Upload:
    """A file, and what its sender said of it."""

    file: IO[bytes]
    file_name: str
    options: ReadOptions | None = None

    def fingerprint(self) -> list[object]:
        """What tells this upload from another, for an idempotency key."""
        digest = stream_hash(self.file)
        self.file.seek(0)
        return [digest, self.file_name, self.options and self.options.model_dump(mode="json")]


def create_dataset(store: Store, origin: Origin, upload: Upload, name: str | None, sealed: bool) -> Dataset:
    """Read and store an upload."""
    with store.database.read() as session:
        if earlier := origin.earlier(session, DatasetRow):
            return _view(earlier)
    with (
        staged_upload(store, upload.file, upload.options) as staged,
        published(store, origin, staged, name or upload.file_name, upload.file_name) as row,
        store.database.write() as session,
    ):
        lock_owner(session, origin.owner)
        return _view(origin.earlier(session, DatasetRow) or insert_dataset(store, session, row, sealed))


def split_dataset(store: Store, origin: Origin, dataset_id: str, how: SplitOff) -> DatasetParts:
    """Store two parts of a dataset, the second of them sealed."""
    source = dataset_row(store, origin.owner, dataset_id)
    require_unsealed(source.content)
    train, test = split_off(open_table(store, source), how)
    if tried := source.content.candidates:
        test = _with_notice(test, _already_used(tried))
    test_origin = origin.part("test")
    with (
        staged_table(store, train) as staged_train,
        staged_table(store, test) as staged_test,
        published(store, origin, staged_train, f"{source.name} (train)") as train_row,
        published(store, test_origin, staged_test, f"{source.name} (test)") as test_row,
        store.database.write() as session,
    ):
        lock_owner(session, origin.owner)
        return DatasetParts(
            train=_view(origin.earlier(session, DatasetRow) or insert_dataset(store, session, train_row, False)),
            test=_view(test_origin.earlier(session, DatasetRow) or insert_dataset(store, session, test_row, True)),
        )


@contextmanager
def published(
    store: Store, origin: Origin, staged: Staged, name: str, file_name: str | None = None
) -> Iterator[DatasetRow]:
    """A row whose files are in storage. Unless the block commits it, they are taken out again."""
    profile = staged.table.profile
    row = DatasetRow(id=new_id("dataset"), name=name, original_name=file_name, bytes=staged.bytes)
    row.content_hash, row.profile = profile.content_hash, profile.model_dump_json()
    row_id = row.id
    try:
        publish(store, staged, row)
        yield origin.stamp(row)
    finally:
        # If the database cannot say whether the commit went through, the files wait for the search for orphans.
        with suppress(Unavailable):
            with store.database.write() as session:
                # A commit that is still under way holds this lock.
                lock_owner(session, origin.owner)
                stored = session.scalar(select(DatasetRow.seq).where(DatasetRow.id == row_id))
            if stored is None:
                discard_files(store, f"datasets/{row_id}")


def insert_dataset(store: Store, session: Session, row: DatasetRow, sealed: bool) -> DatasetRow:
    """Add a published row, under its owner's lock."""
    require_storage(store, session, row.owner, row.bytes)
    content = content_record(session, row.owner, row.content_hash)
    if sealed and content.candidates:
        raise Conflict(
            f"Your jobs have already tried {content.candidates:,} candidates on this very content, so it cannot be "
            "sealed as an untouched test set. Seal rows that no job has seen."
        )
    content.sealed |= sealed
    session.add(row)
    session.flush()
    session.refresh(row)
    return row


def require_unsealed(content: ContentRow | None) -> None:
    """A seal is on the content, so another upload of the same table does not lift it."""
    if content is not None and content.sealed:
        raise InvalidInput(
            "dataset_id",
            "this table is sealed: it tests, and never selects or trains. Use another dataset for the job, "
            "and this one with POST /v1/jobs/{id}/tests.",
        )


def dataset_row(store: Store, owner: str, dataset_id: str) -> DatasetRow:
    """An owner's dataset, with the keys of its files."""
    with store.database.read() as session:
        return owned(session, DatasetRow, owner, dataset_id)


def get_dataset(store: Store, owner: str, dataset_id: str) -> Dataset:
    return _view(dataset_row(store, owner, dataset_id))


def list_datasets(store: Store, owner: str, limit: int, cursor: int | None = None) -> Page[Dataset]:
    with store.database.read() as session:
        rows, next_cursor = newest_first(session, DatasetRow, owner, limit, cursor)
    return Page[Dataset](items=[_view(row) for row in rows], next_cursor=next_cursor)


def delete_dataset(store: Store, owner: str, dataset_id: str) -> None:
    """What was done with its content stays on record."""
    with store.database.write() as session:
        lock_owner(session, owner)
        row = owned(session, DatasetRow, owner, dataset_id)
        if users := session.scalar(select(func.count()).where(JobRow.dataset_id == row.id)):
            raise Conflict(
                f"This dataset is used by {users:,} of your jobs. Delete those of /v1/jobs?dataset_id={row.id} first."
            )
        session.delete(row)
    discard_files(store, f"datasets/{dataset_id}")


def _view(row: DatasetRow) -> Dataset:
    profile = Profile.model_validate_json(row.profile)
    return Dataset(
        **dict(profile), id=row.id, name=row.name, sealed=row.content.sealed, created_at=moment(row.created_at)
    )


def _with_notice(table: Table, notice: Notice) -> Table:
    return Table(table.data, table.profile.model_copy(update={"notices": [*table.profile.notices, notice]}))


def _already_used(candidates: int) -> Notice:
    return Notice(
        code="test_seen",
        message=f"Your jobs tried {candidates:,} candidates on the whole table before these rows were sealed. If their "
        "results shaped your spec, a test here is somewhat optimistic. Split the test part off before the first job.",
    )
