"""Owners, their keys and their limits."""

import base64
import hashlib
import re
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from foldwise.errors import InvalidInput, shown
from foldwise.store import Store
from foldwise.store.db.changes import announce_change
from foldwise.store.db.database import Database
from foldwise.store.db.model_schema import VersionRow
from foldwise.store.db.rows import insert_unless_present, now
from foldwise.store.db.schema import UNENDED, ContentRow, DatasetRow, JobRow, KeyRow, OwnerRow
from foldwise.store.errors import NotFound, StorageQuota, TooMany, storage_errors

# Owns everything while keys are off, so the key of `foldwise serve`, or any other made for it, reaches the same data.
DEFAULT_OWNER = "default"
# Owns the built-in datasets, which everyone may read. No key can be made for such a name.
SAMPLE_OWNER = "(samples)"
# How the ID starts of a key that `foldwise serve` made for itself. A service that has no other counts as having none.
_SERVE = "serve"
OPERATORS_KEYS = select(KeyRow.id).where(~KeyRow.id.startswith(_SERVE))


class Identity(NamedTuple):
    """Who is calling: an owner, and the ID of the API key that was shown, unless keys are off."""

    owner: str
    key_id: str | None


def lock_owner(session: Session, name: str) -> OwnerRow:
    """The owner, made if new, and held until the transaction ends."""
    locked = select(OwnerRow).where(OwnerRow.name == name).with_for_update(key_share=True)
    if (owner := session.scalar(locked)) is not None:
        return owner
    secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    insert_unless_present(session, OwnerRow, name=name, webhook_secret=secret)
    return session.scalars(locked).one()


def content_record(session: Session, owner: str, content_hash: str) -> ContentRow:
    """The record of what a locked owner has done with this content."""
    if (record := session.get(ContentRow, (owner, content_hash))) is None:
        record = ContentRow(owner=owner, hash=content_hash, sealed=False, tests=0, candidates=0)
        session.add(record)
        session.flush()
    return record


def webhook_secret(store: Store, owner: str) -> str:
    """The secret that signs this owner's webhooks."""
    with store.database.write() as session:
        return lock_owner(session, owner).webhook_secret


def require_storage(store: Store, session: Session, owner: str, more: int) -> None:
    """Refuse an owner whom `more` bytes would take past the limit, and everyone if the disk is full."""
    store.blobs.require_room()
    sums = (select(func.sum(kind.bytes)).where(kind.owner == owner) for kind in (DatasetRow, JobRow, VersionRow))
    used = sum(int(session.scalar(query) or 0) for query in sums)
    if used + more > (limit := store.settings.max_storage_bytes):
        raise StorageQuota(
            f"Your stored work would take {used + more:,} bytes; the limit is {limit:,}. Delete some first."
        )


def require_queue_room(store: Store, session: Session, owner: str) -> None:
    """Refuse an owner who has too many jobs under way."""
    unended = session.scalar(select(func.count()).where(JobRow.owner == owner, JobRow.status.in_(UNENDED))) or 0
    if unended >= store.settings.max_queued_jobs:
        raise TooMany(f"You have {unended:,} jobs that have not ended, which is the limit. Wait, or cancel some.", 10)


def create_key(database: Database, owner: str, *, if_none: bool = False, id_prefix: str = "") -> str | None:
    """A new API key, which is never shown again. With `if_none`, only if the operator has never made one."""
    if not re.fullmatch(r"[\w.@-]{1,100}", owner):
        raise InvalidInput("owner", f"{shown(owner)} is no name. Use up to 100 letters, digits and . _ @ -")
    key_id = id_prefix + secrets.token_hex(6)
    key = f"fw_{key_id}_{secrets.token_hex(24)}"
    with database.write() as session:
        lock_owner(session, owner)
        if if_none and session.scalar(OPERATORS_KEYS.limit(1)):
            return None
        session.add(KeyRow(id=key_id, owner=owner, hash=secret_hash(key)))
    return key


def key_in_file(database: Database, file: Path) -> str:
    """The API key that a file holds. If it holds no valid one, a new key of the default owner is put there."""
    with suppress(FileNotFoundError, UnicodeError):
        if key_identity(database, key := file.read_text().strip()):
            return key
    key = str(create_key(database, DEFAULT_OWNER, id_prefix=_SERVE))
    with storage_errors():
        # Only its owner can read a temporary file, from the moment that it exists.
        with tempfile.NamedTemporaryFile("w", dir=file.parent, prefix=f".{file.name}", delete=False) as draft:
            print(key, file=draft)
        Path(draft.name).replace(file)
    return key


def list_keys(database: Database) -> list[KeyRow]:
    """All keys, oldest first."""
    with database.read() as session:
        return list(session.scalars(select(KeyRow).order_by(KeyRow.created_at)))


def revoke_key(database: Database, key_id: str) -> None:
    """Have the API refuse a key, and end its sessions."""
    with database.write() as session:
        if (key := session.get(KeyRow, key_id)) is None:
            raise NotFound("key with the ID", key_id)
        key.revoked_at = key.revoked_at or now(session)
        announce_change(session)


def key_identity(database: Database, key: str) -> Identity | None:
    """The identity of an API key, unless it is unknown or revoked."""
    valid = KeyRow.hash == secret_hash(key), KeyRow.revoked_at.is_(None)
    with database.read() as session:
        found = session.execute(select(KeyRow.owner, KeyRow.id).where(*valid)).first()
    return Identity(*found) if found else None


def secret_hash(secret: str) -> str:
    """What is stored of an API key or a token. 192 random bits cannot be guessed, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode()).hexdigest()
