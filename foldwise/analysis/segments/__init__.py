"""The final model's held-out errors by the values of a column."""
