"""`foldwise api` and `foldwise worker` as real programs, on both stacks."""

import io

import httpx
import joblib
import numpy as np
import pytest

from tests.app.calls import body, get_job, items, submit, succeed, table
from tests.services import STACKS, eventually, pool_children, run_foldwise, stack

FORESTS = {
    "target": "y",
    "validation": {"folds": 6},
    "candidates": [{"learner": "random_forest", "n_estimators": 60, "min_samples_leaf": [2, 8]}, {"learner": "ridge"}],
}
FRAME = table(200, seed=1)


def findings(http, job):
    candidates = items(http, f"/v1/jobs/{job['id']}/candidates")
    return job["result"], [body(http.get(f"/v1/jobs/{job['id']}/candidates/{each['index']}")) for each in candidates]


@pytest.fixture(scope="module")
def undisturbed(service_url):
    with httpx.Client(base_url=service_url, timeout=90) as http:
        return findings(http, succeed(http, FORESTS, FRAME))


@pytest.mark.parametrize("kind", STACKS)
def test_a_worker_killed_in_mid_job_is_replaced_and_the_result_is_unchanged(kind, tmp_path, undisturbed):
    with (
        stack(kind, tmp_path, lease_seconds=3, auth="keys") as running,
        httpx.Client(base_url=running.url, timeout=90) as http,
    ):
        key = run_foldwise("keys", "create", "--if-none", env=running.env).stdout.strip()
        http.headers["Authorization"] = f"Bearer {key}"
        (worker,) = running.workers
        job = submit(http, FORESTS, FRAME)
        eventually(lambda: get_job(http, job)["progress"]["done"] >= 1)
        pool_children(worker)[0].kill()
        eventually(lambda: get_job(http, job)["progress"]["done"] >= 3)
        worker.kill()
        interrupted = get_job(http, job)
        assert interrupted["status"] == "running"

        worker.start()
        job = get_job(http, job, wait=60)
        assert job["status"] == "succeeded"
        assert findings(http, job) == undisturbed
        g = joblib.load(io.BytesIO(http.get(f"/v1/jobs/{job['id']}/model").content))
        served = body(http.post(f"/v1/jobs/{job['id']}/predictions", json={"rows": FRAME.to_dict("records")}))
        np.testing.assert_allclose(served["predictions"], g.predict(FRAME), rtol=1e-12)
        assert "2" in run_foldwise("worker-health", env=running.env).stdout
