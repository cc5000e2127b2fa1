"""Every error as an RFC 9457 problem document."""

import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from starlette.exceptions import HTTPException

from foldwise.errors import FoldwiseError, InvalidInput, TooLarge
from foldwise.process.logs import logged_field
from foldwise.schemas.api import FieldError, Problem
from foldwise.store.errors import (
    Conflict,
    DamagedFile,
    DiskFull,
    NotFound,
    Rebuilding,
    StorageQuota,
    TooMany,
    Unavailable,
    storage_failure,
)

from .bad_requests import explain_request
from .lost_files import explain_missing_file
from .pages import error_page, opens_page

MEDIA_TYPE = "application/problem+json"

# The most specific kind first. `type` is `urn:foldwise:problem:` and the name.
_KINDS: list[tuple[type[Exception], int, str, str]] = [
    (TooLarge, 413, "too-large", "Past a limit"),
    (InvalidInput, 422, "invalid-input", "Invalid input"),
    (NotFound, 404, "not-found", "Not found"),
    (DamagedFile, 409, "damaged-file", "A stored file is lost or damaged"),
    (Conflict, 409, "conflict", "Not in its present state"),
    (StorageQuota, 403, "storage-quota", "Storage limit reached"),
    (TooMany, 429, "too-many", "Too many"),
    (Rebuilding, 503, "rebuilding", "A result is being computed again"),
    (DiskFull, 503, "disk-full", "The disk is full"),
    (Unavailable, 503, "unavailable", "A part of the service is down"),
]
_MEANINGS = {
    400: "The body cannot be parsed.",
    401: "The key is missing, unknown or revoked.",
    403: "The request came from another site's page, or your storage limit is reached.",
    404: "It does not exist, or is another owner's.",
    409: "The request is sound, but not in the resource's present state, or a file that it needs is lost.",
    413: "The request or the file is past a stated limit.",
    422: "Bad input. `errors` gives the field, the value and the remedy; nothing was stored.",
    429: "Too many requests or queued jobs. `Retry-After` says when to try again.",
    503: "A part of the service is down or full, or a result is being computed again. See `Retry-After`.",
}
_RETRY_SECONDS = 2
_Answer = tuple[Problem, Mapping[str, str]]

log = logging.getLogger(__name__)


class Unexpected(FoldwiseError):
    """A fault of the service's own, which has been logged."""

    @classmethod
    def logged(cls, error: Exception) -> "Unexpected":
        log.error("The request met an unexpected error", exc_info=error)
        return cls("The service met an unexpected error. The operator can find it by `request_id`.")


def problems(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The errors that a route can answer with, for its `responses`."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": _MEANINGS[status], "content": content} for status in statuses}


def handle_errors(app: FastAPI) -> None:
    async def handler(request: Request, error: Exception) -> Response:
        if isinstance(error, DamagedFile | Unavailable):
            error = await run_in_threadpool(explain_missing_file, error, request)
        return problem_response(error, request)

    for kind in (FoldwiseError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, handler)


def problem_response(error: Exception, request: Request) -> Response:
    """The answer to any exception: a page for a person, and else a problem document."""
    problem, headers = _problem_of(error, request)
    if opens_page(request, route_path(request)):
        return error_page(problem, request, headers)
    return Response(problem.model_dump_json(), problem.status, headers, MEDIA_TYPE)


def _problem_of(error: Exception, request: Request) -> _Answer:
    if isinstance(error, RequestValidationError):
        errors = explain_request(error, request)
        return _answer(422, " ".join(map(str, errors)), "invalid-input", "Invalid input", errors)
    if isinstance(error, HTTPException):
        if isinstance(error.__cause__, InvalidInput):
            return _problem_of(error.__cause__, request)
        if isinstance(error.__cause__, OSError):
            # There was no room to receive the upload.
            return _problem_of(storage_failure(error.__cause__), request)
        headers = _allowed_methods(request) if error.status_code == 405 else error.headers
        return _answer(error.status_code, error.detail, headers=headers)
    for kind, status, name, title in _KINDS:
        if isinstance(error, kind):
            return _known(error, status, name, title)
    return _answer(500, str(error if isinstance(error, Unexpected) else Unexpected.logged(error)))


def route_path(request: Request) -> str:
    """The path as the routes spell it, without the service's prefix."""
    return str(request.scope["path"]).removeprefix(request.scope["root_path"])


def _allowed_methods(request: Request) -> dict[str, str]:
    """The `Allow` header. The router names only the methods of the first route, and static files have none."""
    routes = [each for each in iter_route_contexts(request.app.routes) if each.methods]
    methods = {method for each in routes if each.path_regex.match(route_path(request)) for method in each.methods or ()}
    return {"Allow": ", ".join(sorted(methods or {"GET", "HEAD"}))}


def _known(error: Exception, status: int, name: str, title: str) -> _Answer:
    if isinstance(error, Unavailable):
        log.warning("%s", error, exc_info=error.__cause__)
    errors = [error] if isinstance(error, InvalidInput) else []
    wait = error.retry_after if isinstance(error, TooMany) else _RETRY_SECONDS
    return _answer(status, str(error), name, title, errors, {"Retry-After": str(wait)} if status in (429, 503) else {})


def _answer(
    status: int,
    detail: str,
    name: str | None = None,
    title: str | None = None,
    errors: Sequence[InvalidInput] = (),
    headers: Mapping[str, str] | None = None,
) -> _Answer:
    problem = Problem(
        type=f"urn:foldwise:problem:{name}" if name else "about:blank",
        title=title or HTTPStatus(status).phrase,
        status=status,
        detail=_encodable(detail),
        errors=[FieldError(field=_encodable(each.field), message=_encodable(each.message)) for each in errors],
        request_id=logged_field("request_id"),
    )
    return problem, headers or {}


def _encodable(words: str) -> str:
    """Text that UTF-8 can carry. A name in an odd encoding may bring half a surrogate pair into a message."""
    return words.encode(errors="backslashreplace").decode()
