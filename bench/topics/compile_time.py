"""How long a compile takes, beside tcc and clang, and how that grows with the program."""

import hashlib
import math
import os
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from statistics import geometric_mean, mean

from runner import CLANG, ROOT, Bars, Bench, Command, Failure, Section, Table

from ._shapes import SHAPES

METHOD = """
    Wall time from starting the compiler on a source file to its exit, with the executable written: the best of several
    runs, the compilers taking turns. Nothing is cached between runs. tcc and clang compile the program's twin in C,
    which is two to three times as long. The first row is the geometric mean of the fourteen yardstick
    programs, and the others come from the yardstick's generator `large.py`.
"""
FEATURES = "The programs of `bench/compile`, and the yardstick programs for other targets, against the first row above."
GROWTH = """
    Time and peak memory for each line, against the first row. The shapes are those of `bench/topics/_shapes.py`. Most
    are one function, which only one thread can compile, while ordinary programs use every core. The programs take
    turns, and these are mean times: the best of several would favour a short compile, which can fall between the
    machine's slow spells.
"""
START = "The time that a compiled hello world takes, from its start to its exit."
SHAPE_LINES = 10_000
LINES_IN_A_TURN = 50_000
SHORT_RUN_REPEATS = 4  # a figure of a few milliseconds needs this many times more runs to settle
GENERATED = ROOT / "build/bench"


def milliseconds(bench: Bench, command: Command) -> float:
    """`Bench.run` itself takes as long as a small compile, so this starts the process directly."""
    words = [str(word) for word in command]
    (bench.scratch / "out").unlink(missing_ok=True)
    quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
    start = time.perf_counter()
    status = os.waitpid(os.posix_spawnp(words[0], words, {"PATH": os.environ["PATH"]}, file_actions=quiet), 0)[1]
    if status != 0:
        raise Failure(f"{' '.join(words)} failed")
    return 1000 * (time.perf_counter() - start)


def best(bench: Bench, commands: Mapping[str, Command], repeats: int = 1) -> dict[str, float]:
    return bench.best(list(commands), lambda name: min(milliseconds(bench, commands[name]) for _ in range(repeats)))


def compile_with(bench: Bench, *words: str | Path) -> Command:
    return [*words, "-o", bench.scratch / "out"]


def generated(bench: Bench, script: str, suffix: str, *arguments: str | Path) -> Path:
    """What a script of the yardstick prints. It is kept, since a million lines take longer to make than to compile."""
    tool = bench.material(f"yardstick/{script}")
    key = repr([word.read_bytes() if isinstance(word, Path) else word for word in (tool, *arguments)])
    path = GENERATED / (hashlib.sha256(key.encode()).hexdigest()[:16] + suffix)
    if not path.exists():
        GENERATED.mkdir(parents=True, exist_ok=True)
        path.write_text(bench.run([sys.executable, tool, *arguments]).output)
    return path


def large(bench: Bench, lines: int, *flags: str) -> Path:
    return generated(bench, "large.py", ".c0", str(lines), "1", *flags)


def race(bench: Bench, source: Path, repeats: int, with_clang: bool = True) -> dict[str, float]:
    twin = generated(bench, "twin.py", ".c", source)
    commands = {level: compile_with(bench, bench.c0n, level, source) for level in ("-O", "-O0")}
    commands["tcc"] = compile_with(bench, "tcc", twin)
    if with_clang:
        commands["clang"] = compile_with(bench, *CLANG, twin)
    return best(bench, commands, repeats)


def against_peers(bench: Bench, programs: list[Path]) -> dict[str, dict[str, float]]:
    each = [race(bench, source, SHORT_RUN_REPEATS) for source in programs]
    rows = {"yardstick": {who: geometric_mean(times[who] for times in each) for who in each[0]}}
    for lines in (10_000, 100_000):
        if bench.wants(name := f"{lines:,} lines"):
            rows[name] = race(bench, large(bench, lines), 1, with_clang=lines == 10_000)
    return rows


def peer_table(rows: dict[str, dict[str, float]]) -> Table:
    table = Table(["program", "c0n ms", "-O0 ms", "tcc ms", "clang ms", "tcc / c0n", "tcc / -O0", "clang / c0n"])
    for name, times in rows.items():
        ours, quick, tcc, clang = times["-O"], times["-O0"], times["tcc"], times.get("clang")
        table.add(name, ours, quick, tcc, clang, tcc / ours, tcc / quick, clang and clang / ours)
    return table


def features(bench: Bench, programs: list[Path], plain: float) -> Table:
    rows: dict[str, tuple[str, list[Path]]] = {
        "`<parallel>`, generics and closures": ("-O", [ROOT / "bench/compile/parallel.c0n"]),
        "five libraries under `-d`": ("-d", [ROOT / "bench/compile/lab.c0"]),
        **{target: (f"--target={target}", programs) for target in ("aarch64-linux", "arm64-macos")},
    }
    table = Table(["compile", "ms", "ratio"])
    for name, (flag, sources) in rows.items():
        commands = {source.name: compile_with(bench, bench.c0n, flag, source) for source in sources}
        ours = geometric_mean(best(bench, commands, SHORT_RUN_REPEATS).values())
        table.add(name, ours, ours / plain)
    return table


def cost_per_line(bench: Bench, source: Path) -> list[float]:
    """Microseconds optimised and with -O0, and bytes optimised."""
    lines = source.read_bytes().count(b"\n")
    runs = math.ceil(LINES_IN_A_TURN / lines)
    # A child's peak memory starts at its parent's, so a small parent has to measure it.
    watcher = ["time", "-f", "%M", "-o", str(bench.scratch / "peak"), bench.c0n]
    times = [
        mean(milliseconds(bench, compile_with(bench, *watcher, level, source)) for _ in range(runs))
        for level in ("-O0", "-O")
    ]
    return [1000 * times[1] / lines, 1000 * times[0] / lines, 1024 * int((bench.scratch / "peak").read_text()) / lines]


def growth(bench: Bench) -> Table:
    names = {f"{lines:,} lines": lines for lines in (10_000, 100_000, 1_000_000)}
    sources = {name: large(bench, lines) for name, lines in names.items() if lines == 10_000 or bench.wants(name)}
    sources["one function"] = large(bench, SHAPE_LINES, "--one-function")
    for name, make in SHAPES.items():
        sources[name] = bench.scratch / f"{make.__name__}.c0"
        sources[name].write_text(make(SHAPE_LINES))
    rounds = [{name: cost_per_line(bench, source) for name, source in sources.items()} for _ in range(bench.repeats)]
    costs = {name: [mean(figures) for figures in zip(*(each[name] for each in rounds))] for name in sources}
    table = Table(["program", "µs a line", "ratio", "-O0 µs", "ratio", "bytes a line", "ratio"])
    for name, figures in costs.items():
        table.add(name, *(cell for own, base in zip(figures, costs["10,000 lines"]) for cell in (own, own / base)))
    return table


def start_up(bench: Bench) -> Table:
    (bench.scratch / "hello.c0").write_text('#use <conio>\nint main() { println("hello"); return 0; }\n')
    (bench.scratch / "hello.c").write_text('#include <stdio.h>\nint main(void) { puts("hello"); puts("0"); }\n')
    programs = {"c0n": bench.build("hello", "hello.c0"), "C": bench.build_peer([*CLANG, bench.scratch / "hello.c"])}
    times = best(bench, {who: [program] for who, program in programs.items()}, 10 * SHORT_RUN_REPEATS)
    return Table(["c0n ms", "C ms", "ratio"], [[times["c0n"], times["C"], times["c0n"] / times["C"]]])


def measure(bench: Bench) -> Section:
    programs = sorted(bench.material("yardstick/programs").glob("*.c[01]"))
    rows = against_peers(bench, programs)
    speeds = {f"c0n {level}": {name: row["tcc"] / row[level] for name, row in rows.items()} for level in ("-O", "-O0")}
    chart = Bars("compile-time", "Speed of compiling, over tcc's", speeds, mark=1)
    other_kinds = features(bench, programs, rows["yardstick"]["-O"])
    return Section(
        "Compile time",
        [METHOD, peer_table(rows), chart, FEATURES, other_kinds, GROWTH, growth(bench), START, start_up(bench)],
    )
