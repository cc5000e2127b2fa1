"""Something that a caller should know, which did not stop the work."""

from foldwise.schemas.base import Value


class Notice(Value):
    """What was seen, why it matters and what to change."""

    code: str
    """A stable name for the kind of notice."""
    message: str
    """What was seen, why it matters and what to change."""
    column: str | None = None
    """The column that it concerns, if any."""
