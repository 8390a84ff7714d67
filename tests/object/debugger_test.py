"""What gdb and the profilers make of the DWARF tables."""

import re
import subprocess
import unittest

from harness import ScratchTest

NESTED = """#use <conio>
int inner(int x) {
  int y = x + 1;
  println("inner");
  return y * 2;
}
int outer(int x) {
  return inner(x) + 1;
}
int main() {
  return outer(20);
}
"""

VARIABLES = """struct Node { value: int, next: Node* }
fn walk(list: Node*, numbers: int[], name: string) -> int {
  let large = 1L << 40;
  let half = 0.5;
  let rows = alloc_array(int[], 1);
  let never = rows[0];
  for (int i = 0; i < 3; i++) {
    let is_last = i == 2;
    numbers[i] = 10 * i;
  }
  if (name_is_short(name)) {
    char i = 'c';
    list->value = 5;
  }
  for number in mut numbers {
    number += 1;
  }
  let add = |more: int| -> int {
    return list->value + more;
  };
  return numbers[add(-2)];
}
int main() {
  let list = alloc(Node);
  list->next = alloc(Node);
  list->next->value = 7;
  return walk(list, alloc_array(int, 3), "short");
}
"""

PARALLEL = """fn twice(n: int) -> int { return 2 * n; }
int main() {
  let squares = alloc_array(int, 4);
  parallel for k in 0..4 {
    squares[k] = k * k;
  }
  let result = spawn twice(21);
  sync;
  return result;
}
"""

DEPTH = """extern fn backtrace(addresses: long[], most: int) -> int;
fn frames(depth: int) -> int { return depth > 0 ? frames(depth - 1) : backtrace(alloc_array(long, 50), 50); }
int main() { return frames(5) - frames(0); }
"""


class Gdb(ScratchTest):
    def gdb(self, *commands):
        options = [f"-ex={command}" for command in commands]
        return self.attempt("gdb", "-batch", "-nx", *options, "a.out", stderr=subprocess.STDOUT).stdout

    def frames(self, session):
        return re.findall(r"^#\d.*? ([\w.]+) \(.*\) at \w+\.c0n?:(\d+)", session, re.M)

    def values(self, session):
        return [re.sub(r"0x\w{6,} ?", "", value) for value in re.findall(r"^\$\d+ = (.*)", session, re.M)]

    def test_breaking_stepping_and_unwinding_need_no_flag(self):
        self.write("nested.c0", NESTED)
        self.c0n("-O0", "nested.c0")
        session = self.gdb("break main", "break nested.c0:4", "run", "step", "continue", "step", "backtrace", "finish")
        self.assertIn("Breakpoint 1, main () at nested.c0:11\n", session)
        self.assertIn("outer () at nested.c0:8\n", session)
        self.assertIn('4\t  println("inner");\n5\t  return y * 2;\n', session)  # the library is stepped over
        self.assertEqual(self.frames(session), [("inner", "5"), ("outer", "8"), ("main", "11")])

    def test_inlined_calls_are_frames(self):
        self.write("nested.c0", NESTED)
        self.c0n("nested.c0")
        self.assertNotIn("inner", self.output("nm", "a.out"))
        session = self.gdb("break nested.c0:4", "run", "backtrace")
        self.assertEqual(self.frames(session), [("inner", "4"), ("outer", "8"), ("main", "11")])

    def test_variables(self):
        self.write("short.c0", "bool name_is_short(string name) { return true; }\n")
        self.write("walk.c0n", VARIABLES)
        self.c0n("--debug", "--verify", "short.c0", "walk.c0n")
        session = self.gdb(
            *("break walk.c0n:9 if i == 2", "break walk.c0n:13", "break walk.c0n:16", "break walk.c0n:19", "run"),
            *(f"print {name}" for name in "i is_last numbers large half name list->next->value never".split()),
            *("continue", "print i", "print is_last"),
            *("continue", "continue", "print number", "delete 3"),
            *("continue", "print more", "print *list", "up", "print numbers[2]"),
            *("continue", "backtrace"),
        )
        self.assertEqual(
            self.values(session),
            ["2", "true", "{0, 10, 0}", "1099511627776", "0.5", '(string) "short"', "7", "0x0"]
            + ["99 'c'", "10", "-2", "{value = 5, next = }", "21"],
        )
        self.assertIn('No symbol "is_last" in current context', session)
        self.assertRegex(session, r'received signal SIGILL.*\n.*walk \(list=0x\w+, numbers=.*, name=0x\w+ "short"\)')
        self.assertEqual(self.frames(session)[-2:], [("walk", "21"), ("main", "27")])

    def test_variables_of_parallel_constructs(self):
        self.write("squares.c0n", PARALLEL)
        self.c0n("--debug", "--verify", "squares.c0n")
        session = self.gdb(
            *("set environment C0N_THREADS 1", "break squares.c0n:5 if k == 3", "break squares.c0n:9", "run"),
            *("print squares", "continue", "print result"),
        )
        self.assertEqual(self.values(session), ["{0, 1, 4, 0}", "42"])


class Profilers(ScratchTest):
    def test_libgcc_finds_the_call_frames_as_perf_does(self):
        self.write("depth.c0n", DEPTH)
        self.assertEqual(self.c0n("-O0", "-x", "depth.c0n"), "5\n")

    def test_a_profile_has_names_and_lines(self):
        self.write("nested.c0", NESTED)
        self.c0n("-O0", "--cpu=x86-64-v2", "nested.c0")
        self.output("valgrind", "-q", "--tool=callgrind", "--callgrind-out-file=profile", "--compress-strings=no", "./a.out")
        self.assertRegex(self.read("profile").decode(), r"fl=.*/nested.c0\nfn=(main|inner|outer)\n")


if __name__ == "__main__":
    unittest.main()
