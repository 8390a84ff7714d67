"""What `make install` and `make dist` leave works with no checkout and no other tool."""

import gzip
import os
import re
import subprocess
import unittest

from harness import C0N, ROOT, ScratchTest

FLAG = r"^ +(?:-\w, )?(--[\w-]+)"


class Packages(ScratchTest):
    def make(self, *arguments):
        command = ["make", "-s", "-C", ROOT, "-o", "build/c0n", *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env={**os.environ, "MAKEFLAGS": ""})

    def runs_an_example(self, prefix):
        example = f"{prefix}/share/doc/c0n/examples/pool.c0n"
        self.assertIn("longest chain", self.output(f"{prefix}/bin/c0n", "-x", example, env={"PATH": ""}))

    def test_install_and_uninstall(self):
        places = f"DESTDIR={self.folder}/a root", "PREFIX=/opt/c0n"
        self.make("install", *places)
        self.runs_an_example("a root/opt/c0n")
        page = gzip.decompress(self.read("a root/opt/c0n/share/man/man1/c0n.1.gz"))
        self.write("c0n.1", page)
        text = self.output("groff", "-man", "-ww", "-Tascii", "-P-cbou", "c0n.1")
        self.assertIn("/opt/c0n/share/doc/c0n", text)
        self.assertEqual(re.findall(FLAG + r"(?:=\w+)?(?:$|  )", text, re.M), re.findall(FLAG, self.c0n("--help"), re.M))
        self.make("uninstall", *places)
        self.assertEqual([path for path in (self.folder / "a root").rglob("*") if not path.is_dir()], [])

    def test_the_tarball_and_the_debian_package(self):
        self.make("dist", f"DIST={self.folder}/dist")
        tarball, package = sorted((self.folder / "dist").iterdir())
        self.output("tar", "xf", tarball)
        self.runs_an_example(tarball.name.removesuffix(".tar.gz"))
        self.output("dpkg-deb", "--extract", package, "root")
        self.runs_an_example("root/usr")
        self.assertEqual("c0n " + self.output("dpkg-deb", "--field", package, "Version"), self.c0n("--version"))
        self.assertIn(b"Redistributions in binary form", self.read("root/usr/share/doc/c0n/licenses/libcli11-dev"))


class Completion(ScratchTest):
    def in_bash(self, *words):
        script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _c0n "$1"; printf "%s\\n" "${COMPREPLY[@]}"'
        return sorted(self.output("bash", "-c", script, ROOT / "packaging/completions/c0n.bash", C0N, *words).splitlines())

    def test_flags(self):
        self.assertEqual(self.in_bash("--ver"), ["--verbose", "--verify", "--version"])
        self.assertEqual(self.in_bash("--em"), ["--emit="])

    def test_choices(self):
        self.assertEqual(self.in_bash("--target", "=", "a"), ["aarch64-linux", "arm64-macos"])
        self.assertIn("inline", self.in_bash("--disable-pass", "="))
        self.assertEqual(self.in_bash("-r", "u"), ["unsafe"])

    def test_files(self):
        for name in ("two words.c0n", "notes.txt", "lib/stack.o0"):
            self.write(name, "")
        self.assertEqual(self.in_bash(""), ["hello.c0", "lib", "two words.c0n"])


if __name__ == "__main__":
    unittest.main()
