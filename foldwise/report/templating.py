"""The pages' templates, in which every value is escaped."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from foldwise.report import formatting

# The pages run no script and load nothing. A saved copy carries this in its head.
CONTENT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"


def _with_code(message: str) -> Markup:
    """Messages put a spec's keys in backticks."""
    parts = re.split(r"(?<!['\w])`([^`\n]{1,60})`(?!['\w])", message)
    return Markup().join(Markup("<code>%s</code>") % part if place % 2 else part for place, part in enumerate(parts))


_environment = Environment(
    loader=PackageLoader("foldwise.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.globals["content_policy"] = CONTENT_POLICY
_environment.filters.update(
    counted=formatting.counted,
    settings=formatting.settings,
    with_code=_with_code,
    thousands="{:,}".format,
    moment="{0.day} {0:%b %Y, %H:%M} UTC".format,
)


def render(template: str, **values: object) -> str:
    return _environment.get_template(template).render(values)
