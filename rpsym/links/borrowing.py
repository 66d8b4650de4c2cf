"""What a paper states, but not plainly of this link: a fact from elsewhere, at other points, or in one of its cases.

Authors use such facts without a word. rpsym tries them only when those in force fail, and the link is then `cited`.
"""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product

from rpsym.links import abbreviations, estimators, premises
from rpsym.links.choices import is_chosen_point
from rpsym.links.instances import EVERY, points
from rpsym.links.model import Models, Undefined
from rpsym.links.moves import State
from rpsym.links.premises import Fact
from rpsym.links.ranges import overruns, parted, plus
from rpsym.paper.claims import definitions
from rpsym.paper.claims.reading import Reading
from rpsym.paper.facts import lending, naming
from rpsym.paper.facts.statement import CASES, CHECKED, SUPPOSED, Statement
from rpsym.paper.facts.words import PARTICULAR
from rpsym.paper.infer.spaces import said_by
from rpsym.paper.syntax.pieces import spell
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import Call, Over, hides
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import constant, walk

_MOST_DEFINITIONS = 4  # of one name
_MOST_VARIANTS = 12
_PLAIN_LETTER = re.compile(r"(\\(mathbf|boldsymbol|vec)\{)?(\w|\\[a-zA-Z]+)\}?")


def borrowed(reading: Reading, link: n.Relation, own: Sequence[Fact], banned: Container[Statement]) -> list[Fact]:
    """`banned` statements are in force, but were made under something that may not be."""
    # Between the same quantities, another definition could only be a special case.
    closed = isinstance(link, n.Compare) and not State(link).mismatch
    far = [] if closed else list(_definitions(reading, link, own))
    for statement in lending.statements(reading.scope):
        far += filter(_travels, premises.facts_of(reading, statement))
    far += _sizes(reading, link)
    far += [] if closed else [*abbreviations.shortened(reading, link), *estimators.least_squares(reading, link, own)]
    far += [fact for fact in own if _travels(fact) and any(each in banned for each in fact.sources)]
    far += premises.definitions_in(reading, [part for fact in far if fact.instance for part in walk(fact.relation)])
    link, known = reading.shapes.settled(link), premises.settled(reading, [*own, *far])
    far += [*_branches(reading, link, known), *(replace(x, general=True) for x in _variants(reading, link, known))]
    # What words have said is not lent beyond its reach.
    far = [x for x in far if all(reading.scope.holds(each) for each in x.sources if each.is_worded)]
    return [replace(fact, borrowed=True) for fact in far if not _is_special(fact.relation)]


def _is_special(relation: n.Relation) -> bool:
    """Such as b = 0 and A = A', which are one case of several, and which would make many a slip true."""
    if not (isinstance(relation, n.Compare) and relation.op == "="):
        return False
    sides = (side.arg if isinstance(side, n.Transpose) else side for side in (relation.lhs, relation.rhs))
    return all(isinstance(x, n.Symbol | Call | n.Zeros | n.Eye | n.Ones) or constant(x) is not None for x in sides)


def _travels(fact: Fact) -> bool:
    """A bound on a parameter belongs to one theorem."""
    return getattr(fact.relation, "op", "") == "=" or any(map(_is_structure, walk(fact.relation)))


def _definitions(reading: Reading, link: n.Relation, own: Sequence[Fact]) -> Iterator[Fact]:
    """Other definitions of the names in the link, and of those that its own definitions bring in."""
    scope, settled = reading.scope, reading.shapes.settled
    wanted = set(walk(*map(settled, (link, *(fact.relation for fact in own[:6] if fact.instance)))))
    used = {each for fact in own if fact.instance for each in fact.sources}
    for value, (name, *_) in list(reading.uses.items()):
        if settled(value) not in wanted:
            continue
        facts = (_defined(reading, value, each) for each in lending.definitions(scope, name.text) if each not in used)
        yield from islice(filter(None, facts), _MOST_DEFINITIONS)


def _defined(reading: Reading, value: Term, statement: Statement) -> Fact | None:
    reading.unfolded = {}
    found = definitions.instance(reading, value, [statement])
    return found and Fact(n.Compare("=", reading.shapes.settled(value), found[1]), tuple(reading.unfolded), True)


def _sizes(reading: Reading, link: n.Relation) -> Iterator[Fact]:
    """That a number is at least 1, or at most 1, if the paper says so or counts up to it, and never says otherwise."""
    numbers = (x for x in link.free if isinstance(x, n.Symbol) and x.is_scalar and "dimension" not in x.flags)
    for x in numbers if getattr(link, "op", "=") != "=" else ():
        letter = min(reading.symbols.letters.get(x.name, ()), default=x.name)
        if bound := lending.bound_by_one(reading.scope, letter, x.name):
            yield Fact(n.Compare(bound[0], x, n.as_term(1)), bound[1:])


def _is_structure(part: n.Node) -> bool:
    return isinstance(part, Call | Over) or (isinstance(part, Term) and not part.is_scalar)


def _variants(reading: Reading, link: n.Relation, facts: Sequence[Fact]) -> list[Fact]:
    """Facts at the indices and the points of the link. Those with the fewest terms that the link lacks are kept."""
    theirs, present = list(points(link, indices=True)), {str(x) for x in _named(link)}
    bound = {x for part in walk(link) if isinstance(part, Over) for x in part.variables}
    found: dict[n.Relation, Fact] = {}
    stated = (x for x in facts if not x.instance or any(each.role in CHECKED for each in x.sources))
    for fact in (x for x in stated if not x.moving and all(map(_is_lasting, x.sources))):
        choices: dict[n.Symbol, dict[Term, None]] = {}
        for place, point in points(fact.relation, indices=True):
            terms, shift = parted(point) if place[2] else ([point], 0)
            if len(terms) == 1 and isinstance(x := terms[0], n.Symbol) and _may_vary(reading, x, place[2], fact, link):
                taken = (each for own, each in theirs if own == place and (not place[2] or _counts(reading, each)))
                choices.setdefault(x, {}).update({plus(each, -shift) if place[2] else each: None for each in taken})
        for values in islice(product(*choices.values()), 3 * _MOST_VARIANTS) if choices else ():
            changes = {x: value for x, value in zip(choices, values, strict=True) if x != value}
            # To swap two letters may turn a fact round.
            swaps = len(set(values)) < len(values) or any(value in choices for value in changes.values())
            confined = any(
                _is_confined(reading, fact, x, value, link) for x, value in zip(choices, values, strict=True)
            )
            confined |= any(is_chosen_point(reading, fact.relation, fact.sources, *pair) for pair in changes.items())
            if not (swaps or confined) and (changes or not bound.isdisjoint(choices)):
                with suppress(InputError):
                    pairs = [reading.shapes.alike(pair, "compare") for pair in changes.items()]
                    moved = {reading.shapes.settled(old): reading.shapes.settled(new) for old, new in pairs}
                    found.setdefault(substitute(reading.shapes.settled(fact.relation), moved), fact)

    def strangers(relation: n.Relation) -> int:
        return sum(1 if _tidy(x) not in present else -1 for x in _named(relation))

    return [replace(found[each], relation=each) for each in sorted(found, key=strangers)[:_MOST_VARIANTS]]


def _named(relation: n.Relation) -> set[Call]:
    return {part for part in walk(relation) if isinstance(part, Call)}


def _tidy(call: Call) -> str:
    indices = (plus(each, 0) if each.is_scalar else each for each in call.args[: call.indices_count])
    return str(replace(call, args=(*indices, *call.args[call.indices_count :])))


def _is_lasting(statement: Statement) -> bool:
    """What is only supposed may be one case, or the hypothesis of an induction."""
    words, home = statement.setting.prose, statement.setting.block
    if None in statement.ranges.values() or statement.role == "equation":
        return False
    if statement.role in (*CHECKED, "definition") or home.kind in ("assumption", "definition"):
        return True
    said = not EVERY.isdisjoint(words) or (statement.role == "hypothesis" and statement.cue not in CASES)
    return said and PARTICULAR.isdisjoint(words) and home.kind not in ("proof", "case", "aside")


def _is_confined(reading: Reading, fact: Fact, x: n.Symbol, value: Term, link: n.Relation) -> bool:
    """Whether the fact's sentence gives the letter a range or a set that the value is not plainly in."""
    spans = [span for each in fact.sources if (span := each.ranges.get(x.name))]
    sums = [part for part in walk(link) if isinstance(part, Over) and not set(part.variables).isdisjoint(value.free)]
    if any(not all(end in f"{total.label} {total.limits}" for end in span.end) for span in spans for total in sums):
        return True
    if any(overruns(span, value, total) for span in spans for total in sums):
        return True
    firsts = [constant(value), *(constant(total.limits[0]) for total in sums if total.limits)]
    if any(first is not None and first < span.start for first in firsts for span in spans):
        return True
    beside = naming.with_letter(reading.scope, x.name, fact.sources)
    sets = (each for each in beside if each.role == "declaration" and not said_by(each))
    bounds = (each for each in beside if each.role in SUPPOSED and x.name in (spell(each.left), spell(each.right)))
    return value != x and not spans and any((*sets, *bounds))


def _counts(reading: Reading, index: Term) -> bool:
    """Whether a script is an index and not a label."""
    is_index = reading.scope.link.setting.notation.is_index
    return index.is_scalar and all(
        is_index(x.name) or x.name in "ijklmnstKNT" or len(index.free) > 1 for x in index.free
    )


def _may_vary(reading: Reading, x: n.Symbol, is_index: bool, fact: Fact, link: n.Relation) -> bool:
    if x not in fact.relation.free or hides(fact.relation, x.name) or not _PLAIN_LETTER.fullmatch(x.name):
        return False
    # In df(s) = tr(H), the H hides the s.
    sides = fact.relation.children if getattr(fact.relation, "op", "") == "=" else ()
    is_hidden = any(side.free and x not in side.free for side in sides)
    is_free = _counts(reading, x) if is_index else x not in link.free and not is_hidden
    return is_free and not naming.is_particular(reading.scope, x.name, fact.sources)


def _branches(reading: Reading, link: n.Relation, facts: Sequence[Fact]) -> Iterator[Fact]:
    """Each case of a definition. One that the nearest hypothesis rules out is left out."""
    own = set(walk(link))
    for atom, branches in list(reading.branches.items()):
        atom = reading.shapes.settled(atom)
        source = next((fact for fact in facts if fact.instance and atom in walk(fact.relation)), None)
        for value, conditions in branches if source and atom not in own else ():
            settled = [reading.shapes.settled(each) for each in conditions or ()]
            if source and not any(_rules_out(facts, each) for each in settled):
                yield Fact(n.Compare("=", atom, reading.shapes.settled(value)), source.sources, True)


def _rules_out(facts: Sequence[Fact], condition: n.Relation) -> bool:
    bounds = (fact.relation for fact in facts if getattr(fact.relation, "op", "=") != "=")
    bound = next((each for each in bounds if set(each.free) == set(condition.free)), None)
    if not isinstance(bound, n.Compare):
        return False
    with suppress(Undefined):
        held = [model.holds(condition) for model in Models().defining(bound, tries=24) if model.holds(bound)]
        return bool(held) and not any(held)
    return False
