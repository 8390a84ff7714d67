"""Whatever goes wrong while writing, the message is clear and no file is lost."""

import os
import resource
import shutil
import signal
import subprocess
import time
import unittest

from harness import C0N, HELLO, ScratchTest

WAITING = "#use <conio>\nint main() { readline(); return 1; }\n"


def limit(kind, value):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (value, value))}


class Output(ScratchTest):
    def start(self, *command, **options):
        return self.enterContext(subprocess.Popen(command, cwd=self.folder, text=True, **options))

    def test_a_failed_compile_keeps_the_old_output(self):
        self.write("a.out", "old")
        self.write("bad.c0", "int main() { return x; }")
        self.refused("bad.c0:1:21: error:", "bad.c0")
        self.assertEqual(self.read("a.out"), b"old")

    def test_no_source_is_overwritten(self):
        self.write("user.c0", '#use "hello.c0"\n')
        self.write("other.c1", "precious")
        (self.folder / "soft").symlink_to("hello.c0")
        os.link(self.folder / "hello.c0", self.folder / "hard")
        for output in ("hello.c0", "./hello.c0", "soft", "hard"):
            self.refused(f"the output '{output}' would overwrite the input 'hello.c0'", "hello.c0", "-o", output)
            self.refused("would overwrite the input 'hello.c0'", "user.c0", "--emit=ir", "-o", output)
        self.refused("the output 'other.c1' would overwrite a source file", "hello.c0", "-o", "other.c1")
        self.write("LOUD.C0", "precious")
        self.refused("the output 'LOUD.C0' would overwrite a source file", "hello.c0", "-o", "LOUD.C0")
        self.assertEqual((self.read("hello.c0").decode(), self.read("other.c1")), (HELLO, b"precious"))

    def test_a_link_is_followed(self):
        self.write("bin/program", "old")
        (self.folder / "link").symlink_to("bin/program")
        self.c0n("hello.c0", "-o", "link")
        self.assertEqual(self.output("bin/program"), "hello\n7\n")

    def test_a_pipe_is_written_to_not_replaced(self):
        os.mkfifo(self.folder / "pipe")
        compiler = self.start(C0N, "hello.c0", "-o", "pipe")
        self.assertEqual(self.read("pipe")[:4], b"\x7fELF")
        self.assertEqual(compiler.wait(), 0)
        self.assertTrue((self.folder / "pipe").is_fifo())

    def test_a_bad_place(self):
        (self.folder / "folder").mkdir()
        self.refused("cannot write 'none/p': No such file or directory", "hello.c0", "-o", "none/p")
        self.refused("cannot write 'folder': Is a directory", "hello.c0", "-o", "folder")

    def test_an_unwritable_folder(self):
        shutil.copy(C0N, self.folder)  # where a user with no rights can run it
        self.folder.chmod(0o555)
        self.addCleanup(self.folder.chmod, 0o700)
        done = self.attempt("./c0n", "hello.c0", user=65534 if os.geteuid() == 0 else None)
        self.assertEqual((done.returncode, done.stderr), (1, "c0n: error: cannot write 'a.out': Permission denied\n"))

    def test_running_out_of_room_half_way(self):
        self.write("a.out", "old")
        self.refused("cannot write 'a.out': File too large", "hello.c0", **limit(resource.RLIMIT_FSIZE, 5000))
        self.assertEqual(self.read("a.out"), b"old")

    def test_a_closed_pipe(self):
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        self.refused("cannot write to standard output: Broken pipe", "--emit=ir", "hello.c0", stdout=writer)

    def test_the_output_is_running(self):
        self.write("waiting.c0", WAITING)
        self.c0n("waiting.c0")
        running = self.start("./a.out", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.assertEqual(self.c0n("-x", "hello.c0"), "hello\n7\n")
        self.assertEqual(running.communicate("\n")[0], "1\n")

    def test_many_compiles_to_one_output(self):
        compilers = [self.start(C0N, "hello.c0") for _ in range(16)]
        self.assertEqual([compiler.wait() for compiler in compilers], [0] * 16)
        self.assertEqual(self.output("./a.out"), "hello\n7\n")
        self.assertEqual(self.listing(), ["a.out", "hello.c0"])

    def test_an_interrupt_at_any_moment_leaves_a_whole_file(self):
        self.c0n("hello.c0")
        whole = self.read("a.out")
        for step in range(100):
            compiler = self.start(C0N, "hello.c0")
            time.sleep(step * 2e-5)
            compiler.terminate()
            compiler.wait()
            self.assertEqual((self.listing(), self.read("a.out")), (["a.out", "hello.c0"], whole))

    def test_a_small_memory_limit_is_enough(self):
        self.c0n("hello.c0", **limit(resource.RLIMIT_AS, 64 << 20))
        self.assertEqual(self.output("./a.out"), "hello\n7\n")

    def test_a_crash_is_an_internal_error(self):
        os.mkfifo(self.folder / "slow.c0")
        compiler = self.start(C0N, "slow.c0", stderr=subprocess.PIPE)
        with open(self.folder / "slow.c0", "w"):  # returns once c0n is reading it
            compiler.send_signal(signal.SIGABRT)
            message = compiler.communicate()[1]
        self.assertRegex(message, r"^c0n: internal error \(SIGABRT\) in stage '.+'\n.*Please report it")
        self.assertEqual(compiler.returncode, 70)


if __name__ == "__main__":
    unittest.main()
