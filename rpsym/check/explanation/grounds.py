"""Find what a proof rests on.

A certificate holds much that its claim does not need: search keeps every rewrite that it has made, gives z3 every fact
that might help, and works out a mean even where it cancels. So the kernel's moves are made again with a trace, and then
without each thing that the trace shows. What they still reach the claim without is left out.
"""

from collections.abc import Callable, Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, NamedTuple

from rpsym.check.explanation.names import NAMES, fact_of, moment
from rpsym.check.explanation.tracing import Marks, Moment, TracingTheory
from rpsym.kernel import certificate as moves
from rpsym.kernel.arithmetic import SIGNS
from rpsym.kernel.axioms import AXIOMS, name_of
from rpsym.kernel.budget import Budget, Exhausted
from rpsym.kernel.certificate import Move, Statement
from rpsym.kernel.conditions import conditions, promises
from rpsym.kernel.inference import RuleError, infer
from rpsym.kernel.lemmas import instance
from rpsym.kernel.replay import _MISFITS, Z3_WORK, Theorem, _make
from rpsym.kernel.rules import expectation, matrices
from rpsym.kernel.wellformed import types_of
from rpsym.library.general import General
from rpsym.library.lemmas import PROOFS
from rpsym.records.explanation import Fact, Grounds
from rpsym.terms.build import Eq
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Apply, Compare, Expect, Relation, Symbol, Term
from rpsym.terms.traversal import walk

_SHORTCUT = 12_000  # work for each try
_SOLVER = 300
_PARING = 40_000  # work for all the replays that leave something out


@dataclass(frozen=True)
class _Given:
    field: Literal["hypotheses", "uses"]
    place: int


@dataclass(frozen=True)
class _Drawn:
    """The mark of a statement that a named fact gives."""

    relation: Relation


class _Route(NamedTuple):
    """Moves to the claim. A shortcut leaves means as they are, and starts from what earlier steps have shown."""

    moves: Sequence[Move]
    shown: Sequence[tuple[Relation, _Given]] = ()
    is_shortcut: bool = True


class Argument:
    """A theorem's proof, pared down. `steps` has the place of each earlier step that it may use."""

    def __init__(
        self, theorem: Theorem, hypotheses: Sequence[Relation], steps: Mapping[Statement, int], budget: Budget
    ) -> None:
        self._theorem = theorem
        self._claim = theorem.statement.claim
        self._lemmas = [lemma.statement for lemma in theorem.lemmas]
        self._hypotheses = {each: _Given("hypotheses", place) for place, each in enumerate(hypotheses)}
        parts = walk(self._claim, *theorem.statement.hypotheses, *(each.claim for each in steps))
        self._shows_an_inverse = any(isinstance(x, Apply) and x.function == "inv" for x in parts)
        self._steps = steps
        self._budget = budget
        self._marks: Marks = {}
        self._is_reached = False
        self._idle: set[Hashable] = set()
        for route in (*self._shortcuts(), _Route(theorem.certificate.moves, is_shortcut=False)):
            self._route, before = route, budget.left
            with budget.at_most(_SHORTCUT if route.is_shortcut else before):
                self._reaches(())
            if self._is_reached:
                self._cost = before - budget.left
                self._pare(lambda: [x for x in self._worth_naming() if not isinstance(x, Moment)])
                return
        raise Exhausted

    @property
    def grounds(self) -> Grounds:
        def places(field: str) -> tuple[int, ...]:
            return tuple(sorted(x.place for x in self._marks if isinstance(x, _Given) and x.field == field))

        moments = sorted((x for x in self._marks if isinstance(x, Moment)), key=lambda x: x.order)
        highest = {x.symbol.name: x.order for x in moments}
        met = (moment(x.symbol, highest[x.symbol.name]) if isinstance(x, Moment) else x for x in self._worth_naming())
        facts = list(dict.fromkeys(x for x in met if isinstance(x, Fact)))
        merged = {x.name: replace(x, of=tuple(y for z in facts if z.name == x.name for y in z.of)) for x in facts}
        return Grounds(tuple(merged.values()), places("hypotheses"), places("uses"))

    def statements(self) -> list[Relation]:
        """What the named facts say here, as far as the claim needs it."""
        self._pare(lambda: [x for x in self._marks if isinstance(x, _Drawn)])
        return [x.relation for x in self._marks if isinstance(x, _Drawn)]

    def _worth_naming(self) -> list[Hashable]:
        marks = [x for x in self._marks if not isinstance(x, _Drawn)]
        major = [x for x in marks if not (isinstance(x, Fact) and x.is_minor)]
        return marks if all(isinstance(x, _Given) and x.field == "hypotheses" for x in major) else major

    def _shortcuts(self) -> Iterator[_Route]:
        """The plainest ways to a claim: its sides are alike, or are means of what is alike, or earlier steps add up."""
        claim = self._claim
        if not isinstance(claim, Compare):
            return
        yield _Route([moves.Restate(claim, None)])
        over = tuple(dict.fromkeys(x for part in walk(claim) if isinstance(part, Expect) for x in part.over))
        has_means = all(any(isinstance(x, Expect) for x in walk(side)) for side in (claim.lhs, claim.rhs))
        if over and claim.op == "=":
            with suppress(RuleError):
                inside = [x for x in expectation.pointwise(claim, over).premises if isinstance(x, Relation)]
                linearity = moves.Apply(name_of(expectation.pointwise), (claim, over))
                finish: list[Move] = [*(moves.Restate(each, None) for each in inside), linearity]
                yield _Route(finish)
                if has_means:
                    yield _Route([*self._theorem.certificate.moves, *finish])
        shown = [
            (instance(self._lemmas[move.lemma], dict(move.values)).claim, mark)
            for move in self._theorem.certificate.moves
            if isinstance(move, moves.Use) and isinstance(mark := self._mark(move), _Given)
        ]
        if shown and claim.op == "=":
            yield _Route([moves.Restate(claim, relation) for relation, _ in shown], shown)
        if shown and _is_scalar(claim):
            free = dict.fromkeys(x for each in (claim, *(relation for relation, _ in shown)) for x in each.free)
            scalars = [x for x in free if isinstance(x, Symbol) and x.is_scalar]
            facts = (*(x for x, _ in shown), *self._hypotheses, *(each for x in scalars for each in promises(x)))
            added = moves.Arithmetic(claim, tuple(filter(_is_scalar, facts)), by_z3=True)
            yield _Route([*map(moves.Introduce, scalars), added], shown)
        if has_means:
            yield _Route(self._theorem.certificate.moves)

    def _pare(self, candidates: Callable[[], Sequence[Hashable]]) -> None:
        tried: set[Hashable] = set()
        for _ in range(_PARING // max(self._cost, 1)):
            if not (untried := [x for x in candidates() if x not in tried]):
                return
            tried.add(mark := untried[-1])
            with self._budget.at_most(2 * self._cost + _SOLVER):
                if self._reaches({*self._idle, mark}):
                    self._idle.add(mark)

    def _reaches(self, without: Collection[Hashable]) -> bool:
        """Whether the moves reach the claim without these. If so, its marks are kept."""
        route = self._route
        theory = TracingTheory(
            self._budget, "as written" if route.shown else "by body" if route.is_shortcut else "worked out"
        )
        statement = self._theorem.statement
        given = [
            *((each, None) for each in (*conditions(self._claim), *statement.conditions)),
            *((each, None) for relation, _ in route.shown for each in conditions(relation)),
            *((each, self._hypotheses.get(each)) for each in statement.hypotheses),
            *route.shown,
        ]
        for relation, mark in given:
            if mark not in without:
                with theory.trail.apart(mark):
                    theory.assume(relation)
        self._play(theory, route, self._claim, without)
        if reached := self._claim in theory.marks:
            self._marks, self._is_reached = theory.marks[self._claim], True
        return reached

    def _play(self, theory: TracingTheory, route: _Route, goal: Relation, without: Collection[Hashable]) -> None:
        """A move that no longer holds is passed over."""
        for move in route.moves:
            if goal in theory.marks:
                return
            if (mark := self._mark(move)) in without:
                continue
            with theory.trail.apart(mark), suppress(*_MISFITS):
                match move:
                    case moves.Suppose(hypotheses, inner_goal, inner):
                        side = theory.fork(hypotheses)
                        self._play(side, route._replace(moves=inner), inner_goal, without)
                        theory.join(side, inner_goal)
                    case moves.Arithmetic(wanted, facts, by_z3):
                        work = (_SOLVER if route.is_shortcut else Z3_WORK) * by_z3
                        theory.arithmetic(wanted, [each for each in facts if each in theory.marks], work)
                    case moves.Use() if isinstance(mark, _Given):
                        # What an earlier step assumes was said with that step.
                        with theory.trail.granting(*self._hypotheses):
                            _make(theory, move, self._lemmas)
                    case moves.Apply() | moves.Use() if isinstance(mark, Fact) and not mark.is_minor:
                        self._draw(theory, move, without)
                    case _:
                        _make(theory, move, self._lemmas)

    def _draw(self, theory: TracingTheory, move: moves.Apply | moves.Use, without: Collection[Hashable]) -> None:
        """Make the move of a named fact, and mark each conclusion as its own."""
        if isinstance(move, moves.Use):
            inference = infer([], instance(self._lemmas[move.lemma], dict(move.values)).claim)
        else:
            inference = AXIOMS[move.rule].rule(*move.arguments)
        if inference.unfolds:
            if (unfolding := _Drawn(Eq(*inference.unfolds))) in without:
                return
            theory.trail.met[unfolding] = None
        new = [x for x in inference.conclusions if isinstance(x, Relation) and x not in theory.marks]
        _make(theory, move, self._lemmas)
        for conclusion in (x for x in dict.fromkeys(new) if x in theory.marks):
            theory.marks[conclusion][_Drawn(conclusion)] = None
            if _Drawn(conclusion) in without:
                theory.drop(conclusion)

    def _mark(self, move: Move) -> Hashable:
        match move:
            case moves.Apply(rule) if rule == name_of(matrices.inverse_equations) and not self._shows_an_inverse:
                return None  # Search turns B'B = I into an inverse, which the reader never sees.
            case moves.Apply(rule, arguments):
                return fact_of(AXIOMS[rule].rule, arguments)
            case moves.Use(number) if self._lemmas[number] in self._steps:
                return _Given("uses", self._steps[self._lemmas[number]])
            case moves.Use(number, values):
                return _of_library(self._lemmas[number], tuple(old for old, _ in values if isinstance(old, Symbol)))
        return None


def _is_scalar(relation: Relation) -> bool:
    return isinstance(relation, Compare) and relation.lhs.is_scalar and relation.op in SIGNS


@lru_cache(maxsize=1_000)
def _of_library(statement: Statement, symbols: tuple[Symbol, ...]) -> Fact | None:
    """A certificate holds a lemma as a statement about symbols, which stand for the lemma's terms in their order."""
    terms = tuple(x for x in symbols if "dimension" not in x.flags)
    for lemma in (each for each in PROOFS if each in NAMES and types_of(each) == (Term,) * len(terms)):
        with suppress(RuleError, InputError):
            if statement in General(lemma, terms).statements:
                return fact_of(lemma, terms)
    return None
