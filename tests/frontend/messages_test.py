"""Every message that the compiler's source can give occurs in some test, so none changes or breaks unseen."""

import re
import unittest

from harness import ROOT

FOLDERS = ("support", "frontend", "driver", "ir/proof")
# These need a machine or a build that lacks something.
UNREACHABLE = ("this c0n was built without", "--emit=asm needs the disassembler")
REPORTER = re.compile(r"\b(?:error|warning|complain|fail|hint|note|refuse|forbid|check|expected|mismatch)\(")
PIECE = re.compile(r"""(?:"(?:\\.|[^"\\])*"\s*)+|'(?:\\.|[^'\\])'|//.*|[()]""")


def literals_in_call(code, start):
    """The strings among the arguments of the call whose `(` is at `start`."""
    depth = 0
    for piece in PIECE.finditer(code, start):
        depth += {"(": 1, ")": -1}.get(piece[0], 0)
        if depth == 0:
            return
        if piece[0].startswith('"'):
            yield re.sub(r"\\(.)", r"\1", "".join(re.findall(r'"((?:\\.|[^"\\])*)"', piece[0])))


def messages():
    for path in sorted(path for folder in FOLDERS for path in (ROOT / folder).rglob("*.[ch]*")):
        code = path.read_text()
        for call in REPORTER.finditer(code):
            yield from ((path, text) for text in literals_in_call(code, call.end() - 1) if " " in text)


class MessagesTest(unittest.TestCase):
    def test_each_is_pinned(self):
        paths = [path for path in (ROOT / "tests").rglob("*") if re.fullmatch(r"\.(c0n?|c1|ir|py|cpp)", path.suffix)]
        pinned = "".join(path.read_text(errors="replace") for path in paths)
        pinned += "".join(re.findall(r"```output\n.*?```", "".join(p.read_text() for p in ROOT.glob("docs/*.md")), re.S))
        pinned += pinned.replace("\\\\", "\\")  # as a script or a C++ test spells a backslash
        found = set(messages())
        self.assertGreater(len(found), 300)
        loose = [
            f"{path.relative_to(ROOT)}: {text}"
            for path, text in sorted(found)
            if not text.startswith(UNREACHABLE)
            and not re.search(".*".join(re.escape(part) for part in text.split("{}") if part), pinned)
        ]
        if loose:
            self.fail("no test has these messages:\n" + "\n".join(loose))


if __name__ == "__main__":
    unittest.main()
