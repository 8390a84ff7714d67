"""The wire router against its twin in C++ with OpenMP."""

import os
from dataclasses import replace
from pathlib import Path

from runner import CLANG_CXX, ROOT, Bench, Failure, Lines, Section, Table

METHOD = """
    `bench/wire_route.c0n`, with all checks on, against the same algorithm in C++ with OpenMP under clang. Both make one
    iteration over the 2,048 wires of `medium_wires.txt`, a board from CMU's 15-418. Mode W shares one wire's candidates
    among the threads, and mode A a batch of 64 wires. The times are of the whole process, the best of two. Most of the
    time goes to walking down columns of a grid whose rows are 8 KB apart, so that they all compete for one cache set.
    Neighbouring candidates share half of those walks, and c0n's [`reuse`](optimiser.md#loops-and-branches) pass skips
    the repeats. That is most of its lead: with `--disable-pass=reuse` it takes about nine tenths of OpenMP's time.
"""
MODES = {"W": ["-m", "W"], "A": ["-m", "A", "-b", "64"]}


def measure(bench: Bench) -> Section:
    bench = replace(bench, repeats=min(bench.repeats, 2))
    board = bench.material("wires/medium_wires.txt")
    programs = {
        "c0n": bench.build("route", ROOT / "bench/wire_route.c0n"),
        "OpenMP": bench.build_peer([*CLANG_CXX, "-fopenmp", ROOT / "bench/route_omp.cpp"]),
    }
    costs: dict[str, dict[int, float]] = {}
    times: dict[str, dict[int, float]] = {}

    def seconds(program: Path, mode: str, threads: int) -> float:
        outcome = bench.run([program, "-f", board, "-i", "1", "-n", str(threads), *MODES[mode]])
        cost = int(outcome.output.split()[-1])
        if costs.setdefault(f"mode {mode}", {}).setdefault(threads, cost) != cost:
            raise Failure(f"the routers disagree in mode {mode}")
        return outcome.wall

    table = Table(["mode", "threads", "cost", "c0n s", "OpenMP s", "ratio"])
    for mode in filter(bench.wants, MODES):
        for threads in (count for count in (1, 2, 4, 8, 16) if count <= len(os.sched_getaffinity(0))):
            best = bench.best(list(programs), lambda name: seconds(programs[name], mode, threads))
            table.add(mode, threads, int(costs[f"mode {mode}"][threads]), *best.values(), best["c0n"] / best["OpenMP"])
            for name, time in best.items():
                times.setdefault(f"{name}, mode {mode}", {})[threads] = time

    speed_ups = {name: {threads: line[1] / time for threads, time in line.items()} for name, line in times.items()}
    charts = [
        Lines("router-time", "Wall time in seconds", "threads", times),
        Lines("router-speed-up", "Speed-up over one thread", "threads", speed_ups),
        Lines("router-cost", "Cost of the routes, the same for both programs", "threads", costs),
    ]
    return Section("The wire router", [METHOD, table, *charts])
