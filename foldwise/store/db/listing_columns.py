"""The columns by which lists search and sort. Python fills them, since the two databases fold case differently."""

import json


def folded(text: str) -> str:
    """The text in no case, and without NUL and lone surrogates, which a database refuses."""
    return text.casefold().replace("\0", " ").encode(errors="replace").decode()


def job_listing_columns(spec: str | None, result: str | None) -> dict[str, str | float | None]:
    """A job's values, from its stored JSON."""
    asked, found = json.loads(spec or "{}"), json.loads(result or "null")
    name, target = asked.get("name") or "", asked.get("target", "")
    return {
        "folded_name": folded(name or target),
        "folded_text": folded(f"{name} {target} {found['best']['params']['learner'] if found else ''}"),
        "metric": asked.get("metric") or "",
        "e_out": found["e_out"]["estimate"] if found else None,
    }
