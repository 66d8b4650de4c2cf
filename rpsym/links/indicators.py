"""A probability is the mean of an indicator, and a mean given an event is a quotient of two such."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import reduce

from rpsym.links.binaries import Values
from rpsym.links.means import conditions_of, is_mean
from rpsym.links.premises import Fact
from rpsym.links.probabilities import Item, Probability, probability
from rpsym.paper.claims.piecewise import indicator
from rpsym.paper.facts.statement import Statement
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import TOTAL, Over
from rpsym.terms.traversal import constant


class Indicators:
    """`parts` are those of the link and its facts. A law brings in no conditional mean that they lack."""

    def __init__(self, parts: Sequence[n.Node], binary: Values) -> None:
        self._binary = binary
        self._chances = [found for found in map(probability, parts) if found and _is_of_events(found)]
        means = [x for x in parts if isinstance(x, Over) and is_mean(x) and conditions_of(x).is_of_the_usual_law]
        self._means = {conditions_of(x).items: x for x in (Over("mean", TOTAL, (), (), n.as_term(1)), *means) if means}

    def laws(self, term: Term) -> Iterator[Fact]:
        if (chance := probability(term)) and _is_of_events(chance):
            yield from self._complements(chance)
            if found := self._mean(chance, n.as_term(1)):
                yield Fact(n.Compare("=", term, found[0]), found[1], True)
        elif isinstance(term, Over) and is_mean(term) and conditions_of(term).is_of_the_usual_law:
            for chance in self._chances:
                if _texts(chance.items) == conditions_of(term).items and (found := self._mean(chance, term.body)):
                    yield Fact(n.Compare("=", term, found[0] / chance.call), found[1], True)

    def _mean(self, chance: Probability, body: Term) -> tuple[Term, tuple[Statement, ...]] | None:
        """Of the body where the events hold, given what the probability is given."""
        if (mean := self._means.get(_texts(chance.given))) is None:
            return None
        factors, sources = [], []
        for event in (each for item in chance.own for each in item.comparisons):
            low, source = self._two_valued(event) or (None, None)
            if source is None or low is None:
                factors.append(indicator((event,)))
                continue
            factors.append((event.lhs - low if constant(event.rhs) == 1 else 1 - event.lhs) / (1 - low))
            sources.append(source)
        return replace(mean, body=reduce(n.Mul, [*factors, body])), tuple(sources)  # type: ignore[arg-type]

    def _two_valued(self, event: n.Compare) -> tuple[int, Statement] | None:
        """The lesser value of a quantity that the event gives one of its two."""
        found = self._binary.get(getattr(event.lhs, "name", "")) if event.op == "=" else None
        return found if found and constant(event.rhs) in (found[0], 1) else None

    def _complements(self, chance: Probability) -> Iterator[Fact]:
        for item in chance.own:
            event, *more = item.comparisons
            if not more and (found := self._two_valued(event)) and constant(event.rhs) != 1:
                others = [each for each in chance.own if each != item]
                turned = [Item(item.form, (event.lhs, n.as_term(1))) if x == item else x for x in chance.own]
                rest = chance.of(others, chance.given) - chance.of(turned, chance.given)
                yield Fact(n.Compare("=", chance.call, rest), found[1:], True)


def _is_of_events(chance: Probability) -> bool:
    """Whether it is under the law that a mean without a subscript is."""
    is_plain = "_" not in chance.head and chance.head not in ("q", r"\pi") and not chance.parameters.terms
    return is_plain and all(each.comparisons for each in chance.own)


def _texts(items: Iterable[Item]) -> frozenset[str]:
    return frozenset(each.text for each in items)
