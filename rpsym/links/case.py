"""One link with the facts around it: what a proof may use, and what it then rests on."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import islice

from rpsym.kernel.replay import Theorem
from rpsym.links import (
    binaries,
    borrowing,
    choices,
    covariances,
    cross_terms,
    denials,
    evidence,
    independence,
    monotony,
    optima,
    premises,
    projections,
    provisos,
    restrictions,
    sets,
    smoothness,
    solutions,
    totals,
)
from rpsym.links.assumptions import Assumptions
from rpsym.links.effort import Spent
from rpsym.links.index_sets import Limits
from rpsym.links.model import Models, under_roots
from rpsym.links.moves import Move, Search, State
from rpsym.links.premises import Fact
from rpsym.links.proofs import Proof, Prover, fails
from rpsym.links.slopes import chained
from rpsym.links.suspicion import View
from rpsym.links.translation import applied
from rpsym.links.unknowns import Unknowns
from rpsym.paper.claims.piecewise import NEGATED
from rpsym.paper.claims.reader import Read, Reader
from rpsym.paper.claims.regularity import regularity
from rpsym.paper.facts import strays
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import CHECKED, SUPPOSED, Statement
from rpsym.records.document import SymbolReading
from rpsym.records.evidence import Evidence
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.opaque import Call, Fixed, is_plain
from rpsym.terms.traversal import walk
from rpsym.terms.vocabulary import has_unknowns

_KINKED = ("abs", "sqrt", "maximum", "minimum")
_MOST_HYPOTHESES = 8
SHORT = 20


@dataclass(frozen=True)
class Found:
    """`borrowed` are the sources that may not be in force, or not in the form in which they were used."""

    sources: tuple[Statement, ...]
    conditions: tuple[n.Relation, ...]
    evidence: Evidence
    theorem: Theorem
    borrowed: tuple[Statement, ...] = ()
    reads: tuple[SymbolReading, ...] = ()


class Case:
    """`unusable` gives the first of some statements that the link may not rest on. It is costly, so it comes last.

    A second try at a link borrows facts. It is given the `first`.
    """

    def __init__(
        self,
        paper: Reader,
        scope: Scope,
        seed: int,
        budget: float,
        unusable: Callable[[Iterable[Statement]], Statement | None],
        first: Case | None = None,
    ) -> None:
        self.paper = paper
        self.scope = scope
        self.unusable = unusable
        try:
            read = paper.read(scope, exact=False)
        except InputError:
            if self.exact is None:
                raise
            read = self.exact
        self.reading = reading = read.reading
        self.own = tuple(reading.unfolded)
        self.obstacles = list(reading.obstacles)
        self.typed = read.relation
        self._taken_as_fixed = tuple(map(Fixed, reading.fixed))
        gathered = [*solutions.of_marked(reading, read.relation), *premises.gather(reading, read.relation)]
        self.borrows = first is not None
        if first and not reading.exact:
            gathered += borrowing.borrowed(reading, read.relation, gathered, first.banned)
            gathered += independence.products(reading, read.relation)
            gathered += cross_terms.facts(reading, reading.shapes.settled(read.relation))
        if getattr(link := reading.shapes.settled(read.relation), "op", "=") != "=" or is_kinked(link):
            gathered[:0] = [*optima.bounds(reading, link, gathered), *binaries.bounds(link, reading.symbols.binary)]
            gathered += [*smoothness.bounds(reading, link), *totals.bounds(reading, link, gathered)]
            gathered += [*monotony.bounds(reading, link), *sets.bounds(link), *evidence.bounds(reading, link, gathered)]
        gathered += [
            *projections.facts(reading, link, gathered),
            *restrictions.facts(reading.scope, link, gathered),
        ]
        link, facts = reading.shapes.settled(read.relation), premises.settled(reading, gathered)
        limited = Limits(link, [fact.relation for fact in facts])
        self.link, self.facts = limited(link), [replace(fact, relation=limited(fact.relation)) for fact in facts]
        weights = dict.fromkeys(map(reading.shapes.settled, reading.weights))
        # Every proof may use these, since the notation takes them for granted.
        self._weights = [*(Fact(x, (), needs=(x,)) for x in weights), *covariances.semidefinite(self.link, scope)]
        self.assume = Assumptions(reading, self.link, generous=self.borrows)
        self.models = Models(under_roots(self.link, *(fact.relation for fact in (*self.facts, *self._weights))))
        self.prover = Prover(seed, budget, self.assume.may_be_positive, attempts=2 if self.borrows else 4)
        self.search = Search((), self.models, self.is_identity, self.assume.may_divide, lambda _: ())
        # Whether facts make its sides agree in random instances, and the states in which they do.
        self.holds = False
        self.agreeing: list[State] = []
        self.banned: set[Statement] = set()
        # Whether a proof was found, under a condition that the paper denies.
        self.is_denied = False
        # Whether this try knows more of the link's functions than the first did.
        self.knows_more = first is None or not self.regularities() <= first.regularities()

    @cached_property
    def exact(self) -> Read | None:
        with suppress(InputError):
            return self.paper.read(self.scope, exact=True)
        return None

    def symbols(self) -> tuple[SymbolReading, ...]:
        return self.reading.symbols.readings(self.link)

    def awaits(self, source: Statement) -> bool:
        """Whether it is a claim whose verdict counts. A lemma that comes later is taken on trust."""
        return source.role in CHECKED and self.scope.precedes(source)

    def is_identity(self, relation: n.Compare) -> bool | None:
        return self.models.is_identity(relation, self.assume.fixed(relation), tries=10)

    def fails(self) -> bool:
        """Whether the exact reading fails in a random instance."""
        relation = self.exact.relation if self.exact and not has_unknowns(self.exact.relation) else None
        return isinstance(relation, n.Compare) and not all(
            m.holds(relation) for m in islice(Models().defining(relation), 10)
        )

    def denies(self, conditions: tuple[n.Relation, ...]) -> bool:
        """Whether the opposite of a condition such as c > 0 follows from what the paper states."""
        stated = [x for x in self.facts if not x.borrowed]
        short = [x for x in stated if x.sources and is_plain(x.relation) and x.relation.node_count < SHORT]
        defined = [x.relation for x in stated if x.instance and x.sources]
        names = {x.lhs for x in defined if isinstance(x, n.Compare)}
        for condition in (x for x in conditions if isinstance(x, n.Compare) and x.op in ("<", ">") and x.free):
            if any(x.relation == replace(condition, op=NEGATED[condition.op][:end]) for x in stated for end in (2, 1)):
                return True
            bounds = [x for x in short if leaves(x.relation) <= leaves(condition)]
            bounds += provisos.in_force(self.reading, condition) if names & leaves(condition) else []
            if bounds and self._fails_under(condition, bounds):
                return True
        return denials.fixes_what_varies(self.link, defined, conditions) or denials.denies(
            self.reading, self.assume, self.link, conditions
        )

    def misused(self, sources: Sequence[Statement]) -> Statement | None:
        """The first source of a proof that does not say of this link what the proof took from it."""
        for source in dict.fromkeys(sources):
            bounds = provisos.asked(self.reading, source, self.link) if source.role in CHECKED else ()
            is_failing = (self._fails_under(x, provisos.in_force(self.reading, x)) for x in bounds)
            if strays.is_stray(self.scope, source) or any(is_failing):
                return source
        return choices.beyond_its_members(self.reading, self.link, sources)

    def _fails_under(self, bound: n.Relation, facts: Sequence[Fact]) -> bool:
        if isinstance(bound, n.Compare) and bound.op in NEGATED and is_plain(bound):
            self.prover.refill()
            with suppress(Spent):
                return bool(self.prover.prove(replace(bound, op=NEGATED[bound.op]), facts))
        return False

    def discharged(self, found: Found) -> Found:
        """Without the conditions that the bounds in force give."""
        plain = [x for x in self.facts if is_plain(x.relation) and not (x.borrowed or x.relation.randoms)]
        # A bound on a letter says nothing of the same letter under a sum or a minimum.
        formulas = (self.link, *(fact.relation for fact in self.facts))
        free = {x for each in formulas for x in each.free} - {x for part in walk(*formulas) for x in part.bound}
        for condition in found.conditions[:_MOST_HYPOTHESES]:
            is_own = isinstance(condition, n.Compare | n.Property) and free.issuperset(condition.free)
            if not is_own or not is_plain(condition) or condition.randoms:
                continue
            # A claim of the paper that is not proved would be a worse ground than the condition is.
            bounds = [x for x in self.hypotheses(condition, plain) if all(y.role in SUPPOSED for y in x.sources)]
            self.prover.refill()
            with suppress(Spent):
                if bounds and (proof := self.prover.prove(condition, bounds)) and not proof.conditions:
                    sources = (*self._flagged(condition, proof.facts), *(y for x in proof.facts for y in x.sources))
                    if not self.unusable(sources):
                        left = tuple(each for each in found.conditions if each != condition)
                        found = replace(found, sources=(*found.sources, *sources), conditions=left)
        return found

    def is_repeat(self, relation: n.Relation, facts: Sequence[Fact]) -> bool:
        """Whether a second try has nothing that the first had not."""
        return self.borrows and not (any(fact.borrowed for fact in facts) or self.assume.parameters(relation))

    def ban(self, statement: Statement) -> bool:
        is_new = statement not in self.banned
        self.banned.add(statement)
        self.facts = [fact for fact in self.facts if statement not in fact.sources]
        return is_new

    def nearest(self, link: n.Compare, count: int) -> list[State]:
        """The link, and the states in which equations have brought its sides nearer to each other."""
        start, *others = self.search.states or [State(link)]
        equal = [x for x in others if all(move.rule.is_equation for move in x.moves) and x.mismatch < start.mismatch]
        return [start, *sorted(equal, key=lambda each: (each.mismatch, len(each.moves)))[:count]]

    def among_unknowns(self, link: n.Compare, facts: Sequence[Fact]) -> Iterator[Found]:
        """The prover's own functions, sequences and means know more than opaque terms do, and cost more."""
        if proof := self._as_unknowns(link, facts):
            sources = (*self.own, *self._flagged(link, proof.facts), *proof.stated)
            sources += tuple(each for fact in proof.facts for each in fact.sources)
            needs = (each for fact in proof.facts for each in fact.needs)
            yield Found(sources, (*proof.conditions, *needs), proof.evidence, proof.theorem)

    def _as_unknowns(self, relation: n.Relation, facts: Sequence[Fact]) -> Proof | None:
        is_order = isinstance(relation, n.Compare) and relation.op not in ("!=", "loewner")
        if not (isinstance(relation, n.Compare) and is_order and self.knows_more) or is_plain(relation):
            return None
        alone = fails(relation, [fact.relation for fact in self.hypotheses(relation, facts)])
        return self.prover.first(Unknowns(self.reading, relation, self.assume, self.banned).goals(facts, alone))

    def regularities(self) -> set[Statement]:
        """What is stated of the smoothness and the convexity of the link's functions."""
        calls = (applied(x)[0] for x in walk(chained(self.link)) if isinstance(x, Call) and not x.is_member)
        return {each for call in calls for each in regularity(self.reading, call).sources}

    def _flagged(self, relation: n.Relation, facts: Sequence[Fact]) -> list[Statement]:
        parts = walk(relation, *(fact.relation for fact in facts))
        names = {part.name for part in parts if isinstance(part, n.Symbol | Call)}
        return [each for name in sorted(names) for each in self.reading.symbols.backing.get(name, ())]

    def hypotheses(self, relation: n.Relation, facts: Sequence[Fact], equations: bool = False) -> list[Fact]:
        """The inequalities that speak of little but the relation's own atoms."""

        own = leaves(relation)
        found = [x for x in facts if (equations and not x.instance) or getattr(x.relation, "op", "") != "="]
        found = [x for x in found if not x.instance or leaves(x.relation) <= own]
        found = [
            fact
            for fact in found
            if leaves(fact.relation) & own and len(leaves(fact.relation) - own) <= 1 + 2 * equations
        ]
        if self.borrows:
            lent = [fact for fact in found if fact.borrowed and fact.relation.node_count > 6]
            lent.sort(key=lambda fact: len(leaves(fact.relation) - own) - len(leaves(fact.relation) & own) / 2)
            ranges = [fact for fact in found if fact.borrowed and fact not in lent]
            return [*lent[:3], *ranges[:3], *[fact for fact in found if not fact.borrowed][:3]]
        # What both sides have as a summand cancels, and needs no bound.
        changed = _changed(relation)
        return sorted(found, key=lambda fact: leaves(fact.relation).isdisjoint(changed))[:_MOST_HYPOTHESES]

    def along(
        self, link: n.Compare, state: State, hypotheses: Sequence[Fact], among_unknowns: bool = False
    ) -> Iterator[Found]:
        """Prove the link with the equations of a state put in, and its inequalities as hypotheses."""
        bounds = [move.rule.fact for move in state.moves if not move.rule.is_equation]
        relations = [link, *(fact.relation for fact in (*bounds, *hypotheses))]
        matches: list[n.Compare] = []
        equations = [move for move in state.moves if move.rule.is_equation]
        with suppress(InputError):
            for move in equations:
                relations = [self.search.rewritten(each, move.rule, matches, {}) for each in relations]
            given = [
                replace(fact, relation=each) for fact, each in zip((*bounds, *hypotheses), relations[1:], strict=True)
            ]
            shown = [self.prover.prove(each, check=False) for each in dict.fromkeys(matches)]
            if all(shown):
                yield from self.proved(relations[0], given, equations, [each for each in shown if each], among_unknowns)

    def proved(
        self,
        relation: n.Relation,
        facts: Sequence[Fact],
        moves: Sequence[Move],
        lemmas: Sequence[Proof] = (),
        among_unknowns: bool = False,
    ) -> Iterator[Found]:
        fixed = self.assume.fixed(relation)
        if self.is_repeat(relation, [*facts, *(move.rule.fact for move in moves)]):
            return
        if among_unknowns:
            proof = self._as_unknowns(relation, facts)
        else:
            proof = self.prover.prove(relation, [*facts, *self._weights], fixed)
        if proof:
            used = [*proof.facts, *(move.rule.fact for move in moves)]
            conditions = [
                *proof.conditions,
                *self._taken_as_fixed,
                *(each for fact in used for each in fact.needs),
                *(each for lemma in lemmas for each in lemma.conditions),
                *self.assume.conditions(fixed, relation, [fact.relation for fact in proof.facts]),
            ]
            yield Found(
                (
                    *self.own,
                    *proof.stated,
                    *self._flagged(relation, used),
                    *(each for fact in used for each in fact.sources),
                ),
                tuple(conditions),
                proof.evidence,
                proof.theorem,
                tuple(each for fact in used if fact.borrowed for each in fact.sources),
                tuple(each for fact in used for each in fact.reads),
            )

    def solved(self) -> Iterator[tuple[Fact, View]]:
        """The equations just before a link of the form `name = formula`, with the formula put in for the name."""
        for fact in solutions.solved(self.scope, self.link, self.facts):
            if isinstance(equation := fact.relation, n.Compare) and not self.is_identity(equation):
                yield fact, View(partial(solutions.put_in, equation), (fact,), frozenset(), solves=True)


def leaves(node: n.Node) -> set[n.Node]:
    return {part for part in walk(node) if isinstance(part, n.Symbol | Call)}


def _changed(relation: n.Relation) -> set[n.Node]:
    """The names in the summands that only one side has."""
    left, right = ({*(side.terms if isinstance(side, n.Add) else [side])} for side in (relation.children * 2)[:2])
    return {x for summand in left ^ right for x in leaves(summand)}


def is_kinked(relation: n.Relation) -> bool:
    return any(getattr(x, "function", "") in _KINKED or getattr(x, "kind", "") in _KINKED for x in walk(relation))
