"""Moved."""

from foldwise.schemas.results import BestSoFar

__all__ = ["BestSoFar"]
