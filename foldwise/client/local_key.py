"""How a client finds the API key of a `foldwise serve` that the same user runs on this machine.

The service leaves a note in the user's state folder, which is named for its address and holds the path of its key
file. It keeps the note locked for as long as it holds the port. The system lifts the lock however the service ends,
so a program that takes the port afterwards is sent nothing.
"""

import os
import socket
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx

# The hosts that are never asked through a proxy, and the addresses that each may mean.
THIS_MACHINE = {"localhost": ("127.0.0.1", "::1"), "127.0.0.1": ("127.0.0.1",), "::1": ("::1",)}


class LocalKey(httpx.Auth):
    """The key of the service at a request's address. It is looked for each time, as the service may have ended."""

    def auth_flow(self, request: httpx.Request) -> Generator[httpx.Request, httpx.Response, None]:
        for address in THIS_MACHINE.get(request.url.host, ()) if request.url.scheme == "http" else ():
            if key := _key_at(address, request.url.port or 80):
                # Another program may listen at the other address of `localhost`.
                request.url = request.url.copy_with(host=address)
                request.headers["Authorization"] = f"Bearer {key}"
                break
        yield request


@contextmanager
def offering_key(key_file: Path, address: str, listener: socket.socket) -> Iterator[None]:
    """Let this user's clients find the key. With no home folder to write in, they have to be given it."""
    import fcntl

    # The server closes its socket before it has ended, and this copy keeps the port from others until then.
    with listener.dup(), ExitStack() as held:
        with suppress(OSError, RuntimeError):
            path = _note(address, listener.getsockname()[1])
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            note = held.enter_context(path.open("wb", buffering=0))
            held.callback(path.unlink, missing_ok=True)
            note.write(os.fsencode(key_file))
            fcntl.flock(note, fcntl.LOCK_EX)
        yield


def _key_at(address: str, port: int) -> str | None:
    # Without `fcntl`, as on Windows, no service runs either.
    with suppress(ImportError, OSError, RuntimeError), _note(address, port).open("rb") as note:
        import fcntl

        try:
            fcntl.flock(note, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            if os.fstat(note.fileno()).st_uid == os.geteuid():
                return Path(os.fsdecode(note.read())).read_text().strip()
    return None


def _note(address: str, port: int) -> Path:
    state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state")
    # Several machines may share a home folder.
    return state / "foldwise" / "services" / f"{socket.gethostname()}-{address}-{port}"
