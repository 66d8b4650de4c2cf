"""What search knows about one theory, and the few moves that all strategies share."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from rpsym.kernel.budget import Unsupported
from rpsym.kernel.inference import Inference, RuleError, Supposing
from rpsym.kernel.normal.diagrams import Diagram
from rpsym.kernel.normal.pointwise import flatten
from rpsym.kernel.normal.scalars import Scalar
from rpsym.records.document import Advice
from rpsym.search.notation.from_forms import Monomial, Reader
from rpsym.search.notation.words import Factors, flipped
from rpsym.search.workbench import Workbench
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.layouts import Kron
from rpsym.terms.nodes import Compare, Relation, Term

# How hard to try: by signs and structure, also with z3, or also with certificates such as sums of squares.
QUICK, SOLVER, FULL = range(3)
# A proposal that is ill formed, or has no normal form, is simply not a proof.
DEAD_END = (Unsupported, RuleError, InputError)


class Oriented(NamedTuple):
    equation: int
    pattern: Diagram


class General(NamedTuple):
    """A statement that holds at all values of some symbols, and the way to make it a fact at given ones."""

    variables: tuple[n.Symbol, ...]
    statement: Relation
    specialise: Callable[[Search, tuple[Term, ...]], bool]


class Search:
    def __init__(self, theory: Workbench, hints: Sequence[Advice] = ()) -> None:
        self.theory = theory
        self.algebra = theory.algebra
        self.reader = Reader(theory.algebra)
        self.hints = tuple(hints)
        self.claimed: list[tuple[Term, Term]] = []  # each side of the equation to be proved, with the other
        self.subjects: list[Relation] = []  # the claim and its hypotheses
        self.cuts: list[tuple[n.Dim, n.Dim]] = []  # the sizes that blocks cut in two
        self.products: list[Kron] = []
        self.effort = FULL
        self.scalar_facts: list[Relation] = []
        self.matrix_facts: list[Relation] = []
        self.oriented: list[Oriented] = []
        self.overlaps_done: set[tuple[Diagram, Oriented]] = set()
        self.eliminated: list[int] = []  # generators that no longer show in any form
        self.undecided: list[Term] = []  # scalars that would be worth a case split on whether they are zero
        self.memory: dict[Any, Any] = {}  # results of strategies, forgotten when a fact is learnt
        self.preparation: Callable[[Search], None] | None = None  # to be run by the next fork
        self.running: set[str] = set()
        self.splits = 0  # the case splits and changes of basis that led to this theory
        self.has_unknowns = False  # whether the problem has functions, sequences, ranges or means of any law
        self.general: list[General] = []
        self.instances: dict[Any, Relation | None] = {}  # what has been drawn from general statements
        self.met: set[Any] = set()  # what has been looked at once, and need not be again
        self.replaced: dict[Term, Term] = {}  # ranges that have been rewritten, with their values
        self.is_outdated = False  # whether a new equation may simplify terms that have letters
        self.is_orienting = False  # whether an equation is being solved for one of its parts
        self.owes_refresh = False  # whether a refresh waits for that to end
        self.entry: Callable[[Search, Supposing], None] | None = None  # to be run as each side proof begins

    def learn(self, relation: Relation) -> None:
        """Make use of a fact from now on."""
        raise NotImplementedError

    def forget_failures(self) -> None:
        """Drop the failures and partial results that a new fact may have outdated."""
        self.memory = {key: value for key, value in self.memory.items() if key[0] in ("overlaps", "split", "moved")}

    def note(self, fact: Relation) -> None:
        """Keep a fact about a new letter, which can have no bearing on earlier results."""
        scalar = isinstance(fact, Compare) and fact.lhs.is_scalar and fact.op != "loewner"
        if fact not in (known := self.scalar_facts if scalar else self.matrix_facts):
            known.append(fact)
            self.memory.pop(("definite",), None)

    @contextmanager
    def entering(self, entry: Callable[[Search, Supposing], None]) -> Iterator[None]:
        """Have each side proof that is started in this block do something once its hypotheses are in place."""
        before, self.entry = self.entry, entry
        try:
            yield
        finally:
            self.entry = before

    @contextmanager
    def trying(self, effort: int) -> Iterator[None]:
        before, self.effort = self.effort, effort
        try:
            yield
        finally:
            self.effort = before

    @contextmanager
    def preparing(self, preparation: Callable[[Search], None]) -> Iterator[None]:
        """Have the side proofs that are started in this block do something first."""
        self.preparation = preparation
        try:
            yield
        finally:
            self.preparation = None

    def shows(self, relation: Relation, effort: int = FULL) -> bool:
        with self.trying(min(effort, self.effort)), suppress(*DEAD_END):
            return self.theory.require(relation)
        return False

    def apply(self, rule: Callable[..., Inference], *arguments: Any, effort: int = FULL) -> bool:
        with self.trying(min(effort, self.effort)), suppress(*DEAD_END):
            return self.theory.apply(rule, *arguments)
        return False

    def conclude(self, rule: Callable[..., Inference], *arguments: Any, effort: int = FULL) -> list[Relation]:
        """The conclusions of a rule, or none if it does not apply."""
        with self.trying(min(effort, self.effort)), suppress(*DEAD_END):
            if inference := self.theory.applied(rule, *arguments):
                return [conclusion for conclusion in inference.conclusions if isinstance(conclusion, Relation)]
        return []

    def once(self, name: str, attempts: Iterator[object], work: int) -> Iterator[object]:
        """Run a costly strategy up to its first success, within a budget, and never inside itself."""
        done = False
        if name not in self.running:
            self.running.add(name)
            try:
                with self.algebra.budget.at_most(work), suppress(*DEAD_END):
                    done = any(attempts)
            finally:
                self.running.discard(name)
        yield done

    def split_on(self, scalar: Term) -> None:
        if not scalar.randoms and not scalar.indices and scalar not in self.undecided:
            self.undecided.append(scalar)

    # Looking at terms through their forms

    def same(self, a: Term, b: Term) -> bool:
        return a == b or (a.shape == b.shape and not self.theory.difference(Compare("=", a, b)))

    def value(self, scalar: Term) -> Scalar:
        """A scalar term as a rational function of generators."""
        return flatten(self.algebra, self.theory.form(scalar))

    def ratio(self, a: Term, b: Term) -> Scalar | None:
        """c, if a = c b and neither is zero."""
        mine, theirs = self.theory.form(a), self.theory.form(b)
        if not mine or mine.ports != theirs.ports or mine.terms.keys() != theirs.terms.keys():
            return None
        ratios = [mine.terms[diagram] * theirs.terms[diagram].inverse() for diagram in mine.terms]
        return None if any(ratio - ratios[0] for ratio in ratios) else ratios[0]

    def excess(self, relation: Compare) -> Scalar:
        """The larger side minus the smaller one."""
        value = self.theory.constraint(relation).value
        return -value if relation.op[0] == "<" else value

    def tidied(self, term: Term) -> Term:
        """The term read back from its normal form."""
        return self.reader.term(self.theory.form(term), term.shape)

    def monomials(self, term: Term) -> list[Monomial]:
        return self.reader.monomials(self.theory.form(term), term.shape)

    def single_word(self, term: Term) -> tuple[Term, Factors] | None:
        """The coefficient and factors of a matrix whose form has one monomial."""
        monomials = self.monomials(term)
        if len(monomials) != 1 or monomials[0].entries:
            return None
        return self.reader.scalar(monomials[0].coefficient), monomials[0].factors

    def halves(self, factors: Factors) -> tuple[Factors, Term | None] | None:
        """B and W such that the word is B'WB."""
        half = len(factors) // 2
        if not all(self.same(flipped(factors[k]), factors[-1 - k]) for k in range(half)):
            return None
        middle = factors[half] if len(factors) % 2 else None
        return (factors[len(factors) - half :], middle) if middle is None or middle.is_square else None

    def is_diagonal(self, matrix: Term) -> bool:
        form = self.theory.form(matrix)
        return form.labels[:2] == (0, 1) and all(diagram.ports[0] == diagram.ports[1] for diagram in form.terms)

    def is_projector(self, matrix: Term) -> bool:
        return matrix.is_square and self.same(matrix.T @ matrix, matrix)

    def letters_in(self, term: Term) -> list[int]:
        found = self.algebra.diagrams_in(self.theory.form(term))
        return sorted({letter for diagram in found for letter, _ in diagram.edges if letter >= 0})

    def terms_of(self, letters: Sequence[int] | None = None) -> list[Term]:
        """What these letters stand for, or all letters."""
        known = self.algebra.letters if letters is None else [self.algebra.letters[letter] for letter in letters]
        return [letter.term for letter in known if letter.term is not None]

    def letters_of(self, relation: Relation) -> list[Term]:
        """What shows in the normal form of a comparison or a property."""
        if isinstance(relation, Compare):
            return self.terms_of(self.letters_in(relation.lhs - relation.rhs))
        return self.terms_of(self.letters_in(relation.arg)) if isinstance(relation, n.Property) else []

    def orthogonal_in(self, term: Term) -> list[Term]:
        """The square matrices with orthonormal columns that show in the form of a term."""
        square = [x for x in self.terms_of(self.letters_in(term)) if x.is_square and not x.is_scalar]
        return [x for x in square if self.oriented and self.same(x.T @ x, n.Eye(x.shape[0]))]


def calls(terms: Sequence[n.Node], *functions: str) -> list[n.Apply]:
    return [term for term in terms if isinstance(term, n.Apply) and term.function in functions]
