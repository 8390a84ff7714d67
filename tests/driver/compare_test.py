"""--emit=llvm and --compare. The fuzzer covers the translation of arithmetic, loops and checks."""

import os
import signal
import unittest

from harness import C0N, QEMU, ROOT, ScratchTest

THROUGH_CLANG = str(ROOT / "tests/through_clang.py")

FEATURES = r"""
#use <conio>
#use <string>
#use <thread>
extern fn qsort(xs: int[], count: long, size: long, order: fn(int*, int*) -> int);
extern fn snprintf(out: char[], size: long, format: string, ...) -> int;
struct List { head: int, tail: List* }
fn descending(a: int*, b: int*) -> int { return *b - *a; }
fn main() -> int {
  let xs = alloc_array(int, 3);
  for i in 0..3 { xs[i] = i; }
  qsort(xs, 3, 4, descending);
  let text = alloc_array(char, 20);
  snprintf(text, 20, "%d \"%.1f\"", xs[0], 0.5);
  println(string_from_chararray(text));
  thread_join(thread_start(|| -> void { atomic_add(xs, 1, 40); }));
  let kept: List* = NULL;
  for i in 0..2000000 {
    let cell = alloc(List);
    cell->head = i;
    cell->tail = i % 1000 == 0 ? NULL : kept;
    kept = (cell as void*) as List*;
  }
  return xs[1] + kept->tail->head;
}
"""

POINTERS = """
typedef int step(int x);
int up(int x) { return x + 1; }
int twice(int x) { return 2 * x; }
int main() {
  step*[] steps = alloc_array(step*, 3);
  steps[0] = &up;
  steps[1] = &twice;
  int x = 4;
  for (int i = 0; i < LIMIT; i++) x = (*steps[i])(x);
  return x;
}
"""


class LlvmTest(ScratchTest):
    def test_calls_to_c_threads_and_the_collector(self):
        self.write("a.c0n", FEATURES)
        self.output(THROUGH_CLANG, "a.c0n", "-o", "a")
        self.assertEqual(self.output("./a"), '2 "0.5"\n2000039\n')

    def test_aarch64_keeps_the_thread_in_a_register(self):
        self.write("a.c0n", FEATURES)
        self.output(THROUGH_CLANG, "--target=aarch64-linux", "a.c0n", "-o", "a")
        self.assertEqual(self.output(*QEMU, "./a"), '2 "0.5"\n2000039\n')

    def test_an_unknown_c_function_is_named_at_its_line(self):
        self.write("a.c0n", "extern fn labs(x: long) -> long;\nextern fn odd() -> long;\nint main() { return labs(odd()) as int; }\n")
        warnings = self.attempt(C0N, "--emit=llvm", "a.c0n").stderr
        self.assertRegex(warnings, "a.c0n:2:.*warning: no library defines the function 'odd'")
        self.assertIn("clang will need the library that defines it; naming that here too, with -l, ends this warning", warnings)
        self.assertNotIn("'labs'", warnings)
        self.assertEqual(self.attempt(C0N, "--emit=llvm", "-lodd", "a.c0n").stderr, "")

    def test_function_pointers_are_plain_addresses(self):
        self.write("a.c1", POINTERS.replace("LIMIT", "2"))
        self.assertNotIn("record", self.c0n("--emit=llvm", "a.c1"))
        self.output(THROUGH_CLANG, "a.c1", "-o", "a")
        self.assertEqual(self.output("./a"), "10\n")

    def test_the_runtime_calls_a_function_that_captures_nothing(self):
        self.write(
            "a.c0n",
            "#use <conio>\n#use <thread>\n"
            'fn hello() { println("hello"); }\n'
            "fn main() -> int { let p = pool_create(2); pool_submit(p, hello); pool_destroy(p); return 0; }\n",
        )
        self.write("b.c0n", "#use <thread>\nfn f() {}\nfn main() -> int { thread_join(thread_start(f)); return 0; }\n")
        for source, printed in (("a.c0n", "hello\n0\n"), ("b.c0n", "0\n")):
            self.output(THROUGH_CLANG, source, "-o", "a")
            self.assertEqual(self.output("./a"), printed)

    def test_a_null_function_pointer_fails(self):
        self.write("a.c1", POINTERS.replace("LIMIT", "3"))
        self.output(THROUGH_CLANG, "a.c1", "-o", "a")
        done = self.attempt("./a")
        self.assertEqual(done.returncode, -signal.SIGSEGV)
        self.assertIn("NULL", done.stderr)


class CompareTest(ScratchTest):
    def test_the_table(self):
        table = self.c0n("--compare", "hello.c0")
        for row in ("run time", "compile time"):
            self.assertRegex(table, rf"\n{row} +[\d.]+ ms +[\d.]+ ms +[\d.]+ +\d+% and \d+% over \d+ runs\n")
        self.assertRegex(table, r"\ncode size +[1-9]\d* B +[1-9]\d* B +[\d.]+\nThe outputs agree")
        self.assertEqual(self.listing(), ["hello.c0"])

    def test_every_run_gets_the_arguments_and_the_input(self):
        self.write(
            "a.c0",
            "#use <args>\n#use <conio>\n#use <string>\n"
            "int main() { assert(string_equal(args_parse()->argv[0], readline())); return 0; }\n",
        )
        self.assertIn("The outputs agree", self.c0n("--compare", "a.c0", "-a", "a $b", stdin=None, input="a $b\n"))

    def test_outputs_that_differ(self):
        self.write("a.c0n", '#use <conio>\n#use <system>\nint main() { printf("a\\n%ld\\n", time_ns()); return 0; }\n')
        done = self.attempt(C0N, "--compare", "a.c0n")
        self.assertEqual(done.returncode, 1)
        self.assertIn("the outputs differ at line 2", done.stderr)
        self.assertIn("run time", done.stdout)
        self.assertNotIn("agree", done.stdout)

    def test_a_program_that_fails(self):
        self.write("a.c0", 'int main() { error("no"); return 0; }\n')
        message = "Error: no\nc0n: error: the program failed as c0n built it, so there is nothing to time"
        self.refused(message, "--compare", "a.c0")

    def test_without_clang(self):
        message = "--compare needs clang 16 or later on the PATH; on Debian or Ubuntu, 'apt install clang-19'"
        self.refused(message, "--compare", "hello.c0", env=os.environ | {"PATH": str(self.folder)})

    def test_a_program_that_does_not_link(self):
        self.write("a.c0n", "extern fn nowhere() -> int;\nint main() { return nowhere(); }\n")
        self.refused("--compare could not build the program with ", "--compare", "a.c0n")

    def test_flags_that_make_no_sense(self):
        self.refused("takes no -x, -o or --emit", "--compare", "hello.c0", "-o", "a")
        self.refused("another target", "--compare", "hello.c0", "--target=arm64-macos")


if __name__ == "__main__":
    unittest.main()
