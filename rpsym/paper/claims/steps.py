"""A paper whose facts have been gathered, and the steps that its claims become."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from rpsym.paper.claims.context import Inexact
from rpsym.paper.claims.reading import Reading
from rpsym.paper.claims.rivals import rivals
from rpsym.paper.claims.shapes import Clash
from rpsym.paper.facts.gather import Facts
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import CHECKED, SUPPOSED, Statement
from rpsym.paper.infer.labelling import Evidence
from rpsym.paper.syntax.pieces import inside
from rpsym.paper.tex.tokens import Token
from rpsym.records.document import LOOK_BACK, Given, Origin, Rival, Step
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.functions import Function, is_of_any_law
from rpsym.terms.opaque import Call
from rpsym.terms.ranges import ForAll
from rpsym.terms.sizes import dimensions
from rpsym.terms.traversal import walk

_UNSIZED = "nothing here settles the size of I or of a vector of ones. Give it a subscript, as in I_p."
_RANDOM = (
    "this hypothesis is about the random {}, whose law is already fixed. "
    "State a model with `% rpsym define y = ...`, or assume something about an expectation."
)
_ROLES = {
    "remark": "reason",
    "aside": "remark",
    "equation": "equation to solve",
    "inner": "part of a term",
    "skip": "skipped",
}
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


class Paper:
    """`digest` is a hash of all the text that was read."""

    def __init__(self, facts: Facts, digest: str) -> None:
        self.digest = digest
        self.facts = facts
        self.evidence = Evidence(facts)
        # In a paper with comments, the steps whose symbols are all declared. They are lemmas for one another.
        self.declared: dict[int, Step] = {}
        self._lemmas: list[Step] = []

    def read(self, scope: Scope, *, exact: bool) -> Read:
        """A claim about a law has only an exact reading."""
        exact |= scope.link.sign.text == r"\sim"
        reading = Reading(self.evidence, scope, exact=exact)
        try:
            relation = reading.shapes.settled(reading.relation(scope.link))
        except Clash as clash:
            reading = Reading(self.evidence, scope, exact=exact, unsized=True)
            relation = reading.shapes.settled(reading.relation(scope.link))
            if reading.symbols.has_squared():
                raise clash from None
        read = Read(reading, relation)
        if reading.exact and not read.sizes.issuperset(x for x in relation.free if x in reading.shapes.equal):
            raise InputError(_UNSIZED)
        return read

    def best(self, scope: Scope) -> Read:
        """The exact reading if comments declare all that it needs, and otherwise the one in the paper's own names."""
        if self.facts.has_comments:
            with suppress(Inexact):
                if (read := self.read(scope, exact=True)).is_declared:
                    return read
        return self.read(scope, exact=False)

    def steps(self, wanted: Callable[[Token], bool], begin: Callable[[], None] = lambda: None) -> list[Step]:
        found, taken = [], Counter[str]()

        def name(kind: str, statement: Statement) -> str:
            taken[stem := f"{kind}-{statement.place.line}"] += 1
            return stem if taken[stem] == 1 else f"{stem}.{taken[stem]}"

        chain, last = None, None
        for statement in self.facts.statements:
            cause = self._fault(statement) if statement.setting.commented else ""
            if statement.role not in CHECKED and not cause:
                continue
            own = name("line", statement)
            if not (statement.before and statement.before[-1] is last and _runs_on(statement)):
                chain = None if statement.last or not statement.setting.displayed else name("chain", statement)
            last = statement
            if wanted(statement.place) or self.facts.has_comments:
                begin()
                step = self._step(statement, own, chain, cause)
                readable = step.relation is not None or not statement.otherwise
                found += [step] if wanted(statement.place) and readable else []
        return found

    def _fault(self, statement: Statement) -> str:
        """Why a formula that a comment defines or assumes cannot be read."""
        if statement.role not in ("definition", "hypothesis"):
            return ""
        try:
            scope = Scope(self.facts, statement)
            if statement.role == "definition":
                self.evidence.tree(statement, statement.right)
                return statement.unread
            relation = self.best(scope).relation
        except InputError as error:
            return error.message
        drawn = _with_named_laws(relation)
        if drawn and statement.setting.sentence is None:
            raise statement.place.error(_RANDOM.format(drawn[0]))
        return _RANDOM.format(drawn[0]) if drawn else ""

    def _step(self, statement: Statement, name: str, chain: str | None, unread: str) -> Step:
        scope, read, place = Scope(self.facts, statement), None, statement.place
        if not unread:
            try:
                read = self.best(scope)
            except InputError as error:
                unread = error.message
        declared = read is not None and read.is_declared
        lemma = declared and statement.role == "claim" and not (statement.otherwise or scope.has_guessed())
        step = Step(
            name,
            read.relation if read else None,
            tuple(self.hypotheses(read).values()) if read and declared else (),
            file=place.file,
            line=place.line,
            column=max(place.column, 1),
            chain=chain if read else None,
            unread=unread if len(unread) <= 500 else f"{unread[:300]} ... {unread[-150:]}",
            origin=Origin(self, statement.number, statement.typed, statement.setting.displayed, statement.otherwise),
            declared=statement.setting.declared.restricting,
            unassumed=statement.setting.declared.constraints,
            earlier=tuple(self._lemmas[-LOOK_BACK:]) if lemma else (),
            position=len(self._lemmas) if lemma else 0,
        )
        if lemma:
            self._lemmas.append(step)
        if declared:
            self.declared[statement.number] = step
        return step

    def declared_step(self, scope: Scope) -> Step | None:
        """The step of a link whose symbols are all declared, under the meanings that the scope tries."""
        step = self.declared.get(scope.link.number)
        if step is None or not any(scope.meanings.values()):
            return step
        with suppress(InputError):
            if (read := self.best(scope)).is_declared:
                hypotheses = tuple(self.hypotheses(read).values())
                return replace(step, relation=read.relation, hypotheses=hypotheses, earlier=(), position=0)
        return None

    def lemmas_after(self, step: Step) -> list[Step]:
        return self._lemmas[step.position + 1 :] if step in self._lemmas[step.position : step.position + 1] else []

    def hypotheses(self, read: Read) -> dict[Statement, n.Relation]:
        """What comments assume at a link, and the conditions that stand beside it."""
        scope, found = read.reading.scope, {}
        unknowns = scope.link.setting.declared.unknowns
        for statement in self.facts.assumed + scope.link.setting.statements:
            beside = statement.links is not None and statement.role in SUPPOSED
            if (beside or (statement.setting.commented and statement.role == "hypothesis")) and scope.holds(statement):
                with suppress(InputError):
                    met = len(scope.met)
                    relation = read.reading.shapes.settled(read.reading.relation(statement))
                    current = scope.link.setting.declared.names
                    stale = any(isinstance(x, n.Symbol) and current.get(x.name, x) != x for x in relation.free)
                    # A hypothesis holds for all its indices and is not random, which is more than a condition says.
                    stale |= any(isinstance(x, Function) and x not in unknowns for x in relation.free)
                    if not (
                        stale or scope.has_guessed(met) or _with_named_laws(relation) or (beside and relation.indices)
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

    def given(self, wanted: Callable[[Token], bool]) -> Iterator[Given]:
        """The displayed relation signs that are not claims, each once."""
        roles = dict(self.facts.signs)
        claimed = set()
        for statement in (each for each in self.facts.statements if each.setting.displayed):
            place = Token("", *statement.place[1:3], max(statement.place.column, 1))
            if (statement.role in CHECKED and not statement.otherwise) or (
                statement.setting.commented and self._fault(statement)
            ):
                claimed.add(place)
            elif place in roles and (statement.cue != "arrow" or roles[place] == "inner"):
                roles[place] = statement.otherwise or statement.role
        for place, role in roles.items():
            if place not in claimed and wanted(place):
                yield Given(place.file, place.line, place.column, _ROLES.get(role, role))


def _with_named_laws(relation: n.Relation) -> list[n.Symbol]:
    return [x for x in relation.randoms if not is_of_any_law(x)]


def _for_all(relation: n.Relation, statement: Statement) -> n.Relation:
    """A hypothesis of a comment holds for every value of its indices, and of the names after its "for all"."""
    bounded = statement.setting.sentence is not None and (statement.ranges or statement.setting.statements[1:])
    names = {*statement.every, *(() if bounded else statement.setting.declared.counters)}
    variables = tuple(x for x in relation.free if isinstance(x, n.Symbol) and x.name in names)
    return ForAll(variables, relation) if variables else relation


def _runs_on(statement: Statement) -> bool:
    """Links share a chain while all run the same way."""
    signs = {each.sign.text for each in (*statement.before, statement)} - {"="}
    faulty = any(piece.kind == "fault" for piece in inside(statement.left))
    return not faulty and any(signs <= way for way in ({"<", r"\le"}, {">", r"\ge"}, {r"\preceq"}, {r"\succeq"}))
