"""The report's CPU time and size at 100,000 rows × 20 columns: `python -m benchmarks.report`."""

from typing import Any

import pandas as pd

from benchmarks.contest import cpu_seconds
from benchmarks.generated import generated
from foldwise.planning.job_data import JobData
from foldwise.planning.plan import plan_job
from foldwise.report.page import JobDetails, render_report
from foldwise.schemas.spec import Spec
from foldwise.search.run import run_search
from foldwise.tables import table_from_frame

_ALPHAS = {"from": 0.01, "to": 1e6, "count": 300, "log": True}
# The learners whose predictions cost most are slow to validate, and a holdout spares only that.
_HOLDOUT = {"scheme": "holdout", "size": 2000}
_JOBS: dict[str, tuple[int, dict[str, Any]]] = {
    "Ridge, 300 candidates": (0, {"candidates": [{"learner": "ridge", "alpha": _ALPHAS}]}),
    "LDA, 10 classes": (10, {"candidates": [{"learner": "lda"}]}),
    "Nearest neighbours": (0, {"candidates": [{"learner": "knn"}], "validation": _HOLDOUT}),
    "Boosting, 2 classes": (2, {"candidates": [{"learner": "hist_gradient_boosting"}], "validation": _HOLDOUT}),
}


def measure(classes: int, keys: dict[str, Any]) -> tuple[float, int]:
    frame = generated(100_000, 20)
    table = table_from_frame(frame.assign(y=pd.qcut(frame["y"], classes).astype(str)) if classes else frame)
    job_data = JobData(plan_job(Spec.model_validate({"target": "y", **keys}), table), table)
    conclusion, history = run_search(job_data)
    model = history.artifacts.load_model(conclusion.model)
    seconds, html = cpu_seconds(lambda: render_report(job_data, conclusion, history, model, JobDetails("generated")))
    return seconds, len(html.encode())


if __name__ == "__main__":
    print("| Job | CPU time | Size |\n| --- | ---: | ---: |")
    for name, job in _JOBS.items():
        seconds, size = measure(*job)
        print(f"| {name} | {seconds:.1f} s | {size / 1000:.0f} kB |", flush=True)
