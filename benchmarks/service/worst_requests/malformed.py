"""The costliest unsound requests to a route, made from its entry in the OpenAPI document."""

import gzip
import json
from functools import cache

from benchmarks.service.worst_requests.legal import JSON, MOST_JSON_BYTES
from foldwise.store.large_work import MOST_JSON_BYTES as JSON_IN_API
from foldwise.store.large_work import MOST_TABLE_BYTES as UPLOAD_IN_API

_FORM = {"Content-Type": "multipart/form-data; boundary=edge"}
_FILE_PART = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="table.csv"\r\n\r\n'
_LARGE_UPLOAD = 2**25


def malformed(operation):
    """Pairs of a label and a request."""
    for parameter in operation.get("parameters", ()):
        name, place = parameter["name"], parameter["in"]
        if place == "query":
            yield f"{name} repeated", {"params": {name: ["?"] * (30_000 // (len(name) + 5))}}
        elif place == "path":
            yield f"long {name}", {"ids": {name: "9" * 30_000}}
    yield "long header", {"headers": {"Cookie": "a=b;" * 8_000}}
    content = operation.get("requestBody", {}).get("content", {})
    if "application/json" in content:
        yield from ((label, {"content": body, "headers": JSON}) for label, body in _json_bodies())
    if "multipart/form-data" in content:
        yield from _forms(has_spec=operation["operationId"] == "upload_and_submit_job")


def _repeated(item, count):
    return ",".join([item] * count)


@cache
def _json_bodies():
    """Each with as many values as the API validates itself, as any process validates, and as a body holds."""
    bodies = []
    for count in (4_900, 240_000, MOST_JSON_BYTES // 2 - 100):
        keys = ",".join(f'"{number:x}":1' for number in range(min(count, MOST_JSON_BYTES // 12)))
        bodies += [
            (f"{count:,} bad rows", f'{{"rows":[{_repeated("1", count)}]}}'),
            (f"{count:,} bad features", f'{{"target":"y","features":[{_repeated("1", count)}]}}'),
            (f"{keys.count(':'):,} unknown keys", f"{{{keys}}}"),
        ]
    for size in (JSON_IN_API, MOST_JSON_BYTES):
        bodies += [
            (f"{size:,} bytes of empty lists", f"[{_repeated('[]', size // 3 - 1)}]"),
            (f"{size:,} bytes of nesting", "[" * size),
            (f"a key of {size:,} bytes", json.dumps({"k" * (size - 20): 1})),
            (f"a number of {size:,} digits", "9" * size),
        ]
    return [(label, body.encode()) for label, body in [*bodies, ("past the limit", " " * (MOST_JSON_BYTES + 1))]]


@cache
def _forms(has_spec):
    spec = {"data": {"spec": '{"target": "y"}'}} if has_spec else {}
    forms = []
    for size in (UPLOAD_IN_API - 1_000, _LARGE_UPLOAD):
        for label, content in {
            "almost boundaries": _FILE_PART + b"\r\n--edg" * (size // 7),
            "line ends": _FILE_PART + b"\r" * size,
            "a part's headers": b"--edge\r\n" + b"a: b\r\n" * (size // 6),
            "a preamble": b"\r\n" * (size // 2),
            "small parts": (_FILE_PART + b"x\r\n") * (size // 100),
        }.items():
            forms.append((f"{size:,} bytes of {label}", {"content": content, "headers": _FORM}))
        encoded = {"content": b"&" * size, "headers": {"Content-Type": "application/x-www-form-urlencoded"}}
        forms.append((f"{size:,} bytes of empty fields", encoded))
        for label, content in {
            "commas": b"," * size,
            "quotes": b'a,y\n"' + b'""' * (size // 2),
            "ragged lines": b"a,y\n" + b"1\n1,2,3\n" * (size // 8),
            "JSON lists": b"[" + b"[]," * (size // 3),
        }.items():
            forms.append((f"{size:,} bytes of {label}", {"files": {"file": ("table.csv", content)}, **spec}))
    forms.append(("256 MB of zeros, packed", {"files": {"file": ("table.gz", gzip.compress(bytes(2**28)))}, **spec}))
    for count in (4_900, 500_000):
        field = "spec" if has_spec else "options"
        data = {field: f'{{"{"features" if has_spec else "missing"}":[{_repeated("1", count)}]}}'}
        forms.append((f"{count:,} bad values in {field}", {"files": {"file": ("table.csv", b"a,y\n")}, "data": data}))
    return forms
