"""Speed and memory beside a peer, and the simulations behind the statistics. Run `python -m benchmarks --help`."""
