"""Words: products of matrices, kept as lists of factors."""

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import matmul
from typing import NamedTuple, TypeAlias

from rpsym.terms import nodes as n
from rpsym.terms.nodes import Dim, Term
from rpsym.terms.traversal import constant, unfolded

Factors: TypeAlias = tuple[Term, ...]
_LONGEST_POWER = 6


class Word(NamedTuple):
    """A scalar: a product that starts with a row and ends with a column, or if `cyclic` the trace of a product."""

    factors: Factors
    cyclic: bool

    def rotations(self) -> Iterator[Factors]:
        for k in range(len(self.factors) if self.cyclic else 1):
            yield self.factors[k:] + self.factors[:k]


def product(factors: Sequence[Term], size: Dim = 1) -> Term:
    """`size` is that of the identity, for when there are no factors."""
    return reduce(matmul, factors) if factors else n.shared(n.Eye, size)


def total(terms: Sequence[Term], shape: n.Shape = n.SCALAR) -> Term:
    return n.Add(tuple(terms)) if len(terms) > 1 else terms[0] if terms else n.as_term(0, shape)


def is_plainly_symmetric(term: Term) -> bool:
    match unfolded(term):
        case n.Symbol(flags=flags) if "symmetric" in flags:
            return True
        case n.Eye() | n.Apply("diag" | "sqrtm" | "logm" | "expm"):
            return True
        case n.Apply("inv" | "pinv", arg) | n.Neg(arg) | n.Div(arg) | n.Pow(arg) | n.Expect(arg):
            return is_plainly_symmetric(arg)
        case n.Add(terms):
            return all(map(is_plainly_symmetric, terms))
        case n.Mul(left, right):
            return is_plainly_symmetric(left) and is_plainly_symmetric(right)
        case n.MatMul():
            factors = written_factors(term)[1]
            return term.is_scalar or factors == transposed(factors)
    return term.is_scalar


def flipped(factor: Term) -> Term:
    return factor.arg if isinstance(factor, n.Transpose) else factor if is_plainly_symmetric(factor) else factor.T


def transposed(factors: Sequence[Term]) -> Factors:
    return tuple(map(flipped, reversed(factors)))


def between(word: Factors, before: Factors, after: Factors) -> Factors | None:
    """The rest of a word that begins and ends with these."""
    middle = word[len(before) : len(word) - len(after)]
    return middle if (*before, *middle, *after) == word else None


def written_factors(term: Term) -> tuple[Factors, Factors]:
    """The scalar multipliers and the matrix factors of a product, as it was written."""
    match unfolded(term):
        case n.MatMul(left, right):
            (a, b), (c, d) = written_factors(left), written_factors(right)
            return a + c, b + d
        case n.Mul(left, right):
            scalar, rest = (left, right) if left.is_scalar else (right, left)
            scalars, factors = written_factors(rest)
            return (scalar, *scalars), factors
        case n.Div(top, bottom):
            scalars, factors = written_factors(top)
            return (1 / bottom, *scalars), factors
        case n.Neg(arg):
            scalars, factors = written_factors(arg)
            return (n.as_term(-1), *scalars), factors
        case n.Transpose(arg):
            scalars, factors = written_factors(arg)
            return scalars, transposed(factors)
        case n.Pow(base, exponent) if not base.is_scalar and constant(exponent) in range(1, _LONGEST_POWER):
            count, (scalars, factors) = int(constant(exponent) or 1), written_factors(base)
            return scalars * count, factors * count
        case plain:
            return (), (plain,)


def summands(term: Term, sign: int = 1) -> Iterator[tuple[int, Term]]:
    """The parts of a written sum, each with its sign."""
    match unfolded(term):
        case n.Add(terms):
            for part in terms:
                yield from summands(part, sign)
        case n.Neg(arg):
            yield from summands(arg, -sign)
        case plain:
            yield sign, plain


def spans(length: int) -> Iterator[tuple[int, int]]:
    """The slices of a word, shortest first."""
    return ((start, start + size) for size in range(1, length + 1) for start in range(length - size + 1))
