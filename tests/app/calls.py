"""Generated tables, and the calls that most tests of the service begin with."""

import itertools
import json

import numpy as np
import pandas as pd

RIDGE = {"target": "y", "validation": {"folds": 5}, "candidates": [{"learner": "ridge", "alpha": [0.1, 10, 1000]}]}
# Minutes of work, in units of seconds each.
ENDLESS = {
    "target": "y",
    "validation": {"folds": 10, "repeats": 5},
    "candidates": [{"learner": "random_forest", "n_estimators": 2000, "min_samples_leaf": [1, 2]}],
}
_seeds = itertools.count(7_000)


def table(rows=100, seed=None) -> pd.DataFrame:
    """Without a seed, content that no other test has used."""
    random = np.random.default_rng(next(_seeds) if seed is None else seed)
    frame = pd.DataFrame({"a": random.normal(size=rows), "b": random.normal(size=rows)})
    frame["kind"] = random.choice(["red", "green", "blue"], rows)
    return frame.assign(y=2 * frame.a - frame.b + (frame.kind == "red") + random.normal(size=rows))


def as_file(frame, name="table.csv"):
    return {"file": (name, frame.to_csv(index=False).encode())}


def body(reply, status=200):
    assert reply.status_code == status, reply.text
    return reply.json()


def problem(reply, status):
    found = body(reply, status)
    assert reply.headers["content-type"] == "application/problem+json"
    assert (found["status"], found["request_id"]) == (status, reply.headers["x-request-id"])
    return found


def upload(http, frame=None, **form):
    return body(http.post("/v1/datasets", files=as_file(table() if frame is None else frame), data=form), 201)


def submit(http, spec=RIDGE, frame=None, wait=0):
    files = as_file(table() if frame is None else frame)
    return body(http.post("/v1/jobs/upload", files=files, data={"spec": json.dumps(spec)}, params={"wait": wait}), 202)


def get_job(http, job, wait=0):
    return body(http.get(f"/v1/jobs/{job['id']}", params={"wait": wait}))


def succeed(http, spec=RIDGE, frame=None):
    job = submit(http, spec, frame, wait=60)
    assert job["status"] == "succeeded", job
    return job


def items(http, path, **params):
    """Every item of a list, page by page."""
    page = body(http.get(path, params=params))
    return page["items"] + (
        items(http, path, **params | {"cursor": page["next_cursor"]}) if page["next_cursor"] else []
    )
