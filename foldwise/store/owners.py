"""Owners, their keys and their limits."""

import base64
import hashlib
import re
import secrets

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from foldwise.errors import InvalidInput, shown
from foldwise.store import Store
from foldwise.store.db.database import Database
from foldwise.store.db.rows import insert_unless_present
from foldwise.store.db.schema import UNENDED, ContentRow, DatasetRow, JobRow, KeyRow, Now, OwnerRow
from foldwise.store.errors import NotFound, StorageQuota, TooMany

# Owns everything while keys are off, so a key made for it later reaches the same data.
DEFAULT_OWNER = "default"
# Owns the built-in datasets, which everyone may read. No key can be made for such a name.
SAMPLE_OWNER = "(samples)"


def lock_owner(session: Session, name: str) -> OwnerRow:
    """The owner, made if new, and held until the transaction ends."""
    locked = select(OwnerRow).where(OwnerRow.name == name).with_for_update(key_share=True)
    if (owner := session.scalar(locked)) is not None:
        return owner
    secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    insert_unless_present(session, OwnerRow, name=name, webhook_secret=secret)
    return session.scalars(locked).one()


def content_record(session: Session, owner: str, content_hash: str) -> ContentRow:
    """What a locked owner has done with this content."""
    if (record := session.get(ContentRow, (owner, content_hash))) is None:
        record = ContentRow(owner=owner, hash=content_hash, sealed=False, tests=0, candidates=0)
        session.add(record)
        session.flush()
    return record


def webhook_secret(store: Store, owner: str) -> str:
    """What signs this owner's webhooks."""
    with store.database.write() as session:
        return lock_owner(session, owner).webhook_secret


def require_storage(store: Store, session: Session, owner: str, more: int) -> None:
    """Refuse an owner whom `more` bytes would take past the limit, and everyone if the disk is full."""
    store.blobs.require_room()
    sums = (select(func.sum(kind.bytes)).where(kind.owner == owner) for kind in (DatasetRow, JobRow))
    used = sum(int(session.scalar(query) or 0) for query in sums)
    if used + more > (limit := store.settings.max_storage_bytes):
        raise StorageQuota(
            f"Your datasets and jobs would take {used + more:,} bytes; the limit is {limit:,}. Delete some first."
        )


def require_queue_room(store: Store, session: Session, owner: str) -> None:
    """Refuse an owner who has too many jobs under way."""
    unended = session.scalar(select(func.count()).where(JobRow.owner == owner, JobRow.status.in_(UNENDED))) or 0
    if unended >= store.settings.max_queued_jobs:
        raise TooMany(f"You have {unended:,} jobs that have not ended, which is the limit. Wait, or cancel some.", 10)


def create_key(database: Database, owner: str, *, if_none: bool = False) -> str | None:
    """A new key, which is never shown again. With `if_none`, only if no key was ever made."""
    if not re.fullmatch(r"[\w.@-]{1,100}", owner):
        raise InvalidInput("owner", f"{shown(owner)} is no name. Use up to 100 letters, digits and . _ @ -")
    key_id = secrets.token_hex(6)
    key = f"fw_{key_id}_{secrets.token_hex(24)}"
    with database.write() as session:
        lock_owner(session, owner)
        if if_none and session.scalar(select(KeyRow.id).limit(1)):
            return None
        session.add(KeyRow(id=key_id, owner=owner, hash=_key_hash(key)))
    return key


def list_keys(database: Database) -> list[KeyRow]:
    """All keys, oldest first."""
    with database.read() as session:
        return list(session.scalars(select(KeyRow).order_by(KeyRow.created_at)))


def revoke_key(database: Database, key_id: str) -> None:
    """The next request with this key is refused."""
    with database.write() as session:
        if (key := session.get(KeyRow, key_id)) is None:
            raise NotFound("key with the ID", key_id)
        key.revoked_at = key.revoked_at or session.scalar(select(Now()))


def owner_of(database: Database, key: str) -> str | None:
    """Whose key this is, unless it is unknown or revoked."""
    with database.read() as session:
        return session.scalar(select(KeyRow.owner).where(KeyRow.hash == _key_hash(key), KeyRow.revoked_at.is_(None)))


def _key_hash(key: str) -> str:
    # 192 random bits cannot be guessed, so a slow hash would add nothing.
    return hashlib.sha256(key.encode()).hexdigest()
