"""Signs in the data that validation will flatter a model. They only advise: none changes a result."""

from foldwise.advice.dependence import duplicate_rows, possible_groups, row_order
from foldwise.advice.leaks import target_leaks

__all__ = ["duplicate_rows", "possible_groups", "row_order", "target_leaks"]
