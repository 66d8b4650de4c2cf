"""Formulas as numbers, as NumPy functions and as SymPy expressions. Each loads its machinery when first called."""

import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from rpsym.script.derivation import derive
from rpsym.terms.build import as_relations
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Relation, as_term

if TYPE_CHECKING:
    from rpsym.code.function import NumpyFunction


def evaluate(x: object, values: Mapping[Any, Any] | None = None, digits: int = 50) -> Any:
    """The value of x as an mpmath number or matrix, right to `digits` digits.

    `values` maps symbols, indices and defined names to numbers, lists or arrays. Dimensions are read off their shapes.
    """
    from rpsym.numeric.user_values import value_at

    return value_at(x, values, digits)


def to_numpy(x: object, symbols: Iterable[object] = (), assuming: Iterable[Relation] = ()) -> "NumpyFunction":
    """x as a function of arrays in float64, with an argument for each of the symbols and its text in `.source`.

    Sizes are read off the arrays. Means, derivatives and extrema are first worked out by `derive`, `assuming` as there.
    """
    from rpsym.code.closed import closed, parameters_of
    from rpsym.code.function import NumpyFunction

    if isinstance(x, Relation):
        raise InputError(f"to_numpy() takes a formula, and {x} is a relation. Convert each side.")
    term, listed, hypotheses = as_term(x), parameters_of(symbols), as_relations(assuming)
    # A doubt about a closed form belongs to the caller's line, and an error says enough by itself.
    with warnings.catch_warnings(record=True, action="always") as doubts:
        term = closed(term, listed, lambda part: derive(part, hypotheses))
    function = NumpyFunction(term, tuple(listed.values()))
    for doubt in doubts:
        warnings.warn(doubt.message, stacklevel=2)
    return function


def to_sympy(x: object) -> Any:
    """A formula or comparison as a SymPy expression, in which entries count from 0."""
    from rpsym.terms import bridge

    return bridge.to_sympy(x)
