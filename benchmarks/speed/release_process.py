"""One side of `release.py`. It runs in a release's tree too, so it may import only what every release has."""

import pickle
import sys

from threadpoolctl import threadpool_limits

from benchmarks.contest import run_engine
from foldwise.tables import table_from_frame


def main() -> None:
    requests, answers, sys.stdout = sys.stdin.buffer, sys.stdout.buffer, sys.stderr
    while requests.peek(1):
        with threadpool_limits(1):
            if request := pickle.load(requests):
                frame, spec = request
                table = table_from_frame(frame)
                # Imports and compiling are not timed.
                run_engine(table_from_frame(frame.head(100)), {**spec, "validation": {"folds": 2}})
            outcome = run_engine(table, spec)
        pickle.dump((outcome.seconds, outcome.errors, outcome.best), answers)
        answers.flush()


if __name__ == "__main__":
    main()
