"""A model's predictions as the body of an answer."""

import json
import shutil
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
from fastapi import Response
from pydantic_core import to_json

from foldwise.analysis.reasons.contributions import contributions
from foldwise.errors import InvalidInput
from foldwise.export.tables import TableFormat, write_table
from foldwise.model.forecaster import as_forecaster
from foldwise.model.predict_table import predict_table
from foldwise.model.predicted import Predicted
from foldwise.schemas.api import Predictions, Rows
from foldwise.schemas.notices import Notice
from foldwise.schemas.read_options import ReadOptions
from foldwise.schemas.reasons import Explanation
from foldwise.store import Store
from foldwise.store.errors import Conflict
from foldwise.store.files.new_rows import uploaded_cells
from foldwise.store.jobs import job_states
from foldwise.store.large_work import MOST_NUMBERS, leave_api_if
from foldwise.store.stored_jobs import job_data_of
from foldwise.tables import RowWarnings

from ..downloads import CSV, PARQUET, TABLE_TYPES, file_responses, send_once
from ..problems import problems
from .finding import Found
from .monitor import Note

_FILE_HEADERS = {
    "Foldwise-Notices": "What was doubtful in the file: the first notices, as a JSON list.",
    "Foldwise-Version": "For a named model, the number of the version that made the predictions.",
}

# The arguments of a route that answers with a table.
TABLE_ROUTE: dict[str, Any] = {
    "response_class": Response,
    "responses": file_responses(CSV, PARQUET, cached=False, more=_FILE_HEADERS) | problems(400, 409, 413),
}
# As JSON a number takes some 100 bytes of Python objects.
_NUMBERS_A_PIECE = 200_000
_MOST_HEADER_BYTES = 3_000
# To explain a row, the model predicts about this many: for each of its columns, and to find typical rows.
_CASES_A_COLUMN, _REFERENCE_CASES = 64, 1_000


def is_one_row(body: Rows) -> bool:
    """Whether `of_one_row` answers this body."""
    return len(body.rows) == 1 and not body.explain and body.explain_label is None


def of_one_row(found: Found, body: Rows, note: Note) -> Response:
    doubts = RowWarnings() if body.warnings else None
    row, notices = found.model.read_row(body.rows[0], doubts)
    note.saw_row(row.cells)
    return _as_json(_predictions(found, found.model.predict_typed(row), notices, doubts.by_row(1) if doubts else None))


def of_rows(store: Store, found: Found, body: Rows, note: Note) -> Response:
    if body.explain_label is not None and not body.explain:
        raise InvalidInput("explain_label", 'it names the class to explain. Add "explain": true, or leave it out.')
    model, doubts = found.model, RowWarnings() if body.warnings else None
    cases = len(body.rows) * (_CASES_A_COLUMN * len(model.inputs) + _REFERENCE_CASES if body.explain else 1)
    leave_api_if(cases * model.numbers_a_row > MOST_NUMBERS)
    data, notices = model.read_records(body.rows, doubts)
    note.saw_table(data)
    warnings = doubts.by_row(len(data)) if doubts else None

    def answer(rows: slice) -> Predictions:
        return _predictions(found, model.predict_as_served(data[rows]), notices, warnings and warnings[rows])

    if body.explain:
        explanation = _explanation(store, found, data, body)
        return _as_json(answer(slice(None)).model_copy(update=explanation.model_dump(exclude={"notices"})))
    return _in_pieces(store, len(data), max(_NUMBERS_A_PIECE // model.numbers_a_row, 1), answer)


def of_file(
    store: Store,
    found: Found,
    file: IO[bytes],
    options: ReadOptions | None,
    format: TableFormat,
    keep: Sequence[str],
    warnings: bool,
    note: Note,
) -> Response:
    model = found.model
    with uploaded_cells(store, file, model.expected, options) as cells:
        leave_api_if(cells.rows * model.numbers_a_row > MOST_NUMBERS)
        table, notices = predict_table(model, cells, keep, warnings, note.saw_table)
        return _as_file(store, found, "predictions", table, notices, format)


def of_forecast(
    store: Store, found: Found, history: IO[bytes] | None, options: ReadOptions | None, format: TableFormat, note: Note
) -> Response:
    model, notices = as_forecaster(found.model), list[Notice]()
    if history is not None:
        with uploaded_cells(store, history, model.expected_history, options) as cells:
            model, notices = model.with_history(cells)
    note.rows = len(table := model.forecast())
    return _as_file(store, found, "forecast", table, notices, format)


def _as_file(
    store: Store, found: Found, what: str, table: pa.Table, notices: list[Notice], format: TableFormat
) -> Response:
    name, headers = found.job_id, {"Foldwise-Notices": _notices_header(notices)}
    if version := found.version:
        name, headers["Foldwise-Version"] = f"{version.name}-{version.number}", str(version.number)
    write = partial(write_table, table, format)
    return send_once(store, write, f"{name}-{what}.{format}", TABLE_TYPES[format], headers)


def _predictions(
    found: Found, predicted: Predicted, notices: list[Notice], warnings: list[list[str]] | None
) -> Predictions:
    return Predictions(
        predictions=predicted.predictions,
        probabilities=predicted.probabilities,
        intervals=predicted.intervals,
        sets=predicted.sets,
        notices=notices,
        warnings=warnings,
        version=found.version.number if found.version else None,
    )


def _as_json(predictions: Predictions) -> Response:
    return Response(predictions.model_dump_json(by_alias=True), media_type="application/json")


def _explanation(store: Store, found: Found, data: pa.Table, body: Rows) -> Explanation:
    # A version outlives its job, and so may this process's copy of the job's rows.
    if found.version and not job_states(store, [found.job_id]):
        reason = "A row is explained by comparing it with training rows, which were deleted with this version's job."
        raise Conflict(f'{reason} Leave out "explain".')
    return contributions(job_data_of(store, found.job_id), found.model, data, body.explain_label)


def _in_pieces(store: Store, rows: int, rows_a_piece: int, answer: Callable[[slice], Predictions]) -> Response:
    """The answer for all rows, joined from pieces. Every list in it but `notices` has an item for each row."""
    if rows <= rows_a_piece:
        return _as_json(answer(slice(0, rows)))

    def write(path: Path) -> None:
        single: dict[str, Any] = {}
        lists: dict[str, Path] = {}
        for first in range(0, rows, rows_a_piece):
            for name, value in (
                answer(slice(first, first + rows_a_piece)).model_dump(mode="json", by_alias=True).items()
            ):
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


def _notices_header(notices: list[Notice]) -> str:
    """The first notices, as many as every proxy lets through."""
    while len(text := json.dumps([notice.model_dump() for notice in notices])) > _MOST_HEADER_BYTES:
        notices = notices[:-1]
    return text
