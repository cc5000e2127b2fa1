"""From bytes to typed columns, and what is known of each."""

from foldwise.tables.formats.frames import table_from_arrow, table_from_frame
from foldwise.tables.hashing import row_hashes
from foldwise.tables.profiling import subset
from foldwise.tables.reading import read_table
from foldwise.tables.storage import open_mapped, write_mapped, write_parquet
from foldwise.tables.table import Table
from foldwise.tables.types.apply_schema import conform_records, conform_table

__all__ = [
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
