"""What a paper says against the usual reading of a mean, which a proof would have taken for granted."""

import re
from collections.abc import Iterable, Sequence

from rpsym.links.assumptions import Assumptions
from rpsym.links.extrema import has_every_term
from rpsym.links.means import atoms, is_mean
from rpsym.links.probabilities import probability
from rpsym.paper.facts import bearing, naming
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.words import word_set
from rpsym.paper.syntax.pieces import spell
from rpsym.paper.tex.vocabulary import VARIABLES
from rpsym.terms import nodes as n
from rpsym.terms.opaque import TOTAL, Call, Fixed, Over, is_chance
from rpsym.terms.traversal import walk

_DRAWN = word_set("random randomly stopping poisson sampled drawn minibatch")
_LETTER = re.compile(r"\\math\w+\{\w\}|\\[a-zA-Z]+|[A-Z]")
_OF_MEANS = re.compile(r"\bexpectations? (\w+ ){0,3}under\b")


def denies(scope: Scope, assume: Assumptions, link: n.Relation, conditions: tuple[n.Relation, ...]) -> bool:
    if _sums_chances_at_random(scope, link):
        return True
    means = [x for x in walk(link) if isinstance(x, Over) and is_mean(x)]
    if not means or any(x.label != TOTAL for x in means):
        return False
    if any(isinstance(x, Fixed) and assume.is_random(x.arg) for x in conditions):
        return True
    return _moves_a_random_sum(scope, link, means) or _has_two_laws(scope, link)


def fixes_what_varies(link: n.Relation, definitions: Sequence[n.Relation], conditions: Sequence[n.Relation]) -> bool:
    """Whether a name is taken to be fixed, though its formula has what the link's means are of."""
    fixed = {x.arg for x in conditions if isinstance(x, Fixed)}
    under = {x for mean in walk(link) if isinstance(mean, Over) and is_mean(mean) for x in walk(mean.body)}
    varying = {x for x in under - fixed - set(atoms(link, into_means=False)) if isinstance(x, Call) and x.is_member}
    formulas = (x.rhs for x in definitions if isinstance(x, n.Compare) and x.lhs in fixed)
    return any(not any(map(is_mean, walk(x))) and not varying.isdisjoint(walk(x)) for x in formulas)


def _moves_a_random_sum(scope: Scope, link: n.Relation, means: list[Over]) -> bool:
    """Whether one range has a mean under it and a mean over it, though it is itself drawn."""
    under = [x for mean in means for x in walk(mean.body) if isinstance(x, Over)]

    def is_also_under(total: Over) -> bool:
        ranges = ((x.label, x.limits) for x in under if x.kind == "sum")
        greatest = (x for x in under if x.kind == "sup" and total.kind == "sum")
        return (total.label, total.limits) in ranges or any(has_every_term(total, x) for x in greatest)

    sums = (x for x in walk(link) if isinstance(x, Over) and is_also_under(x))
    letters = _of_ranges(x for x in sums if any(map(is_mean, walk(x.body))))
    defining = (x for x in scope.about(letters) if x.role == "definition" and spell(x.left) in letters)
    told = letters.union(*(x.letters for x in defining)).intersection(VARIABLES)
    averaged = {
        y for mean in means for x in atoms(mean.body) if not isinstance(x, Over) for y in _LETTER.findall(str(x))
    }
    return bool(told & averaged) or any(naming.introduces(scope, x, _DRAWN) for x in letters)


def _sums_chances_at_random(scope: Scope, link: n.Relation) -> bool:
    """Whether a probability is compared with a sum of others whose range is drawn, as up to a stopping time."""
    chances = {*filter(is_chance, walk(link))} if isinstance(link, n.Compare) and link.op != "=" else set()
    sums = (x for x in walk(link) if isinstance(x, Over) and x.kind == "sum" and chances.difference(walk(x)))
    beside = (x for x in sums if any(map(probability, walk(x.body))))
    return any(naming.introduces(scope, x, _DRAWN) for x in _of_ranges(beside))


def _of_ranges(sums: Iterable[Over]) -> set[str]:
    """The letters in their ranges that may be drawn."""
    return {letter for x in sums for letter in _LETTER.findall(" ".join(map(str, (x.label, *x.limits))))}


def _has_two_laws(scope: Scope, link: n.Relation) -> bool:
    """Whether the link has a probability, and a sentence puts means under some law of their own."""
    said = (" ".join(each.words) for each in bearing.sentences(scope))
    return any(map(probability, walk(link))) and any(map(_OF_MEANS.search, said))
