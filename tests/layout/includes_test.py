"""Each folder includes only what the one-way flow of docs/architecture.md allows it."""

import re
import unittest

from harness import ROOT

CONTRACTS = r"runtime/(.*/)?abi\.h|runtime/failure_kind\.h"
IR_FORM = r"ir/\w+\.h"
MAY_INCLUDE = {
    "support": [],
    "runtime": [],
    "frontend": ["support/.*", CONTRACTS, IR_FORM],
    "ir": ["support/.*", CONTRACTS],
    "regalloc": ["support/.*", CONTRACTS, IR_FORM, r"object/code\.h"],
    "codegen-*": ["support/.*", CONTRACTS, IR_FORM, r"object/code\.h", "regalloc/.*"],
    "object": ["support/.*", CONTRACTS],
}


class IncludesTest(unittest.TestCase):
    def test_they_go_one_way(self):
        for folder, allowed in MAY_INCLUDE.items():
            paths = [path.relative_to(ROOT) for kind in ("cpp", "h") for path in ROOT.glob(f"{folder}/**/*.{kind}")]
            self.assertTrue(paths, folder)
            for path in paths:
                for header in re.findall(r'^#include "(.*)"', (ROOT / path).read_text(), re.M):
                    with self.subTest(file=str(path)):
                        self.assertRegex(header, f"^({'|'.join([f'{path.parts[0]}/.*', *allowed])})$")


if __name__ == "__main__":
    unittest.main()
