"""What a job would do, without doing it."""

from foldwise.planning.data_notices import data_notices
from foldwise.planning.effort import work_allowed
from foldwise.planning.feasibility import count_fits, passes
from foldwise.planning.job_data import JobData
from foldwise.planning.plan import Plan
from foldwise.planning.trials import count_trials
from foldwise.schemas.api import DryRun, SolverGroup, SplitSize
from foldwise.solvers import groups_of
from foldwise.tables import Table

_LISTED_SPLITS = 1_000


def dry_run(plan: Plan, table: Table) -> DryRun:
    job_data = JobData(plan, table)
    splits, shape, repeated = job_data.splits, plan.shape, passes(plan.spec, plan.shape)
    groups = []
    for solver, indexes in groups_of(dict(enumerate(plan.candidates)), shape, plan.spec.solver == "auto"):
        cost = solver.cost([plan.candidates[index] for index in indexes], shape)
        seconds = (cost.setup + cost.per_split * shape.splits) * repeated
        groups.append(SolverGroup(solver=solver.name, candidates=indexes, seconds=float(f"{seconds:.2g}")))
    sizes = [
        SplitSize(train=splits.rows - size if shape.complement else len(splits.train(split)), validation=size)
        for split, size in enumerate(splits.sizes[:_LISTED_SPLITS].tolist())
    ]
    seconds = sum(group.seconds for group in groups)
    if plan.spec.auto:
        seconds = plan.spec.time_budget or max(
            seconds, repeated * work_allowed(plan.spec, shape.rows, len(plan.features))
        )
    return DryRun(
        spec=plan.spec,
        candidates=plan.candidates,
        rows=shape.rows,
        split_count=shape.splits,
        splits=sizes,
        fits=(len(plan.candidates) + count_trials(plan.spec)) * shape.splits * repeated,
        separate_fits=count_fits(plan.candidates, plan.spec, shape),
        groups=groups,
        seconds=float(f"{seconds:.2g}"),
        notices=[*plan.notices, *data_notices(job_data)],
    )
