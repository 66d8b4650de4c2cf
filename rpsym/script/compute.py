"""Formulas as numbers and as SymPy expressions. Each loads its machinery when first called."""

from collections.abc import Mapping
from typing import Any


def evaluate(x: object, values: Mapping[Any, Any] | None = None, digits: int = 50) -> Any:
    """The value of x as an mpmath number or matrix, right to `digits` digits.

    `values` maps symbols, indices and defined names to numbers, lists or arrays. Dimensions are read off their shapes.
    """
    from rpsym.numeric.user_values import value_at

    return value_at(x, values, digits)


def to_sympy(x: object) -> Any:
    """A formula or comparison as a SymPy expression, in which entries count from 0."""
    from rpsym.terms import bridge

    return bridge.to_sympy(x)
