"""Predictions over HTTP: which model a request means, its answer, and the counts of what was served."""
