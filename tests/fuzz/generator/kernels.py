"""Loops from textbooks, with random expressions in their holes. Passes look for shapes that chance seldom makes.

In kernels.txt, X, Y and Z are int arrays in view, so two may be the same; a name that ends in `_` is made fresh; `~`
is an order, mostly `<`; and `$` is an int, which may index with the counters that the first line bounds.
"""

import re
from pathlib import Path

from .expressions import COMPARISONS, expression
from .scope import Counter, Scope
from .tree import Node, text

KERNELS = re.sub(r"\n +", "\n", Path(__file__).with_suffix(".txt").read_text()).split("\n\n")


def kernel(scope: Scope) -> Node:
    dice = scope.dice
    arrays = {letter: dice.pick(scope.names("int[]")) for letter in "XYZ"}
    template = re.sub(r"\b[XYZ](?=\[)", lambda match: arrays[match[0]], dice.pick(KERNELS))
    template = re.sub("~", lambda match: dice.pick(["<"] * 6 + COMPARISONS[:4]), template)
    template = re.sub(r"_\b", dice.fresh("_"), template)

    inside = scope.inner()
    inside.lanewise, inside.shared, inside.routines = True, None, []
    bounds = re.findall(r"(\w+) < ([^,]+)", template.partition("\n")[0])
    inside.counters = [Counter(name, name, bound) for name, bound in reversed(bounds)]
    holes = [expression(inside, "int", dice.pick([0, 0, 1, 2])) for _ in range(template.count("$"))]
    return text(f"{{\n{template}\n}}", *holes)
