"""Parallel constructs. The reference is the same program without them.

Most loops keep to what the proof allows, with arrays that may turn out to be one at run time. The rest break its rules
a little. A loop that is refused is made sequential, so any that is accepted must behave as the plain loop does.
"""

from dataclasses import replace

from .expressions import argument, digest, value
from .scope import SIZES, Counter, Routine, Scope
from .statements import Form, assignment, block, conditional, declaration, jump, output, reduction, update
from .tree import PARALLEL, Node, Part, listed, node, sequence, text

READ_ONLY: dict[Form, float] = {declaration: 3, assignment: 2, reduction: 1, conditional: 1, output: 1, jump: 1}

# Where iteration i may write, with j in 0..m, and some near misses.
OWN = ["i", "i", "i", "i + k", "n - 1 - i", "2 * i", "2 * i + 1", "i * m + j", "j * n + i", "i * k + j", "i * x + j"]
DOUBTFUL = ["i + 1", "i / 2", "i * m + j + 1", "i * (m - 1) + j", "j * m + i", "i + j", "i * k", "i << 31 << 1"]


def parallel_statement(scope: Scope) -> Node:
    if scope.dice.chance(0.1):
        return text("$ {\n$\n}", node(PARALLEL, "captured"), block(captured_scope(scope), 2))
    if scope.dice.chance(0.8):
        return parallel_loop(scope)
    return text(f"for {scope.dice.fresh('i')} in 0..2 {{\n$\n}}", parallel_loop(scope.inner()))


def captured_scope(scope: Scope) -> Scope:
    return replace(scope.inner(), result=None, can_break=False, can_continue=False)


def own_store(scope: Scope, array: str, type: str, i: str, window: str) -> Node:
    dice, j = scope.dice, scope.dice.fresh("j")
    window = dice.pick(DOUBTFUL) if dice.chance(0.08) else window
    at = window.replace("j", j).replace("i", i)
    if type == "int[]":
        array, type, at = dice.pick([(f"{array}[k]", "int", at), (f"{array}[{i} % 10]", "int", "k")])
    if j not in at:
        return update(scope, f"{array}[{at}]", type)
    inside = scope.inner()
    inside.counters = [*scope.counters, Counter(j, j, "m")]
    return text(f"for {j} in 0..m {{\n$\n}}", update(inside, f"{array}[{at}]", type))


def parallel_loop(scope: Scope) -> Node:
    dice = scope.dice
    i, total, bins = dice.fresh("i"), dice.fresh("r"), dice.fresh("u")
    type = dice.pick(["int", "int", "long"])
    operator = dice.pick([*"++++*&|^", *["min", "max"] * (type == "int")])
    arrays = [each for each in scope.variables if each.type.endswith("[]") and each.name not in ("A", "R")]
    written = {each: dice.pick(OWN) for each in dice.some(arrays, dice.between(1, 2))}

    inside = scope.outlined(None)
    inside.variables = [each for each in inside.variables if each.name not in {array.name for array in written}]
    inside.counters, inside.can_continue, inside.shared, inside.routines = [Counter(i, i, "n")], True, None, []
    inside.steps *= SIZES["n"]

    def store(scope: Scope) -> Node:
        array = dice.pick(list(written))
        return own_store(scope, array.name, array.type[:-2], i, written[array])

    def add_to_total(scope: Scope) -> Node:
        form = f"{total} = {operator}({total}, $);" if operator.isalpha() else f"{total} {operator}= $;"
        return text(form, value(scope, type))

    def add_to_bin(scope: Scope) -> Node:
        return text(f"{bins}[$ & 7] += $;", value(scope, "int"), value(scope, "int"))

    inside.forms = READ_ONLY | {store: 8 * bool(written), add_to_total: 4, add_to_bin: 1}
    head = dice.pick([f"for {i} in 0..n", f"for {i} in 0..n", f"for (int {i} = 0; {i} < n; {i}++)"])
    clauses = f"reduction({operator}: {total}) reduction(+: {bins})"
    word, clause = node(PARALLEL, f"/*{i}*/ parallel "), node(PARALLEL, f" /*{i}*/ {clauses}")
    return sequence(
        text(f"let {total}: {type} = $;\nlet {bins} = alloc_array(int, 8);", value(scope, type)),
        text(f"${head}$ {{\n$\n}}", word, clause, block(inside, dice.between(1, 4))),
        text(f"sum = sum * 31 + $ + of_ints({bins});", digest(type, total)),
    )


def spawn_and_call(scope: Scope, routine: Routine) -> Node:
    dice = scope.dice

    def again(less: int) -> Node:
        arguments: list[Part] = [
            f"k - {less}" if each.name == "k" else each.name if each.name in SIZES else argument(scope, each, 1)
            for each in routine.parameters
        ]
        return text(f"{routine.name}($)", listed(arguments))

    spawn = node(PARALLEL, "spawn ")
    return sequence(
        block(scope, dice.between(0, 2)),
        text("let first = $$;", spawn, again(1)),
        block(scope, dice.between(0, 1)),
        text("let second = $$;", spawn if dice.chance(0.5) else "", again(2)),
        text("{$}", node(PARALLEL, "sync;")),
        f"return first {dice.pick('++-*')} second + (sum as {routine.result});",
    )
