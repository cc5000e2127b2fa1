"""JSON from callers, parsed by pydantic and bounded before it is validated.

Python's own parser admits half a surrogate pair, and nesting that nothing can store. Validation makes an error for each
bad value, so a few megabytes of them would take gigabytes.
"""

import codecs
from collections.abc import Callable, Coroutine
from json import JSONDecodeError
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from pydantic_core import from_json

from foldwise.errors import InvalidInput, TooLarge, shown
from foldwise.schemas.limits import Limits
from foldwise.store.large_work import leave_api_if

_MOST_VALUES_IN_API = 5_000
# Not counting rows. The longest lists that a spec may have fit in it.
_MOST_VALUES = 250_000
_LONGEST_PLACE = 1_000


def leave_api_if_many_values(text: str | bytes) -> None:
    """Leave for JSON with many values, which are counted by the comma or opening bracket before each."""
    data = text.encode(errors="replace") if isinstance(text, str) else text
    leave_api_if(len(data) > _MOST_VALUES_IN_API and sum(map(data.count, b",[{")) > _MOST_VALUES_IN_API)


def _require_sound_rows(rows: list[Any], most_length: int) -> None:
    """Refuse the first row that is no object, or that has too long a cell. Validation finds nothing else in rows."""
    for number, row in enumerate(rows):
        if not isinstance(row, dict):
            raise InvalidInput(
                f"rows.{number}", f"{shown(row)} will not do. It should be an object of keys and values."
            )
        _require_short_cells(row, f"rows.{number}", most_length)


def _require_short_cells(record: dict[str, Any], place: str, most_length: int) -> None:
    for key, cell in record.items():
        if isinstance(cell, dict):
            # Each of its fields becomes a column, whose name repeats all of this.
            if len(place) + len(key) > _LONGEST_PLACE:
                raise TooLarge(place[:60], f"its nested keys have over {_LONGEST_PLACE:,} characters. Shorten them.")
            _require_short_cells(cell, f"{place}.{key}", most_length)
        elif isinstance(cell, str | list) and len(cell if isinstance(cell, str) else str(cell)) > most_length:
            message = (
                f"it has more than {most_length:,} characters, the limit for a cell (max_cell_length). Shorten it."
            )
            raise TooLarge(f"{place}.{key}"[:100], message)


def _require_bounded(body: Any, limits: Limits) -> None:
    """Refuse a body on which validation could make a great many errors."""
    unseen = [body]
    if isinstance(body, dict) and isinstance(body.get("rows"), list):
        _require_sound_rows(body["rows"], limits.max_cell_length)
        unseen = [body | {"rows": None}]
    left = _MOST_VALUES
    while unseen:
        if isinstance(value := unseen.pop(), dict | list):
            if (left := left - len(value)) < 0:
                raise TooLarge("body", f"it has over {_MOST_VALUES:,} values that are not in `rows`. Send fewer.")
            unseen += value.values() if isinstance(value, dict) else value


class _Request(Request):
    async def json(self) -> Any:
        text = (await self.body()).removeprefix(codecs.BOM_UTF8)
        leave_api_if_many_values(text)
        try:
            body = from_json(text)
        except ValueError as error:
            # The kind that FastAPI turns into a 422.
            raise JSONDecodeError(str(error), "", 0) from None
        try:
            _require_bounded(body, self.app.state.store.settings)
        except InvalidInput as error:
            # The one other kind that FastAPI lets out of its parsing of a body.
            raise HTTPException(422) from error
        return body


class JsonRoute(APIRoute):
    """The `route_class` of a router that takes JSON."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_strictly(request: Request) -> Response:
            return await handle(_Request(request.scope, request.receive))

        return handle_strictly
