"""Ways to get held-out predictions: the plain refit, and those that share work without changing an answer."""

from foldwise.solvers.base import Cost, OnFit, Solver, SolverContext
from foldwise.solvers.registry import SOLVERS, groups_of
from foldwise.solvers.shape import JobShape
from foldwise.solvers.solving import Solved, solve

__all__ = ["SOLVERS", "Cost", "JobShape", "OnFit", "Solved", "Solver", "SolverContext", "groups_of", "solve"]
