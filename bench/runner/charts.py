"""The two kinds of chart, as SVG. A chart's name is that of its file."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape

COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"]  # Okabe and Ito's, for the colour-blind
WIDTH, TOP, RIGHT = 720, 58, 690


def text(x: float, y: float, words: str, anchor: str = "start", extra: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"{extra}>{escape(words)}</text>'


def box(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.1f}" height="{height:.0f}" fill="{colour}"/>'


def line(points: Iterable[tuple[float, float]], colour: str, width: int = 1) -> str:
    places = " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
    return f'<polyline points="{places}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def ticks(highest: float) -> list[float]:
    """Round numbers from 0 to at least `highest`."""
    highest = highest or 1
    power = 10.0 ** math.floor(math.log10(highest / 8))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor * 8 >= highest)
    return [step * number for number in range(math.ceil(highest / step) + 1)]


def picture(title: str, names: Iterable[str], height: int, shapes: list[str]) -> str:
    head = [box(0, 0, WIDTH, height, "white"), text(12, 20, title, extra=' font-size="14" font-weight="bold"')]
    x = 12
    for name, colour in zip(names, COLOURS):
        head += [box(x, 32, 10, 10, colour), text(x + 14, 41, name)]
        x += 32 + 7 * len(name)
    size = f'width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([opening, *head, *shapes, "</svg>\n"])


@dataclass
class Bars:
    name: str
    title: str
    series: dict[str, dict[str, float]]  # for each colour, the value of each row that has one
    mark: float | None = None  # a value to draw a line at, such as 1 for ratios

    def svg(self) -> str:
        rows = list(dict.fromkeys(row for values in self.series.values() for row in values))
        scale = ticks(max([self.mark or 0, *(value for values in self.series.values() for value in values.values())]))
        left, pitch = 20 + 7 * max(map(len, rows)), 11 * len(self.series) + 8
        bottom = TOP + pitch * len(rows)

        def x_of(value: float) -> float:
            return left + (RIGHT - left) * value / scale[-1]

        shapes = []
        for tick in scale:
            shapes.append(line([(x_of(tick), TOP), (x_of(tick), bottom)], "#ddd"))
            shapes.append(text(x_of(tick), bottom + 14, f"{tick:g}", "middle"))
        for number, row in enumerate(rows):
            y = TOP + pitch * number
            shapes.append(text(left - 6, y + pitch / 2 + 4, row, "end"))
            for slot, (values, colour) in enumerate(zip(self.series.values(), COLOURS)):
                if row in values:
                    shapes.append(box(left, y + 4 + 11 * slot, x_of(values[row]) - left, 10, colour))
        if self.mark is not None:
            shapes.append(line([(x_of(self.mark), TOP), (x_of(self.mark), bottom)], "black"))
        return picture(self.title, self.series, bottom + 24, shapes)


@dataclass
class Lines:
    name: str
    title: str
    x_label: str
    series: dict[str, dict[int, float]]  # for each colour, the value at each x; the x values are evenly spaced

    def svg(self) -> str:
        places = sorted({x for values in self.series.values() for x in values})
        scale = ticks(max(y for values in self.series.values() for y in values.values()))
        left, bottom = 60, 300
        x_of = {x: left + (RIGHT - left) * (number + 0.5) / len(places) for number, x in enumerate(places)}

        def y_of(value: float) -> float:
            return bottom - (bottom - TOP) * value / scale[-1]

        shapes = [text(x_of[x], bottom + 16, f"{x:,}", "middle") for x in places]
        shapes.append(text((left + RIGHT) / 2, bottom + 34, self.x_label, "middle"))
        for tick in scale:
            shapes.append(line([(left, y_of(tick)), (RIGHT, y_of(tick))], "#ddd"))
            shapes.append(text(left - 6, y_of(tick) + 4, f"{tick:g}", "end"))
        for values, colour in zip(self.series.values(), COLOURS):
            points = [(x_of[x], y_of(y)) for x, y in sorted(values.items())]
            shapes += [line(points, colour, 2), *(box(x - 3, y - 3, 6, 6, colour) for x, y in points)]
        return picture(self.title, self.series, bottom + 44, shapes)
