"""The speed of compiled programs, against clang and gcc."""

import re
import sys
from pathlib import Path
from statistics import geometric_mean

from runner import CLANG, GCC, ROOT, Bars, Bench, Command, Failure, Missing, Section, Table

METHOD = """
    These are CPU times of whole programs, with every safety check on, against three rivals:

    - *LLVM* is clang on the output of `--emit=llvm`, with c0n's own runtime and collector. It is what `--compare`
      measures, and isolates the optimiser and the code generator.
    - *clang* and *gcc* compile the program's twin: a translation into C with the same checks, as bare traps, and with
      Boehm's collector. The translator comes with the yardstick, and knows no contracts, `void*` or c0n.
"""
GROUPS = {
    "programs": "`bench/programs` holds programs in the style of course work. They were used to tune the optimiser.",
    "yardstick": "The yardstick is a set of fourteen C0 kernels, kept outside the project. It too was used for tuning.",
}
RIVALS = ["LLVM", "clang", "gcc"]


def twin_of(bench: Bench, source: Path) -> Path | None:
    try:
        translation = bench.run([sys.executable, "-B", bench.material("yardstick/twin.py"), source])
    except (Failure, Missing):
        return None
    (bench.scratch / "twin.c").write_text(translation.output)
    return bench.scratch / "twin.c"


def race(bench: Bench, source: Path) -> dict[str, float]:
    flags = re.findall(r"^//flags (.*)", source.read_text(), re.MULTILINE)
    commands: dict[str, Command] = {
        "c0n": [bench.build("program", *flags, source)],
        "LLVM": [bench.build_through_llvm(*flags, source)],
    }
    if not flags and source.suffix != ".c0n" and (twin := twin_of(bench, source)):
        commands["clang"] = [bench.build_peer([*CLANG, twin, "-DGC", "-lgc"])]
        commands["gcc"] = [bench.build_peer([*GCC, twin, "-DGC", "-lgc"])]
    return bench.race(commands)


def measure_group(bench: Bench, name: str, folder: Path) -> list[str | Table | Bars]:
    times = {source.stem: race(bench, source) for source in sorted(folder.glob("*.c[01]*")) if bench.wants(source.stem)}
    if not times:
        return []
    rivals = [rival for rival in RIVALS if any(rival in time for time in times.values())]
    ratios = {who: {row: time["c0n"] / time[who] for row, time in times.items() if who in time} for who in rivals}
    table = Table(["program", "c0n ms", *(f"against {rival}" for rival in ratios)])
    for row, time in times.items():
        table.add(row, 1000 * time["c0n"], *(column.get(row) for column in ratios.values()))
    table.add("**geometric mean**", None, *(geometric_mean(column.values()) for column in ratios.values()))
    return [GROUPS[name], table, Bars(name, "c0n's time over each rival's", ratios, mark=1)]


def measure(bench: Bench) -> Section:
    folders = {"programs": ROOT / "bench/programs", "yardstick": bench.material_folder / "yardstick/programs"}
    parts = [part for name, folder in folders.items() for part in measure_group(bench, name, folder)]
    return Section("Speed of compiled programs", [METHOD, *parts])
