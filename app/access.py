"""Who may ask, and how often."""

import base64
import binascii
import ipaddress
import math
import time
from typing import Literal
from urllib.parse import urlsplit

from fastapi import HTTPException, Request
from fastapi.concurrency import run_in_threadpool

from foldwise.errors import shown
from foldwise.store import Store
from foldwise.store.errors import TooMany
from foldwise.store.owners import DEFAULT_OWNER, owner_of
from foldwise.store.sessions import session_owner

SESSION_COOKIE = "foldwise_session"
# `loopback` needs no key, and so must be sure that the caller meant this machine. `none` is the operator's choice.
Access = Literal["keys", "loopback", "none"]

_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip", "cf-connecting-ip")


def access_for(auth: str | None, address: str, *, trust_loopback: bool) -> Access:
    """What the setting `auth` means for a server on that address."""
    if auth == "none":
        return "none"
    return "loopback" if auth is None and trust_loopback and is_loopback(address) else "keys"


def is_loopback(host: str) -> bool:
    """Whether a name or address can only mean this machine."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def refuse_forwarded(request: Request, access: Access) -> None:
    """A proxy on this machine calls from loopback on behalf of anyone."""
    # Unless told otherwise nginx adds no header, but gives itself away by its protocol.
    bare_nginx = request.scope["http_version"] == "1.0" and request.headers.get("connection") == "close"
    if access == "loopback" and (bare_nginx or any(name.startswith(_PROXY_HEADERS) for name in request.headers)):
        remedy = "Set FOLDWISE_AUTH=keys, or FOLDWISE_AUTH=none if the proxy itself checks who is calling."
        raise HTTPException(403, f"Without keys the service does not answer through a proxy. {remedy}")


def refuse_other_sites(request: Request, access: Access) -> None:
    """A browser lets any page send requests here, with its user's cookie."""
    host = request.headers.get("host", "")
    if access == "loopback" and not is_loopback(_host_name(host)):
        # A site that points its own name at 127.0.0.1 could read the answers.
        remedy = "Use 127.0.0.1 or localhost, or set FOLDWISE_AUTH=keys."
        raise HTTPException(403, f"Without keys the service does not answer to the name {shown(host)}. {remedy}")
    origin = request.headers.get("origin")
    # Behind a proxy that rewrites Host, only the browser knows that the page is ours.
    if origin is None or request.headers.get("sec-fetch-site") == "same-origin":
        return
    if origin.partition("://")[2].lower() != host.lower():
        raise HTTPException(
            403, f"A page of {shown(origin)} may not call this service. Call it from a program or /docs."
        )


async def identify(request: Request, store: Store, access: Access) -> str:
    """The owner on whose behalf a request is made."""
    if access != "keys":
        return DEFAULT_OWNER
    key, token = presented_key(request), _session_token(request)
    if key and (owner := await run_in_threadpool(owner_of, store.database, key)):
        return owner
    if token and not key and (owner := await run_in_threadpool(session_owner, store.database, token)):
        return owner
    problem = "The key is unknown or revoked." if key else "This needs an API key."
    raise HTTPException(
        401,
        f"{problem} Send `Authorization: Bearer KEY`, or in a browser sign in to the workbench. "
        "The operator makes one with `foldwise keys create`.",
        # Never Basic: a browser would ask for the key as a password, and keep it after its user had signed out.
        {"WWW-Authenticate": 'Bearer realm="Foldwise"'},
    )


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


def _session_token(request: Request) -> str | None:
    """To a browser, another port or subdomain is the same site, and its pages' requests carry the cookie too."""
    ours = request.headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    return request.cookies.get(SESSION_COOKIE) if ours else None


def presented_key(request: Request) -> str:
    """From `Authorization`; empty if there is none."""
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return credentials.strip() if scheme.lower() == "bearer" else ""
    try:
        return base64.b64decode(credentials).decode().partition(":")[2].strip()
    except (binascii.Error, ValueError):
        return ""


def _host_name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
