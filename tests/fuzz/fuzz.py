#!/usr/bin/env python3
"""Build generated programs in several ways, and check that each behaves as a reference build does.

A difference is shrunk and saved, with the passes that it needs. The exit status is 1 if there was one.
"""

import argparse
import contextlib
import random
import re
import resource
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append(str(Path(__file__).resolve().parents[1]))
from findings import Finding, compare, reference_for, refusal  # noqa: E402
from generator.program import HARNESS, generate  # noqa: E402
from harness import C0N, ROOT  # noqa: E402
from ways import Way, Workshop  # noqa: E402

# Each way, with its flags and the share of the programs that it is tried on.
WAYS = {
    "optimised": ("--explain", 1.0),
    "passes": ("", 0.25),
    "plain": ("-O0", 0.08),
    "v2": ("--cpu=x86-64-v2", 0.12),
    "v3": ("--cpu=x86-64-v3", 0.15),
    "v4": ("--cpu=x86-64-v4", 0.3 if "avx512vl" in Path("/proc/cpuinfo").read_text() else 0.0),
    "skylake": ("--cpu=skylake", 0.05),
    "contracts": ("-d", 0.06),
    "collector": ("", 0.06),
    "races": ("--race-check", 0.04),
    "arm64": ("--target=aarch64-linux", 0.08),
    "arm64-plain": ("--target=aarch64-linux -O0", 0.01),
    "llvm": ("--emit=llvm", 0.005),
}


def choose_way(name: str, dice: random.Random, passes: list[str]) -> Way:
    flags = WAYS[name][0].split()
    environment = {"C0N_THREADS": dice.choice("1237")}
    if name == "passes":
        flags.append("--disable-pass=" + ",".join(dice.sample(passes, dice.choice([1, 1, 2, 5]))))
    if name == "collector":
        environment["C0N_GC_STRESS"] = dice.choice(["20", "200"])
    return Way(("--verify", *flags), environment=tuple(environment.items()))


class Campaign:
    def __init__(self, arguments: argparse.Namespace, workshop: Workshop) -> None:
        self.arguments = arguments
        self.workshop = workshop
        self.counts: Counter[str] = Counter()
        self.remarks: Counter[str] = Counter()
        self.differences: Counter[str] = Counter()

    def try_seed(self, seed: int) -> None:
        program = generate(seed, self.arguments.tests)
        dice = random.Random(seed)
        self.counts["programs"] += 1
        expected = {}
        for name in self.arguments.ways or [name for name, (_, share) in WAYS.items() if dice.random() < share]:
            way = choose_way(name, dice, self.workshop.optional_passes)
            self.counts[f"tests built as '{name}'"] += len(program.tests)
            reference = reference_for(way)
            if reference not in expected:
                expected[reference] = self.workshop.observe(program, reference)
            if reason := expected[reference].refusal:
                return self.record(Finding(self.workshop, program, reference, reference, refusal(reason)))
            seen = self.workshop.observe(program, way)
            while seen.refusal and (refused := program.drop_refused_loops(seen.refusal)):
                self.counts["parallel loops that were refused"] += refused
                seen = self.workshop.observe(program, way)
            self.count_remarks(seen.remarks)
            self.counts["trials"] += len(seen.trials)
            self.counts["trials that end in a failure"] += sum(trial.status != 0 for trial in seen.trials.values())
            if difference := compare(way, expected[reference], seen):
                return self.record(Finding(self.workshop, program, way, reference, difference))

    def count_remarks(self, remarks: str) -> None:
        for remark in re.findall(r"^program\.c0n:[\d:]+ (?:\w+: )?(.*)", remarks, re.MULTILINE):
            self.remarks[re.sub(r"(^inlined|direct(?=:)|tests on entry|copy that knows).*", r"\1", remark)] += 1

    def record(self, finding: Finding) -> None:
        seed, kind = finding.program.seed, finding.difference.kind
        finding.isolate()
        if finding.difference.trial is not None and self.arguments.keep:
            kind += f" with {' '.join(finding.needed_passes() or finding.way.flags)}"
        self.differences[kind] += 1
        print(f"seed {seed}: {kind}", flush=True)
        if self.differences[kind] <= self.arguments.keep:
            finding.shrink()
            self.arguments.findings.mkdir(parents=True, exist_ok=True)
            shutil.copy(HARNESS, self.arguments.findings)
            path = self.arguments.findings / f"{seed}.c0n"
            path.write_text(finding.report())
            print(f"  shrunk to {path}", flush=True)

    def summarise(self) -> None:
        shown = [self.remarks] * self.arguments.remarks + [self.counts, self.differences]
        for name, count in (row for table in shown for row in table.most_common()):
            print(f"{count:9}  {name}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compiler", type=Path, default=Path(C0N))
    parser.add_argument("--seed", type=int, default=random.randrange(10**9), help="the first; by default any")
    parser.add_argument("--count", type=int, default=10**9, help="how many programs")
    parser.add_argument("--seconds", type=float, default=600, help="start no program after this long")
    parser.add_argument("--tests", type=int, default=12, help="independent tests in each program")
    parser.add_argument("--ways", nargs="+", choices=WAYS, help="try these on every program, not a sample of all")
    parser.add_argument("--keep", type=int, default=1, help="how many findings of one kind to shrink and save")
    parser.add_argument("--findings", type=Path, default=ROOT / "build/findings", help="the folder for them")
    parser.add_argument("--remarks", action="store_true", help="count what --explain says of the programs")
    parser.add_argument("--show", action="store_true", help="only print the program of the seed")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    if arguments.show:
        print(generate(arguments.seed, arguments.tests).text(), end="")
        return 0
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    deadline = time.monotonic() + arguments.seconds
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(HARNESS, folder)
        campaign = Campaign(arguments, Workshop(arguments.compiler.resolve(), Path(folder)))
        print(f"from seed {arguments.seed}", flush=True)
        with contextlib.suppress(KeyboardInterrupt):
            for seed in range(arguments.seed, arguments.seed + arguments.count):
                if time.monotonic() > deadline:
                    break
                campaign.try_seed(seed)
    campaign.summarise()
    return 1 if campaign.differences else 0


if __name__ == "__main__":
    sys.exit(main())
