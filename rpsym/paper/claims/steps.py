"""A paper whose facts have been gathered, and the steps that its claims become."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from rpsym.paper.claims.reader import Reader, with_named_laws
from rpsym.paper.claims.state import State
from rpsym.paper.facts.gather import Facts
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import CHECKED, Statement
from rpsym.paper.infer.labelling import Evidence
from rpsym.paper.syntax.pieces import inside, spell
from rpsym.paper.tex.tokens import Token
from rpsym.records.document import LOOK_BACK, Given, Origin, Step
from rpsym.terms.errors import InputError
from rpsym.terms.opaque import Typed, with_operators

_RANDOM = (
    "this hypothesis is about the random {}, whose law is already fixed. "
    "State a model with `% rpsym define y = ...`, or assume something about an expectation."
)
_STOPPED = "its check was stopped."  # Nothing else leaves a draft in the results.
_ROLES = {
    "remark": "reason",
    "aside": "remark",
    "equation": "equation to solve",
    "inner": "part of a term",
    "skip": "skipped",
}


class Paper(Reader):
    """`digest` is a hash of all the text that was read. `dismissed` are the numbers of some of its links."""

    def __init__(self, facts: Facts, digest: str, dismissed: frozenset[int]) -> None:
        super().__init__(facts, Evidence(facts))
        self.digest = digest
        self.links = dict.fromkeys(each for each in facts.statements if each.role in CHECKED)
        self.dismissed = dismissed
        # In a paper with comments, the steps whose symbols are all declared. They are lemmas for one another.
        self.declared: dict[int, Step] = {}
        self._lemmas: list[Step] = []

    def steps(
        self, wanted: Callable[[Token], bool], begin: Callable[[], None] = lambda: None, drafts: bool = False
    ) -> list[Step]:
        """The first is never a draft, so it is known whether there are any. Nor are steps that may be lemmas."""
        found, taken = list[Step](), Counter[str]()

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
            if drafts and found and not self.may_be_declared(statement):
                found += [self._draft(statement, own, chain)] if wanted(statement.place) else []
            elif wanted(statement.place) or self.facts.has_comments:
                begin()
                step = self._step(statement, own, chain, cause)
                readable = step.relation is not None or not statement.otherwise
                found += [step] if wanted(statement.place) and readable else []
        return found

    def _draft(self, statement: Statement, name: str, chain: str | None) -> Step:
        origin = replace(self._origin(statement), is_draft=True)
        return Step(name, None, **statement.span._asdict(), chain=chain, unread=_STOPPED, origin=origin)

    def finished(self, draft: Step, number: int) -> Step:
        """The step that the draft of this statement becomes."""
        return self._step(self.facts.statements[number], draft.name, draft.chain, "")

    def _origin(self, statement: Statement) -> Origin:
        return Origin(self, statement.number, statement.typed, statement.setting.displayed, statement.otherwise)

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
        drawn = with_named_laws(relation)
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
            tuple(self.hypotheses(read, unrelated=True).values()) if read and declared else (),
            file=place.file,
            line=place.line,
            column=max(place.column, 1),
            chain=chain if read and not read.reading.has_constant else None,
            unread=unread if len(unread) <= 500 else f"{unread[:300]} ... {unread[-150:]}",
            origin=_with_typed(self._origin(statement), statement, read.reading) if read else self._origin(statement),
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
                hypotheses = tuple(self.hypotheses(read, unrelated=True).values())
                return replace(step, relation=read.relation, hypotheses=hypotheses, earlier=(), position=0)
        return None

    def lemmas_after(self, step: Step) -> list[Step]:
        return self._lemmas[step.position + 1 :] if step in self._lemmas[step.position : step.position + 1] else []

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


def _with_typed(origin: Origin, statement: Statement, reading: State) -> Origin:
    if statement.quality:
        return origin
    rows = ([piece for piece in side if piece.kind != "gap"] for side in (statement.left, statement.right))
    left, right = (with_operators(spell(row)) for row in rows)
    typed = Typed(left, statement.sign.text, right, "up to a constant" * reading.is_recast_by_words)
    return replace(origin, as_typed=typed, is_recast=reading.is_recast)


def _runs_on(statement: Statement) -> bool:
    """Links share a chain while all run the same way."""
    signs = {each.sign.text for each in (*statement.before, statement)} - {"="}
    faulty = any(piece.kind == "fault" for piece in inside(statement.left))
    return not faulty and any(signs <= way for way in ({"<", r"\le"}, {">", r"\ge"}, {r"\preceq"}, {r"\succeq"}))
