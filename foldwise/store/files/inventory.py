"""The files that rows name, and which of them storage has lost or damaged."""

import re
from collections.abc import Iterable, Iterator

from sqlalchemy import select

from foldwise.store import Store
from foldwise.store.db.database import Database
from foldwise.store.db.model_schema import VersionRow
from foldwise.store.db.schema import DatasetRow, JobRow, UnitRow
from foldwise.store.errors import DamagedFile

ROWS_WITH_FILES: dict[str, type[DatasetRow] | type[JobRow] | type[VersionRow]] = {
    "datasets": DatasetRow,
    "jobs": JobRow,
    "models": VersionRow,
}


def known_prefixes(database: Database) -> set[str]:
    """The folder of every dataset, job and model version."""
    with database.read() as session:
        return {f"{kind}/{each}" for kind, row in ROWS_WITH_FILES.items() for each in session.scalars(select(row.id))}


def all_keys(database: Database) -> Iterator[str]:
    """The keys of every dataset, model version and job."""
    with database.read() as session:
        datasets = session.execute(select(DatasetRow.table_key, DatasetRow.original_key)).all()
        versions = session.execute(select(VersionRow.model_key, VersionRow.training_key, VersionRow.rows_key)).all()
        job_ids = session.scalars(select(JobRow.id)).all()
    yield from (key for keys in (*datasets, *versions) for key in keys if key)
    for job_id in job_ids:
        yield from job_keys(database, job_id)


def job_keys(database: Database, job_id: str) -> list[str]:
    """The keys of a job's finished units, in their order, and then of its conclusion."""
    outcomes = select(UnitRow.outcome).where(UnitRow.job_id == job_id, UnitRow.status == "done").order_by(UnitRow.id)
    with database.read() as session:
        texts = session.scalars(outcomes).all()
        job = session.execute(select(JobRow.conclusion, JobRow.model_key).where(JobRow.id == job_id)).first()
    conclusion, model_key = job or (None, None)
    keys = [key for text in (*texts, conclusion) for key in keys_in(job_id, text)]
    return list(dict.fromkeys([*keys, model_key] if model_key else keys))


def keys_in(job_id: str, stored: str | None) -> list[str]:
    """A job's keys in some stored JSON."""
    return re.findall(rf'"(jobs/{job_id}/[0-9a-f]{{64}}[^"/]*)"', stored or "")


def damaged_among(store: Store, keys: Iterable[str]) -> list[str]:
    """The keys whose files storage itself has lost or damaged. Raises `Unavailable` if storage is down."""
    damaged = []
    for key in keys:
        try:
            with store.blobs.stored_copy(key):
                pass
        except DamagedFile:
            damaged.append(key)
    return damaged
