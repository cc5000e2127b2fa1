import re

import pytest

from tests.manual.pages import page


@pytest.fixture(scope="module")
def document(http):
    return http.get("/openapi.json").json()


def operations(document):
    return {
        f"{method.upper()} {path}": each for path, item in document["paths"].items() for method, each in item.items()
    }


def test_every_route_parameter_and_field_is_described(document):
    bare = [name for name, operation in operations(document).items() if not operation.get("description")]
    for name, operation in operations(document).items():
        bare += [f"{name} {each['name']}" for each in operation.get("parameters", []) if not each.get("description")]
    schemas = document["components"]["schemas"]
    for name, schema in schemas.items():
        for key, field in schema.get("properties", {}).items():
            # pydantic leaves out a description that only repeats that of the field's type.
            if not (schemas.get(field.get("$ref", "").rpartition("/")[2], {}) | field).get("description"):
                bare.append(f"{name}.{key}")
    assert bare == []


def test_every_declared_error_is_a_problem_document(document):
    for name, operation in operations(document).items():
        errors = {status: each for status, each in operation["responses"].items() if status >= "400"}
        assert all(list(each["content"]) == ["application/problem+json"] for each in errors.values()), name
        assert ("401" in errors) == bool(operation["security"]), name


def test_the_manual_lists_exactly_the_routes(document):
    manual = page("api")
    assert set(re.findall(r"^\| `((?:GET|POST|PUT|DELETE) /\S*)` \|", manual, re.M)) == operations(document).keys()
