"""What a model's version has served."""

from datetime import date

from foldwise.schemas.base import Value
from foldwise.schemas.retraining import ColumnDrift


class Latency(Value):
    """The milliseconds that the service took for a request, from its body to its answer, to within a fifth."""

    median: float
    """Half of the requests took no longer."""
    p95: float
    """Nor did 95% of them take longer than this."""
    p99: float
    """Nor 99%."""


class Usage(Value):
    """A version's recent requests for predictions, and how their rows differ from its training table."""

    name: str
    """The model's name."""
    version: int
    """The version's number."""
    since: date
    """The first day that counts, in UTC."""
    requests: int
    """How many were answered with predictions."""
    rows: int
    """How many rows those had."""
    refused: int
    """How many requests had rows that it could not predict."""
    latency: Latency | None
    """Null without requests."""
    drift: list[ColumnDrift]
    """The columns that it reads, the most changed first. A request counts with at most 1,000 of its rows."""
