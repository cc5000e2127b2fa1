"""Predictions for many rows. An answer grows with rows × classes, so it is made in pieces or in a child process."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from fastapi import Response
from pydantic_core import to_json

from foldwise.errors import InvalidInput
from foldwise.export.tables import TableFormat, write_table
from foldwise.model import Model
from foldwise.model.predict_table import predict_table
from foldwise.schemas.api import Predictions
from foldwise.schemas.notices import Notice
from foldwise.store import Store, models
from foldwise.store.child_process import MOST_NUMBERS, in_child
from foldwise.store.errors import storage_errors
from foldwise.store.new_rows import MappedCells

from .downloads import send_once

# As JSON a number takes some 100 bytes of Python objects.
_NUMBERS_A_PIECE = 200_000


def json_in_pieces(
    store: Store, model: Model, rows: int, answer: Callable[[slice], Predictions]
) -> Predictions | Response:
    """`answer` of all rows. Of its fields, every list but `notices` has an item for each row."""
    if rows <= (step := max(_NUMBERS_A_PIECE // model.numbers_a_row, 1)):
        return answer(slice(0, rows))

    def write(path: Path) -> None:
        single: dict[str, Any] = {}
        lists: dict[str, Path] = {}
        for first in range(0, rows, step):
            for name, value in answer(slice(first, first + step)).model_dump(mode="json", by_alias=True).items():
                if name == "notices" or not isinstance(value, list):
                    single[name] = value
                    continue
                with lists.setdefault(name, path.with_name(name)).open("ab") as file:
                    file.write(b"," * (first > 0) + to_json(value)[1:-1])
        with path.open("wb") as file:
            file.write(to_json(single).removesuffix(b"}"))
            for name, items in lists.items():
                file.write(b"," + to_json(name) + b":[")
                with items.open("rb") as written:
                    shutil.copyfileobj(written, file)
                file.write(b"]")
            file.write(b"}")

    return send_once(store, write, None, "application/json", {})


def write_predictions(
    store: Store,
    owner: str,
    job_id: str,
    cells: MappedCells,
    keep: Sequence[str],
    warnings: bool,
    format: TableFormat,
    path: Path,
) -> list[Notice]:
    """Write the answer for a file's cells to `path`, which is in a scratch folder."""
    asked = keep, warnings, format, path
    if cells.open().rows * models.model_of(store, owner, job_id).numbers_a_row <= MOST_NUMBERS:
        return _write(store, owner, job_id, cells, *asked)
    return in_child(
        InvalidInput("file", "predicting it ran out of memory. Send fewer rows."),
        _write,
        store,
        owner,
        job_id,
        cells,
        *asked,
    )


def _write(
    store: Store,
    owner: str,
    job_id: str,
    cells: MappedCells,
    keep: Sequence[str],
    warnings: bool,
    format: TableFormat,
    path: Path,
) -> list[Notice]:
    table, notices = predict_table(models.model_of(store, owner, job_id), cells.open(), keep, warnings)
    with storage_errors():
        write_table(table, format, path)
    return notices
