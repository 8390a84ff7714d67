"""--race-check on the programs of bench/races.c0n."""

import re
import unittest

from harness import ROOT, ScratchTest

SOURCE = ROOT / "bench/races.c0n"
# What the source line of some report must hold.
PLANTED = {"quicksort": "xs[i] = xs[j]", "histogram": "unchecked", "tree": "sum_of(tree->left)"}


class PlantedRacesTest(ScratchTest):
    def setUp(self):
        super().setUp()
        self.c0n(str(SOURCE), "-o", "plain")
        self.c0n(str(SOURCE), "--race-check", "-o", "checked")

    def test_right_programs_are_left_alone(self):
        for name in PLANTED:
            self.assertEqual(self.output("./checked", name, "right", "5000"), self.output("./plain", name, "right", "5000"))

    def test_each_race_is_reported_once(self):
        lines = SOURCE.read_text().splitlines()
        for name, culprit in PLANTED.items():
            done = self.attempt("./checked", name, "racy", "5000")
            self.assertEqual(done.returncode, 66)
            pairs = re.findall(r"races.c0n:(\d+):(\d+): race: .* at .*:(\d+):(\d+) can", done.stderr)
            self.assertEqual(len(pairs), len({frozenset((pair[:2], pair[2:])) for pair in pairs}))
            self.assertIn(culprit, "".join(lines[int(line) - 1] for pair in pairs for line in pair[::2]))
            self.assertEqual(done.stderr.count("    at main ("), 2 * len(pairs))


if __name__ == "__main__":
    unittest.main()
