"""The readings of a link: exact, in the paper's own names, or under other conventions."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from rpsym.cache.questions import question
from rpsym.paper.claims.context import Inexact
from rpsym.paper.claims.reading import Reading
from rpsym.paper.claims.rivals import rivals
from rpsym.paper.claims.shapes import Clash
from rpsym.paper.facts.gather import Facts
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import SUPPOSED, Statement
from rpsym.paper.infer.labelling import Evidence
from rpsym.records.document import Rival
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.functions import Function, is_of_any_law
from rpsym.terms.opaque import Call
from rpsym.terms.ranges import ForAll
from rpsym.terms.sizes import dimensions
from rpsym.terms.traversal import walk

_UNSIZED = "nothing here settles the size of I or of a vector of ones. Give it a subscript, as in I_p."
_MOST_RIVALS = 4


@dataclass(frozen=True)
class Read:
    """A link as a relation, and the reading that gave it."""

    reading: Reading
    relation: n.Relation

    @property
    def sizes(self) -> set[n.Symbol]:
        """The dimensions in the shapes of its names."""
        named = (part for part in walk(self.relation) if isinstance(part, n.Symbol | Call))
        return {x for part in named for size in part.shape for x in dimensions(size)}

    @property
    def is_declared(self) -> bool:
        """Whether it is exact, and comments declare all its symbols."""
        how = self.reading.symbols.how
        return self.reading.exact and all(how.get(x.name, "declared") == "declared" for x in self.relation.free)


class Reader:
    def __init__(self, facts: Facts, evidence: Evidence) -> None:
        self.facts = facts
        self.evidence = evidence

    def read(self, scope: Scope, *, exact: bool) -> Read:
        """A claim about a law has only an exact reading."""
        exact |= _is_of_a_law(scope.link)
        reading = Reading(self.evidence, scope, exact=exact)
        try:
            relation = reading.shapes.settled(reading.relation(scope.link))
        except Clash as clash:
            reading = Reading(self.evidence, scope, exact=exact, unsized=True)
            relation = reading.shapes.settled(reading.relation(scope.link))
            if reading.symbols.has_squared():
                raise clash from None
        return _sized(Read(reading, relation))

    def pointwise(self, scope: Scope) -> Read:
        """The exact reading of a link without its own means."""
        reading = Reading(self.evidence, scope, exact=True)
        reading.drops_means = True
        return _sized(Read(reading, reading.shapes.settled(reading.relation(scope.link))))

    def best(self, scope: Scope) -> Read:
        """The exact reading if comments declare all that it needs, and otherwise the one in the paper's own names."""
        if self.facts.has_comments:
            with suppress(Inexact):
                if (read := self.read(scope, exact=True)).is_declared:
                    return read
        return self.read(scope, exact=False)

    def may_be_declared(self, link: Statement) -> bool:
        """Whether its best reading may be an exact one."""
        return self.facts.has_comments or _is_of_a_law(link)

    def hypotheses(self, read: Read, *, unrelated: bool = False) -> dict[Statement, n.Relation]:
        """What comments assume at a link, and the conditions that stand beside it.

        Without `unrelated`, plain hypotheses that have no letter of the link are left out.
        """
        scope, found = read.reading.scope, {}
        unknowns = scope.link.setting.declared.unknowns
        for statement, known in _assumed(self.evidence, scope, unrelated):
            beside = statement.links is not None and statement.role in SUPPOSED
            if (beside or (statement.setting.commented and statement.role == "hypothesis")) and scope.holds(statement):
                with suppress(InputError):
                    met = len(scope.met)
                    relation = read.reading.shapes.settled(read.reading.relation(statement)) if known is None else known
                    current = scope.link.setting.declared.names
                    stale = any(isinstance(x, n.Symbol) and current.get(x.name, x) != x for x in relation.free)
                    # A hypothesis holds for all its indices and is not random, which is more than a condition says.
                    stale |= any(isinstance(x, Function) and x not in unknowns for x in relation.free)
                    if not (
                        stale or scope.has_guessed(met) or with_named_laws(relation) or (beside and relation.indices)
                    ):
                        found[statement] = relation if beside else _for_all(relation, statement)
        return found

    def rivals(self, read: Read) -> tuple[Rival, ...]:
        """The link as other conventions read it."""
        found = list(rivals(read.relation))
        for number, meaning in enumerate(read.reading.conventions[:_MOST_RIVALS]):
            with suppress(InputError):
                other = read.reading.again(number)
                found.append(Rival(other, meaning))
        return tuple(found)


def _sized(read: Read) -> Read:
    if read.reading.exact and not read.sizes.issuperset(
        x for x in read.relation.free if x in read.reading.shapes.equal
    ):
        raise InputError(_UNSIZED)
    return read


def _is_of_a_law(link: Statement) -> bool:
    return link.sign.text == r"\sim"


@question
def _assumed(evidence: Evidence, scope: Scope, unrelated: bool) -> Iterator[tuple[Statement, n.Relation | None]]:
    """What may be a hypothesis of the link, each with its relation if the link has no bearing on that."""
    for statement in scope.facts.assumed + scope.link.setting.statements:
        is_apart = statement.letters.isdisjoint(scope.link.letters)
        if is_apart and statement not in evidence.plain:
            evidence.plain[statement] = _plain(evidence, Scope(scope.facts, statement))
        known = evidence.plain[statement] if is_apart else None
        if known is None or unrelated:
            yield statement, known


def _plain(evidence: Evidence, scope: Scope) -> n.Relation | None:
    """A comment's hypothesis, if it reads alike at every link: no symbol is redefined and nothing is guessed."""
    statement = scope.link
    if not (statement.setting.commented and statement.role == "hypothesis" and statement.links is None):
        return None
    uses = (each for letter in statement.letters for each in scope.facts.by_letter.get(letter, ()))
    if any(each.role in ("definition", "declaration") or each.quality or each.sign.text == r"\sim" for each in uses):
        return None
    reading = Reading(evidence, scope, exact=True)
    try:
        relation = reading.relation(statement)
    except InputError:
        return None
    names = statement.setting.declared.names
    is_declared = all(isinstance(x, n.Symbol) and not x.law and names.get(x.name) == x for x in relation.free)
    traces = scope.met, reading.unfolded, reading.doubts, reading.conventions, reading.laws, reading.shapes.equal
    return relation if is_declared and not any(traces) and not reading.labels.chosen else None


def with_named_laws(relation: n.Relation) -> list[n.Symbol]:
    return [x for x in relation.randoms if not is_of_any_law(x)]


def _for_all(relation: n.Relation, statement: Statement) -> n.Relation:
    """A hypothesis of a comment holds for every value of its indices, and of the names after its "for all"."""
    bounded = statement.setting.sentence is not None and (statement.ranges or statement.setting.statements[1:])
    names = {*statement.every, *(() if bounded else statement.setting.declared.counters)}
    variables = tuple(x for x in relation.free if isinstance(x, n.Symbol) and x.name in names)
    return ForAll(variables, relation) if variables else relation
