"""Compiled programs on an autograder: odd input, little address space and few threads."""

import os
import random
import resource
import shutil
import unittest

from harness import C0N, ScratchTest

ECHO_INPUT = """#use <conio>
int main() {
  while (!eof()) printf("<%s>\\n", readline());
  return 0;
}
"""
ECHO_FILE = """#use <conio>
#use <file>
int main() {
  file_t file = file_read("input");
  while (!file_eof(file)) printf("<%s>\\n", file_readline(file));
  return 0;
}
"""
PARALLEL = """#use <parallel>
fn fib(n: int) -> int {
  if (n < 2) return n;
  let a = spawn fib(n - 1);
  let b = fib(n - 2);
  sync;
  return a + b;
}
int main() {
  let total = 0;
  parallel for k in 0..1000 reduction(+: total) { total += \\length(alloc_array(int, 10 * k)); }
  return total + fib(25) + par_tabulate(100000, |i: int| -> int { return i; })[7];
}
"""
POOL = """#use <thread>
int main() {
  let pool = pool_create(16);
  let count = alloc_array(int, 1);
  for i in 0..100 { pool_submit(pool, || -> void { atomic_add(count, 0, 1); }); }
  pool_destroy(pool);
  return count[0];
}
"""
THREAD = "#use <thread>\nint main() {\n  thread_join(thread_start(|| -> void {}));\n  return 0;\n}\n"
REGION = "int main() {\n  parallel num_threads(4) {}\n  return 0;\n}\n"


class Input(ScratchTest):
    def test_lines_of_every_kind_across_the_buffers(self):
        choose = random.Random(1)
        pieces = [b"a", b"word ", "é".encode(), b"\t", b"x" * 9] * 8 + [b"\r", b"\0", b"\x0e", b"\v"]
        lines = [b"".join(choose.choices(pieces, k=choose.randrange(12))) for _ in range(8000)] + [b"y" * 200000, b"last"]
        self.write("input", b"".join(line + choose.choice([b"\n", b"\r\n"]) for line in lines[:-1]) + lines[-1])
        expected = b"".join(b"<" + line.translate(None, b"\r\0") + b">\n" for line in lines).decode() + "0\n"
        for program in (ECHO_INPUT, ECHO_FILE):
            self.write("echo.c0", program)
            with open(self.folder / "input") as file:
                self.assertTrue(self.c0n("-x", "echo.c0", stdin=file) == expected)


class Limits(ScratchTest):
    def run_limited(self, source, threads):
        """Compiles and runs under `ulimit -v 2000000` and `ulimit -u`, which does not bind root."""

        def limit():
            resource.setrlimit(resource.RLIMIT_AS, (2_000_000 << 10,) * 2)
            if threads:
                resource.setrlimit(resource.RLIMIT_NPROC, (threads, threads))

        self.write("limited.c0n", source)
        shutil.copy(C0N, self.folder)  # where a user with no rights can run it
        self.folder.chmod(0o777)
        options = {"preexec_fn": limit, "user": 54321 if os.geteuid() == 0 else None, "env": {"C0N_THREADS": "64"}}
        self.output("./c0n", "limited.c0n", **options)
        done = self.attempt("./a.out", **options)
        return done.stdout + done.stderr

    def test_parallel_work_makes_do_with_the_threads_that_it_gets(self):
        for threads in (None, 1, 3):
            self.assertEqual(self.run_limited(PARALLEL, threads), "5070032\n")
        self.assertEqual(self.run_limited(POOL, 3 if os.geteuid() == 0 else None), "100\n")

    def test_a_large_program_compiles_with_no_second_thread(self):
        functions = "".join(f"int f{n}(int x) {{ return x < 9 ? x : f{n - 1}(x / {n}) + f{n - 1}(x - {n}); }}\n" for n in range(1, 1500))
        self.assertEqual(self.run_limited(f"int f0(int x) {{ return x; }}\n{functions}int main() {{ return f1499(5); }}", 1), "5\n")

    def test_a_thread_that_is_asked_for_and_cannot_start_is_reported(self):
        for source in (POOL, THREAD, REGION):
            self.assertRegex(self.run_limited(source, 1), r"^limited.c0n:\d+:\d+: .*threads")


if __name__ == "__main__":
    unittest.main()
