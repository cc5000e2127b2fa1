"""The README's examples, as written. tests/operations runs `make run`."""

import json
import re
import subprocess
from pathlib import Path

README = (Path(__file__).parents[1] / "README.md").read_text()


def test_the_curl_example_runs_as_written(service_url, tmp_path):
    (script,) = [block for block in re.findall(r"```sh\n(.*?)```", README, re.S) if "curl" in block]
    script = script.replace("http://127.0.0.1:8000", service_url)
    job = json.loads(subprocess.run(["bash", "-ec", script], cwd=tmp_path, capture_output=True, check=True).stdout)
    assert f"compare {job['result']['candidates']} candidates" in README
    assert job["result"]["e_out"]["low"] < job["result"]["best"]["e_cv"] < job["result"]["baseline"]
