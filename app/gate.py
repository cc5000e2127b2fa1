"""What every request passes before its body is read, and what is noted when it has been answered."""

import logging
import re
import secrets
import time

from fastapi import HTTPException, Request
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from foldwise.errors import TooLarge
from foldwise.process.logs import logged_with
from foldwise.store import Store
from foldwise.store.db.rows import is_id
from foldwise.store.owners import DEFAULT_OWNER, Identity
from foldwise.store.sessions import SIGN_IN_PATH

from .access import Callers, RateLimit, refuse_other_sites
from .forms import FORM_FIELD_BYTES, takes_file
from .metrics import Metrics
from .pages import WORKBENCH_FILES
from .problems import problem_response, route_path

# Every other path needs a key, so a new route cannot be left open by mistake.
PUBLIC_PATHS = ("/", "/healthz", "/readyz", "/docs", "/openapi.json", SIGN_IN_PATH)
DOCS_FILES = "/docs/static"

log = logging.getLogger(__name__)


class Gate:
    """The checks as ASGI middleware. A dependency would run only after a stranger's gigabyte had been received."""

    def __init__(self, app: ASGIApp, store: Store, callers: Callers | None, metrics: Metrics) -> None:
        self._app, self._store, self._callers, self._metrics = app, store, callers, metrics
        self._rate_limit = RateLimit(store.settings.max_requests_per_minute)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        prefix = self._store.settings.path_prefix
        # A proxy may pass the prefix on or strip it, and a health check comes without it.
        scope["path"], scope["root_path"] = _prefixed(prefix, scope["path"]), prefix
        request, started, status = Request(scope), time.perf_counter(), 0
        given = request.headers.get("x-request-id", "")
        request_id = given if re.fullmatch(r"[A-Za-z0-9_.-]{1,100}", given) else secrets.token_hex(8)

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                headers.update({"X-Request-ID": request_id, "X-Content-Type-Options": "nosniff"})
                if headers.get("location", "").startswith("/"):
                    headers["location"] = _prefixed(prefix, headers["location"])
            await send(message)

        with logged_with(request_id=request_id):
            try:
                await self._admit(request)
                await self._app(scope, self._bounded(request, receive), send_marked)
            except Exception as error:
                response = problem_response(error, request)
                if not status:
                    await response(scope, receive, send_marked)
            finally:
                self._note(request, status, time.perf_counter() - started)

    async def _admit(self, request: Request) -> None:
        refuse_other_sites(request)
        path = route_path(request)
        if path not in PUBLIC_PATHS and not path.startswith((f"{DOCS_FILES}/", f"{WORKBENCH_FILES}/")):
            identity = await self._callers.identify(request) if self._callers else Identity(DEFAULT_OWNER, None)
            request.state.owner, request.state.key_id = identity
            self._rate_limit.spend(identity.owner)

    def _bounded(self, request: Request, receive: Receive) -> Receive:
        """`receive` with a limit on the body. Starlette's own names neither the limit nor the remedy."""
        settings, declared, received = self._store.settings, int(request.headers.get("content-length", 0)), 0

        async def receive_bounded() -> Message:
            nonlocal received
            # An upload's form may hold a spec beside the file.
            is_upload = takes_file(request.scope)
            limit = settings.max_upload_bytes if is_upload else settings.max_json_bytes
            if declared <= (room := limit + (FORM_FIELD_BYTES if is_upload else 0)):
                message = await receive()
                if (received := received + len(message.get("body", b""))) <= room:
                    return message
            remedy = "Compress it, or send fewer rows." if is_upload else "Send less at a time, or upload a file."
            error = TooLarge("file" if is_upload else "body", f"it is past the limit of {limit:,} bytes. {remedy}")
            # The one kind of error that FastAPI lets out of its parsing of a body.
            raise HTTPException(413) from error

        return receive if request.method in ("GET", "HEAD", "DELETE") else receive_bounded

    def _note(self, request: Request, status: int, seconds: float) -> None:
        # The route's pattern, since the address itself may hold a caller's text.
        path = route_path(request)
        route = str(getattr(request.scope.get("route"), "path", path if path in PUBLIC_PATHS else "other"))
        self._metrics.observe(request.method, route, status, seconds)
        fields = {"status": status, "ms": round(seconds * 1000, 1), "owner": getattr(request.state, "owner", None)}
        ids = {name: value for name, value in request.path_params.items() if name.endswith("_id") and is_id(value)}
        if job_id := getattr(request.state, "job_id", None):
            ids["job_id"] = job_id
        with logged_with(**fields, **ids):
            log.log(logging.DEBUG if route in PUBLIC_PATHS else logging.INFO, "%s %s", request.method, route)


def _prefixed(prefix: str, path: str) -> str:
    return path if f"{path}/".startswith(f"{prefix}/") else prefix + path
