"""Schemathesis, on our own OpenAPI document and our own app. `GENERATED_REQUESTS=200` searches further."""

import os

import schemathesis
from foldwise.worker.slots import Slot
from foldwise.worker.units import drain
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from tests.app.calls import problem, submit

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
EXAMPLES = int(os.environ.get("GENERATED_REQUESTS", 5))
SEEDED = settings(
    max_examples=EXAMPLES,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)


def aim_at(case, job):
    """Random IDs and column names would never get past a 404 or the first 422."""
    real = {"job_id": job["id"], "dataset_id": job["dataset_id"], "index": 0, "target": "y", "wait": 0}
    for part in (case.path_parameters, case.query, case.body):
        if isinstance(part, dict):
            part.update({name: value for name, value in real.items() if name in part})


def test_no_request_gets_a_500_or_an_undeclared_answer(make_api, tmp_path):
    api = make_api()
    job = submit(api)
    drain(api.app.state.store, Slot(tmp_path))
    # The first request sets a worker to measure them, and no worker runs later.
    problem(api.get(f"/v1/jobs/{job['id']}/reasons", params={"wait": 0}), 503)
    drain(api.app.state.store, Slot(tmp_path))
    schema = schemathesis.openapi.from_asgi("/openapi.json", api.app)
    operations = sorted((each.ok() for each in schema.get_all_operations()), key=lambda each: each.method == "delete")
    succeeded = set()

    @SEEDED
    @given(st.data())
    def exercise(operation, mode, data):
        case = data.draw(operation.as_strategy(generation_mode=mode))
        if data.draw(st.integers(0, 3)) < 3:
            aim_at(case, job)
        if isinstance(case.query, dict):
            case.query.pop("wait", None)
        if case.call_and_validate(checks=CHECKS, timeout=300).status_code < 300:
            succeeded.add(operation.label)

    for operation in operations:
        # With no worker, it rightly answers 503.
        if operation.path != "/readyz":
            exercise(operation, GenerationMode.POSITIVE)
            if operation.path_parameters or operation.query or operation.body:
                exercise(operation, GenerationMode.NEGATIVE)
    assert len(succeeded) > 20, succeeded
