"""From bytes to UTF-8 text."""

import codecs
from collections.abc import Iterator
from pathlib import Path

import chardet

from foldwise.errors import InvalidInput, shown
from foldwise.schemas.notices import Notice

BLOCK = 2**20

# A table has few words. Offered every encoding, the detector takes `°C` for Chinese and `café` for Russian.
_ENCODINGS = [
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-32",
    "cp1252",
    "cp1250",
    "cp1251",
    "cp932",
    "gb18030",
    "cp949",
]
# The two share most bytes, and on a near tie the detector would read `£5` as `Ł5`.
_PRIOR = {"cp1250": 0.625}
_FORMATS = "Upload delimited text, a workbook, Parquet or JSON."


def blocks(path: Path, offset: int = 0) -> Iterator[bytes]:
    with path.open("rb") as file:
        file.seek(offset)
        while block := file.read(BLOCK):
            yield block


def as_utf8(path: Path, given: str | None, scratch: Path) -> tuple[Path, str, list[Notice]]:
    """The file in UTF-8 without a byte-order mark, the encoding that it had, and a notice if that was a guess."""
    telling = _telling_lines(path)
    found = given or _detected(telling)
    if found is None:
        raise InvalidInput("file", f"is not a table in a known format. {_FORMATS} If it is text, give its `encoding`.")
    encoding = "utf-8" if found == "ascii" else codecs.lookup(found).name
    if encoding == "utf-8" and not telling.startswith(codecs.BOM_UTF8):
        for _ in _decoded(path, encoding) if telling else ():
            pass  # Decoding is the check.
        return path, encoding, []
    copy = scratch / "text"
    with copy.open("w", encoding="utf-8", errors="replace", newline="") as file:
        for position, text in enumerate(_decoded(path, encoding)):
            file.write(text if position else text.lstrip("\ufeff"))
    if given or encoding.startswith("utf"):
        return copy, encoding, []
    cells = telling.decode(encoding, "replace").replace(";", ",").replace("\t", ",").replace("\n", ",").split(",")
    example = next((cell for cell in cells if not cell.isascii()), "")
    message = (
        f"The file is not UTF-8, and was read as {encoding}, which gives {shown(example.strip())}. "
        "If that looks wrong, upload with its `encoding`, such as cp1250 for Central Europe."
    )
    return copy, encoding, [Notice(code="encoding_guessed", message=message)]


def _detected(sample: bytes) -> str | None:
    guesses = chardet.detect_all(sample, ignore_threshold=True, include_encodings=_ENCODINGS, compat_names=False)
    return max(guesses, key=lambda guess: guess["confidence"] * _PRIOR.get(str(guess["encoding"]), 1))["encoding"]


def _telling_lines(path: Path) -> bytes:
    """The detector's sample: the first lines that are not plain ASCII, however late they come, if there are any."""
    first = b""
    for block in blocks(path):
        first = first or block[:4096]
        if not block.isascii():
            if b"\x00" in first:
                break
            return b"\n".join([line for line in block.splitlines() if not line.isascii()][:500])
    return first if b"\x00" in first else b""


def _decoded(path: Path, encoding: str) -> Iterator[str]:
    decoder = codecs.getincrementaldecoder(encoding)()
    try:
        for block in blocks(path):
            yield decoder.decode(block)
        yield decoder.decode(b"", final=True)
    except UnicodeError as error:
        near = (
            f" near {shown(error.object[max(error.start - 15, 0) : error.end + 15])}"
            if isinstance(error, UnicodeDecodeError)
            else ""
        )
        raise InvalidInput(
            "encoding", f"the file is not {encoding} text{near}. Give its `encoding`, or save it as UTF-8."
        ) from error
