"""A step works on some terms and copies the others. A copy with the other sign is a slip, whatever the step.

Another coefficient shows nothing, since the step may yield more of the same term.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from rpsym.links.edits import edits
from rpsym.links.suspicion import Mend, View
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import Call, Over
from rpsym.terms.traversal import walk

_MOST_EDITS = 300


class Copy(NamedTuple):
    """`own` are the quantities that only the copied term has, and `worked` those of the terms that the step changes."""

    mend: Mend
    own: set[n.Symbol | Call]
    worked: set[n.Symbol | Call]


def miscopied(link: n.Compare) -> Iterator[Copy]:
    before = _changed(link.lhs, link.rhs)
    tried = (x for x in islice(edits(link, link), _MOST_EDITS) if x.kind == "sign")
    for edit in tried if all(before) and sum(each.total() for each in before) > 2 else ():
        with suppress(InputError):
            mended = edit.place.put(edit.new)
            after = _changed(mended.lhs, mended.rhs)
            if not all(new < old and (old - new).total() == 1 for old, new in zip(before, after, strict=True)):
                continue
            term, copy = (next(iter(old - new)) for old, new in zip(before, after, strict=True))
            worked = {x for each in after for part in each for x in _quantities(part)}
            own = {x for x in _quantities(term) if x.name not in {each.name for each in worked}}
            # A function at another point is another quantity.
            if worked and own and _values(term) == _values(copy) and (all(after) or _values(term)):
                yield Copy(Mend(edit, mended, View(lambda each: each, (), frozenset())), own, worked)


def _values(term: Term) -> set[n.Node]:
    return {x for x in walk(term) if isinstance(x, Call | n.Apply)}


def _changed(left: Term, right: Term) -> tuple[Counter[Term], Counter[Term]]:
    """The summands that the other side lacks, within whatever the two have alike around them."""
    ours, theirs = (Counter(_summands(each)) for each in (left, right))
    ours, theirs = ours - theirs, theirs - ours
    if ours.total() == theirs.total() == 1 and (inner := _within(*ours, *theirs)):
        return _changed(*inner)
    return ours, theirs


def _within(a: Term, b: Term) -> tuple[Term, Term] | None:
    match a, b:
        case n.Neg(x), n.Neg(y):
            return x, y
        case (n.Mul(), n.Mul()) | (n.Div(), n.Div()) | (n.MatMul(), n.MatMul()):
            pairs = [(x, y) for x, y in zip(a.children, b.children, strict=True) if x != y]
            return None if pairs[1:] else pairs[0]  # type: ignore[return-value]
        case Over(), Over() if (a.kind, a.label, a.limits, a.variables) == (b.kind, b.label, b.limits, b.variables):
            return (a.body, b.body) if a.kind == "sum" else None
    return None


def _summands(term: Term) -> Iterator[Term]:
    for each in term.terms if isinstance(term, n.Add) else ():
        yield from _summands(each)
    yield from () if isinstance(term, n.Add) else (term,)


def _quantities(term: Term) -> set[n.Symbol | Call]:
    return {x for x in walk(term) if isinstance(x, n.Symbol | Call) and "integer" not in x.flags}
