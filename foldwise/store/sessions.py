"""Browsers' sessions. A cookie holds a token in place of the key, so that signing out ends what it can do."""

import hashlib
import secrets

from sqlalchemy import delete, select

from foldwise.store.db.database import Database
from foldwise.store.db.schema import KeyRow, Now, SessionRow

LIFETIME_SECONDS = 12 * 3600


def start_session(database: Database, key: str) -> str:
    """The token of a new session, for a key that is known to be valid."""
    token, (_, key_id, _) = secrets.token_hex(24), key.split("_")
    with database.write() as session:
        session.execute(delete(SessionRow).where(SessionRow.expires_at <= Now()))
        session.add(SessionRow(hash=_hash(token), key_id=key_id, expires_at=Now() + LIFETIME_SECONDS))
    return token


def session_owner(database: Database, token: str) -> str | None:
    """Whose session this is, unless it has ended or its key is revoked."""
    alive = (SessionRow.hash == _hash(token), SessionRow.expires_at > Now(), KeyRow.revoked_at.is_(None))
    with database.read() as session:
        return session.scalar(select(KeyRow.owner).join(SessionRow).where(*alive))


def end_session(database: Database, token: str) -> None:
    with database.write() as session:
        session.execute(delete(SessionRow).where(SessionRow.hash == _hash(token)))


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
