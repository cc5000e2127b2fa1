"""Signs in the data that validation will flatter a model."""

from foldwise.data_checks.dependence import duplicate_rows, possible_groups, row_order
from foldwise.data_checks.ids import possible_ids
from foldwise.data_checks.leaks import target_leaks

__all__ = ["duplicate_rows", "possible_groups", "possible_ids", "row_order", "target_leaks"]
