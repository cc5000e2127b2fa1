"""Simulate jobs whose true errors are known, and print Markdown tables of how well they were reported."""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.honesty import choices, cost, lectures, real
from benchmarks.honesty.settings import MAIN, SETTINGS, VARIANTS
from benchmarks.honesty.summary import Summary, share, summarise
from benchmarks.honesty.trials import run_trial
from foldwise.tables import read_table

Lines = Iterator[Sequence[str]]

RUNS = {"generated": 1_000, "variants": 200, "nested": 50, "real": 200, "lectures": lectures.RUNS, "cost": 3}
RUNS |= {"auto": 96, "ensembles": 200, "thresholds": 200}
NAMES = {
    "generated": MAIN,
    "variants": VARIANTS,
    "nested": MAIN,
    "real": real.TABLES,
    "lectures": (),
    "cost": cost.TIMED,
    **choices.SIMULATIONS,
}
E_OUT = ("`e_out` bias", "`e_out` coverage", "`e_out` width")
BOTH = ("CV bias", "CV coverage", *E_OUT)


def both(e_cv: Summary, e_out: Summary) -> tuple[str, ...]:
    """The CV error's width is left out, since it is the unit of the other's."""
    return *e_cv.cells()[:2], *e_out.cells()


def percent(value: float | None) -> str:
    return "" if value is None else f"{value:.1%}"


def generated(names: list[str], seeds: range) -> Lines:
    yield "Setting", "True error", *BOTH, "Caveat", "Covered or caveat", "Best kept", "All kept"
    for name in names:
        trials = [run_trial(SETTINGS[name], seed) for seed in seeds]
        e_cv, e_out = summarise(trials, "e_cv"), summarise(trials, "e_out")
        warned, best, kept = (share(trials, field) for field in ("warned", "kept_best", "contenders"))
        shares = map(percent, (warned, e_out.covered_or_warned, best, kept))
        yield SETTINGS[name].title, f"{share(trials, 'truth'):.3f}", *both(e_cv, e_out), *shares


def nested(names: list[str], seeds: range) -> Lines:
    yield "Setting", "Nested bias", "Nested coverage", "Nested width", *E_OUT
    for name in names:
        trials = [run_trial(SETTINGS[name], seed, nested=True) for seed in seeds]
        yield SETTINGS[name].title, *summarise(trials, "nested").cells(), *summarise(trials, "e_out").cells()


def sampled(names: list[str], seeds: range, folder: Path) -> Lines:
    yield "Table", "Rows", "True error", *BOTH, "Caveat", "Covered or caveat"
    for source in map(real.TABLES.__getitem__, names):
        table = read_table(folder / source.file)
        for rows in real.SAMPLE_ROWS:
            trials = [real.run_sample(table, source.spec, rows, seed) for seed in seeds]
            e_cv, e_out = summarise(trials, "e_cv"), summarise(trials, "e_out")
            shares = map(percent, (share(trials, "warned"), e_out.covered_or_warned))
            yield source.title, str(rows), f"{share(trials, 'truth'):.3g}", *both(e_cv, e_out), *shares


def lecture_table(seeds: range) -> Lines:
    yield "Figure", "Foldwise", "Largest difference"
    for line, ours in lectures.mean_errors(seeds).items():
        yield line, ", ".join(f"{value:.3f}" for value in ours), f"{np.abs(ours - lectures.EXPECTED[line]).max():.3f}"


def costs(metrics: list[str], runs: int) -> Lines:
    yield "Metric", "CPU seconds"
    for metric in metrics:
        yield f"`{metric}`", f"{cost.seconds_to_assess(metric, runs):.2f}"


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.honesty", description=__doc__)
    parser.add_argument("simulation", choices=RUNS)
    parser.add_argument("names", nargs="*", metavar="NAME", help="only these settings or tables")
    parser.add_argument("--runs", type=int, help=", ".join(f"{name}: {runs}" for name, runs in RUNS.items()))
    parser.add_argument("--seed", type=int, default=200_000, help="of the first run (200000)")
    files = ", ".join(table.file for table in real.TABLES.values())
    parser.add_argument("--tables", type=Path, metavar="FOLDER", help=f"for `real`, the folder with {files}")
    parser.add_argument("--workers", type=int, default=1, help=f"processes, for {', '.join(choices.SIMULATIONS)}")
    given = parser.parse_args(arguments)
    known, runs = NAMES[given.simulation], RUNS[given.simulation] if given.runs is None else given.runs
    if unknown := [name for name in given.names if name not in known]:
        parser.error(f"{given.simulation} has no {unknown[0]!r}. It has: {', '.join(known) or 'no names'}")
    if runs < 1 or given.seed < 0:
        parser.error("--runs must be at least 1, and --seed at least 0")
    if given.simulation == "real" and given.tables is None:
        parser.error("real needs --tables")
    names, seeds = given.names or list(known), range(given.seed, given.seed + runs)
    lines = {
        "nested": nested(names, seeds),
        "real": sampled(names, seeds, given.tables),
        "lectures": lecture_table(seeds),
        "cost": costs(names, runs),
    }.get(given.simulation, generated(names, seeds))
    if settings := choices.SIMULATIONS.get(given.simulation):
        lines = choices.table([settings[name] for name in names], seeds, given.workers)
    with threadpool_limits(1):
        header = next(lines)
        print(f"| {' | '.join(header)} |\n|{' --- |' * len(header)}", flush=True)
        for cells in lines:
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
