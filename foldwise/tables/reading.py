"""From a file or a frame to a typed, profiled table."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from foldwise.errors import InvalidInput
from foldwise.limits import Limits
from foldwise.notices import Notice
from foldwise.tables.hashing import content_hash
from foldwise.tables.options import ReadOptions
from foldwise.tables.table import Column, Profile, Table


def read_table(path: Path, options: ReadOptions | None = None, limits: Limits | None = None) -> Table:
    convert = pa.csv.ConvertOptions(
        strings_can_be_null=True, null_values=["", " ", "NA"], true_values=[], false_values=[]
    )
    try:
        return table_from_arrow(pa.csv.read_csv(path, pa.csv.ReadOptions(use_threads=False), convert_options=convert))
    except pa.ArrowException as error:
        raise InvalidInput("file", "is no UTF-8 CSV table.") from error


def table_from_frame(frame: pd.DataFrame) -> Table:
    return table_from_arrow(pa.table({str(name): pa.array(frame[name], from_pandas=True) for name in frame}))


def table_from_arrow(data: pa.Table) -> Table:
    typed, columns = {}, []
    for name, cells in zip(data.column_names, data.columns, strict=True):
        name = name.strip() or "column_1"
        kind: Any = "number"
        if pa.types.is_integer(cells.type):
            cells = cells.cast(pa.int64())
        elif pa.types.is_floating(cells.type):
            cells = cells.cast(pa.float64())
        elif pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
            cells, kind = cells.cast(pa.timestamp("us")), "date"
        else:
            cells, kind = cells.cast(pa.string()), "category"
        distinct = pc.count_distinct(cells).as_py()
        if kind == "category" and distinct > 100 and distinct * 2 > len(cells):
            kind = "text"
        is_id = distinct == len(cells) and (
            bool(re.search(r"(?i)id$", name)) or (cells.type == pa.int64() and bool((np.diff(cells) == 1).all()))
        )
        typed[name] = cells
        columns.append(Column(name=name, type=kind, missing=cells.null_count, distinct=distinct, is_id=is_id))
    data = pa.table(typed)
    return Table(data, Profile(rows=len(data), columns=columns, content_hash=content_hash(data), notices=[]))


def subset(table: Table, rows: Any) -> Table:
    return table_from_arrow(table.data.take(rows))


def conform_records(rows: list[dict[str, Any]], profile: Profile, names: list[str]) -> tuple[pa.Table, list[Notice]]:
    return table_from_arrow(pa.Table.from_pylist(rows)).data.select(names), []


def conform_table(other: Table, profile: Profile, names: list[str]) -> tuple[pa.Table, list[Notice]]:
    return other.data.select(names), []
