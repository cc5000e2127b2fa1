"""k nearest neighbours: one search for every k."""

from foldwise.solvers.neighbours.search import SharedNeighbours, voted

__all__ = ["SharedNeighbours", "voted"]
