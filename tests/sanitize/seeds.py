#!/usr/bin/env python3
"""Fill a folder with first inputs for one libFuzzer target, made from the file tests."""

import argparse
import gzip
import io
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from harness import C0N, HELLO, ROOT  # noqa: E402
from run_file_tests import encode, find_tests  # noqa: E402


def made_by(command: list[str], source: bytes) -> bytes:
    """What a compiler makes of the source on its standard input; nothing if it refuses."""
    return subprocess.run(command, input=source, capture_output=True).stdout


def tests_in(*suffixes: str) -> list[bytes]:
    return [encode(test.source) for test in find_tests() if test.path.suffix in suffixes]


def source() -> Iterator[bytes]:
    yield from tests_in(".c0", ".c1", ".c0n", ".md")


def ir() -> Iterator[bytes]:
    yield from tests_in(".ir")
    for program in source():
        for level in ("-O0", "-O"):
            yield made_by([C0N, level, "--standard=c0n", "--emit=ir", "/dev/stdin"], program)


def archive() -> Iterator[bytes]:
    text = b"/* Interface */\nint f();\n/* End */\n"
    for layout in (tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT):
        for names in (["a.c0"], ["._a.c0", "é/" * 40 + "a.c0"]):
            packed = io.BytesIO()
            with tarfile.open(fileobj=packed, mode="w", format=layout) as members:
                for name in names:
                    member = tarfile.TarInfo(name)
                    member.size = len(text)
                    members.addfile(member, io.BytesIO(text))
            yield packed.getvalue()
            yield gzip.compress(packed.getvalue(), mtime=0)


def objects() -> Iterator[bytes]:
    for target in ("x86_64-linux", "aarch64-linux", "arm64-macos"):
        yield made_by([C0N, f"--target={target}", "--emit=obj", "-o", "/dev/stdout", "/dev/stdin"], HELLO.encode())
    yield from (path.read_bytes() for path in ROOT.glob("build/runtime/*/start.o"))
    library = ["clang-19", "-xc", "-", "-shared", "-nostdlib", "-fuse-ld=lld", "-Wl,-soname,a", "-o", "/dev/stdout"]
    yield made_by(library, b"int n; int f(void) { return 1; }")


def main() -> None:
    makers = {"source": source, "ir": ir, "archive": archive, "object": objects}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=makers)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(filter(None, makers[options.target]())):
        (options.folder / f"seed-{number}").write_bytes(seed)


if __name__ == "__main__":
    main()
