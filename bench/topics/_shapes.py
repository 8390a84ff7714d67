"""Programs of awkward shapes, on which a compiler's time tends to grow faster than the text.

Each function gives the text for a size, which is about its number of lines. Every value reaches the result of `main`,
and depends on a number that the optimiser cannot work out.
"""

from collections.abc import Callable, Iterable

START = """int unknown(int x) {
  int steps = 0;
  for (; x != 1; steps++) x = x % 2 == 0 ? x / 2 : 3 * x + 1;
  return steps;
}
"""
OPENING = """int main() {
int n = unknown(27);
int x = n;
int[] A = alloc_array(int, n);
for (int i = 0; i < n; i++) A[i] = unknown(i + 1);"""


def program(statements: Iterable[str], functions: Iterable[str] = ()) -> str:
    return START + "\n".join([*functions, OPENING, *statements, "return x + A[n / 2];", "}", ""])


def nested_branches(size: int) -> str:
    depth = size // 3
    opening = [f"if ((x & {i + 1}) != {i % 7}) {{\nx = x * 3 + A[{i % 50}];" for i in range(depth)]
    return program([*opening, *(f"}} x ^= {i};" for i in range(depth))])


def nested_loops(size: int) -> str:
    depth = size // 3
    opening = [f"for (int i{i} = 0; i{i} < n - 110; i{i}++) {{\nx = x * 3 + A[i{i}];" for i in range(depth)]
    return program([*opening, *"}" * depth])


def else_if_chain(size: int) -> str:
    return program([*(f"if (A[{i % 50}] + n == {i}) x += {i} * n; else" for i in range(size)), "x = 0;"])


def long_expression(size: int) -> str:
    return program(["x = x", *(f"{'+-^'[i % 3]} A[{i % 100}] * (n + {i})" for i in range(size)), ";"])


def long_condition(size: int) -> str:
    return program(["if (x > 0", *(f"&& A[{i % 100}] != n + {i}" for i in range(size)), ") x++;"])


def live_values(size: int) -> str:
    count = size // 3
    made = [f"int v{i} = A[{i % 100}] + n * {i};\nif (v{i} > x) A[{i % 97}] = v{i};" for i in range(count)]
    return program([*made, *(f"x = x * 3 + v{i};" for i in range(count))])


def loop_carried_values(size: int) -> str:
    count = size // 3
    made = [f"int v{i} = n + {i};" for i in range(count)]
    changed = [f"v{i} += v{(i + 1) % count} ^ A[i];" for i in range(count)]
    used = [f"x = x * 3 + v{i};" for i in range(count)]
    return program([*made, "for (int i = 0; i < n; i++) {", *changed, "}", *used])


def call_chain(size: int) -> str:
    count = size // 4
    step = "int f{0}(int[] A, int x) {{\nA[x & 63] += {0};\nreturn f{1}(A, x * 3 + A[{2}]) + 1;\n}}"
    functions = ["int f0(int[] A, int x) { return x; }", *(step.format(i + 1, i, i % 50) for i in range(count))]
    return program([f"x = f{count}(A, x);"], functions)


SHAPES: dict[str, Callable[[int], str]] = {
    "nested branches": nested_branches,
    "nested loops": nested_loops,
    "else-if chain": else_if_chain,
    "long expression": long_expression,
    "long condition": long_condition,
    "live values": live_values,
    "loop-carried values": loop_carried_values,
    "call chain": call_chain,
}
