"""Code from textbooks, with random expressions in its holes. Passes look for shapes that chance seldom makes.

kernels.txt has loops, and families.txt has functions that are entered at `start_`. In both, a name that ends in `_` is
made fresh; `~` is an order, mostly `<`; `@` is an operator, mostly `+`; and `$` is an int. In a loop, that int may
index with the counters that the first line bounds, and X, Y and Z are int arrays in view, so two may be the same.
"""

import re
from pathlib import Path

from .expressions import COMPARISONS, expression
from .scope import ALWAYS, MOST_STEPS, Counter, Dice, Routine, Scope
from .tree import Node, text


def read_templates(name: str) -> list[str]:
    return re.sub(r"\n +", "\n", Path(__file__).with_name(name).read_text()).split("\n\n")


KERNELS = read_templates("kernels.txt")
FAMILIES = read_templates("families.txt")


def vary(dice: Dice, template: str, suffix: str) -> str:
    template = re.sub("~", lambda match: dice.pick(["<"] * 6 + COMPARISONS[:4]), template)
    template = re.sub("@ ", lambda match: dice.pick("++++-*^&|") + " ", template)
    return re.sub(r"_\b", suffix, template)


def fill(scope: Scope, template: str) -> Node:
    holes = [expression(scope, "int", scope.dice.pick([0, 0, 1, 2])) for _ in range(template.count("$"))]
    return text(template, *holes)


def kernel(scope: Scope) -> Node:
    dice = scope.dice
    arrays = {letter: dice.pick(scope.names("int[]")) for letter in "XYZ"}
    template = re.sub(r"\b[XYZ]\b", lambda match: arrays[match[0]], dice.pick(KERNELS))
    template = vary(dice, template, dice.fresh("_"))

    inside = scope.inner()
    inside.lanewise, inside.shared, inside.routines = True, None, []
    bounds = re.findall(r"(\w+) < ([^,]+)", template.partition("\n")[0])
    inside.counters = [Counter(name, name, bound) for name, bound in reversed(bounds)]
    return fill(inside, f"{{\n{template}\n}}")


def family(dice: Dice) -> tuple[Routine, Node]:
    suffix = dice.fresh("_")
    template = dice.pick(FAMILIES).replace("PARAMETERS", ", ".join(f"{each.name}: {each.type}" for each in ALWAYS))
    scope = Scope(dice, list(ALWAYS), [], None, steps=MOST_STEPS)
    return Routine(f"start{suffix}", tuple(ALWAYS), "int", 1000), fill(scope, vary(dice, template, suffix))
