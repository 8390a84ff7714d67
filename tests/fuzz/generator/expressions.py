"""Expressions and places. They seldom fail unless the dice dare, or the harness hands in a short array or a NULL."""

from collections.abc import Callable

from .literals import WIDTHS, divisor, integer, literal, spell
from .scope import SIZES, Counter, Routine, Scope, Variable
from .tree import SCALARS, Node, Part, listed, node, text

Form = Callable[[Scope, str, int], Node]

FIELDS = {"int": ["a", "b"], "long": ["wide"], "double": ["real"], "char": ["letter"], "bool": ["flag"]}
COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]


def size(scope: Scope) -> str:
    return scope.dice.pick(list(SIZES))


def unit_index(scope: Scope, counter: Counter) -> str:
    """One that moves an element at a time."""
    dice, at = scope.dice, counter.position
    if counter.spans_array or dice.chance(0.5):
        return f"{at} - {dice.between(1, counter.least)}" if counter.least and dice.chance(0.5) else at
    outer = scope.counters[0]
    if outer is not counter and {outer.bound, counter.bound} == {"n", "m"} and dice.chance(0.6):
        return f"{outer.position} * {counter.bound} + {at}"
    return f"{at} + {dice.pick([1, 1, 2, 3, 4, 7, 8, 9, 'k', 'k', 'm'])}"


def linear_index(scope: Scope, counter: Counter) -> str:
    dice, at = scope.dice, counter.position
    other = dice.pick(scope.counters)
    forms = [f"{counter.bound} - 1 - {at}", f"({at} + x) - x", f"{at} - 2147483647 + k + 2147483647 - k", f"{at} / 2"]
    if not any(each.spans_array or "*" in each.bound for each in (counter, other)):
        forms += [f"2 * {at}", f"2 * {at} + 1", f"{at} * 3 + k", f"({at} << 1) + m", f"{at} + {other.position}"]
        forms += [f"n + 20 - {at}", f"{at} * (k & 3)", f"{at} * 65536 * 65536 + {at}"]
    if (counter.bound, other.bound) == ("n", "m"):
        forms += [f"{at} * m + {other.position}", f"{other.position} * n + {at}"]
    if dice.dares():
        forms = [f"{at} - 1", f"{at} * x", f"{at} + x", f"{at} * k", f"k - {at}", f"{at} << 30", f"{at} * n"]
    return dice.pick(forms)


def index(scope: Scope, array: Part, depth: int) -> Node:
    dice = scope.dice
    if scope.counters and (scope.lanewise or dice.chance(0.8)):
        counter = scope.counters[-1] if dice.chance(0.8) else dice.pick(scope.counters)
        is_unit = dice.chance(0.97 if scope.lanewise else 0.6)
        return node("int", unit_index(scope, counter) if is_unit else linear_index(scope, counter))
    if depth <= 0 or dice.chance(0.5):
        return node("int", dice.pick(["0", "0", "1", "2", "5", "k", "k", "m", "n", "k + 1"]))
    value = expression(scope, "int", depth - 1)
    if dice.dares():
        return dice.pick([value, node("int", "$ % 16", value), node("int", "$ % \\length($)", value, array)])
    if dice.chance(0.3):
        return node("int", "($ & 2147483647) % \\length($)", value, array)
    return node("int", dice.pick(["$ & 15", "$ & 3", "($ >> 28) + 8", "$ % 7 + 6", "($ & 255) / 16"]), value)


def pointer(scope: Scope) -> Part | None:
    name = scope.any("Item*")
    return f"{name}->next" if name and scope.dice.chance(0.15) else name


def array(scope: Scope, type: str) -> Part | None:
    dice = scope.dice
    if type == "int" and dice.chance(0.15):
        if (rows := scope.any("int[][]")) and dice.chance(0.7):
            small = [counter.position for counter in scope.counters if counter.bound in ("m", "k")]
            return f"{rows}[{dice.pick(small * 3 + ['k', '0', '1'])}]"
        if holder := pointer(scope):
            return text("$->cells", holder)
    return scope.any(f"{type}[]")


def place(scope: Scope, type: str, depth: int) -> Node | None:
    """Somewhere in memory."""
    dice = scope.dice
    kind = "element" if scope.lanewise and dice.chance(0.9) else dice.styled({"element": 6, "field": 2, "other": 1})
    if kind == "field" and (holder := pointer(scope)):
        return text(f"$->{dice.pick(FIELDS[type])}", holder)
    if kind == "other" and type == "int" and dice.chance(0.5) and (cell := scope.any("int*")):
        return text(f"(*{cell})")
    if kind == "other" and type in ("int", "char") and (rows := scope.any("Entry[]")):
        return text(f"{rows}[$].{dice.pick(FIELDS[type])}", index(scope, rows, depth))
    elements = array(scope, type)
    return text("$[$]", elements, index(scope, elements, depth)) if elements else None


def load(scope: Scope, type: str, depth: int) -> Node:
    where = place(scope, type, depth)
    return node(type, "$", where) if where else leaf(scope, type, depth)


def leaf(scope: Scope, type: str, depth: int) -> Node:
    dice = scope.dice
    if type == "int" and scope.counters and dice.chance(0.25):
        return node(type, dice.pick(scope.counters).name)
    if type == "int" and scope.shared and dice.chance(0.2):
        return scope.shared
    if type == "int" and dice.chance(0.05):
        return node(type, f"\\length({scope.any('int[]')})")
    name = scope.any(type)
    return node(type, name) if name and dice.chance(0.7) else literal(dice, type)


def operands(scope: Scope, type: str, depth: int) -> tuple[Node, Node]:
    first = expression(scope, type, depth - 1)
    second = literal(scope.dice, type) if scope.dice.chance(0.35) else expression(scope, type, depth - 1)
    return (second, first) if scope.dice.chance(0.15) else (first, second)


def arithmetic(scope: Scope, type: str, depth: int) -> Node:
    operator = scope.dice.pick("++--**/" if type == "double" else "+++--**")
    return node(type, f"($ {operator} $)", *operands(scope, type, depth))


def bitwise(scope: Scope, type: str, depth: int) -> Node:
    return node(type, f"($ {scope.dice.pick('&&|^^')} $)", *operands(scope, type, depth))


def negation(scope: Scope, type: str, depth: int) -> Node:
    operator = {"bool": "!", "double": "-"}.get(type) or scope.dice.pick("-~")
    return node(type, f"({operator}$)", expression(scope, type, depth - 1))


def shift_count(scope: Scope, type: str, depth: int) -> Node:
    dice, width = scope.dice, WIDTHS[type]
    if dice.dares():
        return node("int", f"($ % {width + 3})", expression(scope, "int", depth - 1))
    if dice.chance(0.7):
        return integer("int", dice.pick([1, 2, 3, width - 1, dice.between(0, width - 1)]))
    if dice.chance(0.3):
        return node("int", "k")
    return node("int", f"($ & {width - 1})", expression(scope, "int", depth - 1))


def shift(scope: Scope, type: str, depth: int) -> Node:
    operator = scope.dice.pick(["<<", ">>"])
    return node(type, f"($ {operator} $)", expression(scope, type, depth - 1), shift_count(scope, type, depth))


def any_divisor(scope: Scope, type: str, depth: int) -> Node:
    dice = scope.dice
    if dice.dares():
        return expression(scope, type, depth - 1)
    if dice.chance(0.9 if scope.lanewise else 0.55):
        return divisor(dice, type)
    if dice.chance(0.6):
        invariant = dice.pick(["(k + 1)", "(n + 2)", "((x & 2147483647) | 1)", "(x | 1)", "(m - 10)", "(y | 4)"])
        return node(type, invariant if type == "int" else f"({invariant} as long)")
    return node(type, dice.pick(["($ | 1)", "(($ & 255) + 1)"]), expression(scope, type, depth - 1))


def division(scope: Scope, type: str, depth: int) -> Node:
    dividend = expression(scope, type, depth - 1)
    if scope.dice.chance(0.25):
        dividend = node(type, f"($ & {scope.dice.pick([255, 65535, 2147483647])})", dividend)
    return node(type, f"($ {scope.dice.pick('/%')} $)", dividend, any_divisor(scope, type, depth))


def choice(scope: Scope, type: str, depth: int) -> Node:
    first, second = operands(scope, type, depth)
    if scope.dice.chance(0.15) and (holder := pointer(scope)):
        test = "==" if scope.dice.dares() else "!="
        return node(type, f"($ {test} NULL ? $->{scope.dice.pick(FIELDS[type])} : $)", holder, holder, second)
    if type != "bool" and scope.dice.chance(0.4):
        left, right = scope.dice.some([first, second], 2)
        return node(type, f"($ {scope.dice.pick(COMPARISONS)} $ ? $ : $)", first, second, left, right)
    return node(type, "($ ? $ : $)", expression(scope, "bool", depth - 1), first, second)


def conversion(scope: Scope, type: str, depth: int) -> Node:
    sources = {"int": ["long", "double", "bool", "char", "char"], "long": ["int", "int", "double"]}
    source = scope.dice.pick(sources.get(type, ["int", "int", "long"]))
    return node(type, f"($ as {type})", expression(scope, source, depth - 1))


def idiom(scope: Scope, type: str, depth: int) -> Node:
    """A shape that a folding rule looks for, or one that only just differs from it."""
    dice, width = scope.dice, WIDTHS[type]
    a, b = expression(scope, type, depth - 1), expression(scope, type, min(depth - 1, 1))
    c, d = literal(dice, type), literal(dice, type)
    count = dice.between(1, width - 1)
    mask = spell(type, (1 << (count + dice.pick([0, 0, 0, 1, -1]))) - 1)
    operator, modulus = dice.pick("+*&|^-"), divisor(dice, type)
    forms: list[tuple[Part, ...]] = [
        (f"(($ << {count}) {dice.pick('|^+')} (($ >> {width - count}) & {mask}))", a, a),
        (f"(($ >> {width - count}) & {mask})", a),
        (f"(($ {operator} $) {operator} $)", a, c, d),
        (f"(($ {dice.pick('+-')} $) {dice.pick('+-')} $)", a, b, dice.pick([a, b])),
        (f"($ {dice.pick('+-')} ($ - $))", a, *dice.some([a, b, c], 2)),
        ("(($ + $) - ($ + $))", a, c, a, d),
        (f"(($ {dice.pick(['<<', '>>'])} {count}) {dice.pick(['<<', '>>'])} {dice.between(0, width - 1)})", a),
        ("($ < 0 ? -$ : $)", a, a, a),
        ("($ ? $ + 1 : $)", expression(scope, "bool", depth - 1), b, b),
        ("(($ % $ + $) % $)", a, modulus, modulus, modulus),
        ("($ - $ / $ * $)", a, a, modulus, modulus),
        (f"($ + $ * {dice.pick([2, 3, 4, 5, 8, 9])} + $)", a, b, c),
        ("($ & ($ - 1))", a, a),
        ("($ & ~$)", a, b),
    ]
    template, *holes = dice.pick(forms)
    return node(type, str(template), *holes)


def library(scope: Scope, type: str, depth: int) -> Node:
    dice = scope.dice
    if type == "double":
        return node(type, f"{dice.pick(['sqrt', 'fabs', 'floor', 'ceil'])}($)", expression(scope, type, depth - 1))
    if type == "char":
        return node(type, "char_chr($ & 127)", expression(scope, "int", depth - 1))
    if (word := scope.any("string")) and dice.chance(0.5):
        return node(type, f"char_ord(string_charat({word}, $))", index(scope, "A", 0))
    return node(type, f"{dice.pick(['min', 'max'])}($, $)", *operands(scope, type, depth))


def argument(scope: Scope, parameter: Variable, depth: int) -> Part:
    dice = scope.dice
    if parameter.name in SIZES:
        return dice.pick([parameter.name] * 5 + ["k", str(dice.between(0, SIZES[parameter.name]))])
    if parameter.type in SCALARS:
        return expression(scope, parameter.type, depth - 1)
    return dice.pick(scope.names(parameter.type))


def call_of(scope: Scope, routine: Routine, depth: int) -> Node:
    arguments = [argument(scope, parameter, depth) for parameter in routine.parameters]
    return node(routine.result, f"{routine.name}($)", listed(arguments))


def call(scope: Scope, type: str, depth: int) -> Node:
    routines = [each for each in scope.routines if each.result == type and scope.affords(each.steps)]
    return call_of(scope, scope.dice.pick(routines), min(depth, 2)) if routines else leaf(scope, type, depth)


def comparison(scope: Scope, type: str, depth: int) -> Node:
    compared = scope.dice.styled({"int": 8, "long": 1, "double": 1, "char": 1})
    return node(type, f"($ {scope.dice.pick(COMPARISONS)} $)", *operands(scope, compared, max(depth, 1)))


def logic(scope: Scope, type: str, depth: int) -> Node:
    operator = scope.dice.pick(["&&", "&&", "||", "||", "==", "!="])
    return node(type, f"($ {operator} $)", expression(scope, type, depth - 1), expression(scope, type, depth - 1))


def range_test(scope: Scope, type: str, depth: int) -> Node:
    dice = scope.dice
    tested = dice.pick(["int", "int", "int", "char", "long"])
    value = expression(scope, tested, depth - 1)
    low, joint, high = dice.pick(COMPARISONS), dice.pick(["&&", "||"]), dice.pick(COMPARISONS)
    return node(type, f"($ {low} $ {joint} $ {high} $)", value, literal(dice, tested), value, literal(dice, tested))


def bit_test(scope: Scope, type: str, depth: int) -> Node:
    dice = scope.dice
    if dice.chance(0.25):
        dividend = expression(scope, "int", depth - 1)
        return node(type, f"($ % $ {dice.pick(['==', '!='])} 0)", dividend, divisor(dice, "int"))
    test = dice.pick(["% 2 == 0", "% 2 == 1", "% 4 != 0", "% 3 == 0", "& 1) == (0", "& 6) != (0", "& 4) == (4"])
    return node(type, f"(($ {test}))", expression(scope, "int", depth - 1))


def invariant_test(scope: Scope, type: str, depth: int) -> Node:
    dice = scope.dice
    tests = [f"{size(scope)} {dice.pick(COMPARISONS)} {dice.between(0, 6)}", "x < y", "x > 0"]
    tests += [f"{scope.any(kind)} == {scope.any(kind)}" for kind in ("int[]", "Item*") if scope.names(kind)]
    tests += [f"{name} != NULL" for name in scope.names("Item*")[-1:]]
    return node(type, f"({dice.pick(tests)})")


INTEGER_FORMS: dict[Form, float] = {
    leaf: 3, load: 6, arithmetic: 8, bitwise: 4, negation: 0.7, shift: 2, division: 2, choice: 2, conversion: 1.2,
    idiom: 2, call: 2,
}  # fmt: skip
FORMS: dict[str, dict[Form, float]] = {
    "int": INTEGER_FORMS | {library: 1},
    "long": INTEGER_FORMS | {conversion: 4},
    "double": {leaf: 2, load: 5, arithmetic: 8, negation: 1, choice: 1, conversion: 2, library: 1, call: 1},
    "char": {leaf: 2, load: 6, choice: 1, library: 0.5},
    "bool": {leaf: 0.3, load: 1, comparison: 8, logic: 2, negation: 1, range_test: 1.5, bit_test: 2, invariant_test: 2},
}


def expression(scope: Scope, type: str, depth: int) -> Node:
    if depth <= 0:
        simple: dict[Form, float] = {leaf: 1, load: 1.5 if scope.counters else 0.3, comparison: 0}
        if type == "bool" and depth == 0:
            simple = {leaf: 0.1, load: 0.3, bit_test: 1, invariant_test: 0.5}
        return scope.dice.weighted(simple)(scope, type, 0)
    form = scope.dice.styled(FORMS[type])
    return (load if form is call and scope.lanewise else form)(scope, type, depth)


def value(scope: Scope, type: str) -> Node:
    return expression(scope, type, scope.dice.pick([0, 1, 1, 2, 2, 3]))


def scalar_type(scope: Scope) -> str:
    return scope.dice.styled({"int": 12, "long": 2, "double": 2, "char": 1, "bool": 1})


def digest(type: str, part: Part) -> Node:
    """An int that depends on all of a scalar."""
    return text({"int": "$", "long": "of_long($)", "double": "of_double($)"}.get(type, "($ as int)"), part)
