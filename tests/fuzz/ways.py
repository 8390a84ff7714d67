"""The ways to build and run a program, and what each of them is seen to do."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from generator.program import Program

COMPILE_SECONDS = 60
RUN_SECONDS = 10
QEMU = ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu")
CLANG = ("clang-22", "-O3", "-march=native", "-w")
OPTIONAL_PASSES = """
    vectorize unroll unroll-short carry addressing rotate division unswitch version hoist jump-tables stack-objects
    split-objects inline-recursion tail-calls if-convert devirtualize thread-jumps ranges memory value-numbering inline
    branches dead-code simplify
""".split()  # the most particular first, so that the first whose absence hides a fault is likely to hold it


@dataclass(frozen=True)
class Way:
    flags: tuple[str, ...] = ()
    veiled: bool = False
    environment: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        return " ".join([*(f"{name}={value}" for name, value in self.environment), *self.flags]) or "-O"

    def plus(self, *flags: str) -> "Way":
        return Way(self.flags + flags, self.veiled, self.environment)

    @property
    def through_llvm(self) -> bool:
        return "--emit=llvm" in self.flags


REFERENCE = Way(("-O0",), veiled=True)


@dataclass(frozen=True)
class Trial:
    output: str
    status: int = 0
    message: str = ""


@dataclass(frozen=True)
class Behaviour:
    trials: dict[int, Trial]
    remarks: str = ""
    refusal: str | None = None  # why there was nothing to run


def gist(report: str) -> str:
    """A failure's line and message, less what veiling changes: the column and the text of a condition."""
    return re.sub(r"(?<=failed).*", "", re.sub(r"^.*?(\w+\.c0n:\d+):\d+", r"\1", report.partition("\n")[0]))


class Workshop:
    """Builds and runs programs in one folder, which holds the harness."""

    def __init__(self, compiler: Path, folder: Path) -> None:
        self.compiler = compiler
        self.folder = folder
        self.run_seconds: float = RUN_SECONDS

    def observe(self, program: Program, way: Way) -> Behaviour:
        (self.folder / "program.c0n").write_text(program.text(way.veiled))
        remarks = ""
        for command in self.build_commands(way):
            try:
                done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=COMPILE_SECONDS)
            except subprocess.TimeoutExpired:
                return Behaviour({}, refusal="the compiler hangs")
            if done.returncode != 0:
                return Behaviour({}, refusal=f"status {done.returncode}: {done.stderr}")
            remarks += done.stdout + done.stderr
        return Behaviour(self.run_trials(way), remarks)

    def build_commands(self, way: Way) -> list[list[str]]:
        compile = [str(self.compiler), "--verify", *way.flags, "program.c0n", "-o"]
        if not way.through_llvm:
            return [[*compile, "program"]]
        return [
            [*compile, "program.ll"],
            [str(self.compiler), "--emit=runtime", "-o", "runtime.o"],
            [*CLANG, "program.ll", "runtime.o", "-lm", "-o", "program"],
        ]

    def run_trials(self, way: Way) -> dict[int, Trial]:
        command = [*(QEMU if "--target=aarch64-linux" in way.flags else ()), "./program"]
        environment = os.environ | dict(way.environment)
        trials: dict[int, Trial] = {}
        first = 0
        while True:
            try:
                done = subprocess.run(
                    command, cwd=self.folder, env=environment, input="." * first + "\n", capture_output=True,
                    encoding="latin-1", timeout=self.run_seconds,
                )  # fmt: skip
            except subprocess.TimeoutExpired:
                return trials | {first: Trial("", -1, "it hangs, in this trial or a later one")}
            seen = {int(number): output for number, output in re.findall(r"trial (\d+): (.*)", done.stdout)}
            trials |= {number: Trial(output) for number, output in seen.items()}
            if done.returncode == 0:
                return trials
            last = max(seen, default=-1)
            trials[max(last, first)] = Trial(seen.get(last, ""), done.returncode, gist(done.stderr))
            if last < first:
                return trials
            first = last + 1
