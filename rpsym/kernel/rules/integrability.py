"""Rules that show an expectation to exist, which means that its body is absolutely integrable."""

from rpsym.kernel.conditions import inner
from rpsym.kernel.growth import Degrees, Dominated
from rpsym.kernel.inference import Inference, Premise, infer, need
from rpsym.kernel.normal.moments import highest_moment
from rpsym.terms.build import Eq, Loewner, exists, pd, psd, tr
from rpsym.terms.nodes import Expect, Symbol, Term

Over = tuple[Symbol, ...]


def _integrable(mean: Expect, premises: list[Premise]) -> Inference:
    return Inference(tuple(premises), (exists(mean),), (exists(mean),))


def by_moments(mean: Expect, degrees: Degrees) -> Inference:
    """The symbols are independent, so each needs only its own moment."""
    within = (x.law is not None and k <= highest_moment(x.law) for x, k in zip(mean.over, degrees, strict=True))
    need(all(within), "the law does not promise that moment")
    return _integrable(mean, [Dominated(mean.body, mean.over, degrees)])


def by_square(mean: Expect) -> Inference:
    return _integrable(mean, [exists(Expect(inner(mean.body, mean.body), mean.over))])


def tonelli(mean: Expect, first: Over) -> Inference:
    """A nonnegative body may be integrated one group of symbols at a time. With both signs, parts could cancel."""
    rest = tuple(x for x in mean.over if x not in first)
    return _integrable(mean, [mean.body >= 0, exists(Expect(Expect(mean.body, first), rest))])


def dominated_like(term: Term, other: Term, over: Over, degrees: Degrees) -> Inference:
    return infer([Eq(term, other), Dominated(other, over, degrees)], Dominated(term, over, degrees))


def dominated_by_square(term: Term, left: Term, right: Term, over: Over, degrees: Degrees) -> Inference:
    """For fixed definite L and R, tr(W'LWR) is the square of a norm of W."""
    need(not {*left.randoms, *right.randoms} & set(over), "a random weight can be arbitrarily small")
    square = Dominated(tr(term.T @ left @ term @ right), over, tuple(2 * k for k in degrees))
    return infer([pd(left), pd(right), square], Dominated(term, over, degrees))


def dominated_between(term: Term, low: Term, high: Term, over: Over, degrees: Degrees) -> Inference:
    order = [low <= term, term <= high] if term.is_scalar else [psd(term - low), Loewner(term, high)]
    return infer(
        [*order, Dominated(low, over, degrees), Dominated(high, over, degrees)], Dominated(term, over, degrees)
    )
