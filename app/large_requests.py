"""Large requests, which a child process answers whole, from parsing the body to writing the answer.

Every request starts in the API's own process. It leaves when its body is large, or when it reaches something large
that is stored: see `foldwise/store/large_work.py`. So no route has to foresee its own cost.
"""

from contextlib import ExitStack, suppress
from pathlib import Path

from anyio import open_file
from fastapi import Request
from sqlalchemy import Connection, event
from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from foldwise.store import Store
from foldwise.store.errors import storage_errors
from foldwise.store.large_work import (
    MOST_JSON_BYTES,
    MOST_TABLE_BYTES,
    LargeWork,
    attempt_in_api,
    leave_api_if,
    stay_in_api,
)

from .children import ANSWER_BODY, CHUNK_BYTES, REQUEST_BODY, Answer, Children, request_part
from .forms import takes_file
from .threads import current_owner, in_own_thread


class LargeRequests:
    """ASGI middleware, inside the gate."""

    def __init__(self, app: ASGIApp, store: Store, children: Children) -> None:
        self._app, self._store, self._children = app, store, children
        event.listen(store.database.engine, "commit", _stay_after_write)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if "owner" not in scope.get("state", ()):
            await self._app(scope, receive, send)
            return
        current_owner.set(scope["state"]["owner"])
        body = _Body(scope, receive)

        async def send_finally(message: Message) -> None:
            stay_in_api()
            await send(message)

        with suppress(LargeWork), attempt_in_api():
            await self._app(scope, body.receive, send_finally)
            return
        with suppress(ClientDisconnect):
            await self._in_child(Request(scope), body, send)

    async def _in_child(self, request: Request, body: "_Body", send: Send) -> None:
        # Deleting a gigabyte takes too long for the event loop.
        folder = (scratch := ExitStack()).enter_context(self._store.blobs.scratch())
        try:
            await body.save(folder / REQUEST_BODY)
            answer = await self._children.answer(request.scope, folder)
            request.scope["state"].update(answer.state)
            if answer.status == 202 and "wait" in request.query_params:
                await self._wait(request, answer, folder / ANSWER_BODY)
            await send({"type": "http.response.start", "status": answer.status, "headers": answer.headers})
            async with await open_file(folder / ANSWER_BODY, "rb") as file:
                while chunk := await file.read(CHUNK_BYTES):
                    await send({"type": "http.response.body", "body": chunk, "more_body": True})
            await send({"type": "http.response.body"})
        finally:
            await in_own_thread(scratch.close)

    async def _wait(self, request: Request, accepted: Answer, body: Path) -> None:
        """Wait for what a child has accepted, by asking its `Location`. If that fails, the child's answer stands."""
        headers, messages = MutableHeaders(raw=accepted.headers), list[Message]()
        follow = {"method": "GET", "path": request.scope["root_path"] + headers["location"], "headers": []}

        async def keep(message: Message) -> None:
            messages.append(message)

        await self._app(request_part(request.scope) | follow | {"app": request.app}, request.receive, keep)
        if messages[0]["status"] == 200:
            later = b"".join(message["body"] for message in messages[1:])
            headers["content-length"] = str(await in_own_thread(lambda: body.write_bytes(later)))


class _Body:
    """A request's body, of which what has come is kept for a second start."""

    def __init__(self, scope: Scope, receive: Receive) -> None:
        self._scope, self._receive = scope, receive
        self._received, self._has_more = bytearray(), scope["method"] in ("POST", "PUT", "PATCH")

    async def receive(self) -> Message:
        message = await self._receive()
        if message["type"] == "http.request":
            self._received += message.get("body", b"")
            self._has_more = message.get("more_body", False)
            leave_api_if(len(self._received) > (MOST_TABLE_BYTES if takes_file(self._scope) else MOST_JSON_BYTES))
        return message

    async def save(self, path: Path) -> None:
        with storage_errors():
            async with await open_file(path, "wb") as file:
                await file.write(self._received)
                self._received.clear()
                if self._has_more:
                    async for chunk in Request(self._scope, self._receive).stream():
                        await file.write(chunk)


def _stay_after_write(connection: Connection) -> None:
    if connection.get_execution_options().get("writes"):
        stay_in_api()
