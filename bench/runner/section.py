"""What a topic found, as prose, tables and charts."""

import math
from dataclasses import dataclass, field

from .charts import Bars, Lines

Cell = str | int | float | None  # a float is shown to three figures, and None as a dash


def shown(cell: Cell) -> str:
    if isinstance(cell, float):
        places = 2 - math.floor(math.log10(max(abs(cell), 0.1)))
        return f"{cell:,.{max(0, places)}f}"
    return f"{cell:,}" if isinstance(cell, int) else "–" if cell is None else cell


@dataclass
class Table:
    headings: list[str]
    rows: list[list[Cell]] = field(default_factory=list)

    def add(self, *cells: Cell) -> None:
        self.rows.append(list(cells))

    def markdown(self) -> str:
        columns = []
        for number, heading in enumerate(self.headings):
            cells = [row[number] for row in self.rows]
            width = max(3, *(len(shown(cell)) for cell in [heading, *cells]))
            is_text = all(isinstance(cell, str) for cell in cells)
            rule = "-" * width if is_text else "-" * (width - 1) + ":"
            pad = str.ljust if is_text else str.rjust
            columns.append([pad(shown(cell), width) for cell in [heading, rule, *cells]])
        return "\n".join(f"| {' | '.join(line)} |" for line in zip(*columns))


@dataclass
class Section:
    title: str
    parts: list[str | Table | Bars | Lines]  # a string is a paragraph of Markdown; the first gives the method

    def tables(self) -> list[Table]:
        return [part for part in self.parts if isinstance(part, Table)]
