"""An inequality between two values of an increasing function follows from that between its arguments."""

from dataclasses import replace

from rpsym.links.signs import sign_flags
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term

_INCREASING = ("sqrt", "exp", "log")


def core(claim: n.Relation) -> n.Compare | None:
    """It keeps the two sides, each less itself, so that their conditions of existence still show."""
    if not (isinstance(claim, n.Compare) and claim.op in ("<=", ">=") and claim.lhs.is_scalar):
        return None
    found = _within(claim.lhs, claim.rhs)
    if found is None:
        return None
    return replace(claim, lhs=found[0] + n.Apply("abs", claim.lhs - claim.lhs + claim.rhs - claim.rhs), rhs=found[1])


def _within(a: Term, b: Term) -> tuple[Term, Term] | None:
    match a, b:
        case n.Apply(f, x), n.Apply(g, y) if f == g and f in _INCREASING and x.is_scalar and y.is_scalar:
            return _within(x, y) or (x, y)
        case n.Add(ours), n.Add(theirs) if len(ours) == len(theirs):
            differing = [(x, y) for x, y in zip(ours, theirs, strict=True) if x != y]
            return _within(*differing[0]) if len(differing) == 1 else None
        case n.Mul(c, x), n.Mul(d, y) if c == d and sign_flags(c):
            return _within(x, y)
    return None
