"""From bytes to typed columns, and what is known of each."""

from foldwise.tables.hashing import row_hashes
from foldwise.tables.options import ReadOptions
from foldwise.tables.reading import (
    conform_records,
    conform_table,
    read_table,
    subset,
    table_from_arrow,
    table_from_frame,
)
from foldwise.tables.storage import open_mapped, write_mapped, write_parquet
from foldwise.tables.table import Column, ColumnType, Profile, Table

__all__ = [
    "Column",
    "ColumnType",
    "Profile",
    "ReadOptions",
    "Table",
    "conform_records",
    "conform_table",
    "open_mapped",
    "read_table",
    "row_hashes",
    "subset",
    "table_from_arrow",
    "table_from_frame",
    "write_mapped",
    "write_parquet",
]
