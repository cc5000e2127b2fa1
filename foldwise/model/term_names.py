"""What the entries of z are called."""

from typing import Any

from foldwise.preprocessing.polynomial import Transform


def term_names(model: Any, transform: Transform, numbers: list[str], categories: list[str]) -> list[str]:
    """Such as `age`, `age² × income`, `P2(age)` and `city = Oslo`; none if g reads no features."""
    if "columns" not in model.named_steps:
        return []
    names = [
        " × ".join(_factor(numbers[number], power, transform.legendre) for number, power in powers.items())
        for powers in transform.powers()
    ]
    if categories:
        encoder = model["columns"].named_transformers_["categories"][-1]
        merged = getattr(encoder, "infrequent_categories_", [None] * len(categories))
        for column, levels, rare in zip(categories, encoder.categories_, merged, strict=True):
            labels = [level if isinstance(level, str) else None for level in levels]
            dropped = set() if rare is None else {level if isinstance(level, str) else None for level in rare}
            kept = ["(missing)" if label is None else label for label in labels if label not in dropped]
            names += [f"{column} = {label}" for label in kept + ["(rarer levels)"] * bool(dropped)]
    return names


def _factor(name: str, power: int, legendre: bool) -> str:
    if legendre:
        return f"P{power}({name})"
    return name if power == 1 else name + str(power).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))
