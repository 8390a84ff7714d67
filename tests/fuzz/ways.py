"""The ways to build and run a program, and what each of them is seen to do."""

import os
import re
import resource
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

from generator.program import Program
from harness import QEMU
from through_clang import build_commands

# For each command. The harness sets the limits of the trials.
PROCESSOR_SECONDS = 30
CLOCK_SECONDS = 600
HANGS = -signal.SIGKILL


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

    @property
    def is_costly(self) -> bool:
        return self.through_llvm or "--target=aarch64-linux" in self.flags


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
    """A failure's line and message, less what may differ: the column, a condition's text, and why an array is empty."""
    line = re.sub(r"^.*?(\w+\.c0n:\d+):\d+", r"\1", re.sub(r".* note: .*\n", "", report).partition("\n")[0])
    return re.sub(r"(?<=failed).*|the array was never allocated.*|index \S+ is out .* of length 0$", "", line)


class Workshop:
    """Builds and runs programs in one folder, which holds the harness."""

    def __init__(self, compiler: Path, folder: Path) -> None:
        self.compiler = str(compiler)
        self.folder = folder
        refusal = self.run([self.compiler, "--disable-pass=?"]).stderr
        self.optional_passes = refusal.partition("the choices are ")[2].strip().split(", ")

    def run(self, command: list[str], environment: dict[str, str] | None = None) -> "subprocess.CompletedProcess[str]":
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, cwd=self.folder, env=environment, stdout=pipe, stderr=pipe, encoding="latin-1"
        ) as process:
            resource.prlimit(process.pid, resource.RLIMIT_CPU, (PROCESSOR_SECONDS,) * 2)
            try:
                output, errors = process.communicate(timeout=CLOCK_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
                output, errors = process.communicate()
        return subprocess.CompletedProcess(command, process.returncode, output, errors)

    def observe(self, program: Program, way: Way) -> Behaviour:
        (self.folder / "program.c0n").write_text(program.text(way.veiled))
        arguments = [*way.flags, "program.c0n"]
        commands = [[self.compiler, *arguments, "-o", "program"]]
        if way.through_llvm:
            commands = build_commands(self.compiler, arguments, self.folder, "program")
        remarks = ""
        for command in commands:
            done = self.run(command)
            if done.returncode != 0:
                return Behaviour({}, refusal=f"status {done.returncode}: {done.stderr}")
            remarks += done.stdout + done.stderr
        return Behaviour(self.run_trials(way), remarks)

    def run_trials(self, way: Way) -> dict[int, Trial]:
        is_emulated = "--target=aarch64-linux" in way.flags
        command = [*(QEMU if is_emulated else ()), "./program"]
        environment = {"PATH": os.environ["PATH"], "C0_BACKTRACE_LIMIT": "0", **dict(way.environment)}
        done = self.run(command, environment)
        trials = {-1: Trial("", done.returncode, done.stderr)} if done.returncode != 0 else {}
        children = re.findall(r"(.*?)\nended (\d+)\n", done.stdout, re.DOTALL)
        for (output, ending), report in zip(children, done.stderr.split("ended\n")):
            seen = {int(number): Trial(text) for number, text in re.findall(r"trial (\d+): (.*)", output)}
            status = os.waitstatus_to_exitcode(int(ending))
            if status in (-signal.SIGKILL, -signal.SIGALRM):
                return trials | {max(trials, default=-1) + 1: Trial("", HANGS, "it hangs, here or in a later trial")}
            trials |= seen
            if status != 0:
                last = max(seen, default=-1)
                trials[last] = Trial(seen[last].output if seen else "", status, gist(report))
        return trials
