"""Compressed files that hold one table."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from foldwise.errors import InvalidInput, shown
from foldwise.schemas.limits import Limits
from foldwise.tables.raw_table import check_unpacked
from foldwise.tables.types.text import listed

Compression = Literal["gzip", "zip", "bzip2", "xz"]

_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError, ValueError)
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml", "[Content_Types].xml"}
_SUSPECT_RATIO, _SUSPECT_BYTES = 20, 2**26
_STREAMS: dict[Compression, Any] = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}


def first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(512)


def compression_of(path: Path, limits: Limits) -> Compression | None:
    """The file's compression. A workbook has none, though it is a zip file."""
    start = first_bytes(path)
    if start.startswith(b"\x1f\x8b"):
        return "gzip"
    if start.startswith(b"BZh") and start[4:10] == b"1AY&SY":
        return "bzip2"
    if start.startswith(b"\xfd7zXZ\x00"):
        return "xz"
    if not start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return None
    try:
        with zipfile.ZipFile(path) as archive:
            check_unpacked(sum(member.file_size for member in archive.infolist()), limits)
            return None if _WORKBOOK_PARTS.intersection(archive.namelist()) else "zip"
    except _DAMAGE as error:
        raise _damaged("zip file or workbook") from error


def unpack(path: Path, compression: Compression, limits: Limits, copy: Path) -> Path:
    suspect = max(_SUSPECT_RATIO * path.stat().st_size, _SUSPECT_BYTES)
    with copy.open("wb") as output:
        for block in _unpacked(path, compression, limits):
            if output.tell() <= suspect < output.tell() + len(block):
                # Few tables pack so well. Measuring is quicker than writing, and fills no disk.
                deque(_unpacked(path, compression, limits), maxlen=0)
            output.write(block)
    return copy


def _unpacked(path: Path, compression: Compression, limits: Limits) -> Iterator[bytes]:
    try:
        with ExitStack() as stack:
            if compression == "zip":
                archive = stack.enter_context(zipfile.ZipFile(path))
                stream = stack.enter_context(archive.open(_only_table(archive)))
            else:
                stream = stack.enter_context(_STREAMS[compression](path))
            while block := stream.read(2**20):
                check_unpacked(stream.tell(), limits)
                yield block
    except InvalidInput:
        raise
    except _DAMAGE as error:
        raise _damaged(f"{compression} file") from error


def _only_table(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    def is_clutter(name: PurePosixPath) -> bool:
        return name.name.startswith(".") or "__MACOSX" in name.parts or name.name in ("Thumbs.db", "desktop.ini")

    def is_about(name: PurePosixPath) -> bool:
        return name.stem.lower() in ("readme", "license", "licence") or name.suffix.lower() in (".md", ".pdf", ".names")

    files = [
        one for one in archive.infolist() if not (one.filename.endswith("/") or is_clutter(PurePosixPath(one.filename)))
    ]
    tables = [one for one in files if not is_about(PurePosixPath(one.filename))] or files
    if len(tables) != 1:
        held = f"{len(tables):,} files ({listed([shown(one.filename) for one in tables[:5]], len(tables))})"
        raise InvalidInput("file", f"is a zip file that holds {held if tables else 'no file'}. Upload one table alone.")
    if tables[0].flag_bits & 1:
        raise InvalidInput("file", "is a zip file with a password. Upload the table without one.")
    if tables[0].compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        # Python unpacks a block of the other methods whole, however large it turns out.
        raise InvalidInput("file", "is a zip file packed by an unusual method. Pack it with deflate, or use gzip.")
    return tables[0]


def _damaged(what: str) -> InvalidInput:
    return InvalidInput("file", f"is a damaged or incomplete {what}. Save or download it again.")
