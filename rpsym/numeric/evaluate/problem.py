"""A statement with its context, and its outcome at one instance."""

from __future__ import annotations

import math
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from rpsym.numeric.arithmetic import scalars
from rpsym.numeric.arithmetic.limits import Exhausted, NoValue, Undecided, Undefined, Work
from rpsym.numeric.arithmetic.matrices import Matrix
from rpsym.numeric.arithmetic.spaces import broken_flag, size_at
from rpsym.numeric.evaluate.evaluator import Evaluator
from rpsym.numeric.evaluate.judge import Judgement, Status, judge
from rpsym.numeric.evaluate.means.laws import distribution
from rpsym.numeric.evaluate.means.written import sampled_parts
from rpsym.numeric.evaluate.scope import Run, Scope
from rpsym.numeric.evaluate.throughout import Throughout
from rpsym.terms import nodes as n
from rpsym.terms.declare import orders_sizes
from rpsym.terms.layouts import Selector
from rpsym.terms.sizes import dimensions
from rpsym.terms.traversal import constant, unfolded, walk

# Draws in a first look at an expectation.
SAMPLES = 4096
# A counterexample to this is an instance of the hypotheses.
FALSEHOOD = n.Compare("<", n.as_term(1), n.as_term(0))


@dataclass(frozen=True)
class Instance:
    """Values for the symbols that are not random. `variant` fixes every other choice."""

    values: dict[n.Symbol, Matrix]
    variant: int = 0
    # Equations of which the values enclose an exact solution, each with the symbol for which it was solved, in that
    # order. Evaluating them can show no more than agreement.
    solved: dict[n.Relation, n.Symbol] = field(default_factory=dict)

    def having(self, changes: dict[n.Symbol, Matrix], solved: dict[n.Relation, n.Symbol] | None = None) -> Instance:
        kept = {equation: x for equation, x in self.solved.items() if changes.keys().isdisjoint(equation.free)}
        return Instance(self.values | changes, self.variant, kept | (solved or {}))


@dataclass(frozen=True)
class Outcome:
    """The kind "unmet" is said of the hypotheses and conditions, and the others of the statement."""

    kind: Literal["unmet", "undefined", "undecided", "holds", "fails"]
    instance: Instance
    run: Run
    judgement: Judgement | None = None
    error: NoValue | None = None
    draws: dict[n.Symbol, Matrix] = field(default_factory=dict)


class Problem:
    def __init__(
        self,
        relation: n.Relation,
        hypotheses: Sequence[n.Relation],
        conditions: Sequence[n.Relation] = (),
        declared: Sequence[n.Symbol] = (),
        general: Sequence[Throughout] = (),
        coefficients: frozenset[n.Symbol] = frozenset(),
    ) -> None:
        """The `general` hypotheses are costly, so they are checked only where the statement fails.

        The `coefficients` of a function read best if they are 0.
        """
        self.coefficients = coefficients
        self.relation = relation
        self.general = tuple(general)
        given = tuple(dict.fromkeys((*hypotheses, *conditions)))
        self.hypotheses = tuple(h for h in given if not h.randoms)
        self.random_conditions = tuple(h for h in given if h.randoms)
        parts = list(walk(relation, *given))
        roots: list[n.Node | Throughout] = [relation, *given, *general]
        free = dict.fromkeys(x for root in roots for x in root.free if isinstance(x, n.Symbol))
        tall = [x for x in (*parts, *declared) if isinstance(x, n.Symbol) and orders_sizes(x)]
        # Pairs of sizes of which the first is at most the second.
        self.ordered = list(dict.fromkeys([*((x.shape[1], x.shape[0]) for x in tall), *_size_bounds(self.hypotheses)]))
        sides = [side for part in parts if isinstance(part, n.Term) for side in part.shape]
        sides += [part.dim for part in parts if isinstance(part, n.Index)]
        sides += [part.offset for part in parts if isinstance(part, Selector)]
        self.shaping = frozenset(x for side in sides for x in dimensions(side))
        free |= dict.fromkeys(x for pair in self.ordered for side in pair for x in dimensions(side))
        self.dims = [x for x in free if "dimension" in x.flags]
        self.symbols = [x for x in free if "dimension" not in x.flags and not x.law]
        self.randoms = [x for x in free if x.law]
        numbers = (scalars.tidy(part.value) for part in parts if isinstance(part, n.Number) and part.value)
        self.constants = list(dict.fromkeys(numbers))
        self.reach = _reach(parts)
        self.sampled = bool(list(sampled_parts(relation, *given)))

    def disordered(self, values: dict[n.Symbol, Matrix]) -> Iterator[tuple[n.Dim, n.Dim]]:
        """The pairs of sizes that are not in order."""
        return ((small, large) for small, large in self.ordered if size_at(small, values) > size_at(large, values))

    def scope(self, instance: Instance, work: Work, samples: int = SAMPLES, seed: int = 0) -> Scope:
        work.spend(10 + 2 * len(instance.values))
        return Evaluator(Run(work, instance.variant, samples, seed + instance.variant), instance.values)

    def meets(self, scope: Scope, hypothesis: n.Relation, solved: Container[n.Relation] = ()) -> bool:
        """Whether a hypothesis holds for certain, or as nearly so as a sample can show."""
        try:
            status = judge(scope, hypothesis).status
        except Exhausted:
            raise
        except NoValue:
            return False
        return status == Status.HOLDS or (status == Status.AGREES and hypothesis in solved)

    def declares(self, instance: Instance) -> bool:
        """Whether the values meet their declarations."""
        try:
            broken = (broken_flag(x, a) for x, a in instance.values.items())
            return not any(self.disordered(instance.values)) and not any(broken)
        except Undecided:
            return False

    def outcome(self, instance: Instance, scope: Scope, nudges: tuple[int, int] = (1, 2)) -> Outcome:
        """One evaluation. A failure is still to be confirmed."""
        found = self._outcome(instance, scope, nudges)
        try:
            met = found.kind not in ("fails", "undefined") or all(each.holds(scope) for each in self.general)
        except Exhausted as error:
            return Outcome("unmet", instance, scope.run, error=error)
        return found if met else Outcome("unmet", instance, scope.run)

    def _outcome(self, instance: Instance, scope: Scope, nudges: tuple[int, int]) -> Outcome:
        try:
            if not all(self.meets(scope, h, instance.solved) for h in self.hypotheses):
                return Outcome("unmet", instance, scope.run)
        except Exhausted as error:
            return Outcome("unmet", instance, scope.run, error=error)
        found = self._at_draw(instance, scope, 0)
        if found.kind == "holds" or not self.randoms:
            return found
        # The draw is a simple one, so it may lie in a null set. What holds at two draws near it has positive chance.
        for nudge in nudges:
            nearby = self._at_draw(instance, scope, nudge)
            if nearby.kind != "fails":
                return nearby
        return found if found.kind == "fails" else nearby

    def _at_draw(self, instance: Instance, scope: Scope, nudge: int) -> Outcome:
        run, draws = scope.run, {}
        try:
            for k, symbol in enumerate(self.randoms):
                law = distribution(scope, symbol)
                run.work.spend(30 + law.count * (10 * law.shape[1] if law.haar else 4))
                run.note(law.choice)
                draws[symbol] = law.point(instance.variant * 1000 + 10 * k, nudge)
            scope = scope.within(draws) if draws else scope
            if not all(self.meets(scope, condition) for condition in self.random_conditions):
                return Outcome("unmet", instance, run)
            judgement = judge(scope, self.relation)
        except NoValue as error:
            return Outcome(
                "undefined" if isinstance(error, Undefined) else "undecided", instance, run, None, error, draws
            )
        found = Outcome("fails" if judgement.status == Status.FAILS else "holds", instance, run, judgement, draws=draws)
        if judgement.status == Status.UNSURE:
            return replace(found, kind="undecided", error=Undecided("the two sides are too close to tell apart"))
        return found


def _reach(parts: Sequence[n.Node]) -> dict[n.Dim, int]:
    """For each size, the highest literal position that is taken in it."""
    places: list[tuple[n.Position, n.Dim]] = [(x.position, x.dim) for x in parts if isinstance(x, n.Unit)]
    for entry in (x for x in parts if isinstance(x, n.Entry)):
        places += zip(entry.row_and_column, entry.arg.shape, strict=True)
    literal = [(place, dim) for place, dim in places if isinstance(place, int)]
    return {dim: place for place, dim in sorted(literal, key=lambda pair: pair[0])}


def _size_bounds(hypotheses: Sequence[n.Relation]) -> list[tuple[n.Dim, n.Dim]]:
    """What the hypotheses plainly say of the order of sizes. A rank of k, for one, needs k rows and k columns."""
    bounds: list[tuple[n.Dim, n.Dim]] = []
    for h in hypotheses:
        if not isinstance(h, n.Compare):
            continue
        for ops, small, large in ((("=", "<=", "<"), h.lhs, h.rhs), (("=", ">=", ">"), h.rhs, h.lhs)):
            small, large = unfolded(small), unfolded(large)
            lower = _as_size(small) if h.op in ops else None
            if lower is not None and isinstance(large, n.Apply) and large.function == "rank":
                bounds += [(lower, side) for side in large.arg.shape]
            elif lower is not None and h.op != "=" and isinstance(upper := _as_size(large), n.Symbol):
                bounds.append((lower, upper))
    return bounds


def _as_size(term: n.Term) -> n.Dim | None:
    if isinstance(term, n.Symbol):
        return term if "dimension" in term.flags else None
    return None if (number := constant(term)) is None else math.floor(number)
