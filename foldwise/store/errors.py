"""Why the store refuses. These know nothing of HTTP."""

import errno
import logging
from collections.abc import Iterator
from contextlib import contextmanager

from obstore.exceptions import BaseError

from foldwise.errors import FoldwiseError, shown

log = logging.getLogger(__name__)


class NotFound(FoldwiseError):
    """It does not exist, or is another owner's: a caller cannot tell which."""

    def __init__(self, kind: str, name: object) -> None:
        super().__init__(kind, name)

    def __str__(self) -> str:
        return f"There is no {self.args[0]} {shown(self.args[1])}."


class Conflict(FoldwiseError):
    """The request is sound, but not in the resource's present state."""


class TooMany(FoldwiseError):
    """The owner is past a limit that waiting will clear."""

    def __init__(self, message: str, retry_after: int) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class StorageQuota(FoldwiseError):
    """The owner's storage is at its limit."""


class Rebuilding(FoldwiseError):
    """A worker is computing again a file that was lost, or a model that another scikit-learn made."""


class DamagedFile(FoldwiseError):
    """Storage is there, but this file is missing from it or does not match its hash."""

    def __init__(self, key: str, remedy: str = "") -> None:
        super().__init__(key, remedy)
        self.key, self.remedy = key, remedy

    def __str__(self) -> str:
        return f"The stored file {self.key} is lost or damaged. {self.remedy}".rstrip()


class Unavailable(FoldwiseError):
    """A part of the service failed, through no fault of the request or the unit."""

    def __init__(self, *parts: str) -> None:
        super().__init__(*parts)
        self.parts = parts

    def __str__(self) -> str:
        return f"The {' and the '.join(self.parts)} {'is' if len(self.parts) == 1 else 'are'} unavailable."


class DiskFull(Unavailable):
    """No room is left to store in. Deleting and cancelling still work, on the reserve."""

    def __str__(self) -> str:
        return (
            f"The disk of the {self.parts[0]} is full. Delete jobs and datasets that you no longer need, "
            "or ask the operator for more room."
        )


def storage_failure(error: Exception) -> Unavailable:
    """What an error from the file system or from S3 means to a caller."""
    # obstore gives the operating system's error only as text.
    full = getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or "No space left on device" in str(error)
    return DiskFull("storage") if full else Unavailable("storage")


@contextmanager
def storage_errors(key: str | None = None) -> Iterator[None]:
    """Tell trouble with files apart from a fault in the work."""
    try:
        yield
    except (OSError, BaseError) as error:
        log.warning("Storage failed on %s: %s", key or "a file", getattr(error, "strerror", "") or type(error).__name__)
        raise storage_failure(error) from error
