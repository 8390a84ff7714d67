"""Constants, most of them at the edges where folding rules and instruction encodings change."""

from .scope import Dice
from .tree import Node, node

DOUBLES = "0.0 (-0.0) 1.0 (-1.0) 0.5 2.0 0.25 3.0 0.1 1.5 (-7.25) 1e-3 1e10 2147483648.0 9.3e18 1e300 1e-310".split()
CHARS = ["'a'", "'b'", "'c'", "'e'", "'z'", "'A'", "'0'", "'9'", "' '", "'~'", "'\\0'", "'\\n'"]
DIVISORS = [1, 2, 3, 4, 5, 6, 7, 8, 10, 16, 19, 100, 255, 641, 1000, 65536, 1000000007, 2**30, 2**31 - 1]
WIDTHS = {"int": 32, "long": 64}


def spell(type: str, number: int) -> str:
    """The number, wrapped into the type's range."""
    half = 1 << (WIDTHS[type] - 1)
    number = (number + half) % (2 * half) - half
    suffix = "L" if type == "long" else ""
    if number == -half and suffix:
        return f"(-{half - 1}L - 1L)"
    return f"({number}{suffix})" if number < 0 else f"{number}{suffix}"


def integer(type: str, number: int) -> Node:
    return node(type, spell(type, number))


def any_number(dice: Dice, type: str) -> int:
    width = WIDTHS[type]
    match dice.weighted({"small": 6, "byte": 1, "power": 2, "edge": 1, "any": 1}):
        case "small":
            return dice.between(-3, 10)
        case "byte":
            return dice.between(-130, 260)
        case "power":
            return dice.pick([1, 1, -1]) * (1 << dice.between(2, width - 1)) + dice.between(-1, 1)
        case "edge":
            return (1 << dice.pick([31, width - 1])) + dice.between(-3, 2)
    return dice.random.getrandbits(width)


def literal(dice: Dice, type: str) -> Node:
    if type in WIDTHS:
        return integer(type, any_number(dice, type))
    return node(type, dice.pick({"double": DOUBLES, "char": CHARS, "bool": ["true", "false"]}[type]))


def divisor(dice: Dice, type: str) -> Node:
    number = dice.pick(DIVISORS) if dice.chance(0.7) else any_number(dice, type)
    if number in (0, -1) and not dice.dares():
        number = 9
    return integer(type, -number if dice.chance(0.15) and number != 1 else number)
