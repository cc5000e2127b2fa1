"""The README's examples, as written. tests/operations runs `make run`."""

import json
import subprocess

import joblib
import pandas as pd
import pytest

from tests.manual.pages import examples, run_examples


def test_curl_and_python_find_the_same_model(service_url):
    (script,) = [block for block in examples("README", "sh") if "curl" in block]
    script = script.replace("http://127.0.0.1:8000", service_url)
    job = json.loads(subprocess.run(["bash", "-ec", script], capture_output=True, check=True).stdout)
    assert job["result"]["e_out"]["high"] < job["result"]["baseline"]

    made = run_examples("README")
    assert made["selection"].result.e_out.estimate == pytest.approx(job["result"]["e_out"]["estimate"])
    exported = joblib.load("model.joblib").predict(pd.read_csv("rentals.csv"))
    assert exported == pytest.approx(made["predictions"].prediction.to_numpy())
