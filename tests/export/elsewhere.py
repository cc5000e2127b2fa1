"""Running a model card's snippets in another interpreter, in which Foldwise cannot be imported."""

import json
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np

_PROGRAM = """
import json, os, pathlib, sys, warnings

sys.path += sys.argv[1:]
sys.modules["foldwise"] = None
warnings.simplefilter("error")
import pandas as pd

answers = {}
for path in sorted(pathlib.Path.cwd().glob("*/*.py")):
    os.chdir(path.parent)
    names = {"__name__": "__main__", "print": id}
    exec(path.read_text(encoding="utf-8"), names)
    parts = (names["predictions"], names["probabilities"])
    answers.setdefault(path.parent.name, {})[path.stem] = [part if part is None else part.tolist() for part in parts]
print(json.dumps(answers))
"""


def run_snippets(folder):
    """Each subfolder has table.parquet, and model.FORMAT with FORMAT.py. Gives {subfolder: {format: answer}}."""
    libraries = {sysconfig.get_path("purelib"), str(Path(np.__file__).parents[1])}
    command = [sys.executable, "-I", "-S", "-c", _PROGRAM, *libraries]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def assert_same(answer, predictions, probabilities, tolerance=1e-9):
    """XGBoost adds in single precision, and needs a greater `tolerance`."""
    found, found_probabilities = answer
    if isinstance(predictions[0], float):
        np.testing.assert_allclose(found, predictions, rtol=tolerance, atol=tolerance * np.std(predictions))
    else:
        assert found == predictions
    assert (found_probabilities is None) == (probabilities is None)
    if probabilities is not None:
        np.testing.assert_allclose(found_probabilities, probabilities, rtol=0, atol=tolerance)
