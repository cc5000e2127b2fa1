"""The workbench's page, and what its forms offer."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse, HTMLResponse

from foldwise.metrics.registry import METRICS
from foldwise.report.formatting import METRIC_WORDS
from foldwise.report.histograms import histograms
from foldwise.schemas.workbench import Histogram, MetricInfo, SampleInfo
from foldwise.store import datasets
from foldwise.store.files.table_files import opened_table
from foldwise.tables.samples import SAMPLES

from ..gate import DOCS_FILES
from ..guide import SWAGGER_SETTINGS
from ..pages import WORKBENCH, WORKBENCH_FILES, WORKBENCH_HEADERS
from ..parameters import DatasetId, Owner, TheStore
from ..problems import problems
from ..threads import slow

public = APIRouter(tags=["Workbench"])
router = APIRouter(prefix="/v1", tags=["Workbench"])


@public.get("/", response_class=HTMLResponse, responses=problems(403))
def open_workbench() -> FileResponse:
    """The workbench: from a file to predictions in a browser. The page holds no data, and so needs no key."""
    return FileResponse(WORKBENCH / "index.html", headers=WORKBENCH_HEADERS)


@public.get("/docs", include_in_schema=False)
def open_swagger_ui(request: Request) -> HTMLResponse:
    """The stock page, and one script more."""
    root = request.scope["root_path"]
    stock = get_swagger_ui_html(
        title="Foldwise - Swagger UI",
        openapi_url=f"{root}/openapi.json",
        swagger_js_url=f"{root}{DOCS_FILES}/swagger-ui-bundle.js",
        swagger_css_url=f"{root}{DOCS_FILES}/swagger-ui.css",
        swagger_favicon_url=f"{root}{WORKBENCH_FILES}/icon.svg",
        swagger_ui_parameters=SWAGGER_SETTINGS,
    )
    script = f'<script type="module" src="{root}{WORKBENCH_FILES}/swagger.js"></script>'
    return HTMLResponse(bytes(stock.body).decode().replace("</body>", f"{script}</body>"))


@router.get("/samples")
def list_samples() -> list[SampleInfo]:
    """The built-in datasets."""
    return [SampleInfo(id=name, target=each.target, description=each.description) for name, each in SAMPLES.items()]


@router.get("/metrics")
def list_metrics() -> list[MetricInfo]:
    """The metrics that a spec can name, and how people quote each."""
    return [
        MetricInfo(name=name, title=words.name, task=metric.task, is_score=words.is_score, is_share=words.is_share)
        for name, metric in METRICS.items()
        for words in [METRIC_WORDS[name]]
    ]


@router.get("/datasets/{dataset_id}/histograms", responses=problems(404))
@slow
def list_histograms(
    store: TheStore,
    owner: Owner,
    dataset_id: DatasetId,
    position: Annotated[
        list[int] | None, Query(max_length=100, description="The columns' places, from 0; the first 25 unless given.")
    ] = None,
) -> list[Histogram]:
    """The shapes of the numbers and dates among some of a dataset's columns."""
    with opened_table(store, datasets.dataset_row(store, owner, dataset_id)) as table:
        return histograms(table, position or range(25))
