"""The pages' templates, in which every value is escaped."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from foldwise.report import words

# The pages run no script and load nothing. A saved copy carries this in its head.
CONTENT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'"

_environment = Environment(
    loader=PackageLoader("foldwise.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.globals["content_policy"] = CONTENT_POLICY
_environment.filters.update(
    counted=words.counted,
    percent=words.percent,
    settings=words.settings,
    candidate_name=words.candidate_name,
    thousands="{:,}".format,
    moment="{0.day} {0:%b %Y, %H:%M} UTC".format,
)


def render(template: str, **values: object) -> str:
    return _environment.get_template(template).render(values)
