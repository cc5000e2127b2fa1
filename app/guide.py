"""What makes Swagger UI teach: a guide, the routes in the order of use, and examples that run as they stand."""

from typing import Any

from foldwise.tables.samples import SAMPLES

SWAGGER_SETTINGS = {"defaultModelsExpandDepth": 0, "displayRequestDuration": True, "validatorUrl": None}

_SAMPLE_LINES = "\n".join(
    f"- [`{name}`](./v1/datasets/{name}/file), target `{sample.target}`: {sample.description}"
    for name, sample in SAMPLES.items()
)
_GUIDE = f"""
Give Foldwise a table and the column to predict. It validates candidate models, chooses the best, fits it to all rows,
and says what error to expect on new rows.

[**The workbench**](./) does all of this in forms, with no JSON. To use the API from this page:

1. Under **Start here**, open the route and press **Try it out**.
2. Choose a CSV file or a workbook. In `spec`, replace `y` with the name of the column to predict, and keep the quotes
   and braces: `{{"target": "price"}}`. Press **Execute**.
3. Read `result` in the answer. `best` is the chosen candidate, and **`e_out` is the figure to quote**, since the `e_cv`
   of a winner flatters it. A job of over a minute answers `running`: follow it in the workbench, or ask for it again
   by its `id`.
4. To predict, open `POST /v1/jobs/{{job_id}}/predictions/file` under **Predictions**. Paste the job's `id`, choose a
   file of new rows, press **Execute**, and then **Download file**.
5. To let other programs call the model by a name, see **Named models**.

No file at hand? Download a sample, or run the named examples of `POST /v1/jobs`, which use these as `dataset_id`:

{_SAMPLE_LINES}

For a test that no choice has touched, add `"test": {{"fraction": 0.2}}` to the spec, and read `result.test`.
If the service asks for a key, press **Authorize** first.
"""

_TAGS = {
    "Start here": "A file and a target in, the answer out.",
    "Datasets": "Upload once for many jobs, see how the file was read, and seal a test part.",
    "Jobs": "Say which candidates to compare and how, and follow the work.",
    "Results": "The report, the leaderboard, and all that it takes to check them.",
    "Predictions": "By a job's model or a named one, for rows or a file.",
    "The model": "Test it, or take it away.",
    "Named models": "Keep a model under a name, with versions and aliases, and retrain it.",
    "Workbench": "What the pages add: searching and renaming, signing in, and the choices that their forms offer.",
    "Operations": "For those who run the service.",
}


def _example(summary: str, description: str, value: dict[str, Any]) -> dict[str, Any]:
    return {"summary": summary, "description": description, "value": value}


def _on(sample: str, **spec: Any) -> dict[str, Any]:
    return {"dataset_id": sample, "target": SAMPLES[sample].target, **spec}


_SPECS = {
    "simplest": _example(
        "Only a target",
        "Without `candidates`, Foldwise searches for them automatically. A quick `effort` keeps that short.",
        _on("sample_iris", effort="quick"),
    ),
    "penalty": _example(
        "Tune a penalty",
        "A block is a product of its keys. Each holds a value, a list or a range.",
        _on(
            "sample_diabetes",
            metric="rmse",
            e_in=True,
            candidates=[{"learner": ["ridge", "lasso"], "alpha": {"from": 0.01, "to": 1000, "count": 11, "log": True}}],
        ),
    ),
    "learners": _example(
        "Compare learners by ROC AUC",
        "Every error is lower when better, so the validation error is 1 − AUC.",
        _on(
            "sample_breast_cancer",
            metric="roc_auc",
            positive_label="malignant",
            validation={"folds": 5},
            candidates=[
                {"learner": "logistic_regression", "C": [0.01, 0.1, 1, 10]},
                {"learner": "knn", "n_neighbors": [3, 9, 27]},
                {"learner": "decision_tree", "max_depth": [2, 4]},
            ],
        ),
    ),
    "leave_one_out": _example(
        "Choose a degree by leave-one-out",
        "`one_se` takes the simplest candidate within one standard error of the best.",
        _on(
            "sample_diabetes",
            features=["bmi", "s5"],
            rule="one_se",
            validation={"scheme": "loo"},
            candidates=[{"learner": "linear_regression", "transform": "polynomial", "degree": {"from": 1, "to": 5}}],
        ),
    ),
    "holdout": _example(
        "One holdout, and whether more rows would help",
        "The result has Hoeffding's bound and a learning curve.",
        _on(
            "sample_digits",
            validation={"scheme": "holdout", "fraction": 0.2},
            diagnostics=["learning_curve"],
            candidates=[{"learner": "knn", "n_neighbors": [1, 3, 5, 9], "scale": "none"}],
        ),
    ),
    "nested": _example(
        "Validate the choice itself",
        "`nested` repeats the whole selection on each split's training rows.",
        _on(
            "sample_wine",
            nested=True,
            validation={"folds": 5},
            candidates=[{"learner": "knn", "n_neighbors": {"from": 1, "to": 15}}],
        ),
    ),
}
_FLOWER = {"sepal_length": 5.9, "sepal_width": 3.0, "petal_length": 4.2, "petal_width": 1.5}
_OF_FIRST_JOB = "For the job that the example *Only a target* makes."

# By operation ID.
_BODIES = {
    "submit_job": _SPECS,
    "dry_run_job": _SPECS,
    "split_off_test_set": {
        "random": _example("A random fifth", "For any dataset.", {"fraction": 0.2}),
        "stratified": _example(
            "A quarter, with the classes' shares kept",
            "Name your own target in `stratify_column`.",
            {"fraction": 0.25, "stratify_column": "diagnosis"},
        ),
    },
    "predict_rows": {
        "flowers": _example(
            "Two flowers, one with a value missing", _OF_FIRST_JOB, {"rows": [_FLOWER, _FLOWER | {"sepal_width": None}]}
        )
    },
    "add_model_version": {
        "job": _example("A job's model", "Put in the `id` of a job that has succeeded.", {"job_id": "JOB_ID"})
    },
    "move_alias": {"back": _example("Back to the first version", "For any model.", {"version": 1})},
    "predict_rows_by_name": {
        "flower": _example("One flower", "For a model of the job that *Only a target* makes.", {"rows": [_FLOWER]})
    },
    "compare_jobs": {
        "held_out": _example(
            "On the rows that both held out",
            "Put in the `id` of each of two jobs with the same table, target and metric.",
            {"first": "JOB_ID", "second": "JOB_ID"},
        )
    },
    "rename_job": {"label": _example("A new label", "For any job.", {"name": "First try"})},
    "rename_dataset": {"label": _example("A new label", "For a dataset that you uploaded.", {"name": "March"})},
    "evaluate_model": {
        "new_rows": _example(
            "A test on new rows",
            "Put in the `id` of a dataset that the model was not trained on, such as a sealed part.",
            {"dataset_id": "DATASET_ID"},
        )
    },
}
# By name, wherever a route takes them. Swagger UI fills them in.
_PARAMETERS = {
    ("query", "wait"): 60,
    ("path", "dataset_id"): "sample_breast_cancer",
    ("path", "name"): "flowers",
    ("path", "alias"): "live",
}


def add_guide(document: dict[str, Any]) -> None:
    """Write all of it into the OpenAPI document."""
    document["info"]["description"] = _GUIDE.strip()
    document["tags"] = [{"name": name, "description": description} for name, description in _TAGS.items()]
    for operations in document["paths"].values():
        for method, operation in operations.items():
            if operation["operationId"] == "upload_and_submit_job":
                operation["tags"] = ["Start here"]
            if examples := _BODIES.get(operation["operationId"]):
                operation["requestBody"]["content"]["application/json"]["examples"] = examples
            # A sample can be neither deleted nor renamed.
            changes = method == "delete" or operation["operationId"] == "rename_dataset"
            for parameter in () if changes else operation.get("parameters", ()):
                if example := _PARAMETERS.get((parameter["in"], parameter["name"])):
                    parameter["example"] = example
