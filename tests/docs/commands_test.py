"""Runs the `sh` blocks of the Markdown pages, and follows their links. run_file_tests.py runs their programs.

A page's blocks run in order in one folder, which holds examples/, tests/, prog.c0, prog.c0n and each earlier block that
names a file after its language. A block must succeed, or else print what the `output` block right after it says, in
which `...` stands for any text. `make` only shows that it has the target, since it would run these tests again.
"""

import os
import re
import subprocess
import unittest

from harness import HELLO, ROOT, ScratchTest

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^```(\w+)(?: (\S+))?\n(.*?)^```\n(?:\n?```output\n(.*?)^```$)?", re.M | re.S)
PRELUDE = 'make() { command make -C "$ROOT" --dry-run --assume-old=build/c0n "$@" >/dev/null; }\n'


class Commands(ScratchTest):
    def prepare_folder(self):
        self.setUp()
        for name in ("prog.c0", "prog.c0n"):
            self.write(name, HELLO)
        (self.folder / "build").mkdir()
        for name in ("examples", "tests", "build/c0n", "build/macho-run"):
            (self.folder / name).symlink_to(ROOT / name)

    def run_block(self, commands, expected):
        environment = {**os.environ, "ROOT": str(ROOT), "HOME": str(self.folder), "MAKEFLAGS": ""}
        environment["PATH"] = f"{self.folder}/build:{os.environ['PATH']}"
        if "perf record" in commands and self.attempt("perf", "record", "-oprobe", "true", env=environment).returncode:
            self.skipTest("this kernel does not let perf take samples")
        done = self.attempt("bash", "-ec", PRELUDE + commands, env=environment, stderr=subprocess.STDOUT)
        if expected is None:
            self.assertEqual(done.returncode, 0, done.stdout)
        else:
            pattern = ".*".join(map(re.escape, re.split(r"\.\.\.\n?", expected)))
            self.assertTrue(re.fullmatch(pattern, done.stdout, re.S), f"expected:\n{expected}\nprinted:\n{done.stdout}")

    def test_every_command(self):
        for page in PAGES:
            self.prepare_folder()
            for block in BLOCK.finditer(page.read_text()):
                language, name, text, expected = block.groups()
                if name:
                    self.write(name, text)
                elif language == "sh":
                    with self.subTest(page=page.name, commands=text):
                        self.run_block(text, expected)

    def test_every_link_leads_somewhere(self):
        links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([\w./-]+)[#)]", BLOCK.sub("", page.read_text()))]
        self.assertEqual([(page.name, link) for page, link in links if not (page.parent / link).exists()], [])

    def test_the_readme_lists_every_page(self):
        readme = (ROOT / "README.md").read_text()
        self.assertEqual([page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme], [])


if __name__ == "__main__":
    unittest.main()
