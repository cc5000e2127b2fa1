"""What the calls about jobs and those about named models share."""

import json
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from foldwise.caller_input.arguments import (
    Data,
    Document,
    FilePath,
    document,
    file_of,
    is_frame,
    table_format,
)
from foldwise.client.connection import Connection
from foldwise.client.parsing import Model
from foldwise.errors import InvalidInput, shown
from foldwise.schemas.api import Dataset, Job, Page
from foldwise.schemas.notices import Notice

if TYPE_CHECKING:
    import pyarrow as pa


class Calls:
    """The base of `Client` and `Models`."""

    _connection: Connection

    def _create(self, model: type[Model], path: str, key: str | None = None, **request: Any) -> Model:
        headers = {b"Idempotency-Key": (key or os.urandom(16).hex()).encode()}
        return self._connection.value(model, "POST", path, headers=headers, **request)

    def _items(self, kind: type[Page[Model]], path: str, **params: Any) -> Iterator[Model]:
        while True:
            page = self._connection.value(kind, "GET", path, params=params)
            yield from page.items
            if page.next_cursor is None:
                return
            params["cursor"] = page.next_cursor

    def _predict_file(
        self,
        route: str,
        data: Data,
        path: FilePath,
        keep: Sequence[str],
        options: Document | None,
        warnings: bool,
        **params: Any,
    ) -> list[Notice]:
        params |= {"format": table_format(Path(path)), "keep": keep} | ({"warnings": True} if warnings else {})
        with form_of(data, options) as form:
            headers = self._connection.save(Path(path), "POST", f"{route}/predictions/file", params=params, **form)
        return _notices(headers)

    def _forecast_file(
        self, route: str, path: FilePath, history: Data | None, options: Document | None, **params: Any
    ) -> list[Notice]:
        params |= {"format": table_format(Path(path))}
        if history is None:
            return _notices(self._connection.save(Path(path), "GET", f"{route}/forecast", params=params))
        with form_of(history, options) as form:
            return _notices(self._connection.save(Path(path), "POST", f"{route}/forecast", params=params, **form))


def saved_table(save: Callable[[Path], list[Notice]]) -> tuple["pa.Table", list[Notice]]:
    """The table that a method such as `predict_file` saves at a path, and the notices that it returns."""
    import pyarrow.parquet as pq

    with scratch_file("table.parquet") as path:
        notices = save(path)
        return pq.read_table(path), notices


def _notices(headers: Mapping[str, str]) -> list[Notice]:
    return [Notice.model_validate(each) for each in json.loads(headers.get("Foldwise-Notices", "[]"))]


def id_of(resource: Job | Dataset | str) -> str:
    """Nothing but an ID gets into a route."""
    name = resource.strip() if isinstance(resource, str) else getattr(resource, "id", "")
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,100}", name):
        raise InvalidInput("id", f"{shown(resource)} is no ID. Give a job, a dataset, or the `id` of one.")
    return name


@contextmanager
def scratch_file(name: str) -> Iterator[Path]:
    with TemporaryDirectory(prefix="foldwise-") as folder:
        yield Path(folder, name)


@contextmanager
def form_of(data: Data, options: Document | None, **fields: str) -> Iterator[dict[str, Any]]:
    """A frame goes as Parquet, which keeps its types and every bit of its numbers."""
    with ExitStack() as stack:
        if is_frame(data):
            import pyarrow.parquet as pq

            from foldwise.tables.formats.frames import frame_cells

            path = stack.enter_context(scratch_file("frame.parquet"))
            pq.write_table(frame_cells(data), path)
        else:
            path = file_of(data)
        fields |= {"options": json.dumps(document(options, "options"))} if options else {}
        name = path.name.encode(errors="replace").decode()
        yield {"files": {"file": (name, stack.enter_context(path.open("rb")))}, "data": fields}
