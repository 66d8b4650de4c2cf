"""Answer the workbench's questions, by handing each to the strategies for its kind."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from rpsym.kernel.conditions import promises
from rpsym.kernel.normal.algebra import forked
from rpsym.kernel.rules import matrices, order, ranks, structure
from rpsym.library import lemmas
from rpsym.records.document import Symmetry, Witness
from rpsym.search import calculus
from rpsym.search.matrices import definite, equalities, inverses, rewriting
from rpsym.search.means import expectations, integrability
from rpsym.search.scalars import functions, inequalities
from rpsym.search.state import DEAD_END, FULL, SOLVER, Search
from rpsym.search.workbench import Workbench
from rpsym.terms import nodes as n
from rpsym.terms.build import Eq, Ne, psd
from rpsym.terms.nodes import Compare, Property, Relation, Term
from rpsym.terms.traversal import constant

_DEEPEST = 14
_MOST_CASES = 3
_LARGEST_WRITTEN_OUT = 4


def _in_case(search: Search, scalar: Term) -> None:
    search.splits += 1
    search.undecided.remove(scalar)


class Prover(Search):
    def __init__(self, theory: Workbench, hints: Sequence[Symmetry | Witness] = ()) -> None:
        super().__init__(theory, hints)
        self._open: list[Relation] = []
        self._simplifying: list[Term] = []
        self._depth = 0
        self._inherited: Callable[[Search], None] | None = None
        self._main_goal: Relation | None = None

    def fork(self, theory: Workbench) -> Prover:
        child = forked(self)
        child.theory, child.algebra, child.reader = theory, theory.algebra, self.reader.copy_for(theory.algebra)
        child._open, child._depth = [], self._depth + len(self._open)
        child._inherited, child.preparation = self.preparation, None
        child.memory = {key: value for key, value in self.memory.items() if key[0] not in ("failed", "solved")}
        return child

    def _forget(self) -> None:
        """Drop the failures and partial results that a new fact may have outdated."""
        self.memory = {key: value for key, value in self.memory.items() if key[0] in ("overlaps", "split", "moved")}

    def prove(self, relation: Relation) -> None:
        if self._inherited is not None:
            prepare, self._inherited = self._inherited, None
            prepare(self)
            self._forget()
            if self.theory.holds(relation):
                return
        failed = self.memory.get(("failed", relation), -1)
        if failed >= self.effort or relation in self._open or self._depth + len(self._open) > _DEEPEST:
            return
        self._open.append(relation)
        try:
            last = relation == self._main_goal and self.effort == FULL
            for strategy in (self._attempts, self._last_resorts)[: 1 + last]:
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

    def _last_resorts(self, goal: Relation) -> Iterator[object]:
        if equalities.write_out_small_sizes(self, goal):
            self._forget()
            yield True
            yield from self._attempts(goal)
        for scalar in self.undecided[: _MOST_CASES - self.splits]:
            if not self.shows(Ne(scalar, 0), SOLVER) and not self.theory.holds(Eq(scalar, 0)):
                with self.preparing(partial(_in_case, scalar=scalar)):
                    done = self.apply(structure.cases, goal, Eq(scalar, 0))
                yield done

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
            case Property("exists", n.Expect() as mean):
                with self.trying(FULL):
                    yield from integrability.attempts(self, mean)
            case Property("exists", n.Grad() | n.Minimum() as term):
                yield self._simplified(term)
            case Property("exists", n.Pow(_, exponent) as power) if constant(exponent) is None:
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
                case n.Apply("sqrt" | "abs" | "norm"):
                    return functions.simplify_root(self, term)
                case n.Apply("exp", arg):
                    return functions.simplify_exp(self, arg)
                case n.Apply("log", arg):
                    return functions.simplify_log(self, arg)
                case n.Pow():
                    return functions.simplify_power(self, term)
                case n.Expect():
                    return expectations.simplify(self, term)
                case n.Grad():
                    return calculus.simplify_gradient(self, term)
                case n.Minimum():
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
                case n.Expect():
                    expectations.explain(self, term)
            for equation in equations:
                rewriting.adopt(self, equation)

    def learn(self, relation: Relation) -> None:
        if isinstance(relation, Property) and relation.kind == "exists":
            return
        scalar = isinstance(relation, Compare) and relation.lhs.is_scalar and relation.op != "loewner"
        known = self.scalar_facts if scalar else self.matrix_facts
        if relation in known:
            return
        known.append(relation)
        # What a declaration promises cannot bear on results from before its symbol was met.
        if not any(relation in promises(x) for x in relation.free if isinstance(x, n.Symbol)):
            self._forget()
        self.memory.pop(("definite",), None)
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

    def _learn_symmetry(self, matrix: Term) -> None:
        for equation in self.conclude(order.symmetric, matrix):
            rewriting.adopt(self, equation)

    def orient(self, equation: int) -> None:
        with suppress(*DEAD_END):
            rewriting.orient(self, equation)
