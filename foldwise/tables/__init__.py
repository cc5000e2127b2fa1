"""From bytes to typed columns, and what is known of each."""

from foldwise.tables.formats.frames import table_from_frame
from foldwise.tables.hashing import row_hashes
from foldwise.tables.new_rows.apply_schema import NewRows, conform_records, conform_table, names_of
from foldwise.tables.new_rows.cells import Expected, cells_of_frame, read_cells
from foldwise.tables.new_rows.one_row import RowReader
from foldwise.tables.new_rows.warnings import RowWarnings
from foldwise.tables.profiling import subset
from foldwise.tables.raw_table import RawTable
from foldwise.tables.reading import read_table
from foldwise.tables.storage import open_mapped, write_mapped, write_parquet
from foldwise.tables.table import Table
from foldwise.tables.types.codes import missing_codes

__all__ = [
    "Expected",
    "NewRows",
    "RawTable",
    "RowReader",
    "RowWarnings",
    "Table",
    "cells_of_frame",
    "conform_records",
    "conform_table",
    "missing_codes",
    "names_of",
    "open_mapped",
    "read_cells",
    "read_table",
    "row_hashes",
    "subset",
    "table_from_frame",
    "write_mapped",
    "write_parquet",
]
