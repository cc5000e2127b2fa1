"""The operator's pages against the code. `python -m tests.operations.test_operating_doc` prints the settings."""

import re
from contextlib import closing

from foldwise.app.metrics import Metrics

from foldwise.process.settings import Settings
from foldwise.store import open_store
from foldwise.store.db.migrate import migrate
from tests.manual.pages import page
from tests.operations.installing import ROOT

PAGE = page("operating")
OTHERS = {name: page(name) for name in ("compose", "proxy", "storage", "faults", "capacity", "service")}


def shown_default(name, default):
    if default in (None, (), ""):
        return ""
    if not name.endswith("_bytes"):
        return f"`{default}`"
    return f"{default / 2**30:g} GiB" if default >= 2**30 else f"{default / 2**20:g} MiB"


def settings_table():
    lines = ["| Variable | Default | Meaning |", "| --- | --- | --- |"]
    for name, field in sorted(Settings.model_fields.items(), key=lambda item: item[0].startswith("max_")):
        meaning = " ".join(field.description.split()).removesuffix(".")
        lines.append(f"| `FOLDWISE_{name.upper()}` | {shown_default(name, field.default)} | {meaning} |")
    return "\n".join(lines) + "\n"


def test_the_table_of_settings_is_the_one_in_the_code():
    assert f"\n{settings_table()}\n" in PAGE, f"Put in the page what `python -m {__name__}` prints."


def test_every_variable_that_the_page_names_exists():
    assert set(re.findall(r"FOLDWISE_(\w+)", PAGE + "".join(OTHERS.values()))) == {
        name.upper() for name in Settings.model_fields
    }


def test_the_variables_of_the_compose_file_are_listed_with_their_defaults():
    variables = set(re.findall(r"\$\{(?!FOLDWISE_)(\w+):-([^}]*)\}", (ROOT / "docker-compose.yml").read_text()))
    assert set(re.findall(r"^\| `(?!FOLDWISE_)([A-Z_]+)` \| `(.*?)` \|", OTHERS["compose"], re.MULTILINE)) == variables


def test_the_table_of_metrics_is_what_the_service_gives(tmp_path):
    with closing(open_store(Settings(data_dir=tmp_path))) as store:
        migrate(store.database)
        given = re.findall(r"^# TYPE (foldwise_\w+)", Metrics(store).text().decode(), re.MULTILINE)
    assert set(re.findall(r"^\| `(foldwise_\w+)`", PAGE, re.MULTILINE)) == set(given)


if __name__ == "__main__":
    print(settings_table())
