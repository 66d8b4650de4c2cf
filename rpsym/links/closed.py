"""An equation between two formulas in the same quantities, which fails whatever usual properties those may have."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

from rpsym.links.means import atoms, is_mean
from rpsym.links.model import Models
from rpsym.terms import nodes as n
from rpsym.terms.declare import symbol
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import Call, Over
from rpsym.terms.traversal import map_children, walk

_INSTANCES = 5
_MOST_QUANTITIES = 10
_PROJECTOR = re.compile(r"(\\\w+\{)?(P|\\Pi)\}?(_|$)")
_PROPERTIES = ("symmetric", "diagonal", "orthonormal", "projector")


def is_apart(equation: n.Compare, fixed: frozenset[Term], models: Models) -> bool:
    left, right = (_quantities(side) for side in (equation.lhs, equation.rhs))
    if left != right or not 0 < len(left) <= _MOST_QUANTITIES or not _is_transparent(equation, fixed):
        return False
    tried = list(islice(models.defining(equation, fixed), _INSTANCES))
    if len(tried) < _INSTANCES or any(model.equal(equation) for model in tried):
        return False
    if holds_at_two_values(equation, fixed, models):
        return False
    return not any(_holds(equation, change, fixed, models) for change in _special_cases(sorted(left, key=str)))


def holds_at_two_values(equation: n.Compare, fixed: frozenset[Term], models: Models) -> bool:
    """Whether it holds once some number is an indicator or a sign."""

    def holds_at(x: Term, value: int) -> bool:
        return _holds(equation, {x: n.as_term(value)}, fixed, models)

    numbers = (x for x in walk(equation) if isinstance(x, n.Symbol | Call) and x.is_scalar and "integer" not in x.flags)
    return any(holds_at(x, 1) and (holds_at(x, 0) or holds_at(x, -1)) for x in islice(numbers, 2 * _MOST_QUANTITIES))


def holds_of_a_projector(equation: n.Compare, fixed: frozenset[Term], models: Models) -> bool:
    """Whether it holds once a matrix with a usual letter for a projector is one."""
    named = (x for x in walk(equation) if isinstance(x, n.Symbol | Call) and _PROJECTOR.match(x.name))
    flagged = (x for x in named if x.is_square and not (x.is_scalar or x.flags))
    changes = ({x: replace(x, flags=symbol("x", x.shape, ["projector"]).flags)} for x in flagged)
    return equation.op == "=" and any(_holds(equation, dict(change.items()), fixed, models) for change in changes)


def _quantities(side: Term) -> set[Term]:
    named = (x for x in walk(side) if isinstance(x, n.Symbol | Call) and set(x.free) <= set(side.free))
    return {x for x in named if "integer" not in x.flags}


def _is_transparent(equation: n.Compare, fixed: frozenset[Term]) -> bool:
    """A function may be linear, a weight may sum to 1, two terms may be orthogonal, and two variables independent."""
    parts = list(walk(equation))
    if any(isinstance(x, Call) and not x.is_member for x in parts) or any(map(_has_cross_terms, parts)):
        return False
    if any(isinstance(x, n.Expect | n.Variance | n.Minimum) or getattr(x, "name", "") == r"\pi" for x in parts):
        return False
    operators = [x for x in parts if isinstance(x, Over)]
    varying = {atom for x in operators for atom in atoms(x.body)} - fixed
    # A variable whose own mean is written down is not known to be centred.
    shown = len(varying) == 1 and any(x.body in varying for x in operators)
    return not operators or (shown and all(is_mean(x) and x.label == operators[0].label for x in operators))


def _has_cross_terms(part: n.Node) -> bool:
    if isinstance(part, n.Apply) and part.function == "norm":
        return any(isinstance(x, n.Add) and not x.is_scalar for x in walk(part.arg))
    return (
        isinstance(part, n.MatMul)
        and isinstance(part.left, n.Transpose)
        and isinstance(part.left.arg, n.Add)
        and (part.left.arg == part.right)
    )


def _special_cases(quantities: list[Term]) -> Iterator[dict[Term, Term]]:
    matrices = [x for x in quantities if isinstance(x, n.Symbol | Call) and 1 not in x.shape]
    for flag in _PROPERTIES:
        fitting = [x for x in matrices if x.is_square or flag == "orthonormal"]
        changes: dict[Term, Term] = {x: replace(x, flags=symbol("x", x.shape, [flag]).flags) for x in fitting}
        yield from ({x: new} for x, new in changes.items())
        yield changes
    vectors = [x for x in quantities if x.shape[1] == 1 != x.shape[0]]
    yield {x: replace(x, flags=x.flags | {"nonnegative"}) for x in vectors if isinstance(x, n.Symbol | Call)}
    for x in vectors:
        total = n.MatMul(n.Transpose(n.Ones(x.shape[0])), x)
        yield from ({x: x / n.Apply("norm", x)}, {x: x / total})
        yield {x: x - total / n.as_term(x.shape[0]) * n.Ones(x.shape[0])}
        yield from ({x: x - (y.T @ x) / (y.T @ y) * y} for y in vectors if y != x and y.shape == x.shape)
    scalars = [x for x in quantities if x.is_scalar]
    yield from ({x: 1 - y} for at, x in enumerate(scalars) for y in scalars[:at])


def _holds(equation: n.Compare, change: dict[Term, Term], fixed: frozenset[Term], models: Models) -> bool:
    def visit(part: Any) -> Any:
        if isinstance(part, n.Grad) and part.variable in change:
            return replace(part, at=visit(part.at))
        if not change.keys().isdisjoint(part.bound):
            return part
        return change.get(part, part) if isinstance(part, n.Symbol | Call) else map_children(part, visit)

    with suppress(InputError):
        return bool(models.is_identity(visit(equation), fixed))
    return False
