"""Events that have names, or are made of others. The indicator of each is a polynomial in those of its parts."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

from rpsym.links.means import conditions_of, is_mean, text_of
from rpsym.links.premises import Fact
from rpsym.links.probabilities import Item, Probability, probability
from rpsym.paper.claims.piecewise import indicator
from rpsym.paper.facts.laws import may_be_law
from rpsym.paper.facts.scope import Scope
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import (
    BOUND,
    COMPLEMENT,
    EVENT,
    JOINED,
    OF_EVENT,
    RANGE,
    SLOT,
    TOTAL,
    UNION,
    Call,
    Granted,
    Over,
    is_event,
)
from rpsym.terms.traversal import map_children, walk

COUNTABLE = "is over a fixed and countable set"
_RANGED = rf"\bigcup_{{{BOUND}={SLOT}}}^{{{SLOT}}}"
_SIGNED = re.compile(r"\\(cup|cap|setminus)(?![a-z])")
_OF_REALS = re.compile(r">0|\\mathbb\{R\}|[\[(][^\])]*,")
_RAISED = ("^c", "**c")
_INDICATORS = (OF_EVENT, OF_EVENT.replace("mathbf", "mathbb"))


class Sets:
    """A name is an event if the link shows it under a sign of sets, or beneath an indicator."""

    def __init__(self, link: n.Relation, scope: Scope) -> None:
        parts = list(walk(link))
        self._chances = [x for x in map(probability, parts) if x and _is_usual(x)]
        heads = {x.head for x in self._chances}
        if len(heads) > 1 or not all(may_be_law(x, scope.about([x])) for x in heads & {"P"}):
            self._chances = []
        made = [x for x in parts if isinstance(x, Call) and x.name in (*JOINED.values(), COMPLEMENT)]
        marked = [x for x in parts if _is_indicator(x)] if self._chances or any(map(is_mean, parts)) else []
        self._named = {y for x in (*made, *marked) for y in x.children if _is_name(y) and _base(y) == text_of(y)}
        # The sign of an intersection has been read as a comma.
        listed = (y.terms[0] for x in self._chances for y in x.own if not y.terms[1:])
        self._named |= set(filter(_is_name, listed if _SIGNED.search(scope.link.typed) else ()))
        self._by_text = {text_of(x): x for x in self._named}

    def written(self, formula: Any) -> Any:
        """With each probability of such events as a mean."""
        if isinstance(formula, Term) and (law := next(self.laws(formula), None)):
            return law.relation.children[1]
        return formula if isinstance(formula, n.Symbol | Call) else map_children(formula, self.written)

    def laws(self, term: Term) -> Iterator[Fact]:
        if _is_indicator(term) and (value := self._of(term.children[0])) is not None and value != term:
            yield Fact(n.Compare("=", term, value), (), True)
        chance = probability(term)
        if chance and _is_usual(chance) and any(self._is_set(x.terms[0]) for each in self._chances for x in each.items):
            whole, given = self._mean(chance.items), self._mean(chance.given)
            if whole is not None and given is not None:
                yield Fact(n.Compare("=", term, whole / given if chance.given else whole), (), True)
        if isinstance(term, Over) and is_mean(term) and conditions_of(term).is_of_the_usual_law:
            for own in (x.own for x in self._chances if not x.given and all(self._is_set(y.terms[0]) for y in x.own)):
                if {_text(x.terms[0]) for x in own} == conditions_of(term).items:
                    above, below = self._mean(own, term.body), self._mean(own)
                    if above is not None and below is not None:
                        yield Fact(n.Compare("=", term, above / below), (), True)

    def _is_set(self, term: Term) -> bool:
        return term in self._named or is_event(term)

    def _mean(self, items: Sequence[Item], *more: Term) -> Term | None:
        found = [indicator(x.comparisons) if x.terms[1:] else self._of(x.terms[0]) for x in items]
        known = [x for x in found if x is not None]
        body = reduce(n.Mul, [*known, *more] or [n.as_term(1)])
        return Over("mean", TOTAL, (), (), body) if len(known) == len(found) else None

    def _of(self, event: n.Node) -> Term | None:
        """Its indicator."""
        if not isinstance(event, Term):
            return None
        if event in self._named or getattr(event, "name", "") == UNION:
            return Call(OF_EVENT, (event,), flags=frozenset(["nonnegative"]), indices_count=1)
        # A^c may have been read as a power, or as a member of a family.
        if getattr(event, "name", "") == COMPLEMENT or text_of(event).endswith(_RAISED):
            own = event.children[0] if is_event(event) else self._by_text.get(_base(event))
            return None if own is None or (rest := self._of(own)) is None else 1 - rest
        if not (isinstance(event, Call) and is_event(event)):
            return None
        if event.name not in JOINED.values():
            return indicator(Item(event.name.removeprefix(EVENT).removesuffix(r"\}"), event.args).comparisons)
        a, b = map(self._of, event.args)
        if a is None or b is None:
            return None
        return dict(zip(JOINED.values(), (a + b - a * b, a * b, a - a * b), strict=True))[event.name]


def bounds(link: n.Relation) -> Iterator[Fact]:
    """The union bound."""
    for chance in filter(None, map(probability, walk(link))):
        match chance.own:
            case (Item(_, (Call(name, (Over(variables=(x,)) as union,)),)),) if name == UNION:
                if _OF_REALS.search(union.label.replace(" ", "")):
                    continue
                if not any(x in y.free for item in (*chance.given, chance.parameters) for y in item.terms):
                    label = RANGE if union.label == _RANGED else union.label.replace(r"\bigcup", r"\sum", 1)
                    each = chance.of([_item(union.body)], chance.given)
                    yield from union_bound(chance.call, replace(union, kind="sum", label=label, body=each))


def union_bound(chance: Term, total: Over) -> Iterator[Fact]:
    """A set with a hat is chosen by the data."""
    is_named = bool(re.search(r"\\in\s*(\\math|[A-Z])", total.label))
    if "hat" not in total.label:
        needs = (Granted(total, COUNTABLE),) * is_named
        yield Fact(chance <= total, (), general=True, needs=needs)


def _item(event: Term) -> Item:
    if isinstance(event, Call) and is_event(event) and event.name not in (*JOINED.values(), UNION, COMPLEMENT):
        return Item(event.name.removeprefix(EVENT).removesuffix(r"\}"), event.args)
    return Item(SLOT, (event,))


def _is_usual(chance: Probability) -> bool:
    return "_" not in chance.head and chance.head not in ("p", "q", r"\pi") and not chance.parameters.terms


def _is_indicator(part: n.Node) -> bool:
    is_marked = isinstance(part, Call) and part.name in _INDICATORS and part.is_scalar
    return is_marked and not str(part.children[0])[:1].islower()


def _is_name(part: n.Node) -> bool:
    return isinstance(part, n.Symbol) or (isinstance(part, Call) and part.is_member and not is_event(part))


def _base(part: n.Node) -> str:
    return re.sub(r"(\^|\*\*)c$", "", text_of(part))


def _text(event: Term) -> str:
    is_complement = getattr(event, "name", "") == COMPLEMENT
    return text_of(event.children[0]) + "^c" if is_complement else text_of(event)
