"""One matplotlib plot, as SVG that can stand inside a page.

Sizes are in points, which the page shows as about one pixel each. Margins follow from the labels' widths, since
matplotlib's own layout takes longer than drawing. Text stays text, so the reader's browser sets it, in any script.
"""

import io
import re
import threading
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

from foldwise.report.plots.lettering import FONT, FONT_SIZE, shortened, text_width

INK, MUTED, FAINT, GRID = "#1b2430", "#5a6675", "#a3adba", "#e7ebf0"
BLUE, ORANGE, GREEN = "#2563b0", "#d9590b", "#14805e"
# Okabe and Ito's colours, which stay apart for colour-blind readers; orange is kept for the chosen candidate.
SERIES = (BLUE, GREEN, "#b5589a", "#56b4e9", "#b08a00", "#5b4bb7", "#7a5230", INK)
WIDTH, ROW = 400, 36
LEGEND_ROOM = 240
_RIGHT, _TOP, _AXIS_NAME, _SPACE = 14, 8, 28, 8

_STYLE = {
    "svg.fonttype": "none",
    "font.family": FONT,
    "font.size": FONT_SIZE,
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
        self._height, self._left, self._bottom = height, left, bottom
        self._axis_names: tuple[str, str | None] = ("", None)
        self._figure = Figure(figsize=(WIDTH / 72, height / 72))
        self.axes = self._figure.add_axes(self._frame())

    def label(self, text: str, room: float = WIDTH) -> str:
        """A stand-in for the text, which matplotlib would read as a formula or miss the glyphs of."""
        stand_in = f"label{len(self._labels)}"
        self._labels[stand_in] = shortened(text, room)
        return stand_in

    def name_axes(self, x: str, y: str | None = None) -> None:
        self._axis_names = x, y

    def name_rows(self, names: Sequence[str], figures: Sequence[str]) -> None:
        """Rows 0, 1, ... from the top, each named above its marks, where a phone has room for a long name."""
        axes = self.axes
        axes.set(ylim=(len(names) - 0.6, -0.7), yticks=[])
        axes.spines["left"].set_visible(False)
        across = axes.get_yaxis_transform()
        for row, (name, figure) in enumerate(zip(names, figures, strict=True)):
            room = WIDTH - self._left - _RIGHT - text_width(figure) - _SPACE
            axes.text(0, row - 0.28, self.label(name, room), transform=across)
            axes.text(1, row - 0.28, self.label(figure), transform=across, ha="right", color=MUTED)

    def finish(self, caption: str = "", legend: Sequence[Key] = ()) -> Plot:
        self._make_room_for_y_ticks()
        self._thin_x_ticks()
        self._write_axis_names()
        drawn = io.BytesIO()
        svg: Any = FigureCanvasSVG(self._figure)
        svg.print_svg(drawn, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
        inline = self._inline(ElementTree.fromstring(drawn.getvalue()))
        return Plot(self._title, inline, caption, legend, list(self._labels.values()))

    def _frame(self) -> tuple[float, float, float, float]:
        width, height = WIDTH - self._left - _RIGHT, self._height - self._bottom - _TOP
        return self._left / WIDTH, self._bottom / self._height, width / WIDTH, height / self._height

    def _ticks(self, axis: Axis) -> list[tuple[float, str, float]]:
        """The place, text and width of each tick in view."""
        places, (low, high) = axis.get_majorticklocs(), sorted(axis.get_view_interval())
        texts = axis.get_major_formatter().format_ticks(list(places))
        return [
            (place, text, text_width(self._labels.get(text, text)))
            for place, text in zip(places, texts, strict=True)
            if low <= place <= high
        ]

    def _make_room_for_y_ticks(self) -> None:
        if widths := [width for _, _, width in self._ticks(self.axes.yaxis)]:
            self._left = max(self._left, _AXIS_NAME + max(widths))
            self.axes.set_position(self._frame())

    def _thin_x_ticks(self) -> None:
        """Drop those whose text would touch the next or leave the drawing. Slanted ones never do."""
        if any(each.get_rotation() for each in self.axes.get_xticklabels()[:1]):
            return
        (start, end), kept, free = self.axes.get_xlim(), dict[float, str](), float(WIDTH)
        for place, text, width in sorted(self._ticks(self.axes.xaxis), reverse=True):
            middle = self._left + (place - start) / (end - start) * (WIDTH - self._left - _RIGHT)
            if width / 2 <= middle <= free - width / 2:
                kept[place], free = text, middle - width / 2 - _SPACE / 2
        self.axes.set_xticks(list(kept)[::-1], list(kept.values())[::-1])

    def _write_axis_names(self) -> None:
        """Each stands at the middle of its axis, and stays inside the drawing."""
        (x, y), box, page = self._axis_names, self.axes.get_position(), self._figure.transFigure
        across, up = box.intervalx.mean(), box.intervaly.mean()
        self.axes.set_xlabel(self.label(x, 2 * (1 - across) * WIDTH), va="baseline")
        self.axes.xaxis.set_label_coords(across, 10 / self._height, page)
        if y is not None:
            self.axes.set_ylabel(self.label(y, 2 * (1 - up) * self._height))
            self.axes.yaxis.set_label_coords(16 / WIDTH, up, page)

    def _inline(self, root: ElementTree.Element) -> Markup:
        """HTML knows no namespaces, and all the plots of a page share one set of IDs."""
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
            element.attrib = {name.rpartition("}")[2]: value for name, value in element.items()}
            element.text, element.tail = self._labels.get(element.text or "", (element.text or "").strip()), None
            if element.tag == "g":
                element.attrib.pop("id", None)
        root.attrib = {
            "viewBox": root.attrib["viewBox"],
            "role": "img",
            "aria-label": shortened(self._title, 3 * WIDTH),
        }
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
    """A few round ticks, written briefly."""
    axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=integer))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{tick(100 * value)}%" if share else tick(value)))


def tick(value: float) -> str:
    """`0.25`, `1,500`, `20k`, `3e−7`."""
    for size, suffix in ((1e9, "bn"), (1e6, "m"), (1e3, "k")):
        if max(size, 1e4) <= abs(value) < 1000 * size:
            return tick(value / size) + suffix
    return re.sub(r"e\+?(-?)0?", r"e\1", f"{value + 0.0:,.6g}").replace("-", "−")
