"""A typed table on disk: Parquet for callers, and Arrow IPC for workers to map into memory."""

import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from foldwise.schemas.datasets import Profile
from foldwise.tables.table import Table

TYPES_KEY = b"foldwise.types.1"


def write_parquet(table: Table, path: Path) -> None:
    """Write the rows so that pandas reads them as plain number, string and datetime columns."""
    columns = table.profile.columns
    # On measurements, dictionaries and compression cost more than the rest of the write, and save little.
    repetitive = [column.name for column in columns if column.distinct <= 1000]
    measured = {column.name for column in columns if column.type == "number" and not column.whole} - set(repetitive)
    compression = {column.name: "none" if column.name in measured else "snappy" for column in columns}
    # With these, a category of digits is still one when the file is uploaded again.
    words = {column.name: column.type for column in columns if column.type in ("category", "text")}
    data = table.data.replace_schema_metadata({TYPES_KEY: json.dumps(words)})
    pq.write_table(data, path, use_dictionary=repetitive, compression=compression, write_statistics=False)


def write_mapped(data: pa.Table, path: Path) -> None:
    """Write uncompressed Arrow IPC, which `open_mapped` opens without reading. A column in one piece needs no copy."""
    with pa.OSFile(str(path), "wb") as file, pa.ipc.new_file(file, data.schema) as writer:
        writer.write_table(data.combine_chunks())


def open_mapped(path: Path, profile: Profile) -> Table:
    """The table in a file from `write_mapped`. Processes that open the same file share its pages."""
    with pa.memory_map(str(path)) as file:
        reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
        return Table(reader.read_all(), profile)
