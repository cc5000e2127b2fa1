"""Simulations of whether the reported errors are true: `python -m benchmarks.honesty --help`."""
