"""What the proof of parallel loops costs, when compiling and when running, and what --race-check does."""

import re

from runner import ROOT, Bench, Failure, Section, Table

METHOD = "The proof's share of a compile, as `--time-passes` gives it."
ENTRY_TESTS = """
    The loops of `bench/entry_tests.c0n` on 2 threads, with their [entry tests](proof.md#entry-tests) and `unchecked`.
    `arrays` compares two names for 100,000 elements, `rows` the rows of two grids of 1,000 by 1,000, and `structs`
    10,000 structs in no order.
"""
RACES = """
    The right versions of the programs in `bench/races.c0n` on 1 thread, without and with `--race-check`, as whole
    processes.
"""
PROGRAMS = ["wire_route.c0n", "peers.c0n", "compile/parallel.c0n"]
RACE_SIZES = {"quicksort": 1_000_000, "histogram": 10_000_000, "tree": 2_000_000}


def compile_times(bench: Bench) -> Table:
    def milliseconds(program: str, stage: str) -> float:
        command = ["sh", "-c", '"$@" 2>&1', "-", bench.c0n, "--time-passes", "-o", "out"]
        row = re.search(rf"^ *([\d.]+) .* {stage}$", bench.run([*command, ROOT / "bench" / program]).output, re.M)
        if not row:
            raise Failure(f"--time-passes shows no {stage} for {program}")
        return float(row[1])

    table = Table(["program", "proof ms", "compile ms", "%"])
    for program in filter(bench.wants, PROGRAMS):
        times = bench.best(["proof", "total"], lambda stage: milliseconds(program, stage))
        table.add(program, *times.values(), 100 * times["proof"] / times["total"])
    return table


def entry_tests(bench: Bench) -> Table:
    program = bench.build("entry_tests", ROOT / "bench/entry_tests.c0n")
    lines = [line.split() for _ in range(bench.repeats) for line in bench.run([program]).output.splitlines()[:-1]]
    table = Table(["loop", "tested µs", "unchecked µs", "ratio"])
    for name in filter(bench.wants, dict.fromkeys(line[0] for line in lines)):
        tested, unchecked = (min(int(line[at]) for line in lines if line[0] == name) / 1e3 for at in (1, 2))
        table.add(name, tested, unchecked, tested / unchecked)
    return table


def race_checks(bench: Bench) -> Table:
    source = ROOT / "bench/races.c0n"
    builds = {"plain": bench.build("plain", source), "checked": bench.build("checked", source, "--race-check")}
    table = Table(["program", "size", "plain ms", "checked ms", "ratio"])
    for name in filter(bench.wants, RACE_SIZES):
        words = [name, "right", str(RACE_SIZES[name])]
        times = bench.race({kind: ["env", "C0N_THREADS=1", program, *words] for kind, program in builds.items()})
        plain, checked = times["plain"], times["checked"]
        table.add(name, RACE_SIZES[name], 1e3 * plain, 1e3 * checked, checked / plain)
    return table


def measure(bench: Bench) -> Section:
    parts = (METHOD, compile_times(bench), ENTRY_TESTS, entry_tests(bench), RACES, race_checks(bench))
    return Section("The proof, and the race check", list(parts))
