"""One link with the facts around it: the search for its proof."""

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
    covariances,
    denials,
    events,
    extrema,
    independence,
    monotony,
    optima,
    premises,
    projections,
    restrictions,
    sets,
    smoothness,
    solutions,
    subsets,
    totals,
)
from rpsym.links.assumptions import Assumptions
from rpsym.links.effort import Spent
from rpsym.links.index_sets import Limits
from rpsym.links.laws import Laws
from rpsym.links.model import Models, under_roots
from rpsym.links.moves import Move, Rule, Search, State
from rpsym.links.premises import Fact
from rpsym.links.proofs import Proof, Prover, fails
from rpsym.links.proportions import rescalings
from rpsym.links.slopes import chained
from rpsym.links.suspicion import View
from rpsym.links.translation import applied
from rpsym.links.unknowns import Unknowns
from rpsym.paper.claims.piecewise import NEGATED
from rpsym.paper.claims.reader import Read, Reader
from rpsym.paper.claims.regularity import regularity
from rpsym.paper.claims.shapes import ZERO
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import CHECKED, SUPPOSED, Statement
from rpsym.records.document import SymbolReading
from rpsym.records.evidence import Evidence
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.opaque import LINEAR, Call, Fixed, Over, is_chance, is_plain
from rpsym.terms.traversal import constant, walk
from rpsym.terms.vocabulary import has_unknowns

_MOST_IDENTITIES = 4
_KINKED = ("abs", "sqrt", "maximum", "minimum")
_MOST_HYPOTHESES = 8
_RETRIES = 4
_SHORT = 20
_FORMULAS = ("definition", *CHECKED, *SUPPOSED)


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
        self._paper = paper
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
        self._typed = read.relation
        self._taken_as_fixed = tuple(map(Fixed, reading.fixed))
        gathered = [*solutions.of_marked(reading, read.relation), *premises.gather(reading, read.relation)]
        self.borrows = first is not None
        if first and not reading.exact:
            gathered += borrowing.borrowed(reading, read.relation, gathered, first.banned)
            gathered += independence.products(reading, read.relation)
        if getattr(link := reading.shapes.settled(read.relation), "op", "=") != "=" or _is_kinked(link):
            gathered[:0] = [*optima.bounds(reading, link, gathered), *binaries.bounds(link, reading.symbols.binary)]
            gathered += [*smoothness.bounds(reading, link), *totals.bounds(reading, link, gathered)]
            gathered += [*monotony.bounds(reading, link), *sets.bounds(link)]
        gathered += [*projections.facts(reading, link, gathered), *restrictions.facts(link)]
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
        # Whether this try knows more of the link's functions than the first did.
        self._knows_more = first is None or not self.regularities() <= first.regularities()

    @cached_property
    def exact(self) -> Read | None:
        with suppress(InputError):
            return self._paper.read(self.scope, exact=True)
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

    def proof(self) -> Found | None:
        has_news = self._knows_more or _has_operator(self.link) or not self._is_repeat(self.link, self.facts)
        # If the usual reading of a bracket makes the sides the same, the other one is meant.
        is_empty = bool(self.reading.conventions) and len(set(self.link.children)) == 1
        if self.unusable(self.own) or is_empty or not has_news:
            return None
        for _ in range(_RETRIES):
            found = next(self._proofs(), None)
            if found is None or (banned := self.unusable(found.sources)) is None:
                found = found and self._discharged(found)
                return None if found is None or self._denies(found.conditions) else found
            if not self._ban(banned):
                break
        return None

    def _denies(self, conditions: tuple[n.Relation, ...]) -> bool:
        """Whether the opposite of a condition such as c > 0 follows from what the paper states."""
        stated = [x for x in self.facts if not x.borrowed]
        short = [x for x in stated if x.sources and is_plain(x.relation) and x.relation.node_count < _SHORT]
        for condition in (x for x in conditions if isinstance(x, n.Compare) and x.op in ("<", ">") and x.free):
            weak, strict = (replace(condition, op=NEGATED[condition.op][:end]) for end in (2, 1))
            if any(x.relation in (weak, strict) for x in stated):
                return True
            if is_plain(condition) and (bounds := [x for x in short if leaves(x.relation) <= leaves(condition)]):
                self.prover.refill()
                with suppress(Spent):
                    if self.prover.prove(weak, bounds):
                        return True
        defined = [x.relation for x in stated if x.instance and x.sources]
        return denials.fixes_what_varies(self.link, defined, conditions) or denials.denies(
            self.scope, self.assume, self.link, conditions
        )

    def _discharged(self, found: Found) -> Found:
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

    def _is_repeat(self, relation: n.Relation, facts: Sequence[Fact]) -> bool:
        """Whether a second try has nothing that the first had not."""
        return self.borrows and not (any(fact.borrowed for fact in facts) or self.assume.parameters(relation))

    def _ban(self, statement: Statement) -> bool:
        is_new = statement not in self.banned
        self.banned.add(statement)
        self.facts = [fact for fact in self.facts if statement not in fact.sources]
        return is_new

    def _proofs(self) -> Iterator[Found]:
        link = self.link
        if not isinstance(link, n.Compare):
            yield from self.proved(link, self.hypotheses(link, self.facts), ())
            return
        identity = self.is_identity(link)
        self.holds = bool(identity)
        if identity is None or (link.op != "=" and not identity):
            yield from self.proved(link, (), ())
        laws = Laws(self.reading, link, self.facts, self.assume, self.models)
        self.search = Search(self.facts, self.models, self.is_identity, self.assume.may_divide, laws)
        for state in islice(self.search.identities(link), _MOST_IDENTITIES) if link.op not in ("<", ">", "!=") else ():
            self.holds = True
            if self._collapses(link, state):
                continue
            self.agreeing.append(state)
            yield from self.along(link, state, [])
            # A bound keeps its direction only if its coefficient has a sign.
            has_signs = _is_kinked(state.relation) or not all(move.rule.is_equation for move in state.moves)
            if has_signs and state.moves and (ranges := self._ranges(state.relation)):
                yield from self.along(link, state, ranges)
        yield from () if self.borrows else self._exactly()
        yield from self._among_events(link)
        yield from self._by_indicators(link)
        if link.op == "=":
            yield from self._from_equations(link)
            yield from self._same_optimum(link)
            yield from self._under_bounds(link)
            yield from self.among_unknowns(link, self.facts)
            return
        if link.op in ("<", ">"):
            list(islice(self.search.identities(link), 1))
        for state in self.nearest(link, 2):
            yield from self.along(link, state, self.hypotheses(state.relation, self.facts))
        yield from self._over_all_values(link)
        yield from self._by_weights(link)
        yield from self.among_unknowns(link, self.facts)
        # The prover's own sums know bounds that show only once the summand is written out.
        for state in self.nearest(link, 1)[1:] if _has_operator(link) and not self.borrows else ():
            yield from self.along(link, state, self.hypotheses(state.relation, self.facts), among_unknowns=True)

    def _collapses(self, link: n.Compare, state: State) -> bool:
        """Whether the paper's claims make both sides 0, though neither is typed so. They may be of another case."""
        is_claimed = any(each.role in CHECKED for move in state.moves for each in move.rule.fact.sources)
        if not (is_claimed and link.lhs.is_scalar and all(side.free for side in link.children)):
            return False
        return all(self.is_identity(n.Compare("=", side, ZERO)) for side in (state.relation.lhs, state.relation.rhs))

    def _ranges(self, relation: n.Relation) -> list[Fact]:
        facts = [x for x in self.facts if is_plain(x.relation) and all(y.is_scalar for y in leaves(x.relation))]  # type: ignore[attr-defined]
        return self.hypotheses(relation, [x for x in facts if x.relation.node_count < _SHORT])

    def nearest(self, link: n.Compare, count: int) -> list[State]:
        """The link, and the states in which equations have brought its sides nearer to each other."""
        start, *others = self.search.states or [State(link)]
        equal = [x for x in others if all(move.rule.is_equation for move in x.moves) and x.mismatch < start.mismatch]
        return [start, *sorted(equal, key=lambda each: (each.mismatch, len(each.moves)))[:count]]

    def _from_equations(self, link: n.Compare) -> Iterator[Found]:
        """Equations that cannot be put in: one that the link rescales or solves, or several as hypotheses."""
        stated = [
            x for x in self.facts if isinstance(x.relation, n.Compare) and x.relation.op == "=" and not x.instance
        ]
        for fact in stated[:_MOST_HYPOTHESES]:
            assert isinstance(fact.relation, n.Compare)
            for identity, divisor in rescalings(link, fact.relation, self.models):
                signed = not any(isinstance(x, n.Div) and x.denominator == divisor for x in walk(link))
                needs = () if constant(divisor) else (divisor > 0 if signed else n.Compare("!=", divisor, ZERO),)
                if (not signed or self.assume.may_divide(divisor)) and self.is_identity(identity):
                    self.holds = True
                    for found in self.proved(identity, (), [Move(Rule(link.lhs, link.rhs, fact), ())]):
                        yield replace(found, conditions=(*found.conditions, *needs))
        for fact in self._equations():
            yield from self.proved(link, [fact], ())
        # What stands under an operator or in a product of matrices may show only once it is multiplied out.
        hidden = [x for x in self.facts if getattr(x.relation, "op", "") == "=" and _may_hide(x.relation, link)]
        hidden = [x for x in hidden if not x.instance or (x.borrowed and x.sources[0].role not in _FORMULAS)]
        states = [*self.nearest(link, 1), *self.search.unfolded(State(link))[-1:]] if hidden else []
        for state in {each.relation: each for each in states}.values():
            own = leaves(state.relation)
            near = (x for x in hidden if leaves(x.relation) <= own and x.relation.node_count < link.node_count + 10)
            if facts := [x for x in near if not self.is_identity(x.relation)][:_MOST_IDENTITIES]:  # type: ignore[arg-type]
                yield from self.along(link, state, facts)

    def _under_bounds(self, link: n.Compare) -> Iterator[Found]:
        """An equation such as |a| = a, which holds only where the paper's inequalities do."""
        for state in self.nearest(link, 1):
            if _is_kinked(state.relation) and (bounds := self.hypotheses(state.relation, self.facts)):
                yield from self.along(link, state, bounds)

    def _among_events(self, link: n.Compare) -> Iterator[Found]:
        def prove(relation: n.Compare, given: Sequence[n.Compare]) -> Proof | None:
            self.prover.refill()
            stated = [x for x in self.hypotheses(relation, self.facts) if not any(map(is_chance, walk(x.relation)))]
            return self.prover.prove(relation, [*(Fact(each, ()) for each in given), *stated[:_MOST_IDENTITIES]])

        states = (*self.nearest(link, 1), *self.search.unfolded(State(link))[:1]) if not self.borrows else ()
        for state in {each.relation: each for each in states}.values():
            if bounds := list(events.bounds(state.relation, prove)):
                self.prover.refill()
                yield from self.along(link, state, [*bounds, *self.hypotheses(state.relation, self.facts)])

    def _by_indicators(self, link: n.Compare) -> Iterator[Found]:
        """A link among events with names is one among their indicators, which lie between 0 and 1."""
        events = sets.Sets(link, self.scope)
        if (relation := events.written(link)) != link:
            stated = [replace(x, relation=events.written(x.relation)) for x in self.hypotheses(link, self.facts)]
            self.prover.refill()
            yield from self.proved(relation, [*binaries.bounds(relation, {}), *stated], ())

    def _by_weights(self, link: n.Compare) -> Iterator[Found]:
        for relation, unit in islice(totals.weighted(self.reading, link, self.facts), 1):
            self.prover.refill()
            yield from self.proved(relation, self.hypotheses(link, self.facts), [Move(Rule(ZERO, ZERO, unit), ())])

    def _over_all_values(self, link: n.Compare) -> Iterator[Found]:
        relation, needs, bounds = subsets.widened(self.reading, link)
        if relation != link:
            bounds += binaries.bounds(relation, {})
            self.prover.refill()
            for found in self.proved(relation, [*bounds, *self.hypotheses(link, self.facts)], ()):
                yield replace(found, conditions=(*found.conditions, *needs))

    def _same_optimum(self, link: n.Compare) -> Iterator[Found]:
        for equation, factor in extrema.same_optimum(link, self.models):
            signs = [each for each in factor.free if isinstance(each, n.Symbol) and "positive" not in each.flags]
            if all(map(self.assume.may_be_positive, signs)) and self.is_identity(equation):
                for found in self.proved(equation, (), ()):
                    yield replace(found, conditions=(*found.conditions, *(each > 0 for each in signs)))

    def among_unknowns(self, link: n.Compare, facts: Sequence[Fact]) -> Iterator[Found]:
        """The prover's own functions, sequences and means know more than opaque terms do, and cost more."""
        if proof := self._as_unknowns(link, facts):
            sources = (*self.own, *self._flagged(link, proof.facts), *proof.stated)
            sources += tuple(each for fact in proof.facts for each in fact.sources)
            needs = (each for fact in proof.facts for each in fact.needs)
            yield Found(sources, (*proof.conditions, *needs), proof.evidence, proof.theorem)

    def _as_unknowns(self, relation: n.Relation, facts: Sequence[Fact]) -> Proof | None:
        is_order = isinstance(relation, n.Compare) and relation.op not in ("!=", "loewner")
        if not (isinstance(relation, n.Compare) and is_order and self._knows_more) or is_plain(relation):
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
        if self._is_repeat(relation, [*facts, *(move.rule.fact for move in moves)]):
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

    def _exactly(self) -> Iterator[Found]:
        """The exact reading knows entries, minima and declared laws, which the other one treats as opaque."""
        if (read := self.exact) is None or (read.relation == self._typed and not read.is_declared):
            return
        if has_unknowns(read.relation) or (not read.is_declared and self.fails()):
            return
        reading = self._paper.read(self.scope, exact=True).reading
        link = reading.relation(self.scope.link)
        own = tuple(reading.unfolded)
        gathered = premises.gather(reading, link) if read.is_declared else []
        link, facts = reading.shapes.settled(link), premises.settled(reading, gathered)
        facts = [fact for fact in self.hypotheses(link, facts, equations=True) if not fact.relation.randoms]
        facts = [
            fact
            for fact in facts
            if not (fact.relation.indices and fact.sources[0].role == "condition") and not self.unusable(fact.sources)
        ]
        # A symbol is taken to be fixed only if the link shows it outside every mean.
        if not set(map(reading.shapes.settled, reading.fixed)) <= _outside_means(link):
            return
        if (facts or not read.is_declared) and (proof := self.prover.prove(link, facts)):
            flagged = [each for x in link.free for each in reading.symbols.backing.get(x.name, ())]
            conditions = (*proof.conditions, *map(Fixed, reading.fixed))
            yield Found(
                (*own, *flagged, *(each for fact in proof.facts for each in fact.sources)),
                conditions,
                proof.evidence,
                proof.theorem,
            )

    def solved(self) -> Iterator[tuple[Fact, View]]:
        """The equations just before a link of the form `name = formula`, with the formula put in for the name."""
        for fact in solutions.solved(self.scope, self.link, self.facts):
            if isinstance(equation := fact.relation, n.Compare) and not self.is_identity(equation):
                yield fact, View(partial(solutions.put_in, equation), (fact,), frozenset(), solves=True)

    def _equations(self) -> Iterator[Fact]:
        """The equations that the link solves, or that stand before its arrow."""
        assert isinstance(self.link, n.Compare)
        for fact, view in self.solved():
            with suppress(InputError):
                if self.is_identity(view.seen(self.link)):
                    self.holds = True
                    yield fact
        yield from (
            fact for fact in self.facts if any(each.cue == "arrow" and each.role in SUPPOSED for each in fact.sources)
        )


def leaves(node: n.Node) -> set[n.Node]:
    return {part for part in walk(node) if isinstance(part, n.Symbol | Call)}


def _changed(relation: n.Relation) -> set[n.Node]:
    """The names in the summands that only one side has."""
    left, right = ({*(side.terms if isinstance(side, n.Add) else [side])} for side in (relation.children * 2)[:2])
    return {x for summand in left ^ right for x in leaves(summand)}


def _is_kinked(relation: n.Relation) -> bool:
    return any(getattr(x, "function", "") in _KINKED or getattr(x, "kind", "") in _KINKED for x in walk(relation))


def _has_operator(relation: n.Relation) -> bool:
    return any(isinstance(part, Over) and part.kind in LINEAR for part in walk(relation))


def _may_hide(equation: n.Relation, link: n.Relation) -> bool:
    is_product = any(isinstance(side, n.MatMul) for side in equation.children) and equation.node_count < _SHORT
    return (_has_operator(equation) and _has_operator(link)) or is_product


def _outside_means(node: n.Node) -> set[n.Node]:
    inner = () if isinstance(node, n.Expect | n.Variance) else node.children
    return {node}.union(*map(_outside_means, inner))
