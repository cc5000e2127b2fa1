import httpx
import pytest

from tests.workbench.customers import two_jobs
from tests.workbench.visiting import browser_for_visits


@pytest.fixture(scope="module")
def visit():
    """Not for the whole session, since Playwright holds the thread's event loop, which other tests need."""
    with browser_for_visits() as visit:
        yield visit


@pytest.fixture(scope="module")
def http(service_url):
    with httpx.Client(base_url=service_url, timeout=90) as client:
        yield client


@pytest.fixture(scope="module")
def jobs(http):
    return two_jobs(http)
