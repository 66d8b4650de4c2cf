"""Rules for conditional means, independence and a uniform index."""

from collections.abc import Sequence

from rpsym.kernel.conditions import conditions
from rpsym.kernel.inference import Inference, Premise, infer, need, unfold
from rpsym.kernel.syntax import conditional_integrand, degree, is_known
from rpsym.terms.build import Eq
from rpsym.terms.nodes import Add, Compare, Dim, Expect, Ordinal, Sum, Symbol, Term, as_term
from rpsym.terms.probability import Conditional, Covariance, Independent, mean_given
from rpsym.terms.substitution import spare, substitute
from rpsym.terms.traversal import spare_index


def linearity(mean: Conditional, value: Term) -> Inference:
    """What is known comes out of a conditional mean, if the means on both sides exist."""
    need(is_known(value, mean.given), "a factor that is taken out is not known")
    return unfold([Eq(mean.body, conditional_integrand(value, mean.given))], mean, value)


def pointwise(relation: Compare, given: tuple[Term, ...]) -> Inference:
    need(relation.op != "!=", "unequal values can have equal means")
    need(is_known(relation, given), "a side is not known from what is given")
    return infer(
        [Compare(relation.op, *(conditional_integrand(side, given) for side in (relation.lhs, relation.rhs)))], relation
    )


def _outer(mean: Expect | Conditional, fine: tuple[Term, ...]) -> tuple[Term, ...]:
    """What a mean is given, which has to be known from more."""
    coarse = mean.given if isinstance(mean, Conditional) else ()
    need(isinstance(mean, Conditional) or not mean.randoms, "the symbols that it holds fixed may not be given")
    need(all(is_known(each, fine) for each in coarse), "the outer mean is given more than the inner one")
    return coarse


def tower(mean: Expect | Conditional, fine: tuple[Term, ...]) -> Inference:
    """A mean is the mean of a mean that is given more."""
    value = mean_given(mean_given(mean.body, fine), _outer(mean, fine))
    return unfold([*conditions(mean), *(c for each in fine for c in conditions(each))], mean, value, *conditions(value))


def of_conditional(mean: Expect | Conditional, inner: Conditional) -> Inference:
    """The same, read backwards."""
    return unfold([Eq(mean.body, inner)], mean, mean_given(inner.body, _outer(mean, inner.given)))


def of_independent(mean: Conditional, fact: Independent) -> Inference:
    """What is independent of the body tells nothing of it."""
    ways = (fact.left, fact.right), (fact.right, fact.left)
    covered = (is_known(mean.body, a) and all(is_known(each, b) for each in mean.given) for a, b in ways)
    need(any(covered), "the body or what is given depends on something else")
    return unfold([fact], mean, Expect(mean.body, mean.body.randoms))


def functions_of_independent(claim: Independent, fact: Independent) -> Inference:
    ways = (fact.left, fact.right), (fact.right, fact.left)
    covered = (all(is_known(x, a) for x in claim.left) and all(is_known(x, b) for x in claim.right) for a, b in ways)
    need(any(covered), "a side depends on something else")
    return infer([fact], claim)


def separate(claim: Independent) -> Inference:
    """Distinct random symbols are independent."""
    left, right = ({x for term in side for x in term.randoms} for side in (claim.left, claim.right))
    need(left.isdisjoint(right), "the sides share a random symbol")
    return infer([], claim)


def unseen(mean: Conditional) -> Inference:
    """The symbols that what is given does not depend on can be integrated out first."""
    seen = {x for each in mean.given for x in each.randoms}
    inside = Expect(mean.body, tuple(x for x in mean.body.randoms if x not in seen))
    value = Conditional(inside, mean.given)
    return unfold([*conditions(mean)], mean, value, *conditions(value))


def _affine_in_gaussians(*terms: Term) -> list[Symbol]:
    symbols = list(dict.fromkeys(x for term in terms for x in term.randoms))
    need(all(x.law and x.law.kind == "gaussian" for x in symbols), "a symbol is not Gaussian")
    need(all(degree(term, symbols) in (0, 1) for term in terms), "a term is not affine")
    return symbols


def uncorrelated(claim: Independent) -> Inference:
    """Jointly Gaussian columns are independent if they are uncorrelated."""
    _affine_in_gaussians(*claim.left, *claim.right)
    pairs = (Covariance(a, b) for a in claim.left for b in claim.right)
    return infer([Eq(pair, as_term(0, pair.shape)) for pair in pairs], claim)


def regression(mean: Conditional, body: Term, gains: Sequence[Sequence[Term]]) -> Inference:
    """Each Gaussian column x is sum K y, over the given y, plus a rest. If that is uncorrelated with them, it is
    independent of them, and so can be drawn afresh. There is one row of gains K for each symbol of the body.
    """
    symbols = _affine_in_gaussians(*body.randoms, *mean.given)
    need(not any(gain.randoms for row in gains for gain in row), "a gain is random")
    copies: dict[Symbol, Symbol] = {}
    for x in symbols:
        copies[x] = spare(x, body, *mean.given, *copies.values())
    premises: list[Premise] = [*conditions(mean), Eq(mean.body, body)]
    changes = {}
    for x, row in zip(body.randoms, gains, strict=True):
        fitted = Add((as_term(0, x.shape), *(gain @ y for gain, y in zip(row, mean.given, strict=True))))
        premises += [Eq(Covariance(x - fitted, y), as_term(0, (x.shape[0], y.shape[0]))) for y in mean.given]
        changes[x] = fitted + substitute(x - fitted, copies)
    value = Expect(substitute(body, changes), tuple(copies.values()))
    return unfold(premises, mean, value, *conditions(value))


def uniform(mean: Expect, k: Symbol, size: Dim) -> Inference:
    """A mean over a uniform index is an average."""
    need(k in mean.over and k.law and k.is_uniform and k.law.var == as_term(size), "it is no such index of this mean")
    i = spare_index(size, mean.body)
    rest = Expect(substitute(mean.body, {k: Ordinal(i)}), tuple(x for x in mean.over if x != k))
    value = Sum(rest, i) / size
    return unfold([*conditions(mean)], mean, value, *conditions(rest))
