"""A sum against the masses of a variable, an integral against its density and the integral of its tail are means."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

from rpsym.links import linear
from rpsym.links.means import conditions_of, is_mean
from rpsym.links.premises import Fact
from rpsym.links.probabilities import probability
from rpsym.paper.facts import naming
from rpsym.paper.facts.laws import may_be_law
from rpsym.paper.facts.scope import Scope
from rpsym.paper.syntax.standard import is_over_all, named_space
from rpsym.terms import nodes as n
from rpsym.terms.analysis import maximum
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import ABOVE, SLOT, Call, Fixed, Granted, Over, hides, is_chance, start_of_series
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import constant, walk

_DENSITY = re.compile(rf"(?P<letter>[pf])(_\{{?(?P<of>[A-Z{SLOT}])\}}?)?\({SLOT}(?P<given>\\mid .*)?\)")
_STATED = re.compile(r"(?:\\sim|(?:density|law|distribution|pdf) \|)(.)")
_OF_LAWS = re.compile(r"(\\\w+\{)?([pq]|\\pi)(?![a-z])")
# A weight: the variable that it is the law of, the texts of what that is given, and the conditions.
Weight = tuple[Term, frozenset[str], tuple[n.Relation, ...]]


def laws(total: Over, link: n.Relation, scope: Scope) -> Iterator[Fact]:
    """Each brings in only a kind of mean that the link has."""
    means = {conditions_of(x).items: x for x in walk(link) if isinstance(x, Over) and is_mean(x)}
    means = {items: x for items, x in means.items() if conditions_of(x).is_of_the_usual_law}
    x, needs = total.variables[0], list[n.Relation]()
    if not means or total.variables[1:] or hides(total.body, x.name):
        return
    is_whole = is_over_all(total.label, [x.name]) and not naming.may_be_part(scope, named_space(total.label))
    is_whole |= start_of_series(total.label) == 0

    def averaged(core: Over) -> Term | None:
        parts = list(linear.factors(core.body, 1))
        for at, (part, power) in enumerate(parts):
            found = _weight(part, core, list(means.values()), scope) if power == 1 and is_whole else None
            rest = reduce(n.Mul, (y**k if k != 1 else y for y, k in parts[:at] + parts[at + 1 :]), n.as_term(1))
            others = [y for y in rest.free if y != x and isinstance(y, n.Symbol) and "integer" not in y.flags]
            # The law of one variable says nothing of how another goes with it.
            is_alone = not any(map(_may_be_law, walk(rest))) and not any(y.name[0].isupper() for y in others)
            if found and found[1] in means and is_alone and found[0] not in others:
                averaged = (y for y in others if any(y in mean.free for mean in means.values()))
                needs.extend((n.Property("exists", total), *found[2], *map(Fixed, averaged)))
                return replace(means[found[1]], body=substitute(rest, {x: found[0]}))
        return None

    if (value := _of_tail(total, means)) is not None or (value := linear.evaluated(total, averaged)) is not None:
        yield Fact(n.Compare("=", total, value), (), True, needs=tuple(needs))


def _may_be_law(part: n.Node) -> bool:
    is_density = isinstance(part, Call) and not part.is_member and bool(_OF_LAWS.match(part.name))
    return is_density or is_chance(part) or isinstance(part, Over)


def _weight(part: Term, core: Over, means: list[Over], scope: Scope) -> Weight | None:
    x = core.variables[0]
    if core.kind == "sum" and (chance := probability(part)) and "_" not in chance.head and not chance.parameters.terms:
        (own, *others), terms = chance.own, [y for each in chance.items for y in each.terms]
        if others or own.form != f"{SLOT}= {SLOT}" or [y for y in terms if x in y.free] != [x] or own.terms[1] != x:
            return None
        need = Granted(own.terms[0], "takes only the values that the sum runs over")
        return own.terms[0], frozenset(each.text for each in chance.given), (need,)
    found = _DENSITY.fullmatch(part.name) if isinstance(part, Call) and part.is_scalar else None
    if not (found and isinstance(part, Call)) or part.args[part.indices_count] != x:
        return None
    given = part.args[part.indices_count + 1 :]
    names = (found["of"] or x.name.upper()).replace(SLOT, str(part.args[0])), *[x.name] * (not found["of"])
    drawn = [y for mean in means for y in mean.body.free if y.name in names and isinstance(y, n.Symbol)]
    is_law = may_be_law(found["letter"], scope.about([found["letter"]]))
    # An f under a mean is what the mean is of.
    is_law &= not any(getattr(y, "name", "") == part.name for mean in means for y in walk(mean.body))
    if len(set(drawn)) != 1 or drawn[0].shape != x.shape or not is_law or any(x in y.free for y in given):
        return None
    stated = (_STATED.search(each) for each in naming.texts_on(scope, frozenset([drawn[0].name])))
    if not found["of"] and any(each and each[1] != found["letter"] for each in stated):
        return None
    items = probability(replace(part, name=f"p({SLOT}{found['given'] or ''})", args=(x, *given), indices_count=0))
    if items is None or items.parameters.terms:
        return None
    return (
        drawn[0],
        frozenset(each.text for each in items.given),
        (Granted(part, f"is the law of {SLOT}", (drawn[0],)),),
    )


def _of_tail(total: Over, means: dict[frozenset[str], Over]) -> Term | None:
    chance, t = probability(total.body), total.variables[0]
    if total.label != ABOVE or constant(total.limits[0]) != 0 or not chance or chance.given or chance.own[1:]:
        return None
    match chance.own[0].comparisons:
        case (n.Compare(">" | ">=", drawn, level),) if level == t and t not in drawn.free and frozenset() in means:
            is_usual = "_" not in chance.head and not chance.parameters.terms
            return replace(means[frozenset()], body=maximum(drawn, 0)) if is_usual else None
    return None
