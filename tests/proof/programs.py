"""Puts many loops over world.c0n into one program, and finds out what becomes of each.

A loop takes one line, so that a message's line number tells which it is about. Its plain twin takes the next.
"""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
WORLD = Path(__file__).with_name("world.c0n")
TYPES = {
    **dict.fromkeys("ABC", "int[]"),
    **dict.fromkeys("GH", "int[][]"),
    **dict.fromkeys("PQ", "Cell*[]"),
    **dict.fromkeys("ST", "Flat[]"),
    "V": "void*[]",
    "F": "(fn(long) -> int)[]",
    "c": "Cell*",
    **dict.fromkeys(("n", "m", "w", "p", "d", "big"), "int"),
}
CLAUSES = re.compile(r"\bparallel (?=for)|\bunchecked\b|\breduction\([^)]*\)")
FIRST_LINE = 2


def names_in(code: str) -> list[str]:
    words = set(re.findall(r"(?<![.>\w])\w+|(?<=\.\.)\w+", code))
    return [name for name in TYPES if name in words]


def function_of(name: str, body: str, *own: str) -> tuple[str, str]:
    """A function that runs `body`, and a call of it. `own` are the other integers that it needs."""
    names = [*names_in(body), *own]
    parameters = ", ".join(f"{one}: {TYPES.get(one, 'int')}" for one in names)
    return f"fn {name}({parameters}) {{ {body} }}", f"{name}({', '.join(names)});"


@dataclass
class Loop:
    code: str  # the statement; it may add to `total`
    helpers: str = ""  # functions, with an @ in each name
    seed: int = 0  # of its world
    tries: int = 0  # if it must be seen on several threads

    def text(self, suffix: str) -> str:
        inputs = "".join(f"let {name} = W->{name}; " for name in names_in(self.code))
        function = f"fn loop@(W: World*) -> int {{ {inputs}let total = 0; {self.code} return total; }}"
        return f"{self.helpers} {function}".replace("@", suffix)


@dataclass
class Run:
    status: int
    output: str
    errors: str

    def lines_with(self, label: str) -> set[int]:
        """The numbers of the loops that a message with this label points at."""
        return {(int(line) - FIRST_LINE) // 2 for line in re.findall(rf"^loops.c0n:(\d+):\d+: {label}", self.errors, re.M)}


class Program:
    def __init__(self, folder: Path, loops: list[Loop], compiler: Path = ROOT / "build/c0n") -> None:
        self.folder, self.compiler = folder, compiler
        lines = [f'#use "{WORLD}"']
        calls = []
        for number, loop in enumerate(loops):
            calls.append(f"compare({len(lines) + 1}, {loop.seed}, loop_{number}, loop_{number}_plain, {loop.tries});")
            lines += [loop.text(f"_{number}"), CLAUSES.sub("", loop.text(f"_{number}_plain"))]
        (folder / "loops.c0n").write_text("\n".join([*lines, "int main() {", *calls, "return 0; }", ""]))

    def command(self, *words: str | Path, threads: int = 1) -> Run:
        environment = {**os.environ, "C0N_THREADS": str(threads)}
        done = subprocess.run(words, cwd=self.folder, env=environment, capture_output=True, text=True, timeout=600)
        return Run(done.returncode, done.stdout, done.stderr)

    def compile(self, *flags: str) -> Run:
        return self.command(self.compiler, "loops.c0n", "-o", "loops", *flags)

    def run(self, *flags: str, threads: int = 3) -> Run:
        compiled = self.compile(*flags)
        return compiled if compiled.status != 0 else self.command("./loops", threads=threads)
