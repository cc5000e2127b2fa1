"""Results as tables, and tables as files that are safe to open in a spreadsheet."""

import codecs
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from foldwise.schemas.results import Candidate

TableFormat = Literal["csv", "parquet"]

# What a spreadsheet takes for the start of a formula, in the full-width forms too.
_FORMULA = r"^[\t\r\n]|^[\s\p{Z}]*[=+\-@＝＋－＠]"
_SIGNED_NUMBER = r"^[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$"

_STANDING = {"rank": pa.int64(), "index": pa.int64()}
_FINDINGS = {
    "e_cv": pa.float64(),
    "std_error": pa.float64(),
    "low": pa.float64(),
    "high": pa.float64(),
    "e_in": pa.float64(),
    "ruled_out": pa.bool_(),
    "status": pa.string(),
    "error": pa.string(),
    "solver": pa.string(),
}


def write_table(table: pa.Table, format: TableFormat, path: Path) -> None:
    """Parquet keeps every value. In CSV, text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if format == "parquet":
        pyarrow.parquet.write_table(table, path)
        return
    names = _as_text(pa.array(table.column_names, pa.string()))
    columns = [_as_text(column) if _is_text(column.type) else column for column in table.columns]
    texts = [names, *(column for column in columns if _is_text(column.type))]
    with path.open("wb") as file:
        # Excel reads UTF-8 only after this mark, and programs that do not expect it are spared it where it is idle.
        if any(pc.any(pc.invert(pc.string_is_ascii(text))).as_py() for text in texts):
            file.write(codecs.BOM_UTF8)
        pyarrow.csv.write_csv(pa.Table.from_arrays(columns, names.to_pylist()), file)


def _is_text(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        return _is_text(kind.value_type)
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind))


def _as_text(cells: Any) -> Any:
    cells = cells.cast(pa.string())
    formula = pc.and_not(pc.match_substring_regex(cells, _FORMULA), pc.match_substring_regex(cells, _SIGNED_NUMBER))
    return pc.if_else(formula, pc.binary_join_element_wise("'", cells, ""), cells)


def leaderboard_table(candidates: Sequence[Candidate]) -> pa.Table:
    """A row for each candidate. Its keys are the columns `param_KEY`, since some share a name with another column."""

    def fields(types: dict[str, pa.DataType]) -> dict[str, pa.Array]:
        return {name: pa.array([getattr(each, name) for each in candidates], kind) for name, kind in types.items()}

    keys = sorted({key for each in candidates for key in each.params} - {"learner"})
    return pa.table(
        fields(_STANDING)
        | {"learner": pa.array([each.params["learner"] for each in candidates], pa.string())}
        | {f"param_{key}": _values([each.params.get(key) for each in candidates]) for key in keys}
        | fields(_FINDINGS)
    )


def _values(values: list[Any]) -> pa.Array:
    """A key with values of several kinds, as `gamma` has in 0.1 and "scale", becomes text."""
    kinds = {type(value) for value in values if value is not None}
    if kinds in ({bool}, {int}, {float}, {int, float}):
        return pa.array(values)
    return pa.array([value if isinstance(value, str | None) else json.dumps(value) for value in values], pa.string())
