"""The source that a joblib or skops file carries, so that it loads without Foldwise, on any version of Python."""

import json
import re
from functools import cache
from hashlib import sha256
from pathlib import Path

# The light client has a copy of this file and of these modules, under a package of another name.
_ROOT = Path(__file__).parents[1]
CARRIED = (
    "errors.py",
    "caller_input/name_matching.py",
    "decisions/calibration_maps.py",
    "learners/own_estimators.py",
    "learners/networks/periodic/*.py",
    "model/parts/*.py",
    "preprocessing/transformers/*.py",
)


@cache
def carried_sources() -> dict[str, str]:
    """Each module's code by its path, such as `model/parts/inputs`."""
    files = sorted(file for pattern in CARRIED for file in _ROOT.glob(pattern))
    return {
        file.relative_to(_ROOT).with_suffix("").as_posix(): re.sub(
            r"\bfrom foldwise_client\._shared\.", "from " + "foldwise.", file.read_text(encoding="utf-8")
        )
        for file in files
    }


def carried_json() -> bytes:
    return json.dumps(carried_sources()).encode()


@cache
def carried_hash() -> str:
    return sha256(carried_json()).hexdigest()


def carried_name() -> str:
    """The package's name. Files of two releases can be loaded side by side, since their packages' names differ."""
    return f"foldwise_{carried_hash()[:12]}"
