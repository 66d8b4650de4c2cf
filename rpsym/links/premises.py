"""The facts in force at a link that may bear on it, as relations over the link's own symbols."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import attrgetter

from rpsym.links import chances
from rpsym.links.instances import conditions, instances
from rpsym.links.means import atoms
from rpsym.paper.claims import definitions, distributions
from rpsym.paper.claims.reading import Moving, Reading
from rpsym.paper.facts import bearing
from rpsym.paper.facts.statement import CHECKED, Statement
from rpsym.records.document import SymbolReading
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.layouts import places
from rpsym.terms.notation import Notation
from rpsym.terms.opaque import TOTAL, Call, Fixed, Over
from rpsym.terms.traversal import walk

_MOST_FACTS = 18
_MOST_LATER = 8
_ROUNDS = 3
_MOST_INSTANCES = 30


@dataclass(frozen=True, eq=False)
class Fact:
    """A relation, and the statements that give it. An `instance` of a definition holds for all values of its symbols.

    What depends on the variable `moving` has been written out, so the relation may be differentiated in it.
    One that is `borrowed` may not be in force. One that is `general` is taken to hold all through any sum.
    """

    relation: n.Relation
    sources: tuple[Statement, ...]
    instance: bool = False
    moving: str = ""
    borrowed: bool = False
    general: bool = False
    # The conditions under which a law holds, and how it reads a name that the paper does not explain.
    needs: tuple[n.Relation, ...] = ()
    reads: tuple[SymbolReading, ...] = ()


def gather(reading: Reading, claim: n.Relation, more: frozenset[str] = frozenset()) -> list[Fact]:
    """The nearest and the cited come first. Their sizes are still open. `more` letters count as the link's own."""
    scope, link = reading.scope, reading.scope.link
    facts: list[Fact] = []
    letters, taken, asked = link.letters | more, set[Statement](), set[n.Term]()
    variables = dict.fromkeys(part.variable for part in walk(claim) if isinstance(part, n.Grad))
    for number in range(_ROUNDS):
        fresh = [each for each in reading.uses if each not in asked][:_MOST_INSTANCES] if not reading.exact else []
        asked.update(fresh)
        for fact in definitions_in(reading, fresh):
            facts.append(fact)
            letters |= fact.sources[-1].letters
        if not number:
            laws = chances.Chances(claim, scope)
            facts += [Fact(n.Compare("=", old, new), (), True, needs=(need,)) for old, new, need in laws.priors()]
            known = (*reading.identities, *laws.laws())
            known += tuple(reading.densities)
            facts += [Fact(each, (), True) for each in known]
        most = _MOST_LATER if number else _MOST_FACTS
        for statement in bearing.premises(scope, letters, taken, most) if number + 1 < _ROUNDS else ():
            taken.add(statement)
            own = list(facts_of(reading, statement))
            facts += [each for x in variables if own for each in _formulas(reading, statement, x)]
            facts += own
            facts += [
                replace(each, relation=at, needs=conditions(reading.shapes.settled(each.relation), at))
                for each in own[:1]
                for at in instances(reading, statement, each.relation, claim)
            ]
            if statement.head or (statement.last and statement.before) or scope.is_cited(statement):
                letters |= statement.letters
    facts += [Fact(relation, (source,), True) for relation, source in reading.derived.items()]
    return facts + list(_moments(reading, [claim, *(fact.relation for fact in facts if fact.instance)]))


def _moments(reading: Reading, formulas: list[n.Relation]) -> Iterator[Fact]:
    """Of the names under a mean, and of those in definitions, which may come to stand under one."""
    if reading.exact or not any(isinstance(x, Over) and x.label == TOTAL for x in walk(formulas[0])):
        return
    shown = set(walk(*map(reading.shapes.settled, formulas)))
    for value in [each for each in reading.uses if reading.shapes.settled(each) in shown][:_MOST_INSTANCES]:
        for relation, source in distributions.moments(reading, value):
            named = [x for x in dict.fromkeys(atoms(relation.rhs)) if "dimension" not in getattr(x, "flags", ())]
            yield Fact(relation, (source,), general=True, needs=tuple(map(Fixed, named)))


def definitions_in(reading: Reading, parts: Iterable[n.Node]) -> list[Fact]:
    """What the names and calls among these are defined to be."""
    found = []
    for value in [each for each in dict.fromkeys(parts) if isinstance(each, n.Term) and each in reading.uses]:
        reading.unfolded = {}
        if defined := definitions.instance(reading, value):
            found.append(Fact(n.Compare("=", reading.shapes.settled(value), defined[1]), tuple(reading.unfolded), True))
    return found


def facts_of(reading: Reading, statement: Statement) -> Iterator[Fact]:
    """A statement, and for a later link what it says of the start of its chain. One that fails changes nothing."""
    before = dict(reading.shapes.equal), dict(reading.obstacles), dict(reading.doubts)
    reading.unfolded = {}
    try:
        relation = reading.relation(statement)
    except InputError:
        reading.shapes.equal = {size: before[0].get(size, size) for size in reading.shapes.equal}
        return
    finally:
        reading.obstacles, reading.doubts = before[1:]
    yield from (Fact(each, (statement, *reading.unfolded)) for each in (relation, *_by_blocks(relation)))
    link = reading.scope.link
    if statement.before and (statement.last or link.before[-1:] == (statement,)) and isinstance(relation, n.Compare):
        with suppress(InputError):
            yield from _from_start(reading, statement)
        # A name within a chain, as in 0 <= v = a - b <= c, is related to its end.
        for at in (at for at, each in enumerate(statement.before) if at and statement.last and len(each.left) == 1):
            with suppress(InputError):
                yield from _from_start(reading, statement, skipped=at)
        reading.obstacles, reading.doubts = before[1:]


def _by_blocks(relation: n.Relation) -> Iterator[n.Relation]:
    """An equation for a stack of names gives each of them."""
    match relation:
        case n.Compare("=", Notation("block", parts, 1), whole) if not isinstance(whole, n.Symbol | Call):
            for part, place in zip(parts, places([each.shape[0] for each in parts]), strict=True):
                if isinstance(part, n.Symbol | Call) and place is not None:
                    yield n.Compare("=", part, n.MatMul(n.Transpose(place), whole))


def _formulas(reading: Reading, statement: Statement, variable: n.Symbol) -> Iterator[Fact]:
    """An equation once more, as it reads while the variable moves."""
    if statement.sign.text != "=" or statement.role not in ("claim", "definition") or reading.exact:
        return
    if not (letters := reading.symbols.letters.get(variable.name, frozenset())) & statement.letters:
        return
    before = dict(reading.obstacles), dict(reading.doubts)
    reading.unfolded = {}
    with suppress(InputError):
        found = [Fact(reading.relation(statement, moving=(variable, letters)), (statement, *reading.unfolded))]
        found += _from_start(reading, statement, (variable, letters)) if statement.before and statement.last else ()
        yield from (replace(each, moving=variable.name) for each in found)
    reading.obstacles, reading.doubts = before


def _from_start(reading: Reading, last: Statement, moving: Moving | None = None, skipped: int = 0) -> Iterator[Fact]:
    chain = (*last.before[skipped:], last)
    signs = {each.sign.text for each in chain} - {"=", ":=", r"\equiv"}
    one_way = signs <= {"<", r"\le"} or signs <= {">", r"\ge"}
    joined = all(a.right == b.left for a, b in pairwise(chain))
    earlier = all(each.role not in CHECKED or reading.scope.precedes(each) for each in chain)
    if one_way and joined and earlier and all(each.role in bearing.USABLE and not each.caveat for each in chain):
        evidence, first = reading.evidence, chain[0]
        ends = evidence.tree(first, first.left), evidence.tree(last, last.right)
        sign = min(signs, key=len, default="=")  # One strict link makes the whole strict.
        whole = reading.relation(last.with_sign(sign), ends, moving)
        yield Fact(whole, (*chain, *reading.unfolded))


def settled(reading: Reading, facts: list[Fact]) -> list[Fact]:
    found: dict[n.Relation, Fact] = {}
    strength = attrgetter("instance", "general", "borrowed")
    for fact in facts:
        relation = reading.shapes.settled(fact.relation)
        if relation not in found or strength(fact) > strength(found[relation]):
            found[relation] = replace(fact, relation=relation, needs=tuple(map(reading.shapes.settled, fact.needs)))
    return list(found.values())
