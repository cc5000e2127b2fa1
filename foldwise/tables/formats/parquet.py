"""Parquet files, whose few bytes can stand for a great many values."""

import json
from pathlib import Path
from typing import Any, get_args

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from foldwise.errors import InvalidInput, shown
from foldwise.schemas.datasets import ColumnType, Reading
from foldwise.schemas.limits import Limits
from foldwise.tables.formats.frames import flattened, note_left_out, typed_cells
from foldwise.tables.raw_table import Declared, RawTable, check_shape, check_unpacked
from foldwise.tables.storage import TYPES_KEY

# Spark's timestamps would be read as nanoseconds, in which the year 9999 wraps around to 1816.
_INT96 = {"coerce_int96_timestamp_unit": "us"}


def read_parquet(path: Path, limits: Limits) -> RawTable:
    try:
        with pa.OSFile(str(path)) as source:
            return _read(source, limits)
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise InvalidInput("file", f"is a damaged Parquet file ({shown(str(error), 120)}). Save it again.") from error


def _read(source: pa.NativeFile, limits: Limits) -> RawTable:
    file = pq.ParquetFile(source, arrow_extensions_enabled=False, **_INT96)
    metadata, schema = file.metadata, file.schema_arrow
    check_shape(metadata.num_rows, metadata.num_columns, limits)
    groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
    check_unpacked(sum(group.total_byte_size for group in groups), limits)
    leaves = [file.schema.column(position) for position in range(metadata.num_columns)]
    check_unpacked(metadata.num_rows * sum(max(leaf.length or 0, 0) for leaf in leaves), limits)
    # Strings stay in their dictionaries until it is known how long they are when written out.
    repeated = [
        position
        for position, leaf in enumerate(leaves)
        if leaf.physical_type == "BYTE_ARRAY"
        and not any("DELTA" in encoding for group in groups for encoding in group.column(position).encodings)
    ]
    flat = [position for position, leaf in enumerate(leaves) if not leaf.max_repetition_level]
    file = pq.ParquetFile(source, metadata=metadata, read_dictionary=repeated, **_INT96)
    parts, size, rows = [], 0, 0
    for batch in file.reader.iter_batches(2**14, range(len(groups)), column_indices=flat, use_threads=False):
        batch.validate(full=True)
        part = flattened(pa.Table.from_batches([batch]))
        size += sum(_written_out(chunk) for values in part.columns for chunk in values.chunks)
        rows += part.num_rows
        check_unpacked(size, limits)
        check_shape(rows, part.num_columns, limits)
        parts.append(part)
    data = pa.concat_tables(parts) if parts else pa.table({})
    raw = typed_cells(data.column_names, data.columns, Reading(format="parquet"))
    note_left_out(raw, list(dict.fromkeys(leaf.path.split(".")[0] for leaf in leaves if leaf.max_repetition_level)))
    stated = _stated_types(schema)
    durations = {position: declared for position, declared in raw.declared.items() if declared.is_duration}
    raw.declared = durations | {at: Declared(stated[name]) for at, name in enumerate(raw.names) if name in stated}
    return raw


def _written_out(values: pa.Array) -> int:
    if pa.types.is_dictionary(values.type) and not pa.types.is_primitive(values.type.value_type):
        return int(pc.sum(pc.binary_length(values.dictionary).take(values.indices)).as_py() or 0)
    return int(values.nbytes)


def _stated_types(schema: pa.Schema) -> dict[str, Any]:
    """Categorical columns, and the types in a table that Foldwise wrote."""
    stated = {field.name: "category" for field in schema if pa.types.is_dictionary(field.type)}
    from_pandas = (schema.pandas_metadata or {}).get("columns", [])
    stated |= {one["field_name"]: "category" for one in from_pandas if one["pandas_type"] == "categorical"}
    ours = json.loads((schema.metadata or {}).get(TYPES_KEY, b"{}"))
    pairs = ours.items() if isinstance(ours, dict) else ()
    return stated | {name: kind for name, kind in pairs if kind in get_args(ColumnType)}
