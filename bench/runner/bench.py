"""Building, running and timing programs."""

import hashlib
import os
import re
import resource
import shlex
import shutil
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

Key = TypeVar("Key")
Command = Sequence[str | Path]

ROOT = Path(__file__).resolve().parents[2]
CLANG = ("clang-22", "-O3", "-march=native", "-fwrapv", "-w")
CLANG_CXX = ("clang++-22", "-std=c++23", *CLANG[1:])
GCC = ("gcc", *CLANG[1:])
KEPT_BUILDS = ROOT / "build/bench"
TIMEOUT_SECONDS = 300


class Failure(Exception):
    """A build or a run went wrong, so that its time would mean nothing."""


class Missing(Exception):
    """The topic needs something that this machine lacks."""


@dataclass(frozen=True)
class Outcome:
    wall: float  # seconds
    cpu: float  # user and system seconds, of all threads
    output: str


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass(frozen=True)
class Bench:
    c0n: str
    scratch: Path  # empty at the start of a topic; commands run in it
    material_folder: Path
    repeats: int
    only: str

    def wants(self, row: str) -> bool:
        """Whether -k asks for this row."""
        return re.search(self.only, row) is not None

    def material(self, name: str) -> Path:
        """A file or folder of the public material, which is not part of the project."""
        if not (path := self.material_folder / name).exists():
            raise Missing(f"there is no {path}")
        return path

    def run(self, command: Command, **environment: str) -> Outcome:
        words = [str(word) for word in command]
        if not shutil.which(str(self.scratch / words[0]) if "/" in words[0] else words[0]):
            raise Missing(f"there is no {words[0]}")
        cpu, start = children_cpu(), time.perf_counter()
        try:
            done = subprocess.run(
                words, cwd=self.scratch, env=os.environ | environment, stdin=subprocess.DEVNULL, capture_output=True,
                errors="replace", timeout=TIMEOUT_SECONDS,
            )  # fmt: skip
        except subprocess.TimeoutExpired as problem:
            raise Failure(str(problem)) from problem
        wall = time.perf_counter() - start
        if done.returncode != 0:
            raise Failure(f"{shlex.join(words)} ended with status {done.returncode}\n{done.stderr}")
        return Outcome(wall, children_cpu() - cpu, done.stdout)

    def build(self, name: str, *arguments: str | Path) -> Path:
        """What c0n makes of the files and flags."""
        self.run([self.c0n, *arguments, "-o", name])
        return self.scratch / name

    def build_peer(self, command: Sequence[str | Path]) -> Path:
        """What another compiler makes. It is kept in build/bench until a word or a `Path`'s contents change."""
        parts = (word.read_bytes() if isinstance(word, Path) and word.is_file() else str(word) for word in command)
        kept = KEPT_BUILDS / hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:16]
        if not kept.exists():
            self.run([*command, "-o", "peer"])
            KEPT_BUILDS.mkdir(parents=True, exist_ok=True)
            shutil.move(self.scratch / "peer", kept)
        return kept

    def build_through_llvm(self, *arguments: str | Path) -> Path:
        """What clang makes of c0n's unoptimised IR, linked against c0n's runtime."""
        code = self.build_peer([*CLANG, "-c", self.build("program.ll", "--emit=llvm", *arguments)])
        return self.build_peer([*CLANG, code, self.build("runtime.o", "--emit=runtime"), "-lm"])

    def best(self, contenders: Sequence[Key], measure: Callable[[Key], float]) -> dict[Key, float]:
        """The least of each contender's figures. They take turns, so that a slow spell hits all of them alike."""
        rounds = [[measure(contender) for contender in contenders] for _ in range(self.repeats)]
        return {contender: min(figures) for contender, figures in zip(contenders, zip(*rounds))}

    def race(self, commands: Mapping[str, Command]) -> dict[str, float]:
        """The best CPU seconds of each command. All must print the same."""
        outputs: dict[str, str] = {}

        def seconds(name: str) -> float:
            outcome = self.run(commands[name])
            outputs.setdefault(outcome.output, name)
            if len(outputs) > 1:
                raise Failure(f"the outputs differ: {outputs}")
            return outcome.cpu

        return self.best(list(commands), seconds)
