"""Reports of real jobs, and what a browser would make of them."""

import io
from dataclasses import dataclass, field
from html.parser import HTMLParser

import numpy as np
import pandas as pd

from foldwise.report.page import render_report
from foldwise.report.reported_job import JobDetails
from foldwise.tables.samples import sample_file
from tests import jobs

AWKWARD = [
    "<script>alert(1)</script>",
    '</text></svg><img src=x onerror="alert(1)">',
    "=SUM(A1:A9)",
    r"$\frac{cost}$ in $",
    'it\'s "quoted" & {{ 7 * 7 }}',
    "two\nlines",
    "売上高",
]


class Finished(jobs.Finished):
    def html(self, dataset="table.csv", reasons=None, **details) -> str:
        details = JobDetails(dataset, **details)
        return render_report(self.job_data, self.conclusion, self.history, self.model, details, reasons)


def finished(frame: pd.DataFrame, **spec) -> Finished:
    return Finished(**vars(jobs.finished(frame, **spec)))


def sample(name: str) -> pd.DataFrame:
    return pd.read_csv(io.BytesIO(sample_file(f"sample_{name}")[1]))


def generated(rows=120, classes=0) -> pd.DataFrame:
    """y follows `strong` and, less and the other way, `weak`."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=["noise", "weak", "strong"])
    y = 3 * frame.strong - frame.weak + random.normal(size=rows)
    return frame.assign(y=pd.qcut(y, classes, [f"c{code:02}" for code in range(classes)]).astype(str) if classes else y)


def awkward_frame() -> pd.DataFrame:
    """Every name and level is one of AWKWARD; the first is the target."""
    random = np.random.default_rng(0)
    codes = np.arange(140) % len(AWKWARD)
    frame = pd.DataFrame({name: codes + random.normal(size=140) for name in AWKWARD[2:]})
    frame[AWKWARD[1]] = random.choice(AWKWARD, 140)
    frame[AWKWARD[0]] = np.array(AWKWARD)[codes]
    return frame


@dataclass
class Element:
    tag: str
    attributes: dict
    children: list = field(default_factory=list)

    @property
    def text(self) -> str:
        """As it is shown: with each run of white space as one space."""
        return " ".join(self._raw().split())

    def _raw(self) -> str:
        inside = "".join(child if isinstance(child, str) else child._raw() for child in self.children)
        return inside if self.tag in ("bdi", "b", "span", "a", "code") else f" {inside} "

    def all(self, tag=None) -> list["Element"]:
        below = [each for child in self.children if isinstance(child, Element) for each in (child, *child.all())]
        return [each for each in below if tag in (None, each.tag)]

    def by_id(self, name: str) -> "Element | None":
        return next((each for each in self.all() if each.attributes.get("id") == name), None)

    @property
    def plots(self) -> dict[str, "Element"]:
        return {figure.all("h3")[0].text: figure for figure in self.all("figure")}

    @property
    def labels(self) -> list[str]:
        return [each.text for each in self.all("text")]

    @property
    def rows(self) -> list[list[str]]:
        return [[cell.text for cell in row.all("td")] for row in self.all("tr") if row.all("td")]


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("document", {})]

    def handle_starttag(self, tag, attributes):
        self.open[-1].children.append(element := Element(tag, dict(attributes)))
        if tag not in ("meta", "link"):
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def parsed(html: str) -> Element:
    parser = _Parser()
    parser.feed(html)
    (document,) = parser.open
    return document
