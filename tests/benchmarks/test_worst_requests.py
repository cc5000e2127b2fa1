from foldwise.app.main import create_app

from benchmarks.service.worst_requests.__main__ import operations_of
from benchmarks.service.worst_requests.legal import LEGAL, uncovered
from foldwise.process.settings import Settings


def test_every_route_has_its_worst_request_and_a_new_one_is_noticed(tmp_path):
    operations = operations_of(create_app(Settings(data_dir=tmp_path)).openapi())
    assert LEGAL.keys() == operations.keys()
    assert uncovered(operations | {"new_route": {}}) == ["new_route"]
