"""The bounds under which an earlier claim was made, and those that hold at the link which would use it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from rpsym.links import premises
from rpsym.links.instances import points
from rpsym.links.premises import Fact
from rpsym.paper.claims.reading import Reading
from rpsym.paper.facts import bearing
from rpsym.paper.facts.statement import Statement
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.opaque import is_plain
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import walk

_MOST = 6


def asked(reading: Reading, claim: Statement, link: n.Relation) -> Iterator[n.Relation]:
    """Those that are not in force. One on an argument that the link lacks is taken at the link's own points."""
    bounds = bearing.provisos(reading.scope, claim)[:_MOST]
    own = [place for fact in _read(reading, [claim] if bounds else []) for place in points(fact.relation)]
    for bound in (fact.relation for fact in _read(reading, bounds)):
        places = [(place, x) for place, x in own if isinstance(x, n.Symbol) and x in bound.free and x not in link.free]
        values = [(x, point) for place, x in places for theirs, point in points(link) if theirs == place]
        yield from [] if values else [bound]
        for x, point in list(dict.fromkeys(values))[:_MOST]:
            with suppress(InputError):
                yield substitute(bound, {x: point})


def in_force(reading: Reading, condition: n.Relation) -> list[Fact]:
    """The definitions of its names, and what is supposed of those names and of the ones in their definitions."""
    defined = [x for x in premises.definitions_in(reading, walk(condition)) if is_plain(x.relation)]
    names = {x.name for each in (condition, *(fact.relation for fact in defined)) for x in each.free}
    letters = frozenset(letter for name in names for letter in reading.symbols.letters.get(name, ()))
    supposed = _read(reading, bearing.bounds_among(reading.scope, letters)[:_MOST])
    return [x for x in (*premises.settled(reading, defined), *supposed) if is_plain(x.relation)]


def _read(reading: Reading, statements: list[Statement]) -> list[Fact]:
    return premises.settled(reading, [x for each in statements for x in islice(premises.facts_of(reading, each), 1)])
