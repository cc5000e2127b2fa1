"""Needs skops and the card's `requirements`. A file with any type but these is refused."""

from collections.abc import Sequence
from typing import Any

TRUSTED = [
    "builtins.object",
    "catboost.core.CatBoostClassifier",
    "catboost.core.CatBoostRegressor",
    "collections.OrderedDict",
    "functools.partial",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "lightgbm.sklearn.LGBMRegressor",
    "numpy.asarray",
    "numpy.clip",
    "numpy.datetime_as_string",
    "numpy.dtype",
    "numpy.interp",
    "numpy.polynomial.legendre.legvander",
    "numpy.prod",
    "numpy.reshape",
    "numpy.strings.lower",
    "numpy.strings.partition",
    "numpy.strings.replace",
    "numpy.strings.rpartition",
    "numpy.strings.strip",
    "numpy.strings.translate",
    "numpy.take",
    "pandas.DataFrame",
    "pandas.Series",
    "pandas.api.typing.NAType",
    "pandas.to_datetime",
    "pandas.to_numeric",
    "scipy._lib.array_api_compat.numpy._aliases.asarray",
    "scipy.interpolate._bsplines.BSpline",
    "scipy.sparse._csr.csr_matrix",
    "sklearn._loss._loss.CyHalfGammaLoss",
    "sklearn._loss._loss.CyHalfPoissonLoss",
    "sklearn._loss._loss.CyHalfTweedieLoss",
    "sklearn._loss.link.Interval",
    "sklearn._loss.link.LogLink",
    "sklearn._loss.loss.HalfGammaLoss",
    "sklearn._loss.loss.HalfPoissonLoss",
    "sklearn._loss.loss.HalfTweedieLoss",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.feature_selection._univariate_selection.f_classif",
    "sklearn.feature_selection._univariate_selection.f_regression",
    "sklearn.model_selection._split.KFold",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
    "sklearn.utils.validation.check_array",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
    "xgboost.sklearn.XGBRegressor",
]


def load_pipeline(path: str, trusted: Sequence[str] = ()) -> Any:
    import skops.io  # It takes a second to import.

    return skops.io.load(path, trusted=[*TRUSTED, *trusted])


def load(path: str = "model.skops", trusted: Sequence[str] = ()) -> Any:
    model = load_pipeline(path, trusted)

    def predict(frame: Any) -> tuple[Any, Any]:
        return model.predict(frame), model.predict_proba(frame) if hasattr(model, "predict_proba") else None

    return predict
