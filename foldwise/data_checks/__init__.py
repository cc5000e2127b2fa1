"""Signs in the data that validation will flatter a model. They only advise: none changes a result."""

from foldwise.data_checks.dependence import duplicate_rows, possible_groups, row_order
from foldwise.data_checks.leaks import target_leaks

__all__ = ["duplicate_rows", "possible_groups", "row_order", "target_leaks"]
