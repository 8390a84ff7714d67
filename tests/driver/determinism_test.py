"""The same input gives the same bytes on every run, and with any number of compiler threads."""

import os
import sys
import unittest

from harness import ROOT, ScratchTest

sys.path.insert(0, str(ROOT / "bench/topics"))
from _shapes import call_chain  # noqa: E402


class DeterminismTest(ScratchTest):
    def check(self, source, *flags):
        outputs = set()
        # MALLOC_PERTURB_ fills fresh memory, so that a byte left unset shows as a difference.
        for threads in ("1", "2", "3", "16"):
            environment = {**os.environ, "C0N_COMPILE_THREADS": threads, "MALLOC_PERTURB_": threads}
            self.c0n(*flags, source, "-o", "out", env=environment)
            outputs.add(self.read("out"))
        self.assertEqual(len(outputs), 1, (source, flags))

    def test_programs(self):
        sources = sorted(path for folder in ("examples", "bench/programs") for path in (ROOT / folder).glob("*.c[01]*"))
        self.assertGreater(len(sources), 10)
        for source in sources:
            self.check(str(source), "-d")

    def test_every_target_and_output(self):
        self.write("chain.c0", call_chain(1000))
        for target in ("x86_64-linux", "aarch64-linux", "arm64-macos"):
            for flag in ("-O0", "-O", "--debug", "--emit=obj"):
                self.check("chain.c0", f"--target={target}", flag)


if __name__ == "__main__":
    unittest.main()
