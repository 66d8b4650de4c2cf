"""Prove a relation of a paper from some facts, and find out which facts and conditions the proof needs."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import Any

from rpsym.check.proving import attempt
from rpsym.check.trials import run_trials
from rpsym.kernel.budget import Budget, Unsupported
from rpsym.kernel.conditions import conditions as existence
from rpsym.kernel.replay import Theorem
from rpsym.links import binaries, cores, extrema, gamma, linear, norms, special
from rpsym.links.abstraction import Abstraction
from rpsym.links.enclosures import enclosures
from rpsym.links.exponents import bases, merged
from rpsym.links.means import Draws
from rpsym.links.model import Models, Undefined, under_roots
from rpsym.links.moves import is_general_in
from rpsym.links.premises import Fact
from rpsym.links.ranges import aligned
from rpsym.links.slopes import chained, exchanges
from rpsym.paper.facts.statement import CHECKED, Statement
from rpsym.records.evidence import Evidence
from rpsym.search.closed_form import is_closed, worked_lines
from rpsym.search.prove import SECONDS
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.functions import Function
from rpsym.terms.nodes import Relation, Term
from rpsym.terms.opaque import RANGE, Call, Over, is_plain
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import constant, map_children, walk
from rpsym.terms.vocabulary import has_unknowns

_ATTEMPT = 16_000
_MATCH = 6_000
_PLAIN = 1_000
_SCREEN = 30
_LONG = 60  # nodes
_MOST_LEMMAS = 8
_OPEN = {"!=": "!=", "<": "<", "<=": "<", ">": ">", ">=": ">"}
Given = list[tuple[Relation, Fact]]


@dataclass(frozen=True)
class Proof:
    """The theorem is about the relation with symbols for its opaque terms."""

    theorem: Theorem
    facts: tuple[Fact, ...] = ()
    conditions: tuple[Relation, ...] = ()
    evidence: Evidence = Evidence()  # noqa: RUF009 (frozen)
    stated: tuple[Statement, ...] = ()


@dataclass(frozen=True)
class Goal:
    """A relation without opaque terms. Each hypothesis comes from a fact, or from none if it is a condition.

    A condition that is `granted`, and the statements that make a function `regular`, count if the proof has it.
    """

    claim: Relation
    hypotheses: dict[Relation, Fact | None]
    always: tuple[Relation, ...]
    conditions: tuple[Relation, ...]
    work: int = _ATTEMPT
    granted: Mapping[Relation, n.Node] = field(default_factory=dict)
    regular: Mapping[Function, list[Statement]] = field(default_factory=dict)
    # The relation of which the claim is the core.
    whole: Relation | None = None


class Prover:
    """`may_be_positive` says which atoms a condition may take to be positive. It has the work of some `attempts`."""

    def __init__(self, seed: int, scale: float, may_be_positive: Callable[[Term], bool], attempts: int) -> None:
        self._seed = seed
        self._scale = scale
        self._may_be_positive = may_be_positive
        self._left = int(attempts * _ATTEMPT * scale)
        self._failed: set[tuple[Relation, tuple[Relation, ...]]] = set()
        self._used = 0
        self.exhausted = False

    def refill(self) -> None:
        """Allow the work for one more attempt."""
        self._left = max(self._left, int(_ATTEMPT * self._scale))

    def _attempt(self, claim: Relation, hypotheses: Sequence[Relation], work: int) -> tuple[Relation, ...] | None:
        """The conditions of a proof."""
        theorem = self._theorem(claim, hypotheses, work)
        return theorem.statement.conditions if theorem else None

    def _theorem(self, claim: Relation, hypotheses: Sequence[Relation], work: int) -> Theorem | None:
        work = min(int(work * self._scale), self._left)
        if work <= 0 or (claim, tuple(hypotheses)) in self._failed:
            return None
        budget = Budget(work, SECONDS * self._scale / 4)
        found = attempt(claim, hypotheses, budget)
        self._used = work - max(budget.left, 0)
        self._left -= self._used
        if found.theorem is None:
            self._failed.add((claim, tuple(hypotheses)))
            self.exhausted |= found.finding.exhausted
        return found.theorem

    def prove(
        self, relation: Relation, facts: Sequence[Fact] = (), fixed: frozenset[Term] = frozenset(), check: bool = True
    ) -> Proof | None:
        with suppress(Unsupported, InputError):
            for goal in self._goals(relation, facts, fixed):
                if proof := self._prove(goal, check):
                    return proof
        return None

    def first(self, goals: Iterable[Goal]) -> Proof | None:
        """The first of some goals that is proved. Each has its own work."""
        left, proof = self._left, None
        for goal in goals:
            self._left = int(goal.work * self._scale)
            if proof := self._prove(goal, check=True):
                break
        self._left = left
        return proof

    def _goals(self, relation: Relation, facts: Sequence[Fact], fixed: frozenset[Term]) -> Iterator[Goal]:
        draws = Draws(fixed, relation)
        claim, needs = self._unnested(_prepared(draws(relation)))
        given = [(_prepared(draws(fact.relation)), fact) for fact in facts]
        for goal in self._forms(claim, given, relation, draws):
            yield replace(goal, always=(*goal.always, *needs), conditions=(*needs, *goal.conditions))
        if passed := exchanges(relation):
            for goal in self._forms(_prepared(draws(relation), under_integrals=True), given, relation, draws):
                yield replace(goal, conditions=(*passed, *goal.conditions))

    def _unnested(self, claim: Relation) -> tuple[Relation, list[Relation]]:
        """A derivative under another gives way to its proved value. That has to hold all around the point."""
        needs: list[Relation] = []

        def visit(part: Any) -> Any:
            part = part if isinstance(part, n.Symbol | Over) else map_children(part, visit)
            if isinstance(part, n.Grad) and isinstance(inner := part.body, n.Grad) and part.at == part.variable:
                value = worked_lines(inner, (), (), budget=Budget(_MATCH, SECONDS))[-1] if is_plain(inner) else inner
                found = self._attempt(n.Compare("=", inner, value), (), _MATCH) if is_closed(value) else None
                if found is not None and all(getattr(each, "op", "") in _OPEN for each in found):
                    needs.extend(replace(each, op=_OPEN[each.op]) for each in found if isinstance(each, n.Compare))
                    return replace(part, body=value)
            return part

        return visit(claim), list(dict.fromkeys(needs))

    def _forms(self, claim: Relation, given: Given, relation: Relation, draws: Draws) -> Iterator[Goal]:
        """The claim as it stands, and then at one point of each of its sums and means."""
        core = cores.core(claim, self._may_be_positive)
        # The whole may be proved without the conditions that its core needs.
        is_first = core is not None and (not core[1] or claim.node_count > _LONG)
        yield from self._of_core(claim, *core, given, relation, draws) if core and is_first else ()
        with suppress(Unsupported):
            flat = linear.expanded(claim)
            if sum(isinstance(part, n.Apply) and part.function == "exp" for part in walk(flat)) > 1 and not given:
                yield self._lowered(merged(flat), [], relation)
            yield self._lowered(claim, given, relation)
            raised = [x for x in bases(flat) if "positive" in x.flags or self._may_be_positive(x)]
            if raised and not given and set(raised) <= set(flat.free):
                goal = self._lowered(merged(flat, raised), [], relation)
                yield replace(goal, conditions=(*goal.conditions, *(x > 0 for x in raised)))
            if any(isinstance(part, Over) and part.label == RANGE for part in walk(flat)):
                yield self._lowered(
                    aligned(flat), [(aligned(linear.expanded(each)), fact) for each, fact in given], relation
                )
                apart, positive = linear.with_logs_apart(claim, self._may_be_positive)
                if positive:
                    goal = self._lowered(aligned(linear.expanded(apart)), [], relation)
                    yield replace(goal, conditions=(*goal.conditions, *(x > 0 for x in positive)))
            if any(isinstance(part, Over) and part.kind == "product" for part in walk(claim)):
                claim = flat
        yield from self._at_points(claim, given, relation, draws, [])
        yield from self._of_core(claim, *core, given, relation, draws) if core and not is_first else ()
        if found := extrema.attained(claim):
            given = [(extrema.replaced(each, found), fact) for each, fact in given]
            given += [
                (substitute(each, dict(zip(own.extremum.variables, own.point, strict=True))), fact)
                for own in found
                for each, fact in given
                if fact.general and not set(own.extremum.variables).isdisjoint(each.free)
            ]
            claim = extrema.replaced(claim, found)
            yield self._lowered(claim, given, relation, list(extrema.comparisons(found)))
            yield from self._at_points(claim, given, relation, draws, found)

    def _of_core(
        self, claim: Relation, inner: Relation, positive: Sequence[Term], given: Given, relation: Relation, draws: Draws
    ) -> Iterator[Goal]:
        """What the sides share is left out, but still has to exist."""
        with suppress(Unsupported):
            whole = self._lowered(claim, [], relation)
            for goal in self._forms(inner, given, relation, draws):
                needs = (*goal.conditions, *(x > 0 for x in positive), *whole.conditions)
                yield replace(goal, conditions=needs, whole=whole.claim)

    def _at_points(
        self, claim: Relation, given: Given, relation: Relation, draws: Draws, attained: list[extrema.Attained]
    ) -> Iterator[Goal]:
        facts, known = [fact for _, fact in given], list(extrema.comparisons(attained))
        for _ in range(3):
            if not isinstance(claim, n.Compare) or claim.op == "!=" or not (operators := linear.operators(claim)):
                return
            over = operators[0]
            claim, point = linear.pointwise(claim, over)
            if over.kind == "mean":
                given = [*given, *((chained(draws.at(fact.relation, over.label)), fact) for fact in facts)]
            else:
                renamed = dict(zip(over.variables, point, strict=True))
                general = [
                    (each, fact)
                    for each, fact in given
                    if all(is_general_in(fact, x, over) for x in over.variables if x in each.free)
                ]
                given = [(substitute(each, renamed), fact) for each, fact in general]
            known += extrema.over_a_sum(attained, over, point)
            # A range is taken to be no shorter than empty.
            known += [linear.count(over) >= 0] if over.label == RANGE and constant(over.limits[0]) is None else []
            known += linear.within(over, point[0]) if point and point[0] in _outside_calls(claim) else ()
            yield self._lowered(claim, given, relation, known)
            if found := extrema.attained(claim, len(attained)):
                compared = [*known, *extrema.comparisons(found, attained)]
                yield self._lowered(extrema.replaced(claim, found), given, relation, compared)

    def _lowered(self, claim: Relation, given: Given, typed: Relation, laws: Sequence[Relation] = ()) -> Goal:
        lower = Abstraction(lambda equation: self._attempt(equation, (), _MATCH))
        plain = lower(linear.expanded(claim))
        hypotheses: dict[Relation, Fact | None] = {lower(linear.expanded(each)): fact for each, fact in given}
        hypotheses = _connected(plain, hypotheses)
        used = {x for each in (plain, *hypotheses) for x in each.free}
        for atom in (part for each in (claim, *(each for each, _ in given)) for part in walk(each)):
            if isinstance(atom, Term) and self._may_be_positive(atom) and lower(atom) in used:
                hypotheses.setdefault(lower(atom) > 0, None)
        endless = [
            part
            for part in walk(typed)
            if isinstance(part, Over)
            and (part.kind in ("mean", "integral", *("sup", "inf") * bool(laws)) or r"\infty" in part.label)
        ]
        known = [lower(linear.expanded(each)) for each in (*laws, *special.circles(claim))]
        if getattr(claim, "op", "=") != "=":
            found = norms.lemmas(claim, [each for each, _ in given], partial(self._holds_at_a_point, lower))
            known += [lower(linear.expanded(each)) for each in islice(found, _MOST_LEMMAS)]
            known += islice(enclosures(plain), _MOST_LEMMAS)
        # A power exists for every real exponent only if its base is positive.
        powers = [
            part
            for part in walk(plain)
            if isinstance(part, n.Pow) and constant(part.exponent) is None and not n.is_integer(part.exponent)
        ]
        signs = [
            part.base > 0
            for part in powers
            if part.base.is_scalar and constant(part.base) is None and set(part.free) <= set(plain.free)
        ]
        endless = [part for part in endless if not (part.kind == "mean" and binaries.is_bounded(part.body))]
        conditions = (*lower.conditions, *signs, *(n.Property("exists", part) for part in endless))
        return Goal(plain, hypotheses, tuple(dict.fromkeys((*known, *signs))), conditions)

    def _holds_at_a_point(self, lower: Abstraction, relation: Relation) -> bool:
        """A weight under a sum may be positive, which then is a condition."""
        plain = lower(linear.expanded(relation))
        if self._attempt(plain, (), _MATCH) is not None:
            return True
        weights = [x for x in dict.fromkeys(_weights(relation)) if self._may_be_positive(x)][:1]
        if weights and self._attempt(plain, [lower(weights[0]) > 0], _MATCH) is not None:
            lower.conditions.append(weights[0] > 0)
            return True
        return False

    def _prove(self, goal: Goal, check: bool) -> Proof | None:
        facts = [each for each, fact in goal.hypotheses.items() if fact]
        signs = [each for each, fact in goal.hypotheses.items() if not fact]
        if fails(goal.claim, [*goal.always, *facts]):
            return None
        # Most goals that get this far are false, and a search that fails costs far more than a few trials.
        is_dear = getattr(goal.claim, "op", "=") != "=" or has_unknowns(goal.claim)
        is_dear |= any(getattr(each, "op", "=") == "=" for each in (*goal.always, *facts))  # `fails` cannot meet them.
        if (
            is_dear
            and run_trials(goal.claim, [*goal.always, *goal.hypotheses], seed=self._seed, effort="light").counterexample
        ):
            return None
        for hypotheses in (
            [facts] if not signs or (getattr(goal.claim, "op", "") == "=" and goal.work == _ATTEMPT) else []
        ) + [facts + signs] * bool(signs):
            if theorem := self._theorem(goal.claim, [*goal.always, *hypotheses], goal.work):
                break
        else:
            return None
        # What is left of the work does not limit the trimming, so that a proof never lists more than it needs.
        again = _MATCH if goal.work == _ATTEMPT else min(goal.work, _MATCH + 2 * self._used)
        self._left += _ATTEMPT * 2 if goal.work == _ATTEMPT else again * (len(hypotheses) + 1)
        for spare in ([signs] if hypotheses != facts else []) + [[each] for each in reversed(hypotheses)]:
            fewer = [each for each in hypotheses if each not in spare]
            if len(fewer) < len(hypotheses) and not fails(goal.claim, [*goal.always, *fewer]):
                found = self._theorem(goal.claim, [*goal.always, *fewer], again)
                if found and (
                    len(found.statement.conditions) <= len(theorem.statement.conditions) or spare[0] in signs
                ):
                    hypotheses, theorem = fewer, found
        evidence, conditions = Evidence(), theorem.statement.conditions
        # Claims that make a number negative, though nothing says that it may be, are likely of different cases.
        bounds = (fact for each in hypotheses if getattr(each, "op", "") != "=" and (fact := goal.hypotheses[each]))
        claimed = any(source.role in CHECKED for fact in bounds for source in fact.sources)
        tried = list(dict.fromkeys((*goal.always, *hypotheses, *(signs if claimed else ()))))
        if check:
            for effort in ("light", "full"):
                evidence = run_trials(goal.claim, tried, conditions=conditions, seed=self._seed, effort=effort)
                if evidence.valid or not (hypotheses or conditions or goal.always):
                    break
            # Hypotheses that nothing meets prove nothing.
            if (
                evidence.counterexample
                or evidence.suspect
                or ((hypotheses or conditions or goal.always) and not evidence.valid)
            ):
                return None
        used = tuple(fact for each in hypotheses if (fact := goal.hypotheses[each]))
        unknowns = set(walk(goal.claim, *hypotheses))
        conditions += (*(each for each in hypotheses if each in signs), *goal.conditions)
        conditions += self._of_existence(goal.whole, conditions) if goal.whole is not None else ()
        conditions += tuple(each for each, x in goal.granted.items() if x in unknowns)
        stated = tuple(each for f, statements in goal.regular.items() if f in unknowns for each in statements)
        return Proof(theorem, used, tuple(dict.fromkeys(conditions)), evidence, stated)

    def _of_existence(self, whole: Relation, known: Sequence[Relation]) -> tuple[Relation, ...]:
        """What its terms need, save what is plainly so."""
        signs = [each for each in known if isinstance(each, n.Compare) and is_plain(each)]
        needed = [each for each in existence(whole) if each not in known]
        self._left += _PLAIN * len(needed)
        return tuple(each for each in needed if self._attempt(each, signs, _PLAIN) is None)


def _outside_calls(node: n.Node) -> set[n.Node]:
    return {node}.union(*(() if isinstance(node, Call | n.Symbol) else map(_outside_calls, node.children)))


def _weights(relation: Relation) -> Iterator[Term]:
    """The factors of the greater side of a bound."""
    if isinstance(relation, n.Compare) and relation.op == "<=" and isinstance(relation.rhs, n.Mul):
        yield from (x for x, _ in linear.factors(relation.rhs, 1))


def _prepared(relation: Relation, under_integrals: bool = False) -> Relation:
    return special.lowered(chained(gamma.lowered(special.elementary(relation)), under_integrals))


def _connected(claim: Relation, hypotheses: dict[Relation, Fact | None]) -> dict[Relation, Fact | None]:
    """The hypotheses that share a symbol with the claim, at once or through one other."""

    def symbols(relation: Relation) -> set[n.Declared]:
        sizes = {size for x in relation.free if isinstance(x, n.Symbol) for size in x.shape}
        return set(relation.free) - sizes or set(relation.free)

    near = set(claim.free)
    near |= {x for each in hypotheses if symbols(each) & near for x in symbols(each)}
    return {each: fact for each, fact in hypotheses.items() if symbols(each) & near}


def fails(claim: Relation, hypotheses: Sequence[Relation]) -> bool:
    """Whether a random instance meets the hypotheses and not the claim, so that there is no proof to look for."""
    if not isinstance(claim, n.Compare) or any(getattr(each, "op", "=") == "=" for each in hypotheses):
        return False
    if any(map(has_unknowns, (claim, *hypotheses))):
        return False
    for model in Models(under_roots(claim)).defining(claim, tries=_SCREEN):
        with suppress(Undefined):
            # One instance settles an equation.
            if all(map(model.holds, hypotheses)) and (claim.op == "=" or not model.holds(claim)):
                return not model.holds(claim)
    return False
