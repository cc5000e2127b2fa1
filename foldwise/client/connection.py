"""Requests that are tried again until they get a sound answer. The caller sends only what is safe to repeat."""

import base64
import hashlib
import itertools
import random
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import httpx
from pydantic import ValidationError

from foldwise.client.errors import ServiceError, Unreachable
from foldwise.client.local_key import THIS_MACHINE, LocalKey
from foldwise.client.parsing import Model, parse_answer
from foldwise.errors import InvalidInput, shown
from foldwise.schemas.api import Problem

Answer = TypeVar("Answer")

_PASSING = (429, 502, 503, 504)
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 2.0


class Connection:
    """One service."""

    def __init__(
        self, url: str, key: str | None, timeout: float, retry_for: float, transport: httpx.BaseTransport | None
    ) -> None:
        if key and not (key.isascii() and key.isprintable()):
            raise InvalidInput("key", "it holds characters that no API key has. Copy it again.")
        base, headers = _base_url(url), {"Authorization": f"Bearer {key}"} if key else {}
        self.url = str(base.copy_with(username=None, password=None)).rstrip("/")
        self.http = httpx.Client(
            base_url=base,
            headers=headers,
            # A caller's own transport may lead anywhere.
            auth=None if key or base.userinfo or transport else LocalKey(),
            timeout=httpx.Timeout(timeout, connect=10),
            transport=transport,
            # The environment's proxy is passed over for these, which to it would mean itself.
            mounts={f"all://[{host}]" if ":" in host else f"all://{host}": None for host in THIS_MACHINE},
        )
        self._retry_for = retry_for

    def value(self, model: type[Model], method: str, path: str, **request: Any) -> Model:
        """A JSON answer. Fields and choices that a later release has added are passed over."""

        def parse(response: httpx.Response) -> Model:
            try:
                return parse_answer(model, response.read())
            except ValidationError as error:
                raise Unreachable(f"{self.url} answers, but not as Foldwise does. Check the address.") from error

        return self.call(parse, method, path, **request)

    def save(self, target: Path, method: str, path: str, **request: Any) -> httpx.Headers:
        """Write an answer to a file, which appears only when it is whole and matches its checksum."""

        def write(response: httpx.Response) -> httpx.Headers:
            with TemporaryDirectory(prefix=".foldwise-", dir=target.parent) as folder:
                draft, digest = Path(folder, "download"), hashlib.sha256()
                with draft.open("wb") as file:
                    for chunk in response.iter_bytes():
                        file.write(chunk)
                        digest.update(chunk)
                found = f"sha-256=:{base64.b64encode(digest.digest()).decode()}:"
                if response.headers.get("Repr-Digest", found) != found:
                    raise httpx.ReadError("the file does not match its checksum")
                draft.replace(target)
            return response.headers

        return self.call(write, method, path, **request)

    def call(
        self,
        read: Callable[[httpx.Response], Answer],
        method: str,
        path: str,
        retry_for: float | None = None,
        **request: Any,
    ) -> Answer:
        """Try until `retry_for` seconds have passed since the first failure."""
        deadline = None
        for attempt in itertools.count():
            pause = min(_FIRST_PAUSE * 2 ** min(attempt, 10), _LONGEST_PAUSE) * random.uniform(0.5, 1)
            failure: Exception
            try:
                with self.http.stream(method, path, **request) as response:
                    # An earlier try may have deleted it, and its answer been lost.
                    if response.is_success or (attempt and method == "DELETE" and response.status_code == 404):
                        return read(response)
                    failure = ServiceError(_problem(response))
                if response.status_code not in _PASSING:
                    raise failure
                asked = response.headers.get("Retry-After", "")
                pause += int(asked) if asked.isdecimal() else 0
            except httpx.RequestError as error:
                reason = str(error).rstrip(".") or type(error).__name__
                failure = Unreachable(
                    f"No answer from {self.url}: {reason}. Check the address, and that it is running."
                )
                failure.__cause__ = error
            deadline = deadline or time.monotonic() + (self._retry_for if retry_for is None else retry_for)
            if time.monotonic() + pause > deadline:
                break
            time.sleep(pause)
        raise failure


def _base_url(url: str) -> httpx.URL:
    try:
        parsed = httpx.URL(url.strip())
        if parsed.scheme in ("http", "https") and parsed.host and (parsed.port or 0) < 2**16:
            return parsed
    except httpx.InvalidURL:
        pass
    raise InvalidInput("url", f"{shown(url)} is no address of a service. Write it like http://127.0.0.1:8000.")


def _problem(response: httpx.Response) -> Problem:
    """A proxy's error page gets a problem document too."""
    try:
        return Problem.model_validate_json(response.read())
    except ValidationError:
        status, title = response.status_code, response.reason_phrase
        moved = f" It points to {shown(response.headers['Location'], 200)}." if response.has_redirect_location else ""
        detail = f"{response.url.path} answered {status} {title}, and not as Foldwise does.{moved} Check the address."
        return Problem(type="about:blank", title=title, status=status, detail=detail)
