"""The limits of docs/limits.md: a program just within one compiles, and one past it is refused, both in 2 GB."""

import resource
import unittest

from harness import C0N, ScratchTest

MAIN = "int main() { return 0; }\n"
TOO_DEEP = "the program is nested too deeply here; the limit is 100000 levels"
TOO_LARGE = (
    "with '{}' the instances of generics grow too large; the limit is 1000000 terms in all, with 10 for a field"
)


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (2_000_000 << 10, 2_000_000 << 10))


class LimitsTest(ScratchTest):
    def accepts(self, text, flag="--only-typecheck"):
        self.write("a.c0n", text)
        self.c0n(flag, "a.c0n", preexec_fn=cap_memory)

    def refuses(self, text, *messages):
        self.write("a.c0n", text)
        done = self.attempt(C0N, "a.c0n", preexec_fn=cap_memory)
        self.assertEqual((done.returncode, done.stderr.count(" error: ")), (1, 1), done.stderr[:2000])
        self.assertLess(len(done.stderr), 3000)
        for message in messages:
            self.assertIn(message, done.stderr)

    def test_size_of_the_sources(self):
        too_large = "'{}' is too large; the limit is 64 MiB for all source files together"
        half = "//" + " " * (33 << 20) + "\n"
        self.accepts(half + MAIN)
        self.write("half.c0", half)
        self.refuses('#use "half.c0"\n' + half + MAIN, too_large.format("half.c0"))
        self.refuses('#use "/dev/zero"\n' + MAIN, too_large.format("/dev/zero"))

    def test_nesting(self):
        def expression(opening, closing):
            return lambda n: f"int f(int x) {{ return {opening * n}x{closing * n}; }} int main() {{ return f(1); }}"

        def statement(opening, closing):
            return lambda n: f"int main() {{ int x = 0; {opening * n}x++;{closing * n} return x; }}"

        shapes = [expression("(", ")"), expression("f(", ")"), expression("~", ""), expression("x > 0 ? 1 : ", "")]
        shapes += [statement("{", "}"), statement("if (x == 0) ", ""), lambda n: f"typedef int{'*' * n} t; {MAIN}"]
        for shape in shapes:
            with self.subTest(shape(1)):
                self.accepts(shape(99_000), "-O0")
                self.refuses(shape(101_000), TOO_DEEP)
        chain = expression("x + ", "")
        self.accepts(chain(99_000), "-O0")
        hint = "each operator in a chain counts as a level, so split a long expression over several statements"
        self.refuses(chain(101_000), TOO_DEEP, hint)

    def test_nesting_of_functions(self):
        too_deep = "closures and parallel blocks are nested too deeply here; the limit is 256"
        for opening, closing in [("captured {", "}"), ("parallel for i# in 0..1 {", "}"), ("(|| -> void {", "})();")]:

            def program(n):
                openings = "".join(opening.replace("#", str(level)) for level in range(n))
                return f"int main() {{ {openings}{closing * n} return 0; }}"

            self.accepts(program(256), "-O")
            self.refuses(program(257), too_deep)
            self.refuses(program(10_000), too_deep)

    def test_a_chain_of_calls_has_none(self):
        chain = "".join(f"void f{number + 1}(int* p) {{ f{number}(p); }}\n" for number in range(30_000))
        self.accepts(f"void f0(int* p) {{ *p += 1; }}\n{chain}int main() {{ f30000(alloc(int)); return 0; }}", "-O")

    def test_depth_of_use(self):
        for number in range(200):
            self.write(f"{number + 1}.c0", f'#use "{number}.c0"\n')
        self.write("0.c0", MAIN)
        self.accepts('#use "199.c0"\n')
        self.refuses('#use "200.c0"\n', "'#use' is nested too deeply; the limit is 200 files")

    def test_type_parameters(self):
        def program(count):
            return f"fn f<{', '.join(f'T{number}' for number in range(count))}>() {{}}\n{MAIN}"

        self.accepts(program(64))
        self.refuses(program(65), "too many type parameters; the limit is 64")

    def test_instances(self):
        def program(depth, filler=""):
            calls = "f{0}(alloc(T)); f{0}(alloc_array(T, 1));"
            steps = [f"fn f{number + 1}<T>(x: T) {{ {calls.format(number)} }}\n" for number in range(depth)]
            return f"fn f0<T>(x: T) {{ {filler} }}\n{''.join(steps)}int main() {{ f{depth}(1); return 0; }}"

        self.accepts(program(14))
        self.refuses(program(40), "needs ever more instances; the limits are 64 deep and 50000 in all")
        self.refuses(program(14, "x;" * 100_000), TOO_LARGE.format("f0"))
        structs = [f"struct S{number + 1}<T> {{ a: S{number}<T*>, b: S{number}<T[]> }}\n" for number in range(40)]
        self.refuses(f"struct S0<T> {{}}\n{''.join(structs)}int main() {{ alloc(S40<int>); return 0; }}", "generics grow too large")

    def test_tags(self):
        casts = "".join(f"alloc(struct s{number}*) as void*;\n" for number in range(65_535))
        self.accepts(f"int main() {{\n{casts}return 0; }}", "-O0")
        too_many = "too many types are cast to 'void*'; the limit is 65535"
        self.refuses(f"int main() {{\n{casts}alloc(int) as void*; return 0; }}", too_many)

    def test_names_and_strings_have_none(self):
        name = "n" * 2_000_000
        self.accepts(f'string {name}() {{ return "{name}"; }} int main() {{ {name}(); return 0; }}', "-O")


if __name__ == "__main__":
    unittest.main()
