"""One peer on one table. It runs under the peers' own Python, which has an older pandas and no Foldwise.

    python peers.py PEER TRAIN TEST TARGET METRIC SECONDS CORES OUT.csv

It writes the predictions for the test rows, or a column of probabilities for each label, and prints the fit's seconds.
"""

import sys
import tempfile
import time

import pandas as pd


def autogluon(train, target, metric, seconds, cores, folder):
    from autogluon.tabular import TabularPredictor

    kind = {"rmse": "regression", "roc_auc": "binary", "log_loss": "multiclass"}[metric]
    predictor = TabularPredictor(target, problem_type=kind, eval_metric=metric, path=folder, verbosity=0)
    predictor.fit(
        train,
        time_limit=seconds,
        num_cpus=cores,
        num_bag_folds=5,
        excluded_model_types=["NN_TORCH", "FASTAI"],
        ag_args_ensemble={"fold_fitting_strategy": "sequential_local"},
    )
    return predictor.predict if metric == "rmse" else predictor.predict_proba


def flaml(train, target, metric, seconds, cores, folder):
    from flaml import AutoML

    search, task = AutoML(), "regression" if metric == "rmse" else "classification"
    search.fit(dataframe=train, label=target, task=task, metric=metric, time_budget=seconds, n_jobs=cores, verbose=0)
    if metric == "rmse":
        return lambda rows: pd.Series(search.predict(rows))
    return lambda rows: pd.DataFrame(search.predict_proba(rows), columns=search.classes_)


def read(path):
    return pd.read_parquet(path) if path.endswith(".parquet") else pd.read_csv(path)


def main(peer, train, test, target, metric, seconds, cores, out):
    rows = read(train)
    with tempfile.TemporaryDirectory() as folder:
        start = time.monotonic()
        predict = {"autogluon": autogluon, "flaml": flaml}[peer](
            rows, target, metric, float(seconds), int(cores), folder
        )
        print(time.monotonic() - start)
        predict(read(test).drop(columns=target)).to_csv(out, index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
