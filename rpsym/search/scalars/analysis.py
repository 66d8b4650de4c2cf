"""Facts about the exponentials, logarithms, expectations and minima that are written in a goal."""

import itertools
from collections.abc import Iterator, Sequence

from rpsym.kernel.conditions import variance_as_expectation
from rpsym.kernel.normal.pointwise import flatten
from rpsym.kernel.normal.scalars import ONE, ZERO
from rpsym.kernel.rules import calculus, expectation, functions, laws, order, structure
from rpsym.library import lemmas
from rpsym.records.document import Witness
from rpsym.search.notation.polynomials import factorised, powers_of
from rpsym.search.notation.words import flipped, product, summands, written_factors
from rpsym.search.scalars import sums
from rpsym.search.state import QUICK, SOLVER, Search, calls
from rpsym.terms import nodes as n
from rpsym.terms.build import det, diag, log, tr
from rpsym.terms.declare import rademacher
from rpsym.terms.nodes import Compare, Expect, Relation, Term
from rpsym.terms.probability import OfJointLaw
from rpsym.terms.traversal import constant, map_children, unfolded, walk

_MOST_CALLS = 5
_SIGN = rademacher("sign")  # Its moment generating function is cosh.


def outer_parts(search: Search, *nodes: n.Node) -> list[n.Node]:
    """The subterms that do not lie under a binder."""
    found: dict[n.Node, None] = {}
    stack = list(reversed(nodes))
    while stack:
        node = stack.pop()
        if node not in found:
            found[node] = None
            if not isinstance(node, n.Declared | Expect | n.Variance | OfJointLaw) and not node.bound:
                stack.extend(reversed(node.children))
            is_spelled_out = isinstance(node, n.Pow) or calls([node], "logdet")
            if is_spelled_out and isinstance(node, Term) and (meaning := search.theory.unfolded.get(node)) is not None:
                stack.append(meaning)
    return list(found)


def almost_never_zero(search: Search, goal: Compare) -> Iterator[Relation]:
    for factor, exponent in factorised(search.excess(goal))[1] if goal.randoms else ():
        if exponent > 0 and (term := search.reader.scalar(factor)).randoms:
            yield from search.conclude(laws.gaussian_polynomial_nonzero, term, effort=SOLVER)


def written_squares(search: Search, parts: Sequence[n.Node]) -> Iterator[Relation]:
    """The normal form multiplies out |x - y|^2 and (x - y)'A(x - y), and so hides that they are not negative."""
    for part in parts:
        if isinstance(part, n.Apply) and part.function == "norm" and len(search.theory.form(part.arg).terms) > 1:
            yield from search.conclude(order.quadratic_form, part.arg, n.Eye(part.arg.shape[0]), False)
        elif isinstance(part, n.Sum) and isinstance(part.body, n.Pow) and part.is_scalar:
            if constant(part.body.exponent) == 2:
                v = n.Entries(part.body.base, (part.index,))
                yield from search.conclude(order.quadratic_form, v, n.Eye(v.shape[0]), False)
        elif isinstance(part, n.MatMul) and part.is_scalar and len(search.value(part)) > 1:
            b, weight = search.halves(written_factors(part)[1]) or ((), None)
            if b and not written_factors(part)[0]:
                middle = n.Eye(b[0].shape[0]) if weight is None else weight
                yield from search.conclude(order.quadratic_form, product(b), middle, False, effort=SOLVER)


_TANGENTS = {"exp": lemmas.exp_tangent, "log": lemmas.log_tangent}


def _arguments(parts: Sequence[n.Node], function: str) -> list[Term]:
    found = dict.fromkeys(call.arg for call in calls(parts, function))
    return [x for x in found if x.free or n.Pi() not in walk(x)][:_MOST_CALLS]


def transcendental(search: Search, parts: list[n.Node]) -> Iterator[Relation]:
    """Tangents at 0 or 1 and at each other's arguments, which also give monotonicity."""
    for name, anchor in (("exp", 0), ("log", 1)):
        for x, at in itertools.permutations([*_arguments(parts, name), n.as_term(anchor)], 2):
            yield from search.conclude(_TANGENTS[name], x, at)
    determinants = _arguments(parts, "det")
    for a, b in itertools.permutations(determinants, 2):
        yield from search.conclude(order.determinant_order, a, b, effort=SOLVER) if a.shape == b.shape else []
    for a in determinants:
        for _, part in summands(a) if isinstance(unfolded(a), n.Add) else ():
            yield from search.conclude(order.determinant_order, part, a, effort=SOLVER)
    for a in determinants if calls(parts, "log") else ():
        for b in (n.Eye(a.shape[0]), *determinants):
            yield from search.conclude(order.log_determinant_tangent, a, b, effort=SOLVER) if a != b else []


def monotone(search: Search, parts: list[n.Node]) -> Iterator[Relation]:
    """exp(a) <= exp(b), wherever a <= b can be shown."""
    for a, b in itertools.permutations(_arguments(parts, "exp")[:3], 2):
        ordered = n.Apply("exp", a) <= n.Apply("exp", b)
        if search.shows(a <= b, SOLVER):
            known = [*search.conclude(lemmas.exp_tangent, b, a), *search.conclude(functions.exp_positive, a), a <= b]
            yield from [ordered] if search.theory.arithmetic(ordered, known, 600) else []


def closer_bounds(search: Search, goal: Compare, parts: list[n.Node]) -> Iterator[list[Relation]]:
    """Bounds of higher order, and the tangent at the point where the goal would be tight."""
    exps, logs = _arguments(parts, "exp"), _arguments(parts, "log")
    for x in (*exps, *(a - b for a, b in itertools.combinations(exps[:3], 2))):
        yield search.conclude(functions.exp_bounds, x)
    for x in (*logs, *(a / b for a, b in itertools.combinations(logs[:3], 2))):
        yield search.conclude(functions.log_bounds, x)
    for x in exps:
        yield from _for_powers(search, x)
        yield search.conclude(laws.signs_are_subgaussian, x * _SIGN, _SIGN) if len(exps) > 1 else []
    for x, y in itertools.product(exps, logs):
        yield search.conclude(lemmas.exp_tangent, x, log(y))
    for root in calls(parts, "sqrt")[:_MOST_CALLS] if logs else ():
        yield [fact for x in (root, 1 / root) for fact in search.conclude(lemmas.log_tangent, x, n.as_term(1))]
    for a in _arguments(parts, "det") if logs or exps else ():
        for at in (tr(a) / a.shape[0] * n.Eye(a.shape[0]), diag(diag(a))):
            if below := search.conclude(order.log_determinant_tangent, a, at, effort=SOLVER):
                yield below + [fact for x in exps for fact in search.conclude(lemmas.exp_tangent, x, log(det(a)))]
    excess = search.excess(goal)
    for g in excess.generators:
        powers = powers_of(excess, g)
        for call in calls([search.reader.generator(g)], "log") if set(powers) == {0, 1} and len(logs) == 1 else ():
            tight = n.Apply("exp", search.reader.scalar(-powers[0] * powers[1].inverse()))
            yield [
                fact
                for pair in ((tight, call.arg), (call.arg, tight))
                for fact in search.conclude(lemmas.log_tangent, *pair)
            ]


def by_merged_logarithms(search: Search, goal: Compare) -> Iterator[object]:
    """Take several logarithms as that of one product, and bound that by a tangent: at 1, or where the goal is tight."""
    excess = search.excess(goal)
    logs = {g: call for g in excess.generators for call in calls([search.reader.generator(g)], "log")}
    weights = {g: powers_of(excess, g).get(1, ZERO) for g in logs}
    for unit in weights.values() if logs and all(weights.values()) else ():
        counts = [(weight * unit.inverse()).constant for weight in weights.values()]
        if all(k is not None and k.denominator == 1 and abs(k) <= _MOST_CALLS for k in counts):
            sign = 1 if search.shows(search.reader.scalar(unit) > 0, SOLVER) else -1
            weight, whole = (
                sign * search.reader.scalar(unit),
                product([call.arg ** (sign * int(k or 0)) for call, k in zip(logs.values(), counts, strict=True)]),
            )
            rest = search.tidied(search.reader.scalar(excess) - weight * log(whole))
            for at in (n.as_term(1), n.Apply("exp", -rest / weight)):
                for tangent in search.conclude(lemmas.log_tangent, at, whole, effort=SOLVER):
                    plain = search.tidied(weight * (log(at) + 1 - at / whole) + rest) >= 0
                    yield search.apply(order.combination, goal, [(weight, tangent), (n.as_term(1), plain)])
            return


def _for_powers(search: Search, exponent: Term) -> Iterator[list[Relation]]:
    """A power is the exponential of a multiple of logarithms. Tangents there give Bernoulli's inequality and AM-GM."""
    logs = calls([search.reader.generator(g) for g in search.value(exponent).generators], "log")[:_MOST_CALLS]
    zero = n.as_term(0)
    at_logs = [(x, at) for at in logs for x in (exponent, zero)]
    at_exponent = [(x, exponent) for x in (*logs, zero)]
    for pairs in (at_logs, at_exponent) if logs else ():
        yield [fact for pair in pairs for fact in search.conclude(lemmas.exp_tangent, *pair)]


def summed_tangents(search: Search, goal: Compare, parts: list[n.Node]) -> Iterator[Relation]:
    """Jensen's inequality for a weighted sum is a weighted sum of tangents."""
    values = [search.excess(goal), *map(search.value, _arguments(parts, "log"))]
    for index, form, _, _ in (
        opened for value in values for opened in itertools.islice(sums.openings(search, value), 1)
    ):
        summand = flatten(search.algebra, form)
        terms = {g: search.reader.generator(g) for g in summand.generators}
        for g, call in terms.items():
            if not (isinstance(call, n.Apply) and call.function in _TANGENTS and index in call.indices):
                continue
            weight = search.reader.scalar(powers_of(summand, g).get(1, ONE))
            weight = weight if search.shows(weight >= 0, QUICK) else -weight
            points = _arguments([*terms.values(), *parts], call.function)
            points += [n.Sum(weight * call.arg, index) / n.Sum(weight, index)]
            points += [n.Sum(weight, index) / n.Sum(weight / call.arg, index)] if call.function == "log" else []
            for at in points:
                for pair in ((call.arg, at), (at, call.arg)) if at != call.arg else ():
                    for tangent in search.conclude(_TANGENTS[call.function], *pair, effort=SOLVER):
                        scaled = map_children(tangent, lambda side, weight=weight: weight * side)  # type: ignore[misc]
                        if search.shows(weight >= 0, QUICK) and search.theory.arithmetic(
                            scaled, [tangent, weight >= 0], 200
                        ):
                            yield from search.conclude(structure.summed, scaled, index)


def expectations(search: Search, parts: list[n.Node]) -> Iterator[Relation]:
    """Signs, and the inequalities of Cauchy-Schwarz and Jensen."""
    means = [variance_as_expectation(part) if isinstance(part, n.Variance) else part for part in parts]
    for mean in [mean for mean in means if isinstance(mean, Expect)][:_MOST_CALLS]:
        body, over = unfolded(mean.body), mean.over
        if mean.is_scalar:
            yield from search.conclude(expectation.pointwise, mean >= 0, over, effort=SOLVER)
            scalars, factors = written_factors(body)
            pairs = [(body, n.as_term(1))]
            if isinstance(body, n.Pow) and constant(body.exponent) in (4, 6, 8):
                pairs += [(body.base ** (body.exponent / 2), n.as_term(1))]
            pairs += [(product(scalars), product(factors))] if scalars else []
            pairs += [(flipped(factors[0]), product(factors[1:]))] if len(factors) > 1 and not scalars else []
            for a, b in pairs:
                yield from search.conclude(expectation.cauchy_schwarz, a, b, over, effort=SOLVER)
        match body:
            case n.Apply("exp" | "log" | "norm" | "abs" as function, arg):
                function = "norm" if function == "abs" else function
                yield from search.conclude(expectation.jensen, function, Expect(arg, over), effort=SOLVER)
                if function == "exp" and len(over) == 1:
                    yield from search.conclude(laws.signs_are_subgaussian, arg, *over)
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
            points += [
                x for x in goal.free if isinstance(x, n.Symbol) and x.shape == shape and "dimension" not in x.flags
            ]
            for point in points[:_MOST_CALLS]:
                yield from search.conclude(calculus.minimum_at_most, minimum, point, effort=SOLVER)


def witnesses(search: Search, minimum: n.Minimum) -> list[Term]:
    hints = [hint for hint in search.hints if isinstance(hint, Witness)]
    return [hint.value for hint in hints if hint.variable.name == minimum.variable.name]
