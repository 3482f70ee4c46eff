"""Times ordinary calls beside their peers. `cargo xtask compare --calls` sets it up and runs it.

From benches/compare, with the package and the peers installed, it is `python -m calls [ROW...]`.
A name may have wildcards. To add a row, write a function in one of this package's modules:

    @row("pairwise-cosine")
    def cosine(draw: Draw) -> Contest:
        points = draw.normal(draw.count(small=50, large=3000), draw.about(40))
        return Contest(
            f"{len(points)} x {points.shape[1]}",
            ours=lambda: schoenberg.pairwise(points, measure="cosine"),
            peers={"scikit-learn": lambda: cosine_distances(points)},
            command=Command("matrix in.npy --measure cosine -o out.npy", {"in.npy": points}),
        )

Import a peer inside the function if it is slow to import, and give it two threads. Choose the large
size so that the slowest side takes about a second.
"""

from __future__ import annotations

import argparse
import fnmatch
import importlib
import os
import pkgutil
import secrets
import statistics
import sys
import warnings
from pathlib import Path

from compare import THREAD_VARIABLES, THREADS, processor

# The libraries of the peers read these when they are first imported.
os.environ.update(dict.fromkeys(THREAD_VARIABLES, THREADS))

from . import reports
from .contest import ROWS, Row
from .reports import Bench, Result

SIZES = {"small": [False], "large": [True], "both": [False, True]}
"""Whether the input is large, for each run of a row."""


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="ROW")
    parser.add_argument("--sch", type=Path, help="the command, which is else not timed")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10_000))
    parser.add_argument("--size", choices=SIZES, default="both")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the size of each job")
    parser.add_argument(
        "--report",
        choices=["peers", "alone", "gain", "growth"],
        default="peers",
        help="beside the peers; without them; with one thread and two; at ten times the size",
    )
    return parser.parse_intermixed_args()


def chosen_rows(patterns: list[str]) -> list[Row]:
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if module.name != "__main__":
            importlib.import_module(f"{__package__}.{module.name}")
    names: list[str] = []
    for pattern in patterns or ["*"]:
        matches = fnmatch.filter(ROWS, pattern)
        if not matches:
            sys.exit(f"no row is named {pattern}; choose from {', '.join(ROWS)}")
        names += matches
    return [ROWS[name] for name in dict.fromkeys(names)]


def compare_with_peers(bench: Bench, rows: list[Row], sizes: list[bool]) -> list[Result]:
    print(reports.HEADER)
    results = []
    for row in rows:
        for position, is_large in enumerate(sizes):
            for result in reports.against_peers(bench, row, is_large, is_warm=position > 0):
                print(result.line(), flush=True)
                results.append(result)
    return results


def summary(results: list[Result]) -> str:
    worst = min(results, key=lambda result: result.ratio)
    median = statistics.median(result.ratio for result in results)
    slower = sum(result.ratio < 1 for result in results)
    return (
        f"Of {len(results)} ratios, {slower} are below 1. The median is {median:.2f}, "
        f"and the worst is {worst.ratio:.2f} ({worst.name}, {worst.shape})."
    )


def print_report(bench: Bench, row: Row, report: str, sizes: list[bool]) -> None:
    try:
        if report == "alone":
            line: str | None = "\n".join(reports.alone(bench, row, size) for size in sizes)
        else:
            line = (reports.gain if report == "gain" else reports.growth)(bench, row)
    except RuntimeError as refusal:
        line = f"{row.name:30} {refusal}"
    if line:
        print(line, flush=True)


def main() -> int:
    options = parse()
    warnings.simplefilter("ignore")
    rows = chosen_rows(options.names)
    bench = Bench(options.seed, options.scale, options.sch and options.sch.resolve())
    print(f"seed {bench.seed} on {processor()}")
    if options.report != "peers":
        for row in rows:
            print_report(bench, row, options.report, SIZES[options.size])
        return 0
    results = compare_with_peers(bench, rows, SIZES[options.size])
    if results:
        print(summary(results))
    return 1 if any(result.missed() for result in results) else 0


if __name__ == "__main__":
    sys.exit(main())
