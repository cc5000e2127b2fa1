from tests.app.conftest import make_api  # noqa: F401
