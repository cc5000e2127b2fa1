"""Browsers' sessions, and the links that start them.

Each holds a token in place of the API key. So signing out ends what a cookie can do, and a link that was followed is
worthless in a log or a browser's history.
"""

import secrets

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from foldwise.store.db.changes import announce_change
from foldwise.store.db.database import Database
from foldwise.store.db.schema import KeyRow, Now, SessionRow
from foldwise.store.owners import Identity, secret_hash

SIGN_IN_PATH = "/v1/sign-in"
_SESSION_SECONDS, _LINK_SECONDS = 12 * 3600, 3600
# Before the hash of a link's token, so that it cannot serve as a cookie, nor a cookie as a link.
_LINK = "link:"


def start_session(database: Database, key: str) -> str:
    """The token of a new session, for an API key that is known to be valid."""
    with database.write() as session:
        return _new_token(session, key.split("_")[1], _SESSION_SECONDS)


def sign_in_path(database: Database, key: str) -> str:
    """The path and query of a new link, for an API key that is known to be valid."""
    with database.write() as session:
        return f"{SIGN_IN_PATH}?token={_new_token(session, key.split('_')[1], _LINK_SECONDS, _LINK)}"


def spend_link(database: Database, token: str) -> str | None:
    """The token of a new session, unless the link is unknown, spent or too old."""
    unspent = SessionRow.hash == _LINK + secret_hash(token), SessionRow.expires_at > Now()
    # Anyone may ask, so a wrong token must not take the database's lock.
    with database.read() as session:
        if session.scalar(select(SessionRow.key_id).where(*unspent)) is None:
            return None
    with database.write() as session:
        key_id = session.scalar(delete(SessionRow).where(*unspent).returning(SessionRow.key_id))
        return key_id and _new_token(session, key_id, _SESSION_SECONDS)


def session_identity(database: Database, token: str) -> Identity | None:
    """The identity of a session, unless it has ended or its API key is revoked."""
    alive = (SessionRow.hash == secret_hash(token), SessionRow.expires_at > Now(), KeyRow.revoked_at.is_(None))
    with database.read() as session:
        found = session.execute(select(KeyRow.owner, KeyRow.id).join(SessionRow).where(*alive)).first()
    return Identity(*found) if found else None


def end_session(database: Database, token: str) -> None:
    with database.write() as session:
        if session.scalar(delete(SessionRow).where(SessionRow.hash == secret_hash(token)).returning(SessionRow.key_id)):
            announce_change(session)


def _new_token(session: Session, key_id: str, seconds: float, kind: str = "") -> str:
    token = secrets.token_hex(24)
    session.execute(delete(SessionRow).where(SessionRow.expires_at <= Now()))
    session.add(SessionRow(hash=kind + secret_hash(token), key_id=key_id, expires_at=Now() + seconds))
    return token
