"""What a candidate computes, written with scikit-learn alone."""

import warnings

from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits


def pipeline(features, estimator, *steps):
    """`steps` follow the median, and are a StandardScaler unless given."""
    numbers = list(features.select_dtypes("number"))
    columns = ColumnTransformer(
        [
            ("numbers", make_pipeline(SimpleImputer(strategy="median"), *(steps or [StandardScaler()])), numbers),
            (
                "categories",
                OneHotEncoder(handle_unknown="ignore", max_categories=100, sparse_output=False),
                [name for name in features if name not in numbers],
            ),
        ]
    )
    return Pipeline([("columns", columns), ("learner", estimator)])


def fold_scores(features, y, splits, scoring, estimator, *steps):
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        model = pipeline(features, estimator, *steps)
        return cross_val_score(model, features, y, cv=splits, scoring=scoring, error_score="raise")
