"""Differences between a way and the reference: finding one, shrinking its program, and naming the pass at fault."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from generator.program import TRIALS_PER_TEST, Program
from generator.tree import SCALARS, SEQUENCE, TEXT, Node, Part
from ways import HANGS, REFERENCE, Behaviour, Trial, Way, Workshop

SIMPLEST = {"int": "1", "long": "1L", "double": "1.0", "bool": "true", "char": "'a'"}
MOST_ATTEMPTS = 400  # at a simpler program


@dataclass(frozen=True)
class Difference:
    kind: str  # the same for the same fault in another program, as far as that can be told
    detail: str
    trial: int | None = None


def refusal(reason: str) -> Difference:
    lines = reason.strip().splitlines()
    telling = next((line for line in lines if re.search(r"\b(error|invalid|fault)\b", line)), lines[-1])
    if "internal error" in telling and lines.index(telling) > 0:
        telling = f"{lines[lines.index(telling) - 1]}; {telling}"
    return Difference(re.sub(r" while compiling.*|\d+\b", "", telling)[:150], telling)


def compare_trials(way: Way, number: int, expected: Trial | None, seen: Trial | None) -> Difference | None:
    if expected and seen and way.through_llvm:
        seen = replace(seen, message=expected.message)  # clang's code has no table of sites
    if seen == expected:
        return None
    only_words = expected and seen and (expected.output, expected.status) == (seen.output, seen.status)
    kind = "another message" if only_words else "wrong behaviour"
    return Difference(kind, f"trial {number}: expected {expected}\ntrial {number}: got {seen}", number)


def compare(way: Way, expected: Behaviour, seen: Behaviour) -> Difference | None:
    if seen.refusal:
        return refusal(seen.refusal)
    for number in sorted(expected.trials.keys() | seen.trials.keys()):
        if difference := compare_trials(way, number, expected.trials.get(number), seen.trials.get(number)):
            return difference
    return None


def simpler_parts(node: Node) -> Iterator[list[Part]]:
    """What a node might hold instead. Much of it will not compile, which is soon found out."""
    if node.kind == TEXT:
        for child in node.children():
            if child.kind == SEQUENCE:
                yield [child]
    elif node.kind in SCALARS and node.parts != [SIMPLEST[node.kind]]:
        yield [SIMPLEST[node.kind]]
        yield from (child.parts for child in node.children() if child.kind == node.kind)


class Finding:
    def __init__(self, workshop: Workshop, program: Program, way: Way, reference: Way, difference: Difference) -> None:
        self.workshop = workshop
        self.program = program
        self.way = way
        self.reference = reference
        self.difference = difference
        self.attempts = 0

    def shown_by(self, program: Program, way: Way) -> Difference | None:
        seen = self.workshop.observe(program, way)
        if seen.refusal:
            difference = refusal(seen.refusal)
            return difference if difference.kind == self.difference.kind else None
        if self.difference.trial is None:
            return None
        expected = self.workshop.observe(program, self.reference)
        if expected.refusal or any(trial.status == HANGS for trial in expected.trials.values()):
            return None
        found = compare(way, expected, seen)
        return found if found and found.kind == self.difference.kind else None

    def adopt(self, program: Program) -> bool:
        difference = self.shown_by(program, self.way)
        self.attempts += 100 if "hangs" in self.difference.detail else 3 if self.way.is_costly else 1
        if difference:
            self.program, self.difference = program, difference
        return difference is not None

    def isolate(self) -> None:
        """Keeps one test and one trial, if they are enough."""
        tests, trial = self.program.tests, self.difference.trial
        suspects = sorted(tests, key=lambda number: trial is None or number != trial // TRIALS_PER_TEST)
        any(self.adopt(replace(self.program, tests={number: tests[number]})) for number in suspects)
        if (trial := self.difference.trial) is not None:
            self.adopt(replace(self.program, trials=range(trial % TRIALS_PER_TEST, trial % TRIALS_PER_TEST + 1)))

    def try_parts(self, node: Node, parts: list[Part]) -> bool:
        before, node.parts = node.parts, parts
        if self.attempts < MOST_ATTEMPTS and self.adopt(self.program):
            return True
        node.parts = before
        return False

    def simplify(self, node: Node) -> None:
        if node.kind != SEQUENCE:
            while any(self.try_parts(node, parts) for parts in list(simpler_parts(node))):
                pass
        elif len(node.parts) < 3 or not self.try_parts(node, []):
            for at in reversed(range(len(node.parts))):  # uses go before declarations
                self.try_parts(node, node.parts[:at] + node.parts[at + 1 :])

    def shrink(self) -> None:
        """Statements go first, and outer ones before inner, since they take most with them."""
        for kinds in [(SEQUENCE,), (SEQUENCE, TEXT), SCALARS, (SEQUENCE, TEXT)]:
            waiting = list(self.program.tests.values())
            for node in waiting:
                if node.kind in kinds:
                    self.simplify(node)
                waiting += reversed(node.children())

    def needed_passes(self) -> list[str]:
        """Those without which the difference goes away."""
        if "-O0" in self.way.flags or self.way.through_llvm:
            return []
        ways = {name: self.way.plus(f"--disable-pass={name}") for name in self.workshop.optional_passes}
        return [name for name, way in ways.items() if not self.shown_by(self.program, way)]

    def report(self) -> str:
        notes = [f"seed {self.program.seed}, built with {self.way}", *self.difference.detail.splitlines()]
        notes.append(f"needs the passes: {' '.join(self.needed_passes()) or 'none'}")
        return self.program.text() + "".join(f"// {note}\n" for note in notes)


def reference_for(way: Way) -> Way:
    return REFERENCE.plus("-d") if "-d" in way.flags else REFERENCE
