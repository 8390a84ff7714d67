"""Statements. Every function has a variable `sum`, into which each block mixes the variables that it declared."""

from collections.abc import Callable
from dataclasses import replace

from .expressions import (
    COMPARISONS, FIELDS, any_divisor, call_of, digest, expression, index, place, scalar_type, shift_count, value,
)  # fmt: skip
from .kernels import kernel
from .literals import WIDTHS, any_number, integer, literal, spell
from .loops import loop
from .scope import MOST_STEPS, Counter, Routine, Scope, Variable
from .tree import SCALARS, Node, Part, sequence, text

Form = Callable[[Scope], Node]

DEEPEST_NESTING = 4


def mix_in(variable: Variable) -> Node:
    return text("sum = sum * 31 + $;", digest(variable.type, variable.name))


def block(scope: Scope, length: int, forms: dict[Form, float] | None = None) -> Node:
    known = len(scope.variables)
    statements = [statement(scope, forms) for _ in range(length)]
    declared = [variable for variable in scope.variables[known:] if variable.type in SCALARS]
    mixes = scope.names("int", to_assign=True).count("sum") and not scope.lanewise
    return sequence(*statements, *(mix_in(variable) for variable in declared if mixes and scope.dice.chance(0.8)))


def short_block(scope: Scope) -> Node:
    return block(scope.inner(), scope.dice.pick([1, 1, 1, 2, 3]))


def declaration(scope: Scope) -> Node:
    type = scalar_type(scope)
    initial = value(scope, type)
    if type == "int" and scope.dice.chance(0.3):
        scope.shared = expression(scope, type, 1)
    return text(f"let {scope.declare(type)}: {type} = $;", initial)


def update(scope: Scope, target: Part, type: str) -> Node:
    operators = {"int": "= = = += += -= *= ^= &= |= /= %= <<= >>= ++", "double": "= = += -= *= /="}
    operator = scope.dice.pick(operators.get("int" if type == "long" else type, "=").split())
    if operator == "++":
        return text(scope.dice.pick(["$++;", "$--;"]), target)
    if operator in ("<<=", ">>="):
        return text(f"$ {operator} $;", target, shift_count(scope, type, 1))
    divides = operator in ("/=", "%=") and type in WIDTHS
    return text(f"$ {operator} $;", target, any_divisor(scope, type, 1) if divides else value(scope, type))


def assignment(scope: Scope) -> Node:
    type = scalar_type(scope)
    name = scope.any(type, to_assign=True)
    return update(scope, name, type) if name else declaration(scope)


def store(scope: Scope) -> Node:
    type = scalar_type(scope)
    target = None if scope.forms else place(scope, type, 1)
    return update(scope, target, type) if target else assignment(scope)


def reduction(scope: Scope) -> Node:
    dice = scope.dice
    type = dice.pick(["int", "int", "int", "long"])
    total = scope.any(type, to_assign=True)
    if not total:
        return store(scope)
    term, factor = value(scope, type), spell(type, any_number(dice, type))
    forms = [f"{total} {operator}= $;" for operator in "+++-*&|^"]
    forms += [f"{total} = {total} * {factor} + $;", f"{total} = $ - {total};", f"{total} = ({total} + $) * {factor};"]
    forms += [f"{total} = ({total} << {dice.between(1, 7)}) {dice.pick('+-')} {total} + $;", f"{total} = $;"]
    forms += [f"if ($ {dice.pick(COMPARISONS[:4])} {total}) {total} = $;"] * 3 + [f"{total}++;"]
    form = dice.pick(forms)
    step = text(form, *[term] * form.count("$"))
    return text("if ($) {\n$\n}", value(scope, "bool"), step) if dice.chance(0.3) else step


def swap(scope: Scope) -> Node:
    """Of variables, this makes phis that use each other."""
    type = scope.dice.pick(["int", "int", "int[]", "Item*", "double"])
    names: list[Part] = [*scope.dice.some(scope.names(type, to_assign=True), 3)]
    if type == "int" and scope.dice.chance(0.5):
        names = [where for _ in range(2) if (where := place(scope, type, 1))]
    if len(names) < 2:
        return store(scope)
    spare = scope.dice.fresh("t")
    moves = [text("$ = $;", to, source) for to, source in zip(names, [*names[1:], spare])]
    return text("{\n$\n}", sequence(text(f"let {spare} = $;", names[0]), *moves))


def conditional(scope: Scope) -> Node:
    if scope.dice.chance(0.5):
        return text("if ($) {\n$\n}", value(scope, "bool"), short_block(scope))
    return text("if ($) {\n$\n} else {\n$\n}", value(scope, "bool"), short_block(scope), short_block(scope))


def correlated(scope: Scope) -> Node:
    """A test that an earlier one decides, or nearly does."""
    dice = scope.dice
    tested, limit = scope.any("int") or "x", any_number(dice, "int")
    addend = dice.pick([0, 0, 0, 1, any_number(dice, "int")])
    other = dice.pick([scope.any("int") or "y", spell("int", limit)])
    first = text(f"{tested} {dice.pick(COMPARISONS)} {other}")
    shifted = text(f"$ + {spell('int', addend)}", tested)
    second = text(f"$ {dice.pick(COMPARISONS)} {other} + $", shifted, integer("int", addend + dice.between(-1, 1)))
    template = dice.pick(["if ($) {\n$\n}\nif ($) {\n$\n}", "if ($) {\n$\nif ($) {\n$\n}\n}"])
    return text(template, first, short_block(scope), second, short_block(scope))


def guarded_access(scope: Scope) -> Node:
    dice = scope.dice
    array, at = scope.any("int[]"), dice.fresh("j")
    if (holder := scope.any("Item*")) and dice.chance(0.3):
        return text(f"if ({holder} != NULL) {{\n$\n}}", update(scope, f"{holder}->a", "int"))
    position = index(scope, "A", 1) if dice.chance(0.5) else value(scope, "int")
    guards = [f"0 <= {at} && {at} < \\length({array})", f"{at} > 0 && {at} <= n", f"{at} >= 0 && {at} + 1 < n"]
    if dice.dares():
        guards = [f"{at} < \\length({array})", f"0 <= {at} && {at} <= \\length({array})"]
        guards.append(f"{at} + 1 > 0 && {at} + 1 < n")
    step = update(scope, f"{array}[{at}]", "int")
    return text(f"{{\nlet {at} = ($) - {dice.between(0, 2)};\nif ({dice.pick(guards)}) {{\n$\n}}\n}}", position, step)


def chain(scope: Scope) -> Node:
    dice = scope.dice
    tested, low = dice.fresh("t"), dice.pick([0, 0, 1, -3, 97, 2**31 - 6, -(2**31)])
    cases = [spell("int", low + dice.between(0, 11)) for _ in range(dice.between(3, 9))]
    result = text("{\n$\n}", sequence(assignment(scope.inner())))
    for case in cases:
        test = f"{tested} == {case}" + (f" || {tested} == {dice.pick(cases)}" if dice.chance(0.15) else "")
        result = text(f"if ({test}) {{\n$\n}} else $", block(scope.inner(), 1, SIMPLE), result)
    spread = dice.pick(["& 15", "% 13", "& 7"])
    return text(f"{{\nlet {tested} = ($ {spread}) + {spell('int', low)};\n$\n}}", value(scope, "int"), result)


def any_loop(scope: Scope) -> Node:
    head = loop(scope)
    return head.around(block(head.inside, scope.dice.pick([1, 1, 2, 2, 3, 4])))


def lanewise_loop(scope: Scope) -> Node:
    head = loop(scope)
    head.inside.lanewise = True
    return head.around(block(head.inside, scope.dice.pick([1, 1, 1, 2, 2, 3])))


def loop_nest(scope: Scope) -> Node:
    head = loop(scope)
    before = [declaration(head.inside) for _ in range(scope.dice.between(0, 1))]
    inner = scope.dice.pick([lanewise_loop, lanewise_loop, any_loop])(head.inside)
    return head.around(sequence(*before, inner, block(head.inside, scope.dice.between(0, 1), SIMPLE)))


def summing_loop(scope: Scope) -> Node:
    """It only adds up multiples of its counters, so a formula can stand for it."""
    dice, head = scope.dice, loop(scope)
    inside = head.inside

    def step() -> Node:
        if inside.nesting < DEEPEST_NESTING and dice.chance(0.25):
            return summing_loop(inside)
        counters = [counter.name for counter in inside.counters] or ["1"]
        first, second = dice.pick(counters), dice.pick([*counters, "k", "x"])
        forms = [first, "$", f"{first} * $", f"({first} << 3) - $", f"$ - {second}", f"{first} * {second} + $"]
        form = dice.pick(forms)
        constant = literal(dice, "int") if dice.chance(0.5) else text("y")
        term = text(form, *[constant] * form.count("$"))
        return text(f"{scope.any('int', to_assign=True) or 'A[0]'} {dice.pick('++-')}= $;", term)

    return head.around(sequence(*(step() for _ in range(dice.between(0, 3)))))


def serial_lanes(scope: Scope) -> Node:
    """An inner loop that works on one lane's variables, and which lanes may leave at different times."""
    dice = scope.dice
    if len(scope.counters) > 1 or not scope.affords(9):
        return store(scope)
    start = declaration(scope)
    own, j = scope.variables[-1], dice.fresh("i")
    inside = scope.inner()
    inside.steps *= 9
    inside.variables = [replace(each, assignable=each is own) for each in inside.variables]
    inside.counters = dice.some([*scope.counters, Counter(j, j, "m")], 2)
    steps = [update(inside, own.name, own.type) for _ in range(dice.between(1, 2))]
    if dice.chance(0.2):
        steps.append(store(inside.inner()))
    if dice.chance(0.4):
        steps.append(text("if ($) break;", value(inside, "bool")))
    bound: Part = dice.pick("mm9") if dice.chance(0.75) else text("($ & 7)", value(scope, "int"))
    result = text("$ += $;", place(scope, "int", 0) or "A[0]", digest(own.type, own.name))
    return sequence(start, text(f"for {j} in 0..$ {{\n$\n}}", bound, sequence(*dice.some(steps, 4))), result)


def textbook_loop(scope: Scope) -> Node:
    return kernel(scope) if scope.affords(MOST_STEPS) else lanewise_loop(scope)


def jump(scope: Scope) -> Node:
    ways = [text("break;")] * 2 * scope.can_break + [text("continue;")] * 2 * scope.can_continue
    if scope.result:
        ways.append(text("return $;", value(scope, scope.result)))
    if scope.dice.dares():
        ways = [text('error("stop");'), text("assert($);", value(scope, "bool"))]
    if not ways:
        return assignment(scope)
    rare = text("($ & 7) == 3", value(scope, "int"))
    return text("if ($) {\n$\n}", rare if scope.dice.chance(0.6) else value(scope, "bool"), scope.dice.pick(ways))


def output(scope: Scope) -> Node:
    if scope.steps > 100:
        return store(scope)
    type = scalar_type(scope)
    return text('printf("%d ", $);', digest(type, value(scope, type)))


def call_statement(scope: Scope) -> Node:
    routines = [routine for routine in scope.routines if scope.affords(routine.steps)]
    if not routines:
        return store(scope)
    routine = scope.dice.pick(routines)
    call = call_of(scope, routine, 2)
    return text("$;" if routine.result == "void" else f"let {scope.declare(routine.result)} = $;", call)


def new_object(scope: Scope) -> Node:
    dice = scope.dice
    if dice.chance(0.3):
        initial = value(scope, "int")
        name = scope.declare("int*")
        return sequence(f"let {name} = alloc(int);", text(f"*{name} = $;", initial))
    name = dice.fresh("u")
    fields = [text(f"{name}->{dice.pick(FIELDS[type])} = $;", value(scope, type)) for type in dice.some(SCALARS, 3)]
    links = f"{name}->next = {scope.any('Item*') or name};\n{name}->cells = {scope.any('int[]')};"
    scope.variables.append(Variable(name, "Item*"))
    return sequence(f"let {name} = alloc(Item);", links, *fields)


def small_array(scope: Scope) -> Node:
    dice = scope.dice
    name, length = dice.fresh("u"), dice.pick([1, 2, 4, 4, 8, 16])
    places = [f"{name}[{dice.between(0, length - 1 + dice.dares())}]" for _ in range(3)]
    places += [f"{name}[k & {length - 1}]"] * dice.between(0, 1)
    steps = [update(scope, dice.pick(places), "int") for _ in range(dice.between(1, 4))]
    total = scope.declare("int")
    ending = f"let {total} = 0;\nfor e in {name} {{\n{total} = {total} * 5 + e;\n}}"
    return sequence(f"let {name} = alloc_array(int, {length});", *steps, ending)


def alias(scope: Scope) -> Node:
    """A new name for one of two objects, or a change to where an old name leads."""
    dice = scope.dice
    type = dice.pick([each for each in ("int[]", "int[]", "Item*", "int*") if scope.names(each)])
    first, second = dice.pick(scope.names(type)), dice.pick(scope.names(type))
    if dice.dares():
        second = {"int[]": "alloc(Item)->cells"}.get(type, "NULL")
    elif type == "int[]" and scope.steps < 20 and dice.chance(0.3):
        second = f"alloc_array(int, \\length({second}))"
    elif type == "Item*" and dice.chance(0.3):
        second = dice.pick([f"{second}->next", f"(({second} as void*) as Item*)"])
    chosen = text(f"$ ? {first} : {second}", value(scope, "bool"))
    holder = scope.any("Item*")
    if holder and type != "int*" and dice.chance(0.3):
        return text(f"{holder}->{'cells' if type == 'int[]' else 'next'} = $;", chosen)
    if (old := scope.any(type, to_assign=True)) and dice.chance(0.5):
        return text(f"{old} = $;", chosen)
    return text(f"let {scope.declare(type)} = $;", chosen)


def closure_text(scope: Scope) -> Node:
    inside = scope.outlined("int")
    inside.steps, inside.nesting = MOST_STEPS, DEEPEST_NESTING  # it may be called anywhere
    name = inside.declare("int")
    body = block(inside, scope.dice.between(0, 1), SIMPLE)
    return text(f"|{name}: int| -> int {{\n$\nreturn $;\n}}", body, value(inside, "int"))


def closure(scope: Scope) -> Node:
    dice = scope.dice
    made = closure_text(scope)
    match dice.pick(["plain", "plain", "either", "stored", "composed", "mapped"]):
        case "either":
            made = text("$ ? $ : $", value(scope, "bool"), made, "NULL" if dice.dares() else closure_text(scope))
        case "stored":
            made = text("through_memory($)", made)
        case "composed":
            made = text("compose($, $)", made, closure_text(scope) if dice.chance(0.5) else "scramble")
        case "mapped" if scope.affords(70):
            return text(f"{dice.pick(['map_in_place', 'map_by_halves'])}({scope.any('int[]')}, 0, n, $);", made)
    name = dice.fresh("f")
    scope.routines.append(Routine(name, (Variable("argument", "int"),), "int", 1))
    return text(f"let {name}: fn(int) -> int = $;", made)


def pressure(scope: Scope) -> Node:
    """More live values than registers, across a loop."""
    dice = scope.dice
    if scope.nesting > 1:
        return declaration(scope)
    types = dice.pick([["int"], ["int", "long"], ["double"], ["int", "double"]])
    starts = []
    for type in (dice.pick(types) for _ in range(dice.between(8, 34))):
        initial = text("$ + $", expression(scope, type, 0), literal(dice, type))
        starts.append(text(f"let {scope.declare(type)} = $;", initial))
    head = loop(scope)
    head.inside.lanewise = dice.chance(0.3)
    forms: dict[Form, float] = {assignment: 6, reduction: 3, swap: 1, store: 1, call_statement: 1, conditional: 1}
    return sequence(*starts, head.around(block(head.inside, dice.between(4, 12), forms)))


SIMPLE: dict[Form, float] = {assignment: 5, store: 5, reduction: 3, jump: 0.7, output: 0.5, call_statement: 1}
FLAT = SIMPLE | {declaration: 3, swap: 0.7, guarded_access: 1, new_object: 1, small_array: 0.4, alias: 1}
NESTED = FLAT | {conditional: 4, correlated: 1, chain: 0.6, any_loop: 2, lanewise_loop: 2, closure: 0.7}
OUTERMOST = NESTED | {
    any_loop: 8, lanewise_loop: 14, loop_nest: 6, summing_loop: 3, textbook_loop: 10, pressure: 0.7, closure: 2,
    call_statement: 3,
}  # fmt: skip
LANEWISE: dict[Form, float] = {
    store: 6, reduction: 5, declaration: 1.5, conditional: 1.5, assignment: 0.5, jump: 0.7, serial_lanes: 1.5,
}  # fmt: skip


def statement(scope: Scope, forms: dict[Form, float] | None = None) -> Node:
    forms = scope.forms or forms
    if scope.nesting >= DEEPEST_NESTING:
        forms = forms or SIMPLE
    forms = forms or (LANEWISE if scope.lanewise else NESTED if scope.nesting else OUTERMOST)
    return scope.dice.weighted(forms)(scope) if scope.forms else scope.dice.styled(forms)(scope)
