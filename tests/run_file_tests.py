#!/usr/bin/env python3
r"""Run the text file tests: sources under tests/ and examples/, and the programs in the Markdown pages.

A test is a .c0, .c1, .c0n or .ir file with directives in comments (`//`, or `;` in IR):

    // run: FLAGS         compile with these flags, then run the program
    // compile: FLAGS     only run the compiler. Either may be repeated: all must give the same result
    // args: WORDS        the program's arguments; {tmp} is an empty folder
    // env: NAME=VALUE    for the program
    // stdin: LINE        one line of its input
    // has: REGEX         standard output and error must match it, and are then not compared whole
    // lacks: REGEX       likewise, must not match it

The expected result ends the test, and --update rewrites it. A part left out is empty, or status 0:

    // expect:
    //   a line of standard output
    // expect-stderr:
    //   a line of standard error
    // expect-status: 1, or SIGSEGV

A test runs in its own folder, and a file under tests/ with no `run` or `compile` is only there for others to use.
One file may hold many tests: `// case: NAME.c0` starts one, which is saved under that name in an empty folder and
inherits the directives above the first case unless it has a `run` or `compile` of its own.

In Markdown, a fenced c0, c1 or c0n block that defines main must run to status 0. If an `output` block follows, it
must instead equal all that the compiler and the program print. A file name may follow the language; without
an `output` block, one that the page's own commands compile is left to docs/commands_test.py.
"""

import argparse
import difflib
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SUFFIXES = (".c0", ".c1", ".c0n", ".ir")
NO_NEWLINE = " (no newline)"
COMMENT = r"^(?://|;) "
RUNNERS = {
    "--target=aarch64-linux": ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"],
    "--target=arm64-macos": ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", str(ROOT / "build/macho-run")],
}
FENCED_PROGRAM = re.compile(
    r"^```(c0n|c0|c1)(?: (\S+))?\n((?:(?!```).*\n)*)```\n(?:(?:(?!```|#).*\n)*```output\n((?:(?!```).*\n)*)```$)?", re.M
)


@dataclass
class Result:
    stdout: str
    stderr: str
    status: str


@dataclass
class Test:
    name: str
    path: Path
    source: str  # without the expectation
    directives: str  # the text in which to look for them
    expectation: str = ""
    saved_as: str | None = None  # for a test that is only part of its file
    transcript: str | None = None  # a Markdown `output` block
    only_status: bool = False

    def values(self, word: str) -> list[str]:
        return re.findall(rf"{COMMENT}{word}:[ ]?(.*?)\r?$", self.directives, re.M)


def decode(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def has_command(text: str) -> bool:
    return re.search(rf"{COMMENT}(run|compile):", text, re.M) is not None


def split_expectation(text: str) -> tuple[str, str]:
    found = re.search(rf"{COMMENT}expect(-stderr|-status)?:", text, re.M)
    return (text[: found.start()], text[found.start() :].rstrip("\n") + "\n") if found else (text, "")


def read_source_tests(path: Path) -> list[Test]:
    name, text = str(path.relative_to(ROOT)), decode(path.read_bytes())
    preamble, *cases = re.split(rf"{COMMENT}case: (\S+)\n", text, flags=re.M)
    if not cases:
        source, expectation = split_expectation(text)
        if has_command(source):
            return [Test(name, path, source, source, expectation)]
        return [Test(name, path, source, "// run:", only_status=True)] if name.startswith("examples/") else []
    tests = []
    for saved_as, body in zip(cases[::2], cases[1::2]):
        source, expectation = split_expectation(body)
        directives = source if has_command(source) else preamble + source
        tests.append(Test(f"{name}:{saved_as}", path, source, directives, expectation, saved_as))
    return tests


def read_markdown_tests(path: Path) -> list[Test]:
    text, tests = decode(path.read_bytes()), []
    for block in FENCED_PROGRAM.finditer(text):
        language, saved_as, source, transcript = block.groups()
        is_left_to_commands = transcript is None and saved_as and re.search(rf"^\S*c0n .*\b{re.escape(saved_as)}", text, re.M)
        if is_left_to_commands or not re.search(r"\b(int|fn) main\(", source):
            continue
        line = text.count("\n", 0, block.start()) + 1
        directives = source if has_command(source) else "// run:\n" + source
        name = f"{path.relative_to(ROOT)}:{line}"
        saved_as = saved_as or f"example.{language}"
        tests.append(Test(name, path, source, directives, "", saved_as, transcript, transcript is None))
    return tests


def find_tests() -> list[Test]:
    sources = sorted(p for folder in ("tests", "examples") for p in (ROOT / folder).rglob("*") if p.suffix in SUFFIXES)
    pages = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
    return [t for p in sources for t in read_source_tests(p)] + [t for p in pages for t in read_markdown_tests(p)]


def execute(command: list[str], folder: Path, timeout: float, stdin: str, env: dict[str, str]) -> Result:
    try:
        done = subprocess.run(
            command, cwd=folder, input=encode(stdin), env={**os.environ, **env}, capture_output=True, timeout=timeout
        )
    except subprocess.TimeoutExpired:
        return Result("", "", "timed out")
    status = signal.Signals(-done.returncode).name if done.returncode < 0 else str(done.returncode)
    return Result(decode(done.stdout), decode(done.stderr), status)


def run_command(test: Test, flags: list[str], runs: bool, options: argparse.Namespace) -> Result:
    with tempfile.TemporaryDirectory() as scratch:
        folder, program = Path(scratch) if test.saved_as else test.path.parent, f"{scratch}/program"
        if test.saved_as:
            (folder / test.saved_as).write_bytes(encode(test.source))
        prints = any(re.fullmatch("--emit=(asm|ir|llvm)", flag) for flag in flags)
        command = [options.compiler, *flags, test.saved_as or test.path.name, *([] if prints else ["-o", program])]
        compiled = execute(command, folder, options.timeout, "", {})
        if not runs or compiled.status != "0":
            return compiled
        runner = [word for flag in flags for word in RUNNERS.get(flag, [])]
        arguments = [word.replace("{tmp}", scratch) for word in shlex.split(" ".join(test.values("args")))]
        stdin = "".join(line + "\n" for line in test.values("stdin"))
        env = {name: value for name, _, value in (setting.partition("=") for setting in test.values("env"))}
        ran = execute([*runner, program, *arguments], folder, options.timeout, stdin, env)
        stderr = re.sub(r"^qemu: uncaught target signal.*\n", "", ran.stderr, flags=re.M)
        return Result(compiled.stdout + ran.stdout, compiled.stderr + stderr, ran.status)


def describe(test: Test, result: Result) -> str:
    """The result in the form of an expectation."""
    comment = ";" if test.path.suffix == ".ir" else "//"
    lines = []
    if not (test.only_status or test.values("has") or test.values("lacks")):
        for word, text in (("expect", result.stdout), ("expect-stderr", result.stderr)):
            if text:
                body = text[:-1] if text.endswith("\n") else text + NO_NEWLINE
                lines += [f" {word}:", *(f"   {line}" if line else "" for line in body.split("\n"))]
    if result.status != "0":
        lines.append(f" expect-status: {result.status}")
    return "".join(f"{comment}{line}\n" for line in lines)


def difference(expected: str, actual: str) -> str:
    return "".join(difflib.unified_diff(expected.splitlines(True), actual.splitlines(True), "expected", "actual"))


def fault_in(test: Test, result: Result) -> str:
    printed = result.stdout + result.stderr
    if test.transcript is not None:
        return difference(test.transcript, printed)
    faults = [f"nothing matches {r}\n" for r in test.values("has") if not re.search(r, printed, re.M)]
    faults += [f"something matches {r}\n" for r in test.values("lacks") if re.search(r, printed, re.M)]
    fault = "".join(faults) + difference(test.expectation, describe(test, result))
    return fault + printed if faults or (fault and test.only_status) else fault


def judge(test: Test, options: argparse.Namespace) -> str:
    """Say what is wrong, or nothing. With --update, the first command's result becomes the expectation."""
    commands = [(flags, word == "run") for word in ("run", "compile") for flags in test.values(word)]
    if not commands:
        return "the case has no `run` or `compile`\n"
    for index, (flags, runs) in enumerate(commands):
        result = run_command(test, shlex.split(flags) + (shlex.split(options.flags) if runs else []), runs, options)
        if options.update and index == 0 and test.path.suffix != ".md" and not test.only_status:
            test.expectation = describe(test, result)
        if fault := fault_in(test, result):
            return f"with flags '{flags}':\n{fault}"
    return ""


def rewrite(test: Test) -> None:
    text = decode(test.path.read_bytes())
    start, end = 0, len(text)
    if test.saved_as:
        case = re.search(rf"{COMMENT}case: {re.escape(test.saved_as)}\n(.*?)(?={COMMENT}case: |\Z)", text, re.M | re.S)
        assert case
        start, end = case.span(1)
    body = test.source.rstrip("\n") + "\n" + test.expectation + ("\n" if end < len(text) else "")
    test.path.write_bytes(encode(text[:start] + body + text[end:]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("-k", default="", metavar="REGEX", help="only the tests whose name matches")
    parser.add_argument("-j", type=int, default=os.cpu_count(), help="how many to run at once")
    parser.add_argument("--update", action="store_true", help="rewrite the expectations")
    parser.add_argument("--compiler", type=lambda path: str(Path(path).resolve()), default=str(ROOT / "build/c0n"))
    parser.add_argument("--flags", default="", help="more compiler flags for every `run`")
    parser.add_argument("--timeout", type=float, default=60)
    options = parser.parse_args()
    tests = [test for test in find_tests() if re.search(options.k, test.name)]
    old_expectations = [test.expectation for test in tests]
    with ThreadPoolExecutor(options.j) as pool:
        faults = list(pool.map(lambda test: judge(test, options), tests))
    for test, old_expectation, fault in zip(tests, old_expectations, faults):
        if test.expectation != old_expectation:
            rewrite(test)
            print(f"updated {test.name}")
        if fault:
            print(f"FAIL {test.name} {encode(fault).decode(errors='replace')}")
    failed = sum(map(bool, faults))
    print(f"file tests: {len(tests) - failed} passed, {failed} failed")
    return 1 if failed or not tests else 0


if __name__ == "__main__":
    sys.exit(main())
