"""The application: its routes in the order of use, behind the gate."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from foldwise.settings import Settings
from foldwise.store import Store, open_store
from foldwise.store.files.cleanup import EVERY_SECONDS, trim_cache

from .access import Access, Callers
from .gate import DOCS_FILES, Gate
from .metrics import Metrics
from .openapi import complete_openapi
from .pages import WORKBENCH, WORKBENCH_FILES, WorkbenchFiles
from .problems import handle_errors, problems
from .routes import datasets, health, history, jobs, models, reasons, registry, reports, results, sessions, workbench
from .watching import Watcher


def create_app(settings: Settings, access: Access = "keys") -> FastAPI:
    """The API on a database that is already migrated."""
    store = open_store(settings)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        trimming = asyncio.create_task(_keep_cache_small(store))
        yield
        trimming.cancel()
        store.close()

    app = FastAPIOffline(
        title="Foldwise",
        summary="Model selection with exact validation and an honest error estimate.",
        version=version("foldwise"),
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        static_url=DOCS_FILES,
        generate_unique_id_function=lambda route: route.name,
        separate_input_output_schemas=False,
    )
    app.state.access, app.state.callers = access, Callers(store.database)
    app.state.store, app.state.watcher, app.state.metrics = store, Watcher(store), Metrics(store)
    for routes in (datasets, jobs, reports, results, models, reasons, registry, history, sessions, workbench):
        app.include_router(routes.router, responses=problems(401, 403, 422, 429, 503))
    app.include_router(workbench.public)
    app.include_router(sessions.public)
    app.include_router(health.router)
    app.mount(WORKBENCH_FILES, WorkbenchFiles(directory=WORKBENCH))
    callers = app.state.callers if access == "keys" else None
    app.add_middleware(Gate, store=store, callers=callers, metrics=app.state.metrics)
    handle_errors(app)
    complete_openapi(app)
    return app


async def _keep_cache_small(store: Store) -> None:
    """This host may have no worker to do it."""
    while True:
        await asyncio.sleep(EVERY_SECONDS)
        try:
            await asyncio.to_thread(trim_cache, store)
        except Exception:
            logging.getLogger(__name__).exception("Could not trim the cache")
