""".o0 and .o1 files, checked against Python's tar and gzip."""

import gzip
import io
import tarfile
import unittest

from harness import ScratchTest

INTERFACE = "/*** Interface ***/\nint twice(int x);\n"
LIBRARY = f"// A library\n{INTERFACE}/*** End ***/\nint twice(int x) {{ return 2 * x; }}\n"


def archive(*members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, text in members:
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


class Archives(ScratchTest):
    def setUp(self):
        super().setUp()
        self.write("main.c0", "int main() { return twice(21); }")

    def test_packing(self):
        self.write("lib/twice.c0", LIBRARY)
        self.c0n("-g", "lib/twice.c0")
        with tarfile.open(self.folder / "lib/twice.o0", "r:gz") as tar:
            self.assertEqual(tar.getnames(), ["twice.c0"])
            self.assertEqual(tar.extractfile("twice.c0").read().decode(), LIBRARY)
        self.c0n("-g", "lib/twice.c0", "-o", "again.o0")
        self.assertEqual(self.read("again.o0"), self.read("lib/twice.o0"))
        self.assertEqual(self.c0n("-x", "again.o0", "main.c0"), "42\n")

    def test_use_does_not_take_one(self):
        self.write("twice.o0", archive(("twice.c0", LIBRARY)))
        self.write("user.c0", '#use "twice.o0"\n')
        self.refused("an archive takes no '#use'; name it on the command line, before the files that need it", "user.c0")

    def test_interface(self):
        self.write("twice.o0", archive(("twice.c0", LIBRARY)))
        self.assertEqual(self.c0n("-i", "twice.o0"), INTERFACE)

    def test_archives_as_they_are_handed_out(self):
        for contents in (
            archive(("twice.c0", LIBRARY)) + b"\n",
            archive(("._twice.c0", "\0\5\26\7"), ("twice.c0", LIBRARY)),
            archive(("../lib/é.c0", LIBRARY)),
        ):
            self.write("twice.o0", contents)
            self.assertEqual(self.c0n("-x", "twice.o0", "main.c0"), "42\n")
            self.assertEqual(self.listing(), ["a.out", "hello.c0", "main.c0", "twice.o0"])

    def test_the_extension_gives_the_standard(self):
        contents = archive(("twice.c1", "int twice(int x) { while (true) break; return 2 * x; }"))
        self.write("twice.o0", contents)
        self.write("twice.o1", contents)
        self.refused("twice.c0:1:", "twice.o0", "main.c0")
        self.assertEqual(self.c0n("-x", "twice.o1", "main.c0"), "42\n")

    def test_a_source_of_the_same_name_is_not_skipped(self):
        self.write("main.o0", archive(("main.c0", LIBRARY)))
        self.refused("'main.c0' and the archive of that name cannot both be inputs", "main.o0", "main.c0")

    def test_bad_archives(self):
        huge = tarfile.TarInfo("huge.c0")
        huge.size = 1 << 32
        for message, contents in (
            ("it is damaged", LIBRARY),
            ("it is damaged", archive(("twice.c0", LIBRARY))[:60]),
            ("it holds no source file", archive()),
            ("it holds a file of more than 64 MiB", gzip.compress(huge.tobuf() + bytes(4096))),
        ):
            self.write("bad.o0", contents)
            self.refused(f"cannot unpack 'bad.o0': {message}", "bad.o0", "main.c0")
        self.refused("-g packs a .c0 or .c1 file", "-g", "bad.o0")


if __name__ == "__main__":
    unittest.main()
