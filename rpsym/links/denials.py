"""What a paper says against the usual reading of a mean, which a proof would have taken for granted."""

import re
from collections.abc import Collection, Iterable, Sequence

from rpsym.links import choices, independence, sets
from rpsym.links.assumptions import Assumptions
from rpsym.links.extrema import has_every_term
from rpsym.links.means import atoms, is_mean, text_of
from rpsym.links.probabilities import probability
from rpsym.links.ranges import parted
from rpsym.paper.claims.reading import Reading
from rpsym.paper.facts import bearing, naming
from rpsym.paper.facts.scope import Scope
from rpsym.terms import nodes as n
from rpsym.terms.opaque import RANGE, TOTAL, Call, Fixed, Granted, Over, is_chance
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import walk

_LETTER = re.compile(r"\\math\w+\{\w\}|\\[a-zA-Z]+|[A-Z]")
_OF_MEANS = re.compile(r"\bexpectations? (\w+ ){0,3}under\b")


def denies(reading: Reading, assume: Assumptions, link: n.Relation, conditions: tuple[n.Relation, ...]) -> bool:
    scope = reading.scope
    if _sums_chances_at_random(reading, link) or any(_is_false(reading, link, each) for each in conditions):
        return True
    means = [x for x in walk(link) if isinstance(x, Over) and is_mean(x)]
    if not means or any(x.label != TOTAL for x in means):
        return False
    if any(isinstance(x, Fixed) and assume.is_random(x.arg) for x in conditions):
        return True
    return _moves_a_random_sum(reading, link, means) or _has_two_laws(scope, link)


def _is_false(reading: Reading, link: n.Relation, condition: n.Relation) -> bool:
    match condition:
        case Fixed(n.Symbol() | Call() as name):
            members = frozenset(map(text_of, _varying(link, {name})))
            letters = reading.symbols.letters.get(name.name, ()) if members else ()
            return any(naming.is_made_of(reading.scope, x, members) for x in letters)
        case Granted(Over() as total, sets.COUNTABLE):
            return any(naming.may_be_uncountable(reading.scope, x) for x in _of_ranges([total]))
        case Granted(_, independence.APART | independence.OF_ONE_LAW):
            return choices.has_chosen_member(reading, link)
    return False


def fixes_what_varies(link: n.Relation, definitions: Sequence[n.Relation], conditions: Sequence[n.Relation]) -> bool:
    """Whether a name is taken to be fixed, though its formula has what the link's means are of."""
    fixed = {x.arg for x in conditions if isinstance(x, Fixed)}
    formulas = (x.rhs for x in definitions if isinstance(x, n.Compare) and x.lhs in fixed)
    return any(_has(x, y) for x in formulas if not any(map(is_mean, walk(x))) for y in _varying(link, fixed))


def _varying(link: n.Relation, fixed: Collection[n.Node]) -> set[Call]:
    under = {x for mean in walk(link) if isinstance(mean, Over) and is_mean(mean) for x in walk(mean.body)}
    under = under.difference(fixed, atoms(link, into_means=False))
    return {x for x in under if isinstance(x, Call) and x.is_member}


def _has(formula: n.Node, member: Call) -> bool:
    """Whether it shows the member, or runs over its family and does not plainly stop before it."""
    for over in (x for x in walk(formula) if isinstance(x, Over)):
        for own in (x for x in walk(over.body) if isinstance(x, Call) and x.name == member.name):
            if not set(over.variables).isdisjoint(own.free):
                last = substitute(own, {over.variables[0]: over.limits[1]}) if over.label == RANGE else own
                gaps = (parted(a - b) for a, b in zip(member.args, last.args, strict=True))
                if not any(not terms and number > 0 for terms, number in gaps):
                    return True
    return member in walk(formula)


def _moves_a_random_sum(reading: Reading, link: n.Relation, means: list[Over]) -> bool:
    """Whether one range has a mean under it and a mean over it, though it is itself drawn."""
    under = [x for mean in means for x in walk(mean.body) if isinstance(x, Over)]

    def is_also_under(total: Over) -> bool:
        ranges = ((x.label, x.limits) for x in under if x.kind == "sum")
        greatest = (x for x in under if x.kind == "sup" and total.kind == "sum")
        return (total.label, total.limits) in ranges or any(has_every_term(total, x) for x in greatest)

    sums = (x for x in walk(link) if isinstance(x, Over) and is_also_under(x))
    return _is_drawn(reading, link, (x for x in sums if any(map(is_mean, walk(x.body)))))


def _sums_chances_at_random(reading: Reading, link: n.Relation) -> bool:
    """Whether a probability is compared with a sum of others whose range is drawn, as up to a stopping time."""
    chances = {*filter(is_chance, walk(link))} if isinstance(link, n.Compare) and link.op != "=" else set()
    sums = (x for x in walk(link) if isinstance(x, Over) and x.kind == "sum" and chances.difference(walk(x)))
    return _is_drawn(reading, link, (x for x in sums if any(map(probability, walk(x.body)))))


def _is_drawn(reading: Reading, link: n.Relation, sums: Iterable[Over]) -> bool:
    return any(choices.is_drawn(reading.scope, x, choices.data_of(reading, link)) for x in _of_ranges(sums))


def _of_ranges(sums: Iterable[Over]) -> list[str]:
    """The letters in their ranges that may be drawn."""
    return sorted({letter for x in sums for letter in _LETTER.findall(" ".join(map(str, (x.label, *x.limits))))})


def _has_two_laws(scope: Scope, link: n.Relation) -> bool:
    """Whether the link has a probability, and a sentence puts means under some law of their own."""
    said = (" ".join(each.words) for each in bearing.sentences(scope))
    return any(map(probability, walk(link))) and any(map(_OF_MEANS.search, said))
