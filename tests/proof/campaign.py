#!/usr/bin/env python3
"""Hold the proof to its promise on generated loops.

Each loop that is accepted must give the plain loop's result on several threads, and have no race under --race-check.
"""

import argparse
import sys
import tempfile
from collections import Counter
from pathlib import Path

from random_loops import generate
from programs import ROOT, Program

LOOPS_PER_PROGRAM = 50


def examine(folder: Path, seeds: list[int], compiler: Path = ROOT / "build/c0n") -> tuple[Counter[str], list[str]]:
    """How many loops met each fate, and the faults found."""
    fates: Counter[str] = Counter()
    loops = {seed: generate(seed) for seed in seeds}
    while True:
        seeds = list(loops)
        program = Program(folder, list(loops.values()), compiler)
        checked = program.compile("--only-typecheck")
        refused = checked.lines_with("(?:error|note)")
        if not refused or len(checked.lines_with("note")) < len(refused):
            break
        fates["refused"] += len(refused)
        for number in refused:
            del loops[seeds[number]]

    def faults_of(*flags: str, threads: int) -> list[str]:
        run = program.run(*flags, threads=threads)
        if "-d" in flags:
            fates["in order"] = len(run.lines_with("note: this parallel loop runs in order"))
        if (run.status, run.output) == (0, "0\n"):
            return []
        lines = ", ".join(f"{2 * number + 2}: {seed}" for number, seed in enumerate(seeds))
        return [f"with {' '.join(flags)}, where the lines have the seeds {lines}\n{run.output}{run.errors}"]

    faults = faults_of("--race-check", "-d", "-O0", threads=1) or faults_of("--verify", threads=3)
    fates["at once"] = len(loops) - fates["in order"]
    return fates, faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100_000)
    parser.add_argument("--compiler", type=Path, default=ROOT / "build/c0n")
    parser.add_argument("--show", action="store_true", help="only print the loops")
    options = parser.parse_args()
    seeds = list(range(options.first, options.first + options.count))
    if options.show:
        print("\n".join(generate(seed).text(f"_{seed}") for seed in seeds))
        return 0
    totals: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for start in range(0, len(seeds), LOOPS_PER_PROGRAM):
            fates, faults = examine(Path(folder), seeds[start : start + LOOPS_PER_PROGRAM], options.compiler.resolve())
            totals += fates + Counter(faults=len(faults))
            for fault in faults:
                print(fault, flush=True)
    print(", ".join(f"{totals[fate]} {fate}" for fate in ("refused", "in order", "at once", "faults")))
    return 1 if totals["faults"] else 0


if __name__ == "__main__":
    sys.exit(main())
