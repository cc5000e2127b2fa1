"""How the analyst's commands end."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

import typer

from foldwise.cli.terminal import say, say_json
from foldwise.errors import FoldwiseError, InvalidInput


class Exit(IntEnum):
    """Scripts depend on these."""

    FAILED = 1
    BAD_INPUT = 2
    UNAVAILABLE = 3
    DENIED = 4
    CANCELLED = 5
    NOT_PROMOTED = 6
    INTERRUPTED = 130


@contextmanager
def exit_codes(as_json: bool = False) -> Iterator[None]:
    """Turn what went wrong into a message and an exit code, and under `--json` into a document too."""
    try:
        yield
    except BrokenPipeError:
        raise  # Its reader has seen enough; typer ends quietly.
    except (FoldwiseError, OSError) as error:
        code, message = _described(error)
        say(f"Error: {message}", "red", stderr=True)
        if as_json:
            say_json({"status": code.name.lower(), "error": message})
        raise typer.Exit(code) from None
    except KeyboardInterrupt:
        raise typer.Exit(Exit.INTERRUPTED) from None


def _described(error: FoldwiseError | OSError) -> tuple[Exit, str]:
    if isinstance(error, OSError):
        return Exit.FAILED, f"{error.filename}: {error.strerror}." if error.filename else str(error)
    if isinstance(error, InvalidInput):
        return Exit.BAD_INPUT, str(error)

    from foldwise.client import JobFailed, ServiceError, Unreachable

    if isinstance(error, Unreachable):
        return Exit.UNAVAILABLE, str(error)
    if isinstance(error, JobFailed) and error.job.status == "cancelled":
        return Exit.CANCELLED, str(error)
    if not isinstance(error, ServiceError):
        return Exit.FAILED, str(error)
    status = error.problem.status
    if status == 401:
        return (
            Exit.DENIED,
            "The service needs a valid API key. Put one in FOLDWISE_API_KEY: that in the file `key` of its data "
            "folder, or one from `foldwise keys create`.",
        )
    if status == 429 or status >= 500:
        return Exit.UNAVAILABLE, str(error)
    return Exit.DENIED if status == 403 else Exit.BAD_INPUT, str(error)
