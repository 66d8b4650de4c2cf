"""What is independent of a variable, given the rest, can be struck from after the bar of its density or its mean."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from rpsym.links.appeals import MARKOV, appeals
from rpsym.links.means import atoms, conditions_of, is_mean, text_of
from rpsym.links.premises import Fact
from rpsym.links.probabilities import Item, probability
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.words import word_set
from rpsym.paper.syntax.standard import bare_letter, plain
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import SLOT, Granted, Over
from rpsym.terms.traversal import walk

_NO_STATE = word_set("order pair pairs jointly observation observations emission emissions")
_TIMED = re.compile(r"(?P<name>[^_]+)_\{?(?P<first>\d:)?(?P<time>[tkn])(?P<shift>[+-]\d)?\}?")


def laws(term: Term, link: n.Relation, scope: Scope) -> Iterator[Fact]:
    if not (is_mean(term) or probability(term)):
        return
    yield from _without_the_past(term, scope)
    for statement, found in scope.facts.separations:
        a, b, given = (frozenset(map(text_of, names)) for names in found)
        for own, other in ((a, b), (b, a)) if scope.holds(statement) and not a & b else ():
            names = own, other, given
            values = _of_mean(term, link, *names) if isinstance(term, Over) else _of_law(term, *names)
            yield from (Fact(n.Compare("=", term, value), (statement,), True) for value in values)


def _without_the_past(term: Term, scope: Scope) -> Iterator[Fact]:
    """Given the state before it, a state is independent of the earlier states and observations."""
    chance = probability(term)
    own = _TIMED.fullmatch(chance.own[0].text) if chance and chance.head == "p" and len(chance.own) == 1 else None
    if not (chance and own) or own["first"]:
        return
    now, last = (
        int(own["shift"] or 0),
        f"{plain(own['name'])}_{own['time']}{int(own['shift'] or 0) - 1:+}".removesuffix("+0"),
    )

    def is_past(item: Item) -> bool:
        found = _TIMED.fullmatch(item.text)
        if not (own and found and found["time"] == own["time"]):
            return False
        is_own = found["name"] == own["name"]
        return int(found["shift"] or 0) < now - is_own and (is_own or bare_letter(found["name"]) in tuple("yzo"))

    kept = [x for x in chance.given if not is_past(x)]
    if len(kept) < len(chance.given) and last in [plain(x.text) for x in kept] and appeals(scope, MARKOV):
        said = (x for x in scope.earlier(own["name"]) if x.role in ("mention", "aside") and x.precedes(scope.link))
        if any(not _NO_STATE.isdisjoint(x.setting.prose) for x in islice(said, 3)):
            return
        needs = (Granted(chance.own[0].terms[0], "is a state of a Markov chain"),)
        yield Fact(n.Compare("=", term, chance.of(chance.own, kept)), (), True, needs=needs)


def _subject(item: Item) -> str:
    """The name of a variable, or of one that is compared with a value."""
    name, *others = map(text_of, item.terms)
    return name if not others or (item.form == f"{SLOT}= {SLOT}" and others[0] == others[0].lower()) else ""


def _of_law(term: Term, own: frozenset[str], other: frozenset[str], given: frozenset[str]) -> Iterator[Term]:
    chance = probability(term)
    if chance is None or chance.head.startswith(("q", r"\pi")) or "_" in chance.head:
        return
    before, after = (set(map(_subject, items)) for items in (chance.own, chance.given))
    if not given <= after <= given | own | other:
        return
    if before <= own and after & other:
        yield chance.of(chance.own, (x for x in chance.given if _subject(x) not in other))
    elif before <= own | other and before & own and before & other and after == given and min(own) < min(other):
        a, b = (chance.of((x for x in chance.own if _subject(x) in names), chance.given) for names in (own, other))
        yield a * b


def _of_mean(
    mean: Over, link: n.Relation, own: frozenset[str], other: frozenset[str], given: frozenset[str]
) -> Iterator[Term]:
    """Only a mean that the link has is brought in."""
    conditions = conditions_of(mean)
    subjects = {x: x for x in conditions.variables} | {f"{x}={value}": x for x, value in conditions.values.items()}
    after = set(subjects.values())
    if not conditions.is_of_the_usual_law or set(subjects) != conditions.items:
        return
    if not given <= after <= given | other or not after & other:
        return
    if all(text_of(x) in own | given for x in atoms(mean.body, into_means=False)):
        fewer = conditions._replace(items=frozenset(x for x, name in subjects.items() if name in given))
        alike = (x for x in walk(link) if isinstance(x, Over) and is_mean(x) and conditions_of(x) == fewer)
        yield from [replace(x, body=mean.body) for x in alike][:1]
