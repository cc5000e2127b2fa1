"""CPU times of predictions. Foldwise's Python and the peer's both import this file."""

import statistics
import time

_CALLS, _SECONDS_OF_CALLS = 200, 1.0


def one_row(predict, rows):
    """The median seconds of a call, over different rows, once a first call has warmed the model."""
    predict(rows[0])
    seconds = []
    while len(seconds) < 5 or (len(seconds) < _CALLS and sum(seconds) < _SECONDS_OF_CALLS):
        start = time.process_time()
        predict(rows[len(seconds) % len(rows)])
        seconds.append(time.process_time() - start)
    return statistics.median(seconds)


def many_rows(predict, frame, count, most_seconds, prepare=lambda frame: frame):
    """The seconds for `count` rows, and whether they were scaled up from as many as fit in `most_seconds`."""

    def seconds(rows):
        given = prepare(frame.sample(rows, replace=True, random_state=0).reset_index(drop=True))
        start = time.process_time()
        predict(given)
        return time.process_time() - start

    few = min(count, 1000)
    seconds(few)
    rows = min(count, max(few, int(most_seconds * few / max(seconds(few), 1e-6))))
    return seconds(rows) * count / rows, rows < count
