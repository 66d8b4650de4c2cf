"""A fact that holds "for all x" is applied at the points at which the link evaluates the same functions."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product

from rpsym.links.choices import is_chosen_point
from rpsym.links.means import is_mean
from rpsym.paper.claims.reading import Reading
from rpsym.paper.facts.statement import Statement
from rpsym.paper.infer.spaces import said_by
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import Call, Granted, hides
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import walk

EVERY = {"all", "any", "every", "each"}
_MOST = 9
_NEAR = 14


def points(formula: n.Node, indices: bool = False) -> Iterator[tuple[tuple[str, int, bool], Term]]:
    """Each argument of a function or a gradient, with the place that it fills and whether that is an index."""
    hidden = {part.variable for part in walk(formula) if isinstance(part, n.Grad)}
    for part in walk(formula):
        if isinstance(part, n.Grad) and isinstance(part.body, Call) and part.body.args[-1] == part.variable:
            yield (part.body.name, len(part.body.args) - 1, False), part.at
        elif isinstance(part, Call) and not part.name.startswith((r"\|", "(", "[", "{•")):
            for at, each in enumerate(part.args):
                if (indices or at >= part.indices_count) and (each not in hidden or each in formula.free):
                    yield (part.name, at, at < part.indices_count), each


def _universal(reading: Reading, statement: Statement) -> set[str]:
    """The letters that its own sentence or display says "for all" of, and restricts by no formula or set."""
    if statement.every:
        return set(statement.every)
    sentence = statement.setting.sentence
    own = [each for each in reading.scope.facts.beside(statement, _NEAR, sentence) if each is not statement]
    worded = sentence is not None and bool(EVERY.intersection(sentence.words))
    named = (
        each
        for each in own
        if each.role in ("mention", "declaration")
        and (each.links is not None or (worded and each.cue in (*EVERY, "for")))
    )
    restricted = {letter for each in own if each.role == "condition" and not each.quality for letter in each.letters}
    restricted |= {x for each in own if each.role == "declaration" and not said_by(each) for x in each.letters}
    return {letter for each in named for letter in each.letters} - restricted


def conditions(fact: n.Relation, instance: n.Relation) -> tuple[n.Relation, ...]:
    """That each point which was put under a mean is as good as a fixed one."""
    own, new = ({x for part in walk(each) if is_mean(part) for _, x in points(part)} for each in (fact, instance))
    return tuple(Granted(x, "is independent of what the mean is over") for x in sorted(new - own, key=str) if x.free)


def instances(reading: Reading, statement: Statement, fact: n.Relation, link: n.Relation) -> Iterator[n.Relation]:
    letters, shapes = _universal(reading, statement), reading.shapes
    if not letters:
        return
    theirs, choices = list(points(link)), dict[n.Symbol, dict[Term, None]]()
    for place, point in points(fact):
        if isinstance(point, n.Symbol) and point.name in letters and not hides(fact, point.name):
            choices.setdefault(point, {}).update(dict.fromkeys(each for own, each in theirs if own == place))
    for values in islice(product(*choices.values()), _MOST) if choices else ():
        is_apt = not any(
            is_chosen_point(reading, fact, [statement], *pair) for pair in zip(choices, values, strict=True)
        )
        if is_apt and len(set(values)) == len(values) and values != tuple(choices):
            with suppress(InputError):
                pairs = [shapes.alike(pair, "compare") for pair in zip(choices, values, strict=True)]
                yield substitute(shapes.settled(fact), {shapes.settled(old): shapes.settled(new) for old, new in pairs})
