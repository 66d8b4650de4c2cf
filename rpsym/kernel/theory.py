"""A theory: the facts known under some hypotheses, and the only ways to add to them.

Every fact holds for all values of its free indices and almost surely, and all its subterms exist. A fact gets in as a
hypothesis, by a declaration, by an axiom or a lemma whose premises are facts, by its normal form, or by real
arithmetic. A method whose premises are not yet facts does nothing: it never looks for them.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

from rpsym.kernel.arithmetic import SIGNS, Constraint, denial, follows_by_signs, is_impossible
from rpsym.kernel.budget import Budget, Unsupported
from rpsym.kernel.conditions import conditions, promises, size_constraints
from rpsym.kernel.growth import Degrees, Dominated, growth
from rpsym.kernel.inference import Inference, Premise, RuleError, Supposing, need
from rpsym.kernel.lemmas import Instance
from rpsym.kernel.normal import diagrams
from rpsym.kernel.normal.algebra import forked
from rpsym.kernel.normal.diagrams import Diagram
from rpsym.kernel.normal.forms import COLUMN, ROW, Atom, Form, Port, Rewrite, Terms, accumulate
from rpsym.kernel.normal.normalise import Normaliser
from rpsym.kernel.normal.pointwise import flatten
from rpsym.kernel.normal.scalars import ONE, Scalar
from rpsym.terms import nodes as n
from rpsym.terms.build import Eq, Ne
from rpsym.terms.nodes import Compare, Property, Relation, Symbol, Term
from rpsym.terms.sizes import as_dim
from rpsym.terms.substitution import spare, substitute
from rpsym.terms.traversal import walk


class Theory(Normaliser):
    def __init__(self, budget: Budget) -> None:
        super().__init__(budget)
        self.bounds: dict[tuple[Term, tuple[Symbol, ...]], Degrees] = {}
        self.equations: dict[int, Form] = {}  # forms that are zero
        self._facts: set[Relation | Supposing] = set()
        self._assumed: tuple[Relation, ...] = ()
        self._introduced: set[Symbol] = set()

    def knows(self, fact: Relation | Supposing) -> bool:
        """Whether it is a fact just as it is written."""
        return fact in self._facts

    def require(self, relation: Relation) -> bool:
        return self.knows(relation)

    def difference(self, relation: Compare) -> Form:
        """lhs - rhs"""
        return self.algebra.add([self.form(relation.lhs), -self.form(relation.rhs)])

    # Hypotheses

    def assume(self, relation: Relation) -> None:
        """Take a relation, and the existence of its terms, as a hypothesis."""
        self._assumed += (relation,)
        self._take(relation)

    def fork(self, hypotheses: Sequence[Relation]) -> Self:
        """A copy with more hypotheses. Like every fact, each holds for all its indices and almost surely."""
        side = self._copy()
        for hypothesis in hypotheses:
            side.assume(hypothesis)
        return side

    def _copy(self) -> Self:
        side = forked(self)
        side.algebra = forked(self.algebra)
        return side

    def join(self, side: Theory, goal: Relation) -> bool:
        """Note that a fork has reached a goal. Nothing else that it learnt is kept."""
        if done := side.knows(goal):
            self._store(Supposing(side._assumed[len(self._assumed) :], goal))
        return done

    # Adding facts

    def _store(self, fact: Relation | Supposing) -> None:
        self._facts.add(fact)

    def _take(self, relation: Relation) -> None:
        for fact in (*conditions(relation), relation):
            self._store(fact)

    def introduce(self, symbol: Symbol) -> None:
        """Make the promises of a declaration facts, provided that such a symbol can exist."""
        if symbol not in self._introduced:
            if not all(map(self.require, [*size_constraints(symbol), *conditions(symbol)])):
                raise Unsupported(f"{symbol} may not exist")
            self._introduced.add(symbol)
            for promise in promises(symbol):
                self._take(promise)

    def use(self, lemma: Instance) -> bool:
        if done := all(map(self.require, (*lemma.premises, *lemma.conditions))):
            self._take(lemma.claim)
        return done

    def draw(self, inference: Inference) -> bool | None:
        """Draw the conclusions in order, as far as their terms exist, and say whether that was all of them.

        None means that a premise is missing.
        """
        if not all(map(self._discharge, self._premises(inference))):
            return None
        if inference.unfolds:
            term, value = inference.unfolds
            if not (self._exists(value, inference.settles) and self._exists(term, inference.settles)):
                return False
            self._store(Eq(term, value))
            return self._unfold(term, value)
        for conclusion in inference.conclusions:
            if not self._exists(_formulas(conclusion)[0], inference.settles):
                return False
            if isinstance(conclusion, Dominated):
                self.bounds[conclusion.term, conclusion.over] = conclusion.degrees
            else:
                self._store(conclusion)
        return True

    def _premises(self, inference: Inference) -> Sequence[Premise]:
        """With each arbitrary symbol renamed to one of which nothing is assumed."""
        if not inference.arbitrary:
            return inference.premises
        formulas = [formula for premise in inference.premises for formula in _formulas(premise)]
        results = [*(inference.unfolds or ()), *(x for each in inference.conclusions for x in _formulas(each))]
        names: dict[Symbol, Symbol] = {}
        for x in inference.arbitrary:
            names[x] = spare(x, *formulas, *results, *self._assumed, *names.values())
        return [_renamed(premise, names) for premise in inference.premises]

    def _discharge(self, premise: Premise) -> bool:
        match premise:
            case Dominated(term, over, degrees):
                found = growth(term, over, self.bounds) if self._exists(term, ()) else None
                return found is not None and all(a <= b for a, b in zip(found, degrees, strict=True))
            case Supposing():
                return self.knows(premise)
        return self.require(premise)

    def _exists(self, formula: n.Node, settled: Sequence[Relation]) -> bool:
        for condition in conditions(formula):
            if condition in settled:
                self._store(condition)
            elif not self.require(condition):
                return False
        return True

    def restate(self, relation: Relation, fact: Relation | None) -> bool:
        """Take a relation that has the normal form of a fact, or with no fact, one between equal forms."""
        if not self._exists(relation, ()):
            return False
        if fact is None:
            done = self.is_trivial(relation)
        else:
            done = self.require(fact) and kind(fact) == kind(relation) and self.key(fact) == self.key(relation)
        if done:
            self._store(relation)
        return done

    def is_trivial(self, relation: Relation) -> bool:
        """Whether it holds because its two sides have one normal form."""
        if not (isinstance(relation, Compare) and relation.op in ("=", "<=", ">=", "loewner")):
            return False
        return not self.difference(relation)

    def key(self, relation: Relation) -> Any:
        """Two relations of one kind say the same if their keys are equal."""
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
        if kind(relation) == "invertible":
            forms.append(self.algebra.relabel(forms[0], {ROW: COLUMN, COLUMN: ROW}))
        return shape, extra, min(self.standardised(form)[0][0].key for form in forms)

    def constraint(self, relation: Relation) -> Constraint:
        if not (isinstance(relation, Compare) and relation.lhs.is_scalar and relation.op in SIGNS):
            raise Unsupported(f"{relation} is not a relation between scalars")
        return Constraint(flatten(self.algebra, self.difference(relation)), SIGNS[relation.op])

    def arithmetic(self, goal: Relation, facts: Sequence[Relation], work: int = 0) -> bool:
        """Prove a scalar relation from scalar facts: by signs, or if some `work` is allowed, by z3."""
        if not (self._exists(goal, ()) and all(map(self.knows, facts))):
            return False
        wanted, given = self.constraint(goal), [self.constraint(fact) for fact in facts]
        if self._excludes(denial(self.algebra, wanted, given), work) if work else follows_by_signs(wanted, given):
            self._store(goal)
        return self.knows(goal)

    def _excludes(self, constraints: Sequence[Constraint], work: int) -> bool:
        return is_impossible(self.algebra, constraints, work)

    # Equations as rewrites

    def unfold(self, term: Term, value: Term) -> bool:
        return self.require(Eq(term, value)) and self._unfold(term, value)

    def _unfold(self, term: Term, value: Term) -> bool:
        if self.leads_to(value, term):
            return False
        self.unfolded[term] = value
        if self.forms.get(term) is not None or any(letter.term == term for letter in self.algebra.letters):
            self.forget(-1)  # Forms that still show its letter would hide what is known of it.
        return True

    def leads_to(self, value: Term, term: Term) -> bool:
        """Whether normalising the value would come back to the term."""
        seen, waiting = set[n.Node](), [value]
        while waiting and term not in seen:
            parts = set(walk(waiting.pop())) - seen
            seen |= parts
            waiting += [self.unfolded[part] for part in parts if isinstance(part, Term) and part in self.unfolded]
        return term in seen

    def equate(self, number: int, source: Relation | int) -> None:
        """Keep the difference of a known equation, or x (1 / x) - 1 for a letter that is a reciprocal."""
        algebra = self.algebra
        if isinstance(source, Compare) and source.op == "=" and self.require(source):
            self.equations[number] = self.difference(source)
        elif isinstance(source, int) and source >= 0 and (divisor := algebra.letters[source].reciprocal):
            product = algebra.multiply(divisor, self._place(source, list(divisor.labels)))
            self.equations[number] = algebra.add([product, -Form.of(ONE)])
        else:
            raise RuleError(f"{source} is not a known equation")

    def multiply(self, number: int, equation: int, context: Diagram, at: Sequence[int]) -> None:
        """Keep an equation with its ports attached to vertices of a diagram. Zero times anything is zero."""
        form, total = self.equations[equation], Terms()
        need(self._is_plain(context) and all(0 <= v < len(context.dims) for v in at), "the context is no diagram")
        for diagram, scalar in form.terms.items():
            product = diagrams.splice(context, (), (), diagram, at)
            accumulate(total, self.algebra.reduce(product), self.algebra.refreshed(scalar))
        ports: list[Port] = [(label, context.dims[vertex]) for label, vertex in enumerate(context.ports)]
        self.equations[number] = self.algebra.finish(ports, total)

    def _is_plain(self, diagram: Diagram) -> bool:
        """Whether each letter stands at vertices of its own sizes. A literal position might lie beyond them."""
        letters, vertices = self.algebra.letters, range(len(diagram.dims))
        return (
            all(dim > 1 or -len(self.algebra.dimensions) <= dim < 0 for dim in diagram.dims)
            and all(v in vertices for v in (*diagram.ports, *(v for _, ends in diagram.edges for v in ends)))
            and all(e >= 0 and letters[e].dims == tuple(diagram.dims[v] for v in ends) for e, ends in diagram.edges)
        )

    def _is_nonzero(self, scalar: Scalar, pivot: Term) -> bool:
        return self.require(Ne(pivot, 0)) and not self.form(pivot).ports and not self.form(pivot).scalar - scalar

    def rewrite(self, equation: int, pattern: Diagram, pivot: Term) -> bool:
        """From now on replace one diagram of the equation by the rest. `pivot` is its coefficient."""
        form = self.equations[equation]
        if not form:  # Earlier rewrites already say as much.
            return True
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
        self.forget(_newest(pattern))
        return True

    def eliminate(self, equation: int, atom: Diagram, exponent: int, pivot: Term) -> bool:
        """Solve a scalar equation for a closed diagram or its square, whose coefficient is `pivot`."""
        form, algebra = self.equations[equation], self.algebra
        if not form:
            return True
        if form.ports or exponent not in (1, 2) or not self.require(Ne(pivot, 0)) or self.form(pivot).ports:
            return False
        for generator in form.scalar.generators:
            if algebra.atoms[generator] == Atom((), atom):
                slope = self.form(pivot).scalar
                value = Scalar.generator(generator) ** exponent - form.scalar.numerator * algebra.inverse(slope)
                if generator in value.generators:
                    return False
                if exponent == 1:
                    algebra.values[atom] = value
                else:
                    algebra.squares[generator] = value
                self.forget(_newest(atom))
                return True
        return False

    def write_out(self, dim: n.Dim, size: int) -> bool:
        """From now on expand sums over a dimension whose size is known."""
        if not self.require(Eq(as_dim(dim), size)):
            return False
        self.algebra.sizes[self.algebra.dim(dim)] = size
        self.forget(-1)
        return True


def kind(relation: Relation) -> str:
    if isinstance(relation, Compare):
        return {"<": ">", "<=": ">=", "loewner": "psd"}.get(relation.op, relation.op)
    return relation.kind if isinstance(relation, Property) else ""


def _newest(pattern: Diagram) -> int:
    return max((letter for letter, _ in pattern.edges), default=-1)


def _formulas(premise: Premise) -> tuple[n.Node, ...]:
    if isinstance(premise, Supposing):
        return *premise.hypotheses, premise.goal
    return (premise.term,) if isinstance(premise, Dominated) else (premise,)


def _renamed(premise: Premise, names: dict[Symbol, Symbol]) -> Premise:
    if isinstance(premise, Supposing):
        return Supposing(tuple(substitute(each, names) for each in premise.hypotheses), substitute(premise.goal, names))
    if isinstance(premise, Dominated):
        return replace(premise, term=substitute(premise.term, names))
    return substitute(premise, names)
