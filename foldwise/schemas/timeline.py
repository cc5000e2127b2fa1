"""How a job's best error fell while it ran."""

from foldwise.schemas.base import Value


class BestSoFar(Value):
    """A moment at which a candidate finished with a lower validation error than any before it."""

    seconds: float
    """Since the job started."""
    index: int
    """The candidate."""
    e_cv: float
    """Its validation error. It is the lowest of those so far, so it flatters: report `e_out`."""
    finished: int
    """How many candidates had finished by then."""
