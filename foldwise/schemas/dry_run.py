"""What a job would do."""

from foldwise.schemas.base import Params, Value
from foldwise.schemas.notices import Notice
from foldwise.schemas.spec import Spec


class SplitSize(Value):
    """How many rows a split has on each side."""

    train: int
    """Rows that are fitted to."""
    validation: int
    """Rows that are held out."""


class SolverGroup(Value):
    """Candidates that share work."""

    solver: str
    """The way that their fits would be computed."""
    candidates: list[int]
    """Their indexes."""
    seconds: float
    """A rough time for them on one worker."""


class DryRun(Value):
    """A job's plan. Nothing is stored."""

    spec: Spec
    """With every default filled in."""
    candidates: list[Params]
    """Each candidate's keys, by index."""
    rows: int
    """How many rows the job would use."""
    split_count: int
    """How many splits it would have."""
    splits: list[SplitSize]
    """The sizes of the first 1,000 of them."""
    fits: int
    """Candidates × splits: the fits that a plain search would make."""
    separate_fits: int
    """The fits that are left when solvers share their work."""
    groups: list[SolverGroup]
    """Which solver would serve which candidates."""
    seconds: float
    """A rough time for the selection on one worker; expect it to be off by a factor of two or three."""
    notices: list[Notice]
    """What is already known to deserve attention."""
