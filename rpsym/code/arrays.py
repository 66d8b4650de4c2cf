"""Arrays whose axes have names, and what can be done to them entry by entry. No array has more than two axes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

from rpsym.code.expressions import ONE, ZERO, Code, code, listed
from rpsym.terms.nodes import Dim


class TooManyAxes(Exception):
    """An index has to run in a loop instead."""


@dataclass(frozen=True, eq=False)
class Axis:
    """`weight` is a guess at the length. An axis that runs over a range of integers has no `size`."""

    length: Code
    weight: float
    size: Dim | None = None


Axes = tuple[Axis, ...]


@dataclass(frozen=True, eq=False)
class Factor:
    axes: Axes

    def renamed(self, names: Mapping[Axis, Axis]) -> Self:
        return replace(self, axes=tuple(names.get(axis, axis) for axis in self.axes))


@dataclass(frozen=True, eq=False)
class Array(Factor):
    """With `divides` it stands for the reciprocals of its entries. With `picks` it is that basis vector."""

    code: Code
    is_symmetric: bool = False
    divides: bool = False
    picks: Code | None = None

    @property
    def plain(self) -> Array:
        return Array(self.axes, code("1 / {}", self.code), self.is_symmetric) if self.divides else self

    def along(self, axes: Axes) -> Code:
        """Its entries, laid out to be broadcast along these axes."""
        if len(self.axes) == 1:
            return code("{}[:, None]", self.code) if axes[1:] and self.axes[0] is axes[0] else self.code
        return self.code if not self.axes or self.axes == axes or self.is_symmetric else transposed(self.code)

    def filled(self, axes: Axes) -> Code:
        """Its entries, repeated along each of these axes that it lacks."""
        if len(self.axes) == len(axes):
            return self.along(axes)
        if self.axes:
            return code("np.broadcast_to({}, {})", self.along(axes), shape(axes))
        if self.code in (ZERO, ONE):
            return code("np.zeros({})" if self.code is ZERO else "np.ones({})", shape(axes))
        return code("np.full({}, {}, dtype=float)", shape(axes), self.code)

    def at(self, axis: Axis, place: Code) -> Array:
        slots = ", ".join("{1}" if each is axis else ":" for each in self.axes).removesuffix(", :")
        rest = tuple(each for each in self.axes if each is not axis)
        return Array(rest, code(f"{{0}}[{slots}]", self.code, place), divides=self.divides)


def scalar(value: Code) -> Array:
    return Array((), value)


def transposed(matrix: Code) -> Code:
    return matrix.parts[0] if matrix.form == "{}.T" else code("{}.T", matrix)


def shape(axes: Axes) -> Code:
    return axes[0].length if len(axes) == 1 else listed((axis.length for axis in axes), "()")


def axes_of(factors: Iterable[Factor]) -> Axes:
    """All their axes, in the order of the first that has the most."""
    return tuple(dict.fromkeys(axis for each in sorted(factors, key=lambda x: -len(x.axes)) for axis in each.axes))


def at_most_two(axes: Axes) -> Axes:
    if len(axes) > 2:
        raise TooManyAxes
    return axes


def entrywise(template: str, *arrays: Array) -> Array:
    axes = at_most_two(axes_of(arrays))
    is_symmetric = len(axes) == 2 and all(x.is_symmetric or not x.axes for x in arrays)
    return Array(axes, code(template, *(x.along(axes) for x in arrays)), is_symmetric)


def reduced(function: str, array: Array, over: Axes) -> Array:
    """`function` takes an array and an axis, as np.sum does. An axis that the array lacks is filled in first."""
    if not over:
        return array
    axes = at_most_two(tuple(dict.fromkeys((*array.axes, *over))))
    rest = tuple(axis for axis in axes if axis not in over)
    which = f", axis={axes.index(over[0])}" if rest else ""
    return Array(rest, code(f"{function}({{}}{which})", array.filled(axes)))


def multiplied(a: Array, b: Array) -> Array:
    """The product entry by entry."""
    if a.divides != b.divides:
        return entrywise("{} / {}", *((b, a) if a.divides else (a, b)))
    if len(a.axes) == len(b.axes) == 1 and a.axes != b.axes:
        found = Array(a.axes + b.axes, code("np.outer({}, {})", a.code, b.code), a.code is b.code)
    elif a.code is b.code and a.axes == b.axes:
        found = entrywise("{} ** 2", a)
    else:
        found = entrywise("{} * {}", a, b)
    return replace(found, divides=a.divides)
