"""Signing a browser in and out."""

from fastapi import APIRouter, Request, Response

from foldwise.schemas.workbench import Caller
from foldwise.store import sessions

from ..access import SESSION_COOKIE, presented_key
from ..parameters import Owner, TheStore

router = APIRouter(prefix="/v1/session", tags=["Workbench"])


@router.post("")
def sign_in(store: TheStore, owner: Owner, request: Request, response: Response) -> Caller:
    """Trade the key in `Authorization` for a cookie. It ends after 12 hours, or sooner with the browser or the key."""
    if request.app.state.access == "keys" and (key := presented_key(request)):
        # Behind a proxy, only the browser knows that the connection is encrypted.
        secure = request.headers.get("origin", str(request.url)).startswith("https:")
        token = sessions.start_session(store.database, key)
        # With no path, a cookie holds below this route's own folder, whatever prefix stands before it.
        response.set_cookie(SESSION_COOKIE, token, path=None, secure=secure, httponly=True, samesite="strict")
    return get_caller(owner, request, response)


@router.get("")
def get_caller(owner: Owner, request: Request, response: Response) -> Caller:
    """Whose key or cookie this is."""
    response.headers["Cache-Control"] = "no-store"
    return Caller(owner=owner, needs_key=request.app.state.access == "keys")


@router.delete("", status_code=204)
def sign_out(store: TheStore, request: Request, response: Response) -> None:
    """End the cookie's session. The key stays valid."""
    sessions.end_session(store.database, request.cookies.get(SESSION_COOKIE, ""))
    response.set_cookie(SESSION_COOKIE, max_age=0, path=None, httponly=True, samesite="strict")
