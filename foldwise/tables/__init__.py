"""From bytes to typed columns, and what is known of each."""

from foldwise.tables.conforming import conform_records, conform_table
from foldwise.tables.frames import table_from_arrow, table_from_frame
from foldwise.tables.hashing import row_hashes
from foldwise.tables.options import ReadOptions
from foldwise.tables.profiling import subset
from foldwise.tables.reading import read_table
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
