"""Signing a browser in and out."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request, Response
from fastapi.responses import RedirectResponse

from foldwise.schemas.workbench import Caller, SignInLink
from foldwise.store import sessions

from ..access import SESSION_COOKIE, presented_key
from ..parameters import Owner, TheStore
from ..problems import problems

router = APIRouter(prefix="/v1/session", tags=["Workbench"])
public = APIRouter(tags=["Workbench"])


@router.post("")
def sign_in(store: TheStore, owner: Owner, request: Request, response: Response) -> Caller:
    """Trade the key in `Authorization` for a cookie. It ends after 12 hours, or sooner with the browser or the key."""
    if request.app.state.access == "keys" and (key := presented_key(request)):
        _give_cookie(request, response, sessions.start_session(store.database, key))
    return get_caller(owner, request, response)


@router.get("")
def get_caller(owner: Owner, request: Request, response: Response) -> Caller:
    """Whose key or cookie this is."""
    response.headers["Cache-Control"] = "no-store"
    return Caller(owner=owner, needs_key=request.app.state.access == "keys")


@router.delete("", status_code=204)
def sign_out(request: Request, response: Response) -> None:
    """End the cookie's session. The key stays valid."""
    _end_session(request)
    response.set_cookie(SESSION_COOKIE, max_age=0, path=None, httponly=True, samesite="strict")


@router.post("/link")
def make_sign_in_link(store: TheStore, request: Request) -> SignInLink:
    """A link that signs one browser in, within an hour, as the owner of the key in `Authorization`."""
    if request.app.state.access == "none":
        return SignInLink(path="/")
    # A cookie that could make links would never expire.
    if not (key := presented_key(request)):
        raise HTTPException(403, "Only a key can make a link. Send `Authorization: Bearer KEY`.")
    return SignInLink(path=sessions.sign_in_path(store.database, key))


@public.get(sessions.SIGN_IN_PATH, status_code=303, response_class=RedirectResponse, responses=problems(403, 422, 503))
def follow_sign_in_link(
    store: TheStore, request: Request, token: Annotated[str, Query(description="The link's own. It works once.")]
) -> RedirectResponse:
    """Trade a link's token for a cookie, and go on to the workbench. That asks for a key if the link was spent."""
    # The browser carries the link's fragment, which names a page, over to this address.
    response = RedirectResponse("../", 303, {"Cache-Control": "no-store"})
    if session_token := sessions.spend_link(store.database, token):
        _give_cookie(request, response, session_token)
    return response


def _give_cookie(request: Request, response: Response, token: str) -> None:
    # Signing out could no longer end the session whose cookie this replaces.
    _end_session(request)
    # Behind a proxy, only the browser or the proxy knows that the connection is encrypted.
    said = request.headers.get("origin") or request.headers.get("x-forwarded-proto") or request.url.scheme
    # With no path, a cookie holds below /v1, whatever prefix stands before it.
    response.set_cookie(
        SESSION_COOKIE, token, path=None, secure=said.startswith("https"), httponly=True, samesite="strict"
    )


def _end_session(request: Request) -> None:
    if token := request.cookies.get(SESSION_COOKIE):
        sessions.end_session(request.app.state.store.database, token)
