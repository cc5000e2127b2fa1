"""Needs pandas. It is short enough to rewrite in any language."""

import json
from pathlib import Path
from typing import Any

import numpy as np


def text(cell: Any) -> str:
    return f"{cell:.0f}" if isinstance(cell, float) and cell % 1 == 0 else str(cell).strip()


def refuse_garbled(frame: Any, fragile: dict[str, Any]) -> None:
    """`pd.read_csv` reads the level `None` as missing, and the levels `250.1` and `250.10` as one number."""
    for name, known in fragile.items():
        cells = frame[name]
        is_lost = known["missing_share"] ** cells.isna().sum() < 1e-3 and not cells.isin(known["lost_levels"]).any()
        if is_lost or (known["has_equal_numbers"] and any(not isinstance(cell, str) for cell in cells.dropna())):
            raise ValueError(f"Read the column {name!r} with `dtype=str, keep_default_na=False`.")


def load(path: str = "model.json") -> Any:
    model = json.loads(Path(path).read_text(encoding="utf-8"))
    basis: Any = np.polynomial.Legendre.basis if model["basis"] == "legendre" else np.polynomial.Polynomial.basis

    def predict(frame: Any) -> tuple[Any, Any]:
        refuse_garbled(frame, model["fragile"])
        scaled = {}
        for number in model["numbers"]:
            values = frame[number["column"]].astype(float).to_numpy()
            values = np.where(np.isnan(values) | np.isin(values, number["missing"]), number["median"], values)
            scaled[number["column"]] = (values - number["center"]) / number["scale"]
        scores = np.tile(model["intercept"], (len(frame), 1))
        for term in model["terms"]:
            factors = [basis(factor["degree"])(scaled[factor["column"]]) for factor in term["factors"]]
            scores += np.outer(np.prod(factors, axis=0), term["weights"])
        # pandas holds some levels as booleans or numbers. `spellings` has the text of those.
        names = {indicator["column"] for indicator in model["indicators"]}
        texts = {name: frame[name].astype(object).map(text, na_action="ignore").fillna("") for name in names}
        for indicator in model["indicators"]:
            cells = texts[indicator["column"]]
            present = cells.isin(indicator["levels"] + indicator.get("spellings", []))
            present |= (cells == "") & indicator["missing"]
            scores += np.outer(present, indicator["weights"])

        if model["labels"] is None:
            return scores[:, 0], None
        if scores.shape[1] == 1:  # Two labels share one score, which is above 0 for the second.
            scores = np.column_stack([np.zeros(len(scores)), scores])
        predictions = np.array(model["labels"])[scores.argmax(axis=1)]
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return predictions, odds / odds.sum(axis=1, keepdims=True) if model["probabilities"] else None

    return predict
