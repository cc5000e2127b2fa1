"""JSON bodies, parsed by pydantic. Python's parser admits half a surrogate pair and nesting that nothing can store."""

import codecs
from collections.abc import Callable, Coroutine
from json import JSONDecodeError
from typing import Any

from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic_core import from_json


class _Request(Request):
    async def json(self) -> Any:
        try:
            return from_json((await self.body()).removeprefix(codecs.BOM_UTF8))
        except ValueError as error:
            # The kind that FastAPI turns into a 422.
            raise JSONDecodeError(str(error), "", 0) from None


class JsonRoute(APIRoute):
    """The `route_class` of a router that takes JSON."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_strictly(request: Request) -> Response:
            return await handle(_Request(request.scope, request.receive))

        return handle_strictly
