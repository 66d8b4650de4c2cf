"""The edits that a person might make to a false statement, each with a cost: the less, the likelier.

A sign or a transpose costs 1. An edit costs more the more it writes, and more on the left side.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from rpsym.check.changes import REPLACE, is_zero, negated
from rpsym.check.places import Place, places, short
from rpsym.search.closed_form import is_closed
from rpsym.search.notation.polynomials import length
from rpsym.terms import nodes as n
from rpsym.terms.functions import Value
from rpsym.terms.likeness import likeness, signed, summands
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import Call
from rpsym.terms.probability import Conditional
from rpsym.terms.traversal import map_children, walk

PER_SIGN = 0.12
_ON_THE_LEFT = 0.4
_IN_THE_QUESTION = 0.4
_AT_ZERO = 1.0
_LOSS = 0.8
_length = lru_cache(maxsize=4096)(length)


@dataclass(frozen=True)
class Correction:
    """`new` takes the place, and with `everywhere` that of each equal term. None drops a summand.

    `action` is a sentence with gaps for the place, the new term and the `other` one.
    """

    cost: float
    place: Place
    new: Term | None
    action: str = REPLACE
    other: Term | None = None
    everywhere: bool = False

    @property
    def relation(self) -> n.Relation:
        def visit(part: Any) -> Any:
            is_name = isinstance(part, n.Declared | n.Defined) or self.place.term in part.bound
            return self.new if part == self.place.term else part if is_name else map_children(part, visit)

        *_, side = self.place.outward()
        result: n.Relation = side.put(visit(side.term)) if self.everywhere else self.place.put(self.new)
        return result

    @property
    def annihilates(self) -> bool:
        """Whether it only gets rid of a part, by making it 0 or by adding its opposite."""
        parts = [] if self.new is None else summands(self.new)
        keys = {likeness(part) for part in parts}
        if keys == {likeness(n.as_term(0))}:
            return self.place.role not in ("rhs", "args", "low")
        return any(likeness(negated(part)) in keys for part in parts)

    def described(self, show: Callable[[Term], str] = short) -> str:
        place, side = self.place, self.place.side
        # A lone letter or number is shown with what stands around it.
        around = next((x.term for x in place.outward() if length(x.term) > 2 and x.role not in ("lhs", "rhs")), None)
        shown = isinstance(around, Term) and length(place.term) == 1 and not self.everywhere
        where = f" in {show(around)}" if around is not None and shown else ""
        where += " throughout" * self.everywhere + (f" on the {side}" if side else "")
        whole = place.role in ("lhs", "rhs")
        return self.action.format(
            old=f"the {side} side" if whole else show(place.term),
            plain=f"the {side} side" if whole else show(signed(place.term)[1]),
            new=self.new is not None and show(self.new),
            other=self.other is not None and show(self.other),
            side="" if whole else where,
        )


def corrected(cost: float, place: Place, new: Term | None, *how: Any) -> Correction:
    """With the cost of its place, and of what it writes and loses."""
    own, only_here = _weighed(place)
    growth = (0 if new is None else _length(new)) - _length(place.term)
    # Slips lose things more often than they invent them.
    loses = any(new is None or x not in new.free for x in only_here)
    return Correction(cost + own + _LOSS * loses + max(PER_SIGN * growth, -growth / 100), place, new, *how)


@lru_cache(maxsize=512)
def _weighed(place: Place) -> tuple[float, list[n.Declared]]:
    """The cost of any edit here, and the symbols that the rest of its side does without."""
    *inner, side = place.outward()
    # A mean or a gradient that is set equal to a formula is the question, and people seldom ask the wrong one.
    asks = not is_closed(side.term) and is_closed(side.parent.children[-1])
    cost = (_ON_THE_LEFT + _IN_THE_QUESTION * asks) * (place.side == "left") + _AT_ZERO * is_zero(place.term)
    others = (part for each in inner for part in Counter(each.parent.children) - Counter([each.term]))
    beside = {x for part in others for x in part.free}
    return cost, [x for x in place.term.free if x not in beside and "dimension" not in getattr(x, "flags", ())]


def is_whole_product(place: Place) -> bool:
    """Whether it has a coefficient of its own, as a summand, an argument or a denominator has."""
    is_part = isinstance(place.parent, n.Mul | n.MatMul | n.Neg | n.Transpose)
    return not is_part and not is_zero(place.term) and not is_label(place)


def is_label(place: Place) -> bool:
    """Whether it is a number in an exponent, or the name of which an entry is taken. No one adds to it or scales it."""
    is_power = place.role == "exponent" and isinstance(place.term, n.Number)
    return is_power or (isinstance(place.parent, n.Entry) and isinstance(place.term, n.Symbol | n.Defined))


@lru_cache(maxsize=512)
def is_in_operator(place: Place) -> bool:
    """Whether a change here means working out a mean, a gradient or a minimum again."""
    holders = (x.parent for x in place.outward() if x.role == "body")
    return any(isinstance(x, n.Expect | n.Variance | n.Grad | n.Minimum | Conditional) for x in holders)


def is_linear(place: Place) -> bool:
    linear = (n.Add, n.Neg, n.Mul, n.MatMul, n.Transpose, n.Sum, n.Expect, n.Relation)
    return all(isinstance(each.parent, linear) or each.role == "numerator" for each in place.outward())


def near(relation: n.Relation, hypotheses: Sequence[n.Relation]) -> list[n.Relation]:
    return [each for each in hypotheses if not set(each.free).isdisjoint(relation.free)]


def letters(relation: n.Relation, hypotheses: Sequence[n.Relation]) -> list[Term]:
    """The names in a statement, and those behind its definitions and in the hypotheses that share a symbol with it."""
    roots: list[n.Node] = [relation, *near(relation, hypotheses)]
    found: dict[Term, None] = {}
    for root in roots:
        for term in (x for x in (root, *(place.term for place in places(root))) if isinstance(x, Term)):
            is_member = isinstance(term, n.Entry | Call) or (isinstance(term, Value) and term.is_member)
            if (isinstance(term, n.Symbol | n.Defined) or is_member) and term not in found:
                found[term] = None
                roots += [term.body] if isinstance(term, n.Defined) else []
    found |= dict.fromkeys(x for x in relation.free if isinstance(x, n.Symbol))
    indices = [x for x in walk(*(place.term for place in places(relation))) if isinstance(x, n.Index)]
    entries = [x[i] for x in found for i in indices if x.shape == (i.dim, 1)]
    entries += [x[i, i] for x in found for i in indices if x.shape == (i.dim, i.dim) and not x.randoms]
    return list(found | dict.fromkeys(entries))


def symbols(relation: n.Relation, hypotheses: Sequence[n.Relation]) -> frozenset[n.Declared]:
    """What an edit may mention anywhere: what is free in the statement, and the plain symbols of its hypotheses."""
    others = (x for each in near(relation, hypotheses) for x in each.free if isinstance(x, n.Symbol) and not x.law)
    return frozenset((*relation.free, *others))


def fits(term: Term, place: Place, known: frozenset[n.Declared]) -> bool:
    """Whether all that is free in the term is known, or bound at the place."""
    return all(x in known or any(x in each.parent.bound for each in place.outward()) for x in term.free)
