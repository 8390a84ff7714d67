#!/usr/bin/env python3
"""Pack build/c0n-mac-kit.tar.xz: cross-compiled tests and benchmarks, with the scripts that run them on a Mac."""

import random
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
KIT = ROOT / "build/c0n-mac-kit"
PUBLIC_BOARDS = ROOT.parent / "shared/wires"
CHECKED_FOLDERS = ("tests/arm64/", "tests/frontend/run/", "tests/parallel/", "tests/runtime/")
LINUX_ONLY = "tests/runtime/limits.c0n"  # it calls C with Linux's constants

sys.path.insert(0, str(ROOT / "tests"))
import run_file_tests  # noqa: E402


def cross_compile(*arguments: str | Path, folder: Path = ROOT) -> None:
    subprocess.run([ROOT / "build/c0n", "--target=arm64-macos", *arguments], cwd=folder, check=True)


def shell_lines(lines: list[str]) -> str:
    return "printf '%s\\n' " + shlex.join(lines) if lines else "true"


def pack_check(test: run_file_tests.Test, folder: Path) -> None:
    """The folder holds the program, the command that runs it, and what the test expects of its output and status."""
    name = test.saved_as or test.path.name
    folder.mkdir(parents=True)
    (folder / name).write_bytes(run_file_tests.encode(test.source))
    flags = [flag for flag in shlex.split(test.values("run")[0]) if not flag.startswith(("--target", "--cpu"))]
    cross_compile(*flags, name, "-o", "program", folder=folder)
    environment = shlex.join(test.values("env"))
    arguments = " ".join(test.values("args")).replace("{tmp}", ".")
    program = f"env {environment} $RUNNER ./program {arguments} >got-stdout 2>got-stderr"
    (folder / "command").write_text(f"{shell_lines(test.values('stdin'))} | {program}\n")
    status = re.search(r"expect-status: (\S+)", test.expectation)
    (folder / "status").write_text(f"{status[1] if status else 0}\n")
    if test.values("has") or test.values("lacks"):
        return
    for word, file in (("expect", "stdout"), ("expect-stderr", "stderr")):
        block = re.search(rf"^// {word}:\n((?://(?:   .*)?\n)*)", test.expectation, re.M)
        text = re.sub(r"^//(   )?", "", block[1] if block else "", flags=re.M)
        (folder / file).write_bytes(run_file_tests.encode(text.removesuffix(run_file_tests.NO_NEWLINE + "\n")))


def stands_alone(test: run_file_tests.Test) -> bool:
    """Whether it runs, needs no other file, and expects nothing from the compiler."""
    reads_files = not test.saved_as and re.search(r'#use "|#use <(file|img)>', test.source)
    return bool(test.values("run")) and not reads_files and not re.search(r": (error|warning):", test.expectation)


def pack_checks() -> None:
    for test in run_file_tests.find_tests():
        if test.name.startswith(CHECKED_FOLDERS) and not test.name.startswith(LINUX_ONLY) and stands_alone(test):
            name = re.sub("[/:]", "-", re.sub(r"^tests/|\.c[01]n?", "", test.name))
            pack_check(test, KIT / "checks" / name)


def pack_programs() -> None:
    (KIT / "programs").mkdir()
    cross_compile("--emit=runtime", "-o", KIT / "c0n-runtime.o")
    for source in sorted((ROOT / "bench/programs").glob("*.c[01]*")):
        flags = re.findall(r"^//flags (.*)", source.read_text(), re.M)
        cross_compile(*flags, source, "-o", KIT / "programs" / source.stem)
        cross_compile(*flags, "--emit=llvm", source, "-o", KIT / "programs" / f"{source.stem}.ll")


def random_board(side: int = 2048, wires: int = 2048, longest_span: int = 128) -> str:
    chance = random.Random(1)
    corners = [[chance.randrange(side - longest_span) for _ in "xy"] for _ in range(wires)]
    rows = [[*corner, *(place + chance.randrange(longest_span) for place in corner)] for corner in corners]
    return f"{side} {side}\n{wires}\n" + "".join(" ".join(map(str, row)) + "\n" for row in rows)


def pack_parallel_benchmarks() -> None:
    for name in ("wire_route", "peers"):
        cross_compile(ROOT / f"bench/{name}.c0n", "-o", KIT / name)
    shutil.copy(ROOT / "bench/route_omp.cpp", KIT)
    (KIT / "boards").mkdir()
    (KIT / "boards/random.txt").write_text(random_board())
    if PUBLIC_BOARDS.exists():
        for name in ("medium_wires.txt", "LICENSE"):
            shutil.copyfile(PUBLIC_BOARDS / name, KIT / "boards" / name)


def main() -> None:
    shutil.rmtree(KIT, ignore_errors=True)
    pack_checks()
    pack_programs()
    pack_parallel_benchmarks()
    for script in HERE.glob("*.sh"):
        shutil.copy(script, KIT)
    subprocess.run(["tar", "--use-compress-program=xz -1", "-cf", f"{KIT}.tar.xz", KIT.name], cwd=KIT.parent, check=True)
    print(f"Copy {KIT.relative_to(ROOT)}.tar.xz to the Mac, and there: tar xf {KIT.name}.tar.xz && {KIT.name}/run.sh")


if __name__ == "__main__":
    main()
