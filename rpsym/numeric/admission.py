"""Whether the values given to `evaluate` meet the declarations of their symbols.

An array that was computed in floating point is seldom exactly symmetric or orthonormal. So a value with such entries
may miss an equation, or semidefiniteness, by rounding. Any other value must meet them exactly.
"""

from contextlib import suppress
from fractions import Fraction
from typing import Any

from rpsym.numeric.arithmetic import matrices, scalars, spaces
from rpsym.numeric.arithmetic.limits import Undecided, Undefined, Work
from rpsym.numeric.arithmetic.matrices import Matrix
from rpsym.numeric.evaluate.evaluator import Evaluator
from rpsym.numeric.evaluate.means.laws import distribution
from rpsym.numeric.evaluate.scope import Run, Scope
from rpsym.terms import nodes as n
from rpsym.terms.declare import MATRIX_FLAGS, orders_sizes, stated_flags
from rpsym.terms.errors import InputError
from rpsym.terms.traversal import walk

# Relative to the largest entry.
ROUNDING = 1e-10
# A binary fraction with a longer numerator was computed, not typed.
TYPED_BITS = 32
MAX_WORK = 1e8


def admitted(symbol: n.Symbol, a: Matrix) -> Matrix:
    """The value, with any asymmetry that rounding left taken out. Raises `InputError` if it breaks a flag."""
    flags = symbol.flags | ({"orthonormal"} if orders_sizes(symbol) else set())
    rounded = any(map(_is_rounded, matrices.flat(a)))
    for flag in (flag for flag in spaces.FLAGS if flag in flags):
        # What is strict has no allowance for rounding.
        lenient = rounded and not (flag == "psd" and "pd" in flags)
        if not (flag in MATRIX_FLAGS and _plainly_meets(flag, a, lenient)) and not spaces.meets(flag, a):
            stated = flag if flag not in MATRIX_FLAGS else " and ".join(stated_flags(symbol)) or flag
            raise InputError(f"{symbol} is declared {stated}, but its value is not.")
        if flag == "symmetric":
            a = matrices.scaled(Fraction(1, 2), matrices.add(a, matrices.transpose(a)))
    return a


def _is_rounded(x: scalars.Rational) -> bool:
    return x.denominator.bit_count() == 1 and x.denominator > 1 and x.numerator.bit_length() > TYPED_BITS


def _plainly_meets(flag: str, a: Matrix, lenient: bool) -> bool:
    """Whether floating point shows that the flag holds: with room to spare, or if `lenient`, up to rounding."""
    import numpy as np

    with np.errstate(all="ignore"):
        x: Any = np.array(matrices.mapped(scalars.rounded, a))
        size = np.abs(x).max()
        if not 1e-100 < size < 1e100:
            return False
        match flag:
            case "psd":
                return bool(np.linalg.eigvalsh(x)[0] > (-1 if lenient else 1) * ROUNDING * size)
            case "invertible":
                return bool(np.linalg.svd(x, compute_uv=False)[-1] > ROUNDING * size)
            case "diagonal":
                gap = x - np.diag(np.diag(x))
            case "symmetric":
                gap = x - x.T
            case "orthonormal":
                gap, size = x.T @ x - np.eye(x.shape[1]), 1
            case _:
                gap = x @ x - x
        return lenient and bool(np.abs(gap).max() <= ROUNDING * size)


def check_laws(term: n.Term, given: dict[Any, Matrix]) -> None:
    """Raises `InputError` if a symbol cannot have the sizes given, or a sign is not plus or minus its deviation."""
    scope = Evaluator(Run(Work(MAX_WORK)), given)
    for symbol in (x for x in walk(term, *given) if isinstance(x, n.Symbol)):
        # A size or a parameter has no value if it occurs only inside a name that has one.
        with suppress(Undecided):
            if orders_sizes(symbol) and scope.size(symbol.shape[1]) > scope.size(symbol.shape[0]):
                raise InputError(f"{symbol} has orthonormal columns, so {symbol.shape[1]} <= {symbol.shape[0]}.")
            if symbol in given and symbol.law and not _can_be_drawn(scope, symbol):
                raise InputError(f"{symbol} is declared {symbol.law.kind}, and its law cannot give this value.")


def _can_be_drawn(scope: Scope, symbol: n.Symbol) -> bool:
    try:
        law, a = distribution(scope, symbol), scope.value(symbol)
    except Undefined:
        return False
    if not law.variances:
        return not any(map(scalars.sign, matrices.flat(matrices.subtract(a, law.assembled([])))))
    if symbol.law and symbol.law.kind == "rademacher":
        gaps = ((x, scalars.rounded(x * x * scalars.reciprocal(law.variance(0)) - 1)) for x in matrices.flat(a))
        return all(abs(gap) <= (ROUNDING if _is_rounded(x) else 1e-50) for x, gap in gaps)
    return True
