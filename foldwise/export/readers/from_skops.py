"""Needs pandas, skops and the card's version of scikit-learn. A file with any type but these is refused."""

from typing import Any

import skops.io

TRUSTED = [
    "numpy.dtype",
    "numpy.polynomial.legendre.legvander",
    "numpy.prod",
    "numpy.reshape",
    "numpy.take",
    "pandas.api.typing.NAType",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
]


def load_pipeline(path: str) -> Any:
    return skops.io.load(path, trusted=TRUSTED)


def load(path: str = "model.skops") -> Any:
    model = load_pipeline(path)

    def predict(frame: Any) -> tuple[Any, Any]:
        return model.predict(frame), model.predict_proba(frame) if hasattr(model, "predict_proba") else None

    return predict
