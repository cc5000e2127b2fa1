"""Adding a job's model to the registry, as a copy that needs neither the job nor its dataset."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import select
from sqlalchemy.orm import Session

from foldwise.export import model_card
from foldwise.model.description import input_schema
from foldwise.model.stored import SUFFIX
from foldwise.planning.rerun import EarlierJob
from foldwise.report.headline import key_figure
from foldwise.schemas.models import LIVE, ModelVersion, VersionFacts
from foldwise.store import Store
from foldwise.store.datasets import dataset_row
from foldwise.store.db.changes import announce_change
from foldwise.store.db.model_schema import ModelRow, VersionRow
from foldwise.store.db.rows import moment, new_id
from foldwise.store.errors import storage_errors
from foldwise.store.evaluations import trained_model
from foldwise.store.files.discards import keep, provisional
from foldwise.store.files.table_files import opened_table
from foldwise.store.idempotency import Origin
from foldwise.store.jobs import get_job
from foldwise.store.models import exportable_model, result_of
from foldwise.store.owners import lock_owner, require_storage
from foldwise.store.registry.aliases import point_alias
from foldwise.store.registry.lookup import Training


def add_version(store: Store, origin: Origin, key_id: str | None, name: str, job_id: str) -> ModelVersion:
    """Keep a job's model under a name. The first version makes the named model, and gets the alias `live`."""
    with store.database.read() as session:
        if earlier := origin.earlier(session, VersionRow):
            return version_view(name, earlier)
    with copied_version(store, origin, key_id, job_id) as row, store.database.write() as session:
        lock_owner(session, origin.owner)
        if earlier := origin.earlier(session, VersionRow):
            return version_view(name, earlier)
        model = session.scalar(select(ModelRow).where(ModelRow.owner == origin.owner, ModelRow.name == name))
        if model is None:
            session.add(model := ModelRow(id=new_id("model"), owner=origin.owner, name=name))
            session.flush()
        if insert_version(store, session, model, row).number == 1:
            point_alias(session, model, LIVE, row, key_id, "It is the first version.")
        return version_view(name, row)


@contextmanager
def copied_version(store: Store, origin: Origin, key_id: str | None, job_id: str) -> Iterator[VersionRow]:
    """A row whose files are in storage. Unless the block commits `insert_version`, they are taken out again."""
    model = exportable_model(store, origin.owner, job_id)
    job, result = get_job(store, origin.owner, job_id), result_of(store, job_id)
    dataset = dataset_row(store, origin.owner, job.dataset_id)
    facts = VersionFacts(
        job_id=job.id,
        dataset_id=dataset.id,
        dataset_name=dataset.name,
        dataset_hash=dataset.content_hash,
        rows=model.description.rows,
        target=job.spec.target,
        params=result.best.params,
        metric=result.metric,
        e_cv=result.best.e_cv,
        e_out=result.e_out,
        test=result.test,
        notices=job.notices,
        created_by=key_id,
    )
    card = model_card(model).model_copy(update={"name": job.spec.name})
    row = VersionRow(id=new_id("version"), job_id=job.id, details=facts.model_dump_json(), card=card.model_dump_json())
    with opened_table(store, dataset) as table:
        earlier = EarlierJob.of(job.spec, table)
    profile = input_schema(earlier.profile, {job.spec.target, *(job.spec.features or ())})
    training = Training(spec=job.spec, profile=profile, quantiles=earlier.quantiles)
    record = trained_model(store, origin.owner, job_id).record
    with provisional(store, prefix := f"models/{row.id}"):
        with store.blobs.scratch() as folder, storage_errors():
            model.save(folder / "model")
            record.save(folder / "rows")
            (folder / "training").write_text(training.model_dump_json(by_alias=True), encoding="utf-8")
            row.model_key = store.blobs.put(prefix, folder / "model", SUFFIX)
            row.training_key = store.blobs.put(prefix, folder / "training", ".json")
            row.rows_key = store.blobs.put(prefix, folder / "rows", ".npz")
            row.bytes = sum(path.stat().st_size for path in folder.iterdir())
        yield origin.stamp(row)


def insert_version(store: Store, session: Session, model: ModelRow, row: VersionRow) -> VersionRow:
    """Give a copied version its number, under its owner's lock."""
    require_storage(store, session, model.owner, row.bytes)
    keep(session, f"models/{row.id}")
    model.last_version += 1
    row.model_id, row.number = model.id, model.last_version
    session.add(row)
    session.flush()
    announce_change(session)
    return row


def version_view(name: str, row: VersionRow) -> ModelVersion:
    facts = VersionFacts.model_validate_json(row.details)
    expected = key_figure("Expected", facts.metric, facts.e_out.estimate, facts.e_out.low, facts.e_out.high)
    return ModelVersion(
        **dict(facts),
        name=name,
        version=row.number,
        bytes=row.bytes,
        created_at=moment(row.created_at),
        expected=expected,
    )
