"""The heads of loops, in every spelling. Each loop is bounded, so a body cannot keep it from ending."""

from collections.abc import Callable
from dataclasses import dataclass

from .expressions import expression
from .literals import spell
from .scope import SIZES, Counter, Scope, Variable
from .tree import Node, text

LONGEST_ARRAY = 860


@dataclass
class Loop:
    inside: Scope
    around: Callable[[Node], Node]  # gives the whole statement, for a body


@dataclass(frozen=True)
class Range:
    name: str
    least: int
    bound: str


def enter(scope: Scope, span: Range, position: str, template: str, *holes: Node) -> Loop:
    """The template's last hole is the body."""
    scope.counters = [*scope.counters, Counter(span.name, position, span.bound, span.least)]
    return Loop(scope, lambda body: text(template, *holes, body))


def upwards(scope: Scope, span: Range) -> Loop:
    dice, i, bound = scope.dice, span.name, span.bound
    tests = [f"{i} < {bound}"] * 4 + [f"{i} <= {bound} - 1", f"{bound} > {i}", f"{i} + 1 < {bound}"]
    tests += [f"!({i} >= {bound})", f"{i} - {bound} < 0"]
    step = dice.pick([f"{i}++"] * 8 + [f"{i} = 1 + {i}", f"{i} += 2", f"{i} += 3", f"{i} += k + 1"])
    if span.least == 0 and step == f"{i}++":
        tests.append(f"{i} != {bound}")
    return enter(scope, span, i, f"for (int {i} = {span.least}; {dice.pick(tests)}; {step}) {{\n$\n}}")


def over_range(scope: Scope, span: Range) -> Loop:
    outer = [counter for counter in scope.counters if counter.bound == span.bound]
    if outer and scope.dice.chance(0.6):
        other = outer[-1].position
        limits = scope.dice.pick([f"{other} + {span.least}..{span.bound}", f"{span.least}..{other}"])
    else:
        limits = f"{span.least}..{span.bound}"
    return enter(scope, span, span.name, f"for {span.name} in {limits} {{\n$\n}}")


def downwards(scope: Scope, span: Range) -> Loop:
    dice, i = scope.dice, span.name
    step = dice.pick([f"{i}--", f"{i}--", f"{i}--", f"{i} -= 2"])
    if dice.chance(0.5):
        return enter(scope, span, i, f"for (int {i} = {span.bound} - 1; {i} >= {span.least}; {step}) {{\n$\n}}")
    test = f"{i} != 0" if span.least == 0 and step.endswith("--") and dice.chance(0.5) else f"{i} > {span.least}"
    return enter(scope, span, f"({i} - 1)", f"for (int {i} = {span.bound}; {test}; {step}) {{\n$\n}}")


def displaced(scope: Scope, span: Range) -> Loop:
    """Counts far from zero, where the limit may wrap."""
    dice, i = scope.dice, span.name
    base = dice.pick(["x", "y", "(-5)", "(-2147483648)", f"(2147483647 - {span.bound})", spell("int", 2**31 - 20)])
    head = f"for (int {i} = {base}; {i} {dice.pick(['<', '<', '!='])} {base} + {span.bound}; {i}++)"
    return enter(scope, Range(i, 0, span.bound), f"({i} - {base})", head + " {\n$\n}")


def runaway(scope: Scope, span: Range) -> Loop:
    """May step over its limit and wrap, and then only an assertion or an index stops it."""
    dice, i = scope.dice, span.name
    slack, step = dice.between(0, 3), dice.pick([1, 1, 2, 3])
    if dice.chance(0.5):
        base = f"({2**31 - 1 - slack} - {span.bound})"
        head, position = f"{i} {dice.pick(['<', '<='])} {2**31 - 1 - slack}; {i} += {step}", f"({i} - {base})"
    else:
        base = f"({slack - 2**31} + {span.bound})"
        head, position = f"{i} {dice.pick(['>', '>='])} {slack - 2**31}; {i} -= {step}", f"({base} - {i})"
    stop = dice.pick([f"A[{position}];", f"A[{position}];", f"assert({position} < 900);"])
    return enter(scope, Range(i, 0, span.bound), position, f"for (int {i} = {base}; {head}) {{\n{stop}\n$\n}}")


def stepping_while(scope: Scope, span: Range) -> Loop:
    """The counter is declared outside, so its last value is used."""
    dice, i, bound = scope.dice, span.name, span.bound
    scope.can_continue = False
    opening, ending = f"{{\nint {i} = {span.least};\n", f"\n}}\nsum = sum * 3 + {i};\n}}"
    match dice.pick(["plain", "plain", "early", "search", "bottom", "uneven"]):
        case "plain":
            return enter(scope, span, i, f"{opening}while ({i} < {bound}) {{\n$\n{i}++;{ending}")
        case "early":
            return enter(scope, span, f"({i} - 1)", f"{opening}while ({i} < {bound}) {{\n{i}++;\n${ending}")
        case "bottom":
            return enter(scope, span, i, f"{opening}while (true) {{\n$\n{i}++;\nif ({i} >= {bound}) break;{ending}")
        case "uneven":
            steps = f"if ((sum & 1) == 0) {i}++; else {i} += {dice.between(1, 2)};"
            return enter(scope, span, i, f"{opening}while ({i} < {bound}) {{\n$\n{steps}{ending}")
    loop = enter(scope, span, i, "$")
    wanted = expression(scope, "bool", 1)
    template = f"{opening}while ({i} < {bound} && $) {{\n$\n{i}++;{ending}"
    return Loop(loop.inside, lambda body: text(template, wanted, body))


def two_counters(scope: Scope, span: Range) -> Loop:
    i, j = span.name, scope.dice.fresh("j")
    scope.can_continue = False
    scope.counters = [*scope.counters, Counter(j, j, span.bound)]
    start, test, step = scope.dice.pick([(f"{span.bound} - 1", j, "--"), ("0", span.bound, "++")])
    head = f"{{\nint {j} = {start};\nfor (int {i} = {span.least}; {i} < {test}; {i}++) {{"
    return enter(scope, span, i, f"{head}\n$\n{j}{step};\n}}\nsum += {j};\n}}")


def wide_counter(scope: Scope, span: Range) -> Loop:
    i = span.name
    narrow = Range(f"({i} as int)", span.least, span.bound)
    scope.variables.append(Variable(i, "long", assignable=False))
    return enter(scope, narrow, narrow.name, f"for (long {i} = {span.least}; {i} < {span.bound}; {i}++) {{\n$\n}}")


def geometric(scope: Scope, span: Range) -> Loop:
    i, bound = span.name, span.bound
    head = scope.dice.pick([f"{i} = 1; {i} < {bound}; {i} *= 2", f"{i} = {bound} - 1; {i} > 0; {i} /= 2"])
    return enter(scope, Range(i, 1, bound), i, f"for (int {head}) {{\n$\n}}")


def with_invariant(scope: Scope, span: Range) -> Loop:
    i = span.name
    head = f"for (int {i} = {span.least}; {i} < {span.bound}; {i}++)\n//@loop_invariant {i} >= {span.least};\n"
    return enter(scope, span, i, head + "{\n$\n}")


def each_element(scope: Scope) -> Loop:
    type = scope.dice.pick([each for each in ("int", "int", "long", "double", "char") if scope.names(f"{each}[]")])
    array, mutable = scope.any(f"{type}[]"), scope.dice.chance(0.5)
    name = scope.declare(type, assignable=mutable)
    return Loop(scope, lambda body: text(f"for {name} in {'mut ' * mutable}{array} {{\n$\n}}", body))


def list_walk(scope: Scope) -> Loop:
    first, count = scope.any("Item*"), scope.dice.fresh("i")
    at = scope.declare("Item*", assignable=False)
    scope.can_continue = False
    head = f"{{\nlet {at} = {first};\nfor (int {count} = 0; {count} < 9 && {at} != NULL; {count}++) {{"
    return Loop(scope, lambda body: text(f"{head}\n$\n{at} = {at}->next;\n}}\n}}", body))


COUNTED = {
    upwards: 8, over_range: 5, downwards: 3, displaced: 2, runaway: 0.5, stepping_while: 3, two_counters: 1,
    wide_counter: 0.5, geometric: 0.3, with_invariant: 0.5,
}  # fmt: skip


def loop(scope: Scope) -> Loop:
    dice = scope.dice
    fixed = dice.pick([1, 2, 3, 4, 4, 5, 8, 9, 16, 17])
    bounds = {"n": 10, "n * m": 3, "m": 3, "k": 1, str(fixed): 3, f"\\length({scope.any('int[]')})": 1}
    if scope.counters and scope.counters[-1].bound == "m":
        bounds["n"] = 30
    steps = {bound: SIZES.get(bound, LONGEST_ARRAY) for bound in bounds} | {str(fixed): fixed}
    affordable = {bound: weight for bound, weight in bounds.items() if scope.affords(steps[bound])}
    bound = dice.weighted(affordable or {"2": 1})

    inside = scope.inner()
    inside.steps *= steps.get(bound, 2)
    inside.can_break = inside.can_continue = True
    if "length" in bound and dice.chance(0.5):
        return each_element(inside)
    if bound == "m" and scope.names("Item*") and dice.chance(0.2):
        return list_walk(inside)
    return dice.styled(COUNTED)(inside, Range(dice.fresh("i"), dice.pick([0, 0, 0, 0, 1, 1, 2, 8]), bound))
