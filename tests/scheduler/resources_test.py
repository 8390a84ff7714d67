"""What the scheduler takes of the machine: threads, processor time and memory."""

import os
import subprocess
import time
import unittest
from pathlib import Path

from harness import ScratchTest

USES_ALL = """
#use <conio>
#use <parallel>
fn fib(n: int) -> int {
  if (n < 2) return n;
  let a = spawn fib(n - 1);
  let b = fib(n - 2);
  sync;
  return a + b;
}
int main() {
  let sum = 0;
  parallel for k in 0..22 unchecked reduction(+: sum) { sum += fib(k); }
  printf("%d %d\\n", sum, fib(22));
  flush();
  parallel num_threads(4) { barrier(); }
  println("region");
  flush();
  readline();
  return 0;
}
"""

# Stands in for a limit on threads, which the system does not apply to root.
FEW_THREADS = """
#include <dlfcn.h>
#include <errno.h>
int pthread_create(void* handle, void* attributes, void* start, void* argument) {
  static int made;
  int (*real)(void*, void*, void*, void*) = dlsym(RTLD_NEXT, "pthread_create");
  return __sync_fetch_and_add(&made, 1) < ALLOWED ? real(handle, attributes, start, argument) : EAGAIN;
}
"""


def thread_facts(process, name):
    lines = "".join(path.read_text() for path in Path(f"/proc/{process.pid}/task").glob("*/status")).splitlines()
    return [line.split()[1] for line in lines if line.startswith(name)]


class ResourceTest(ScratchTest):
    def build(self, source):
        self.write("program.c0n", source)
        self.c0n("program.c0n", "-o", "program")

    def start(self, threads):
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": {"C0N_THREADS": str(threads)}}
        process = self.enterContext(subprocess.Popen([self.folder / "program"], **options))
        self.addCleanup(process.kill)
        return process

    def test_an_idle_program_never_runs(self):
        self.build(USES_ALL)
        process = self.start(8)
        self.assertEqual([process.stdout.readline() for _ in range(2)], [b"28656 17711\n", b"region\n"])
        self.assertGreaterEqual(len(thread_facts(process, "State")), 8)
        for _ in range(20):
            switches = thread_facts(process, "voluntary")
            time.sleep(0.6)
            if thread_facts(process, "voluntary") == switches and set(thread_facts(process, "State")) == {"S"}:
                return
        self.fail("some thread keeps running")

    def test_no_worker_stays_bound_to_some_processors(self):
        self.build(USES_ALL)
        process = self.start(4)
        self.assertEqual([process.stdout.readline() for _ in range(2)], [b"28656 17711\n", b"region\n"])
        allowed = thread_facts(process, "Cpus_allowed_list")
        self.assertEqual(allowed, [allowed[0]] * max(4, len(allowed)))

    def test_one_worker_starts_no_thread(self):
        self.build(USES_ALL.replace("num_threads(4)", ""))
        process = self.start(1)
        self.assertEqual([process.stdout.readline() for _ in range(2)], [b"28656 17711\n", b"region\n"])
        self.assertEqual(len(thread_facts(process, "State")), 1)

    def test_the_earliest_output_is_not_held_back(self):
        self.build(
            "#use <conio>\n"
            "int main() { parallel for k in 0..8 { printint(k); println(\"\"); flush(); while (k >= 5) {} } return 0; }"
        )
        process = self.start(2)
        self.assertEqual([int(process.stdout.readline()) for _ in range(6)], list(range(6)))

    def test_a_later_iteration_that_prints_for_ever_is_paused(self):
        self.build(
            "#use <conio>\n#use <string>\n#use <thread>\nextern fn usleep(microseconds: int) -> int;\n"
            "int main() {\n  let count = alloc_array(int, 1);\n  let line = format(\"%9999d\", 0);\n"
            "  parallel for k in 0..2 unchecked {\n"
            "    while (k == 1) { print(line); atomic_add(count, 0, 1); }\n"
            "    for (int seen = -1; seen < 1000 || seen != atomic_load(count, 0); usleep(200000))\n"
            "      seen = atomic_load(count, 0);\n"
            "    error(atomic_load(count, 0) < 10000 ? \"paused\" : \"too much was held\");\n"
            "  }\n  return 0;\n}\n"
        )
        done = self.attempt("./program", env={"C0N_THREADS": "2"})
        self.assertEqual((done.stdout, done.stderr), ("", "Error: paused\n"))

    def test_few_threads_may_be_made(self):
        self.build(USES_ALL)
        self.write("few.c", FEW_THREADS)
        for allowed in (0, 2):
            self.output("gcc", "-shared", "-fPIC", "-D_GNU_SOURCE", f"-DALLOWED={allowed}", "few.c", "-o", "few.so")
            done = self.attempt("./program", env={"C0N_THREADS": "16", "LD_PRELOAD": str(self.folder / "few.so")})
            self.assertEqual(done.stdout, "28656 17711\n")
            self.assertIn("program.c0n:16:3: the system does not allow the 4 threads of this region", done.stderr)

    def test_the_default_number_of_workers(self):
        self.build("#use <parallel>\nint main() { return workers(); }")
        processors = sorted(os.sched_getaffinity(0))
        self.assertEqual(self.output("taskset", "-c", str(processors[0]), "./program", env={}), "1\n")
        usual = self.output("./program", env={})
        for wrong in ("0", "5000", "many"):
            done = self.attempt("./program", env={"C0N_THREADS": wrong})
            self.assertEqual(done.stdout, usual)
            self.assertIn(f"ignoring C0N_THREADS={wrong}", done.stderr)


if __name__ == "__main__":
    unittest.main()
