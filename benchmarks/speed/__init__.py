"""The benchmarks that `python -m benchmarks` runs, and their peers."""
