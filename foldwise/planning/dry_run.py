"""What a job would do, without doing it."""

from foldwise.planning.feasibility import count_fits, passes
from foldwise.planning.job_data import JobData
from foldwise.planning.plan import Plan
from foldwise.schemas.base import Params, Value
from foldwise.schemas.notices import Notice
from foldwise.schemas.spec import Spec
from foldwise.solvers import groups_of
from foldwise.tables import Table

_LISTED_SPLITS = 1_000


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


def dry_run(plan: Plan, table: Table) -> DryRun:
    splits, shape, repeated = JobData(plan, table).splits, plan.shape, passes(plan.spec, plan.shape)
    groups = []
    for solver, indexes in groups_of(dict(enumerate(plan.candidates)), shape, plan.spec.solver == "auto"):
        cost = solver.cost([plan.candidates[index] for index in indexes], shape)
        seconds = (cost.setup + cost.per_split * shape.splits) * repeated
        groups.append(SolverGroup(solver=solver.name, candidates=indexes, seconds=float(f"{seconds:.2g}")))
    sizes = [
        SplitSize(train=splits.rows - size if shape.complement else len(splits.train(split)), validation=size)
        for split, size in enumerate(splits.sizes[:_LISTED_SPLITS].tolist())
    ]
    return DryRun(
        spec=plan.spec,
        candidates=plan.candidates,
        rows=shape.rows,
        split_count=shape.splits,
        splits=sizes,
        fits=len(plan.candidates) * shape.splits * repeated,
        separate_fits=count_fits(plan.candidates, plan.spec, shape),
        groups=groups,
        seconds=float(f"{sum(group.seconds for group in groups):.2g}"),
        notices=plan.notices,
    )
