"""Signs that a link which looks like a slip may be sound: it leans on a fact that only words give, or none."""

from __future__ import annotations

import re

from rpsym.links import closed, families, restrictions
from rpsym.links.case import Case
from rpsym.links.cross_terms import as_if_independent
from rpsym.paper.facts import forms, naming
from rpsym.paper.facts.words import word_set
from rpsym.terms import nodes as n
from rpsym.terms.traversal import walk

_SPECIAL = re.compile(
    r"skew|anti ?symmetric|symplectic|stochastic matri|generali[sz]ed inverse|conjugate exponents|to \w+ order"
    r"|at the fixed point|an eigenvector|eigenvalues satisfy|opposite signs|is quadratic|periodicity"
    r"|(by|using|from) the normal equations|hat matrix|is even|undirected|proposal is symmetric|averaging matrix"
    r"|autocovariance|\b(is|are) normali[sz]ed|unit length|(ols|least squares) (estimat|fit)"
    r"|precision matrix.*covariance|covariance.*precision matrix"
)
# With such a reason, one name may do for another, and a factor may be 1.
_EQUATING = re.compile(r"symmetry|stationarity|exchangeab|\bboth (are|have)|\bequal (?!to)|sphere|not move")
# With such a reason, a bound may be attained, and then it holds both ways.
_ATTAINED = re.compile(
    r"disjoint supports|supports are disjoint|decomposab|collinear|segment|attains|worst case pert"
    r"|(optimi|minimi|maximi)[sz]ing|balancing|tuning|\b(our|optimal) choice|chosen as|for a suitable|infimum over"
)
_SUFFICING = re.compile(r"suffices|sufficient|enough")
_ABSORBING = re.compile(r"absorb|enlarging|adjusting|arbitrary constant|collects the|constant of integration")
_BINARY = word_set("binary dummy indicator rademacher mask adjacency")
# As the reason of a link, these speak of a label or a treatment with two values.
_OF_BINARY = _BINARY | word_set("perceptron consistency")
_CONSTANTS = ("C", "c", "K")


def is_excused(case: Case, link: n.Compare) -> bool:
    """A word nearby names a property that rpsym does not know, or orthonormal columns may make a square matrix."""
    return (
        (may_be_square(link) and any(isinstance(x, n.Eye) for x in walk(link)))
        or _says(case, _SPECIAL)
        or (link.op != "=" and isinstance(link.lhs, n.Symbol) and _says(case, _SUFFICING))
        or restrictions.has_signed_parts(link)
        or _has_loose_constant(case, link)
        or any(x != link and case.is_identity(x) for x in (families.with_scales(link), as_if_independent(link)))
        or _is_of_two_values(case, link)
        or closed.holds_of_a_projector(link, case.assume.fixed(link), case.models)
    )


def may_be_square(link: n.Compare) -> bool:
    """Whether it has a matrix with orthonormal columns whose rows may be so too."""
    return any(isinstance(x, n.Symbol) and "orthonormal" in x.flags and not x.is_square for x in walk(link))


def may_equate(case: Case) -> bool:
    return _says(case, _EQUATING)


def may_be_attained(case: Case, link: n.Compare) -> bool:
    return restrictions.has_parts(link) or _says(case, _ATTAINED)


def _says(case: Case, phrases: re.Pattern[str]) -> bool:
    return bool(phrases.search(" ".join(word for each in case.scope.sentences[:2] for word in each.words)))


def _has_loose_constant(case: Case, link: n.Compare) -> bool:
    """Whether both sides have a constant that may be another on each."""
    shared = [x for x in link.lhs.free if x in link.rhs.free and x.name in _CONSTANTS]
    is_added = any(all(x in getattr(side, "terms", ()) for side in link.children) for x in shared if x.name == "C")
    is_generic = forms.GENERIC in case.scope.facts.forms and link.op != "="
    return (bool(shared) and is_generic) or (is_added and link.op == "=") or _says(case, _ABSORBING)


def _is_of_two_values(case: Case, link: n.Compare) -> bool:
    """Whether it holds if some number is an indicator or a sign, and words say that one may be."""
    is_said = any(not _OF_BINARY.isdisjoint(each.words) for each in case.scope.sentences[:2])
    is_said = is_said or naming.is_called(case.scope, case.scope.link.letters, _BINARY)
    return is_said and link.op == "=" and closed.holds_at_two_values(link, case.assume.fixed(link), case.models)
