"""Out-of-fold predictions of a class: the confusion matrix, ROC and calibration."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from sklearn.metrics import auc, roc_curve

from foldwise.numerics.arrays import Floats, Ints
from foldwise.planning.plan import Plan
from foldwise.schemas.base import label_text
from foldwise.schemas.report import CalibrationBin, ClassRow, Confusion, HeldOutClasses, Points, RocCurve

_MOST_IN_MATRIX = 12
_MOST_CURVES = 30
_MOST_CONFUSIONS = 7


def held_out_classes(plan: Plan, table: pa.Table) -> HeldOutClasses:
    """From a `held_out_table` that has each row once."""
    known = plan.labels or []
    labels, classes = [label_text(label) for label in known], len(known)
    actual, predicted = (
        pc.index_in(table[name], pa.array(known)).to_numpy().astype(np.intp) for name in ("actual", "predicted")
    )
    kind = "probability" if f"probability:{labels[0]}" in table.column_names else "score"
    scores = {
        code: table[f"{kind}:{labels[code]}"].to_numpy()
        for code, label in enumerate(known)
        if classes > 2 or label == plan.spec.positive_label
    }
    positive = next(iter(scores)) if classes == 2 else None
    matrix = np.bincount(actual * classes + predicted, minlength=classes**2).reshape(classes, classes)
    if kind == "score":
        calibration = []
    elif positive is None:
        calibration = _calibration(np.max(list(scores.values()), axis=0), actual == predicted)
    else:
        calibration = _calibration(scores[positive], actual == positive)
    return HeldOutClasses(
        labels=labels,
        right=matrix.trace(),
        matrix=matrix.tolist() if classes <= _MOST_IN_MATRIX else None,
        confusions=_confusions(labels, matrix),
        by_class=_by_class(labels, matrix),
        roc=_roc(labels, actual, scores),
        calibration=calibration,
        positive=None if positive is None else labels[positive],
    )


def _by_class(labels: list[str], matrix: Ints) -> list[ClassRow]:
    found = [
        ClassRow(
            label=label,
            rows=rows,
            mistakes=rows - right,
            recall=right / rows if rows else None,
            precision=right / named if named else None,
        )
        for label, right, rows, named in zip(labels, matrix.diagonal(), matrix.sum(1), matrix.sum(0), strict=True)
    ]
    return sorted(found, key=lambda each: (-each.mistakes, -each.rows))


def _confusions(labels: list[str], matrix: Ints) -> list[Confusion]:
    wrong = matrix - np.diag(matrix.diagonal())
    commonest = np.argsort(-wrong, axis=None, kind="stable")[: min(_MOST_CONFUSIONS, np.count_nonzero(wrong))]
    return [
        Confusion(actual=labels[actual], predicted=labels[predicted], rows=wrong[actual, predicted])
        for actual, predicted in zip(*np.unravel_index(commonest, wrong.shape), strict=True)
    ]


def _roc(labels: list[str], actual: Ints, scores: dict[int, Floats]) -> list[RocCurve]:
    sizes, curves = np.bincount(actual, minlength=len(labels)), []
    rankable = [code for code in scores if 0 < sizes[code] < len(actual)]
    for code in sorted(rankable, key=lambda code: -sizes[code])[:_MOST_CURVES]:
        false, true, _ = roc_curve(actual == code, scores[code])
        # Evenly spaced along the curve, which keeps its corners to within a pixel.
        kept = np.unique(np.searchsorted(false + true, np.linspace(0, 2, 500)).clip(max=len(true) - 1))
        points = Points(x=false[kept].tolist(), y=true[kept].tolist())
        curves.append(RocCurve(label=labels[code], auc=auc(false, true), points=points))
    return sorted(curves, key=lambda curve: curve.auc)


def _calibration(stated: Floats, happened: NDArray[np.bool_]) -> list[CalibrationBin]:
    bins = np.unique(np.minimum(stated * 10, 9).astype(int), return_inverse=True)[1]
    rows = np.bincount(bins)
    means, shares = np.bincount(bins, stated) / rows, np.bincount(bins, happened) / rows
    # Wilson's 95% interval, so that a bin of three rows does not pass for a flaw.
    weight = 1.96**2 / rows
    centres = (shares + weight / 2) / (1 + weight)
    halves = np.sqrt(weight * shares * (1 - shares) + weight**2 / 4) / (1 + weight)
    return [
        CalibrationBin(stated=mean, observed=share, low=centre - half, high=centre + half)
        for mean, share, centre, half in zip(means, shares, centres, halves, strict=True)
    ]
