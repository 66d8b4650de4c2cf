"""What a user of NumPy or SymPy would type, and how rpsym spells it.

None of it is accepted, since much of it would mean something else here: entries count from 1, eigenvalues come largest
first, and nothing is broadcast. Each error gives the spelling with the user's own operands. This module knows terms
only by their operators, so that `nodes` can use it.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

from rpsym.terms.errors import InputError


class Unsupported(InputError, TypeError):
    """Libraries try a protocol such as iter() on anything, and take a TypeError for no."""


class Missing(InputError, AttributeError):
    """So that hasattr() says no."""


def tight(x: object) -> str:
    """The text of an operand, in brackets unless it can take [i] or .T as it is."""
    shown = outline = str(x)
    while (shorter := re.sub(r"\([^()]*\)|\[[^\[\]]*\]", "", outline)) != outline:
        outline = shorter
    return f"({shown})" if re.search(r"[ /-]|\*\*", outline) else shown


def _is_matrix(x: Any) -> bool:
    return 1 not in x.shape


def _entry(x: Any) -> tuple[str, str, str]:
    """Its general entry, the indices of that, and their declaration."""
    sides = [side for side in x.shape if side != 1]
    names = ", ".join("ij"[: len(sides)])
    declared = " and ".join(f'{i} = index("{i}", {side})' for i, side in zip("ij", sides, strict=False))
    return f"{tight(x)}[{names}]", names, f", with {declared}"


def each_entry(template: str, x: Any) -> str:
    """A function of a scalar, with {} for that, applied to each entry."""
    if x.is_scalar:
        return template.replace("{}", str(x) if "({})" in template else tight(x), 1)
    entry, indices, declared = _entry(x)
    whole = f"entries({template.replace('{}', entry, 1)}, {indices})"
    return f"{whole}{'.T' if x.shape[0] == 1 else ''}{declared}"


def of_scalar(function: str, x: Any) -> str:
    """The remedy for a function of a scalar that is given more."""
    entries = each_entry(f"{function}({{}})", x)
    if x.is_square and function in ("sqrt", "exp", "log"):
        return f"Write {function}m({x}) for the function of a symmetric matrix. Entry by entry, write {entries}."
    return f"To apply it entry by entry, write {entries}."


def _over_entries(name: str, x: Any) -> str:
    entry, indices, declared = _entry(x)
    return str(x) if x.is_scalar else f"{name}({entry}, {indices}){declared}"


def _sum(x: Any, axis: int | None = None) -> str:
    if axis is None or not _is_matrix(x):
        return _over_entries("Sum", x)
    x = x if axis % 2 else x.T
    return f"{tight(x)} @ ones({x.shape[1]})"


def _mean(x: Any, axis: int | None = None) -> str:
    if x.randoms and axis is None:
        return f"E({x}) for its expectation"
    sides = [side for side in x.shape if side != 1] if axis is None or not _is_matrix(x) else [x.shape[axis]]
    total, comma, declared = _sum(x, axis).partition(", with")
    return " / ".join([total, *map(tight, sides)]) + comma + declared


def _column(x: Any) -> Any:
    return x.T if x.shape[0] == 1 and not x.is_scalar else x


def _dot(a: Any, b: Any) -> str:
    if any(getattr(x, "is_scalar", True) for x in (a, b)):
        return str(a * b)
    return str((a.T if a.shape[1] == 1 and a.shape[0] == b.shape[0] else a) @ b)


def _times(a: Any, b: Any) -> str:
    return str(a * b) if any(getattr(x, "is_scalar", True) for x in (a, b)) else f"hadamard({a}, {b})"


def _largest(x: Any) -> str:
    return f"amax(vec({x}))" if _is_matrix(x) else f"amax({_column(x)})"


def _flat(x: Any, order: str = "C") -> str:
    return f"vec({x if order == 'F' or not _is_matrix(x) else x.T})"


def _stacked(rows: list[list[Any]]) -> str:
    return f"block({rows})"


def _call(name: str) -> Callable[..., str]:
    return lambda *operands: f"{name}({', '.join(map(str, operands))})"


def _of_entries(template: str) -> Callable[[Any], str]:
    def spelling(x: Any) -> str:
        name = template.removesuffix("({})")
        of_matrix = x.is_square and not x.is_scalar and name in ("sqrt", "exp", "log")
        return each_entry(template, x) + f". For the function of a symmetric matrix, write {name}m({x})" * of_matrix

    return spelling


def _norm(x: Any, ord: object = None) -> str:
    order = "oo" if ord == float("inf") else f'"{ord}"' if isinstance(ord, str) else ord
    return f"norm({x})" if ord is None else f"norm({x}, {order})"


_SAME = "inv pinv det diag kron eigh sqrtm logm expm maximum minimum block rank"
# By the names in NumPy, SciPy and SymPy. Each takes the operands, and gives the words that follow "Write".
_SPELLINGS: dict[str, Callable[..., str]] = {
    **{name: _call(name) for name in _SAME.split()},
    **{name: _of_entries(f"{name}({{}})") for name in ("sqrt", "exp", "log", "tanh")},
    "abs absolute fabs Abs": _of_entries("abs({})"),
    "expit": _of_entries("sigmoid({})"),
    "log1p": _of_entries("log(1 + {})"),
    "expm1": _of_entries("exp({}) - 1"),
    "log2": _of_entries("log({}) / log(2)"),
    "log10": _of_entries("log({}) / log(10)"),
    "square": _of_entries("{}**2"),
    "reciprocal": _of_entries("1 / {}"),
    "power float_power": lambda x, k: each_entry(f"{{}}**{tight(k)}", x),
    "logaddexp": lambda a, b: f"log(exp({a}) + exp({b}))",
    "trace Trace": _call("tr"),
    "I inverse Inverse": _call("inv"),
    "matrix_rank": _call("rank"),
    "diagonal diagflat": _call("diag"),
    "norm": _norm,
    "slogdet": lambda x: f"logdet({x}), or log(abs(det({x})))",
    "eig diagonalize": lambda x: f"eigh({x}), for a symmetric matrix",
    "eigvals eigvalsh eigenvals": lambda x: f"eigvals({x}), which come largest first",
    "H mT t transpose Transpose adjoint": lambda x: str(x.T),
    "dot matmul inner vdot": _dot,
    "outer": lambda a, b: str(a @ b.T),
    "multi_dot": lambda matrices: " @ ".join(map(tight, matrices)),
    "multiply_elementwise HadamardProduct": _times,
    "matrix_power": lambda x, k: str(x**k),
    "solve LUsolve": lambda a, b: f"inv({a}) @ {tight(b)}",
    "lstsq": lambda a, b, rcond=None: f"pinv({a}) @ {tight(b)}",
    "sum": _sum,
    "prod": lambda x: _over_entries("Prod", x),
    "mean average": _mean,
    "var": lambda x: f"Var({x}) for the variance of a random formula",
    "cov": lambda x: f"Var({x}) for the covariance of a random column",
    "std": lambda x: f"sqrt(Var({x})) for the deviation of a random scalar",
    "max amax": _largest,
    "min amin": lambda x: f"-{_largest(-x)}",
    "flatten ravel": _flat,
    "vstack row_stack concatenate": lambda parts: _stacked([[x] for x in parts]),
    "hstack": lambda parts: _stacked([[x] for x in parts] if parts[0].shape[1] == 1 else [list(parts)]),
    "column_stack": lambda parts: _stacked([list(parts)]),
    "zeros_like": lambda x: f"zeros({x.shape[0]}, {x.shape[1]})",
    "allclose isclose array_equal equals": lambda a, b: f"proof.claim(Eq({a}, {b}))",
    "diff": lambda y, x: f"grad({y}, {x})" if y.is_scalar else f"jacobian({y}, {x})",
    "jacobian": _call("jacobian"),
    "simplify expand factor doit": _call("derive"),
    "subs evalf": lambda x, *_: f"evaluate({x}, {{symbol: value}}) for a number, or step.at({{...}}) for a hint",
    "logsumexp": lambda x: f"log(Sum(exp({_entry(x)[0]}), {_entry(x)[1]})){_entry(x)[2]}",
    "reshape": lambda x, *_: f"{x.T} or vec({x}). A vector is a column already",
    "copy astype item squeeze real conj": lambda x, *_: (
        f"{x} itself, since a formula never changes and a 1 x 1 matrix is a scalar"
    ),
    "shape ndim": lambda x: f"{tight(x)}.shape, which always has two sizes",
    "size numel": lambda x: " * ".join(tight(side) for side in x.shape if side != 1) or "1",
    "argmax argmin": lambda x: f"{_largest(x)} for the largest entry. A formula cannot give its position",
    "clip": lambda x, *_: each_entry("minimum(maximum({}, low), high)", x),
    "rows": lambda x: f"{tight(x)}.shape[0]",
    "cols": lambda x: f"{tight(x)}.shape[1]",
}
_SPELLINGS = {name: spelling for names, spelling in _SPELLINGS.items() for name in names.split()}
_METHODS = (
    "dot trace inv inverse pinv det rank norm diagonal transpose t adjoint sum prod mean var std max min flatten ravel "
    "reshape sqrt exp log abs solve LUsolve multiply_elementwise eigenvals diagonalize equals diff jacobian simplify "
    "expand factor doit subs evalf copy astype item squeeze numel"
)
_ATTRIBUTES = (
    "I H mT rows cols ndim size dtype real imag conj argmax argmin clip round sort argsort cumsum cumprod any all "
    "nonzero repeat take flat tolist"
)
# NumPy's own scalars reach a term's operators through these.
_OPERATORS = {"add": "add", "subtract": "sub", "multiply": "mul", "divide": "truediv", "power": "pow"}
_COMPARISONS = {"less": "gt", "less_equal": "ge", "greater": "lt", "greater_equal": "le"}


def remedy(name: str, /, *operands: Any, **options: Any) -> str | None:
    """The sentence that says what to write for this function of NumPy or SymPy, if rpsym has its like."""
    with suppress(LookupError, TypeError, AttributeError):
        return f"Write {_SPELLINGS[name](*operands, **options)}."
    return None


def _advice(name: str, operands: tuple[Any, ...], options: dict[str, Any]) -> str:
    general = "Build it from rpsym's own functions or declare it with function(). For arrays, use to_numpy()."
    return remedy(name, *operands, **options) or general


def sliced(x: Any, positions: tuple[Any, ...]) -> str:
    """The error for positions with a slice, None or ... among them."""
    whole = [each is Ellipsis or (isinstance(each, slice) and each == slice(None)) for each in positions]
    if any(each is None for each in positions):
        return f"a formula takes no new axis. A vector is a column already, and its row is {_column(x).T}."
    if len(positions) != 2 or sum(whole) != 1 or isinstance(positions[whole[0]], slice):
        first = "block([[eye(k), zeros(k, r)]])"
        return (
            f"a formula has no slices. Declare the size as k + r, and take the first k rows with {first} @ {tight(x)}."
        )
    return f"a formula has no slices. {line_of(x, positions[whole[0]], is_column=whole[0])}"


def line_of(x: Any, position: Any, is_column: bool) -> str:
    """How to take a row or a column."""
    size, kind = x.shape[is_column], "column" if is_column else "row"
    own = from_one(position, size)
    unit = f"unit({own})" if getattr(own, "dim", None) == size else f"unit({own}, {size})"
    spelling = f"{tight(x)} @ {unit}" if is_column else f"{unit}.T @ {tight(x)}"
    shifted = f", so NumPy's {kind} {own} is {kind} {own + 1}" if type(own) is int and own == position else ""
    return f"Write {spelling} for {kind} {own}. Positions count from 1{shifted}."


def from_one(position: Any, size: Any) -> Any:
    """A position that only NumPy has, 0 or a negative one, as rpsym counts it."""
    if type(position) is not int or position > 0:
        return position
    return 1 if position == 0 else size if position == -1 else size - (-position - 1)


def ordered(op: str, left: Any, right: Any) -> str:
    """The remedy for an order between two that are not both scalars."""
    x = right if left.is_scalar else left
    a, b = (side if side.is_scalar else _entry(side)[0] for side in (left, right))
    entries = f"{a} {op} {b} for every entry{_entry(x)[2]}"
    if not x.is_square:
        return f"Write {entries}."
    a, b = (f"{tight(y)} * eye({x.shape[0]})" if y.is_scalar and str(y) != "0" else y for y in (left, right))
    low, high = (a, b) if "<" in op else (b, a)
    return f"Write Loewner({low}, {high}) for the semidefinite order, pd() for a strict one, or {entries}."


def _method(name: str) -> Callable[..., NoReturn]:
    def refuse(*operands: Any, **options: Any) -> NoReturn:
        raise InputError(f"a formula has no method .{name}(). {_advice(name, operands, options)}")

    return refuse


class _Attribute:
    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, x: Any, owner: object = None) -> NoReturn:
        if x is None:
            raise AttributeError(self._name)
        raise Missing(f"a formula has no attribute .{self._name}. {_advice(self._name, (x,), {})}")


def _refusal(message: Callable[..., str], kind: type[InputError] = InputError) -> Callable[..., NoReturn]:
    def refuse(*operands: Any, **_: Any) -> NoReturn:
        raise kind(message(*operands))

    return refuse


def _not_a_sequence(x: Any, *_: object) -> str:
    if x.is_scalar:
        return f"{x} is one scalar, so Python cannot loop over it or unpack it. Put formulas in a list."
    return (
        f"Python cannot loop over {x}. For its largest entry, write {_largest(x)}. "
        f"For the sum of its entries, write {_sum(x)}."
    )


def _not_an_integer(x: Any) -> str:
    return (
        f"{x} is a formula, not an integer. Write rpsym's eye({x}), zeros({x}) or ones({x}) for NumPy's, "
        f'and Sum(..., i) with i = index("i", {x}) for a loop.'
        if "dimension" in getattr(x, "flags", ())
        else f"{x} is a formula, not an integer. Write Sum(..., (t, first, last)) for a loop, or use evaluate()."
    )


def _not_a_number(x: Any, *_: object) -> str:
    return (
        f"{x} is a formula, not a number. Write rpsym's own log({x}), exp({x}) or sqrt({x}) for those of math or "
        "SymPy, and get a number with evaluate()."
    )


def _not_an_array(x: Any, *_: object) -> str:
    example = f"sqrtm({x}) or inv({x})" if x.is_square and not x.is_scalar else f"norm({x})"
    own = f"block([[{x}], ...]) for np.array" if x.is_scalar else f"rpsym's own functions, such as {example}"
    return f"{x} is a formula, not an array. Write {own}, or get a function of arrays with to_numpy()."


def _ufunc(x: Any, ufunc: Any, method: str, *operands: Any, **options: Any) -> Any:
    name, (first, *_) = ufunc.__name__, operands
    if not hasattr(x, "shape"):  # It is an index, which stands for its number.
        return ufunc(*(+x if each is x else each for each in operands))
    if method == "__call__" and first is not x and len(operands) == 2:
        first = first[()] if getattr(first, "ndim", None) == 0 else first
        if name in ("equal", "not_equal"):
            return name == "not_equal"
        if name in _COMPARISONS or name in (*_OPERATORS, "matmul"):
            return getattr(x, f"__{_COMPARISONS.get(name) or 'r' + _OPERATORS.get(name, name)}__")(first)
    if name in _OPERATORS and name != "power":
        spelling = _times(*operands) if name == "multiply" else getattr(operator, _OPERATORS[name])(*operands)
        raise InputError(f"NumPy takes arrays, not formulas. Write {spelling}.")
    return _function(x, ufunc, (), operands, options)


def _function(x: Any, function: Any, types: object, operands: tuple[Any, ...], options: dict[str, Any]) -> NoReturn:
    raise InputError(f"NumPy takes arrays, not formulas. {_advice(function.__name__, operands, options)}")


def refuse_habits(term: type, index: type, relation: type) -> None:
    """Give the classes these methods. A type checker does not see them, so rpsym's own code cannot use one."""
    added: dict[str, object] = {
        **{name: _method(name) for name in _METHODS.split()},
        **{name: _Attribute(name) for name in _ATTRIBUTES.split()},
        "__array_ufunc__": _ufunc,
        "__array_function__": _function,
        "__array__": _refusal(_not_an_array),
        "__float__": _refusal(_not_a_number),
        "__round__": _refusal(lambda x, *_: f"{x} is a formula, not a number. Get a number with evaluate()."),
        "__index__": _refusal(_not_an_integer),
        "__iter__": _refusal(_not_a_sequence, Unsupported),
        "__len__": _refusal(
            lambda x: f"len() cannot give a symbolic size. Write {x.shape[0]}, or {tight(x)}.shape[0].", Unsupported
        ),
        "__setitem__": _refusal(
            lambda x, *_: f"{x} cannot be changed. Build a new formula with entries() or block(), or assume Eq(...)."
        ),
        "__xor__": _refusal(lambda a, b: f"^ is not a power in Python. Write {tight(a)}**{tight(b)}."),
        "__rxor__": _refusal(lambda b, a: f"^ is not a power in Python. Write {tight(a)}**{tight(b)}."),
        "__floordiv__": (whole := _refusal(lambda *_: "formulas have no // or %. Write / to divide.")),
        **dict.fromkeys(("__rfloordiv__", "__mod__", "__rmod__"), whole),
        "__rshift__": _refusal(lambda a, b: f">> is no order of matrices. Write Loewner({b}, {a})."),
        "__lshift__": _refusal(lambda a, b: f"<< is no order of matrices. Write Loewner({a}, {b})."),
    }
    for name, value in added.items():
        setattr(term, name, value)
    for name in ("__array_ufunc__", "__float__", "__index__", "__xor__", "__rxor__"):
        setattr(index, name, added[name])
    for name, message in {
        "__and__": lambda a, b: f"& does not join statements. Give them separately: {a!r}, {b!r}",
        "__or__": lambda a, b: (
            f"| does not join statements. Make a step for each case, in `with proof.assuming({a!r}):`"
        ),
    }.items():
        setattr(relation, name, _refusal(message))
