"""Finding a model's version by number or alias, and loading what it holds."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from sqlalchemy import select
from sqlalchemy.orm import Session

from foldwise.analysis.testing import TrainedModel
from foldwise.analysis.training_record import TrainingRecord
from foldwise.data_checks.drift import Quantiles
from foldwise.model import Model
from foldwise.model.requirements import ChangedLibraries, changed_libraries
from foldwise.model.stored import own_bytes, read_description
from foldwise.schemas.api import JobSpec
from foldwise.schemas.base import Value
from foldwise.schemas.datasets import Profile
from foldwise.schemas.models import ALIAS_PATTERN, LIVE, NAME_PATTERN
from foldwise.store import Store
from foldwise.store.db.model_schema import AliasRow, ModelRow, VersionRow
from foldwise.store.db.schema import FORMAT_VERSION
from foldwise.store.errors import Conflict, DamagedFile, NotFound, storage_errors
from foldwise.store.large_work import MOST_JSON_BYTES, MOST_MODEL_BYTES, leave_api_if, leave_api_if_forecast
from foldwise.store.model_cache import MODELS

Read = TypeVar("Read")


@dataclass(frozen=True)
class Version:
    """A model's version and the keys of its files. None of this ever changes."""

    id: str
    name: str
    number: int
    job_id: str
    model_key: str
    training_key: str
    rows_key: str


class Training(Value):
    """How a version was trained, and summaries of its training table that hold none of its rows."""

    spec: JobSpec
    profile: Profile
    """With every level of the target and the features."""
    quantiles: Quantiles


def find_version(store: Store, owner: str, name: str, version: str | int = LIVE) -> Version:
    """The version that a number or an alias names now."""
    with store.database.read() as session:
        row = version_row(session, model_row(session, owner, name), version)
    return _version(name, row)


def load_version(store: Store, version: Version) -> Model:
    """The version's model, from memory if it is there."""
    try:
        model = MODELS.get((store, version.model_key), lambda: _read(store, version.model_key, Model.load))
    except ChangedLibraries as error:  # The caller's input is not at fault.
        raise Conflict(f"Version {version.number} of {version.name} cannot be loaded: {error.message}") from None
    leave_api_if_forecast(model.description.forecast)
    return model


def training_of(store: Store, version: Version) -> Training:
    stored = _read(store, version.training_key, Path.read_bytes)
    leave_api_if(len(stored) > MOST_JSON_BYTES)
    return Training.model_validate_json(stored)


def trained_version(store: Store, version: Version) -> TrainedModel:
    """The version as a comparison takes it."""
    return TrainedModel(load_version(store, version), _read(store, version.rows_key, TrainingRecord.load))


def why_versions_cannot_load(store: Store) -> list[str]:
    """A message for each version, of any owner, that the installed libraries cannot serve."""
    with store.database.read() as session:
        rows = session.execute(select(ModelRow.name, VersionRow).join(VersionRow).order_by(VersionRow.seq)).all()
    messages = []
    for name, row in rows:
        try:
            if changed_libraries(_read(store, row.model_key, read_description).versions):
                load_version(store, _version(name, row))
        except Conflict as error:
            messages.append(f"{error} Its owner is {row.owner}.")
        except DamagedFile:
            continue
    return messages


def model_row(session: Session, owner: str, name: str) -> ModelRow:
    """The one way from a caller's name to a model, so that no route can forget the owner."""
    query = select(ModelRow).where(ModelRow.owner == owner, ModelRow.name == name)
    if not re.fullmatch(NAME_PATTERN, name) or (row := session.scalar(query)) is None:
        raise NotFound("model", name)
    return row


def version_row(session: Session, model: ModelRow, version: str | int) -> VersionRow:
    """A model's version, by its number or by an alias."""
    query, row = select(VersionRow).where(VersionRow.model_id == model.id), None
    if re.fullmatch("[0-9]{1,18}", str(version)):
        row = session.scalar(query.where(VersionRow.number == int(version)))
    elif re.fullmatch(ALIAS_PATTERN, str(version)):
        row = session.scalar(query.join(AliasRow).where(AliasRow.name == version))
    if row is None:
        raise NotFound(f"version or alias of the model {model.name} called", version)
    if row.format_version > FORMAT_VERSION:
        raise Conflict(f"Version {row.number} was stored by a later Foldwise. Upgrade this installation.")
    return row


def _version(name: str, row: VersionRow) -> Version:
    return Version(row.id, name, row.number, row.job_id, row.model_key, row.training_key, row.rows_key)


def _read(store: Store, key: str, read: Callable[[Path], Read]) -> Read:
    file = store.blobs.open(key)
    with storage_errors(key), file.unchanged():
        leave_api_if(own_bytes(file.path) > MOST_MODEL_BYTES)
        return read(file.path)
