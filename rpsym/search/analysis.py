"""Facts about the exponentials, logarithms, expectations and minima that are written in a goal."""

import itertools
from collections.abc import Iterator

from rpsym.document import Witness
from rpsym.kernel.meaning import variance_as_expectation
from rpsym.kernel.rules import calculus, expectation, functions, order
from rpsym.search.state import SOLVER, Search, calls
from rpsym.search.words import flipped, product, written_factors
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Expect, Relation, Term
from rpsym.terms.traversal import unfolded

_MOST_CALLS = 5


def outer_parts(*nodes: n.Node) -> list[n.Node]:
    """The subterms that do not lie under a binder."""
    found: dict[n.Node, None] = {}
    stack = list(reversed(nodes))
    while stack:
        node = stack.pop()
        if node not in found:
            found[node] = None
            if not isinstance(node, n.Symbol | n.Sum | n.Entries | Expect | n.Variance | n.Grad | n.Minimum):
                stack.extend(reversed(node.children))
    return list(found)


def written_squares(search: Search, parts: list[n.Node]) -> Iterator[Relation]:
    """The normal form multiplies out |x - y|^2 and (x - y)'A(x - y), and so hides that they are not negative."""
    for part in parts:
        if isinstance(part, n.Apply) and part.function == "norm" and len(search.theory.form(part.arg).terms) > 1:
            yield from search.conclude(order.quadratic_form, part.arg, n.Eye(part.arg.shape[0]), False)
        elif isinstance(part, n.MatMul) and part.is_scalar and len(search.value(part)) > 1:
            b, weight = search.halves(written_factors(part)[1]) or ((), None)
            if b and not written_factors(part)[0]:
                middle = n.Eye(b[0].shape[0]) if weight is None else weight
                yield from search.conclude(order.quadratic_form, product(b), middle, False, effort=SOLVER)


def transcendental(search: Search, parts: list[n.Node], rich: bool) -> Iterator[Relation]:
    """Tangents at 0 or 1 and at each other's arguments, which also give monotonicity. If `rich`, closer bounds."""
    for name, tangent, bounds, anchor in (
        ("exp", functions.exp_tangent, functions.exp_bounds, 0),
        ("log", functions.log_tangent, functions.log_bounds, 1),
    ):
        arguments = list(dict.fromkeys(call.arg for call in calls(parts, name)))[:_MOST_CALLS]
        for x, at in itertools.permutations([*arguments, n.as_term(anchor)], 2):
            yield from search.conclude(tangent, x, at)
        for x in arguments if rich else ():
            yield from search.conclude(bounds, x)
    for a, b in itertools.permutations(calls(parts, "det")[:_MOST_CALLS], 2):
        if a.arg.shape == b.arg.shape:
            yield from search.conclude(order.determinant_order, a.arg, b.arg, effort=SOLVER)


def expectations(search: Search, parts: list[n.Node]) -> Iterator[Relation]:
    """Signs, and the inequalities of Cauchy-Schwarz and Jensen."""
    means = [variance_as_expectation(part) if isinstance(part, n.Variance) else part for part in parts]
    for mean in [mean for mean in means if isinstance(mean, Expect)][:_MOST_CALLS]:
        body, over = unfolded(mean.body), mean.over
        if mean.is_scalar:
            yield from search.conclude(expectation.pointwise, mean >= 0, over, effort=SOLVER)
            scalars, factors = written_factors(body)
            pairs = [(body, n.as_term(1))]
            pairs += [(product(scalars), product(factors))] if scalars else []
            pairs += [(flipped(factors[0]), product(factors[1:]))] if len(factors) > 1 and not scalars else []
            for a, b in pairs:
                yield from search.conclude(expectation.cauchy_schwarz, a, b, over, effort=SOLVER)
        match body:
            case n.Apply("exp" | "log" | "norm" | "abs" as function, arg):
                function = "norm" if function == "abs" else function
                yield from search.conclude(expectation.jensen, function, Expect(arg, over), effort=SOLVER)
            case n.Div(_, arg) | n.Apply("inv", arg) if mean.is_scalar:
                yield from search.conclude(expectation.jensen, "reciprocal", Expect(arg, over), effort=SOLVER)
            case n.Pow(n.Apply("norm", arg)):
                centred = arg - Expect(arg, over)
                spread = Expect(n.Apply("norm", centred) ** 2, over) >= 0
                yield from search.conclude(expectation.pointwise, spread, over, effort=SOLVER)


def minima(search: Search, goal: Relation, parts: list[n.Node]) -> Iterator[Relation]:
    """A minimum is at most the value at a hinted point, at zero, or at any symbol of the right shape."""
    for minimum in parts:
        if isinstance(minimum, n.Minimum) and not minimum.arg:
            shape = minimum.variable.shape
            points: list[Term] = [*witnesses(search, minimum), n.as_term(0, shape)]
            points += [x for x in goal.free if isinstance(x, n.Symbol) and x.shape == shape and "dimension" not in x.flags]
            for point in points[:_MOST_CALLS]:
                yield from search.conclude(calculus.minimum_at_most, minimum, point, effort=SOLVER)


def witnesses(search: Search, minimum: n.Minimum) -> list[Term]:
    hints = [hint for hint in search.hints if isinstance(hint, Witness)]
    return [hint.value for hint in hints if hint.variable.name == minimum.variable.name]
