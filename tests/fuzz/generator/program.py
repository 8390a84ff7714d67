"""A whole program: independent tests, and a `main` that hands them to the harness."""

import re
from dataclasses import dataclass
from pathlib import Path

from .functions import test
from .scope import Dice
from .tree import PARALLEL, Node, render, sequence

HARNESS = Path(__file__).with_name("harness.c0n")
TRIALS_PER_TEST = 10


@dataclass
class Program:
    seed: int
    tests: dict[int, Node]  # by number
    trials: range = range(TRIALS_PER_TEST)  # the inputs that each test is given

    def text(self, veiled: bool = False) -> str:
        firsts = [number * TRIALS_PER_TEST + self.trials.start for number in self.tests]
        ending = sequence(
            "fn test_for(trial: int, inputs: Inputs*) -> int {",
            *(f"if (trial / {TRIALS_PER_TEST} == {number}) return entry{number}(inputs);" for number in self.tests),
            "return 0;\n}\nfn main() -> int {\nlet queue = new_queue();",
            *(f"enqueue(queue, {first}, {len(self.trials)});" for first in firsts),
            f"run_trials(queue, {self.seed % 2**31}, test_for);\nreturn 0;\n}}",
        )
        return render(sequence(f'#use "{HARNESS.name}"', *self.tests.values(), ending), veiled)

    def drop_refused_loops(self, errors: str) -> int:
        """Makes sequential the parallel loops that the compiler's messages quote, and counts them."""
        marks = set(re.findall(r"/\*i\d+\*/", errors))
        for node in (node for test in self.tests.values() for node in test.walk() if marks and node.kind == PARALLEL):
            node.parts = [part for part in node.parts if not any(mark in str(part) for mark in marks)]
        return len(marks)


def generate(seed: int, test_count: int) -> Program:
    dice = Dice(seed)
    return Program(seed, {number: test(dice, f"entry{number}") for number in range(test_count)})
