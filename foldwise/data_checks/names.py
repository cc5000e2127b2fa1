"""What a column's name hints at. Rows alone cannot tell a patient, who will not come again, from a shop, which will."""

import re
from typing import Literal

_INDIVIDUALS = {
    *("subject", "subj", "patient", "mrn", "participant", "respondent", "person", "individual", "user", "customer"),
    *("client", "account", "household", "student", "pupil", "speaker", "session"),
}
_CLUSTERS = {"id", "uuid", "#", "device", "batch", "site", "hospital", "school", "cluster", "family", "animal"}
_LASTING = {
    *("shop", "store", "branch", "outlet", "warehouse", "zip", "zipcode", "postcode", "postal", "city", "town"),
    *("district", "region", "county", "state", "province", "country", "neighborhood", "neighbourhood", "area"),
    *("station", "airport", "route", "product", "item", "sku", "brand", "make", "manufacturer", "model", "category"),
    *("type", "department", "dept", "occupation", "industry", "species", "genre", "channel", "carrier"),
}
_SERIALS = {"no", "nr", "num", "number", "code", "key", "name"}
_TIMES = {"time", "timestamp", "date", "datetime", "year", "yr", "quarter", "month", "week", "day", "period"}


def named_kind(name: str) -> Literal["individual", "cluster", "lasting"] | None:
    """`patient`, `PatientID` and `patient no` name individuals, `shop_id` a lasting thing, and `patient age` none."""
    words = [word for word in _words(name) if word not in _SERIALS]
    noun = next((word for word in reversed(words) if word not in ("id", "uuid", "#")), None)
    if noun in _LASTING:
        return "lasting"
    if noun in _INDIVIDUALS:
        return "individual"
    return "cluster" if words and words[-1] in _CLUSTERS else None


def names_time(name: str) -> bool:
    return name == "t" or not _TIMES.isdisjoint(_words(name))


def names_years(name: str) -> bool:
    """`year` does, and `year built` too, but not `years`, which counts them."""
    return not {"year", "yr"}.isdisjoint(_words(name))


def _words(name: str) -> list[str]:
    return [word.casefold() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#", name)]
