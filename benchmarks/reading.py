"""Reading, typing, profiling and storing a CSV file, beside `pandas.read_csv` alone.

    python benchmarks/reading.py [--megabytes 100 1000] [--tables mixed measurements] [--repeats 3]

Each reading runs in a new process, ours and pandas' in turn. Times are the median CPU seconds of all threads, imports
not counted. Memory is the peak resident size of the whole process, imports counted.
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

BATCH = 20_000
_TOUCHED_PER_BYTE = 6


def mixed(random: np.random.Generator, first: int) -> dict[str, object]:
    """A business export: an ID, a date, categories, amounts with gaps, and counts."""
    columns: dict[str, object] = {
        "id": np.arange(first, first + BATCH),
        "day": np.datetime64("2020-01-01") + random.integers(0, 1500, BATCH),
    }
    for position, levels in enumerate((3, 12, 50, 400)):
        columns[f"kind_{position}"] = np.char.add("level ", random.integers(0, levels, BATCH).astype(str))
    for position in range(10):
        amounts = random.lognormal(3, 1, BATCH).round(2 + position % 4)
        columns[f"amount_{position}"] = pa.array(amounts, mask=random.random(BATCH) < 0.02 * (position % 3))
    return columns | {f"count_{position}": random.poisson(4**position, BATCH) for position in range(4)}


def measurements(random: np.random.Generator, first: int) -> dict[str, object]:
    """Fifty floats with all their digits."""
    return {f"x{position}": random.normal(size=BATCH) for position in range(50)}


TABLES = {"mixed": mixed, "measurements": measurements}


def write(path: Path, table: str, megabytes: int) -> None:
    random = np.random.default_rng(0)
    with path.open("wb") as file:
        first = 0
        while file.tell() < megabytes * 10**6:
            options = pa.csv.WriteOptions(include_header=not first, quoting_style="none")
            pa.csv.write_csv(pa.table(TABLES[table](random, first)), file, options)
            first += BATCH


def read(reader: str, path: Path) -> None:
    from foldwise.tables import read_table, write_mapped, write_parquet

    start = time.process_time()
    if reader == "pandas":
        shape = pd.read_csv(path).shape
    else:
        table = read_table(path)
        write_parquet(table, path.with_suffix(".parquet"))
        write_mapped(table.data, path.with_suffix(".arrow"))
        table.profile.model_dump_json()
        shape = table.data.shape
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps({"seconds": time.process_time() - start, "peak": peak, "shape": shape}))


def measured(reader: str, path: Path) -> dict:
    # A virtual machine's host takes back idle memory, and the first touch of it then costs several times as much.
    # Another process touches it, since a child inherits its parent's peak.
    subprocess.run([sys.executable, "-c", f"b'x' * {_TOUCHED_PER_BYTE * path.stat().st_size}"], check=True)
    command = [sys.executable, __file__, "--read", reader, str(path)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def compare(table: str, sizes: list[int], repeats: int) -> Iterator[str]:
    """The sizes take turns too, so that the machine's changes of pace fall on all alike."""
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"{megabytes}.csv") for megabytes in sizes]
        for path, megabytes in zip(paths, sizes, strict=True):
            write(path, table, megabytes)
        runs: dict[Path, list[list[dict]]] = {path: [] for path in paths}
        for path in paths * repeats:
            runs[path].append([measured(reader, path) for reader in ("foldwise", "pandas")])
        for path, pairs in runs.items():
            yield row(table, path.stat().st_size, *zip(*pairs, strict=True))


def row(table: str, size: int, own: Sequence[dict], peer: Sequence[dict]) -> str:
    if own[0]["shape"] != peer[0]["shape"]:
        raise SystemExit(f"The two readers disagree on the shape of {table}: {own[0]}, {peer[0]}")
    ours, theirs = (median(run["seconds"] for run in runs) for runs in (own, peer))
    peak, (rows, columns) = max(run["peak"] for run in own), own[0]["shape"]
    return (
        f"| {table}, {rows:,} × {columns} | {size / 1e6:,.0f} MB | {ours:.1f} s | {ours / size * 1e9:.1f} s "
        f"| {theirs:.1f} s | {ours / theirs:.2f} | {peak / 1e6:,.0f} MB | {peak / size:.1f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--megabytes", type=int, nargs="+", default=[100, 1000])
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--read", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.read:
        read(arguments.read[0], Path(arguments.read[1]))
        return
    print("| Table | File | Foldwise | For each GB | `pandas.read_csv` | Ratio | Peak memory | Times the file |")
    print("| --- | --- | --- | --- | --- | --- | --- | --- |")
    for table in arguments.tables:
        print(*compare(table, arguments.megabytes, arguments.repeats), sep="\n", flush=True)


if __name__ == "__main__":
    main()
