"""A fixed set of generated programs, and a check that the runner can see a difference."""

import unittest

from harness import C0N, ROOT, ScratchTest

FUZZ = str(ROOT / "tests/fuzz/fuzz.py")


class FuzzTest(ScratchTest):
    def agree(self, seed, count, *ways):
        done = self.attempt(FUZZ, f"--seed={seed}", f"--count={count}", "--keep=0", "--ways", *ways)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertRegex(done.stdout, rf" {count * len(ways) * 120}  trials\n")

    def test_the_optimiser(self):
        self.agree(100, 16, "optimised", "passes", "v2")

    def test_other_settings(self):
        self.agree(200, 3, "plain", "contracts", "collector", "races")

    def test_aarch64(self):
        self.agree(300, 3, "arm64", "arm64-plain")

    def test_llvm(self):
        self.agree(400, 1, "llvm")

    def test_a_wrong_compiler_is_caught_and_the_program_shrunk(self):
        miscompile = 'case "$*" in *--verify*) sed -i "s/ 31 + / 33 + /" program.c0n;; esac'
        self.write("wrong", f'#!/bin/sh\n{miscompile}\nexec "{C0N}" "$@"\n')
        (self.folder / "wrong").chmod(0o755)
        done = self.attempt(FUZZ, "--compiler=wrong", "--seed=1", "--count=1", "--ways", "plain", "--findings=found")
        self.assertEqual(done.returncode, 1)
        shrunk = self.read("found/1.c0n").decode()
        self.assertIn(" 31 + ", shrunk)
        self.assertLess(shrunk.count("\n"), 60)


if __name__ == "__main__":
    unittest.main()
