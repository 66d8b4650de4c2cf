"""What the way a matrix is written says about it. False means only that it does not show."""

from functools import lru_cache

from rpsym.terms import nodes as n
from rpsym.terms.layouts import Kron
from rpsym.terms.notation import Notation

_SPECTRAL = ("sqrtm", "logm", "expm")


def opened(term: n.Term) -> n.Term:
    """The term behind any names at its root. Notation stays."""
    return opened(term.body) if isinstance(term, n.Defined) else term


@lru_cache(maxsize=5_000)
def is_diagonal(term: n.Term) -> bool:
    match opened(term):
        case _ if term.is_scalar or not term.is_square:
            return term.is_scalar
        case n.Symbol(flags=flags):
            return "diagonal" in flags
        case n.Eye() | n.Zeros() | n.Apply("diag"):
            return True
        case n.Neg(arg) | n.Transpose(arg) | n.Pow(arg) | n.Apply("inv" | "sqrtm" | "logm" | "expm", arg):
            return is_diagonal(arg)
        case n.Add() | n.Mul() | n.MatMul() | n.Div() as whole:
            return all(isinstance(part, n.Term) and is_diagonal(part) for part in whole.children)
    return False


def _chain(term: n.Term, turned: bool = False) -> list[tuple[n.Term, bool]]:
    """The factors of a product of matrices, each with whether it is transposed."""
    match opened(term):
        case n.Transpose(arg):
            return _chain(arg, not turned)
        case n.MatMul(left, right):
            return _chain(right, True) + _chain(left, True) if turned else _chain(left) + _chain(right)
        case other:
            return [(other, turned)]


def _middle(whole: n.Term) -> list[n.Term] | None:
    """M if the product is B' M B, nothing if it is B' B, and None if it is neither."""
    chain = _chain(whole)
    half = len(chain) // 2
    for (a, a_turned), (b, b_turned) in zip(chain[:half], reversed(chain), strict=False):
        if a != b or (a_turned == b_turned and not is_symmetric(a)):
            return None
    return [chain[half][0]] * (len(chain) % 2)


@lru_cache(maxsize=5_000)
def is_symmetric(term: n.Term) -> bool:
    match opened(term):
        case _ if is_diagonal(term) or not term.is_square:
            return term.is_square
        case n.Symbol(flags=flags):
            return "symmetric" in flags
        case n.Apply(function, arg):
            return function in _SPECTRAL or (function in ("inv", "pinv") and is_symmetric(arg))
        case n.Neg(arg) | n.Transpose(arg) | n.Pow(arg) | n.Sum(arg):
            return is_symmetric(arg)
        case n.Add((a, b)) if a.T == b or a == b.T:
            return True
        case n.Add(parts) | Notation("hadamard", parts):
            return all(map(is_symmetric, parts))
        case Kron(left, right) | n.Mul(left, right) | n.Div(left, right):
            return is_symmetric(left) and is_symmetric(right)
        case n.MatMul():
            return (middle := _middle(term)) is not None and all(map(is_symmetric, middle))
    return False


@lru_cache(maxsize=5_000)
def is_semidefinite(term: n.Term) -> bool:
    """Of a scalar: that it is not negative."""
    match opened(term):
        case _ if not term.is_square:
            return False
        case n.Symbol(flags=flags):
            return "psd" in flags or "nonnegative" in flags
        case n.Number() | n.Pi() | n.Ordinal() | n.Eye() | n.Zeros() | Notation("sigmoid"):
            return True
        case n.Entry(arg, (_,)) | n.Apply("diag", arg):
            return isinstance(arg, n.Symbol) and "nonnegative" in arg.flags
        case n.Apply("inv" | "pinv" | "tr" | "det", arg) | n.Transpose(arg) | n.Sum(arg):
            return is_semidefinite(arg)
        case n.Apply(function) as whole:
            return function in ("sqrtm", "expm") or whole.operator.values != "real"
        case n.Pow(base, exponent):
            is_even = isinstance(exponent, n.Number) and exponent.value % 2 == 0
            return is_semidefinite(base) or (is_even and is_symmetric(base))
        case n.Add(parts):
            return all(map(is_semidefinite, parts))
        case Kron(left, right) | n.Mul(left, right) | n.Div(left, right):
            return is_semidefinite(left) and is_semidefinite(right)
        case n.MatMul():
            return (middle := _middle(term)) is not None and all(map(is_semidefinite, middle))
    return False
