#!/usr/bin/env python3
"""Stands in for c0n, and builds by way of --emit=llvm and clang: through_clang.py [c0n's arguments] -o PROGRAM"""

import subprocess
import sys
import tempfile
from pathlib import Path

C0N = str(Path(__file__).resolve().parents[1] / "build/c0n")


def build_commands(c0n: str, arguments: list[str], folder: Path, program: str) -> list[list[str]]:
    code, runtime = str(folder / "program.ll"), str(folder / "runtime.o")
    targets = [word for word in arguments if word.startswith("--target=")]
    machine = ["--target=aarch64-linux-gnu"] if "--target=aarch64-linux" in targets else ["-march=native"]
    return [
        [c0n, *arguments, "--emit=llvm", "-o", code],
        [c0n, *targets, "--emit=runtime", "-o", runtime],
        ["clang-22", "-O3", *machine, "-w", "-fuse-ld=lld", code, runtime, "-lm", "-o", program],
    ]


def main() -> int:
    arguments = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        for command in build_commands(C0N, arguments, Path(folder), arguments[arguments.index("-o") + 1]):
            if status := subprocess.call(command):
                return status
    return 0


if __name__ == "__main__":
    sys.exit(main())
