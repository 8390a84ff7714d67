"""The speed of the allocator, the collector and the libraries, and of a program's start."""

import os
import sys
import time
from pathlib import Path
from statistics import geometric_mean, median

from runner import CLANG, ROOT, Bench, Section, Table

METHOD = """
    Each program in `bench/runtime` spends its time in one part of the runtime. The figures are CPU times beside the
    program's twin under clang, which uses Boehm's collector and the C library. These programs were used for tuning.
"""
START = """
    The last row is the median wall time from starting a program that prints one line until it has ended, beside the
    same in C, dynamically linked.
"""
STARTS = 200


def race(bench: Bench, source: Path) -> dict[str, float]:
    twin = bench.scratch / "twin.c"
    twin.write_text(bench.run([sys.executable, "-B", bench.material("yardstick/twin.py"), source]).output)
    programs = {"c0n": bench.build("program", source), "clang": bench.build_peer([*CLANG, twin, "-DGC", "-lgc"])}
    return bench.race({name: ["sh", "-c", 'exec "$0" < input', program] for name, program in programs.items()})


def start_once(program: Path) -> float:
    silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    os.waitpid(os.posix_spawn(program, (program,), dict[str, str](), file_actions=silence), 0)
    return time.perf_counter() - start


def race_starts(bench: Bench) -> dict[str, float]:
    (bench.scratch / "hello.c0").write_text('#use <conio>\nint main() { println("hello"); return 0; }\n')
    (bench.scratch / "hello.c").write_text('#include <stdio.h>\nint main() { puts("hello"); }\n')
    programs = [bench.build("hello", "hello.c0"), bench.build_peer([*CLANG, bench.scratch / "hello.c"])]
    rounds = [[start_once(program) for program in programs] for _ in range(STARTS * bench.repeats)]
    return dict(zip(["c0n", "clang"], map(median, zip(*rounds))))


def measure(bench: Bench) -> Section:
    lines = (f"{number} {'word ' * (number % 12)}\n" for number in range(1_000_000))
    (bench.scratch / "input").write_text("".join(lines) + "end\n")
    sources = sorted(ROOT.glob("bench/runtime/*.c0"))
    times = {source.stem: race(bench, source) for source in sources if bench.wants(source.stem)}
    table = Table(["program", "c0n ms", "against clang"])
    for row, seconds in times.items():
        table.add(row, 1000 * seconds["c0n"], seconds["c0n"] / seconds["clang"])
    if times:
        table.add("**geometric mean**", None, geometric_mean(row["c0n"] / row["clang"] for row in times.values()))
    if bench.wants("start"):
        seconds = race_starts(bench)
        table.add("start", 1000 * seconds["c0n"], seconds["c0n"] / seconds["clang"])
    return Section("The runtime", [METHOD, START, table])
