"""ELF objects and executables, as other tools see them."""

import re
import unittest

from harness import QEMU, ROOT, ScratchTest

PROGRAM = str(ROOT / "tests/object/every_relocation.c0n")
PRINTS = "54\n-27\n7\n"


class Elf(ScratchTest):
    def objects(self, *flags):
        self.c0n("--emit=obj", PROGRAM, *flags)
        self.c0n("--emit=runtime", *flags)
        return ["every_relocation.o", "c0n-runtime.o"]

    def test_objects_link_with_system_linkers(self):
        for flags in ([], ["--debug"]):
            objects = self.objects(*flags)
            for linker in (["-fuse-ld=bfd"], ["-fuse-ld=lld"], ["-no-pie"], ["-static"]):
                self.output("gcc", *linker, *objects, "-lm")
                self.assertEqual(self.output("./a.out"), PRINTS)

    def test_aarch64(self):
        self.c0n("--target=aarch64-linux", PROGRAM)
        self.assertEqual(self.output(*QEMU, "./a.out"), PRINTS)
        self.assertEqual(set(re.findall(r"LOAD .* (\w+)$", self.output("readelf", "-lW", "a.out"), re.M)), {"0x10000"})

    def test_aarch64_objects_link_with_lld(self):
        self.output("clang-19", "--target=aarch64-linux-gnu", "-c", str(ROOT / "object/prelink/start.S"))
        libraries = [f"/usr/aarch64-linux-gnu/lib/{name}.so.6" for name in ("libc", "libm")]
        objects = self.objects("--target=aarch64-linux", "--debug")
        self.output("ld.lld", "-pie", "--dynamic-linker=/lib/ld-linux-aarch64.so.1", "start.o", *objects, *libraries)
        self.assertEqual(self.output(*QEMU, "./a.out"), PRINTS)

    def test_readers_find_nothing_wrong(self):
        for flags in ([], ["--debug"], ["--debug", "--target=aarch64-linux"]):
            self.c0n(*flags, PROGRAM)
            for file in ("a.out", *self.objects(*flags)):
                self.output("readelf", "--all", "--debug-dump", file)
                self.output("llvm-readelf", "--all", file)
                self.assertIn("No errors.", self.output("llvm-dwarfdump", "--verify", file))

    def test_it_survives_strip(self):
        self.c0n(PROGRAM)
        self.assertRegex(self.output("nm", "a.out"), r" t main\n")
        self.output("strip", "a.out")
        self.assertEqual(self.output("./a.out"), PRINTS)

    def test_nothing_is_both_writable_and_executable(self):
        self.c0n(PROGRAM)
        segments = self.output("readelf", "-lW", "a.out")
        self.assertRegex(segments, r"GNU_STACK .* RW ")
        self.assertNotIn("RWE", segments)

    def test_every_import_has_its_default_version(self):
        self.c0n(PROGRAM)
        imports = re.findall(r" U (\S+)", self.output("nm", "-D", "a.out"))
        self.assertIn("memcpy@GLIBC_2.14", imports)
        self.assertEqual([name for name in imports if "@GLIBC_" not in name], [])

    def test_a_program_pays_only_for_what_it_uses(self):
        self.write("image.c0", "#use <img>\nint main() { return image_load(\"none.png\") == NULL ? 1 : 0; }\n")
        self.c0n("hello.c0", "-o", "plain")
        self.assertEqual(self.c0n("-x", "image.c0", "-o", "image"), "1\n")
        self.assertIn("stbi", self.output("nm", "image"))
        self.assertNotIn("stbi", self.output("nm", "plain"))
        self.assertEqual(re.findall(r"NEEDED.*\[(.*)\]", self.output("readelf", "-d", "plain")), ["libc.so.6"])

    def test_the_same_input_gives_the_same_bytes(self):
        self.c0n(PROGRAM, "-o", "first")
        self.c0n(PROGRAM, "-o", "second", env={"MALLOC_PERTURB_": "85"})
        self.assertEqual(self.read("first"), self.read("second"))


if __name__ == "__main__":
    unittest.main()
