"""The sums and products of a term, apart from the atoms that they join.

The prover's normal form applies every equation that it knows, and so undoes whatever is done to shorten a formula. This
one knows none, proves nothing and never looks into an atom. Its results are checked afterwards.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache

from rpsym.kernel.budget import Budget
from rpsym.kernel.normal.forms import COLUMN, ROW, Form, Letter
from rpsym.kernel.normal.normalise import Normaliser
from rpsym.kernel.normal.pointwise import flatten
from rpsym.kernel.normal.scalars import Scalar
from rpsym.search.notation.from_forms import Reader, new_index
from rpsym.search.notation.polynomials import length
from rpsym.search.state import DEAD_END, Search
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Index, Node, Term
from rpsym.terms.probability import Conditional, Covariance
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import constant, map_children, walk

OPERATORS = (n.Expect, n.Variance, n.Grad, n.Minimum, Conditional, Covariance)
_LEAVES = (n.Symbol, n.Number, n.Eye, n.Zeros, n.Ones)
_JOINTS = (n.Add, n.Neg, n.Mul, n.MatMul, n.Div, n.Transpose)


def is_closed(term: Node) -> bool:
    """Whether no expectation, gradient or minimum is left."""
    return not any(isinstance(part, OPERATORS) for part in walk(term))


@lru_cache(maxsize=20_000)
def is_atom(term: Term) -> bool:
    """Entries are, and so is a sum whose terms are no polynomials, since multiplying it out would split it."""
    match term:
        case n.Apply(function):
            return function not in ("tr", "diag", "diagonal")
        case n.Pow(_, exponent):
            return (k := constant(exponent)) is None or k.denominator != 1
        case n.Entry(_, positions):
            return any(isinstance(position, Term) for position in positions)
        case n.Unit(position):
            return isinstance(position, Term)
        case n.Sum(body):
            divisors = (part.denominator for part in walk(body) if isinstance(part, n.Div))
            return any(part.indices for part in (*atoms(body), *divisors))
    return not isinstance(term, _LEAVES + _JOINTS)


def atoms(term: Term) -> Iterator[Term]:
    """The outermost ones. An even power of a norm is a polynomial."""
    match term:
        case n.Pow(n.Apply("norm", arg), exponent) if (k := constant(exponent)) and k % 2 == 0:
            yield from atoms(arg)
        case _ if is_atom(term):
            yield term
        case _ if not isinstance(term, _LEAVES):
            yield from (atom for part in term.children if isinstance(part, Term) for atom in atoms(part))


def standard(atom: Term) -> Term:
    """The same for two sums that differ only in the name of their index."""
    if isinstance(atom, n.Sum) and not atom.indices:
        index = new_index(atom.index.dim, ())
        return n.Sum(substitute(atom.body, {atom.index: index}), index)
    return atom


class Skeleton(Normaliser):
    """The atoms for which `opens` holds are looked into after all."""

    def __init__(
        self, budget: Budget, is_symmetric: Callable[[Term], bool], opens: Callable[[Term], bool] = lambda _: False
    ) -> None:
        super().__init__(budget)
        self.reader = Reader(self.algebra)
        self.reader.polished = True
        self._is_symmetric = is_symmetric
        self._opens = opens

    def require(self, relation: n.Relation) -> bool:
        return True

    def introduce(self, symbol: n.Symbol) -> None:
        pass

    def value(self, scalar: Term) -> Scalar:
        return flatten(self.algebra, self.form(scalar))

    def tidied(self, term: Term) -> Term:
        return self.reader.scalar(self.value(term)) if term.is_scalar else self.reader.term(self.form(term), term.shape)

    def _compute(self, term: Term) -> Form:
        return self.held(term) if is_atom(term) and not self._opens(term) else super()._compute(term)

    def held(self, term: Term) -> Form:
        """One letter for the term as it stands, whatever its indices are called."""
        own = [index for index in term.indices if index.dim != 1]
        renamed: list[Index] = []
        for index in own:
            renamed.append(new_index(index.dim, renamed))
        plain = substitute(term, dict(zip(own, renamed, strict=True)))
        key = "held", standard(plain)
        axes = [(axis, dim) for axis, dim in zip((ROW, COLUMN), term.shape, strict=True) if dim != 1]
        if key not in self._letters:
            dims = tuple(map(self.algebra.dim, (*(index.dim for index in own), *(dim for _, dim in axes))))
            symmetric = not own and len(axes) == 2 and term.is_square and self._is_symmetric(term)
            letter = Letter(dims, frozenset(term.randoms), plain, tuple(renamed))
            self._letters[key] = self.algebra.new_letter(letter, symmetric)
        return self._place(self._letters[key], [*map(self.algebra.label, own), *(axis for axis, _ in axes)])


def roughness(term: Term) -> tuple[bool, int]:
    return not is_closed(term), length(term)


def with_arguments_read(search: Search, term: Term) -> Term:
    """A letter keeps the argument with which it was first met. Its normal form may be shorter, or alone be closed."""
    if isinstance(term, (*_LEAVES, n.Defined, *OPERATORS)):
        return term
    if isinstance(term, n.Apply) and is_atom(term) and term.function != "norm":
        with suppress(*DEAD_END):
            term = n.Apply(term.function, min((term.arg, search.tidied(term.arg)), key=roughness))
    return map_children(term, lambda part: with_arguments_read(search, part) if isinstance(part, Term) else part)
