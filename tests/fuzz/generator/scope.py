"""What is in view at one place of a program, and the random choices that shape it."""

import itertools
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

from .tree import Node

T = TypeVar("T")

# The harness keeps each of these from 0 to its value. Most arrays are long enough for `n * m` and for `3 * n + 20`.
SIZES = {"n": 70, "m": 9, "k": 9}

MOST_STEPS = 6000  # how often one call of a test may run a statement


@dataclass(frozen=True)
class Variable:
    name: str
    type: str
    assignable: bool = True


# Indices and loop heads count on these, so every function takes them.
ALWAYS = [*(Variable(name, "int", assignable=False) for name in [*SIZES, "x", "y"]), Variable("A", "int[]")]


@dataclass(frozen=True)
class Counter:
    """A loop's progress: `position` stays from `least` to below `bound`, whatever the loop's variable does."""

    name: str
    position: str
    bound: str
    least: int = 0

    @property
    def spans_array(self) -> bool:
        return "length" in self.bound


@dataclass(frozen=True)
class Routine:
    name: str
    parameters: tuple[Variable, ...]
    result: str
    steps: int


class Dice:
    """Random choices under a style: each test does wholly without some features, so that the rest meet more often."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.numbers = itertools.count()
        self.tastes: dict[str, float] = {}
        self.risk = 0.0

    def change_style(self) -> None:
        self.tastes = {}
        self.risk = self.pick([0.0, 0.0, 0.0, 0.01, 0.03, 0.1])

    def fresh(self, stem: str) -> str:
        return f"{stem}{next(self.numbers)}"

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def dares(self) -> bool:
        """Whether to write something that is likely to fail."""
        return self.chance(self.risk)

    def between(self, low: int, high: int) -> int:
        return self.random.randint(low, high)

    def pick(self, options: Sequence[T]) -> T:
        return self.random.choice(options)

    def some(self, options: Sequence[T], count: int) -> list[T]:
        return self.random.sample(options, min(count, len(options)))

    def weighted(self, weights: Mapping[T, float]) -> T:
        return self.random.choices(list(weights), list(weights.values()))[0]

    def styled(self, weights: Mapping[T, float]) -> T:
        return self.weighted({option: weight * self.taste(option) for option, weight in weights.items()})

    def taste(self, option: object) -> float:
        name = str(getattr(option, "__name__", option))
        if name not in self.tastes:
            self.tastes[name] = self.pick([0.001, 0.001, 1, 1, 1, 4])
        return self.tastes[name]


@dataclass
class Scope:
    dice: Dice
    variables: list[Variable]
    routines: list[Routine]
    result: str | None  # the type that `return` takes, if it is allowed
    counters: list[Counter] = field(default_factory=list)
    steps: int = 1  # how often this place may run
    nesting: int = 0
    can_break: bool = False
    can_continue: bool = False
    lanewise: bool = False  # keep to what a vector loop can do
    forms: "dict[Callable[[Scope], Node], float] | None" = None  # the only statements allowed, in parallel code
    shared: Node | None = None  # an int expression to repeat, for value numbering to find

    def inner(self) -> "Scope":
        return replace(self, variables=self.variables[:], routines=self.routines[:], nesting=self.nesting + 1)

    def outlined(self, result: str | None) -> "Scope":
        """The body of a closure or a parallel loop, which can neither assign what is outside nor jump there."""
        copies = [replace(variable, assignable=False) for variable in self.variables]
        return replace(self.inner(), variables=copies, result=result, can_break=False, can_continue=False)

    def declare(self, type: str, assignable: bool = True) -> str:
        name = self.dice.fresh("v" if type.isalpha() else "u")
        self.variables.append(Variable(name, type, assignable))
        return name

    def names(self, type: str, to_assign: bool = False) -> list[str]:
        return [each.name for each in self.variables if each.type == type and (each.assignable or not to_assign)]

    def any(self, type: str, to_assign: bool = False) -> str | None:
        """Recent variables come up more often."""
        names = self.names(type, to_assign)
        return self.dice.pick(names + names[-3:]) if names else None

    def affords(self, steps: int) -> bool:
        return self.steps * steps <= MOST_STEPS
