"""For Skylake, no jump that may run often touches the end of a 32-byte line, nor does the comparison fused with it."""

import re
import unittest

from harness import ScratchTest

STEPS = "".join(f"    if (A[(x + {i}) & {7 + 8 * (i % 3)}] > {i * i * i}) A[i & 15] = x % {i + 2}; else x += A[i];\n" for i in range(40))
PROGRAM = f"""int main() {{
  int[] A = alloc_array(int, 64);
  int x = 1;
  for (int i = 0; i < 64; i++) A[i] = i * i * i;
  for (int i = 0; x != 0 && i < 64; i += 1 + (x & 1)) {{
{STEPS}  }}
  return x;
}}
"""


class Padding(ScratchTest):
    def misplaced_jumps(self, cpu):
        self.c0n(f"--cpu={cpu}", "--verify", "steps.c0", "-o", cpu)
        listing = self.output("objdump", "--disassemble=main", "--no-show-raw-insn", cpu)
        rows = [(int(address, 16), word) for address, word in re.findall(r"^ *(\w+):\t(\w+)", listing, re.M)]
        jumps = [
            (before[0] if re.match("cmp|test", before[1]) else start, after[0])
            for before, (start, word), after in zip(rows, rows[1:], rows[2:])
            if word.startswith("j")
        ]
        self.assertGreater(len(jumps), 40)
        return [start for start, end in jumps if start // 32 != end // 32]

    def test_only_skylake_is_padded(self):
        self.write("steps.c0", PROGRAM)
        self.assertNotEqual(self.misplaced_jumps("x86-64-v3"), [])
        self.assertEqual(self.misplaced_jumps("skylake"), [])
        self.assertEqual(self.output("./skylake"), self.output("./x86-64-v3"))


if __name__ == "__main__":
    unittest.main()
