"""The report's charts as images, for a page that sets them out itself."""

from typing import assert_never
from xml.etree import ElementTree

from foldwise.analysis.timeline import timeline
from foldwise.model import Model
from foldwise.report.formatting import METRIC_WORDS
from foldwise.report.plots.canvas import Plot
from foldwise.report.plots.classes import class_plots
from foldwise.report.plots.estimates import estimates_plot
from foldwise.report.plots.forecasts import forecast_plots
from foldwise.report.plots.model import reasons_plots
from foldwise.report.plots.regression import regression_plots
from foldwise.report.plots.search import search_plots
from foldwise.report.reported_job import ReportedJob
from foldwise.report.sections.estimates import estimates_section
from foldwise.report.sections.held_out import held_out_section
from foldwise.report.sections.search import search_section
from foldwise.schemas.reasons import Reasons
from foldwise.schemas.report import Chart, ChartedSection, HeldOutSection, LegendKey

# An image inherits no font from its page.
_FONT = 'text{font-family:system-ui,"Segoe UI",Roboto,Arial,sans-serif!important}'


def charts_of(
    job: ReportedJob, section: ChartedSection, reasons: Reasons | None, model: Model | None = None
) -> list[Chart]:
    """`reasons` are the job's, if they have been measured. Only a forecast's charts need its `model`."""
    words = METRIC_WORDS[job.result.metric]
    match section:
        case "estimates":
            plots = [estimates_plot(estimates_section(job), job.result)]
        case "search":
            plots = search_plots(search_section(job), timeline(job.conclusion.candidates, job.history), words)
        case "held-out":
            plots = held_out_plots(held_out_section(job), job.spec.target)
        case "reasons":
            plots = reasons_plots(reasons, words) if reasons else []
        case "forecast":
            plots = forecast_plots(job, model)
        case _:
            assert_never(section)
    return [_chart(plot) for plot in plots]


def held_out_plots(held_out: HeldOutSection, target: str) -> list[Plot]:
    if held_out.numbers:
        return regression_plots(held_out.numbers, held_out.rows, target)
    return class_plots(held_out.classes) if held_out.classes else []


def _chart(plot: Plot) -> Chart:
    root = ElementTree.fromstring(plot.svg)
    width, height = root.attrib["viewBox"].split()[2:]
    root.attrib |= {"xmlns": "http://www.w3.org/2000/svg", "width": width, "height": height}
    ElementTree.SubElement(root, "style").text = _FONT
    return Chart(
        title=plot.title,
        svg=ElementTree.tostring(root, encoding="unicode"),
        alt=f"{plot.title}: {', '.join(plot.labels)}",
        caption=plot.caption,
        legend=[LegendKey(**vars(key)) for key in plot.legend],
    )
