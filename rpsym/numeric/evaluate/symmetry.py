"""Whether a matrix is symmetric or semidefinite, also where rounding hides it.

Two enclosures never show that their numbers are equal. But R B R is symmetric if R and B are, whatever its entries, so
the way in which a term is written is read too. That only ever shows a property, and never that it fails.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable
from functools import lru_cache
from math import prod

from rpsym.numeric.arithmetic import kinds, matrices, scalars
from rpsym.numeric.arithmetic.limits import Exhausted, Undecided, Undefined
from rpsym.numeric.arithmetic.matrices import Matrix
from rpsym.numeric.evaluate.scope import Scope
from rpsym.terms import nodes as n
from rpsym.terms.layouts import Kron
from rpsym.terms.notation import Notation, slopes_in

# A matrix, and whether it is transposed.
Factor = tuple[n.Term, bool]


def argument(scope: Scope, call: n.Apply) -> Matrix:
    """The value of the argument. If it has to be symmetric, semidefinite or definite, it is so for certain."""
    a, domain = scope.value(call.arg), call.operator.domain
    # Samples are checked in floating point, and eigh has an allowance of its own.
    if domain not in ("symmetric", "semidefinite", "definite") or matrices.level(a) == kinds.SAMPLED:
        return a
    a = symmetrised(scope, call.arg, a)
    if call.operator.kind == "arbitrary":
        return a
    if not matrices.is_symmetric(a):
        raise Undefined("the matrix is not symmetric")
    if domain != "symmetric":
        scope.charge(len(a), a)
        if not (_is_semidefinite(scope, call.arg, a) if domain == "semidefinite" else _is_definite(a)):
            raise Undefined(f"the matrix is not {domain}")
    return a


def symmetrised(scope: Scope, term: n.Term, a: Matrix) -> Matrix:
    """`a` is the value of the term. If that is symmetric as written, both triangles get the very same entries."""
    return (
        a if len(a) == 1 or matrices.is_rational(a) or not is_written_symmetric(scope, term) else matrices.mirrored(a)
    )


def is_written_symmetric(scope: Scope, term: n.Term) -> bool:
    known = _symmetric_symbols(scope, term)
    return _spelling(term, False, known) == _spelling(term, True, known)


def _symmetric_symbols(scope: Scope, term: n.Term) -> frozenset[n.Symbol]:
    def is_symmetric(symbol: n.Symbol) -> bool:
        try:
            a = scope.value(symbol)
        except Undecided:  # It occurs only inside a name that has been given a value.
            return False
        pairs = ((a[i][j], a[j][i]) for i in range(len(a)) for j in range(i))
        return all(
            x is y or (kinds.level(x) <= kinds.SURD >= kinds.level(y) and scalars.is_zero(x - y)) for x, y in pairs
        )

    square = (x for x in term.free if isinstance(x, n.Symbol) and x.is_square and not x.is_scalar)
    return frozenset(x for x in square if is_symmetric(x))


def _factors(term: n.Term, turned: bool) -> tuple[list[n.Term], list[Factor]]:
    """A matrix or its transpose as a product: the scalars, and the matrices in their order."""
    match term:
        case _ if term.is_scalar:
            return [term], []
        case Notation("hadamard" | "jacobian"):
            pass
        case n.Abbreviation(body=body):
            return _factors(body, turned)
        case n.Transpose(arg):
            return _factors(arg, not turned)
        case n.Neg(arg) | n.Div(arg):
            numbers, rest = _factors(arg, turned)
            return [1 / term.denominator if isinstance(term, n.Div) else n.as_term(-1), *numbers], rest
        case n.Mul(left, right) | n.MatMul(left, right):
            (first, before), (second, after) = _factors(left, turned), _factors(right, turned)
            return first + second, after + before if turned else before + after
    return [], [(term, turned)]


@lru_cache(maxsize=4096)
def _spelling(term: n.Term, turned: bool, symmetric: frozenset[n.Symbol]) -> Hashable:
    """Of a term that exists, or of its transpose. Equal spellings have equal values."""
    numbers, rest = _factors(term, turned)
    return _unordered(numbers), tuple(_of_factor(*each, symmetric) for each in rest)


def _unordered(parts: list[n.Term] | list[Hashable]) -> Hashable:
    return frozenset(Counter(parts).items())


def _of_factor(term: n.Term, turned: bool, symmetric: frozenset[n.Symbol]) -> Hashable:
    def inside(part: n.Term) -> Hashable:
        return _spelling(part, turned, symmetric.difference(term.bound))

    match term:
        case n.Add(terms):
            return "sum", _unordered(list(map(inside, terms)))
        case n.Apply("inv" | "pinv" as function, arg):
            return function, inside(arg)
        case n.Pow(base, exponent):
            return "power", inside(base), exponent
        case Kron(left, right):
            return "kron", inside(left), inside(right)
        case Notation("hadamard", args):
            return "hadamard", _unordered(list(map(inside, args)))
        case n.Sum(body) | n.Expect(body):
            return type(term).__name__, term.bound, inside(body)
        case n.Zeros(rows, columns):
            return "zeros", (columns, rows) if turned else (rows, columns)
        case n.Eye() | n.Variance() | n.Apply("diag" | "sqrtm" | "logm" | "expm"):
            turned = False
        case Notation("jacobian", (table,)) if slopes_in(table).is_hessian:
            turned = False
    return term, turned and term not in symmetric


def _is_definite(a: Matrix) -> bool:
    return len(matrices.factored(a) or ()) == len(a)


def _is_semidefinite(scope: Scope, term: n.Term, a: Matrix) -> bool:
    try:
        return matrices.factored(a) is not None
    except Exhausted:
        raise
    except Undecided:
        if matrices.level(a) <= kinds.INTERVAL and is_written_semidefinite(scope, term):
            return True
        raise


def _is_shown_semidefinite(scope: Scope, term: n.Term) -> bool:
    if not term.is_square:
        return False
    a = symmetrised(scope, term, scope.value(term))
    scope.charge(len(a), a)
    try:
        return matrices.is_symmetric(a) and _is_semidefinite(scope, term, a)
    except Undecided:
        return False


def is_written_semidefinite(scope: Scope, term: n.Term) -> bool:
    """A multiple, which is not negative, of B B' or of B M B' with M semidefinite."""
    numbers, rest = _factors(term, False)
    known = _symmetric_symbols(scope, term)
    while len(rest) > 1 and _of_factor(*rest[0], known) == _of_factor(rest[-1][0], not rest[-1][1], known):
        rest = rest[1:-1]
    if len(rest) > 1 or scalars.enclosed(prod(map(scope.scalar, numbers))).signs()[0] < 0:
        return False
    if not rest:
        return True
    match middle := rest[0][0]:
        case _ if middle != term:
            return _is_shown_semidefinite(scope, middle)
        case n.Add(parts) | Notation("hadamard", parts):
            return all(_is_shown_semidefinite(scope, part) for part in parts)
        case Kron(left, right):
            return _is_shown_semidefinite(scope, left) and _is_shown_semidefinite(scope, right)
        case n.Apply("inv" | "pinv", arg) | n.Pow(arg):
            return _is_shown_semidefinite(scope, arg)
        case n.Variance() | n.Apply("sqrtm" | "expm"):
            return True
    return False
