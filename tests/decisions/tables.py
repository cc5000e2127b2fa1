"""Generated tables whose truth is known."""

import numpy as np
import pandas as pd

COSTS = {"yes": {"no": 10}, "no": {"yes": 1}}
LOGISTIC = {"learner": "logistic_regression"}


def fraud(rows, seed=0, shift=-3.0):
    """The table, and each row's true chance of `yes`."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=list("abc"))
    chance = (1 / (1 + np.exp(-(shift + 1.5 * frame.a + frame.b)))).to_numpy()
    return frame.assign(y=np.where(random.random(rows) < chance, "yes", "no")), chance


def plane_and_step(rows, classes=0, seed=0):
    """Neither a linear model nor a small tree is right alone."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 5))).add_prefix("x")
    y = frame.iloc[:, :4].sum(axis=1) + 4 * (frame.x4.abs() > 0.7) + random.normal(0, 0.3, rows)
    return frame.assign(y=np.array(list("abc"))[pd.qcut(y, classes, labels=False)] if classes else y + 20)


def prices(rows, seed=0):
    """The noise grows with `risk` and doubles for one shop, and neither moves the price itself."""
    random = np.random.default_rng(seed)
    size, risk, shop = random.normal(size=rows), random.uniform(1, 5, rows), random.choice([True, False], rows)
    y = 10 * size + risk * (1 + shop) * random.normal(size=rows)
    return pd.DataFrame({"size": size, "risk": risk, "shop": shop, "y": y})
