"""From bytes to UTF-8 text."""

import codecs
import re
import shutil
from pathlib import Path

import chardet

from foldwise.errors import InvalidInput, shown
from foldwise.schemas.notices import Notice

# A table has too few words to tell one-byte encodings apart: offered all, the detector takes `£5` for Polish or Thai.
_MULTI_BYTE = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp932", "gb18030", "cp949"]
_EXAMINED_BYTES = 2**26
_FORMATS = "Upload delimited text, a workbook, Parquet or JSON."


def as_utf8(path: Path, given: str | None, scratch: Path, earlier: str | None) -> tuple[Path, str, list[Notice]]:
    """A copy in UTF-8 without a byte-order mark, the encoding that the file had, and a notice if that was a guess.

    `earlier` is the encoding of the training file, if this one follows it.
    """
    with path.open("rb") as file:
        start = file.read(min(path.stat().st_size, _EXAMINED_BYTES))  # `read` allocates all that it is asked for.
    offered = ["ascii", *_MULTI_BYTE, earlier if earlier and earlier.startswith("cp125") else "cp1252"]
    found = given or chardet.detect(start, max_bytes=_EXAMINED_BYTES, include_encodings=offered)["encoding"]
    if found is None:
        raise InvalidInput("file", f"is not a table in a known format. {_FORMATS} If it is text, give its `encoding`.")
    encoding, copy = "utf-8" if found == "ascii" else codecs.lookup(found).name, scratch / "text"
    try:
        with (
            path.open(encoding=encoding, newline="") as text,
            copy.open("w", encoding="utf-8", errors="replace", newline="") as output,
        ):
            output.write(text.read(4).lstrip("\ufeff"))
            shutil.copyfileobj(text, output, 2**20)
    except UnicodeError as error:
        message = f"the file is not {encoding} text ({error}). Give its `encoding`, or save it as UTF-8."
        raise InvalidInput("encoding", message) from error
    if given or encoding.startswith("utf"):
        return copy, encoding, []
    example = re.search(r"[^,;\t\r\n]{0,30}[^\x00-\x7f][^,;\t\r\n]*", start[: 2**16].decode(encoding, "replace"))
    message = (
        f"The file is not UTF-8, and was read as {encoding}{f', which gives {shown(example[0])}' if example else ''}. "
        "If that looks wrong, upload with its `encoding`, such as cp1250 for Central Europe or cp1251 for Cyrillic."
    )
    return copy, encoding, [Notice(code="encoding_guessed", message=message)]
