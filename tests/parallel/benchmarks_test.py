"""The wire router against a plain model of its algorithm, and the checksums of the scheduler's workloads."""

import random
import unittest
from collections import Counter

from harness import ROOT, ScratchTest

WIDTH, HEIGHT = 23, 17


def mix(x):
    x = (x ^ x >> 16) * 0x85EBCA6B % 2**32
    x = (x ^ x >> 13) * 0xC2B2AE35 % 2**32
    return x ^ x >> 16


def cells_along(corners):
    cells = [corners[0]]
    for corner in corners[1:]:
        while cells[-1] != corner:
            cells.append(tuple(at + (to > at) - (to < at) for at, to in zip(cells[-1], corner)))
    return cells


def routes_of(x1, y1, x2, y2):
    if x1 == x2 or y1 == y2:
        return [cells_along([(x1, y1), (x2, y2)])]
    xs, ys = ([*range(a, b, 1 if b > a else -1)][1:] for a, b in ((x1, x2), (y1, y2)))
    bends = [[(x, y1), (x, y2)] for x in [x2, *xs[::-1]]] + [[(x1, y), (x2, y)] for y in [y2, *ys[::-1]]]
    for y in ys:
        for x in xs:
            bends += [[(x, y1), (x, y), (x2, y)], [(x1, y), (x, y), (x, y2)]]
    return [cells_along([(x1, y1), *corners, (x2, y2)]) for corners in bends]


def route(wires, iterations, batch):
    routes = [routes_of(*wire) for wire in wires]
    chosen = [options[0] for options in routes]
    for iteration in range(iterations):
        for low in range(0, len(wires), batch):
            grid = Counter(cell for cells in chosen[:low] + chosen[low + batch :] for cell in cells)
            for index in range(low, min(low + batch, len(wires))):
                hashed = mix((mix(iteration + 1) + index) % 2**32)
                if hashed % 2**31 % 1000 < 100:
                    chosen[index] = routes[index][mix((hashed + 0x9E3779B9) % 2**32) % 2**31 % len(routes[index])]
                else:
                    options = [chosen[index], *routes[index]]
                    chosen[index] = min(options, key=lambda cells: sum((grid[cell] + 1) ** 2 for cell in cells))
    return chosen


class RouterTest(ScratchTest):
    def setUp(self):
        super().setUp()
        self.c0n(str(ROOT / "bench/wire_route.c0n"), "-o", "route")
        chance = random.Random(1)
        self.wires = [[chance.randrange(side) for side in (WIDTH, HEIGHT) * 2] for _ in range(30)]
        self.wires += [[3, 3, 3, 3], [0, 5, 22, 5], [4, 16, 4, 0], [1, 1, 2, 2]]
        self.board = f"{WIDTH} {HEIGHT}\n{len(self.wires)}\n" + "".join("%d %d %d %d\n" % (*w,) for w in self.wires)

    def run_on(self, board, *flags):
        self.write("board.txt", board)
        return self.attempt("./route", "-f", "board.txt", *flags)

    def test_routes_and_files(self):
        for mode, batch, threads in (("W", 1, 1), ("W", 1, 4), ("A", 8, 1), ("A", 8, 3)):
            done = self.run_on(self.board, *f"-m {mode} -b {batch} -n {threads} -i 3 -o . -g grid.png".split())
            chosen = route(self.wires, 3, batch)
            grid = Counter(cell for cells in chosen for cell in cells)
            cost = sum(count**2 for count in grid.values())
            self.assertEqual(done.stdout, f"Max occupancy: {max(grid.values())}\nTotal cost: {cost}\n")
            rows = [" ".join(str(grid[x, y]) for x in range(WIDTH)) for y in range(HEIGHT)]
            self.assertEqual(self.read("occ_output.txt").decode().splitlines(), [f"{WIDTH} {HEIGHT}", *rows])
            lines = [[*map(int, line.split())] for line in self.read("wire_output.txt").splitlines()]
            self.assertEqual(lines[:2], [[WIDTH, HEIGHT], [len(self.wires)]])
            self.assertEqual([cells_along([*zip(line[::2], line[1::2])]) for line in lines[2:]], chosen)
            self.assertEqual(self.read("grid.png")[:4], b"\x89PNG")

    def test_a_board_as_an_editor_saved_it(self):
        saved = "\ufeff" + self.board.replace(" ", " \t").replace("\n", " \r\n\r\n").rstrip()
        self.assertEqual(self.run_on(saved).stdout, self.run_on(self.board).stdout)

    def test_malformed_boards(self):
        for board, message in (
            ("", "board.txt:1: the board ends where the width should be"),
            ("4 4\n2\n0 0 1 1\n", "board.txt:3: the board ends where a wire's x1 should be"),
            ("4 4\n1\n0 0 1 4\n", "board.txt:3: a wire's y2 must be a whole number from 0 to 3, not '4'"),
            ("4 4\none\n", "board.txt:2: the number of wires must be a whole number"),
            ("4 4\n1\n0 0 1 1\n2 2 3 3\n", "board.txt:4: there are more wires than the board announces"),
            ("4 4\n0\n".encode("utf-16"), "board.txt:1: this looks like UTF-16"),
        ):
            done = self.run_on(board)
            self.assertIn(message, done.stderr)
            self.assertEqual((done.stdout, done.returncode), ("", 1))

    def test_bad_flags(self):
        for flags in ("-n 0", "-p 2", "-p x", "-m B", "-b 0", "-i", "extra"):
            done = self.run_on(self.board, *flags.split())
            self.assertEqual((done.stderr[:6], done.returncode), ("usage:", 2), flags)


class PeersTest(ScratchTest):
    def test_checksums(self):
        checksums = {"launch": 1461425152, "fib": 9227465, "knapsack": 214355, "regions1": 1566879345,
                     "triangle": -133020350, "sum": -619503644, "map": 967345516, "tasks": -2060129277}  # fmt: skip
        self.c0n(str(ROOT / "bench/peers.c0n"), "-o", "peers")
        lines = [line.split() for line in self.output("./peers", "2", "0", *checksums).splitlines()]
        self.assertEqual({line[0]: int(line[3]) for line in lines}, checksums)


if __name__ == "__main__":
    unittest.main()
