"""A pool of one process that takes only short units, for the time when every other is in a long one.

The supervisor starts it as `python -m foldwise.worker.spare SLOTS 1`. It polls, and so needs no broker.
"""

import multiprocessing
import time

from .pool import take_over_from_supervisor

# By its estimate. The supervisor takes back a unit that proves long.
SHORT_UNIT_SECONDS = 2
_POLL_SECONDS = 0.1


def _work() -> None:
    from . import child

    child.set_up_logging()
    while True:
        child.work(SHORT_UNIT_SECONDS)
        time.sleep(_POLL_SECONDS)


def main() -> None:
    take_over_from_supervisor()
    while True:
        (process := multiprocessing.get_context("spawn").Process(target=_work)).start()
        process.join()


if __name__ == "__main__":
    main()
