"""The page of a job under way. A finished job is shown as running, so that its progress is known."""

import pytest
from playwright.sync_api import expect

from tests.app.calls import succeed

pytestmark = pytest.mark.service


@pytest.fixture(scope="module")
def job(http):
    return succeed(http)


def show(user, job, answer):
    user.page.route(lambda url: url.partition("?")[0].endswith(f"/v1/jobs/{job['id']}"), answer)
    user.page.evaluate("id => location.hash = `/jobs/${id}`", job["id"])


def running(job, done, total):
    return job | {"ended_at": None, "status": "running", "progress": {"done": done, "total": total}}


def test_the_progress_bar_never_goes_back(visit, service_url, job):
    rounds, seen = iter([(0, 4), (3, 4), (4, 12), (11, 12), (12, 40), (30, 40)]), []

    def answer(route):
        seen.extend(user.main.locator("progress").evaluate_all("bars => bars.map(bar => bar.position)"))
        route.fulfill(json=running(job, *progress) if (progress := next(rounds, None)) else job)

    with visit(f"{service_url}/") as user:
        show(user, job, answer)
        user.sees("What to worry about")
    assert seen == sorted(seen)
    assert len(set(seen)) >= 5


def test_cancelling_asks_first(visit, service_url, job):
    sent = []
    with visit(f"{service_url}/") as user:
        user.page.on("request", lambda request: request.method == "POST" and sent.append(request.url))
        # The page's later questions, which wait for a change, get no answer.
        show(user, job, lambda route: "wait" in route.request.url or route.fulfill(json=running(job, 1, 4)))
        user.press("Cancel the job")
        expect(user.page.get_by_role("dialog")).to_contain_text("It will give no model")
        user.press("Let it run")
    assert sent == []
