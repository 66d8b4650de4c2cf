"""The value of a formula at values that the user gives."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import mpmath

from rpsym.numeric.admission import admitted, check_laws
from rpsym.numeric.arithmetic import kinds, matrices, scalars
from rpsym.numeric.arithmetic.intervals import precision_of
from rpsym.numeric.arithmetic.limits import Exhausted, NoValue, Undecided, Undefined, Work
from rpsym.numeric.arithmetic.matrices import Matrix
from rpsym.numeric.arithmetic.spaces import size_at
from rpsym.numeric.evaluate.evaluator import Evaluator
from rpsym.numeric.evaluate.scope import Run
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.functions import Function
from rpsym.terms.numbers import binary, exact
from rpsym.terms.sizes import dimensions
from rpsym.terms.traversal import walk

MAX_DIGITS = 10_000
MAX_WORK = 1e8


def value_at(x: object, values: Mapping[Any, Any] | None, digits: int) -> Any:
    """`rpsym.evaluate`. The precision is raised until the enclosure of every entry is narrow enough."""
    if isinstance(x, n.Relation):
        raise InputError(f"evaluate() takes a formula, and {x} is a relation. Evaluate each side.")
    if not isinstance(values, Mapping | None):
        raise InputError("evaluate() takes the values as a dictionary, as in evaluate(x, {beta: [1, 2]}).")
    if not isinstance(digits, numbers.Integral) or not 1 <= int(digits) <= MAX_DIGITS:
        raise InputError(f"digits must be an integer from 1 to {MAX_DIGITS}, not {digits!r}.")
    term, given, bits = n.as_term(x), _given(values or {}), math.ceil(digits * math.log2(10)) + 4
    _check_complete(term, given)
    check_laws(term, given)
    work, trouble = Work(MAX_WORK), NoValue()
    for spare in (100, 2 * bits + 200, 2 * bits + 2000):
        with precision_of(bits + spare):
            try:
                run = Run(work, shuffled=False)
                value = Evaluator(run, given).value(term)
                if run.rough:
                    raise Exhausted("a minimum in it can be found only roughly")
                if any(isinstance(part, n.Law) and part.kind == "iid" for part in walk(term)):
                    _check_same_for_every_law(term, given, work, value)
                return _converted(value, term.is_scalar, bits)
            except NoValue as error:
                trouble = error
                if isinstance(error, Undefined | Exhausted):
                    break
    culprit = term if trouble.term is None else trouble.term
    if isinstance(trouble, Undefined):
        raise InputError(f"{culprit!s:.200} does not exist at these values: {trouble}.")
    raise InputError(f"{culprit!s:.200} cannot be evaluated: {trouble}. Try a closed form from derive() instead.")


def _check_same_for_every_law(term: n.Term, given: dict[Any, Matrix], work: Work, value: Matrix) -> None:
    for variant in (1, 2, 3):
        for gap in matrices.flat(
            matrices.subtract(Evaluator(Run(work, variant, shuffled=False), given).value(term), value)
        ):
            if len(set(scalars.enclosed(gap).signs())) == 1 and scalars.sign(gap):
                raise InputError(f"the value of {term!s:.200} depends on which law an iid symbol has. Name the law.")


def _check_complete(term: n.Term, given: dict[Any, Matrix]) -> None:
    def needed(node: n.Node) -> set[n.Node]:
        if node in given or not node.free:
            return set()
        inside = {x for child in node.children for x in needed(child)} | {node}
        return inside.intersection(node.free)

    if unknowns := [str(x) for x in term.free if isinstance(x, Function)]:
        raise InputError(
            f"evaluate() has no value for {unknowns[0]}, which has no definition. Put a symbol in its place."
        )
    # What occurs only inside a name that has been given a value needs none.
    missing = needed(term) if any(isinstance(key, n.Defined) for key in given) else set(term.free) - set(given)
    if names := [str(x) for x in term.free if x in missing]:
        raise InputError(f"evaluate() has no value for {', '.join(names)}. Add it to the dictionary.")


def _given(values: Mapping[Any, Any]) -> dict[Any, Matrix]:
    given: dict[Any, Matrix] = {}
    for key, value in values.items():
        key = n.as_term(key) if type(key).__module__.startswith(("sympy.", "rpsym.terms.bridge")) else key
        if not isinstance(key, n.Symbol | n.Index | n.Defined):
            raise InputError(f"the keys of the values are declared symbols, and {key!r} is not one.")
        given[key] = _matrix(key, value)
    for key in (key for key in given if isinstance(key, n.Symbol) and "dimension" in key.flags):
        _check_shape(key, given)
        admitted(key, given[key])
    shaped = [key for key in given if not isinstance(key, n.Index)]
    _read_dimensions(shaped, given)
    for key in shaped:
        _check_shape(key, given)
        if isinstance(key, n.Symbol):
            given[key] = admitted(key, given[key])
    for key, a in given.items():
        if isinstance(key, n.Index):
            last = math.inf if _unknown(key.dim, given) else size_at(key.dim, given)
            if (len(a), len(a[0])) != (1, 1) or not isinstance(a[0][0], int) or not 1 <= a[0][0] <= last:
                raise InputError(f"the index {key} takes an integer from 1 to {key.dim}.")
    return given


def _unknown(size: n.Dim, given: dict[Any, Matrix]) -> list[n.Symbol]:
    return [x for x in dimensions(size) if x not in given]


def _sides(key: n.Term, given: dict[Any, Matrix]) -> list[tuple[n.Dim, int]]:
    return list(zip(key.shape, (len(given[key]), len(given[key][0])), strict=True))


def _read_dimensions(keys: list[n.Term], given: dict[Any, Matrix]) -> None:
    """Add each dimension that is the last unknown in some side. If no value fits, the shapes will be refused."""
    sides = sorted(
        (each for key in keys for each in _sides(key, given)), key=lambda each: n.as_term(each[0]).node_count
    )
    while found := next(((side, size) for side, size in sides if len(_unknown(side, given)) == 1), None):
        side, size = found
        (x,) = _unknown(side, given)
        given[x] = next([[k]] for k in range(1, size + 1) if size_at(side, given | {x: [[k]]}) >= size)


def _check_shape(key: n.Term, given: dict[Any, Matrix]) -> None:
    a = given[key]
    for side, size in _sides(key, given):
        if not _unknown(side, given) and (wanted := size_at(side, given)) != size:
            known = "" if isinstance(side, int) else f" with {side} = {wanted}"
            raise InputError(f"{n.described(key)}{known} cannot take a value that is {len(a)} x {len(a[0])}.")


def _matrix(key: n.Symbol | n.Index | n.Defined, value: Any) -> Matrix:
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, list | tuple | range):
        return [[_number(key, value)]]
    rows: list[Any] = [row.tolist() if hasattr(row, "tolist") else row for row in value]
    if not any(isinstance(row, list | tuple) for row in rows):
        rows = [rows] if isinstance(key, n.Term) and key.shape[0] == 1 else matrices.column(rows)
    if not rows or not all(isinstance(row, list | tuple) and len(row) == len(rows[0]) > 0 for row in rows):
        raise InputError(f"the value of {key} must have rows of one length, and at least one entry.")
    return [[_number(key, x) for x in row] for row in rows]


def _number(key: object, x: Any) -> scalars.Rational:
    if hasattr(x, "_mpf_") and not isinstance(x, numbers.Rational) and math.isfinite(x):
        number: Fraction | None = binary(x)
    else:
        try:
            number = exact(x)
        except InputError:
            # A float that is no short number was computed, not typed, and means itself.
            number = binary(x) if hasattr(x, "as_integer_ratio") and math.isfinite(x) else None
    if number is None:
        raise InputError(f"{x!r:.60} in the value of {key} is not a finite real number.")
    return number.numerator if number.denominator == 1 else number


def _converted(value: Matrix, scalar: bool, bits: int) -> Any:
    def number(x: kinds.Scalar) -> Any:
        x = scalars.enclosed(x)
        if x.accurate_to(bits):
            return mpmath.mp.make_mpf(mpmath.libmp.mpf_pos(x.middle(), bits, "n"))
        if x.accurate_to(3 * bits, 1) and len(set(x.signs())) > 1:
            return mpmath.mpf(0)
        raise Undecided("too many digits cancel")

    return number(value[0][0]) if scalar else mpmath.matrix(matrices.mapped(number, value))
