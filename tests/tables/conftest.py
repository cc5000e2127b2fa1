import pytest

from foldwise.schemas.limits import Limits
from foldwise.schemas.read_options import ReadOptions
from foldwise.tables import read_table
from tests.tables.files import as_csv


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Read text or bytes as an upload; keywords are upload options, but for `limits`."""
    path = tmp_path_factory.mktemp("tables") / "upload"

    def read(content, limits=None, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ReadOptions(**options), Limits(**limits or {}))

    return read


@pytest.fixture(scope="session")
def read_column(read):
    """Read cells as the column `x`, beside another one."""

    def read_column(cells, separator=",", **options):
        return read(as_csv([["y", "x"], *([row % 7, cell] for row, cell in enumerate(cells))], separator), **options)

    return read_column
