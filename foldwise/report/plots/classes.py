"""Held-out predictions of a class: the confusion matrix, ROC and calibration."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from sklearn.metrics import auc, roc_curve

from foldwise.arrays import Floats, Ints
from foldwise.report.canvas import (
    BLUE,
    FAINT,
    INK,
    MUTED,
    SERIES,
    WIDTH,
    Canvas,
    Key,
    Plot,
    drawing,
    drawing_rows,
    number_ticks,
    shortened,
    text_width,
    tick,
)
from foldwise.report.formatting import counted, percent, quoted

_MOST_IN_MATRIX = 12
_MOST_CURVES = 30
_SHADES = LinearSegmentedColormap.from_list("shades", ["#f4f7fb", BLUE])


@dataclass(frozen=True)
class ClassRow:
    """How one class fared."""

    label: str
    rows: int
    recall: float | None
    precision: float | None


@dataclass(frozen=True)
class Classified:
    """Each held-out row once. Classes are places in `labels`."""

    labels: list[str]
    actual: Ints
    predicted: Ints
    scores: dict[int, Floats]
    """Higher where that class is likelier. Of two classes, only the positive one."""
    are_probabilities: bool

    @cached_property
    def confusion(self) -> Ints:
        """[actual, predicted]"""
        classes = len(self.labels)
        return np.bincount(self.actual * classes + self.predicted, minlength=classes**2).reshape(classes, classes)

    def by_class(self) -> list[ClassRow]:
        sums = zip(self.labels, self.confusion.diagonal(), self.confusion.sum(1), self.confusion.sum(0), strict=True)
        return [
            ClassRow(label, int(rows), right / rows if rows else None, right / named if named else None)
            for label, right, rows, named in sums
        ]


def class_plots(held: Classified) -> list[Plot]:
    """Those that these predictions allow."""
    plots = [_matrix(held) if len(held.labels) <= _MOST_IN_MATRIX else _confusions(held), _roc(held)]
    return [plot for plot in [*plots, _calibration(held) if held.are_probabilities else None] if plot]


def _matrix(held: Classified) -> Plot:
    counts, classes = held.confusion, len(held.labels)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    names = [shortened(label, 18) for label in held.labels]
    if len(set(names)) < classes:
        names = [f"{place}. {shortened(label, 15)}" for place, label in enumerate(held.labels, 1)]
    room = 6.6 * max(map(text_width, names))
    slanted = room > (WIDTH - 60 - room) / classes
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    below = 0.7 * room * slanted
    with drawing("Confusion matrix", 300 + below, left=34 + room, bottom=46 + below) as canvas:
        axes, centres = canvas.axes, np.arange(classes) + 0.5
        axes.pcolormesh(shares, cmap=_SHADES, vmin=0, vmax=1, edgecolors="white", lw=1.5)
        for actual, predicted in np.argwhere(counts if classes > 4 else np.ones_like(counts)):
            count = int(counts[actual, predicted])
            text = f"{count:,}" if classes <= 5 or count < 1000 else f"{tick(round(count / 1000))}k"
            colour = "white" if shares[actual, predicted] > 0.65 else INK
            size = 15 if classes <= 3 else 12 if classes <= 8 else 10
            axes.text(predicted + 0.5, actual + 0.5, text, color=colour, size=size, ha="center", va="center")
        axes.set_yticks(centres, [canvas.label(name) for name in names])
        axes.set_xticks(centres, [canvas.label(name) for name in names], **slant)
        axes.invert_yaxis()
        axes.grid(visible=False)
        axes.spines[:].set_visible(False)
        canvas.name_axes("Predicted", "Actual")
        return canvas.finish(f"{_rightness(held)} The shade is a cell's share of its row.")


def _confusions(held: Classified) -> Plot | None:
    wrong = held.confusion * (1 - np.eye(len(held.labels), dtype=int))
    commonest = np.argsort(-wrong, axis=None, kind="stable")[: min(7, np.count_nonzero(wrong))]
    if not len(commonest):
        return None
    pairs, counts = np.column_stack(np.unravel_index(commonest, wrong.shape)), wrong.ravel()[commonest]
    with drawing_rows("The commonest confusions", len(pairs)) as canvas:
        canvas.axes.barh(range(len(pairs)), counts, height=0.3, color=BLUE)
        names = [" taken for ".join(shortened(held.labels[code], 20) for code in pair) for pair in pairs]
        canvas.name_rows(names, [f"{count:,}" for count in counts])
        canvas.name_axes("Rows")
        number_ticks(canvas.axes.xaxis, whole=True)
        return canvas.finish(f"{_rightness(held)} A matrix of {len(held.labels):,} classes would be too fine to read.")


def _rightness(held: Classified) -> str:
    right, rows = int(held.confusion.trace()), len(held.actual)
    return f"Right on {right:,} of {counted(rows, 'row')} ({percent(right / rows)})."


def _roc(held: Classified) -> Plot | None:
    sizes = held.confusion.sum(axis=1)
    rankable = [code for code in held.scores if 0 < sizes[code] < len(held.actual)]
    curves = []
    for code in sorted(rankable, key=lambda code: -sizes[code])[:_MOST_CURVES]:
        false, true, _ = roc_curve(held.actual == code, held.scores[code])
        # Evenly spaced along the curve, which keeps its corners to within a pixel.
        kept = np.unique(np.searchsorted(false + true, np.linspace(0, 2, 500)).clip(max=len(true) - 1))
        curves.append((float(auc(false, true)), held.labels[code], false[kept], true[kept]))
    if not curves:
        return None
    curves.sort(key=lambda curve: curve[0])
    named = len(curves) if len(curves) <= 6 else 3
    with drawing("ROC", height=300) as canvas:
        legend = []
        for (area, label, false, true), colour in zip(curves[:named], SERIES, strict=False):
            canvas.axes.plot(false, true, color=colour, zorder=3)
            legend.append(Key(f"AUC {area:.3f} for {quoted(shortened(label, 30))}", colour, "line"))
        for _, _, false, true in curves[named:]:
            canvas.axes.plot(false, true, color=FAINT, lw=1)
        legend += [Key(f"{len(curves) - named} with a higher AUC", FAINT, "line")] * (len(curves) > named)
        _unit_square(canvas, "False positive rate", "True positive rate")
        caption = "Each class against the rest. " if len(held.labels) > 2 else ""
        caption += f"Only the {len(curves)} largest classes are drawn. " * (len(rankable) > len(curves))
        caption += "All held-out rows are pooled, so an AUC may differ from a mean over folds."
        return canvas.finish(caption, [*legend, Key("chance", MUTED, "dashed")])


def _calibration(held: Classified) -> Plot:
    if len(held.labels) == 2:
        ((code, stated),) = held.scores.items()
        happened, name = held.actual == code, quoted(shortened(held.labels[code], 20))
        across, up = f"Stated probability of {name}", f"Share that are {name}"
    else:
        stated, happened = np.max(list(held.scores.values()), axis=0), held.actual == held.predicted
        across, up = "Stated probability of the predicted class", "Share predicted rightly"
    bins = np.unique(np.minimum(stated * 10, 9).astype(int), return_inverse=True)[1]
    rows = np.bincount(bins)
    means, shares = np.bincount(bins, stated) / rows, np.bincount(bins, happened) / rows
    # Wilson's 95% interval, so that a bin of three rows does not pass for a flaw.
    weight = 1.96**2 / rows
    centres = (shares + weight / 2) / (1 + weight)
    halves = np.sqrt(weight * shares * (1 - shares) + weight**2 / 4) / (1 + weight)
    with drawing("Calibration", height=300) as canvas:
        canvas.axes.vlines(means, centres - halves, centres + halves, BLUE, lw=1.4, alpha=0.4)
        canvas.axes.plot(means, shares, "o", color=BLUE, ms=7)
        _unit_square(canvas, across, up)
        legend = [Key("rows of like probability, with a 95% interval", BLUE), Key("exact", MUTED, "dashed")]
        return canvas.finish("Where the bars cross the diagonal, the probabilities can be taken at their word.", legend)


def _unit_square(canvas: Canvas, across: str, up: str) -> None:
    canvas.axes.plot([0, 1], [0, 1], color=MUTED, ls=(0, (4, 3)), lw=1)
    canvas.axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    canvas.name_axes(across, up)
    number_ticks(canvas.axes.xaxis, share=True)
    number_ticks(canvas.axes.yaxis, share=True)
