"""One link with the facts around it: the search for its proof, and for the edit that would mend it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice

from rpsym.kernel.replay import Theorem
from rpsym.links import caveats, premises, suspicion, wording
from rpsym.links.assumptions import Assumptions
from rpsym.links.model import Models, under_roots
from rpsym.links.moves import Move, Search, State
from rpsym.links.premises import Fact
from rpsym.links.proofs import Proof, Prover
from rpsym.links.suspicion import Mend, View
from rpsym.paper.claims.steps import Paper, Read
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import SUPPOSED, Statement
from rpsym.records.document import SymbolReading
from rpsym.records.evidence import Evidence
from rpsym.records.reasons import Reason
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.opaque import Call, Fixed
from rpsym.terms.traversal import map_children, walk

_MOST_IDENTITIES = 4
_MOST_HYPOTHESES = 8
_MOST_VIEWS = 5
_RETRIES = 4
_REVERSED = {"<": ">=", "<=": ">=", ">": "<=", ">=": "<="}


@dataclass(frozen=True)
class Found:
    sources: tuple[Statement, ...]
    conditions: tuple[n.Relation, ...]
    evidence: Evidence
    theorem: Theorem


@dataclass(frozen=True)
class Suspicion:
    """It `is_firm` unless a property of a matrix could have the same effect as its edit."""

    text: str
    sources: tuple[Statement, ...] = ()
    is_firm: bool = True


class Case:
    """`unusable` gives the first of some statements that the link may not rest on. It is costly, so it comes last."""

    def __init__(
        self,
        paper: Paper,
        scope: Scope,
        seed: int,
        budget: float,
        unusable: Callable[[Iterable[Statement]], Statement | None],
    ) -> None:
        self._paper = paper
        self._scope = scope
        self._unusable = unusable
        try:
            read = paper.read(scope, exact=False)
        except InputError:
            if self.exact is None:
                raise
            read = self.exact
        self._reading = reading = read.reading
        self._own = tuple(reading.unfolded)
        self._obstacles = list(reading.obstacles)
        self._typed = read.relation
        gathered = premises.gather(reading, read.relation)
        self.link = reading.shapes.settled(read.relation)
        self.facts = premises.settled(reading, gathered)
        self._assume = Assumptions(reading, self.link)
        self._models = Models(under_roots(self.link, *(fact.relation for fact in self.facts)))
        self._prover = Prover(seed, budget, self._assume.may_be_positive)
        self._search = Search((), self._models, self._is_identity, self._assume.may_divide)
        self._holds = False

    @cached_property
    def exact(self) -> Read | None:
        with suppress(InputError):
            return self._paper.read(self._scope, exact=True)
        return None

    def symbols(self) -> tuple[SymbolReading, ...]:
        return self._reading.symbols.readings(self.link)

    def _is_identity(self, relation: n.Compare) -> bool | None:
        return self._models.is_identity(relation, self._assume.fixed(relation), tries=10)

    def fails(self) -> bool:
        """Whether the exact reading fails in a random instance."""
        relation = self.exact.relation if self.exact else None
        return isinstance(relation, n.Compare) and not all(
            m.holds(relation) for m in islice(Models().defining(relation), 10)
        )

    def obstacle(self) -> Reason:
        span = self._scope.link.span
        if self._holds:
            return Reason("holds-in-trials", span)
        names = Counter(x.name for x in self.link.free if isinstance(x, n.Symbol))
        if twice := next((name for name, count in names.items() if count > 1), None):
            return Reason("stale-definition", span, twice)
        if self._obstacles:
            return Reason("opaque", span, self._obstacles[0])
        return Reason("budget" if self._prover.exhausted else "no-fact", span)

    def proof(self) -> Found | None:
        if self._unusable(self._own):
            return None
        for _ in range(_RETRIES):
            found = next(self._proofs(), None)
            if found is None or (banned := self._unusable(found.sources)) is None:
                return found
            if not self._ban(banned):
                break
        return None

    def _ban(self, statement: Statement) -> bool:
        before, self.facts = self.facts, [fact for fact in self.facts if statement not in fact.sources]
        return len(self.facts) < len(before)

    def _proofs(self) -> Iterator[Found]:
        link = self.link
        if not isinstance(link, n.Compare):
            yield from self._proved(link, self._hypotheses(link, self.facts), ())
            return
        identity = self._is_identity(link)
        self._holds = bool(identity)
        if identity is None or (link.op != "=" and not identity):
            yield from self._proved(link, (), ())
        self._search = Search(self.facts, self._models, self._is_identity, self._assume.may_divide)
        for state in islice(self._search.identities(link), _MOST_IDENTITIES) if link.op not in ("<", ">", "!=") else ():
            self._holds = True
            yield from self._along(link, state, [])
        yield from self._exactly()
        if link.op == "=":
            for fact in self._equations():
                yield from self._proved(link, [fact], ())
            return
        if link.op in ("<", ">"):
            list(islice(self._search.identities(link), 1))
        start, *others = self._search.states or [State(link)]
        equal = [
            each
            for each in others
            if all(move.rule.is_equation for move in each.moves) and each.mismatch < start.mismatch
        ]
        for state in (start, *sorted(equal, key=lambda each: (each.mismatch, len(each.moves)))[:2]):
            yield from self._along(link, state, self._hypotheses(state.relation, self.facts))

    def _hypotheses(self, relation: n.Relation, facts: Sequence[Fact], equations: bool = False) -> list[Fact]:
        """The inequalities that speak of little but the relation's own atoms."""

        def leaves(node: n.Node) -> set[n.Node]:
            return {part for part in walk(node) if isinstance(part, n.Symbol | Call)}

        own = leaves(relation)
        found = [fact for fact in facts if not fact.instance and (equations or getattr(fact.relation, "op", "") != "=")]
        found = [
            fact
            for fact in found
            if leaves(fact.relation) & own and len(leaves(fact.relation) - own) <= 1 + 2 * equations
        ]
        return found[:_MOST_HYPOTHESES]

    def _along(self, link: n.Compare, state: State, hypotheses: Sequence[Fact]) -> Iterator[Found]:
        """Prove the link with the equations of a state put in, and its inequalities as hypotheses."""
        bounds = [move.rule.fact for move in state.moves if not move.rule.is_equation]
        relations = [link, *(fact.relation for fact in (*bounds, *hypotheses))]
        matches: list[n.Compare] = []
        equations = [move for move in state.moves if move.rule.is_equation]
        with suppress(InputError):
            for move in equations:
                relations = [self._search.rewritten(each, move.rule, matches, {}) for each in relations]
            given = [
                replace(fact, relation=each) for fact, each in zip((*bounds, *hypotheses), relations[1:], strict=True)
            ]
            shown = [self._prover.prove(each, check=False) for each in dict.fromkeys(matches)]
            if all(shown):
                yield from self._proved(relations[0], given, equations, [each for each in shown if each])

    def _proved(
        self, relation: n.Relation, facts: Sequence[Fact], moves: Sequence[Move], lemmas: Sequence[Proof] = ()
    ) -> Iterator[Found]:
        fixed = self._assume.fixed(relation)
        if proof := self._prover.prove(relation, facts, fixed):
            used = [*proof.facts, *(move.rule.fact for move in moves)]
            names = {
                part.name
                for each in (relation, *(fact.relation for fact in used))
                for part in walk(each)
                if isinstance(part, n.Symbol | Call)
            }
            flagged = [each for name in sorted(names) for each in self._reading.symbols.backing.get(name, ())]
            conditions = [
                *proof.conditions,
                *(each for lemma in lemmas for each in lemma.conditions),
                *self._assume.conditions(fixed, relation, [fact.relation for fact in proof.facts]),
            ]
            yield Found(
                (*self._own, *flagged, *(each for fact in used for each in fact.sources)),
                tuple(conditions),
                proof.evidence,
                proof.theorem,
            )

    def _exactly(self) -> Iterator[Found]:
        """The exact reading knows entries, minima and declared laws, which the other one treats as opaque."""
        if (read := self.exact) is None or (read.relation == self._typed and not read.is_declared):
            return
        if not read.is_declared and isinstance(read.relation, n.Compare) and self.fails():
            return
        reading = self._paper.read(self._scope, exact=True).reading
        link = reading.relation(self._scope.link)
        own = tuple(reading.unfolded)
        gathered = premises.gather(reading, link) if read.is_declared else []
        link, facts = reading.shapes.settled(link), premises.settled(reading, gathered)
        facts = [fact for fact in self._hypotheses(link, facts, equations=True) if not fact.relation.randoms]
        facts = [
            fact
            for fact in facts
            if not (fact.relation.indices and fact.sources[0].role == "condition") and not self._unusable(fact.sources)
        ]
        # A symbol is taken to be fixed only if the link shows it outside every mean.
        if not set(map(reading.shapes.settled, reading.fixed)) <= _outside_means(link):
            return
        if (facts or not read.is_declared) and (proof := self._prover.prove(link, facts)):
            flagged = [each for x in link.free for each in reading.symbols.backing.get(x.name, ())]
            conditions = (*proof.conditions, *map(Fixed, reading.fixed))
            yield Found(
                (*own, *flagged, *(each for fact in proof.facts for each in fact.sources)),
                conditions,
                proof.evidence,
                proof.theorem,
            )

    def _solved(self) -> Iterator[tuple[Fact, View]]:
        """The equations just before a link of the form `name = formula`, with the formula put in for the name."""
        link, number = self.link, self._scope.link.number
        if not (isinstance(link, n.Compare) and link.op == "=" and isinstance(link.lhs, n.Symbol | Call)):
            return
        for fact in (fact for fact in self.facts if not fact.instance):
            equation, source = fact.relation, fact.sources[-1] if fact.sources[0].last is False else fact.sources[0]
            near = source.links is not None or (0 < number - source.number < 8 and source.setting.displayed)
            if not (near and isinstance(equation, n.Compare) and equation.op == "="):
                continue
            within = link.lhs in walk(equation) and link.lhs not in (equation.lhs, equation.rhs)
            if within and not self._is_identity(equation):
                yield fact, View(partial(_put_in, equation), (fact,), frozenset(), solves=True)

    def _equations(self) -> Iterator[Fact]:
        """The equations that the link solves, or that stand before its arrow."""
        assert isinstance(self.link, n.Compare)
        for fact, view in self._solved():
            with suppress(InputError):
                if self._is_identity(view.seen(self.link)):
                    self._holds = True
                    yield fact
        yield from (
            fact for fact in self.facts if any(each.cue == "arrow" and each.role in SUPPOSED for each in fact.sources)
        )

    def suspicion(self) -> Suspicion | None:
        link, statement = self.link, self._scope.link
        if (
            not isinstance(link, n.Compare)
            or self._holds
            or link.op in ("!=", "loewner")
            or (self._reading.conventions and self._rival_holds())
        ):
            return None
        if self._reading.is_loose:
            return None
        strict = bool(statement.otherwise)
        for mend in islice(suspicion.mends(link, list(self._views(link)), self._models), 12):
            sources = tuple(each for fact in mend.view.facts for each in fact.sources)
            evident = suspicion.is_evidence(mend, link, self._models, strict) and self._follows(mend)
            if evident and not self._unusable((*self._own, *sources)):
                edit = mend.edit
                firm = edit.kind in ("sign", "number") or edit.place.term.is_scalar or edit.factor is not None
                return Suspicion(wording.mend(mend), sources, firm)
        if link.op in _REVERSED and not strict and not caveats.hedge(self._scope) and suspicion.size(link) > 3:
            return self._reversed(link) or self._too_tight(link)
        return None

    def _is_pointed_to(self, statement: Statement) -> bool:
        beside = statement.links is not None or statement.setting.sentence is self._scope.link.setting.sentence
        return statement.role == "definition" or beside or self._scope.is_cited(statement)

    def _follows(self, mend: Mend) -> bool:
        """Whether the bounds that were put into a mended link run the right way."""
        state = mend.view.state
        if state is None or all(move.rule.is_equation for move in state.moves):
            return True
        self._prover.refill()
        return any(self._along(mend.link, state, []))

    def _rival_holds(self) -> bool:
        with suppress(InputError):
            others = (self._reading.again(number) for number in range(len(self._reading.conventions[:4])))
            return any(isinstance(each, n.Compare) and self._is_identity(each) for each in others)
        return False

    def _reversed(self, link: n.Compare) -> Suspicion | None:
        """An earlier claim does not count here, since a paper may show both directions in turn."""
        opposite, fixed = replace(link, op=_REVERSED[link.op]), self._assume.fixed(link)
        facts = [
            fact for fact in self._hypotheses(link, self.facts) if all(each.role in SUPPOSED for each in fact.sources)
        ]
        if not suspicion.is_strict(opposite, [fact.relation for fact in facts], fixed, self._models):
            return None
        self._prover.refill()
        found = next(self._proved(opposite, facts, ()), None)
        if found is None or self._unusable(found.sources):
            return None
        return Suspicion(wording.opposite(found.conditions), found.sources)

    def _too_tight(self, link: n.Compare) -> Suspicion | None:
        """The bound fails, and with another coefficient it would hold for all values."""
        for mend in islice(suspicion.loosenings(link, self._assume.fixed(link), self._models), 2):
            self._prover.refill()
            if any(self._proved(mend.link, (), ())):
                return Suspicion(wording.mend(mend))
        return None

    def _views(self, link: n.Compare) -> Iterator[View]:
        start, *others = self._search.states or [State(link)]
        nearer = [
            each
            for each in others
            if each.mismatch < start.mismatch + all(move.rule.fact.instance for move in each.moves) or not each.mismatch
        ]
        # The other bound of a chain is a mirror of the link.
        own = {each for each in self._scope.link.before if each.sign.text != "="}
        nearer = [each for each in nearer if all(own.isdisjoint(move.rule.fact.sources) for move in each.moves)]
        nearer.sort(key=lambda each: (each.mismatch, len(each.moves)))
        for state in (start, *nearer[:_MOST_VIEWS]):
            seen = partial(self._search.replayed, state.moves)
            facts = tuple(move.rule.fact for move in state.moves)
            meant = all(any(map(self._is_pointed_to, fact.sources)) for fact in facts)
            yield View(seen, facts, self._assume.fixed(state.relation), is_meant=meant, state=state)
        yield from (view for _, view in self._solved())


def _outside_means(node: n.Node) -> set[n.Node]:
    inner = () if isinstance(node, n.Expect | n.Variance) else node.children
    return {node}.union(*map(_outside_means, inner))


def _put_in(equation: n.Compare, solution: n.Compare) -> n.Compare:
    def visit(part: n.Node) -> n.Node:
        if isinstance(part, n.Grad) and part.variable == solution.lhs:
            return replace(part, at=visit(part.at))  # type: ignore[arg-type]
        return (
            solution.rhs if part == solution.lhs else part if isinstance(part, n.Symbol) else map_children(part, visit)
        )

    return map_children(equation, visit)
