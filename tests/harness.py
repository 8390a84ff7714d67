"""What the *_test.py scripts share: a scratch folder in which to run c0n and other tools."""

import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
C0N = str(ROOT / "build/c0n")
QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]
HELLO = '#use <conio>\nint main() {\n  println("hello");\n  return 7;\n}\n'


class ScratchTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.write("hello.c0", HELLO)

    def write(self, name: str, contents: str | bytes) -> None:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(contents.encode() if isinstance(contents, str) else contents)

    def read(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    def listing(self) -> list[str]:
        return sorted(path.name for path in self.folder.iterdir())

    def attempt(self, *command: str, **options: Any) -> "subprocess.CompletedProcess[str]":
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL, **options}
        return subprocess.run(command, cwd=self.folder, text=True, timeout=120, **options)

    def output(self, *command: str, **options: Any) -> str:
        """Standard output of a command that must succeed and print no error."""
        done = self.attempt(*command, **options)
        self.assertEqual((done.returncode, done.stderr), (0, ""), command)
        return done.stdout

    def c0n(self, *arguments: str, **options: Any) -> str:
        return self.output(C0N, *arguments, **options)

    def refused(self, message: str, *arguments: str, **options: Any) -> None:
        """c0n must fail with this message, and leave no new file."""
        before = self.listing()
        done = self.attempt(C0N, *arguments, **options)
        self.assertIn(message, done.stderr)
        self.assertEqual(done.returncode, 1)
        self.assertEqual(self.listing(), before)
