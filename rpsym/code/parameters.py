"""The arguments of a generated function, and the sizes that can be read off them."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from rpsym.code.expressions import Code, Variable, code
from rpsym.terms import nodes as n
from rpsym.terms import sizes

Parameter = n.Symbol | n.Index
# Guesses at lengths, which choose the order of a product but never its value.
_USUAL, _OF_ROWS, _OF_SAMPLES = 100, 1_000, 10_000


def variable(x: Parameter) -> Variable:
    return Variable(x.name, x, is_plain=is_whole(x))


def is_whole(x: Parameter) -> bool:
    return isinstance(x, n.Index) or x.is_whole


def sides(x: Parameter) -> tuple[n.Dim, ...]:
    """The sizes of its axes as an array."""
    return () if isinstance(x, n.Index) else tuple(side for side in x.shape if side != 1)


class Reading(NamedTuple):
    """A dimension is (the length of an argument's axis - rest) / factor."""

    dimension: n.Symbol
    argument: Parameter
    axis: int
    rest: n.Dim
    factor: n.Dim


class Parameters:
    def __init__(self, listed: tuple[Parameter, ...]) -> None:
        self.listed = listed
        self.axes = [(x, axis, side) for x in listed for axis, side in enumerate(sides(x))]
        self.known = {x for x in listed if isinstance(x, n.Symbol) and "dimension" in x.flags}
        self.readings: list[Reading] = []
        while reading := min(self._readings(), key=lambda x: (x.rest, x.factor) != (0, 1), default=None):
            self.readings.append(reading)
            self.known.add(reading.dimension)

    def _readings(self) -> Iterator[Reading]:
        for argument, axis, side in self.axes:
            unknown = [x for x in sizes.dimensions(side) if x not in self.known]
            counts = sizes.polynomial(n.as_term(side)) or {}
            if len(unknown) == 1 and all(key.count(unknown[0]) < 2 for key in counts):
                parts: list[list[n.Dim]] = [[], []]
                for key, count in counts.items():
                    others = (x for x in key if x != unknown[0])
                    parts[unknown[0] in key].append(math.prod(others, start=n.as_term(count)))
                yield Reading(unknown[0], argument, axis, *(sizes.total(*each) for each in parts))

    def side(self, size: n.Dim) -> Code | None:
        """A size as the length of an argument, if its dimensions are not all known."""
        if not self.known.issuperset(sizes.dimensions(size)):
            for argument, axis, side in self.axes:
                if side == size:
                    return length(argument, axis)
        return None

    def weight(self, size: n.Dim | None) -> float:
        """Data has more rows than columns, and n counts the observations."""
        if size is None or isinstance(size, int):
            return size or _OF_ROWS
        tall = {sides(x)[0] for x in self.listed if len(set(sides(x))) == 2}
        return sum(
            count * math.prod(_OF_SAMPLES if x.name in ("n", "N") else _OF_ROWS if x in tall else _USUAL for x in key)
            for key, count in (sizes.polynomial(size) or {}).items()
        )


def length(argument: Parameter, axis: int) -> Code:
    return code("{}.shape[1]" if axis else "len({})", code(variable(argument)))
