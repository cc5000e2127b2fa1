"""The peers on one table. It runs under their own Python, which has an older pandas and no Foldwise.

    python peers.py FOLDER NAME

It prints each peer's test MASE and CPU seconds as JSON. `mean` averages the others, and takes all their time.
"""

import json
import sys
import time
from pathlib import Path

import pandas as pd


def mase(past, future, predictions, season):
    scale = past.groupby("series").y.diff(season).abs().groupby(past.series).mean()
    return float(((future.y - predictions).abs().groupby(future.series).mean() / scale).mean())


def statistical(name, past, future, table):
    from statsforecast import StatsForecast
    from statsforecast.models import MSTL, AutoETS, Theta

    season = table["season"]
    smoothing = MSTL([24, 168]) if season == 24 else AutoETS(season)
    model = StatsForecast([Theta(season) if name == "theta" else smoothing], table["frequency"], n_jobs=1)
    return model.forecast(table["horizon"], past[["series", "time", "y"]], id_col="series", time_col="time")


def lightgbm(name, past, future, table):
    from lightgbm import LGBMRegressor
    from mlforecast import MLForecast
    from mlforecast.target_transforms import Differences, LocalStandardScaler

    season, shortest = table["season"], past.groupby("series").size().min()
    lags = sorted({*range(1, season + 1), 2 * season, 3 * season, 7 * season})
    model = MLForecast(
        LGBMRegressor(n_estimators=300, objective="l1", n_jobs=1, verbose=-1),
        table["frequency"],
        lags=[lag for lag in lags if lag < shortest - season],
        date_features={24: ["hour", "dayofweek"], 7: ["dayofweek", "dayofyear"]}.get(season, ["month"]),
        target_transforms=[*([Differences([season])] if name == "lightgbm_differenced" else []), LocalStandardScaler()],
    )
    model.fit(past, id_col="series", time_col="time", static_features=[])
    return model.predict(table["horizon"], X_df=future.drop(columns="y") if table["known"] else None)


def main(folder, name):
    import mlforecast  # noqa: F401 (Imports are not timed.)
    import statsforecast  # noqa: F401

    table = next(each for each in json.loads((folder / "index.json").read_text()) if each["name"] == name)
    past, future = (pd.read_csv(folder / f"{name}.{part}.csv.gz", parse_dates=["time"]) for part in ("train", "test"))
    for column in past[table["known"]].select_dtypes(object):
        codes = {level: code for code, level in enumerate(past[column].unique())}
        past[column], future[column] = past[column].map(codes), future[column].map(codes)
    past["y"], predictions, seconds = past.y.astype(float), {}, {}
    peers = {"ets": statistical, "theta": statistical, "lightgbm": lightgbm, "lightgbm_differenced": lightgbm}
    for peer, forecast in peers.items():
        began = time.process_time()
        said = forecast(peer, past, future, table)
        seconds[peer] = time.process_time() - began
        predictions[peer] = future[["series", "time"]].merge(said, how="left").iloc[:, -1]
    predictions["mean"], seconds["mean"] = sum(predictions.values()) / len(peers), sum(seconds.values())
    errors = {peer: mase(past, future, values, table["season"]) for peer, values in predictions.items()}
    print(json.dumps({peer: [errors[peer], seconds[peer]] for peer in errors}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
