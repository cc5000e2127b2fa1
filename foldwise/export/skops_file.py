"""g as a skops file, which loads without running code from it."""

from pathlib import Path
from zipfile import ZIP_DEFLATED

import skops.io
from pandas.api.typing import NAType
from sklearn.pipeline import Pipeline
from skops.io._utils import _get_state


def write_skops(model: Pipeline, path: Path) -> None:
    skops.io.dump(model, path, compression=ZIP_DEFLATED, compresslevel=1)


def _stateless(value: object, context: object) -> dict[str, str]:
    """g's imputer holds `pd.NA`. skops would save it with a state that it cannot take back; with none, it loads."""
    return {"__class__": NAType.__name__, "__module__": "pandas.api.typing", "__loader__": "ObjectNode"}


_get_state.register(NAType, _stateless)
