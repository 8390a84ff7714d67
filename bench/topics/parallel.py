"""The scheduler against OpenMP and oneTBB, and what `late-frame-init` gains."""

from pathlib import Path

from runner import CLANG_CXX, ROOT, Bars, Bench, Failure, Section, Table

METHOD = """
    `bench/peers.c0n` against the same workloads in C++ under OpenMP (clang's libomp, gcc's libgomp) and oneTBB, on 2
    threads, with all of c0n's checks on. `launch` is 100,000 loops of 64 additions, which c0n keeps on one thread;
    `regions` nests a loop of 200,000 xorshift chains in a loop of 1 or 3; `triangle` has iterations of growing cost; `sum` and `map` stream 10 million
    `int`s; `tasks` submits a million closures to a pool.
"""
RECURSION = """
    `fib(35)` and a branch-and-bound knapsack spawn in every call, with no cutoff. The ratios are to clang's serial code.
    The last column is the time on 1 thread with `--disable-pass=late-frame-init`, over that with the pass.
"""
LOOPS = ["launch", "regions1", "regions3", "triangle", "sum", "map", "tasks"]
RECURSIONS = ["fib", "knapsack"]
SECONDS_PER_REPEAT = 0.05


class Timer:
    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.checksums: dict[str, str] = {}

    def milliseconds(self, program: Path, threads: int, workload: str) -> float:
        line = self.bench.run([program, str(threads), str(SECONDS_PER_REPEAT), workload]).output
        _, _, nanoseconds, checksum = line.split()
        if self.checksums.setdefault(workload.removesuffix("_serial"), checksum) != checksum:
            raise Failure(f"{program} gives another result for {workload}")
        return int(nanoseconds) / 1e6

    def race(self, runs: dict[str, tuple[Path, int, str]]) -> dict[str, float]:
        return self.bench.best(list(runs), lambda name: self.milliseconds(*runs[name]))


def measure(bench: Bench) -> Section:
    shared = bench.material("peers")
    ours = bench.build("peers", ROOT / "bench/peers.c0n")
    eager = bench.build("eager", ROOT / "bench/peers.c0n", "--disable-pass=late-frame-init")
    peers = {
        "libomp": bench.build_peer([*CLANG_CXX, "-fopenmp", shared / "omp.cpp"]),
        "libgomp": bench.build_peer(["g++", *CLANG_CXX[1:], "-fopenmp", shared / "omp.cpp"]),
        "oneTBB": bench.build_peer([*CLANG_CXX, shared / "tbb.cpp", "-ltbb"]),
    }
    timer = Timer(bench)

    loops = Table(["workload", "c0n ms", *(f"{name} ms" for name in peers), "against the best"])
    ratios = {}
    for workload in filter(bench.wants, LOOPS):
        times = timer.race({name: (program, 2, workload) for name, program in {"c0n": ours, **peers}.items()})
        ratios[workload] = times["c0n"] / min(times[name] for name in peers)
        loops.add(workload, *times.values(), ratios[workload])

    spawns = Table(["workload", "clang ms", "1 thread", "2 threads", "without late-frame-init"])
    for workload in filter(bench.wants, RECURSIONS):
        runs = {"clang": (peers["libomp"], 1, f"{workload}_serial"), "eager": (eager, 1, workload)}
        times = timer.race(runs | {"one": (ours, 1, workload), "two": (ours, 2, workload)})
        serial = times["clang"]
        spawns.add(workload, serial, times["one"] / serial, times["two"] / serial, times["eager"] / times["one"])

    chart = Bars("parallel", "Time on 2 threads, over that of the best of OpenMP and oneTBB", {"c0n": ratios}, mark=1)
    return Section("Parallel constructs", [METHOD, loops, chart, RECURSION, spawns])
