"""To and from SymPy. Importing this module imports SymPy, so do it only when a conversion is asked for.

SymPy simplifies as it builds: `x / x` comes back as 1. Its matrix entries count from 0, and so do indices there.
"""

from __future__ import annotations

from functools import reduce
from operator import mul
from typing import Any

import sympy

from rpsym.terms import analysis, build
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.functions import Value
from rpsym.terms.layouts import Kron, Selector
from rpsym.terms.notation import Notation
from rpsym.terms.numbers import of_other_precision
from rpsym.terms.operators import OPERATORS
from rpsym.terms.probability import OfJointLaw
from rpsym.terms.ranges import Range
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import unfolded, walk

_FLAGS = ("integer", "positive", "nonnegative")
# A symbol that came from SymPy is known by its name and flags alone. Its identity says whether it was declared real.
_FOREIGN = {False: 0, True: 1}
_SPELLED_OUT = ("norm", "diagonal", "sqrtm", "logdet")
_OF_SCALARS = {"tanh": sympy.tanh, "maximum": sympy.Max, "minimum": sympy.Min}


class Carrier(sympy.Symbol):  # type: ignore[misc]
    """A SymPy symbol that remembers what it stands for."""

    __slots__ = ("original",)

    def __new__(cls, original: Any) -> Any:
        flags = {"integer", "nonnegative"} if isinstance(original, n.Index) else getattr(original, "flags", ())
        made = sympy.Symbol.__xnew__(cls, original.name, real=True, **{flag: True for flag in _FLAGS if flag in flags})
        made.original = original
        return made

    def __getnewargs_ex__(self) -> Any:
        return (self.original,), {}

    def _hashable_content(self) -> Any:
        return (*super()._hashable_content(), hash(self.original))


def _is_exportable(term: n.Term) -> bool:
    """Whether SymPy has a counterpart of every part."""
    return not any(
        isinstance(part, n.Expect | n.Variance | n.Grad | n.Minimum | Value | Range | OfJointLaw)
        or (isinstance(part, n.Apply) and not part.operator.sympy and part.function not in _SPELLED_OUT)
        for part in walk(term)
    )


def to_sympy(x: object) -> Any:
    if isinstance(x, n.Compare) and x.op != "loewner":
        return sympy.Rel(to_sympy(x.lhs), to_sympy(x.rhs), "==" if x.op == "=" else x.op, evaluate=False)
    if isinstance(x, n.Relation):
        raise InputError(f"SymPy has no relation like {x}. Convert the formulas in it.")
    return Carrier(x) if isinstance(x, n.Index) else _exported(n.as_term(x))


def _size(dim: n.Dim) -> Any:
    return sympy.Integer(dim) if isinstance(dim, int) else _exported(dim)


def _place(position: n.Position) -> Any:
    if isinstance(position, n.Term):
        return _exported(position) - 1
    return position - 1 if isinstance(position, int) else Carrier(position)


def _entry(matrix: Any, row: Any, column: Any) -> Any:
    return sympy.matrices.expressions.matexpr.MatrixElement(matrix, row, column) if matrix.is_Matrix else matrix


def _tabulated(term: n.Term, row: Any, column: Any, entry: Any) -> Any:
    if term.is_scalar:
        return entry.subs({row: 0, column: 0})
    return sympy.FunctionMatrix(*map(_size, term.shape), sympy.Lambda((row, column), entry))


def _as_matrix(term: n.Term) -> Any:
    return sympy.ImmutableMatrix([[_exported(term)]]) if term.is_scalar else _exported(term)


def _named(term: n.Symbol | n.Defined) -> Any:
    return Carrier(term) if term.is_scalar else sympy.MatrixSymbol(Carrier(term), *map(_size, term.shape))


def _exported(term: n.Term) -> Any:
    """A scalar term becomes a SymPy scalar, never a 1 x 1 matrix."""
    row, column = sympy.Dummy("i", integer=True), sympy.Dummy("j", integer=True)
    match term:
        case n.Number(value):
            return sympy.Rational(value.numerator, value.denominator)
        case n.Symbol(name, identity=identity) if identity in _FOREIGN.values():
            return sympy.Symbol(name, **dict.fromkeys([*term.flags, *["real"] * identity], True))
        case n.Symbol():
            return _named(term)
        case n.Ordinal(index):
            return Carrier(index) + 1
        case n.Defined(body=body):
            return _exported(body) if _is_exportable(body) else _named(term)
        case n.Pi():
            return sympy.pi
        case Notation(kind, args) if kind in _OF_SCALARS:
            return _OF_SCALARS[kind](*map(_exported, args))
        case Notation("block", args, width) if args[1:] and all(part.is_scalar for part in args):
            return sympy.ImmutableMatrix(len(args) // width, width, list(map(_exported, args)))
        case Notation("block") if not term.is_scalar:
            return sympy.BlockMatrix([list(map(_as_matrix, row)) for row in term.rows])
        case Notation("hadamard", args) if not term.is_scalar:
            return sympy.HadamardProduct(*map(_exported, args))
        case Notation(body=body) if _is_exportable(body):
            return _exported(body)
        case Kron(left, right) if left.is_scalar or right.is_scalar:
            return _exported(left * right)
        case Kron(left, right):
            return sympy.KroneckerProduct(_exported(left), _exported(right))
        case Selector(offset=offset):
            return _tabulated(term, row, column, sympy.KroneckerDelta(row, column + _size(offset)))
        case n.Add(terms):
            return (sympy.Add if term.is_scalar else sympy.MatAdd)(*map(_exported, terms))
        case n.Neg(arg):
            return -_exported(arg)
        case n.Mul(left, right) | n.MatMul(left, right):
            product = _exported(left) * _exported(right)
            return sympy.Trace(product) if term.is_scalar and product.is_Matrix else product
        case n.Div(numerator, denominator):
            return _exported(numerator) * _exported(denominator) ** -1
        case n.Pow(base, exponent):
            return _exported(base) ** _exported(exponent)
        case n.Transpose(arg):
            return _exported(arg) if arg.is_scalar else _exported(arg).T
        case n.Entry(arg) if isinstance(table := unfolded(arg), n.Entries) and _is_exportable(table):
            return _exported(substitute(table.body, dict(zip(table.over, term.row_and_column, strict=False))))
        case n.Entry(arg):
            return _entry(_exported(arg), *map(_place, term.row_and_column))
        case n.Eye() | n.Ones() | n.Zeros() if term.is_scalar:
            return sympy.Integer(not isinstance(term, n.Zeros))
        case n.Eye(dim):
            return sympy.Identity(_size(dim))
        case n.Ones() | n.Zeros():
            return (sympy.OneMatrix if isinstance(term, n.Ones) else sympy.ZeroMatrix)(*map(_size, term.shape))
        case n.Unit(position):
            return _tabulated(term, row, column, sympy.KroneckerDelta(row, _place(position)))
        case n.Sum(body, index):
            total = sympy.Sum(_entry(_exported(body), row, column), (Carrier(index), 0, _size(index.dim) - 1))
            return total if term.is_scalar else _tabulated(term, row, column, total)
        case n.Entries(body, over):
            return _tabulated(term, Carrier(over[0]), Carrier(over[1]) if over[1:] else column, _exported(body))
        case n.Apply("diagonal", arg):
            return _exported(arg) if arg.is_scalar else _tabulated(term, row, column, _entry(_exported(arg), row, row))
        case n.Apply("norm", arg):
            a = _exported(arg)
            return abs(a) if arg.is_scalar else sympy.sqrt(sympy.Trace(a.T * a))
        # SymPy would take the root of A ** 2 to be A.
        case n.Apply("sqrtm", arg) if type((inside := _exported(arg)).doit()) is not sympy.MatPow:
            return inside**sympy.S.Half
        case n.Apply("logdet", arg):
            return _exported(build.log(build.det(arg)))
        case n.Apply(function, arg) if term.operator.sympy:
            a = _exported(arg)
            if arg.is_scalar and term.operator.takes != "scalar":  # To SymPy, a scalar is no matrix.
                return {"inv": 1 / a, "tr": a, "det": a, "diag": a}[function]
            return getattr(sympy, term.operator.sympy)(a)
    raise InputError(
        f"SymPy has nothing that means {term!s:.200}. Work it out with derive(), or name it with define()."
    )


def from_sympy(x: Any) -> n.Term:
    if isinstance(x, Carrier):
        return n.as_term(x.original) - 1 if isinstance(x.original, n.Index) else n.as_term(x.original)
    if not isinstance(x, sympy.Expr):
        raise InputError(f"SymPy's {x!s:.60} cannot be part of a formula. State relations with rpsym's own Eq and <=.")
    if x.is_Rational or x.is_Float:
        return n.as_term(x if x.is_Rational else of_other_precision(x))
    if x is sympy.E:
        return build.exp(1)
    if x is sympy.pi:
        return n.Pi()
    if type(x) is sympy.Symbol:
        return _foreign(x)
    match x:
        case sympy.MatrixSymbol() if isinstance(x.args[0], Carrier):
            return from_sympy(x.args[0])
        case sympy.BlockMatrix() | sympy.ImmutableMatrix():
            rows = (x.blocks if isinstance(x, sympy.BlockMatrix) else x).tolist()
            return from_sympy(rows[0][0]) if x.shape == n.SCALAR else _block(rows)
        case sympy.KroneckerProduct():
            return reduce(analysis.kron, map(from_sympy, x.args))
        case sympy.HadamardProduct():
            return reduce(analysis.hadamard, map(from_sympy, x.args))
        case sympy.Max() | sympy.Min():
            return reduce(analysis.maximum if x.func is sympy.Max else analysis.minimum, map(from_sympy, x.args))
        case sympy.tanh():
            return analysis.tanh(from_sympy(x.args[0]))
        case sympy.Add():
            return n.Add(tuple(map(from_sympy, x.args if x.is_Matrix else x.as_ordered_terms())))
        case sympy.MatMul() if x.args[0].is_Number and x.args[0] < 0:
            return -from_sympy(-x)
        case sympy.MatMul():
            return reduce(lambda a, b: a * b if a.is_scalar or b.is_scalar else a @ b, map(from_sympy, x.args))
        case sympy.Mul() | sympy.Pow() if x.could_extract_minus_sign():
            return -from_sympy(-x)
        case sympy.Mul() | sympy.Pow() if x.is_Mul or _is_divisor(x):
            return _product(x.as_ordered_factors())
        case sympy.Inverse():
            return build.inv(from_sympy(x.arg))
        case sympy.Pow() | sympy.MatPow():
            return _power(x.base, x.exp)
        case sympy.log() if len(x.args) == 2:
            return build.log(from_sympy(x.args[0])) / build.log(from_sympy(x.args[1]))
        case sympy.FunctionMatrix() if _is_table(x):
            return build.entries(from_sympy(x.lamda.expr), *map(_position, x.lamda.variables[: 1 + (x.cols != 1)]))
        case sympy.Transpose():
            return from_sympy(x.arg).T
        case sympy.Identity():
            return build.eye(_dim(x.rows))
        case sympy.ZeroMatrix():
            return build.zeros(*map(_dim, x.shape))
        case sympy.OneMatrix():
            return build.ones(_dim(x.rows)) if x.cols == 1 else build.ones(_dim(x.rows)) @ build.ones(_dim(x.cols)).T
        case sympy.matrices.expressions.matexpr.MatrixElement():
            matrix, row, column = from_sympy(x.parent), _position(x.i), _position(x.j)
            return matrix[row] if matrix.shape[1] == 1 else matrix[row, column]
        case sympy.Sum() if all(_is_whole_range(*limit) for limit in x.limits):
            return build.Sum(from_sympy(x.function), *(index.original for index, *_ in reversed(x.limits)))
    for name, operator in OPERATORS.items():
        if operator.sympy and x.func is getattr(sympy, operator.sympy) and len(x.args) == 1:
            return n.Apply(name, from_sympy(x.args[0]))
    raise InputError(f"rpsym has nothing that means SymPy's {x!s:.60}. Declare a symbol for it with scalars().")


def _power(base: Any, exponent: Any) -> n.Term:
    if base.is_Matrix and exponent.is_Rational and exponent.q == 2 and exponent.p != 1:
        return analysis.sqrtm(from_sympy(base)) ** int(exponent.p)
    return analysis.sqrtm(from_sympy(base)) if exponent is sympy.S.Half else from_sympy(base) ** from_sympy(exponent)


def _block(rows: list[list[Any]]) -> n.Term:
    return analysis.block([list(map(from_sympy, row)) for row in rows])


def _is_divisor(x: Any) -> bool:
    return bool(x.is_Pow and x.exp.is_Rational and x.exp < 0)


def _product(factors: list[Any]) -> n.Term:
    """As a quotient. SymPy's own `fraction` rebuilds the parts, and so cancels the root in 1 / sqrt(x) ** 2."""
    top: list[n.Term] = []
    bottom: list[n.Term] = []
    for x in factors:
        if x.is_Rational:
            top += [n.as_term(x.p)] * (x.p != 1)
            bottom += [n.as_term(x.q)] * (x.q != 1)
        elif _is_divisor(x):
            bottom.append(from_sympy(x.base) if x.exp == -1 else _power(x.base, -x.exp))
        else:
            top.append(from_sympy(x))
    above = reduce(mul, top) if top else n.as_term(1)
    return above / reduce(mul, bottom) if bottom else above


def _foreign(x: Any) -> n.Symbol:
    flags = frozenset(flag for flag in _FLAGS if getattr(x, f"is_{flag}"))
    symbol = n.Symbol(x.name, flags=flags, identity=_FOREIGN[bool(x.is_real)])
    if _exported(symbol) != x:
        raise InputError(
            f"the SymPy symbol {x} has assumptions other than real, {', '.join(_FLAGS)}. "
            "Declare it with scalars(), and state the rest with assume()."
        )
    return symbol


def _dim(x: Any) -> Any:
    return int(x) if x.is_Integer else from_sympy(x)


def _position(x: Any) -> Any:
    return int(x) + 1 if x.is_Integer else x.original if isinstance(x, Carrier) else x


def _is_whole_range(index: Any, first: Any, last: Any) -> bool:
    original = getattr(index, "original", None)
    return isinstance(original, n.Index) and first == 0 and last == _size(original.dim) - 1


def _is_table(x: Any) -> bool:
    """Whether each variable of a function matrix is an index over the whole of its side."""
    sides = list(zip(x.lamda.variables, x.shape, strict=True))[: 1 + (x.cols != 1)]
    return all(_is_whole_range(index, 0, size - 1) for index, size in sides)
