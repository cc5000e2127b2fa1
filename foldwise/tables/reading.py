"""From a file to a typed, profiled table. Its format is known by its content, never by its name."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa

from foldwise.errors import InvalidInput, TooLarge, shown
from foldwise.schemas.datasets import Reading
from foldwise.schemas.limits import Limits
from foldwise.schemas.read_options import ReadOptions, RerunOptions
from foldwise.tables.assembling import assemble
from foldwise.tables.cleanup.rows import keep_data
from foldwise.tables.formats.archives import compression_of, first_bytes, unpack
from foldwise.tables.formats.arff import is_arff, read_arff
from foldwise.tables.formats.decoding import as_utf8
from foldwise.tables.formats.delimited import read_delimited
from foldwise.tables.formats.parquet import read_parquet
from foldwise.tables.formats.records import is_json, read_json
from foldwise.tables.formats.workbooks import read_workbook
from foldwise.tables.raw_table import RawTable, check_cell_lengths, check_shape
from foldwise.tables.table import Table
from foldwise.tables.types.text import listed

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")
_OTHER_FORMATS = {
    "a web page or XML": re.compile(rb"(?i)\s*<(?:!doctype|html|\?xml|table|head|body)"),
    "a PDF document": re.compile(rb"%PDF-"),
    "a tar archive": re.compile(rb"(?s).{257}ustar"),
    "a Git LFS pointer, not the file that it points to": re.compile(rb"version https://git-lfs"),
}
_USED_BY = {
    "encoding": ("delimited", "json", "arff"),
    "separator": ("delimited",),
    "sheet": ("workbook",),
    "header_row": ("delimited", "workbook", "json"),
}


def read_table(path: Path, options: ReadOptions | None = None, limits: Limits | None = None) -> Table:
    """Read a file. Whatever its bytes, the only errors are `InvalidInput` and `TooLarge`."""
    options = options or ReadOptions()
    with _within_memory():
        earlier = options.earlier.reading if isinstance(options, RerunOptions) else None
        raw = read_raw(path, options, limits, lambda raw: keep_data(raw, options.guess_layout), earlier=earlier)
        return assemble(raw, options)


def read_raw(
    path: Path,
    options: ReadOptions,
    limits: Limits | None,
    clean_up: Callable[[RawTable], None],
    known: Sequence[str] = (),
    earlier: Reading | None = None,
) -> RawTable:
    """A file's cells, before they have types. `known` are names that it must have, as the `earlier` file had."""
    limits, path = limits or Limits(), Path(path)
    if (size := path.stat().st_size) > limits.max_upload_bytes:
        raise TooLarge(
            "file",
            f"has {size:,} bytes; the limit is {limits.max_upload_bytes:,} (max_upload_bytes). Compress it with gzip.",
        )
    with _within_memory():
        with TemporaryDirectory(prefix="foldwise-") as scratch:
            raw = _read_unpacked(path, options, limits, Path(scratch), known, earlier)
        check_cell_lengths(raw, limits)
        clean_up(raw)
        if not raw.rows:
            names = listed([shown(name, 30) for name in raw.names if name])
            only = f", only the names {names}. If those are data, set `header_row` to 0" if names else ""
            raise InvalidInput("file", f"has no rows of data{only}. Upload a table with some rows.")
        check_shape(raw.rows, len(raw.columns), limits)
    _note_unused_options(raw, options)
    return raw


@contextmanager
def _within_memory() -> Iterator[None]:
    try:
        yield
    except (MemoryError, pa.ArrowCapacityError) as error:
        raise TooLarge("file", "does not fit in the memory there is for reading it. Upload a sample.") from error


def _note_unused_options(raw: RawTable, options: ReadOptions) -> None:
    for option, formats in _USED_BY.items():
        if getattr(options, option) is not None and raw.reading.format not in formats:
            raw.notice("option_not_used", f"`{option}` was not used: the file's format is {raw.reading.format}.")
    if len(raw.columns) == 1 and re.search(r"[,;:|^~\t]", raw.names[0]):
        raw.notice(
            "one_column",
            f"The whole table is one column, {shown(raw.names[0])}. If that should be several, give the `separator`, "
            "or split the column in your spreadsheet and save it again.",
        )


def _read_unpacked(
    path: Path, options: ReadOptions, limits: Limits, scratch: Path, known: Sequence[str], earlier: Reading | None
) -> RawTable:
    compression = compression_of(path, limits)
    if compression:
        path = unpack(path, compression, limits, scratch / "unpacked")
        if compression_of(path, limits):
            raise InvalidInput("file", "is an archive within an archive. Upload the inner one.")
    raw = _read_format(path, options, limits, scratch, known, earlier)
    raw.reading = raw.reading.model_copy(update={"compression": compression})
    return raw


def _read_format(
    path: Path, options: ReadOptions, limits: Limits, scratch: Path, known: Sequence[str], earlier: Reading | None
) -> RawTable:
    start = first_bytes(path)
    if start.startswith(_WORKBOOK_STARTS):
        return read_workbook(path, options, limits, scratch, known)
    if start.startswith(b"PAR1") and not start[4:5].decode("latin-1").isprintable():
        return read_parquet(path, limits)
    for kind, pattern in _OTHER_FORMATS.items():
        if pattern.match(start):
            raise InvalidInput("file", f"is {kind}. Upload delimited text, a workbook, Parquet or JSON.")
    path, encoding, notices = as_utf8(path, options.encoding, scratch, earlier.encoding if earlier else None)
    if is_json(path) and not options.separator:
        raw = read_json(path, options, limits, known)
    elif is_arff(path):
        raw = read_arff(path, limits)
    else:
        raw = read_delimited(path, options, limits, known)
    raw.reading = raw.reading.model_copy(update={"encoding": encoding})
    raw.notices[:0] = notices
    return raw
