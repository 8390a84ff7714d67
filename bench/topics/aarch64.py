"""How many instructions c0n's AArch64 code executes, against clang's."""

import re
import sys
from pathlib import Path
from statistics import geometric_mean

from runner import CLANG_CXX, ROOT, Bench, Failure, Section, Table

METHOD = """
    No AArch64 machine is at hand, so these are counts of executed instructions, start-up included, from a plugin to
    qemu (`bench/arm64`). The programs are the yardstick's, with a thirtieth of their rounds. The rival is the twin in C
    under `clang -O3 -fno-vectorize -fno-slp-vectorize`, with an allocator that only bumps a pointer and never frees. The
    last column is c0n with `--disable-pass=vectorize`. A count favours branches over the longer, branch-free code that
    c0n picks where a branch looks hard to predict.
"""
SHORTENING = 30
CROSS_LIBC = Path("/usr/aarch64-linux-gnu")
CROSS_CLANG = """clang-22 --target=aarch64-linux-gnu -march=armv8.1-a -O3 -fwrapv -w -fno-vectorize -fno-slp-vectorize
    -DBUMP -fuse-ld=lld -nostdlib""".split()


def count(bench: Bench, plugin: Path, source: Path) -> list[int]:
    """Of clang, c0n, and c0n without vectors."""
    short, twin = bench.scratch / source.name, bench.scratch / "twin.c"
    short.write_text(re.sub(r"(?<=int rounds = )\d+", lambda n: str(int(n[0]) // SHORTENING), source.read_text()))
    twin.write_text(bench.run([sys.executable, "-B", bench.material("yardstick/twin.py"), short]).output)
    programs = [
        bench.build_peer([*CROSS_CLANG, twin, CROSS_LIBC / "lib/Scrt1.o", CROSS_LIBC / "lib/libc.so.6"]),
        bench.build("vector", "--target=aarch64-linux", short),
        bench.build("scalar", "--target=aarch64-linux", "--disable-pass=vectorize", short),
    ]
    outputs = [bench.run(["qemu-aarch64", "-L", CROSS_LIBC, "-plugin", plugin, path]).output.split() for path in programs]
    if any(words[:-1] != outputs[0][:-1] for words in outputs):
        raise Failure(f"the outputs of {source.name} differ: {outputs}")
    return [int(words[-1]) for words in outputs]


def measure(bench: Bench) -> Section:
    sources = sorted(bench.material("yardstick/programs").glob("*.c[01]"))
    plugin = bench.build_peer([*CLANG_CXX, "-shared", "-fPIC", ROOT / "bench/arm64/count_instructions.cpp"])
    counts = {source.stem: count(bench, plugin, source) for source in sources if bench.wants(source.stem)}
    ratios = {name: (ours / clang, scalar / clang) for name, (clang, ours, scalar) in counts.items()}
    table = Table(["program", "c0n millions", "against clang", "without NEON"])
    for name, pair in ratios.items():
        table.add(name, counts[name][1] / 1e6, *pair)
    if ratios:
        table.add("**geometric mean**", None, *map(geometric_mean, zip(*ratios.values())))
    return Section("AArch64 code", [METHOD, table])
