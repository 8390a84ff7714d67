"""The forms and meanings of the flags."""

import re
import unittest

from harness import C0N, ROOT, ScratchTest

ECHO = """#use <args>
#use <conio>
int main() {
  args_t words = args_parse();
  for (int i = 0; i < words->argc; i++) println(words->argv[i]);
  return words->argc;
}
"""
CONTRACT = "int f(int x)\n//@requires x > 0;\n{ return x; }\nint main() { return f(0); }\n"
UNUSED = "int main() {\n  int x = 1;\n  return 0;\n}\n"


class CommandLine(ScratchTest):
    def test_default_output_and_empty_environment(self):
        self.assertEqual(self.c0n("hello.c0", env={"PATH": ""}), "")
        self.assertEqual(self.output("./a.out"), "hello\n7\n")

    def test_every_spelling_of_a_value(self):
        for number, words in enumerate((["-o", "{}"], ["-o{}"], ["--output={}"], ["--out", "{}"], ["-do", "{}"])):
            self.c0n("hello.c0", *(word.format(f"p{number}") for word in words))
            self.assertEqual(self.output(f"./p{number}"), "hello\n7\n")

    def test_a_course_handout(self):
        self.assertEqual(self.c0n("-d", "-W", "-w", "-n", "-r", "c0rt", "-o", "prog", "hello.c0", "-x"), "hello\n7\n")
        self.assertIn("prog", self.listing())

    def test_the_last_flag_wins(self):
        self.write("unused.c0", UNUSED)
        self.c0n("-o", "first", "-o", "second", "-W", "-Wnone", "unused.c0")
        self.assertEqual(self.listing(), ["hello.c0", "second", "unused.c0"])
        for flags in (["-W"], ["-Wall"], ["-Wnone", "-Wunused-variable"], ["-dW"]):
            done = self.attempt(C0N, *flags, "unused.c0")
            self.assertEqual(done.returncode, 0)
            self.assertIn("unused.c0:2:7: warning:", done.stderr)

    def test_arguments_reach_the_program_as_typed(self):
        self.write("echo.c0", ECHO)
        words = ["two words", "$(date); *", "", "[a,b]", "x=1,2"]
        arguments = [part for word in words for part in ("-a", word)]
        self.assertEqual(self.c0n("-x", "echo.c0", *arguments), "".join(f"{word}\n" for word in words) + "5\n")

    def test_an_argument_may_look_like_a_flag(self):
        self.write("flag.c0", "#use <args>\nint main() { int* n = alloc(int); args_int(\"-O\", n); args_parse(); return *n; }")
        self.assertEqual(self.c0n("-x", "flag.c0", "-a", "-O", "-a", "-5"), "-5\n")

    def test_odd_file_names(self):
        for name in ("-dash.c0", "a b;$x.c0", "[list].c0", "é.c0"):
            self.write(name, "int main() { return 3; }")
            self.assertEqual(self.c0n("-x", "-o", "my program", "--", name), "3\n")

    def test_a_failed_run_gives_status_1(self):
        self.write("contract.c0", CONTRACT)
        self.assertEqual(self.c0n("-x", "contract.c0"), "0\n")
        self.assertEqual(self.attempt(C0N, "-dx", "contract.c0").returncode, 1)

    def test_only_typecheck_writes_nothing(self):
        self.assertEqual(self.c0n("--only-typecheck", "-x", "hello.c0"), "")
        self.assertEqual(self.listing(), ["hello.c0"])

    def test_listings_go_to_standard_output_or_a_file(self):
        for kind in ("asm", "ir"):
            text = self.c0n(f"--emit={kind}", "hello.c0")
            self.assertIn("main", text)
            self.c0n(f"--emit={kind}", "hello.c0", "-o", "listing")
            self.assertEqual(self.read("listing").decode(), text)

    def test_progress_and_timing(self):
        self.assertIn("c0n: writing a.out\n", self.attempt(C0N, "-v", "hello.c0").stderr)
        self.assertRegex(self.attempt(C0N, "--time-passes", "hello.c0").stderr, r"link\n(.*\n)*.*100\.0% +1  total\n$")

    def test_flags_for_cc0s_c_are_ignored_with_a_note(self):
        done = self.attempt(C0N, "-c-O2", "-x", "hello.c0")
        self.assertEqual((done.returncode, done.stdout, done.stderr.count("\n")), (0, "hello\n7\n", 1))

    def test_mistakes(self):
        for message, *arguments in (
            ("no input files; try 'c0n --help'",),
            ("there is no option '--frob'; try 'c0n --help'", "--frob", "hello.c0"),
            ("there is no option '-dq'", "-dq", "hello.c0"),
            ("'\u2013d' starts with a dash that is not '-'; if it was pasted from a handout, type it again", "\u2013d", "hello.c0"),
            ("'--ver' could mean --verify or --verbose", "--ver", "hello.c0"),
            ("--verify takes no value", "--verify=no", "hello.c0"),
            ("-o needs a value after it", "hello.c0", "-o"),
            ("--output needs a value after the '='", "--output=", "hello.c0"),
            ("'pdf' is not a choice for --emit; the choices are exe, obj", "--emit=pdf", "hello.c0"),
            ("'extra' is not a choice for -W", "-Wextra", "hello.c0"),
            ("'lower' is not a choice for --disable-pass", "--disable-pass=lower", "hello.c0"),
            ("-a gives an argument to the run of -x, so it needs -x", "-a", "1", "hello.c0"),
            ("-d cannot be used with -r unsafe", "-d", "-r", "unsafe", "hello.c0"),
            ("c0n makes native code only; use cc0 for C0VM bytecode (-b, -m, --bytecode-ext)", "-b", "hello.c0"),
            ("-x cannot run a program for another target", "-x", "--target=arm64-macos", "hello.c0"),
            ("--cpu applies only to --target=x86_64-linux", "--cpu=x86-64-v3", "--target=arm64-macos", "hello.c0"),
            ("--passes needs --emit=ir", "--passes=simplify", "hello.c0"),
            ("-g and -i take one file and no others", "-g", "hello.c0", "hello.c0"),
            ("-g packs a .c0 or .c1 file, which 'a.c0n' is not", "-g", "a.c0n"),
            ("-x runs an executable, so it needs --emit=exe", "-x", "--emit=obj", "hello.c0"),
            ("the name after -o is empty", "-o", "", "hello.c0"),
            ("--compare builds and runs the program by itself, so it takes no -x, -o or --emit", "--compare", "-x", "a"),
            ("--compare cannot run a program for another target", "--compare", "--target=arm64-macos", "hello.c0"),
            ("cannot link 'a.o' into a program for arm64-macos", "--target=arm64-macos", "a.o"),
            ("write objects with --emit=obj and --emit=runtime, and link them on the Mac", "--target=arm64-macos", "a.o"),
            ("c0n looked for a C0 library of that name, and for libq.so and libq.a; -L adds a folder", "-lq", "hello.c0"),
            ("'missing.c0': No such file", "missing.c0"),
            ("cannot find the library 'nonesuch'", "-lnonesuch", "hello.c0"),
        ):
            with self.subTest(arguments):
                self.refused(message, *arguments)

    def test_version(self):
        self.assertRegex(self.c0n("-V"), r"^c0n \d+\.\d+\.\d+\n$")

    def test_the_manual_has_every_flag_of_the_help(self):
        manual = (ROOT / "docs/command-line.md").read_text()
        names = re.findall(r"^ +(?:-\w, )?(--[\w-]+)", self.c0n("--help"), re.M)
        self.assertIn("--dyn-check", names)
        self.assertEqual([name for name in names if name not in manual], [])


if __name__ == "__main__":
    unittest.main()
