"""Datasets: storing, sealing, splitting, finding and deleting them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import Context
from dataclasses import dataclass
from io import BytesIO
from typing import IO

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from foldwise.errors import InvalidInput, shown
from foldwise.resampling.split_off import split_off
from foldwise.schemas.api import Dataset, DatasetParts, Page
from foldwise.schemas.datasets import Profile
from foldwise.schemas.notices import Notice
from foldwise.schemas.read_options import ReadOptions
from foldwise.schemas.splits import SplitOff
from foldwise.store import Store
from foldwise.store.db.dependants import is_its_sealed_set
from foldwise.store.db.rows import is_id, moment, new_id, newest_first, owned
from foldwise.store.db.schema import ContentRow, DatasetRow, JobRow
from foldwise.store.errors import Conflict
from foldwise.store.files.checksums import stream_hash
from foldwise.store.files.discards import deleting, keep, provisional
from foldwise.store.files.table_files import Staged, opened_table, publish, staged_table, staged_upload
from foldwise.store.idempotency import Origin
from foldwise.store.large_work import MOST_JSON_BYTES, leave_api_if
from foldwise.store.owners import SAMPLE_OWNER, content_record, lock_owner, require_storage
from foldwise.store.uses import sample_used_rows
from foldwise.tables import Table
from foldwise.tables.samples import SAMPLES, sample_file
from foldwise.tables.types.text import listed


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
            return dataset_view(session, origin.owner, earlier)
    with (
        staged_upload(store, upload.file, upload.options) as staged,
        published(store, origin, staged, name or upload.file_name, upload.file_name) as row,
        store.database.write() as session,
    ):
        lock_owner(session, origin.owner)
        return _insert_once(store, session, origin, row, sealed)


def split_dataset(store: Store, origin: Origin, dataset_id: str, how: SplitOff) -> DatasetParts:
    """Store two parts of a dataset, the second of them sealed."""
    source = dataset_row(store, origin.owner, dataset_id)
    content = unsealed_content(store, origin.owner, source)
    with opened_table(store, source) as table:
        train, test = split_off(table, how)
    if content and content.candidates:
        test = _with_notice(test, _already_used(content.candidates))
    test_origin = origin.part("test")
    with (
        staged_table(store, train) as staged_train,
        staged_table(store, test) as staged_test,
        published(store, origin, staged_train, f"{source.name} (train)") as train_row,
        published(store, test_origin, staged_test, f"{source.name} (test)") as test_row,
        store.database.write() as session,
    ):
        lock_owner(session, origin.owner)
        content_record(session, origin.owner, test_row.content_hash).parent = source.content_hash
        return DatasetParts(
            train=_insert_once(store, session, origin, train_row, sealed=False),
            test=_insert_once(store, session, test_origin, test_row, sealed=True),
        )


def _insert_once(store: Store, session: Session, origin: Origin, row: DatasetRow, sealed: bool) -> Dataset:
    """The dataset that an earlier try of the request made, or else this one."""
    stored = origin.earlier(session, DatasetRow) or insert_dataset(store, session, row, sealed)
    return dataset_view(session, origin.owner, stored)


@contextmanager
def published(
    store: Store, origin: Origin, staged: Staged, name: str, file_name: str | None = None
) -> Iterator[DatasetRow]:
    """A row whose files are in storage. Unless the block commits it, they are taken out again."""
    row = _new_row(new_id("dataset"), staged, name, file_name)
    with provisional(store, f"datasets/{row.id}"):
        publish(store, staged, row)
        yield origin.stamp(row)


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
    keep(session, f"datasets/{row.id}")
    session.add(row)
    session.flush()
    return row


def unsealed_content(store: Store, owner: str, dataset: DatasetRow) -> ContentRow | None:
    """What an owner has done with a dataset's content, which must not be sealed."""
    with store.database.read() as session:
        content = session.get(ContentRow, (owner, dataset.content_hash))
    require_unsealed(content)
    return content


def require_unsealed(content: ContentRow | None) -> None:
    """Refuse sealed content. Another upload of the same table does not lift a seal."""
    if content is not None and content.sealed:
        raise InvalidInput(
            "dataset_id",
            "this table is sealed: it tests, and never selects or trains. Use another dataset for the job, "
            "and this one with POST /v1/jobs/{id}/tests.",
        )


def dataset_row(store: Store, owner: str, dataset_id: str) -> DatasetRow:
    """An owner's dataset or a sample, with the keys of its files."""
    if dataset_id in SAMPLES:
        # Outside the request's context, since this write is safe to repeat and must not keep it in the API.
        Context().run(_store_sample, store, dataset_id)
    with store.database.read() as session:
        return readable(session, owner, dataset_id)


def readable(session: Session, owner: str, dataset_id: str) -> DatasetRow:
    """An owner's dataset or a stored sample, inside a transaction."""
    return owned(session, DatasetRow, SAMPLE_OWNER if dataset_id in SAMPLES else owner, dataset_id)


def get_dataset(store: Store, owner: str, dataset_id: str) -> Dataset:
    row = dataset_row(store, owner, dataset_id)
    with store.database.read() as session:
        return dataset_view(session, owner, row)


def list_datasets(store: Store, owner: str, limit: int, cursor: int | None = None) -> Page[Dataset]:
    with store.database.read() as session:
        rows, next_cursor = newest_first(session, DatasetRow, owner, limit, cursor)
        return Page[Dataset](items=[dataset_view(session, owner, row) for row in rows], next_cursor=next_cursor)


def delete_dataset(store: Store, owner: str, dataset_id: str, *, force: bool = False) -> None:
    """Delete a dataset. What was done with its content stays on record."""
    if dataset_id in SAMPLES:
        raise Conflict("A sample is built in, and takes none of your storage. It cannot be deleted.")
    sample_used_rows(store, owner, DatasetRow.id == (dataset_id if is_id(dataset_id) else ""))
    with deleting(store) as (session, prefixes):
        lock_owner(session, owner)
        row = owned(session, DatasetRow, owner, dataset_id)
        if users := _jobs_named(session, JobRow.dataset_id == row.id):
            raise Conflict(f"This dataset is used by {users}. Delete those first.")
        if not force and (tested := _jobs_named(session, (DatasetRow.id == row.id) & is_its_sealed_set())):
            raise Conflict(
                f"This is the sealed test set of {tested}. Without it, no later model can be compared with them on "
                "these rows. To delete it all the same, ask again with `force`."
            )
        session.delete(row)
        prefixes.append(f"datasets/{dataset_id}")


def _jobs_named(session: Session, which: ColumnElement[bool]) -> str:
    """The first few of some jobs, for a message. Empty if there is none."""
    jobs = session.execute(select(JobRow.id, JobRow.name).where(which).order_by(JobRow.position)).all()
    names = [job_id if name is None else f"{job_id} ({shown(name)})" for job_id, name in jobs]
    return f"{len(jobs):,} of your jobs: {listed(names, most=10)}" if jobs else ""


def _store_sample(store: Store, dataset_id: str) -> None:
    """Store a sample on its first use. Racing requests write the same files, and one of them adds the row."""
    stored = select(DatasetRow.seq).where(DatasetRow.id == dataset_id)
    with store.database.read() as session:
        if session.scalar(stored) or not (sample := sample_file(dataset_id)):
            return
    name, content = sample
    with staged_upload(store, BytesIO(content), None) as staged:
        row = _new_row(dataset_id, staged, name, name)
        publish(store, staged, row)
    with store.database.write() as session:
        lock_owner(session, SAMPLE_OWNER)
        if not session.scalar(stored):
            session.add(Origin(SAMPLE_OWNER).stamp(row))


def _new_row(dataset_id: str, staged: Staged, name: str, file_name: str | None) -> DatasetRow:
    row = DatasetRow(id=dataset_id, name=name, original_name=file_name, bytes=staged.bytes)
    row.content_hash, row.profile = staged.table.profile.content_hash, staged.table.profile.model_dump_json()
    return row


def dataset_view(session: Session, owner: str, row: DatasetRow) -> Dataset:
    leave_api_if(len(row.profile) > MOST_JSON_BYTES)
    profile, content = Profile.model_validate_json(row.profile), session.get(ContentRow, (owner, row.content_hash))
    sealed = content is not None and content.sealed
    return Dataset(**dict(profile), id=row.id, name=row.name, sealed=sealed, created_at=moment(row.created_at))


def _with_notice(table: Table, notice: Notice) -> Table:
    return Table(table.data, table.profile.model_copy(update={"notices": [*table.profile.notices, notice]}))


def _already_used(candidates: int) -> Notice:
    return Notice(
        code="test_seen",
        message=f"Your jobs tried {candidates:,} candidates on the whole table before these rows were sealed. If their "
        "results shaped your spec, a test here is somewhat optimistic. Split the test part off before the first job.",
    )
