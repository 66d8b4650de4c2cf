"""Whether the arguments of a call fit their declarations. NumPy would broadcast many a wrong shape without a word.

Only flags that take no longer to check than to read the array are checked.
"""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from rpsym.code.parameters import Parameter, Parameters, is_whole, sides
from rpsym.terms import nodes as n
from rpsym.terms import sizes
from rpsym.terms.errors import InputError

Values = dict[Parameter, Any]
# Relative to the largest entry.
_ROUNDING = 1e-8


class Admission:
    """`names` are those of the arguments in Python. The `integers` count or index something."""

    def __init__(self, parameters: Parameters, names: Sequence[str], integers: frozenset[n.Node]) -> None:
        self._parameters, self._names = parameters, names
        self._keywords = {x.name: x for x in parameters.listed} | dict(zip(names, parameters.listed, strict=True))
        self.integers = integers.union(x for _, _, side in parameters.axes for x in sizes.dimensions(side))

    def arrays(self, positional: Sequence[object], named: Mapping[str, object]) -> Values:
        """Each argument in float64, in the order of the list."""
        listed, usage = self._parameters.listed, f"This function takes ({', '.join(self._names)})."
        if len(positional) > len(listed):
            raise InputError(f"there are {len(positional)} arguments, which is too many. {usage}")
        given = dict(zip(listed, positional, strict=False))
        for name, value in named.items():
            if name not in self._keywords or self._keywords[name] in given:
                trouble = "is given twice" if name in self._keywords else "is not an argument"
                raise InputError(f"{name} {trouble}. {usage}")
            given[self._keywords[name]] = value
        if missing := [str(x) for x in listed if x not in given]:
            raise InputError(f"no value is given for {', '.join(missing)}. {usage}")
        return {x: self._flagged(x, _shaped(x, _real(x, given[x]))) for x in listed}

    def _flagged(self, x: Parameter, a: Any) -> Any:
        flags = x.flags if isinstance(x, n.Symbol) else frozenset()
        is_position = isinstance(x, n.Index) or x.is_uniform
        # A curve may pass between the values of a size that counts nothing, and may start at 0.
        if is_whole(x) and (x in self.integers or "dimension" not in flags) and np.any(a != np.round(a)):
            raise InputError(f"{x} takes integers, and {a[a != np.round(a)].flat[0]} is none.")
        if (is_position or (x in self.integers and "dimension" in flags)) and np.any(a < 1):
            raise InputError(f"{x} is at least 1, so it cannot be {a.min():g}.")
        if "nonnegative" in flags and np.any(a < 0):
            raise InputError(
                f"{x} is declared {'positive' if 'positive' in flags else 'nonnegative'}, not {a.min():g}."
            )
        if "symmetric" in flags and sides(x) and a.shape == a.shape[::-1]:
            flag, image = ("diagonal", np.diag(np.diag(a))) if "diagonal" in flags else ("symmetric", a.T)
            if np.abs(a - image).max() > _ROUNDING * np.abs(a).max():
                raise InputError(f"{x} is declared {flag}, but its value is not.")
        return a

    def grid(self, arrays: list[Any], varied: list[Parameter]) -> tuple[int, ...]:
        """The shape of the points at which arrays for scalars ask for a value."""
        try:
            return np.broadcast_shapes(*(a.shape for a in arrays))
        except ValueError:
            shapes = " and ".join(f"{x} of shape {a.shape}" for x, a in zip(varied, arrays, strict=True))
            raise InputError(f"the arrays for {shapes} do not broadcast. For a grid, use np.meshgrid().") from None

    def check_sizes(self, values: Values) -> None:
        found: dict[n.Dim, int] = {
            x: int(a) for x, a in values.items() if isinstance(x, n.Symbol) and x in self.integers
        }
        sources: dict[n.Dim, Parameter] = {}

        def size(dim: n.Dim) -> int | None:
            if isinstance(dim, int) or dim in found:
                return dim if isinstance(dim, int) else found[dim]
            if not all(x in found for x in sizes.dimensions(dim)):
                return None
            return sum(k * math.prod(map(found.__getitem__, key)) for key, k in (sizes.polynomial(dim) or {}).items())

        for dimension, x, axis, rest, factor in self._parameters.readings:
            found[dimension] = max(1, (values[x].shape[axis] - (size(rest) or 0)) // (size(factor) or 1))
            sources[dimension] = x
        for x, axis, side in self._parameters.axes:
            if (wanted := size(side)) is None:
                found[side], sources[side] = values[x].shape[axis], x
            elif wanted != values[x].shape[axis]:
                known = [each for each in dict.fromkeys((*sizes.dimensions(side), side)) if each in found]
                reasons = (f"{y} = {found[y]}" + (f" from {sources[y]}" if y in sources else "") for y in known)
                why = f", with {' and '.join(reasons)}" if known else ""
                raise InputError(f"{_declared(x)}{why}, so it cannot take an array of shape {values[x].shape}.")
        for x, a in values.items():
            last = x.dim if isinstance(x, n.Index) else sizes.as_dim(x.law.var) if x.law and x.is_uniform else None
            if last is not None and np.any(a > (size(last) or math.inf)):
                raise InputError(f"the index {x} runs from 1 to {size(last)}, so it cannot be {a.max():g}.")


def _declared(x: Parameter) -> str:
    return f"{x} is {' x '.join(map(str, sides(x)))}" if sides(x)[1:] else f"{x} has length {sides(x)[0]}"


def _real(x: Parameter, value: object) -> Any:
    if isinstance(value, n.Node):
        raise InputError(f"{x} takes numbers, and {value!s:.60} is a formula.")
    try:
        a = np.asarray(value)
    except ValueError:
        raise InputError(f"the value of {x} must have rows of one length.") from None
    if a.dtype.kind not in "biuf" and not all(isinstance(each, numbers.Real | Decimal) for each in a.flat):
        kind = type(value).__name__
        raise InputError(f"the value of {x} must be real numbers in a dense array, which this {kind} is not.")
    return a.astype(float, copy=False)


def _shaped(x: Parameter, a: Any) -> Any:
    """A vector may come with its axis of length 1."""
    if isinstance(x, n.Symbol) and len(sides(x)) == 1 and a.ndim == 2 and a.shape[x.shape.index(1)] == 1:
        a = a.ravel()
    if sides(x) and (a.ndim != len(sides(x)) or not a.size):
        given = f"an array of shape {a.shape}" if a.ndim else "a number"
        raise InputError(f"{_declared(x)}, so it cannot take {given}.")
    return a
