"""Answer the workbench's questions, by handing each to the strategies for its kind."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from rpsym.kernel.conditions import promises
from rpsym.kernel.inference import Supposing
from rpsym.kernel.normal.algebra import forked
from rpsym.kernel.rules import matrices, order, quantifiers, ranks, structure
from rpsym.library import lemmas
from rpsym.records.document import Advice
from rpsym.search import calculus
from rpsym.search.matrices import blocks, definite, equalities, inverses, kronecker, rewriting
from rpsym.search.means import conditioning, expectations, integrability
from rpsym.search.scalars import functions, inequalities
from rpsym.search.spectra import eigenbasis
from rpsym.search.spectra import functions as spectral
from rpsym.search.state import DEAD_END, FULL, QUICK, SOLVER, Search, calls
from rpsym.search.unknowns import convex, instances, plans, powers, ranges
from rpsym.search.workbench import Workbench
from rpsym.terms import nodes as n
from rpsym.terms.build import Eq, Ne, psd
from rpsym.terms.functions import OUTCOME, Function, Value, is_of_any_law
from rpsym.terms.layouts import Kron, Selector
from rpsym.terms.nodes import Compare, Property, Relation, Term
from rpsym.terms.probability import Conditional, Independent
from rpsym.terms.ranges import ForAll, Range
from rpsym.terms.traversal import constant
from rpsym.terms.vocabulary import has_unknowns

_DEEPEST = 14
_MOST_CASES = 3
_SIDE_PROOF = 45_000
_LARGEST_WRITTEN_OUT = 4


def _in_case(search: Search, scalar: Term) -> None:
    search.splits += 1
    search.undecided = [other for other in search.undecided if other != scalar]


def _as_main_goal(search: Search, premise: Supposing) -> None:
    if isinstance(search, Prover):
        search._main_goal = premise.goal


class Prover(Search):
    def __init__(self, theory: Workbench, hints: Sequence[Advice] = ()) -> None:
        super().__init__(theory, hints)
        self._open: list[Relation] = []
        self._simplifying: list[Term] = []
        self._depth = 0
        self._inherited: Callable[[Search], None] | None = None
        self._main_goal: Relation | None = None
        self._entry: Callable[[Search, Supposing], None] | None = None

    def fork(self, theory: Workbench) -> Prover:
        child = forked(self)
        child.theory, child.algebra, child.reader = theory, theory.algebra, self.reader.copy_for(theory.algebra)
        child.is_orienting = child.owes_refresh = False
        child._open, child._depth = [], self._depth + len(self._open)
        child._inherited, child.preparation = self.preparation, None
        child._entry, child.entry = self.entry, None
        child.memory = {key: value for key, value in self.memory.items() if key[0] not in ("failed", "solved")}
        return child

    def enter(self, premise: Supposing) -> None:
        if self.has_unknowns:
            self._main_goal = premise.goal
            self.undecided.clear()
            if premise.hypotheses:
                instances.set_aside(self)
        if self._entry:
            self._entry(self, premise)

    def prove(self, relation: Relation) -> None:
        if self._inherited is not None:
            prepare, self._inherited = self._inherited, None
            prepare(self)
            self.forget_failures()
            if self.theory.holds(relation):
                return
        failed = self.memory.get(("failed", relation), -1)
        if failed >= self.effort or relation in self._open or self._depth + len(self._open) > _DEEPEST:
            return
        self._open.append(relation)
        try:
            last = relation == self._main_goal and self.effort == FULL
            first = self._with_unknowns if self.has_unknowns else self._attempts
            for strategy in (self._first_resorts, first, self._last_resorts) if last else (first,):
                with suppress(*DEAD_END):
                    if any(done and self.theory.holds(relation) for done in strategy(relation)):
                        if isinstance(relation, Compare) and relation.op == "!=" and relation.lhs.is_scalar:
                            self._remember_divisor(relation)
                        return
        finally:
            self._open.pop()
        self.memory["failed", relation] = self.effort

    def by_all_means(self, goal: Relation) -> bool:
        """Prove a goal, if need be with small sizes written out, or by cases."""
        self._main_goal = goal
        return self.shows(goal)

    def _with_unknowns(self, goal: Relation) -> Iterator[object]:
        instances.for_goal(self, goal)
        if self.is_outdated and self.effort > QUICK:
            rewriting.refresh(self)
        yield True
        if self.effort < FULL or (isinstance(goal, Property) and goal.kind == "exists") or isinstance(goal, ForAll):
            yield from self._attempts(goal)
            return
        yield from plans.attempts(self, goal, self._attempts)

    def _first_resorts(self, goal: Relation) -> Iterator[object]:
        if eigenbasis.is_likely(self, goal):
            yield from self.once("eigenbasis", eigenbasis.attempts(self, goal), _SIDE_PROOF)

    def _last_resorts(self, goal: Relation) -> Iterator[object]:
        if equalities.write_out_small_sizes(self, goal):
            self.forget_failures()
            yield True
            yield from self._attempts(goal)
        if isinstance(goal, Compare | Property) and calls(self.terms_of(), *spectral.ALL):
            if spectral.commute(self, self.letters_of(goal)):
                self.forget_failures()
                yield True
                yield from self._attempts(goal)
            if not (isinstance(goal, Compare) and goal.lhs.is_scalar):
                yield from self.once("eigenbasis", eigenbasis.attempts(self, goal), _SIDE_PROOF)
        for scalar in self.undecided[: _MOST_CASES - self.splits]:
            if not self.shows(Ne(scalar, 0), SOLVER) and not self.theory.holds(Eq(scalar, 0)):
                with self.preparing(partial(_in_case, scalar=scalar)):
                    done = self.apply(structure.cases, goal, Eq(scalar, 0))
                yield done
        for kink in functions.hidden_kinks(self, goal)[: min(1, _MOST_CASES - self.splits)]:
            with self.preparing(partial(_in_case, scalar=kink)), self.entering(_as_main_goal):
                done = self.apply(structure.cases, goal, kink >= 0)
            yield done
        if not self.has_unknowns:
            yield from plans.last_resorts(self, goal)

    def _remember_divisor(self, relation: Compare) -> None:
        """Its factors will turn up as denominators of their own."""
        value = self.theory.constraint(relation).value
        if len(value) > 1:
            self.scalar_facts.append(relation)

    def _attempts(self, relation: Relation) -> Iterator[object]:
        match relation:
            case Compare("loewner", lhs, rhs):
                yield self.shows(psd(rhs - lhs))
            case Compare(_, lhs) if lhs.is_scalar:
                yield from inequalities.attempts(self, relation)
            case Compare("="):
                yield from equalities.attempts(self, relation)
            case Compare("!=", lhs, rhs):
                yield self.apply(structure.unequal_by_norm, lhs, rhs)
            case Property("psd" | "pd" as kind, arg):
                yield from definite.attempts(self, arg, strict=kind == "pd")
            case Property("invertible", arg):
                yield from definite.invertibility(self, arg)
            case ForAll():
                yield self.apply(quantifiers.generalise, relation)
            case Independent():
                yield from conditioning.independence(self, relation)
            case Property("exists", Range() as whole):
                yield from ranges.existence(self, whole)
            case Property("exists", n.Minimum() as minimum) if has_unknowns(minimum):
                yield convex.attained(self, minimum) or self._simplified(minimum)
            case Property("exists", n.Expect() as mean):
                with self.trying(FULL):
                    yield from integrability.attempts(self, mean)
            case Property("exists", n.Grad() | n.Minimum() as term):
                yield self._simplified(term)
            case Property("exists", n.Pow(_, exponent) as power) if constant(exponent) is None:
                with self.trying(min(self.effort, SOLVER if self.has_unknowns else FULL)):
                    yield from functions.power_attempts(self, power)
            case Property("exists", term):
                yield self.apply(structure.parts_exist, term)

    def simplify(self, term: Term) -> None:
        with suppress(*DEAD_END):
            self._simplified(term)

    def _simplified(self, term: Term) -> bool:
        if term in self._simplifying:
            return False
        self._simplifying.append(term)
        try:
            return self._proposals(term)
        finally:
            self._simplifying.pop()

    def _proposals(self, term: Term) -> bool:
        with self.trying(SOLVER):
            match term:
                case n.Apply("inv", arg):
                    return inverses.simplify_inverse(self, arg)
                case n.Apply("pinv", arg):
                    return inverses.simplify_pseudoinverse(self, arg)
                case n.Apply("det", arg):
                    return inverses.simplify_determinant(self, arg)
                case n.Apply("rank"):
                    return kronecker.simplify(self, term) or blocks.simplify(self, term)
                case n.Apply(function) if function in spectral.ALL:
                    return spectral.simplify(self, term)
                case n.Apply("sqrt" | "abs" | "norm"):
                    return functions.simplify_root(self, term)
                case n.Apply("exp", arg):
                    return functions.simplify_exp(self, arg)
                case n.Apply("log", arg):
                    return functions.simplify_log(self, arg)
                case n.Pow():
                    return functions.simplify_power(self, term)
                case n.Expect(_, over) if any(map(is_of_any_law, over)):
                    return conditioning.simplify(self, term)
                case n.Expect():
                    return expectations.simplify(self, term)
                case Conditional():
                    return conditioning.simplify(self, term)
                case Range():
                    return ranges.simplify(self, term)
                case n.Unit():
                    return blocks.locate(self, term)
                case n.Grad():
                    return calculus.simplify_gradient(self, term)
                case n.Minimum() if not any(isinstance(x, Function) for x in term.free):
                    return calculus.simplify_minimum(self, term)
        return False

    def explain(self, term: Term) -> None:
        equations: list[Relation] = []
        with self.trying(SOLVER), suppress(*DEAD_END):
            match term:
                case n.Apply("inv", arg):
                    equations = self.conclude(matrices.inverse_equations, arg)
                case n.Apply("pinv", arg):
                    equations = self.conclude(matrices.pseudoinverse_equations, arg)
                    equations += self.conclude(ranks.as_trace, arg)
                case n.Apply("eigenvalues" | "eigenvectors", arg):
                    equations = self.conclude(matrices.spectral_equations, arg)
                case n.Apply("det", arg):
                    equations = self.conclude(lemmas.determinant_of_orthogonal, arg, effort=0)
                case n.Apply("sqrt" | "abs" | "norm"):
                    functions.explain_root(self, term)
                case n.Apply("exp", arg):
                    functions.explain_exp(self, arg)
                case n.Pow():
                    functions.explain_power(self, term)
                    powers.explain(self, term)
                case Value() | n.Ordinal() | n.Unit():
                    instances.explain(self, term)
                case n.Apply(function) if function in spectral.ALL:
                    spectral.explain(self, term)
                case Selector():
                    blocks.explain(self, term)
                case Kron():
                    kronecker.explain(self, term)
                case Range():
                    ranges.explain(self, term)
                case n.Minimum(arg=True) if not any(isinstance(x, Function) for x in term.free):
                    calculus.explain_minimiser(self, term)
                case n.Minimum() if self.has_unknowns:
                    convex.explain_minimum(self, term)
                case n.Expect() | Conditional() if isinstance(term, Conditional) or OUTCOME in term.over:
                    conditioning.explain(self, term)
                case n.Expect():
                    expectations.explain(self, term)
            for equation in equations:
                rewriting.adopt(self, equation)

    def learn(self, relation: Relation) -> None:
        if isinstance(relation, Property) and relation.kind == "exists":
            return
        if isinstance(relation, ForAll):
            instances.learn(self, relation)
            return
        scalar = isinstance(relation, Compare) and relation.lhs.is_scalar and relation.op != "loewner"
        known = self.scalar_facts if scalar else self.matrix_facts
        if relation in known:
            return
        known.append(relation)
        # What a declaration promises cannot bear on results from before its symbol was met.
        if not any(relation in promises(x) for x in relation.free if isinstance(x, n.Symbol)):
            self.forget_failures()
        self.memory.pop(("definite",), None)
        self.is_outdated |= self.has_unknowns and (
            isinstance(relation, Independent) or getattr(relation, "op", "") == "="
        )
        with self.trying(SOLVER), suppress(*DEAD_END):
            match relation:
                case Compare("=", lhs, rhs):
                    for dim, size in (
                        (lhs, constant(rhs) if scalar else None),
                        (rhs, constant(lhs) if scalar else None),
                    ):
                        if (
                            isinstance(dim, n.Symbol)
                            and "dimension" in dim.flags
                            and size in range(1, _LARGEST_WRITTEN_OUT + 1)
                        ):
                            self.theory.write_out(dim, int(size or 0))
                    inverses.learn_inverse(self, lhs, rhs)
                    equalities.learn_zero(self, lhs, rhs)
                    rewriting.adopt(self, relation)
                case Compare("loewner", lhs, rhs):
                    self._learn_symmetry(rhs - lhs)
                case Compare("!=", lhs, rhs) if not scalar:
                    self.scalar_facts.extend(self.conclude(structure.norm_of_unequal, lhs, rhs))
                case Property("psd", arg):
                    self._learn_symmetry(arg)
                case Property("pd", arg):
                    self.apply(order.definite_is_invertible, arg)
                    self._learn_symmetry(arg)
            if isinstance(relation, Property) and relation in self.theory.assumed:
                for fact in definite.consequences(self, relation):
                    self.learn(fact)

    def _learn_symmetry(self, matrix: Term) -> None:
        for equation in self.conclude(order.symmetric, matrix):
            rewriting.adopt(self, equation)

    def orient(self, equation: int) -> None:
        with suppress(*DEAD_END):
            rewriting.orient(self, equation)
