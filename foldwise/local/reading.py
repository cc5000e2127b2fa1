"""A Python caller's file or frame as a table."""

from foldwise.caller_input.arguments import Data, Document, document, file_of, is_frame
from foldwise.caller_input.field_errors import validated
from foldwise.schemas.limits import Limits
from foldwise.schemas.read_options import ReadOptions
from foldwise.tables import Expected, RawTable, Table, cells_of_frame, read_cells, read_table, table_from_frame


def read_options(options: Document | None) -> ReadOptions:
    if isinstance(options, ReadOptions):
        return options
    return validated(ReadOptions, document(options, "options"), "options")


def table_of(data: Data | Table, options: Document | None, limits: Limits | None = None) -> Table:
    """A file or a frame, typed as an upload would be."""
    if isinstance(data, Table):
        return data
    reading = read_options(options)
    return table_from_frame(data, reading) if is_frame(data) else read_table(file_of(data), reading, limits)


def cells_of(data: Data, expected: Expected, options: Document | None, limits: Limits | None = None) -> RawTable:
    """A file or a frame of new rows, not yet typed."""
    reading = read_options(options)
    return cells_of_frame(data, reading) if is_frame(data) else read_cells(file_of(data), expected, reading, limits)
