"""A theory: the facts known under some hypotheses, and the only ways to add to them.

Every fact holds for all values of its free indices and almost surely, and all its subterms exist. A fact gets in as
a hypothesis, by a declaration, by a rule whose premises are facts, by its normal form, or by real arithmetic.

When the theory lacks a fact it asks its oracle, which is search. The oracle answers only by calling the methods
here, and the theory then looks again. A wrong oracle can therefore lose a proof, but not make one.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from rpsym.kernel import diagrams, real
from rpsym.kernel.algebra import Algebra, forked
from rpsym.kernel.budget import Budget, Unsupported
from rpsym.kernel.diagrams import Diagram
from rpsym.kernel.forms import COLUMN, ROW, Form, Memo, Port, Rewrite, Terms, accumulate
from rpsym.kernel.growth import Degrees, Dominated, growth
from rpsym.kernel.inference import Inference, Premise, RuleError, Supposing, is_rule
from rpsym.kernel.meaning import conditions, promises, size_constraints
from rpsym.kernel.normalise import Normaliser
from rpsym.kernel.pointwise import flatten
from rpsym.kernel.scalars import Scalar
from rpsym.terms import nodes as n
from rpsym.terms.build import Eq, Ne
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Compare, Property, Relation, Symbol, Term
from rpsym.terms.traversal import walk


class Oracle(Protocol):
    def prove(self, relation: Relation) -> None:
        """Try to make the relation a fact. Its terms exist."""

    def simplify(self, term: Term) -> None:
        """Try to unfold a term that would otherwise become a letter."""

    def explain(self, term: Term) -> None:
        """The term has become a letter."""

    def learn(self, relation: Relation) -> None:
        """The relation has been assumed, declared or taken from a lemma."""

    def orient(self, equation: Equation) -> None:
        """The equation defines a new letter."""

    def fork(self, theory: Theory) -> Oracle: ...


@dataclass(frozen=True, eq=False)
class Equation:
    """form = 0. Only a theory makes one, and it is valid there and in that theory's forks."""

    form: Form


class Theory:
    oracle: Oracle

    def __init__(self, budget: Budget) -> None:
        self.algebra = Algebra(budget)
        self.bounds: dict[tuple[Term, tuple[Symbol, ...]], Degrees] = {}
        self._normaliser = Normaliser(self, self.algebra)
        self._facts: set[Relation] = set()
        self._searchable: dict[str, tuple[Relation, ...]] = {}
        self._keys: Memo[Relation, Any] = Memo()
        self._constraints: Memo[Relation, real.Constraint] = Memo()
        self._keying: set[Relation] = set()
        self._introduced: set[Symbol] = set()
        self._equations: set[Equation] = set()

    def fork(self) -> Theory:
        child = forked(self)
        child.algebra = forked(self.algebra)
        child._normaliser = forked(self._normaliser)
        child._normaliser.theory, child._normaliser.algebra = child, child.algebra
        child.oracle = self.oracle.fork(child)
        return child

    def form(self, term: Term) -> Form:
        return self._normaliser.form(term)

    def difference(self, relation: Compare) -> Form:
        """lhs - rhs"""
        return self.algebra.add([self.form(relation.lhs), -self.form(relation.rhs)])

    def unfolding(self, term: Term) -> Term | None:
        """What a rule has shown the term to equal, if anything."""
        return self._normaliser.unfolded.get(term)

    def knows(self, relation: Relation) -> bool:
        """Whether the relation is a fact just as it is written."""
        return relation in self._facts

    # Looking facts up

    def require(self, relation: Relation) -> bool:
        """Whether the relation is a fact, after asking the oracle for it and for its existence conditions."""
        if relation not in self._facts and all(map(self.require, conditions(relation))) and not self.holds(relation):
            self.oracle.prove(relation)
        return relation in self._facts

    def holds(self, relation: Relation) -> bool:
        """Whether the relation has the normal form of a fact, or is an equation between equal forms."""
        if relation in self._facts:
            return True
        if not all(map(self.require, conditions(relation))):
            return False
        try:
            trivial = isinstance(relation, Compare) and relation.op in ("=", "<=", ">=", "loewner")
            if not (trivial and isinstance(relation, Compare) and not self.difference(relation)):
                key = self._key(relation)
                if not any(self._key_of_fact(fact) == key for fact in self._searchable.get(_kind(relation), ())):
                    return False
        except Unsupported:
            return False
        self._facts.add(relation)
        return True

    def _key_of_fact(self, fact: Relation) -> Any:
        """Normalising a fact may look other facts up, and so come back here."""
        if (known := self._keys.get(fact)) is not None or fact in self._keying:
            return known
        self._keying.add(fact)
        try:
            return self._key(fact)
        except Unsupported:
            return None
        finally:
            self._keying.remove(fact)

    def _key(self, relation: Relation) -> Any:
        if (known := self._keys.get(relation)) is not None:
            return known
        extra: Any = None
        match relation:
            case Compare(op, lhs):
                form, shape = self.difference(relation), lhs.shape
                forms = [form, -form] if op in ("=", "!=") else [form if op[0] == ">" else -form]
            case Property("exists", n.Expect(body, over)):
                forms, shape, extra = [self.form(body)], body.shape, frozenset(over)
            case Property("psd" | "pd" | "invertible", arg):
                forms, shape = [self.form(arg)], arg.shape
            case _:
                return relation
        if _kind(relation) == "invertible":
            forms.append(self.algebra.relabel(forms[0], {ROW: COLUMN, COLUMN: ROW}))
        key = shape, extra, min(self._normaliser.standardised(form)[0].key for form in forms)
        return self._keys.put(relation, key, len(self.algebra.letters))

    def _store(self, relation: Relation) -> None:
        if relation not in self._facts:
            self._facts.add(relation)
            try:
                self._key(relation)
            except Unsupported:
                return
            kind = _kind(relation)
            self._searchable[kind] = (*self._searchable.get(kind, ()), relation)

    # Adding facts

    def assume(self, relation: Relation) -> None:
        """Take a relation, and the existence of its terms, on trust. `Proof` records whatever it assumes."""
        for fact in (*conditions(relation), relation):
            if fact not in self._facts or fact == relation:
                self._store(fact)
                self.oracle.learn(fact)

    def introduce(self, symbol: Symbol) -> None:
        """Make the promises of a declaration facts, provided that such a symbol can exist."""
        if symbol not in self._introduced:
            if not all(map(self.require, [*size_constraints(symbol), *conditions(symbol)])):
                raise Unsupported(f"{symbol} may not exist")
            self._introduced.add(symbol)
            for promise in promises(symbol):
                self.assume(promise)

    def apply(self, rule: Callable[..., Inference], *arguments: Any) -> bool:
        """Draw the conclusions of a trusted rule, if its premises can be had."""
        if not is_rule(rule):
            raise TypeError(f"{rule.__name__} is not a rule of the kernel")
        self.algebra.budget.spend(5)
        try:
            inference = rule(*arguments)
        except (RuleError, InputError):
            return False
        if not all(map(self._discharge, inference.premises)):
            return False
        if inference.unfolds:
            return self._unfold(*inference.unfolds, inference.settles)
        for conclusion in inference.conclusions:
            if not self._exists(
                conclusion.term if isinstance(conclusion, Dominated) else conclusion, inference.settles
            ):
                return False
            if isinstance(conclusion, Dominated):
                self.bounds[conclusion.term, conclusion.over] = conclusion.degrees
            else:
                self._store(conclusion)
        return True

    def _exists(self, formula: n.Node, settled: Sequence[Relation]) -> bool:
        for condition in conditions(formula):
            if condition in settled:
                self._store(condition)
            elif not self.require(condition):
                return False
        return True

    def _unfold(self, term: Term, value: Term, settled: Sequence[Relation]) -> bool:
        if self._leads_to(value, term) or not (self._exists(value, settled) and self._exists(term, settled)):
            return False
        self._normaliser.unfolded[term] = value
        self._facts.add(Eq(term, value))
        if any(letter.term == term for letter in self.algebra.letters):
            self._forget(diagrams.EMPTY)  # Forms that still show its letter would hide what is known of it.
        return True

    def _leads_to(self, value: Term, term: Term) -> bool:
        """Whether normalising the value would come back to the term."""
        unfolded = self._normaliser.unfolded
        parts = (part for part in walk(value) if isinstance(part, Term))
        return any(part == term or (part in unfolded and self._leads_to(unfolded[part], term)) for part in parts)

    def _discharge(self, premise: Premise) -> bool:
        match premise:
            case Dominated(term, over, degrees):
                found = growth(term, over, self.bounds) if self._exists(term, ()) else None
                return found is not None and all(a <= b for a, b in zip(found, degrees, strict=True))
            case Supposing(hypotheses, goal):
                # To suppose something of a random symbol would change its law.
                if any(hypothesis.randoms for hypothesis in hypotheses):
                    return False
                child = self.fork()
                for hypothesis in hypotheses:
                    child.assume(hypothesis)
                if hypotheses:
                    child.reconsider()
                return child.require(goal)
        return self.require(premise)

    def constraint(self, relation: Relation) -> real.Constraint:
        if (known := self._constraints.get(relation)) is not None:
            return known
        if not (isinstance(relation, Compare) and relation.lhs.is_scalar and relation.op in real.SIGNS):
            raise Unsupported(f"{relation} is not a relation between scalars")
        value = flatten(self.algebra, self.difference(relation))
        return self._constraints.put(
            relation, real.Constraint(value, real.SIGNS[relation.op]), len(self.algebra.letters)
        )

    def arithmetic(self, goal: Relation, facts: Sequence[Relation], work: int = 0) -> bool:
        """Prove a scalar relation from scalar facts: by signs, or if some `work` is allowed, by z3."""
        if not (self._exists(goal, ()) and all(fact in self._facts for fact in facts)):
            return False
        wanted, given = self.constraint(goal), [self.constraint(fact) for fact in facts]
        if real.follows_by_solver(self.algebra, wanted, given, work) if work else real.follows_by_signs(wanted, given):
            self._store(goal)
        return goal in self._facts

    # Equations as rewrites

    def equation(self, relation: Relation) -> Equation:
        if not (relation in self._facts and isinstance(relation, Compare) and relation.op == "="):
            raise RuleError(f"{relation} is not a known equation")
        return self._vouch(self.difference(relation))

    def _vouch(self, form: Form) -> Equation:
        equation = Equation(form)
        self._equations.add(equation)
        return equation

    def _checked(self, equation: Equation) -> Form:
        if equation not in self._equations:
            raise RuleError("the equation does not belong to this theory")
        return equation.form

    def announce(self, zero: Form) -> None:
        """For the normaliser, when it makes a letter that is defined by zero = 0."""
        self.oracle.orient(self._vouch(zero))

    def multiple(self, equation: Equation, context: Diagram, at: Sequence[int]) -> Equation:
        """The equation with its ports attached to vertices of a diagram, reduced again. Zero times anything is zero."""
        form, total = self._checked(equation), Terms()
        # A literal position might lie beyond the dimension.
        if min([0, *at, *(part for letter, ends in context.edges for part in (letter, *ends))]) < 0:
            raise RuleError("the context has a literal position")
        for diagram, scalar in form.terms.items():
            product = diagrams.splice(context, (), (), diagram, at)
            accumulate(total, self.algebra.reduce(product), self.algebra.refreshed(scalar))
        ports: list[Port] = [(label, context.dims[vertex]) for label, vertex in enumerate(context.ports)]
        return self._vouch(self.algebra.finish(ports, total))

    def _is_nonzero(self, scalar: Scalar, pivot: Term) -> bool:
        return self.require(Ne(pivot, 0)) and not self.form(pivot).ports and not self.form(pivot).scalar - scalar

    def rewrite(self, equation: Equation, pattern: Diagram, pivot: Term) -> bool:
        """From now on replace one diagram of the equation by the rest. `pivot` is its coefficient."""
        form = self._checked(equation)
        # A port that no edge touches could not be placed by a match.
        placed = set(pattern.ports) <= set(diagrams.vertices_of(pattern.edges))
        if not (pattern.edges and placed and self._is_nonzero(form.terms[pattern], pivot)):
            return False
        scale = -self.algebra.inverse(form.terms[pattern])
        rest = {diagram: scalar * scale for diagram, scalar in form.terms.items() if diagram != pattern}
        (letter, ends), *others = pattern.edges
        mirrored = pattern._replace(edges=((letter, ends[::-1]),))
        if (
            not others
            and ends in ((0, 1), (1, 0))
            and {d: c.constant for d, c in rest.items()} == {mirrored: 1}
            and (pattern.ports == (0, 1))
        ):
            self.algebra.symmetric.add(letter)
        else:
            self.algebra.rewrites.append(Rewrite(pattern, Form(form.ports, rest)))
        self._forget(pattern)
        return True

    def eliminate(self, equation: Equation, generator: int, exponent: int, pivot: Term) -> bool:
        """Solve a scalar equation for a generator or its square, whose coefficient is `pivot`."""
        form = self._checked(equation)
        if form.ports or exponent not in (1, 2) or not self.require(Ne(pivot, 0)) or self.form(pivot).ports:
            return False
        power, slope = Scalar.generator(generator) ** exponent, self.form(pivot).scalar
        value = power - form.scalar.numerator * self.algebra.inverse(slope)
        atom = self.algebra.atoms[generator]
        if generator in value.generators or atom.ports:
            return False
        if exponent == 1:
            self.algebra.values[atom.diagram] = value
        else:
            self.algebra.squares[generator] = value
        self._forget(atom.diagram)
        return True

    def write_out(self, dim: n.Dim, size: int) -> bool:
        """From now on expand sums over a dimension whose size is known."""
        if not self.require(Eq(dim, size)):
            return False
        self.algebra.sizes[self.algebra.dim(dim)] = size
        self._forget(diagrams.EMPTY)
        return True

    def reconsider(self) -> None:
        """Normalise everything afresh, since new facts may let search simplify what it could not before."""
        self._normaliser.tried.clear()
        self._forget(diagrams.EMPTY)

    def _forget(self, pattern: Diagram) -> None:
        newest = max((letter for letter, _ in pattern.edges), default=-1)
        for memo in (self.algebra, self._normaliser.forms, self._keys, self._constraints):
            memo.forget_since(newest)


def _kind(relation: Relation) -> str:
    if isinstance(relation, Compare):
        return {"<": ">", "<=": ">=", "loewner": "psd"}.get(relation.op, relation.op)
    return relation.kind if isinstance(relation, Property) else ""
