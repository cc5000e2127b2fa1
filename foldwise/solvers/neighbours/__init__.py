"""k nearest neighbours: one search for every k."""

from foldwise.solvers.neighbours.search import SharedNeighbours, own_row_predictions

__all__ = ["SharedNeighbours", "own_row_predictions"]
