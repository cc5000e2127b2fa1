"""The formats of g, and which candidates each can hold."""

from importlib.resources import files

from foldwise.schemas.base import Params
from foldwise.schemas.model_card import MODEL_FORMATS, ModelFormat

# These are fitted by Foldwise's own optimisers, and a stock estimator only carries their weights.
CARRIED = ("linear_regression", "logistic_regression", "pla", "pocket", "ridge", "lasso", "elastic_net")
_LINEAR = (*CARRIED, "lda")


def obstacle(format: ModelFormat, params: Params) -> str | None:
    """Why a format is not offered for a candidate."""
    learner = params["learner"]
    if format == "json" and learner not in _LINEAR:
        return f"`json` holds the weights of a linear model ({', '.join(_LINEAR)}), and g is `{learner}`."
    if format == "onnx" and learner == "knn":
        euclidean = params.get("metric", "minkowski") in ("minkowski", "euclidean") and params.get("p", 2) == 2
        if not euclidean or params.get("weights", "uniform") != "uniform":
            return "`onnx` holds `knn` only with uniform weights and the Euclidean distance."
    return None


def offered(params: Params) -> list[ModelFormat]:
    return [format for format in MODEL_FORMATS if obstacle(format, params) is None]


def snippet(format: ModelFormat) -> str:
    """A program that loads `model.FORMAT`, and predicts for the typed table."""
    reader = files("foldwise.export.readers").joinpath(f"from_{format}.py").read_text(encoding="utf-8")
    return (
        f"{reader}\n\n"
        'if __name__ == "__main__":\n'
        "    import pandas as pd\n\n"
        '    predictions, probabilities = load()(pd.read_parquet("table.parquet"))\n'
        "    print(predictions)\n"
    )
