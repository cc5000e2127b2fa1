"""The costliest sound requests to each route, on one subject."""

import io
import json
from functools import cache, cached_property
from typing import get_args

import openpyxl
import pandas as pd

from benchmarks.service.worst_requests.subjects import Subject
from foldwise.process.settings import Settings
from foldwise.schemas.written_tables import TableName

FORMATS = ("joblib", "skops", "onnx", "json")
SECTIONS = ("estimates", "search", "held-out", "reasons", "forecast")
JSON = {"Content-Type": "application/json"}
MOST_JSON_BYTES = Settings.model_fields["max_json_bytes"].default
_LONGEST_PAGE = {"params": {"limit": 1000}}


def _csv(frame, name="table.csv"):
    return {"files": {"file": (name, frame.to_csv(index=False).encode())}}


class Session:
    """What an owner has made of a subject so far. `ids` fills in the routes' paths."""

    def __init__(self, name: str, subject: Subject):
        self.subject = subject
        self.ids = {"name": name, "alias": "spare", "version": 1, "index": 0}

    @cached_property
    def file(self):
        return _csv(self.subject.frame)

    @property
    def file_to_predict(self):
        return (self.file if self.subject.later is None else self.other_file) | {"params": {"warnings": True}}

    @cached_property
    def file_to_train_on(self):
        if self.subject.later is None:
            return self.other_file
        return _csv(pd.concat([self.subject.frame, self.subject.later]))

    @cached_property
    def histories(self):
        """The next rows; and new series of one row each, whose forecast is a horizon's times as long as their file."""
        if (later := self.subject.later) is None:
            return [_csv(self.subject.frame.head(1))]
        return [self.other_file] + [
            _csv(later.iloc[[0] * count].assign(shop=[f"n{number}" for number in range(count)]))
            for count in (100, 20_000)
        ]

    @cached_property
    def other_file(self):
        """As large a table, with rows that the job has not seen."""
        if self.subject.later is not None:
            return _csv(self.subject.later, "other.csv")
        frame = self.subject.frame.copy()
        for seed, name in enumerate(frame.columns):
            frame[name] = (
                frame[name].str[::-1] if name == "text" else frame[name].sample(frac=1, random_state=seed).array
            )
        return _csv(frame, "other.csv")

    @property
    def spec(self):
        return self.subject.spec | {"dataset_id": self.ids["dataset_id"]}

    @cached_property
    def rows(self):
        """One row, and as many as the API predicts itself; or also as many as a body holds, and as are explained."""
        frame = (self.subject.frame if self.subject.later is None else self.subject.later).drop(columns="y")
        (row,) = json.loads(frame.head(1).to_json(orient="records"))
        fitting = (MOST_JSON_BYTES - 100) // (len(json.dumps(row)) + 2)
        bodies = [
            {"rows": [row]},
            {"rows": [row] * max(1, 4_900 // (len(row) + 1)), "warnings": True},
        ]
        if self.ids["name"].endswith("large"):
            bodies += [
                {"rows": [row] * fitting, "warnings": True},
                {"rows": [row] * min(100, fitting), "explain": True},
            ]
        return [{"content": json.dumps(body).encode(), "headers": JSON} for body in bodies]


def _once(**request):
    return lambda session: [request]


def _each(name, values):
    return lambda session: [{"params": {name: value}} for value in values]


def _plain(*names):
    return dict.fromkeys(names, _once())


def _paged(*names):
    return dict.fromkeys(names, _once(**_LONGEST_PAGE))


def _listed_or_table(session):
    return [_LONGEST_PAGE, {"params": {"format": "csv"}}]


def _widest_cuts(session):
    """By the target, and by the column with the most different values."""
    return [{"params": {"column": name}} for name in ("y", session.subject.frame.drop(columns="y").nunique().idxmax())]


@cache
def _workbooks():
    """One of many sheets, and one of many cells."""
    files = []
    for sheets, rows in ((1_000, 1), (1, 10_000)):
        book, content = openpyxl.Workbook(write_only=True), io.BytesIO()
        for _ in range(sheets):
            sheet = book.create_sheet()
            for row in range(rows):
                sheet.append([row] * 10)
        book.save(content)
        files.append({"files": {"file": ("table.xlsx", content.getvalue())}})
    return files


def _comparisons(session):
    both = {"first": session.ids["job_id"], "second": session.ids["job_id"]}
    return [{"json": both}, {"json": both | {"dataset_id": session.ids["other_id"]}}]


# By operation ID, in the order in which they are sent. `ids` in a request replaces parts of its path.
LEGAL = {
    "upload_dataset": lambda session: [session.file],
    "dry_run_job": lambda session: [{"json": session.spec}],
    "submit_job": lambda session: [{"json": session.spec}],
    **_plain("get_job", "get_given_spec", "follow_job", "stop_job", "cancel_job"),
    **_plain("get_dataset", "download_table", "download_original_file"),
    "list_histograms": _once(params={"position": list(range(100))}),
    "list_sheets": lambda session: [session.file, *_workbooks()],
    "split_off_test_set": _once(json={}),
    "predict_rows": lambda session: session.rows,
    "predict_file": lambda session: [session.file_to_predict],
    "get_forecast": _once(),
    "forecast_from_file": lambda session: session.histories,
    "evaluate_model": lambda session: [{"json": {"dataset_id": session.ids["other_id"]}}],
    "compare_jobs": _comparisons,
    "download_model": _each("format", FORMATS),
    **_plain("get_model_card", "get_reasons", "get_report", "get_candidate", "get_test_rows"),
    **_plain(*(f"get_report_{part}" for part in ("answer", "estimates", "tests", "decisions", "search"))),
    **_plain(*(f"get_report_{part}" for part in ("parameters", "held_out", "segments", "data", "model"))),
    "get_report_charts": lambda session: [{"ids": {"section": section}} for section in SECTIONS],
    "get_report_table": lambda session: [{"ids": {"table": table}} for table in get_args(TableName)],
    "get_report_leaderboard": lambda session: [_LONGEST_PAGE],
    "list_candidates": _listed_or_table,
    "list_splits": _listed_or_table,
    **_plain("download_held_out_predictions", "download_held_out_predictions_of_g"),
    "list_segments": _widest_cuts,
    "compare_candidates": _once(params={"first": 0, "second": 1}),
    **_paged("list_thresholds", "get_timeline", "list_tests", "list_importances"),
    "add_model_version": lambda session: [{"json": {"job_id": session.ids["job_id"]}}] * 2,
    "move_alias": _once(json={"version": 1}),
    **_plain("get_model", "get_model_version", "get_version_card", "get_version_spec"),
    "predict_rows_by_name": lambda session: session.rows,
    "predict_file_by_name": lambda session: [session.file_to_predict],
    "get_forecast_by_name": _once(),
    "forecast_from_file_by_name": lambda session: session.histories,
    "get_model_usage": _once(),
    "download_model_version": _each("format", FORMATS),
    "upload_and_submit_job": lambda session: [session.file | {"data": {"spec": json.dumps(session.subject.spec)}}],
    "rerun_job": lambda session: [session.file_to_train_on],
    "retrain_model": lambda session: [session.file_to_train_on],
    "get_retraining": lambda session: [{"ids": {"job_id": session.ids["retraining"]}}],
    "rename_job": _once(json={"name": "n" * 200}),
    "rename_dataset": _once(json={"name": "n" * 200}),
    **_paged("list_datasets", "list_jobs", "search_jobs", "search_datasets", "list_models", "list_alias_moves"),
    **_plain("list_learners", "list_samples", "list_metrics", "get_webhook_secret", "open_workbench"),
    **_plain("check_liveness", "check_readiness", "get_metrics"),
    **_plain("sign_in", "get_caller", "make_sign_in_link", "sign_out"),
    "follow_sign_in_link": _once(params={"token": "t" * 30_000}),
    "remove_alias": _once(),
    "delete_model_version": _once(ids={"version": 2}),
    "delete_model": _once(params={"force": True}),
    **_plain("delete_job", "delete_dataset"),
}


SHOW_A_SPEC = ("cancel_job", "get_job", "get_given_spec", "follow_job", "rename_job", "list_jobs", "search_jobs")


def longest_specs(session):
    """By label. Unlike a range, each lists its values one by one."""
    alphas = [1 + number / 7 for number in range(10_000)]
    block = {"learner": "ridge", "scale": "standard"}
    return {
        "10,000 blocks": session.spec | {"candidates": [block | {"alpha": alpha} for alpha in alphas]},
        "10,000 values": session.spec | {"candidates": [block | {"alpha": alphas}]},
    }


def uncovered(operations):
    """The routes of an OpenAPI document that have no request here."""
    return sorted(operations.keys() - LEGAL.keys())
