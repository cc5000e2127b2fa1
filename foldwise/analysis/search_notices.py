"""Notices about how the search went, and about the data that it ran on."""

from collections import Counter

import numpy as np

from foldwise import data_checks
from foldwise.candidates.blocks import differ_only_in
from foldwise.candidates.description import keys_of
from foldwise.execution.units import Evidence
from foldwise.learners import Parameter, learner_of
from foldwise.planning.job_data import Study
from foldwise.schemas.notices import Notice
from foldwise.search.choosing import Selection
from foldwise.search.strategies.racing import not_raced

# More trees never overfit, and the others only say when to stop computing.
_NO_EDGE = {("random_forest", "n_estimators"), ("extra_trees", "n_estimators"), ("svm", "tol"), ("svm", "max_iter")}


def remarks(study: Study, evidence: Evidence, selection: Selection) -> list[Notice]:
    spec, table, rows, target = study.spec, study.table, study.rows, study.target
    return [
        *data_checks.target_leaks(table.data.select(study.plan.features), rows, target),
        *data_checks.possible_groups(spec, table, rows, target),
        *data_checks.row_order(spec, table, rows, target),
        *data_checks.duplicate_rows(spec, table, rows),
        *_time_budget(study, evidence, selection),
        *not_raced(spec, selection.ledger.arena),
        *_failures(selection),
        *_not_converged(evidence, selection),
        *_grid_edges(study, selection),
    ]


def _time_budget(study: Study, evidence: Evidence, selection: Selection) -> list[Notice]:
    if not any(record.outcome.skipped for record in evidence.records):
        return []
    message = (
        f"The `time_budget` of {study.spec.time_budget:g} s was spent, so some work was skipped. m* is the best of the "
        f"{len(selection.order):,} of {len(selection.candidates):,} candidates that finished. Raise it to run the rest."
    )
    return [Notice(code="time_budget", message=message)]


def _failures(selection: Selection) -> list[Notice]:
    if not (failed := selection.ledger.tallies.failed):
        return []
    index = min(failed)
    message = (
        f"{len(failed):,} of {len(selection.candidates):,} candidates failed and could not win. Each says why in its "
        f"`error`; for candidate {index}: {failed[index].rstrip('.')}."
    )
    return [Notice(code="candidates_failed", message=message)]


def _not_converged(evidence: Evidence, selection: Selection) -> list[Notice]:
    entries = selection.ledger.tallies.entries
    short = {index for index in selection.order if not all(entry.tally.converged for entry in entries[index])}
    if not all(record.outcome.converged for record in evidence.records):  # g's own fit.
        short.add(selection.order[0])
    if not short:
        return []
    counts = Counter(selection.candidates[index]["learner"] for index in sorted(short))
    message = (
        f"Some fits stopped before they converged ({', '.join(f'{n:,} × {name}' for name, n in counts.items())}), "
        f"{'among them' if selection.order[0] in short else 'but not'} those of m*. Their errors are those of the fits "
        "as they stopped. Unless that is meant, raise `max_iter`, add a penalty, or scale the numbers."
    )
    return [Notice(code="not_converged", message=message)]


def _grid_edges(study: Study, selection: Selection) -> list[Notice]:
    best = selection.candidates[selection.order[0]]
    stated = [key for key in keys_of(learner_of(best), study.task) if key.name in best]
    keys = [key for key in stated if (best["learner"], key.name) not in _NO_EDGE]
    return [
        Notice(
            code="grid_edge",
            message=f"m* has the {end} `{key.name}` that was tried, {best[key.name]:g}, and the error was still "
            "falling there. A better candidate may lie beyond it: extend the range.",
        )
        for key in keys
        if (end := _edge(study, selection, key))
    ]


def _edge(study: Study, selection: Selection, key: Parameter) -> str | None:
    winner = selection.order[0]
    best, value = selection.candidates[winner], selection.candidates[winner][key.name]
    line = [
        (params[key.name], index)
        for index, params in enumerate(selection.candidates)
        if index != winner and key.name in params and differ_only_in(key.name, best, params)
    ]
    if not line or any(type(number) not in (int, float) for number, _ in [(value, winner), *line]):
        return None
    others = dict(line)
    bounds = {*(key.whole or ()), *((key.real.low, key.real.high) if key.real else ())}
    all_terms = key.name == "terms" and value >= study.plan.shape.transform({**best, "terms": None}).terms
    if value in bounds or all_terms or min(others) < value < max(others):
        return None
    smallest = value < min(others)
    gain = selection.e_cv[others[min(others) if smallest else max(others)]] - selection.e_cv[winner]
    # Of two values one is always at an edge, so the gain must be clear.
    least = 1e-3 * selection.e_cv[winner] if len(others) > 1 else np.nan_to_num(selection.std_error[winner])
    return ("smallest" if smallest else "largest") if gain > least else None
