"""Linking with C: the C library, shared libraries, objects and static libraries."""

import os
import unittest

from harness import ScratchTest

CALLER = "extern fn triple(x: int) -> int;\nfn main() -> int { return triple(14); }\n"
UNDEFINED = "caller.c0n:1:11: error: no library defines the function 'triple'"


class NativeCode(ScratchTest):
    def setUp(self):
        super().setUp()
        self.write("caller.c0n", CALLER)
        self.write("c/triple.c", "int triple(int x) { return 3 * x; }\nint table[4];\n")

    def shared_library(self, *flags):
        self.output("cc", "-shared", "-fPIC", "c/triple.c", "-o", "c/libtriple.so", *flags)

    def test_libc_and_libm_need_no_flag(self):
        self.write("c.c0n", """extern fn cbrt(x: double) -> double;
            extern fn atoi(text: string) -> int;
            fn main() -> int { return atoi("40") + (cbrt(atoi("8") as double) as int); }""")
        self.assertEqual(self.c0n("-x", "c.c0n", env={"PATH": ""}), "42\n")
        self.assertEqual(self.c0n("-x", "c.c0n", "-lm", "-lpthread", env={"PATH": ""}), "42\n")

    def test_a_shared_library_needs_no_other_program(self):
        self.shared_library()
        for flags in (["c/libtriple.so"], ["-L", "c", "-ltriple"]):
            self.c0n("caller.c0n", *flags, "-o", "elsewhere", env={"PATH": ""})
            self.assertEqual(self.output("env", "-C", "/", str(self.folder / "elsewhere")), "42\n")

    def test_the_default_version_is_bound(self):
        self.write("c/triple.c", """
            __attribute__((symver("triple@OLD"))) int old(int x) { return x; }
            __attribute__((symver("triple@@NEW"))) int new(int x) { return 3 * x; }""")
        self.write("c/versions", "OLD { global: triple; local: *; };\nNEW { global: triple; } OLD;\n")
        self.shared_library("-Wl,--version-script=c/versions")
        self.assertEqual(self.c0n("-x", "caller.c0n", "c/libtriple.so"), "42\n")

    def test_a_system_library(self):
        self.write("z.c0n", """extern fn crc32(start: long, text: string, size: int) -> long;
            fn main() -> int { return crc32(0, "123456789", 9) as int; }""")
        self.assertEqual(self.c0n("-x", "z.c0n", "-lz"), f"{0xCBF43926 - 2**32}\n")

    def test_a_c0_library_with_only_a_header(self):
        self.shared_library()
        self.write("c/triple.h0", "int triple(int x);\n")
        self.write("user.c0", "#use <triple>\nint main() { return triple(14); }\n")
        self.assertEqual(self.c0n("-x", "-Lc", "user.c0"), "42\n")

    def test_objects_and_static_libraries(self):
        self.output("cc", "-c", "c/triple.c", "-o", "c/triple.o")
        self.output("ar", "rcs", "c/libtriple.a", "c/triple.o")
        (self.folder / "scratch").mkdir()
        for flags in (["c/triple.o"], ["c/libtriple.a"], ["-Lc", "-ltriple"]):
            env = {"PATH": os.environ["PATH"], "TMPDIR": str(self.folder / "scratch")}
            self.assertEqual(self.c0n("-x", "caller.c0n", *flags, env=env), "42\n")
        self.assertEqual(list((self.folder / "scratch").iterdir()), [])
        hint = "linking a .o or .a file needs a C compiler; a .so file does not"
        message = f"cannot run 'cc': No such file or directory\n  hint: {hint}"
        self.refused(message, "caller.c0n", "c/triple.o", env={"PATH": ""})
        self.refused("there is no source file among the inputs", "c/triple.o")
        self.refused("would overwrite the input", "caller.c0n", "-Lc", "-ltriple", "-o", "c/libtriple.a")

    def test_an_undefined_extern_is_located(self):
        for target in ("x86_64-linux", "aarch64-linux", "arm64-macos"):
            self.refused(UNDEFINED, "caller.c0n", f"--target={target}")
        self.write("c/other.c", "int other;")
        self.output("cc", "-c", "c/other.c", "-o", "c/other.o")
        self.refused(UNDEFINED, "caller.c0n", "c/other.o")

    def test_data_is_not_a_function(self):
        self.shared_library()
        self.write("data.c0n", CALLER.replace("triple", "table"))
        self.refused("no library defines the function 'table'", "data.c0n", "c/libtriple.so")

    def test_bad_files(self):
        self.shared_library()
        self.refused("is not a shared library for aarch64-linux", "--target=aarch64-linux", "caller.c0n", "c/libtriple.so")
        self.refused("link them on the Mac", "--target=arm64-macos", "caller.c0n", "c/libtriple.so")
        self.write("cut.so", self.read("c/libtriple.so")[:3000])
        self.refused("'cut.so' is damaged, or is not a shared library for x86_64-linux", "caller.c0n", "cut.so")
        self.write("text.o", "not an object")
        self.refused("the system's linker failed", "caller.c0n", "text.o")
        self.refused("cannot read 'missing.o'", "caller.c0n", "missing.o")


if __name__ == "__main__":
    unittest.main()
