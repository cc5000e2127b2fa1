"""Files as answers: with a checksum, an ETag, and a name that is safe to save under."""

import base64
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, Header, HTTPException, Response
from fastapi.responses import FileResponse
from starlette import types
from starlette.datastructures import Headers

from foldwise.store import Store
from foldwise.store.errors import storage_errors
from foldwise.store.files.checksums import CheckedFile, key_hash

from .parameters import TheStore

CSV = "text/csv"
PARQUET = "application/vnd.apache.parquet"
BINARY = "application/octet-stream"
TABLE_TYPES = {"csv": CSV, "parquet": PARQUET}

_HEADERS = {
    "ETag": "The file's SHA-256, in hexadecimal and quoted.",
    "Repr-Digest": "The same as RFC 9530 writes it.",
    "Content-Disposition": "A name to save it under.",
}


def file_responses(
    *media_types: str, cached: bool = True, more: Mapping[str, str] | None = None
) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that answers with a file."""
    headers = {
        name: {"description": meaning, "schema": {"type": "string"}}
        for name, meaning in {**_HEADERS, **(more or {})}.items()
    }
    whole = {"content": {media_type: {} for media_type in media_types}, "headers": headers}
    return {200: whole, 304: {"description": "The file has the ETag in `If-None-Match`."}} if cached else {200: whole}


class _Download(Response):
    """A file that is already open, so that the answer is whole even if its job is deleted meanwhile."""

    def __init__(self, file: CheckedFile, media_type: str, headers: Mapping[str, str]) -> None:
        super().__init__()
        self._file, self._media_type, self._headers_to_send = file, media_type, headers

    async def __call__(self, scope: types.Scope, receive: types.Receive, send: types.Send) -> None:
        async def send_unless_refused(message: types.Message) -> None:
            # Starlette refuses a range in plain text.
            if message.get("status") in (400, 416):
                size = Headers(raw=message["headers"]).get("content-range")
                detail = "Range: it is malformed, or starts past the file's end. Send `bytes=FIRST-LAST`, from 0."
                raise HTTPException(message["status"], detail, {"Content-Range": size} if size else None)
            await send(message)

        response = FileResponse(self._file.open_path, media_type=self._media_type, headers=self._headers_to_send)
        await response(scope, receive, send_unless_refused)


@dataclass(frozen=True)
class Sender:
    """The sender of files in answer to one request."""

    store: Store
    known_tags: str = ""

    def stored(self, key: str, name: str, media_type: str) -> Response:
        """A file that is in storage."""
        return self._send(lambda: self.store.blobs.open(key), key_hash(key), name, media_type)

    def derived(self, key: str, write: Callable[[Path], object], name: str, media_type: str) -> Response:
        """A file that follows from what is stored. It is written once, and kept in this host's cache."""
        file = self.store.blobs.cache.get(key, write)
        return self._send(lambda: file, file.digest, name, media_type)

    def _send(self, file: Callable[[], CheckedFile], digest: str, name: str, media_type: str) -> Response:
        headers = _file_headers(digest, name)
        if self.known_tags.strip() == "*" or headers["ETag"] in self.known_tags:
            return Response(status_code=304, headers={key: headers[key] for key in ("ETag", "Cache-Control")})
        return _Download(file(), media_type, headers)


def send_once(
    store: Store, write: Callable[[Path], object], name: str | None, media_type: str, headers: Mapping[str, str]
) -> Response:
    """A file that is not kept. It is open before its folder goes, so it lasts as long as the answer does."""
    with store.blobs.scratch() as folder, storage_errors():
        write(folder / "answer")
        file = CheckedFile(folder / "answer")
    return _Download(file, media_type, {**_file_headers(file.digest, name), **headers} if name else headers)


def _file_headers(digest: str, name: str) -> dict[str, str]:
    """A download's headers. The name may be a caller's, and can neither leave its header nor name another folder."""
    safe = "".join(each if each.isprintable() and each not in '/\\:"' else "_" for each in name).lstrip(". ") or "file"
    plain = re.sub(r"[^A-Za-z0-9._ ()-]", "_", safe)
    return {
        "ETag": f'"{digest}"',
        "Repr-Digest": f"sha-256=:{base64.b64encode(bytes.fromhex(digest)).decode()}:",
        "Content-Disposition": f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(safe, safe='')}",
        "Cache-Control": "private, no-cache",
    }


async def _sender(
    store: TheStore,
    if_none_match: Annotated[
        str | None, Header(description="An earlier `ETag`: if it still holds, the answer is 304.")
    ] = None,
) -> Sender:
    return Sender(store, if_none_match or "")


Send = Annotated[Sender, Depends(_sender)]
