"""The application: its routes in the order of use, behind the gate."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from foldwise.process.settings import Settings
from foldwise.store import Store, open_store
from foldwise.store.files.cleanup import EVERY_SECONDS, trim_cache
from foldwise.store.model_cache import MODELS

from .access import Access, Callers
from .children import Children
from .gate import DOCS_FILES, Gate
from .large_requests import LargeRequests
from .metrics import Metrics
from .openapi import complete_openapi
from .pages import WORKBENCH, WORKBENCH_FILES, WorkbenchFiles
from .problems import handle_errors, problems
from .routes import (
    datasets,
    forecasts,
    health,
    history,
    jobs,
    models,
    predictions,
    reasons,
    registry,
    reports,
    results,
    sessions,
    workbench,
)
from .serving.monitor import Monitor
from .serving.revision import Revision
from .watching import Watcher


def create_app(settings: Settings, access: Access = "keys") -> FastAPI:
    """The API on a database that is already migrated."""
    app = _routes(settings, access)
    state = app.state
    state.children = Children(settings, partial(_routes, settings, access))
    app.add_middleware(LargeRequests, store=state.store, children=state.children)
    callers = Callers(state.store.database, state.revision) if access == "keys" else None
    app.add_middleware(Gate, store=state.store, callers=callers, metrics=state.metrics)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    state = app.state
    chores = (
        _keep_cache_small(state.store),
        state.revision.follow(),
        state.monitor.keep_flushing(),
        state.children.prepare(),
    )
    tasks = [asyncio.create_task(chore) for chore in chores]
    yield
    for task in tasks:
        task.cancel()
    await asyncio.to_thread(state.monitor.flush)
    state.children.close()
    state.store.close()


def _routes(settings: Settings, access: Access) -> FastAPI:
    """The application without its gate, as a child process has it."""
    store = open_store(settings)
    app = FastAPIOffline(
        title="Foldwise",
        summary="Model selection with exact validation and an honest error estimate.",
        version=version("foldwise"),
        lifespan=_lifespan,
        # Each field and file of a form may take a megabyte of memory.
        form_limits={"max_fields": 20, "max_files": 20},
        docs_url=None,
        redoc_url=None,
        static_url=DOCS_FILES,
        generate_unique_id_function=lambda route: route.name,
        separate_input_output_schemas=False,
    )
    app.state.access = access
    app.state.store, app.state.watcher, app.state.metrics = store, Watcher(store), Metrics(store)
    app.state.revision, app.state.monitor = Revision(store.database), Monitor(store)
    MODELS.limit = settings.model_cache_bytes
    # Routes are tried in their order, and predictions must be the quickest.
    for routes in (
        predictions,
        forecasts,
        datasets,
        jobs,
        reports,
        results,
        models,
        reasons,
        registry,
        history,
        sessions,
        workbench,
    ):
        app.include_router(routes.router, responses=problems(401, 403, 422, 429, 503))
    app.include_router(workbench.public)
    app.include_router(sessions.public)
    app.include_router(health.router)
    app.mount(WORKBENCH_FILES, WorkbenchFiles(directory=WORKBENCH))
    handle_errors(app)
    complete_openapi(app)
    return app


async def _keep_cache_small(store: Store) -> None:
    """Trim the cache now and then, since this host may have no worker to do it."""
    while True:
        await asyncio.sleep(EVERY_SECONDS)
        try:
            await asyncio.to_thread(trim_cache, store)
        except Exception:
            logging.getLogger(__name__).exception("Could not trim the cache")
