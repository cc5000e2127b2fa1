"""Whether an automatic job's model keeps `max_row_seconds`: python -m benchmarks.row_time FILE TARGET LIMIT...

A LIMIT is in seconds, or `none`. The measured time is the median CPU time of predicting each of the table's first 200
rows alone.
"""

import json
import sys
from statistics import median
from time import thread_time

import pandas as pd

import foldwise
from foldwise.planning.row_time import row_seconds


def main(file: str, target: str, *limits: str) -> None:
    frame = pd.read_csv(file)
    rows = json.loads(frame.drop(columns=target).head(200).to_json(orient="records"))
    print("| Limit, ms | Estimated | Measured | Members | Validation error |\n| ---: | ---: | ---: | ---: | ---: |")
    for limit in (None if each == "none" else float(each) for each in limits):
        found = foldwise.select(frame, target=target, effort="quick", max_row_seconds=limit)
        model, times = found._model, []
        model.warm()
        for row in rows:
            began = thread_time()
            model.predict_records([row])
            times.append(thread_time() - began)
        members = [member.params for member in model.recipe.members]
        seconds = limit, row_seconds(members, found._job_data.plan.shape), median(times)
        cells = ["none" if each is None else f"{1000 * each:.3g}" for each in seconds]
        print(
            "|",
            " | ".join([*cells, str(len(members)), f"{(found.result.ensemble or found.result.best).e_cv:.4g}"]),
            "|",
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
