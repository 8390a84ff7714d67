"""What a topic needs: `Bench` builds and times programs, and a `Section` holds what was found."""

from .bench import CLANG, CLANG_CXX, GCC, ROOT, Bench, Command, Failure, Missing, Outcome
from .charts import Bars, Lines
from .section import Cell, Section, Table

__all__ = [
    "CLANG", "CLANG_CXX", "GCC", "ROOT", "Bars", "Bench", "Cell", "Command", "Failure", "Lines", "Missing", "Outcome",
    "Section", "Table",
]  # fmt: skip
