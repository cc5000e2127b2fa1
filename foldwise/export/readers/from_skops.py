"""Needs the card's `requirements`. A file with any type but those listed here is refused.

The file holds the source of the model's own classes. That runs only if it has the hash below, so a file that was
changed since this card was made can run no code.
"""

import json
import re
from collections.abc import Sequence
from hashlib import sha256
from typing import Any
from zipfile import ZipFile

from foldwise.export.readers.carried_package import CarriedPackage

SOURCES = "foldwise-sources.json"
SOURCES_HASH = ""
TRUSTED = [
    "builtins.object",
    "catboost.core.CatBoostClassifier",
    "catboost.core.CatBoostRegressor",
    "collections.OrderedDict",
    "functools.partial",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "lightgbm.sklearn.LGBMRegressor",
    "numpy.dtype",
    "scipy.sparse._csr.csr_matrix",
    "sklearn._loss._loss.CyHalfGammaLoss",
    "sklearn._loss._loss.CyHalfPoissonLoss",
    "sklearn._loss._loss.CyHalfTweedieLoss",
    "sklearn._loss.link.Interval",
    "sklearn._loss.link.LogLink",
    "sklearn._loss.loss.HalfGammaLoss",
    "sklearn._loss.loss.HalfPoissonLoss",
    "sklearn._loss.loss.HalfTweedieLoss",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
    "sklearn.utils.validation.check_array",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
    "xgboost.sklearn.XGBRegressor",
]


def load_pipeline(path: str, trusted: Sequence[str] = (), sources: dict[str, str] | None = None) -> Any:
    """The file's Pipeline. Given `sources`, it runs those in place of the file's."""
    import skops.io  # It takes a second to import.

    with ZipFile(path) as archive:
        carried = archive.read(SOURCES) if SOURCES in archive.namelist() else b"{}"
    digest, named = sha256(carried).hexdigest(), skops.io.get_untrusted_types(file=path)
    own = [name for name in named if re.fullmatch(rf"foldwise_{digest[:12]}(\.\w+)+", name)]
    if own and sources is None and digest != SOURCES_HASH:
        raise TypeError(f"{path} holds other code than this card's model. Download both again.")
    package = CarriedPackage(f"foldwise_{digest[:12]}", sources or json.loads(carried))
    own = [name for name in own if package.defines(name)]
    return skops.io.load(path, trusted=[*TRUSTED, *trusted, *own])


def load(path: str = "model.skops", trusted: Sequence[str] = ()) -> Any:
    model = load_pipeline(path, trusted)

    def predict(frame: Any) -> tuple[Any, Any]:
        return model.predict(frame), model.predict_proba(frame) if hasattr(model, "predict_proba") else None

    return predict
