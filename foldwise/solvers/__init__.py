"""Ways to get held-out predictions: the plain refit, and those that share work without changing an answer."""

from foldwise.solvers.base import Cost, OnFit, Scope, Shape, Solver
from foldwise.solvers.registry import SOLVERS, groups_of
from foldwise.solvers.solving import Solved, solve

__all__ = ["SOLVERS", "Cost", "OnFit", "Scope", "Shape", "Solved", "Solver", "groups_of", "solve"]
