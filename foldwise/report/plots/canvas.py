"""One matplotlib plot, as SVG that can stand inside a page.

Sizes are in points, which the page shows as about one pixel each. Margins are fixed, since measuring a layout takes
longer than drawing. Text stays text, so the reader's browser sets it, in any script.
"""

import io
import re
import threading
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal
from xml.etree import ElementTree

import matplotlib.style
from markupsafe import Markup
from matplotlib.axis import Axis
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

INK, MUTED, FAINT, GRID = "#1b2430", "#5a6675", "#a3adba", "#e7ebf0"
BLUE, ORANGE, GREEN = "#2563b0", "#d9590b", "#14805e"
# Okabe and Ito's colours, which stay apart for colour-blind readers; orange is kept for the chosen candidate.
SERIES = (BLUE, GREEN, "#b5589a", "#56b4e9", "#b08a00", "#5b4bb7", "#7a5230", INK)
WIDTH, ROW = 400, 36

_STYLE = {
    "svg.fonttype": "none",
    "font.family": "DejaVu Sans",
    "font.size": 12,
    "text.color": INK,
    "figure.facecolor": "none",
    "axes.facecolor": "none",
    "axes.labelcolor": MUTED,
    "axes.edgecolor": FAINT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": GRID,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "xtick.major.pad": 6,
    "ytick.major.pad": 5,
    "lines.linewidth": 1.8,
    "lines.markeredgewidth": 0,
}
_BLANKED = ("Cc", "Cs", "Zl", "Zp")  # They would break the line, or the XML.
# matplotlib's style belongs to the whole process.
_lock = threading.Lock()


@dataclass(frozen=True)
class Key:
    """An entry of a legend. The page sets legends itself, so that they wrap."""

    label: str
    colour: str
    mark: Literal["dot", "ring", "diamond", "line", "dashed", "dotted", "beyond"] = "dot"


@dataclass(frozen=True)
class Plot:
    """A drawing, with the words that go around it."""

    title: str
    svg: Markup
    caption: str
    legend: Sequence[Key]
    labels: Sequence[str]
    """The names and figures that stand in it."""


class Canvas:
    """Axes to draw on. All text that a user may have written goes through `label`."""

    def __init__(self, title: str, height: float, left: float, bottom: float) -> None:
        self._title, self._labels = title, dict[str, str]()
        self._figure = Figure(figsize=(WIDTH / 72, height / 72))
        self.axes = self._figure.add_axes(
            (left / WIDTH, bottom / height, (WIDTH - left - 14) / WIDTH, (height - bottom - 8) / height)
        )

    def label(self, text: str, width: int = 56) -> str:
        """A stand-in for the text, which matplotlib would read as a formula or miss the glyphs of."""
        stand_in = f"label{len(self._labels)}"
        self._labels[stand_in] = shortened(text, width)
        return stand_in

    def name_axes(self, x: str, y: str | None = None) -> None:
        self.axes.set_xlabel(self.label(x, 44), va="baseline")
        middle = self.axes.get_position().intervalx.mean()
        self.axes.xaxis.set_label_coords(middle, 10 / (72 * self._figure.get_figheight()), self._figure.transFigure)
        if y is not None:
            self.axes.set_ylabel(self.label(y, 38))
            self.axes.yaxis.set_label_coords(14 / WIDTH, 0.56, self._figure.transFigure)

    def name_rows(self, names: Sequence[str], figures: Sequence[str]) -> None:
        """Rows 0, 1, ... from the top, each named above its marks, where a phone has room for a long name."""
        axes = self.axes
        axes.set(ylim=(len(names) - 0.6, -0.7), yticks=[])
        axes.spines["left"].set_visible(False)
        across = axes.get_yaxis_transform()
        for row, (name, figure) in enumerate(zip(names, figures, strict=True)):
            axes.text(0, row - 0.28, self.label(name, 58 - len(figure)), transform=across)
            axes.text(1, row - 0.28, self.label(figure), transform=across, ha="right", color=MUTED)

    def finish(self, caption: str = "", legend: Sequence[Key] = ()) -> Plot:
        drawn = io.BytesIO()
        svg: Any = FigureCanvasSVG(self._figure)
        svg.print_svg(drawn, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
        inline = self._inline(ElementTree.fromstring(drawn.getvalue()))
        return Plot(self._title, inline, caption, legend, list(self._labels.values()))

    def _inline(self, root: ElementTree.Element) -> Markup:
        """HTML knows no namespaces, and all the plots of a page share one set of IDs."""
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
            element.attrib = {name.rpartition("}")[2]: value for name, value in element.items()}
            element.text, element.tail = self._labels.get(element.text or "", (element.text or "").strip()), None
            if element.tag == "g":
                element.attrib.pop("id", None)
        root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": shortened(self._title, 200)}
        return Markup(ElementTree.tostring(root, encoding="unicode"))


@contextmanager
def drawing(title: str, height: float = 270, left: float = 66, bottom: float = 46) -> Iterator[Canvas]:
    """The title also salts the plot's IDs, so it must be unique in its page."""
    with _lock, matplotlib.style.context(["default", {**_STYLE, "svg.hashsalt": title}]):
        yield Canvas(title, height, left, bottom)


@contextmanager
def drawing_rows(title: str, rows: int) -> Iterator[Canvas]:
    """For `Canvas.name_rows`."""
    with drawing(title, ROW * rows + 58, left=12) as canvas:
        yield canvas


def number_ticks(axis: Axis, share: bool = False, integer: bool = False) -> None:
    """A few round ticks, short enough for the fixed margins."""
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=integer))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{tick(100 * value)}%" if share else tick(value)))


def tick(value: float) -> str:
    """`0.25`, `1,500`, `20k`, `3e−7`."""
    for size, suffix in ((1e9, "bn"), (1e6, "m"), (1e3, "k")):
        if max(size, 1e4) <= abs(value) < 1000 * size:
            return tick(value / size) + suffix
    return re.sub(r"e\+?(-?)0?", r"e\1", f"{value + 0.0:,.6g}").replace("-", "−")


def shortened(text: str, width: int) -> str:
    """One line of about that many Latin letters. The middle goes, since long names tend to differ at an end."""
    letters = [" " if unicodedata.category(each) in _BLANKED or each in "\ufffe\uffff" else each for each in text]
    if text_width(text) <= width:
        return "".join(letters)
    head, tail = _fitting(letters, 0.6 * (width - 2)), _fitting(letters[::-1], 0.4 * (width - 2))
    return "".join([*head, "…", *tail[::-1]])


def text_width(text: str) -> float:
    """Roughly, in small Latin letters."""
    return sum(
        2.0 if unicodedata.east_asian_width(letter) in "WF" else 1.0 + 0.35 * letter.isupper() + 0.25 * (letter > "ɏ")
        for letter in text
    )


def _fitting(letters: list[str], width: float) -> list[str]:
    for count, letter in enumerate(letters):
        if (width := width - text_width(letter)) < 0:
            return letters[:count]
    return letters
