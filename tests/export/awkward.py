"""A small table whose names and levels are everything that text can be."""

import numpy as np
import pandas as pd

NUMBER, COUNT, CATEGORY, TARGET = '<b>"größe"</b> $x$', "=1+1", "[red]地域[/red]\nnext", "@итог's"
LEVELS = ["<script>alert(1)</script>", '=HYPERLINK("x")', "東京 [bold]", 'a,"b"\nc']
LABELS = ["+cmd", "\x9b2Jнет", "[/x] $5"]


def awkward(kind="regression", rows=120, seed=0):
    """`kind` is regression, two, many, or digits or halves for classes that are numbers."""
    random = np.random.default_rng(seed)
    number, count, level = random.normal(size=rows), random.integers(0, 9, rows), random.integers(0, 5, rows)
    signal = number + count / 4 + (level == 1) + random.normal(0, 0.3, rows)
    classes = np.digitize(signal, [1.2] if kind == "two" else [0.6, 1.8])
    return pd.DataFrame(
        {
            NUMBER: np.where(np.arange(rows) % 11 == 5, np.nan, number),
            CATEGORY: [[*LEVELS, None][code] for code in level],
            COUNT: count,
            TARGET: {"regression": signal, "digits": classes * 10, "halves": classes / 2}.get(
                kind, np.array(LABELS)[classes]
            ),
        }
    )
