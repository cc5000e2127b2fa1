"""Rows for a model that exists already. Their cells are read as text, and typed as the training table's were."""
