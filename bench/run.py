#!/usr/bin/env python3
"""Run the benchmarks and print their tables. With --write, also put the tables and charts in docs/performance.md.

A topic is a module in bench/topics with a function `measure(bench: Bench) -> Section`.
"""

import argparse
import importlib
import sys
import tempfile
import time
from pathlib import Path

sys.dont_write_bytecode = True
from runner import ROOT, Bench, Failure, Missing, Section, page  # noqa: E402

TOPICS = sorted(path.stem for path in (ROOT / "bench/topics").glob("[a-z]*.py"))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"by default all: {' '.join(TOPICS)}")
    parser.add_argument("-k", dest="only", default="", metavar="REGEX", help="only the rows whose name matches")
    parser.add_argument("--repeats", type=int, default=5, help="how many timings each figure is the best of")
    parser.add_argument("--compiler", type=Path, default=ROOT / "build/c0n")
    parser.add_argument("--material", type=Path, default=ROOT.parent / "shared", help="holds yardstick, peers, wires")
    parser.add_argument("--write", action="store_true", help="replace these topics' sections of docs/performance.md")
    arguments = parser.parse_args()
    if unknown := set(arguments.topics) - set(TOPICS):
        parser.error(f"there is no topic {min(unknown)}; the topics are {', '.join(TOPICS)}")
    if arguments.write and arguments.only:
        parser.error("--write takes whole topics, so it cannot be used with -k")
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    return arguments


def measure(topic: str, arguments: argparse.Namespace) -> Section:
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(
            str(arguments.compiler.resolve()), Path(scratch), arguments.material.resolve(), arguments.repeats,
            arguments.only,
        )  # fmt: skip
        section: Section = importlib.import_module(f"topics.{topic}").measure(bench)
        return section


def main() -> int:
    arguments = parse_arguments()
    status = 0
    for topic in arguments.topics or TOPICS:
        start = time.monotonic()
        try:
            section = measure(topic, arguments)
        except Missing as reason:
            print(f"{topic} is skipped, because {reason}\n", file=sys.stderr)
            continue
        except Failure as reason:
            print(f"{topic} failed: {reason}\n", file=sys.stderr)
            status = 1
            continue
        print(f"{section.title} ({time.monotonic() - start:.0f} s)\n")
        for table in section.tables():
            print(table.markdown(), end="\n\n", flush=True)
        if arguments.write:
            page.write(ROOT / "docs/performance.md", topic, section)
    return status


if __name__ == "__main__":
    sys.exit(main())
