"""Aliases: moving and removing them, and the record of who did so and when."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from foldwise.schemas.api import Page
from foldwise.schemas.models import AliasMove, AliasTarget
from foldwise.store import Store
from foldwise.store.db.changes import announce_change
from foldwise.store.db.model_schema import AliasMoveRow, AliasRow, ModelRow, VersionRow
from foldwise.store.db.rows import moment, newest_first
from foldwise.store.errors import NotFound
from foldwise.store.owners import lock_owner
from foldwise.store.registry.lookup import model_row, version_row


def move_alias(store: Store, owner: str, key_id: str | None, name: str, alias: str, target: AliasTarget) -> AliasMove:
    """Have an alias name a version. If it does so already, nothing changes, so a retry is harmless."""
    with store.database.write() as session:
        lock_owner(session, owner)
        model = model_row(session, owner, name)
        return _view(
            point_alias(session, model, alias, version_row(session, model, target.version), key_id, target.reason)
        )


def remove_alias(store: Store, owner: str, key_id: str | None, name: str, alias: str) -> None:
    with store.database.write() as session:
        lock_owner(session, owner)
        model = model_row(session, owner, name)
        if alias not in aliases_of(session, model):
            raise NotFound(f"alias of the model {name} called", alias)
        point_alias(session, model, alias, None, key_id, None)


def point_alias(
    session: Session, model: ModelRow, alias: str, version: VersionRow | None, key_id: str | None, reason: str | None
) -> AliasMoveRow:
    """Move or remove an alias under its owner's lock, and record that."""
    before, after = aliases_of(session, model).get(alias), version.number if version else None
    if before == after:
        moves = select(AliasMoveRow).where(AliasMoveRow.model_id == model.id, AliasMoveRow.alias == alias)
        return session.scalars(moves.order_by(AliasMoveRow.position.desc()).limit(1)).one()
    if version is None:
        session.delete(session.get(AliasRow, (model.id, alias)))
    else:
        session.merge(AliasRow(model_id=model.id, name=alias, version_id=version.id))
    move = AliasMoveRow(owner=model.owner, model_id=model.id, alias=alias, from_version=before, to_version=after)
    move.key_id, move.reason = key_id, reason
    session.add(move)
    session.flush()
    announce_change(session)
    return move


def aliases_of(session: Session, model: ModelRow) -> dict[str, int]:
    """The number of the version that each alias names."""
    query = select(AliasRow.name, VersionRow.number).join(VersionRow).where(AliasRow.model_id == model.id)
    return dict(session.execute(query.order_by(AliasRow.name)).all())


def alias_history(store: Store, owner: str, name: str, limit: int, cursor: int | None = None) -> Page[AliasMove]:
    """The moves of a model's aliases, newest first."""
    with store.database.read() as session:
        ours = AliasMoveRow.model_id == model_row(session, owner, name).id
        rows, next_cursor = newest_first(session, AliasMoveRow, owner, limit, cursor, ours)
    return Page[AliasMove](items=[_view(row) for row in rows], next_cursor=next_cursor)


def _view(row: AliasMoveRow) -> AliasMove:
    return AliasMove(
        alias=row.alias,
        version=row.to_version,
        previous_version=row.from_version,
        moved_by=row.key_id,
        moved_at=moment(row.created_at),
        reason=row.reason,
    )
