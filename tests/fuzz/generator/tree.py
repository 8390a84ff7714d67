"""A program as a tree of text, with just enough structure to shrink it and to print it in two ways."""

from collections.abc import Iterator
from dataclasses import dataclass

SCALARS = ("int", "long", "double", "bool", "char")

# The kinds of node that are not expressions. An expression's kind is its type.
TEXT = "text"
SEQUENCE = "sequence"  # of statements or declarations, any of which may be left out
PARALLEL = "parallel"  # words that a sequential version does without


@dataclass(eq=False)
class Node:
    kind: str
    parts: list["Part"]

    def children(self) -> list["Node"]:
        return [part for part in self.parts if isinstance(part, Node)]

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children():
            yield from child.walk()


Part = Node | str


def node(kind: str, template: str, *holes: Part) -> Node:
    """Each `$` of the template stands for the next hole."""
    first, *rest = template.split("$")
    parts: list[Part] = [first]
    for hole, after in zip(holes, rest, strict=True):
        parts += [hole, after]
    return Node(kind, [part for part in parts if part != ""])


def text(template: str, *holes: Part) -> Node:
    return node(TEXT, template, *holes)


def sequence(*statements: Part) -> Node:
    return Node(SEQUENCE, list(statements))


def listed(items: list[Part]) -> Node:
    return text(", ".join("$" * len(items)), *items)


def flatten(part: Node, veiled: bool) -> str:
    if veiled and part.kind == PARALLEL:
        return ""
    pieces = [inner if isinstance(inner, str) else flatten(inner, veiled) for inner in part.parts]
    if part.kind == SEQUENCE:
        return "\n".join(pieces)
    return f"veil({''.join(pieces)})" if veiled and part.kind in SCALARS else "".join(pieces)


def render(program: Node, veiled: bool = False) -> str:
    """The veiled text is sequential, and passes each value through a call, so that nothing in it can be folded.

    Both texts have the same lines.
    """
    lines = []
    depth = 0
    for line in filter(None, flatten(program, veiled).split("\n")):
        depth -= line.startswith("}")
        lines.append("  " * depth + line + "\n")
        depth += line.endswith("{")
    return "".join(lines)
