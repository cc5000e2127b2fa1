"""Why the store refuses. These know nothing of HTTP."""

from foldwise.errors import FoldwiseError, shown


class NotFound(FoldwiseError):
    """It does not exist, or is another owner's: a caller cannot tell which."""

    def __init__(self, kind: str, name: object) -> None:
        super().__init__(f"There is no {kind} {shown(name)}.")


class Conflict(FoldwiseError):
    """The request is sound, but not in the resource's present state."""


class TooMany(FoldwiseError):
    """The owner is past a limit that waiting will clear."""

    def __init__(self, message: str, retry_after: int) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class StorageQuota(FoldwiseError):
    """The owner must delete something first."""


class Rebuilding(FoldwiseError):
    """g was made by another scikit-learn, and a worker is fitting it again."""


class Unavailable(FoldwiseError):
    """A part of the service failed, through no fault of the request or the unit."""

    def __init__(self, *parts: str) -> None:
        super().__init__(*parts)
        self.parts = parts

    def __str__(self) -> str:
        return f"The {' and the '.join(self.parts)} {'is' if len(self.parts) == 1 else 'are'} unavailable."
