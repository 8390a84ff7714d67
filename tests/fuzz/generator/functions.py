"""Functions: tests, the helpers that they call, and recursions of the shapes that become loops."""

from .expressions import argument, call_of, digest, value
from .kernels import family
from .parallel import READ_ONLY, parallel_statement, spawn_and_call
from .scope import ALWAYS, MOST_STEPS, SIZES, Dice, Routine, Scope, Variable
from .statements import DEEPEST_NESTING, SIMPLE, block, declaration
from .tree import Node, Part, listed, node, sequence, text

# The other fields of the harness's Inputs.
SOMETIMES = {
    Variable("B", "int[]"): 0.9, Variable("C", "int[]"): 0.5, Variable("L", "long[]"): 0.4,
    Variable("D", "double[]"): 0.4, Variable("E", "double[]"): 0.3, Variable("S", "char[]"): 0.4,
    Variable("F", "bool[]"): 0.3, Variable("G", "int[][]"): 0.3, Variable("R", "Entry[]"): 0.3,
    Variable("p", "Item*"): 0.5, Variable("q", "Item*"): 0.3, Variable("c", "int*"): 0.2, Variable("z", "int"): 0.6,
    Variable("w", "long"): 0.5, Variable("d", "double"): 0.4, Variable("s", "string"): 0.15,
}  # fmt: skip


def choose_parameters(dice: Dice, chances: dict[Variable, float]) -> tuple[Variable, ...]:
    chosen = ALWAYS + [variable for variable, chance in chances.items() if dice.chance(chance)]
    return tuple(dice.some(chosen, len(chosen)))


def define(routine: Routine, body: Node, contract: str = "") -> Node:
    parameters = ", ".join(f"{each.name}: {each.type}" for each in routine.parameters)
    result = "" if routine.result == "void" else f" -> {routine.result}"
    return text(f"fn {routine.name}({parameters}){result}{contract} {{\nlet sum = 0;\n$\n}}", body)


def open_scope(dice: Dice, routine: Routine, routines: list[Routine]) -> Scope:
    variables = [*routine.parameters, Variable("sum", "int")]
    result = None if routine.result == "void" else routine.result
    callees = [callee for callee in routines if set(callee.parameters) <= set(routine.parameters)]
    return Scope(dice, variables, callees, result, steps=MOST_STEPS // routine.steps)


def ending(scope: Scope) -> Part:
    if scope.result is None:
        return "A[0] += sum;"
    return text(f"return $ + (sum as {scope.result});", value(scope, scope.result))


def helper(dice: Dice, parameters: tuple[Variable, ...], routines: list[Routine]) -> tuple[Routine, Node]:
    result = dice.pick(["int", "int", "int", "int", "void", "long", "double"])
    routine = Routine(dice.fresh("helper"), parameters, result, dice.pick([1, 1, 80]))
    scope = open_scope(dice, routine, routines)
    scope.nesting = 0 if routine.steps > 1 else DEEPEST_NESTING - 1
    body = sequence(block(scope, dice.pick([0, 1, 1, 2])), ending(scope))
    contract = "\n//@requires n >= 0 && k < 10;\n" if dice.chance(0.1) else ""
    return routine, define(routine, body, contract)


def recursion(dice: Dice, parameters: tuple[Variable, ...], routines: list[Routine]) -> tuple[Routine, Node]:
    """Each call makes n or k smaller."""
    result = dice.pick(["int", "int", "int", "long", "void"])
    is_tree = dice.chance(0.3)
    fuel = "k" if is_tree else "n"
    routine = Routine(dice.fresh("recursion"), parameters, result, 200 if is_tree else 80)
    scope = open_scope(dice, routine, routines)
    scope.steps, scope.nesting = MOST_STEPS, DEEPEST_NESTING

    def again(less: int) -> Node:
        arguments: list[Part] = [
            f"{fuel} - {less}" if each.name == fuel else each.name if each.name in SIZES or dice.chance(0.6)
            else argument(scope, each, 2)
            for each in parameters
        ]  # fmt: skip
        return node(result, f"{routine.name}($)", listed(arguments))

    def last_step() -> Node:
        if result == "void":
            return text("$;\n$;", again(1), again(2)) if is_tree else text("$;", again(1))
        operands = dice.some([again(1), again(2) if is_tree else value(scope, result)], 2)
        if not is_tree and dice.chance(0.3):
            return text("return $;", again(1))
        return text(f"return $ {dice.pick('++++*^&|-')} $;", *operands)

    base = text("return;") if result == "void" else text("return $;", value(scope, result))
    start = text(f"if ({fuel} <= {int(is_tree)}) {{\n$\n}}", base)
    work = block(scope, dice.pick([0, 0, 1, 2]), SIMPLE)
    if dice.chance(0.3):
        last = text("if ($) {\n$\n} else {\n$\n}", value(scope, "bool"), last_step(), last_step())
    else:
        last = last_step()
    return routine, define(routine, sequence(start, work, last))


def digest_of_call(scope: Scope, routine: Routine) -> Part:
    return "0" if routine.result == "void" else digest(routine.result, call_of(scope, routine, 1))


def forking_recursion(dice: Dice, parameters: tuple[Variable, ...], routines: list[Routine]) -> tuple[Routine, Node]:
    """It changes no memory, so it has no race; but it may print and fail."""
    routine = Routine(dice.fresh("fork"), parameters, dice.pick(["int", "int", "long", "double"]), 200)
    scope = open_scope(dice, routine, [])
    scope.steps, scope.forms = 1, READ_ONLY
    start = text("if (k <= 1) {\nreturn $;\n}", value(scope, routine.result))
    return routine, define(routine, sequence(start, spawn_and_call(scope, routine)))


def test(dice: Dice, name: str) -> Node:
    """Defines `name(inputs)` and all that it calls."""
    dice.change_style()
    routine = Routine(dice.fresh("test"), choose_parameters(dice, SOMETIMES), "int", MOST_STEPS)
    on_hand = {variable: 0.4 for variable in routine.parameters if variable not in ALWAYS}
    routines: list[Routine] = []
    definitions = []
    for _ in range(dice.pick([0, 0, 0, 1, 1, 2, 3])):
        kind = dice.weighted({helper: 6, recursion: 3, forking_recursion: 1})
        callee, definition = kind(dice, choose_parameters(dice, on_hand), routines)
        routines.append(callee)
        definitions.append(definition)
    if dice.chance(0.2):
        callee, definition = family(dice)
        routines.append(callee)
        definitions.append(definition)

    scope = open_scope(dice, routine, routines)
    starts = sequence(*(declaration(scope) for _ in range(dice.between(1, 3))))
    results = scope.variables[len(routine.parameters) + 1 :]
    body = block(scope, dice.pick([1, 2, 2, 3, 4, 6]))
    if dice.chance(0.15):
        body.parts.append(parallel_statement(scope))
    if routines and dice.chance(0.8):
        body.parts.append(text("sum += $;", digest_of_call(scope, routines[-1])))
    mixes = sequence(*(text("sum = sum * 31 + $;", digest(each.type, each.name)) for each in results))
    arguments = ", ".join(f"inputs->{each.name}" for each in routine.parameters)
    entry = f"fn {name}(inputs: Inputs*) -> int {{\nreturn {routine.name}({arguments});\n}}"
    return sequence(*definitions, define(routine, sequence(starts, body, mixes, "return sum;")), entry)
