"""Every solver. A candidate goes to the first that claims all its keys and takes it."""

from collections import defaultdict
from collections.abc import Hashable, Mapping

from foldwise.schemas.base import Params
from foldwise.solvers.backtest import RollingOrigins
from foldwise.solvers.base import Solver
from foldwise.solvers.constant import SharedConstant
from foldwise.solvers.kernels import SharedKernel
from foldwise.solvers.least_squares.lasso_path import LassoPath
from foldwise.solvers.least_squares.leave_one_out import SharedLeaveOneOut
from foldwise.solvers.least_squares.ridge_path import SharedLeastSquares
from foldwise.solvers.logistic.path import LogisticPath
from foldwise.solvers.logistic.sparse_path import SparseLogisticPath
from foldwise.solvers.neighbours import SharedNeighbours
from foldwise.solvers.refit import Refit
from foldwise.solvers.shape import JobShape
from foldwise.solvers.stages import Stages

SOLVERS: dict[str, Solver] = {
    solver.name: solver
    for solver in [
        RollingOrigins(),
        SharedConstant(),
        Stages(),
        SharedNeighbours(),
        SharedKernel(),
        SharedLeaveOneOut(),
        SharedLeastSquares(),
        LassoPath(),
        LogisticPath(),
        SparseLogisticPath(),
        Refit(),
    ]
}


def groups_of(candidates: Mapping[int, Params], shape: JobShape, share: bool = True) -> list[tuple[Solver, list[int]]]:
    """The candidates' indexes, in groups that share work."""
    waiting, groups = dict(candidates), []
    for solver in SOLVERS.values() if share else [SOLVERS[Refit.name]]:
        if solver.step_keys is not None and shape.kinds.identifying:
            continue  # It would learn every level from the table's codes, the rare identifiers too.
        if shape.kinds.monotone and not solver.keeps_monotone:
            continue
        by_group: dict[Hashable, list[int]] = defaultdict(list)
        for index, params in waiting.items():
            if solver.claims(params) and (group := solver.group(params, shape)) is not None:
                by_group[group].append(index)
        for indexes in by_group.values():
            if solver.worthwhile([waiting[index] for index in indexes], shape):
                groups.append((solver, indexes))
                for index in indexes:
                    del waiting[index]
    return groups
