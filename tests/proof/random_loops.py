"""Random loops over world.c0n, most of them safe and the rest nearly so. No index leaves its array."""

import random
from dataclasses import dataclass

from programs import Loop, function_of


@dataclass(frozen=True)
class Form:
    """Code around a statement, and indices that the statement may use there."""

    around: str
    own: tuple[str, ...]
    near: tuple[str, ...]  # these may belong to another iteration


def inner(head: str) -> str:
    return head + " { $ }"


WINDOW_NEAR = ("k * w + j + 1", "k * w + j - 1", "(k + 1) * w + j", "k * m + j", "k * w + m", "k * w - j", "j * w + k", "k + j",
               "p * w + j", "k * w + j + d", "k * w + j * 2", "k * w + (j - 1) % w", "k * w + (j | 1)")  # fmt: skip
COLUMN_NEAR = ("j * n + k + 1", "j * m + k", "j * n + p", "k * n + j", "j * n + k + d", "j + k", "j * n + n - 1 - k", "p * 2 + k")
FORMS = (
    Form("$", ("k",), ("k + 1", "k - 1", "k + d", "n - 1 - k", "k + n", "2 * k", "k / 2", "p", "0", "k * k", "k + w * m")),
    Form("$", ("k",), ("k + 1", "p", "d", "k % 3", "k ^ 1", "min(k + 1, n - 1)", "k + A[0] % 2", "(d > 1 ? k : k + 1)")),
    Form("$", ("n - 1 - k",), ("k", "n - k", "p")),
    Form("$", ("m * n + k",), ("d * n + k", "m * n + k - n", "m * n + k - n + 1", "m * w + k", "p")),
    Form("$", ("2 * k", "2 * k + 1", "2 * k + (mix(k) & 1)"), ("2 * k + 2", "2 * k - 1", "2 * k + 3", "k", "2 * k + d", "p")),
    Form("$", ("3 * k + d", "3 * k + d + 2", "3 * k + d + (k > p ? 1 : 2)"), ("3 * k", "3 * k + d + 3", "3 * k + d + (k & 3)")),
    Form("$", ("k << 1", "(k as long * 2L + 1L) as int"), ("k << d", "k * w", "k * w + m")),
    Form(inner("for j in 0..w"), ("k * w + j", "k * w + w - 1 - j", "k * w + (j + 1) % w", "k * w + j / 2"), WINDOW_NEAR),
    Form(inner("parallel for j in 0..w"), ("k * w + j",), WINDOW_NEAR),
    Form(inner("for j in 1..w"), ("k * w + j", "k * w + j - 1", "k * w + min(j + 1, w - 1)"), WINDOW_NEAR),
    Form(inner("for j in 0..m"), ("k * w + j", "k * 5 + j"), WINDOW_NEAR[:-2]),
    Form(inner("for (int j = w - 1; j >= 0; j--)"), ("k * w + j", "(k + 1) * w - 1 - j"), WINDOW_NEAR),
    Form(inner("for (int j = 0; j + 1 < w; j += 2)"), ("k * w + j", "k * w + j + 1"), ("k * w + j + 2", *WINDOW_NEAR)),
    Form(inner("for (int j = 0; j <= m; j++)"), ("k * (m + 1) + j",), WINDOW_NEAR[:-2]),
    Form("for j in 0..7 { if (j < w) { $ } }", ("k * w + j",), WINDOW_NEAR),
    Form("for j in -1..6 { if (j < 0 || j >= w) continue; $ }", ("k * w + j",), WINDOW_NEAR),
    Form("for j in 0..6 { if (j < w || j == d) { $ } }", ("k * 6 + j",), WINDOW_NEAR[:-2]),
    Form(inner("for j in 0..k"), ("k * n + j", "k * n + k"), ("j * n + k", "k * n + j + 2", "j", "k * w + j")),
    Form("{ let j = 0; while (j < w) { j++; } $ }", ("k * (w + 1) + j",), ("k * w + j", "k * w + j - 1")),
    Form("{ let j = any(k) % 9 - 3; if (j < 0) j = 0; if (j > w) j = w; $ }", ("k * (w + 1) + j",), ("k * w + j", "k + j")),
    Form("{ let at = k * w; for j in 0..w { $ at++; } }", ("at",), ("at + 1", "at + j", "at - d")),
    Form("{ let at = k * w; for j in 0..w { if (mix(j + k) > 0) { $ at++; } } }", ("at",), ("at + 1", "at - 1")),
    Form("{ let at = k * w; for j in 0..w { $ at += d; } }", ("k * w + j",), ("at",)),
    Form("{ let i = 0; let j = w - 1; while (i < j) { $ i++; j--; } }", ("k * w + i", "k * w + j"), ("k * w + i + j + 1", "k * w - i")),
    Form(inner("for j in k * w..min(p + 9, k * w + w)"), ("j",), ("j + 1", "j - 1", "k", "j / 2", "p")),
    Form(inner("for j in k * w..max(m, k * w + w)"), ("k * 32 / 8",), ("j",)),
    Form(inner("for j in k * w..k * w + m"), ("j",), ("j + d", "p")),
    Form(inner("for j in 0..m"), ("j * n + k", "(j + 1) * n + k", "k"), COLUMN_NEAR),
    Form(inner("for j in 0..m"), ("j * w + k",), COLUMN_NEAR),
    Form(inner("for j in 0..m"), ("(j * n + k) * 2", "(j * n + k) * 2 + 1"), ("(j * n + k) * 2 + 2", *COLUMN_NEAR)),
    Form(inner("for (int j = k; j < 30; j += n)"), ("j", "j + n"), ("j + 1", "j + w", "p")),
    Form(inner("for (int j = k; j < 30; j += w + 1)"), ("j",), ("j + 1", "k")),
    Form("{ let at = k; for j in 0..m { $ at += n; } }", ("at",), ("at + 1", "at + j")),
    Form("for j in 0..2 { let at = k * big + j; if (at >= 0 && at < 50) { $ } }", ("at",), ("j",)),
    Form("for j in 0..5 { let at = j * big + k * 2 + j / 4; if (at >= 0 && at < 50) { $ } }", ("at",), ("k",)),
)
# I is the form's index, and E any index. All places of one kind may lie in the same memory.
PLACES = (
    ("A[I]", "B[I]", "C[I]"),
    ("A[I]", "B[I]", "c->data[I]", "G[d][I]", "G[m][I]", "H[0][I]", "(d > 1 ? A : B)[I]"),
    ("G[I][E]", "H[I][E]", "G[E][I]", "A[I]"),
    ("G[I][E]", "P[I]->data[E]", "S[I].data[E]", "Q[I]->other->data[E]"),
    ("P[I]->v", "Q[I]->v", "P[I]->other->v", "P[I]->u", "(V[I] as Cell*)->v"),
    ("S[I].f", "S[I].g", "T[I].f", "T[I].data[E]"),
)
STRAY_READS = ("A[E]", "B[E]", "C[p]", "G[E][E]", "H[p][E]", "P[E]->u", "Q[E]->v", "S[E].g", "c->v", "sum(B, n)",
               "length_of(P[I])", "c->next == NULL ? 0 : c->next->data[E]", "F[E](k as long)", "F[1](k as long)")  # fmt: skip
POINTER_STATEMENTS = (
    "G[I] = alloc_array(int, size);",
    "G[I] = H[I];",
    "G[I] = A;",
    "H[I] = P[I]->data;",
    "{ let t = G[I]; G[I] = H[I]; H[I] = t; }",
    "P[I]->other = Q[I];",
    "P[I]->other = c;",
    "P[I]->data = G[I];",
    "S[I].data = B;",
    "{ let t = alloc(Cell); t->data = alloc_array(int, size); t->other = c; P[I]->other = t; }",
    "{ let t = alloc(Box); t->held = G[I]; t->held[E] += k; }",
    "{ let t = alloc(Box); t->held = mix(k) > 0 ? B : G[I]; t->cell = P[I]; t->cell->v += t->held[E]; }",
    "{ let t = alloc(Box); t->held = alloc_array(int, size); if (k > d) t->held = A; t->held[E] += 1; }",
    "{ let t = mix(k) > 0 ? P[I] : Q[I]; t->v = mix(t->v); }",
    "{ let t = P[I] as void*; (t as Cell*)->u += k; }",
    "{ let t = P[I]; for r in 0..2 { t->v++; t = t->other; } }",
    "{ let t = P[I]; let s = 0; while (t != NULL) { s += t->data[E]; t = t->next; } A[I] = s; }",
    "{ let t = G[I]; let u = H[I]; for r in 0..d { let s = t; t = u; u = s; } t[E] += u[E]; }",
    "{ let t = G[I]; let f = |x: int| -> void { t[x] += x; }; let fs = alloc_array(fn(int) -> void, 1); fs[0] = f; fs[0](E); }",
)


class Generator:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.random = random.Random(seed)
        self.helpers: list[str] = []
        self.risk = self.random.choice((0.0, 0.0, 0.1, 0.3))
        self.form = self.random.choice(FORMS)
        self.places = self.random.choice(PLACES)
        self.written = self.random.sample(self.places, self.random.choice((1, 1, 2)))

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def fill(self, pattern: str, form: Form) -> str:
        text = ""
        for letter in pattern:
            if letter == "I":
                text += "8 + " + "(" + self.random.choice(form.near if self.chance(self.risk) else form.own) + ")"
            else:
                text += self.random.choice(("any(k)", "any(k + d)", "p", "3", "k")) if letter == "E" else letter
        return text

    def read(self, form: Form) -> str:
        if self.chance(0.2):
            return f"({self.fill(self.random.choice(STRAY_READS), form)})"
        place = self.random.choice(self.places)
        if place not in self.written and self.chance(0.5):
            return self.fill(place, Form("", form.near, form.near))
        return self.fill(place, form)

    def statement(self, form: Form) -> str:
        if self.chance(0.15):
            return self.fill(self.random.choice(POINTER_STATEMENTS), form)
        reads = " + ".join(self.read(form) for _ in range(self.random.randint(1, 2)))
        text = f"{self.fill(self.random.choice(self.written), form)} {self.random.choice(('=', '+=', '^='))} mix({reads});"
        return f"if (mix(k + p) > 0) {text}" if self.chance(0.1) else text

    def disguise(self, code: str, *own: str) -> str:
        """The same code behind a call, or in an outlined block."""
        name = f"helper{len(self.helpers)}@"
        way = self.random.randrange(9)
        if way == 0:
            helper, call = function_of(name, code, *own)
        elif way == 1:
            _, call = function_of(name, code, *own, "depth")
            helper, _ = function_of(name, f"if (depth > 0) {call.replace('depth)', 'depth - 1)')} else {{ {code} }}", *own, "depth")
            call = call.replace("depth)", "2)")
        elif way == 2:
            helper, call = f"fn {name}(f: fn() -> void) {{ f(); }}", f"{name}(|| -> void {{ {code} }});"
        elif way == 3:
            return f"{{ let {name} = || -> void {{ {code} }}; {name}(); }}".replace(name, f"task{self.random.randrange(10**6)}")
        else:
            return f"captured {{ {code} }}" if way == 4 else code
        self.helpers.append(helper)
        return call

    def part(self) -> str:
        form = self.random.choice(FORMS) if self.chance(self.risk) else self.form
        code = " ".join(self.statement(form) for _ in range(self.random.choice((1, 1, 2))))
        own = [name for name in ("at", "i", "j") if f"{name} =" in form.around or f"for {name} in" in form.around]
        return self.disguise(form.around.replace("$", self.disguise(code, "k", *own)), "k")

    def loop(self) -> Loop:
        body = " ".join(self.part() for _ in range(self.random.choice((1, 1, 2))))
        low = self.random.choice(("0", "0", "1", "d"))
        way = self.random.randrange(8)
        if way == 0:
            self.helpers.append("fn each@(low: int, high: int, f: fn(int) -> void) { parallel for k in low..high { f(k); } }")
            code = f"each@(0, n, |k: int| -> void {{ }}); each@({low}, n, |k: int| -> void {{ {body} }});"
        elif way == 1:
            code = f"parallel for k in {low}..n reduction(+: total) {{ {body} total += {self.read(Form('', ('k',), ('k + 1',)))}; }}"
        elif way == 2:
            code = f"let bins = C; parallel for k in {low}..n reduction(^: bins) {{ {body} bins[any(k) % 12] ^= k; }}"
        elif way == 3:
            code = f"parallel for (int k = {low}; k < n; k++) {{ {body} }}"
        else:
            code = f"parallel for k in {low}..n {{ {body} }}"
        if self.chance(0.3):
            sizes = (("n", 2, 6), ("w", 1, 5), ("m", 0, 5), ("p", 0, 15), ("d", 0, 3))
            code = "".join(f"{name} = {self.random.randint(a, b)}; " for name, a, b in sizes if self.chance(0.7)) + code
        return Loop(code, " ".join(self.helpers), self.seed + 1)


def generate(seed: int) -> Loop:
    return Generator(seed).loop()
