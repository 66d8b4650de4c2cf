"""Rules that hold for the expectation under any law."""

from collections.abc import Callable

from rpsym.kernel.conditions import inner
from rpsym.kernel.inference import Inference, Premise, infer, need, unfold
from rpsym.kernel.syntax import integrand
from rpsym.terms.build import Eq, exists, exp, log, norm
from rpsym.terms.nodes import Compare, Expect, Property, Relation, Symbol, Term

Over = tuple[Symbol, ...]
_CONVEX: dict[str, Callable[[Term], Term]] = {
    "exp": exp,
    "reciprocal": lambda x: 1 / x,
    "log": lambda x: -log(x),
    "norm": norm,
}


def linearity(mean: Expect, value: Term) -> Inference:
    """E(A Z B + W) = A E(Z) B + E(W) whenever the right side exists. The left side alone is not enough."""
    need(not set(value.randoms) & set(mean.over), "a factor that is pulled out depends on the draw")
    return unfold([Eq(value, value), Eq(mean.body, integrand(value, mean.over))], mean, value, exists(mean))


def pointwise(relation: Relation, over: Over) -> Inference:
    """Equations and orders, also strict ones, that hold almost surely pass to expectations."""
    need(not set(relation.randoms) & set(over), "a free symbol is not the one that is integrated")
    if isinstance(relation, Compare):
        need(relation.op != "!=", "unequal values can have equal means")
        return infer([Compare(relation.op, integrand(relation.lhs, over), integrand(relation.rhs, over))], relation)
    need(relation.fields[0] in ("psd", "pd"), "the property does not survive averaging")
    kind, arg = relation.fields
    return infer([Property(kind, integrand(arg, over))], relation)


def fubini(mean: Expect, first: Over) -> Inference:
    need(set(first) <= set(mean.over), "the symbols are not among those integrated")
    inside = Expect(mean.body, first)
    outside = Expect(inside, tuple(x for x in mean.over if x not in first))
    return unfold([exists(mean)], mean, outside, exists(inside), exists(outside))


def cauchy_schwarz(a: Term, b: Term, over: Over) -> Inference:
    mixed, first, second = (Expect(inner(x, y), over) for x, y in ((a, b), (a, a), (b, b)))
    return infer([], mixed**2 <= first * second)


def jensen(function: str, mean: Expect) -> Inference:
    """For the convex functions exp, 1/x on x > 0, -log and the norm."""
    convex = _CONVEX[function]
    domain: list[Premise] = [mean.body > 0] if function == "reciprocal" else []
    return infer(domain, convex(mean) <= Expect(convex(mean.body), mean.over))
