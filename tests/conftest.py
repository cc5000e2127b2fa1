"""Marks the tests that `make test-fast` leaves out, where their file or their fixtures show it, and runs them first."""

import os

import pytest
from hypothesis.internal.conjecture import providers

pytest_plugins = ["tests.services"]

# With the extra installed, every automatic job on text would download the sentence encoder and run it.
os.environ["FOLDWISE_TEXT_ENCODER"] = "off"

# Hypothesis also draws the constants of whichever of our modules are loaded, so a seeded test would draw other
# examples after other tests. It has no setting for that. This keeps its pool of them empty.
providers._get_local_constants = lambda: providers._local_constants

# A module that imports one of these, or a test that asks for one as a fixture, has the marker.
MARKED_BY_USE = {
    "service": {"service", "serve", "stack", "Server", "foldwise_server", "postgres_server", "browsing"},
    "packaging": {"pip_environment"},
}
SERVICE_FOLDERS = ("tests/operations/",)
# Each is the start of a test's ID.
SLOW = (
    "tests/app/test_generated_requests.py",
    "tests/app/test_retraining.py",
    "tests/app/test_tutorial.py",
    "tests/export/",
    "tests/learners/test_against_libraries.py",
    "tests/learners/test_conformance.py",
    "tests/learners/test_lecture_models.py",
    "tests/manual/test_examples.py",
    "tests/metrics/test_metrics.py::test_fold_errors_equal",
    "tests/preprocessing/test_awkward_folds.py",
    "tests/preprocessing/test_steps.py",
    "tests/report/test_page.py",
    "tests/search/test_racing.py",
    "tests/solvers/test_against_refit.py",
    "tests/solvers/test_linear.py",
    "tests/solvers/test_neighbours.py::test_a_large_table",
    "tests/stats/test_evaluation.py::test_the_interval_covers",
    "tests/stats/test_out_of_sample.py::test_every_metric_has_an_interval",
    "tests/stats/test_simulations.py",
    "tests/store/test_backups.py",
    "tests/tables/test_forms.py::test_a_form_gives",
    "tests/tables/test_properties.py",
    "tests/test_real_tables.py",
    "tests/test_released_interface.py::test_the_guard_sees",
    "tests/worker/test_damage.py",
)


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
        # A group runs in one process of `make test`, so one service is started, and each file's fixtures are made once.
        item.add_marker(pytest.mark.xdist_group("service" if "service" in item.fixturenames else str(item.path)))
    # The longest group comes first and files of quick tests last, so that the processes end together.
    long = {item.path for item in items if any(map(item.get_closest_marker, ("slow", *MARKED_BY_USE)))}
    items.sort(key=lambda item: ("service" not in item.fixturenames, item.path not in long))
