"""Rules for ranks."""

from rpsym.kernel.conditions import inner
from rpsym.kernel.inference import Inference, Premise, infer, need
from rpsym.terms.build import Eq, invertible, pd, pinv, rank, tr
from rpsym.terms.nodes import Symbol, Term, as_term


def bounds(a: Term) -> Inference:
    return infer([], rank(a) >= 0, rank(a) <= a.shape[0], rank(a) <= a.shape[1])


def as_trace(a: Term) -> Inference:
    """A pinv(A) projects on the range of A."""
    return infer([], Eq(rank(a), tr(a @ pinv(a))))


def of_gram(a: Term, weight: Term) -> Inference:
    return infer([pd(weight)], Eq(rank(a.T @ weight @ a), rank(a)))


def of_product(a: Term, b: Term) -> Inference:
    """The lower bound is Sylvester's."""
    both = rank(a @ b)
    return infer([], both <= rank(a), both <= rank(b), both >= rank(a) + rank(b) - a.shape[1])


def of_sum(a: Term, b: Term) -> Inference:
    return infer([], rank(a + b) <= rank(a) + rank(b))


def invertible_by_rank(a: Term) -> Inference:
    return infer([Eq(rank(a), a.shape[0])], invertible(a))


def of_nonzero(a: Term) -> Inference:
    return infer([inner(a, a) > 0], rank(a) >= 1)


def generic(left: Term, g: Symbol, right: Term, least: Term) -> Inference:
    """L G R almost surely has the lesser of the ranks of L and R, because some minor is a nonzero polynomial in G.

    That needs a law with a density, or a Haar matrix, whose range is that of a Gaussian one.
    """
    law = g.law
    need(law is not None and law.kind in ("gaussian", "haar"), "a discrete law can hit the zeros of a minor")
    need(g not in (*left.randoms, *right.randoms), "a factor that depends on the draw can cancel it")
    premises: list[Premise] = [as_term(least) <= rank(left), as_term(least) <= rank(right)]
    if law is not None:
        premises += [law.var > 0, *([] if law.cov is None else [pd(law.cov)])]
    return infer(premises, rank(left @ g @ right) >= least)
