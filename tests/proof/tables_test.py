"""What an iteration may and may not do: each example as it stands, and with its body behind a call."""

import re
import unittest
from collections import Counter

from campaign import examine
from random_loops import generate
from harness import ScratchTest
from programs import Loop, Program, function_of

TREE = """fn insert@(t: Cell*, v: int) -> Cell* { if (t == NULL) { t = alloc(Cell); t->v = v; } \
else if (v < t->v) t->next = insert@(t->next, v); else t->other = insert@(t->other, v); return t; }"""
TICK = "fn tick@(r: Cell*) { r->v++; for x in mut r->data { x += r->v; } }"
PUSH = """fn push@(b: Box*, x: int) { let larger = alloc_array(int, \\length(b->held) + 1); \
for i in 0..\\length(b->held) { larger[i] = b->held[i]; } larger[\\length(b->held)] = x; b->held = larger; }"""

# Each is a body for `parallel for k in 0..n`, perhaps with helpers.
ALLOWED = [
    "let own = k; own += 2; let t = alloc_array(int, 3); t[k % 3] = own; A[k] = sum(t, 3);",
    ("let t: Cell* = NULL; for j in 0..5 { t = insert@(t, any(j + k)); } A[k] = t->v;", TREE),
    ("P[k]->next = NULL; for j in 0..5 { let t = alloc(Cell); t->next = P[k]->next; P[k]->next = t; }", ""),
    ("P[k] = NULL; for j in 0..5 { P[k] = insert@(P[k], any(j + k)); }", TREE),
    ("let b = alloc(Box); for j in 0..w { push@(b, B[j]); } A[k] = sum(b->held, w);", PUSH),
    "G[k] = alloc_array(int, size); for j in 0..w { G[k][j] = k + j; }",
    # Its own element
    "A[k] = k;",
    "S[k].f = k;",
    "c->data[k] += k;",
    "G[p][k] = k;",
    # Its own window
    "A[m * n + k] = k;",
    "A[n - 1 - k] = k;",
    "A[2 * k] = k; A[2 * k + 1] = A[2 * k] + 1;",
    "for j in 0..w { A[k * w + j] = j; }",
    "for j in 0..w { let at = k * w + j; A[at] += at; }",
    "for j in 0..m { A[k * w + j] = j; }",
    "for j in 1..w { A[k * w + j] += A[k * w + j - 1]; }",
    "for j in 0..w { if (j > 0 && j < w - 1) A[k * w + j] = A[k * w + j - 1] + A[k * w + j + 1]; }",
    "for (int j = w - 1; j >= 0; j--) A[(k + 1) * w - 1 - j] = j;",
    "let j = 0; while (j < w) { A[k * w + j] = j; j += 2; }",
    "for i in 0..m { for j in 0..w { A[(k * m + i) * w + j] = i - j; } }",
    "for j in 0..w { for i in 0..3 { A[(k * w + j) * 3 + i] = i; } }",
    "for j in 0..c->v + 3 { A[k * (c->v + 3) + j] = j; }",
    "for j in 0..k + 1 { A[k * n + j] = j; } A[k * n + k] = 1;",
    "for j in 0..n { A[k * n + j] = 0; } A[k * n + k] = 1;",
    "let at = k * w; for j in 0..w { if (B[j] % 2 == 0) { A[at] = j; at++; } }",
    "for j in 0..w { A[k * w + (j + 1) % w] = j; }",
    "let i = 0; let j = w - 1; while (i < j) { A[k * w + i] += A[k * w + j]; A[k * w + j] = i; i++; j--; }",
    "for i in 1..w { let j = i; while (j > 0 && A[k * w + j - 1] < i) { A[k * w + j] = 0; j--; } A[k * w + j] = i; }",
    "for j in k * w..min(22, k * w + w) { A[j] = j; }",
    "let end = (k + 1) * w; if (end > p + 13) end = p + 13; for (int j = k * w; j < end; j++) A[j]++;",
    "let count = p + 13 - k * w < w ? p + 13 - k * w : w; for j in 0..count { A[k * w + j]++; }",
    "for j in 0..w { if (k * w + j < 22) A[k * w + j]++; }",
    "parallel for j in 0..w { A[k * w + j] = j; }",
    # Its own column
    "for j in 0..m { A[j * n + k] = j; }",
    "A[k] = 1; for j in 1..m { A[j * n + k] += A[(j - 1) * n + k]; }",
    "for j in 0..m { A[j * (n + 1) + k + 1] = A[j * (n + 1)]; }",
    "for (int j = k; j < 40; j += n) A[j]++;",
    "for i in 0..2 { for j in 0..m { A[(i * m + j) * n + k] = j; } }",
    "for j in 0..m { P[j * n + k]->v++; }",
    "let t = A[d * n + k]; A[d * n + k] = A[m * n + k]; A[m * n + k] = t;",
    "for j in 0..m { G[j][k] = j; }",
    "for j in 1..m { G[j][k] += G[j - 1][k] + G[j][p]; }",
    # What its element leads to
    "G[k][any(k)] = k;",
    "P[k]->v += k;",
    "P[k]->data[any(k)] += k;",
    "P[k]->other->other->v += k;",
    "(V[k] as Cell*)->v += k;",
    "let t = G[k]; G[k] = H[k]; H[k] = t; G[k][0] = H[k][1];",
    "for j in 0..w { P[k * w + j]->v++; }",
    ("tick@(P[k]);", TICK),
    ("step@(A, k);", "fn step@(xs: int[], i: int) { xs[i] = 2 * xs[i]; }"),
    ("again@(A, k, 3);", "fn again@(xs: int[], i: int, times: int) { if (times == 0) return; xs[i]++; again@(xs, i, times - 1); }"),
    ("for j in 0..w { A[at@(k, j, w)] = j; }", "fn at@(y: int, x: int, w: int) -> int { return y * w + x; }"),
    "let set = |i: int| -> void { A[k * w + i] = i; }; for j in 0..w { set(j); }",
    "captured { A[k] = k; }",
    # Reads
    "A[k] = \\length(A) + \\length(G[any(k)]);",
    "A[k] = B[any(k)] + B[k + 1] + sum(B, size);",
    "S[k].f = S[any(k)].g;",
    "P[k]->v = P[any(k)]->u + length_of(P[k]);",
    "A[k] += A[p];",
    "G[d][k] = G[d - 1][any(k)];",
    "for j in 0..w { G[k][j] -= G[p][j] * G[k][p]; }",
    "for j in 0..w { for i in 0..w { G[k][j] += H[k][i] * H[i][j]; } }",
    "for j in 1..w { G[k + 1][j] = H[k][j] + H[k + 2][j] + H[k + 1][j - 1]; }",
    "for j in 0..w { G[2 * k + 1][j] = G[2 * k][j] + G[2 * k + 2][j]; }",
    "A[2 * k + 1] = A[2 * k] + A[2 * k + 2];",
    "A[k] += A[k + n];",
    "A[m * n + k] = A[(m - 1) * n + k] + (k >= d ? A[(m - 1) * n + k - d] : 0);",
    "for (Cell* t = P[k]; t != NULL; t = t->next) A[k] += t->data[1] + t->v;",
    "A[k] = F[k](k as long);",
    "G[k] = B; A[k] = G[k][0];",
    # Other things
    'if (k > n) println("never"); assert(k < n); A[k] = string_length(format("%d", k)) + sqrt(k as double) as int;',
    "let letters = string_to_chararray(\"abc\"); letters[0] = 'x'; A[k] = string_length(string_from_chararray(letters));",
    "let s = 0; parallel for j in 0..w reduction(+: s) { s += B[j]; } A[k] = s;",
    "let row = G[k]; parallel for j in 0..w reduction(+: row) { row[any(j)]++; }",
    ("let a = spawn same@(B[k]); A[k] = spawn same@(k); sync; C[k] = a;", "fn same@(x: int) -> int { return x; }"),
]
OTHER_HEADS = [
    ("x in mut A", "x = x + 1;", "x"),
    ("x in mut S", "x.f++; x.data[0] = x.f;", "x.f"),
    ("x in P", "x->v++;", "x->u"),
    ("(int k = 1; k < \\length(A); k++)", "A[k] = k;", "k"),
    ("(int k = 0; k < c->v + n; k++)", "A[k] = k;", "k"),
    ("k in d + 1..n", "for j in d..n { A[k * n + j] -= A[d * n + j]; }", "k"),
    ("k in d + 1..n", "for j in d..m { A[k * w + j] -= A[d * w + j]; }", "k"),
    ("k in 0..n reduction(+: A)", "A[B[k] % 4] += k;", "k"),
]

# With a part of the message.
REFUSED = [
    ("c->v = k;", "cannot all change 'c->v'"),
    ("A[0] = k;", "cannot all change 'A[0]'"),
    ("if (k == 0) A[p] = k;", "cannot all change 'A[p]'"),
    ("A[B[k] % size] = k;", "two iterations may change the same 'A[...]'"),
    ("P[B[k] % size]->v++;", "two iterations may change the same 'P[...]->v'"),
    ("A[k / 2] = k;", "may change the same"),
    ("A[k % w] = k;", "may change the same"),
    ("A[k * k] = k;", "may change the same"),
    ("for j in 0..w { A[j] += k; }", "may change the same"),
    ("for j in 0..w { A[k + j] = k; }", "may change the same"),
    ("for j in 0..w + 1 { A[k * w + j] = k; }", "may change the same"),
    ("for j in 0..3 { A[2 * k + j] = k; }", "may change the same"),
    ("A[k * w + B[k]] = k;", "may change the same"),
    ("for j in 0..\\length(G[k]) { A[k * w + j] = k; }", "may change the same"),
    ("G[k] = A; G[k][0]++;", "cannot all change 'A[0]'"),
    ("let b = alloc(Box); b->cell = c; b->cell->v++;", "cannot all change 'c->v'"),
    ("P[k]->other = c; let t = P[k]->other; t->v++;", "cannot all change 'c->v'"),
    ("let t = k > 2 ? P[k] : c; t->v++;", "cannot all change 'c->v'"),
    ("let t = c as void*; (t as Cell*)->v++;", "cannot all change 'c->v'"),
    ("parallel for j in 0..w { A[j] = k; }", "may change the same"),
    ("parallel for j in 0..w reduction(+: A) { A[j] += k; }", "this reduction changes all of 'A'"),
    ("A[k] = 0; A[k + 1] = 1;", "and both are changed"),
    ("A[k] = 0; A[k + d] = 1;", "and both are changed"),
    ("A[k] = 0; A[n - 1 - k] = 1;", "and both are changed"),
    ("A[k] = 0; A[2 * k] = 1;", "and both are changed"),
    ("A[k] = 0; for j in 0..w { A[k * w + j] = 1; }", "and both are changed"),
    ("for j in 0..n { A[k * n + j] = 0; A[j * n + k] = 1; }", "and both are changed"),
    ("for j in 0..n { G[k][j] = 0; G[j][k] = 1; }", "and both are changed"),
    ("P[k]->v++; P[k + 1]->v++;", "and both are changed"),
    ("A[k] = A[k - 1];", "this reads 'A[k - 1]', which another iteration may change as its 'A[k]'"),
    ("A[k] = A[k + d];", "another iteration may change"),
    ("A[k] = A[n - 1 - k];", "another iteration may change"),
    ("A[k] = A[2 * k];", "another iteration may change"),
    ("A[k] = A[B[k]];", "another iteration may change"),
    ("B[k] = sum(A, n); A[k] = 0;", "another iteration may change"),
    ("for j in 0..k { A[k] += A[j]; }", "another iteration may change"),
    ("let same = A; A[k] = same[k + 1];", "another iteration may change"),
    ("S[k].f = S[any(k)].f;", "another iteration may change"),
    ("for j in 0..w { G[k][j] = G[k + 1][j]; }", "another iteration may change"),
    ("for j in 0..w { G[j][k] = G[j][k + 1]; }", "another iteration may change"),
    ("for j in 0..k { G[k][j] = G[j][k]; }", "another iteration may change"),
    ("for j in 1..w - 1 { A[k * w + j] = A[(k - 1) * w + j]; }", "another iteration may change"),
    ("for j in 0..w { A[k * w + j] = A[k * w + j + 1]; }", "another iteration may change"),
    ("for j in 0..m { A[j * n + k] = A[j * n + k + 1]; }", "another iteration may change"),
    ("for j in k * w..min(n, k * w + w) { A[j] = A[j - 1]; }", "another iteration may change"),
    ("P[k]->v = P[any(k)]->v;", "another iteration may change"),
    (("insert@(P[k], 7);", TREE), "at an unknown depth"),
    ("for (Cell* t = P[k]; t != NULL; t = t->next) t->v++;", "this changes '...->v' at an unknown depth"),
    ("P[k]->u = length_of(c);", "this reads '...->u' at an unknown depth"),
    ("for (Cell* t = c; t != NULL; t = t->next) P[k]->data[0] += t->data[0];", "at an unknown depth"),
    ("A[k] = string_length(readline());", "cannot call 'readline'"),
    ("if (eof()) A[k] = 0;", "cannot call 'eof'"),
    ("parallel num_threads(2) { }", "cannot start a parallel region"),
]

# Each is accepted, and its entry test must not pass after these statements.
IN_ORDER = [
    ("B = A;", "A[k] = B[k + 1];"),
    ("G[4] = G[1];", "G[k][0] += k;"),
    ("H[2] = G[3];", "G[k][0] = H[k][0] + 1;"),
    ("G[d] = G[d - 1];", "G[d][k] = G[d - 1][k + 1];"),
    ("G[3] = B;", "G[k][0] = B[0] + 1;"),
    ("P[5] = P[0];", "P[k]->v = P[k]->v * 3 + k;"),
    ("P[2]->data = P[3]->data;", "P[k]->data[0] += k;"),
    ("V[1] = V[2];", "(V[k] as Cell*)->v += k;"),
    ("P[n + 1] = P[0];", "for j in 0..m { P[j * n + k]->v += k; }"),
    ("p = n - 3;", "A[k] += A[p];"),
    ("p = 0;", "A[k] += A[p];"),
    ("p = n - 3;", "G[k][0] += G[p][0];"),
    ("m = A[0] + 5;", "for j in 0..m { A[k * w + j] += k; }"),
    ("w = A[0];", "A[k * w] += k;"),
    ("w = A[0] + 5;", "for j in 0..m { A[j * w + k] += k; }"),
    ("", "if (k * big == 0) A[k * big] += k;"),
    ("w = 1 << 30;", "if (k * w == 0) A[k * w] += k;"),
    ("c->data = A;", "for (Cell* t = P[k]; t != NULL; t = t->next) A[k] += t->data[1];"),
    ("F[4] = reader_of(A);", "A[k] = F[k](k as long);"),
    ("H = G;", "H[k] = A; G[k][0] += k;"),
]

# Nor may these keep a loop in order.
USUAL = [
    ("P[1] = NULL; P[4] = NULL;", "if (P[k] != NULL) P[k]->data[0]++;"),
    ("G[1] = alloc_array(int, 0); G[2] = G[1];", "for x in mut G[k] { x++; }"),
    ("let none = alloc(Box); G[1] = none->held; G[2] = G[1];", "for x in mut G[k] { x++; }"),
    ("B = A;", "A[k] = B[k] + B[p];"),
    ("H = G;", "G[k][0] = H[k][1];"),
    ("G[9] = G[10];", "G[k][0]++;"),
    ("G[1] = G[2];", "for j in 0..m { G[j][k]++; }"),
    ("H[1] = H[2];", "G[k][0] = H[k][0];"),
    ("let none = alloc(Box); c = none->cell; d = A[0];", "if (c != NULL) c->data[k + c->v / d] = B[k + 1];"),
]


def both_ways(example, before="", tries=0):
    body, helpers = (example, "") if isinstance(example, str) else example
    helper, call = function_of("behind@", body, "k")
    return [watched("k in 0..n", body, "k", helpers, before, tries), watched("k in 0..n", call, "k", helpers + helper, before, tries)]


def watched(head, body, number, helpers="", before="", tries=0):
    """The loop also notes whether it ran on several threads."""
    code = f"""{before} let first = int_max(); let last = int_min(); parallel for {head} reduction(min: first) reduction(max: last) \
{{ let me = this_thread({number}); first = min(first, me); last = max(last, me); {body} }} W->threads = first == last ? 1 : 2;"""
    return Loop(code, helpers, 0, tries)


class TablesTest(ScratchTest):
    def assert_clean(self, run):
        self.assertEqual(run.status, 0, run.errors)
        self.assertEqual(run.output + run.errors, "0\n")

    def test_allowed_loops_run_on_several_threads_and_match_the_plain_loop(self):
        loops = [loop for example in ALLOWED for loop in both_ways(example, tries=100)]
        loops += [loop for before, body in USUAL for loop in both_ways(body, before, 100)]
        loops += [watched(head, body, number, tries=100) for head, body, number in OTHER_HEADS]
        program = Program(self.folder, loops)
        self.assert_clean(program.run("--verify"))
        self.assert_clean(program.run("-d", "-O0"))

    def test_refusals_are_the_same_whatever_the_flags(self):
        for example, message in REFUSED:
            for loop in both_ways(example):
                with self.subTest(loop.code):
                    program = Program(self.folder, [loop])
                    plain = program.compile()
                    self.assertIn(message, plain.errors)
                    self.assertIn("the parallel loop starts here", plain.errors)
                    self.assertEqual(plain.status, 1)
                    self.assertEqual(program.compile("-d", "-O0"), plain)

    def test_the_limit_of_work(self):
        def errors(count):
            body = " ".join(f"A[k * {count} + {offset}] = 0;" for offset in range(count))
            return Program(self.folder, [Loop(f"parallel for k in 0..n {{ {body} }}")]).compile("--only-typecheck").errors

        self.assertEqual(errors(64), "")
        self.assertIn("this loop is past the limit of the proof, with too many different accesses or too long a chain of pointers", errors(2000))

    def test_facts_of_run_time_keep_a_loop_in_order(self):
        loops = [loop for before, body in IN_ORDER for loop in both_ways(body, before, 2)]
        program = Program(self.folder, loops)
        alone = "".join(f"{2 * number + 2} ran on one thread\n" for number in range(len(loops)))
        run = program.run()
        self.assertEqual(run.errors + run.output, alone + "0\n")
        notes = program.run("-d").errors.splitlines()
        self.assertEqual([int(note.split(":")[1]) for note in notes], [2 * number + 2 for number in range(len(loops))])


class GeneratedTest(ScratchTest):
    def test_accepted_loops_keep_the_promise(self):
        totals = Counter()
        for start in range(0, 400, 100):
            fates, faults = examine(self.folder, list(range(start, start + 100)))
            self.assertEqual(faults, [])
            totals += fates
        self.assertGreater(totals["at once"], 400 / 3)
        self.assertGreater(min(totals["refused"], totals["in order"]), 10)

    def test_without_the_proof_they_do_race(self):
        loops = [generate(seed) for seed in range(200)]
        for loop in loops:
            loop.code, loop.helpers = (re.sub(r"(parallel for [^{]*)", r"\1unchecked ", text) for text in (loop.code, loop.helpers))
        self.assertGreater(len(Program(self.folder, loops).run("--race-check", "-O0").lines_with("race")), 10)


if __name__ == "__main__":
    unittest.main()
