"""What Python callers pass, as the service takes it, so that `select` and the client accept the same."""

import json
import os
import sys
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeGuard, Union

from pydantic import BaseModel

from foldwise.errors import InvalidInput, shown
from foldwise.schemas.model_card import MODEL_FORMATS, ModelFormat
from foldwise.schemas.notices import Notice
from foldwise.schemas.schemes import Predefined

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

FilePath = str | os.PathLike[str]


class ArrowStream(Protocol):
    """A table with Arrow's PyCapsule interface, such as a polars frame or a pyarrow table."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Frame = Union["pd.DataFrame", ArrowStream]
Data = FilePath | Frame
Records = Frame | Sequence[Mapping[str, Any]]
Document = Mapping[str, Any] | BaseModel


def document(given: Document | None, field: str, keys: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """A spec or options as JSON values, with `keys` over it. Arrays, ranges and tuples become lists."""
    if not isinstance(given, Mapping | BaseModel | None):
        raise InvalidInput(field, f'{shown(given)} will not do. Give a dict, or name the keys, as in target="price".')

    def plain(value: Any) -> Any:
        if isinstance(value, BaseModel):
            return value.model_dump(mode="json", exclude_unset=True)
        if hasattr(value, "tolist"):
            return value.tolist()
        if isinstance(value, range):
            return list(value)
        raise InvalidInput(field, f"{shown(value)} will not do. Use text, numbers, lists and dicts.")

    try:
        whole = {**(plain(given) if isinstance(given, BaseModel) else given or {}), **(keys or {})}
        return dict(json.loads(json.dumps(whole, default=plain, allow_nan=False)))
    except (TypeError, ValueError) as error:
        raise InvalidInput(field, f"it cannot be written as JSON: {error}.") from None


def document_with_estimators(given: Document | None, keys: Mapping[str, Any]) -> dict[str, Any]:
    """A spec as `document` gives it, except that each block's `learner` and an estimator's splits stay as they are."""
    if isinstance(given, BaseModel):
        given = {key: value for key, value in given if key in given.model_fields_set}
    spec = {**(given if isinstance(given, Mapping) else document(given, "spec")), **keys}
    if isinstance(spec.get("validation"), Predefined):
        splits = spec.pop("validation")
        return document_with_estimators(spec, {}) | {"validation": splits}
    blocks = spec.get("candidates")
    if not isinstance(blocks, list | tuple):
        return document(spec, "spec")
    learners = {at: each["learner"] for at, each in enumerate(blocks) if isinstance(each, dict) and "learner" in each}
    bare = [each | {"learner": None} if at in learners else each for at, each in enumerate(blocks)]
    plain = document(spec | {"candidates": bare}, "spec")
    for at, learner in learners.items():
        listed = learner.tolist() if hasattr(learner, "tolist") else learner
        plain["candidates"][at]["learner"] = list(listed) if isinstance(listed, tuple) else listed
    return plain


def is_frame(data: object) -> TypeGuard[Frame]:
    return hasattr(data, "__arrow_c_stream__") or _is_pandas(data)


def arrow_table(frame: ArrowStream) -> "pa.Table":
    import pyarrow as pa

    try:
        return pa.RecordBatchReader.from_stream(frame).read_all()
    except pa.ArrowException as error:
        raise InvalidInput("data", f"this {type(frame).__name__} is no table of columns: {error}") from None


def _is_pandas(data: object) -> TypeGuard["pd.DataFrame"]:
    """Whether it is a DataFrame. `foldwise-client` may lack pandas, but whoever has a frame has imported it."""
    return "pandas" in sys.modules and isinstance(data, sys.modules["pandas"].DataFrame)


def records_of(rows: Records) -> list[dict[str, Any]]:
    """A few rows, as JSON values."""
    if is_frame(rows) and not _is_pandas(rows):
        rows = arrow_table(rows).to_pandas(integer_object_nulls=True, date_as_object=False)
    if _is_pandas(rows):
        # pandas would write a time with a zone in UTC, and not by its own clock.
        rows = rows.map(lambda cell: cell.isoformat() if getattr(cell, "tzinfo", None) else cell)
    if hasattr(rows, "to_json"):
        rows = json.loads(rows.to_json(orient="records", date_format="iso", double_precision=15))
    if not isinstance(rows, Sequence) or not rows or not all(isinstance(row, Mapping) for row in rows):
        raise InvalidInput("rows", f"{shown(rows)} will not do. Give a DataFrame, or a list with a dict for each row.")
    return [document(row, "rows") for row in rows]


def file_of(data: object) -> Path:
    """The path of a file that exists."""
    if not isinstance(data, str | os.PathLike):
        remedy = "Give a file's path or a pandas DataFrame, or one of polars or Arrow."
        raise InvalidInput("data", f"a {type(data).__name__} will not do. {remedy}")
    path = Path(data).expanduser()
    if not os.path.isfile(path):
        raise InvalidInput("data", f"there is no file {shown(str(path), 200)}. Check its path.")
    return path


def model_format(path: FilePath, format: ModelFormat | None) -> ModelFormat:
    """The format that was given, or else the one that the file's suffix names."""
    wanted = format or Path(path).suffix.removeprefix(".").lower()
    for known in MODEL_FORMATS:
        if wanted == known:
            return known
    choices = ", ".join(MODEL_FORMATS)
    raise InvalidInput("format", f"{shown(wanted)} is no model format. As the suffix or as `format`, use {choices}.")


def table_format(path: Path) -> Literal["csv", "parquet"]:
    """The format that a file's suffix names."""
    if (suffix := path.suffix.lower()) not in (".csv", ".parquet"):
        raise InvalidInput("path", f"{shown(path.name)} names no format of tables. End it with .csv or .parquet.")
    return "csv" if suffix == ".csv" else "parquet"


def forecast_frame(table: "pa.Table", notices: Iterable[Notice]) -> "pd.DataFrame":
    """A forecast as a frame. A notice becomes a warning, which a notebook shows."""
    for notice in notices:
        warnings.warn(notice.message, stacklevel=3)
    frame: pd.DataFrame = table.to_pandas(date_as_object=False)
    return frame


def predictions_frame(table: "pa.Table", notices: Iterable[Notice], data: Data) -> "pd.DataFrame":
    """Predictions as a frame with the index of `data`. A notice becomes a warning, which a notebook shows."""
    for notice in notices:
        warnings.warn(notice.message, stacklevel=3)
    frame: pd.DataFrame = table.to_pandas().set_index("row")
    return frame.set_axis(data.index) if _is_pandas(data) else frame
