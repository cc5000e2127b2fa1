"""g as a skops file, which loads without running code from it."""

from copy import deepcopy
from pathlib import Path
from zipfile import ZIP_DEFLATED

import pandas as pd
import skops.io

from foldwise.errors import InvalidInput, shown
from foldwise.export.formats import further_trusted_types
from foldwise.export.readers.from_skops import TRUSTED
from foldwise.model.final import FinalModel

# g's imputers hold `pd.NA`, which skops saves with a state that it cannot restore. This is saved with none.
_STATELESS_NA = type("NAType", (), {"__module__": "pandas.api.typing"})()


def write_skops(g: FinalModel, path: Path) -> None:
    model = deepcopy(g.pipeline, {id(pd.NA): _STATELESS_NA})
    try:
        skops.io.dump(model, path, compression=ZIP_DEFLATED, compresslevel=1)
    except TypeError as error:
        raise InvalidInput("format", f"skops cannot hold this g: {error} Use joblib.") from None
    trusted = {*TRUSTED, *further_trusted_types(g)}
    if others := [name for name in skops.io.get_untrusted_types(file=path) if name not in trusted]:
        listed = ", ".join(shown(name, 100) for name in others)
        raise InvalidInput("format", f"g holds types that `skops` is not told to trust: {listed}. Use joblib.")
