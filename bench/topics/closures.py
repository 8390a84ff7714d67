"""What generic functions and closures cost."""

from collections import defaultdict

from runner import CLANG_CXX, ROOT, Bars, Bench, Failure, Section, Table

METHOD = """
    `bench/closures` calls a generic `map`, `filter`, `fold` and merge `sort` on 50,000 `int`s, each with two closures
    that capture variables. *By hand* is the same c0n code with the closures written into the loops. *C++* is the same
    algorithms as templates with lambdas under clang, with no bounds checks; malloc is told to keep what is freed, or
    it would spend most of its time in page faults. The last column is c0n with `--disable-pass=devirtualize`.
"""
KEEP_FREED_MEMORY = "glibc.malloc.trim_threshold=1000000000:glibc.malloc.mmap_threshold=30000000"


def measure(bench: Bench) -> Section:
    source = ROOT / "bench/closures/closures.c0n"
    programs = {
        "c0n": bench.build("direct", source),
        "C++": bench.build_peer([*CLANG_CXX, source.with_suffix(".cpp")]),
        "indirect": bench.build("indirect", source, "--disable-pass=devirtualize"),
    }
    times: dict[tuple[str, str, str], list[float]] = defaultdict(list)
    checksums: dict[str, str] = {}
    for _ in range(bench.repeats):
        for who, program in programs.items():
            lines = bench.run([program], GLIBC_TUNABLES=KEEP_FREED_MEMORY).output.splitlines()
            for workload, style, nanoseconds, checksum in (line.split() for line in lines if " " in line):
                if checksums.setdefault(workload, checksum) != checksum:
                    raise Failure(f"{who} gives another result for {workload}")
                times[workload, who, style].append(int(nanoseconds) / 1e6)

    rivals = {"by hand": ("c0n", "by-hand"), "C++": ("C++", "generic"), "not devirtualized": ("indirect", "generic")}
    ours = {workload: min(times[workload, "c0n", "generic"]) for workload in checksums}
    ratios = {name: {row: ours[row] / min(times[(row, *key)]) for row in ours} for name, key in rivals.items()}
    table = Table(["workload", "c0n ms", *(f"against {name}" for name in rivals)])
    for workload, milliseconds in ours.items():
        table.add(workload, milliseconds, *(ratios[name][workload] for name in rivals))
    chart = Bars("closures", "Time of generic code with closures, over that of each rival", ratios, mark=1)
    return Section("Closures and generics", [METHOD, table, chart])
