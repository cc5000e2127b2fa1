"""Held-out predictions of a class: the confusion matrix, ROC and calibration."""

from itertools import takewhile
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap

from foldwise.report.formatting import counted, percent, quoted
from foldwise.report.plots.canvas import (
    BLUE,
    FAINT,
    INK,
    LEGEND_ROOM,
    MUTED,
    SERIES,
    WIDTH,
    Canvas,
    Key,
    Plot,
    drawing,
    drawing_rows,
    number_ticks,
    tick,
)
from foldwise.report.plots.lettering import shortened, text_width
from foldwise.schemas.report import HeldOutClasses

_SHADES = LinearSegmentedColormap.from_list("shades", ["#f4f7fb", BLUE])


def class_plots(held: HeldOutClasses) -> list[Plot]:
    """Those that these predictions allow."""
    plots = [_matrix(held)] if held.matrix else [_confusions(held)] if held.confusions else []
    return [*plots, *([_roc(held)] if held.roc else []), *([_calibration(held)] if held.calibration else [])]


def _short_names(labels: list[str], room: float) -> dict[str, str]:
    """Long names lose first the words that all of them share, and are numbered if some still look alike."""
    names = labels
    if max(map(text_width, labels)) > room:
        head = _shared_words(labels)
        tail = _shared_words([label[head:][::-1] for label in labels])
        names = ["…" * bool(head) + label[head : len(label) - tail].strip() + "…" * bool(tail) for label in labels]
    short = [shortened(name, room) for name in names]
    if len(set(short)) < len(labels):
        short = [f"{place}. {shortened(name, room - text_width('12. '))}" for place, name in enumerate(names, 1)]
    return dict(zip(labels, short, strict=True))


def _shared_words(texts: list[str]) -> int:
    """The length of the whole words with which they all begin."""
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))
    return max((place for place, letters in enumerate(shared) if letters[0] in " _-/"), default=0)


def _matrix(held: HeldOutClasses) -> Plot:
    counts, classes = np.array(held.matrix), len(held.labels)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    names = list(_short_names(held.labels, 120).values())
    room = max(map(text_width, names))
    slanted = room + 8 > (WIDTH - 50 - max(room, 38)) / classes
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if slanted else {}
    below = 0.71 * room * slanted
    with drawing("Confusion matrix", 300 + below, bottom=46 + below) as canvas:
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


def _confusions(held: HeldOutClasses) -> Plot:
    counts, names = [each.rows for each in held.confusions], _short_names(held.labels, 125)
    with drawing_rows("The commonest confusions", len(counts)) as canvas:
        canvas.axes.barh(range(len(counts)), counts, height=0.3, color=BLUE)
        pairs = [f"{names[each.actual]} taken for {names[each.predicted]}" for each in held.confusions]
        canvas.name_rows(pairs, [f"{count:,}" for count in counts])
        canvas.name_axes("Rows")
        number_ticks(canvas.axes.xaxis, integer=True)
        return canvas.finish(f"{_rightness(held)} A matrix of {len(held.labels):,} classes would be too fine to read.")


def _rightness(held: HeldOutClasses) -> str:
    rows = sum(each.rows for each in held.by_class)
    return f"Right on {held.right:,} of {counted(rows, 'row')} ({percent(held.right / rows)})."


def _roc(held: HeldOutClasses) -> Plot:
    curves, names = held.roc, _short_names(held.labels, LEGEND_ROOM)
    named = len(curves) if len(curves) <= 6 else 3
    with drawing("ROC", height=300) as canvas:
        legend = []
        for curve, colour in zip(curves[:named], SERIES, strict=False):
            canvas.axes.plot(curve.points.x, curve.points.y, color=colour, zorder=3)
            legend.append(Key(f"AUC {curve.auc:.3f} for {quoted(names[curve.label])}", colour, "line"))
        for curve in curves[named:]:
            canvas.axes.plot(curve.points.x, curve.points.y, color=FAINT, lw=1)
        legend += [Key(f"{len(curves) - named} with a higher AUC", FAINT, "line")] * (len(curves) > named)
        _unit_square(canvas, "False positive rate", "True positive rate")
        caption = "Each class against the rest. " if held.positive is None else ""
        caption += f"Only the {len(curves)} largest classes are drawn. " * (len(held.labels) > max(len(curves), 2))
        caption += "All held-out rows are pooled, so an AUC may differ from a mean over folds."
        return canvas.finish(caption, [*legend, Key("chance", MUTED, "dashed")])


def _calibration(held: HeldOutClasses) -> Plot:
    across, up = "Stated probability of the predicted class", "Share predicted rightly"
    if held.positive is not None:
        name = quoted(_short_names(held.labels, 130)[held.positive])
        across, up = f"Stated probability of {name}", f"Share that are {name}"
    stated, observed, lows, highs = np.array([(b.stated, b.observed, b.low, b.high) for b in held.calibration]).T
    with drawing("Calibration", height=300) as canvas:
        canvas.axes.vlines(stated, lows, highs, BLUE, lw=1.4, alpha=0.4)
        canvas.axes.plot(stated, observed, "o", color=BLUE, ms=7)
        _unit_square(canvas, across, up)
        legend = [Key("rows of like probability, with a 95% interval", BLUE), Key("exact", MUTED, "dashed")]
        return canvas.finish("Where the bars cross the diagonal, the probabilities can be taken at their word.", legend)


def _unit_square(canvas: Canvas, across: str, up: str) -> None:
    canvas.axes.plot([0, 1], [0, 1], color=MUTED, ls=(0, (4, 3)), lw=1)
    canvas.axes.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    canvas.name_axes(across, up)
    number_ticks(canvas.axes.xaxis, share=True)
    number_ticks(canvas.axes.yaxis, share=True)
