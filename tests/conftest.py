"""Marks the tests that `make test-fast` leaves out, where their file or their fixtures show it."""

import pytest

pytest_plugins = ["tests.services"]

# A module that imports one of these, or a test that asks for one as a fixture, has the marker.
MARKED_BY_USE = {
    "service": {"service", "serve", "stack", "Server", "foldwise_server", "postgres_server", "browsing"},
    "packaging": {"pip_environment"},
}
SERVICE_FOLDERS = ("tests/operations/",)
SLOW = ()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        used = {*item.fixturenames, *vars(item.module)}
        for marker, names in MARKED_BY_USE.items():
            if used & names:
                item.add_marker(marker)
        if item.nodeid.startswith(SERVICE_FOLDERS) or "postgres" in item.name.partition("[")[2]:
            item.add_marker("service")
        if item.nodeid.startswith(SLOW):
            item.add_marker("slow")
