"""What a browser gets besides JSON: the workbench's files, and errors as pages."""

from collections.abc import Mapping
from pathlib import Path

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from foldwise.report.templating import CONTENT_POLICY, render
from foldwise.schemas.api import Problem

WORKBENCH = Path(__file__).with_name("workbench")
WORKBENCH_FILES = "/workbench"
WORKBENCH_HEADERS = {
    # Trusted Types make the browser refuse any text that a script would turn into markup.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'",
    # An upgrade must not leave a browser with some old modules and some new.
    "Cache-Control": "no-cache",
}


class WorkbenchFiles(StaticFiles):
    """The workbench's scripts and styles."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(WORKBENCH_HEADERS)
        return response


def page(html: str, status: int = 200, headers: Mapping[str, str] | None = None) -> HTMLResponse:
    """A page that runs no script."""
    ours = {"Content-Security-Policy": f"{CONTENT_POLICY}; frame-ancestors 'none'", "Cache-Control": "no-store"}
    return HTMLResponse(html, status, {**(headers or {}), **ours})


def opens_page(request: Request, path: str) -> bool:
    """Whether a person will read the answer. Some HTTP libraries name HTML in `Accept` whatever they call."""
    for_programs = path.startswith("/v1/") and not path.endswith("/report")
    navigates = "upgrade-insecure-requests" in request.headers
    return "text/html" in request.headers.get("accept", "") and (navigates or not for_programs)


def error_page(problem: Problem, request: Request, headers: Mapping[str, str]) -> HTMLResponse:
    """An error as a page that leads back to the workbench."""
    home = f"{request.scope['root_path']}/"
    return page(render("error.html", problem=problem, home=home), problem.status, headers)
