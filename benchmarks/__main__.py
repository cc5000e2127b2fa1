"""Run benchmarks, and print a Markdown table. The exit status is 1 if a row's check fails."""

import argparse
import sys
from collections.abc import Callable, Iterable

from benchmarks.contest import RELEASE_1_0_0, Options, Row
from benchmarks.speed import constraints, decisions, linear, racing, release, scaling, served, staged, steps, workers

Benchmark = Callable[[Options], Iterable[Row]]

SETS: dict[str, dict[str, Benchmark]] = {
    "engine": {**linear.BENCHMARKS, **staged.BENCHMARKS},
    "release": release.BENCHMARKS,
    "steps": steps.BENCHMARKS,
    "decisions": decisions.BENCHMARKS,
    "constraints": constraints.BENCHMARKS,
    "growth": scaling.BENCHMARKS,
    "racing": racing.BENCHMARKS,
    "workers": workers.BENCHMARKS,
    "http": served.BENCHMARKS,
}
BENCHMARKS = {name: benchmark for members in SETS.values() for name, benchmark in members.items()}


def parse(arguments: list[str] | None) -> tuple[list[str], Options]:
    listing = "\n".join(f"  {name}: {' '.join(members)}" for name, members in SETS.items())
    parser = argparse.ArgumentParser(
        "python -m benchmarks",
        description=__doc__,
        epilog=f"sets, and the benchmarks in each:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", default=["engine"], metavar="NAME", help="a benchmark or a set (engine)")
    parser.add_argument("--rounds", type=int, default=1, help="turns that each side takes; the median counts (1)")
    parser.add_argument("--scale", type=float, default=1.0, help="the share of the rows, for a quick trial (1)")
    parser.add_argument("--ames", metavar="PATH", help="De Cock's Ames housing table")
    parser.add_argument("--adult", metavar="PATH", help="the training file of UCI's Adult table")
    parser.add_argument("--release", default=RELEASE_1_0_0, metavar="COMMIT", help="for the set `release` (1.0.0)")
    given = parser.parse_args(arguments)
    if unknown := [name for name in given.names if name not in SETS and name not in BENCHMARKS]:
        parser.error(f"no benchmark is named {unknown[0]!r}. These are:\n{listing}")
    if given.rounds < 1 or not given.scale > 0:
        parser.error("--rounds and --scale must be above 0")
    tables = {name: path for name in ("ames", "adult") if (path := getattr(given, name))}
    names = [member for name in given.names for member in SETS.get(name, [name])]
    return list(dict.fromkeys(names)), Options(given.rounds, given.scale, tables, given.release)


def main(arguments: list[str] | None = None) -> int:
    names, options = parse(arguments)
    print("| Job | Foldwise | Peer | Its time | Ratio | Check |\n| --- | ---: | --- | ---: | ---: | --- |", flush=True)
    rows = []
    for name in names:
        for row in BENCHMARKS[name](options):
            print(f"| {row.job} | {row.ours} | {row.peer} | {row.theirs} | {row.ratio} | {row.check} |", flush=True)
            rows.append(row)
    if any(row.theirs.endswith("*") for row in rows):
        print("\n\\* Scaled up from some of its fits.")
    return 0 if all(row.agrees for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
