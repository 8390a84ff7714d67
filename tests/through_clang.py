#!/usr/bin/env python3
"""Stands in for c0n, and builds by way of --emit=llvm and clang: through_clang.py [c0n's arguments] -o PROGRAM"""

import subprocess
import sys
import tempfile
from pathlib import Path

sys.dont_write_bytecode = True
from harness import C0N, ROOT  # noqa: E402

NATIVE = ["-march=native", "-lm"]
# Only the shared libraries of the cross libc are installed, so c0n's own start-up code stands in for the C library's.
CROSS = [
    "--target=aarch64-linux-gnu", "-nostdlib", str(ROOT / "object/prelink/start.S"),
    "/usr/aarch64-linux-gnu/lib/libc.so.6", "/usr/aarch64-linux-gnu/lib/libm.so.6",
]  # fmt: skip


def build_commands(c0n: str, arguments: list[str], folder: Path, program: str) -> list[list[str]]:
    code, runtime = str(folder / "program.ll"), str(folder / "runtime.o")
    targets = [word for word in arguments if word.startswith("--target=")]
    machine = CROSS if "--target=aarch64-linux" in targets else NATIVE
    return [
        [c0n, *arguments, "--emit=llvm", "-o", code],
        [c0n, *targets, "--emit=runtime", "-o", runtime],
        ["clang-19", "-O3", "-w", "-fuse-ld=lld", code, runtime, *machine, "-o", program],
    ]


def keep_recursion(code: Path) -> None:
    """Some tests expect a stack overflow from a recursion that LLVM would turn into a loop."""
    code.write_bytes(code.read_bytes().replace(b"\nattributes #0 = {", b'\nattributes #0 = { "disable-tail-calls"="true"'))


def main() -> int:
    arguments = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        *emitting, compiling = build_commands(C0N, arguments, Path(folder), arguments[arguments.index("-o") + 1])
        for command in emitting:
            if status := subprocess.call(command):
                return status
        keep_recursion(Path(folder) / "program.ll")
        return subprocess.call(compiling)


if __name__ == "__main__":
    sys.exit(main())
