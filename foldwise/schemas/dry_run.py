"""Moved."""

from foldwise.schemas.api import DryRun, SolverGroup, SplitSize

__all__ = ["DryRun", "SolverGroup", "SplitSize"]
