"""Who may ask, and how often."""

import base64
import math
import time
from collections.abc import Callable
from typing import Literal

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool

from foldwise.errors import shown
from foldwise.store.db.database import Database
from foldwise.store.errors import TooMany
from foldwise.store.owners import Identity, key_identity
from foldwise.store.sessions import session_identity

from .serving.revision import Revision

SESSION_COOKIE = "foldwise_session"
Access = Literal["keys", "none"]

_LookUp = Callable[[Database, str], Identity | None]


def refuse_other_sites(request: Request) -> None:
    """Refuse a request from another site's page, which a browser would send with its user's cookie."""
    origin = request.headers.get("origin")
    # Behind a proxy that rewrites Host, only the browser knows that the page is ours.
    if origin is None or request.headers.get("sec-fetch-site") == "same-origin":
        return
    if origin.partition("://")[2].lower() != request.headers.get("host", "").lower():
        raise HTTPException(
            403, f"A page of {shown(origin)} may not call this service. Call it from a program or /docs."
        )


class Callers:
    """The identities of API keys and of sessions. A valid one is remembered, so the usual request costs no query."""

    def __init__(self, database: Database, revision: Revision) -> None:
        self._database, self._revision = database, revision

    async def identify(self, request: Request) -> Identity:
        """The identity behind a request, or else a 401."""
        key = presented_key(request)
        look_up, secret = (key_identity, key) if key else (session_identity, _session_token(request))
        if secret and (identity := await self._identity(look_up, secret)):
            return identity
        problem = "The key is unknown or revoked." if key else "This needs an API key."
        raise HTTPException(
            401,
            f"{problem} Send `Authorization: Bearer KEY`, or in a browser sign in to the workbench. `foldwise serve` "
            "keeps one in the file `key` of its data folder, and `foldwise keys create` makes more.",
            # Never Basic: a browser would ask for the key as a password, and keep it after its user had signed out.
            {"WWW-Authenticate": 'Bearer realm="Foldwise"'},
        )

    async def _identity(self, look_up: _LookUp, secret: str) -> Identity | None:
        remembered = self._revision.remembered()
        identity: Identity | None = remembered.get((look_up, secret))
        if identity is None and (identity := await run_in_threadpool(look_up, self._database, secret)):
            remembered[look_up, secret] = identity
        return identity


class RateLimit:
    """A bucket for each owner, which holds a minute's requests and refills evenly."""

    def __init__(self, per_minute: int) -> None:
        self._per_minute = per_minute
        self._full_at: dict[str, float] = {}

    def spend(self, owner: str) -> None:
        now = time.monotonic()
        owed = max(self._full_at.get(owner, now) - now, 0) + 60 / self._per_minute
        if owed > 60:
            raise TooMany(f"You may make {self._per_minute:,} requests a minute. Slow down.", math.ceil(owed - 60))
        self._full_at[owner] = now + owed


def _session_token(request: Request) -> str:
    """The cookie's token, if our own page sent it. To a browser, another port or subdomain is the same site."""
    ours = request.headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    return request.cookies.get(SESSION_COOKIE, "") if ours else ""


def presented_key(request: Request) -> str:
    """The API key in `Authorization`, as a bearer token or as the password of HTTP Basic; empty if there is none."""
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return credentials.strip() if scheme.lower() == "bearer" else ""
    try:
        return base64.b64decode(credentials).decode().partition(":")[2].strip()
    except ValueError:
        return ""
