"""A parallel program must do just what it does with the parallel words blanked out, stack traces included.

SOAK_ROUNDS asks for a longer run.
"""

import os
import random
import re
import subprocess
import unittest
from pathlib import Path

from harness import QEMU, ScratchTest

SOURCE = (Path(__file__).parent / "soak.c0n").read_text()
PARALLEL_WORDS = r"parallel(?= for)|reduction\(.*?\) unchecked|spawn(?= visit)|sync;"
ROUNDS = int(os.environ.get("SOAK_ROUNDS", 40))
CELLS = 3000


class SoakTest(ScratchTest):
    def soak(self, rounds, flags, runner=()):
        self.write("soak.c0n", re.sub(PARALLEL_WORDS, lambda words: " " * len(words[0]), SOURCE))
        self.c0n("soak.c0n", "-O0", "-o", "plain")
        self.write("soak.c0n", SOURCE)
        self.c0n("soak.c0n", *flags, "-o", "parallel")
        for seed in range(rounds):
            chance = random.Random(f"{flags} {seed}")
            failing = chance.choice([CELLS, chance.randrange(CELLS)])
            environment = {"C0N_THREADS": str(chance.choice([1, 2, 2, 3, 4, 8, 17, 64])), "C0_BACKTRACE_LIMIT": "100"}
            if seed % 4 == 0:
                environment["C0N_GC_STRESS"] = "20000"
            may_hang = seed % 20 == 19 and int(environment["C0N_THREADS"]) <= 4
            words = [str(number) for number in (seed, CELLS, failing, int(may_hang))]
            options = {"env": os.environ | environment, "stderr": subprocess.STDOUT}
            with self.subTest(words=words, **environment):
                expected = self.attempt("./plain", *words, **options)
                actual = self.attempt(*runner, "./parallel", *words, **options)
                self.assertEqual(re.sub(r"qemu: uncaught.*\n", "", actual.stdout), expected.stdout)
                self.assertEqual(actual.returncode, expected.returncode)

    def test_optimised(self):
        self.soak(ROUNDS, [])

    def test_unoptimised(self):
        self.soak(ROUNDS // 2, ["-O0"])

    def test_aarch64(self):
        self.soak(ROUNDS // 5, ["--target=aarch64-linux"], QEMU)


if __name__ == "__main__":
    unittest.main()
