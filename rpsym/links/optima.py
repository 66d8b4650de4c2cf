"""An extremum, and the point at which a paper says that it is taken, beat the other points that a link speaks of."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from rpsym.links import extrema
from rpsym.links.instances import points
from rpsym.links.means import is_mean
from rpsym.links.premises import Fact, facts_of
from rpsym.paper.claims.reading import Reading
from rpsym.paper.facts import naming, problems
from rpsym.paper.facts.statement import Statement, letters_of
from rpsym.paper.syntax.pieces import spell
from rpsym.paper.syntax.standard import bare_letter
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import BOUND, LINEAR, RANGE, SLOT, Call, Fixed, Granted, Over, is_chance
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import walk

_MOST = 4
_IN_DOMAIN = "lies in the domain of the extremum"
_OUTSIDE = re.compile(r"\b(outside|misspecified|not in)\b")
_DOMAIN = re.compile(rf"{BOUND}(?:\\in(?P<set>[^{SLOT}{BOUND},:]+))?")
_ALL_INDICES = re.compile(rf"{BOUND}|{BOUND}\\in\[[A-Zdmnp]\]|(1\\le)?{BOUND}(\\le|=1,\\dots,)[A-Zdmnp]")
_CONSTRAINED = re.compile(r"\b(subject|such|s t|over|among|within|satisfy\w*|constrain\w*|feasible|restrict\w*)\b")


def bounds(reading: Reading, link: n.Relation, facts: Sequence[Fact]) -> Iterator[Fact]:
    for own, part, posed in _extrema(reading, link, facts):
        for point, value, sources in _rivals(reading, part, link, posed or [reading.scope.link]):
            relation = own >= value if part.kind == "sup" else own <= value
            needs = n.Property("exists", part), *_fixed(part, point), *_covered(part, point, sources)
            yield Fact(relation, (*posed, *sources), general=True, needs=needs)
    for fact in (x for x in facts if not (x.borrowed and x.general)):
        yield from _at_points(reading, fact, link)
    for fact in (*facts, *_among_the_best(reading)):
        match reading.shapes.settled(fact.relation):
            case n.Compare("=", best, Call(name, (Over() as problem,))) if name == SLOT and best in walk(link):
                found = extrema.PLACE.match(problem.label)
                for point, value, sources in _rivals(reading, problem, link, fact.sources) if found else ():
                    own = substitute(problem.body, {problem.variables[0]: best})
                    is_open = fact.sources[0].is_worded and not sources
                    if found and point != best and not (is_open and _may_be_outside(reading, problem, point)):
                        relation = own >= value if found[1] == "max" else own <= value
                        needs = *_fixed(problem, point), *_covered(problem, point, sources)
                        # Words may leave the constraints to an earlier sentence.
                        needs += (Granted(point, _IN_DOMAIN),) * is_open
                        yield Fact(relation, (*fact.sources, *sources), needs=needs, borrowed=fact.borrowed)


def _may_be_outside(reading: Reading, problem: Over, point: Term) -> bool:
    """Whether the paper poses the problem with constraints, or says that the point is not in some set."""
    scope, letters = reading.scope, reading.symbols.letters
    own = scope.about(letters.get(getattr(point, "name", ""), ()))
    is_outside = any(x.sign.text == r"\notin" and spell(x.left) == str(point) for x in own)
    return is_outside or any(
        problems.is_constrained(scope, x) for x in letters.get(getattr(problem.body, "name", ""), ())
    )


def _at_points(reading: Reading, fact: Fact, link: n.Relation) -> Iterator[Fact]:
    """An upper bound on a supremum, or a lower one on an infimum, holds at each point."""
    relation = reading.shapes.settled(fact.relation)
    if not isinstance(relation, n.Compare) or relation.op not in ("<", "<=", ">", ">=") or not fact.sources:
        return
    sides = relation.lhs, relation.rhs
    for part, kind in zip(sides, ("sup", "inf")[:: 1 if "<" in relation.op else -1], strict=True):
        if isinstance(part, Over) and part.kind == kind:
            for point, value, sources in _rivals(reading, part, link, fact.sources):
                needs = *fact.needs, *_fixed(part, point), *_covered(part, point, sources)
                instance = n.Compare(relation.op, *(value if x is part else x for x in sides))
                yield Fact(instance, (*fact.sources, *sources), general=True, needs=needs, borrowed=fact.borrowed)


def _extrema(
    reading: Reading, link: n.Relation, facts: Sequence[Fact]
) -> Iterator[tuple[Term, Over, tuple[Statement, ...]]]:
    """Those that the link has, as they are or by a name, with the definition of that."""
    parts = list(walk(link))
    found: list[tuple[n.Node, n.Node, tuple[Statement, ...]]] = [(x, x, ()) for x in parts]
    defined = ((reading.shapes.settled(x.relation), x.sources) for x in facts if x.instance and not x.borrowed)
    found += [(x.lhs, x.rhs, sources) for x, sources in defined if isinstance(x, n.Compare) and x.op == "="]
    for name, part, sources in found:
        if isinstance(part, Over) and part.kind in ("sup", "inf") and isinstance(name, Term) and name in parts:
            yield from [(name, part, sources)] * (set(name.free) <= set(link.free))


def _is_over_members(problem: Over) -> bool:
    return any(place[2] and x == problem.variables[0] for place, x in points(problem.body, indices=True))


def _covered(problem: Over, point: Term, sources: Sequence[Statement]) -> tuple[n.Relation, ...]:
    if _is_over_members(problem):
        return (Granted(point, "is one of the indices of the extremum"),)
    domain = _DOMAIN.fullmatch(extrema.domain(problem)[0])
    return (Granted(point, _IN_DOMAIN),) * bool(domain and _is_part(domain["set"]) and not sources)


def _is_part(space: str | None) -> bool:
    return space is not None and not re.fullmatch(r"\\mathbbR(\^\w)?", space)


def _is_unplaced(reading: Reading, point: Term, variable: n.Symbol) -> bool:
    """Whether it is the variable's letter with a hat, a star or an index, and no statement puts it in any set."""
    letters = reading.symbols.letters.get(getattr(point, "name", ""), ())
    own = [x for x in reading.scope.about(letters) if not letters_of(x.left).isdisjoint(letters)]
    is_placed = any(x.sign.text in (r"\in", r"\notin") or x.role == "definition" for x in own)
    is_placed |= any(map(_OUTSIDE.search, naming.texts_on(reading.scope, frozenset(letters))))
    return [bare_letter(x) for x in letters] == [variable.name] and point != variable and not is_placed


def _is_averaged(problem: Over) -> bool:
    return any(is_mean(x) or is_chance(x) for x in walk(problem.body))


def _fixed(problem: Over, point: Term) -> tuple[n.Relation, ...]:
    """The extremum of a mean does not beat a random point."""
    return (Fixed(point),) * _is_averaged(problem)


def _among_the_best(reading: Reading) -> Iterator[Fact]:
    """A point in an argmin, read as if it were the only one. That is no equation to put in."""
    for statement in reading.scope.about(reading.scope.link.letters):
        is_best = statement.sign.text == r"\in" and statement.right and statement.right[0].note in ("argmin", "argmax")
        if is_best and statement.role == "declaration":
            for fact in facts_of(reading, statement.with_sign("=")):
                yield replace(fact, sources=(statement, *fact.sources[1:]))


def _rivals(
    reading: Reading, problem: Over, link: n.Relation, posed: Sequence[Statement]
) -> Iterator[tuple[Term, Term, tuple[Statement, ...]]]:
    """The points at which the link calls the functions of the body, the body there, and why they are in the domain."""
    is_index = _is_over_members(problem)
    domain = (_ALL_INDICES if is_index else _DOMAIN).fullmatch(extrema.domain(problem)[0])
    if not domain or problem.variables[1:] or not extrema.shows_its_variables(problem):
        return
    if any(_CONSTRAINED.search(" ".join((*x.setting.prose, x.setting.words))) for x in posed):
        return
    (x,) = problem.variables
    places = {place for place, point in points(problem.body, is_index) if point == x}
    inner = {y for part in walk(link) if isinstance(part, Over) and part.kind not in LINEAR for y in part.variables}
    theirs = (point for place, point in points(link, is_index) if place in places and point.shape == x.shape)
    # A shifted index may lie beyond the range, and so may one that is only a label.
    theirs = (x for x in theirs if not is_index or (isinstance(x, n.Symbol) and x.name in tuple("ijkl")))
    sums = [x for x in walk(link) if isinstance(x, Over) and x.label == RANGE and domain[0] != BOUND and is_index]
    beyond = {
        y
        for x in sums
        for y in x.variables
        if not extrema.over_same_indices(problem, replace(x, variables=problem.variables))
    }
    theirs = (x for x in theirs if x not in beyond)
    theirs = (x for x in theirs if not _is_averaged(problem) or (isinstance(x, n.Symbol) and "hat" not in x.name))
    for point in islice((each for each in dict.fromkeys(theirs) if inner.isdisjoint(each.free)), _MOST):
        sources = within(reading, point, domain.groupdict().get("set"))
        if sources is not None or _is_unplaced(reading, point, x):
            with suppress(InputError):
                yield point, substitute(problem.body, {x: point}), sources or ()


def within(reading: Reading, point: Term, space: str | None) -> tuple[Statement, ...] | None:
    """The statement that puts the point in the set, or finds it there as an extremum. None if there is none."""
    if space is None or not _is_part(space):
        return ()
    letters = reading.symbols.letters.get(getattr(point, "name", ""), ())
    inside = re.compile(rf"([^,:]*\\in)?{re.escape(space)}")
    for statement in reading.scope.about(letters):
        is_best = statement.right and statement.right[0].note in ("argmin", "argmax")
        sides = (statement.left, statement.right[0].sub if is_best else statement.right)
        left, right = (re.sub(r"[{} ]", "", spell(each)) for each in sides)
        is_stated = statement.role in ("declaration", "definition") and not statement.unread
        is_stated &= statement.sign.text != r"\notin"
        is_stated &= statement.cue != "if" or statement.setting.sentence is reading.scope.link.setting.sentence
        if is_stated and left == re.sub(r"[{} ]", "", str(point)) and inside.fullmatch(right):
            return (statement,)
    return None
