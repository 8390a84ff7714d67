"""Programs too large for AArch64's short branches and offsets must do there what they do on x86-64."""

import re
import unittest

from harness import QEMU, ScratchTest

OPENING = """extern fn atoi(text: string) -> int;
fn main() -> int {
let n = atoi("100");
let x = n;
let A = alloc_array(int, n);
for i in 0..n { A[i] = i * i; }
"""


class Reach(ScratchTest):
    def agree(self, source, *flags):
        """Gives the listing."""
        self.write("large.c0n", source)
        self.c0n("large.c0n", "-O0", "-o", "native")
        flags = ("large.c0n", "--target=aarch64-linux", "--verify", *flags)
        self.c0n(*flags, "-o", "cross")
        native, cross = self.attempt("./native"), self.attempt(*QEMU, "cross")
        self.assertEqual((cross.returncode, cross.stdout), (native.returncode, native.stdout))
        self.assertTrue(cross.stderr.startswith(native.stderr), cross.stderr)
        self.assertNotEqual(native.stdout + native.stderr, "")
        return self.c0n(*flags, "--emit=asm")

    def long_branches(self, statements):
        body = "x = (x * 77777 + A[x & 63]) / n;\n" * statements
        ending = "} x++; }\nreturn A[n + (x & 1)];\n}\n"
        listing = self.agree(OPENING + "for round in 0..4 { if ((round & 1) == 0) {\n" + body + ending, "-O0")
        return int(re.findall(r"^ +([0-9a-f]+)    ", listing, re.M)[-1], 16)

    def test_branches_beyond_32_kib(self):
        self.assertGreater(self.long_branches(1000), 1 << 15)

    def test_branches_beyond_a_mebibyte(self):
        self.assertGreater(self.long_branches(24000), 1 << 20)

    def test_slots_beyond_32_kib(self):
        made = "".join(f"let v{i} = A[{i % 100}] + x * {i};\n" for i in range(4500))
        used = "".join(f"x = x * 3 + v{i};\n" for i in range(4500))
        self.assertIn("x17, sp", self.agree(OPENING + made + used + "return x;\n}\n", "-O0"))

    def test_fields_beyond_every_offset(self):
        structs = "struct S0 { c: char, i: int, d: double }\n"
        structs += "".join(f"struct S{i + 1} {{ low: S{i}, high: S{i} }}\n" for i in range(21))
        paths = [".".join(["low"] * (21 - highs) + ["high"] * highs) for highs in (0, 5, 9, 12, 17, 21)]
        stores = "".join(f"p->{path}.i = n + {k}; p->{path}.c = 'a'; p->{path}.d = 0.5;\n" for k, path in enumerate(paths))
        loads = "".join(f"x = x * 31 + p->{path}.i + p->{path}.c as int + (p->{path}.d * 8.0) as int;\n" for path in paths)
        self.agree(structs + OPENING + "let p = alloc(S21);\n" + stores + 'atoi("");\n' + loads + "return x;\n}\n")


if __name__ == "__main__":
    unittest.main()
