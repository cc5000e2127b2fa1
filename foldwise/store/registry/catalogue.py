"""Listing, describing and deleting named models and their versions."""

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from foldwise.schemas.api import Page
from foldwise.schemas.model_card import ModelCard
from foldwise.schemas.models import ModelSummary, ModelVersion, NamedModel
from foldwise.store import Store
from foldwise.store.db.changes import announce_change
from foldwise.store.db.model_schema import AliasRow, ModelRow, VersionRow
from foldwise.store.db.rows import moment, newest_first, page_rows
from foldwise.store.errors import Conflict
from foldwise.store.files.discards import deleting
from foldwise.store.large_work import MOST_JSON_BYTES, leave_api_if
from foldwise.store.owners import lock_owner
from foldwise.store.registry.aliases import aliases_of
from foldwise.store.registry.lookup import model_row, version_row
from foldwise.store.registry.versions import version_view
from foldwise.tables.types.text import listed


def list_models(store: Store, owner: str, limit: int, cursor: int | None = None) -> Page[ModelSummary]:
    with store.database.read() as session:
        rows, next_cursor = newest_first(session, ModelRow, owner, limit, cursor)
        return Page[ModelSummary](items=[_summary(session, row) for row in rows], next_cursor=next_cursor)


def get_model(store: Store, owner: str, name: str) -> NamedModel:
    with store.database.read() as session:
        summary = _summary(session, model := model_row(session, owner, name))
        rows = page_rows(session, select(VersionRow).where(VersionRow.model_id == model.id).order_by(VersionRow.number))
        return NamedModel(**dict(summary), versions=[version_view(name, row) for (row,) in rows])


def get_version(store: Store, owner: str, name: str, version: str | int) -> ModelVersion:
    with store.database.read() as session:
        return version_view(name, version_row(session, model_row(session, owner, name), version))


def card_of(store: Store, owner: str, name: str, version: str | int) -> ModelCard:
    """The card as it was when the version was added."""
    with store.database.read() as session:
        card = version_row(session, model_row(session, owner, name), version).card
    leave_api_if(len(card) > MOST_JSON_BYTES)
    return ModelCard.model_validate_json(card)


def delete_version(store: Store, owner: str, name: str, number: int) -> None:
    with deleting(store) as (session, prefixes):
        lock_owner(session, owner)
        row = version_row(session, model := model_row(session, owner, name), number)
        if aliases := [alias for alias, named in aliases_of(session, model).items() if named == number]:
            raise Conflict(f"Version {number} is served as {listed(aliases)}. First move or remove each such alias.")
        session.delete(row)
        prefixes.append(f"models/{row.id}")


def delete_model(store: Store, owner: str, name: str, *, force: bool = False) -> None:
    """Delete a model with its versions, aliases and history. Its jobs stay."""
    with deleting(store) as (session, prefixes):
        lock_owner(session, owner)
        model = model_row(session, owner, name)
        if not force and (aliases := aliases_of(session, model)):
            served = listed([f"{alias} (version {number})" for alias, number in aliases.items()])
            raise Conflict(f"Callers may be using {served}. To delete the model all the same, ask again with `force`.")
        session.execute(delete(AliasRow).where(AliasRow.model_id == model.id))
        versions = delete(VersionRow).where(VersionRow.model_id == model.id)
        prefixes += [f"models/{each}" for each in session.scalars(versions.returning(VersionRow.id))]
        session.delete(model)
        announce_change(session)


def _summary(session: Session, row: ModelRow) -> ModelSummary:
    return ModelSummary(name=row.name, aliases=aliases_of(session, row), created_at=moment(row.created_at))
