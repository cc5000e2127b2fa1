"""AutoGluon's times on one table, as JSON. It runs under the peer's own Python, which has no Foldwise.

python autogluon_peer.py TRAIN TEST TARGET METRIC SECONDS ROWS MOST_SECONDS
"""

import json
import sys
import tempfile

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.auto.peers import autogluon
from benchmarks.predicting.timing import many_rows, one_row


def main(train, test, target, metric, seconds, rows, most_seconds):
    frame = pd.read_csv(test).drop(columns=target)
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        predict = autogluon(pd.read_csv(train), target, metric, float(seconds), 1, folder)
        predict.__self__.persist()  # Otherwise it loads its models from disk for every call.
        row = one_row(predict, [frame[at : at + 1] for at in range(min(len(frame), 50))])
        print(json.dumps([row, many_rows(predict, frame, int(rows), float(most_seconds))]))


if __name__ == "__main__":
    main(*sys.argv[1:])
