"""Signs that draws too rare to be sampled could change an expectation.

The values of an integrand need not show it: a sample of x + exp(10 x - 50) looks like one of x, and a sample of
1 / (x - 6) ** 2 never meets the pole. So its parts are watched, and tried at draws far from the usual ones.
"""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from rpsym.numeric.arithmetic import kinds, matrices, scalars
from rpsym.numeric.arithmetic.limits import Exhausted, NoValue
from rpsym.numeric.arithmetic.polynomials import leaves
from rpsym.numeric.arithmetic.sampled import Array, Sampled
from rpsym.numeric.evaluate.scope import Scope
from rpsym.terms import nodes as n
from rpsym.terms.traversal import constant, unfolded, walk

# How many of the largest draws are kept, and the most that one of them may carry of their total.
TAIL = 256
MAX_SHARE = 0.2
# A bound on Hill's estimate of 1 / a, for a tail that falls like the power a. The mean exists only below 1.
MAX_TAIL_WEIGHT = 0.7
# How many times nearer to a singularity, or larger once weighted, a far draw may be than any ordinary one.
MAX_APPROACH = 10
MAX_EXCESS = 1e4
Part = tuple[n.Term, int]  # a subterm, and the number of a value of its indices


class Watch:
    """Follows the summands, exponentials and singular functions of one integrand through a sample."""

    def __init__(self, body: n.Term) -> None:
        # A part that holds a variable bound further in has no value here.
        terms = [
            x
            for x in walk(body)
            if isinstance(x, n.Term) and x.randoms and all(y in body.free or y in x.indices for y in x.free)
        ]
        summands = {body, *(y for x in terms if isinstance(x, n.Add) for y in x.terms)}
        summands.update(x.body for x in terms if isinstance(x, n.Sum))
        self._weighed = [x for x in terms if x in summands or _is_exponential(x)]
        self._singular = [x for x in terms if edge(x) is not None]
        # Sizes are kept as logarithms, since an exponential can underflow in every draw.
        self._largest: dict[Part, Array] = {}
        self._clearances: dict[Part, float] = {}

    def add(self, scope: Scope) -> None:
        for part, inner in _each(scope, self._weighed):
            sizes = _log_sizes(inner, part[0])
            if sizes.shape == scope.batch and sizes.max() != -math.inf:
                self._largest[part] = np.sort(np.append(self._largest.get(part, []), sizes))[-TAIL:]
        for part, inner in _each(scope, self._singular):
            self._clearances[part] = min(self._clearances.get(part, math.inf), _clearance(inner, part[0]))

    def is_lopsided(self) -> bool:
        """Whether the largest draws of some part are so spread out that still larger ones would carry its mean."""
        return not all(
            (sizes - sizes[0]).mean() <= MAX_TAIL_WEIGHT and MAX_SHARE * np.exp(sizes - sizes[-1]).sum() >= 1
            for sizes in self._largest.values()
        )

    def is_surprised(self, far: Scope, log_weights: Array) -> bool:
        """Whether far draws leave a domain, near a pole or a kink that the sample kept from, or outweigh it."""
        try:
            for part, inner in _each(far, self._singular):
                if MAX_APPROACH * _clearance(inner, part[0]) < self._clearances[part]:
                    return True
            for part, inner in _each(far, self._weighed):
                if part in self._largest:
                    sizes = np.asarray(_log_sizes(inner, part[0]) + log_weights)
                    if (sizes[np.isfinite(sizes)] > self._largest[part][-1] + math.log(MAX_EXCESS)).any():
                        return True
        except Exhausted:
            raise
        except NoValue:
            return True
        return False


def _each(scope: Scope, terms: list[n.Term]) -> Iterator[tuple[Part, Scope]]:
    return (((term, k), inner) for term in terms for k, inner in enumerate(scope.each(term.indices)))


def _sizes(scope: Scope, term: n.Term) -> Array:
    """For each draw, the sum of the absolute values of the entries, and of their slopes under a gradient."""
    found = [x for entry in matrices.flat(scope.value(term)) for _, x in leaves(entry)]
    scope.run.work.spend(5 + sum(map(scalars.cost, found)))
    return np.asarray(sum(np.abs(x.values if isinstance(x, Sampled) else scalars.rounded(x)) for x in found))


def _is_exponential(term: n.Term) -> bool:
    """A high power counts as one."""
    if isinstance(term, n.Pow) and term.is_scalar:
        return (exponent := constant(term.exponent)) is None or abs(exponent) > 4
    return isinstance(term, n.Apply) and term.function in ("exp", "expm")


def _log_sizes(scope: Scope, term: n.Term) -> Array:
    def plain(part: n.Term) -> Array:
        x = scope.scalar(part)
        return x.values if isinstance(x, Sampled) else np.asarray(scalars.rounded(x))

    if not _is_exponential(term) or matrices.level(scope.value(term)) > kinds.SAMPLED:
        return np.log(_sizes(scope, term))
    if isinstance(term, n.Pow):
        return plain(term.exponent) * np.log(np.maximum(np.abs(plain(term.base)), 1e-300))
    return plain(term.fields[1] if term.is_scalar else n.Apply("eigmax", term.fields[1]))


def edge(term: n.Term) -> n.Term | None:
    """A term that is 0 where this one has a pole, a kink or a jump."""
    match term:
        case n.Apply() if term.operator.kind == "pole":
            return 1 / (1e-100 + n.Apply("norm", term))
        case n.Apply() if term.operator.kind == "jump":
            return (2 * MAX_APPROACH) ** term
        case n.Apply(arg=inner) if term.operator.domain in ("semidefinite", "definite"):
            arg: n.Term = n.Apply("eigmin", inner)
        case n.Apply(arg=arg) if term.operator.kind in ("kink", "corners"):
            pass
        case n.Div(_, arg):
            pass
        case n.Pow(arg, exponent) if term.is_scalar and not ((k := constant(exponent)) and k > 0 == k % 1):
            pass
        case _:
            return None
    return arg if arg.randoms and not _is_sum_of_exponentials(arg) else None


def _is_sum_of_exponentials(term: n.Term) -> bool:
    """Such a sum is never 0, however near it comes."""
    match term := unfolded(term):
        case n.Add(terms):
            return all(_is_sum_of_exponentials(x) or (constant(x) or 0) > 0 for x in terms)
        case n.Sum(body):
            return _is_sum_of_exponentials(body)
    return isinstance(term, n.Apply) and term.function == "exp"


def _clearance(scope: Scope, term: n.Term) -> float:
    """How far the nearest draw is from a singularity of the term."""
    gauge = edge(term)
    return math.inf if gauge is None else float(_sizes(scope, gauge).min())
