"""The tree of a formula.

Nodes are frozen data. A constructor checks shapes and never simplifies: `x / x` stays a quotient, because the
checker has to see that it needs x != 0. Every term is a matrix; only a literal 1 makes it a vector or a scalar.

Binders keep the variable as written, and an inner binder hides an outer one. `substitution` avoids capture.
"""

from __future__ import annotations

import sys
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from itertools import chain, filterfalse
from numbers import Integral
from operator import attrgetter
from typing import Any, ClassVar, Generic, NoReturn, TypeAlias, TypeVar, dataclass_transform

from rpsym.terms import habits
from rpsym.terms.errors import InputError
from rpsym.terms.numbers import base_of_power, exact
from rpsym.terms.operators import OPERATORS, Operator

MAX_DEPTH = 150
MAX_SIZE = 200_000

SCALAR = (1, 1)
_N = TypeVar("_N")
_SMALL = 100
_MOST_SHARED = 20_000
_made: dict[tuple[object, ...], Any] = {}


def new_identity() -> int:
    """Tells two declarations of one name apart, also across processes. Nothing is ever sorted by it."""
    return uuid.uuid4().int


class cached_property(Generic[_N]):
    """As in functools, which before Python 3.12 takes a lock on every first use."""

    def __init__(self, compute: Callable[[Any], _N]) -> None:
        self._compute = compute
        self._name = compute.__name__

    def __get__(self, instance: Any, owner: object = None) -> _N:
        value = instance.__dict__[self._name] = self._compute(instance)
        return value


class Node:
    """Structural equality, hashing and free variables, all read off the fields."""

    depth: int
    node_count: int
    __match_args__: ClassVar[tuple[str, ...]]

    def __post_init__(self) -> None:
        own = self.__dict__
        own["fields"] = tuple(map(own.__getitem__, self.__match_args__))
        depth, size = 0, 1
        for part in self.children:
            size += part.node_count
            if part.depth > depth:
                depth = part.depth
        self._measure(depth + 1, size)

    def _measure(self, depth: int, size: int) -> None:
        if depth > MAX_DEPTH:
            raise InputError(f"this formula is nested more than {MAX_DEPTH} deep. Split it into several steps.")
        if size > MAX_SIZE:
            raise InputError(f"this formula has more than {MAX_SIZE} parts. Split it into several steps.")
        own = self.__dict__
        own["depth"], own["node_count"] = depth, size

    @cached_property
    def fields(self) -> tuple[Any, ...]:
        values = vars(self)
        return tuple([values[name] for name in self.__match_args__])

    @cached_property
    def children(self) -> tuple[Node, ...]:
        """The nodes directly inside, including those in a symbol's shape and law and in a definition."""
        return _nodes_among(self.fields)

    @cached_property
    def free(self) -> tuple[Declared, ...]:
        """The free symbols, indices and functions. Each comes after those in its declaration."""
        return tuple(dict.fromkeys(self._free()))

    @cached_property
    def free_set(self) -> frozenset[Declared]:
        return frozenset(self.free)

    @property
    def bound(self) -> tuple[Symbol | Index, ...]:
        """The variables that this node binds."""
        return ()

    def _free(self) -> Iterator[Declared]:
        return without(self.children, self.bound)

    @cached_property
    def indices(self) -> tuple[Index, ...]:
        """The free indices."""
        return tuple([x for x in self.free if isinstance(x, Index)])

    @cached_property
    def randoms(self) -> tuple[Symbol, ...]:
        """The free random symbols."""
        return tuple([x for x in self.free if isinstance(x, Symbol) and x.law])

    @cached_property
    def _hash(self) -> int:
        return hash((type(self).__name__, self.fields))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self is other or (
            type(other) is type(self) and self._hash == other._hash and self.fields == other.fields
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # A cached hash is valid in one process only.
        return type(self), self.fields

    def __repr__(self) -> str:
        from rpsym.terms.text import text

        return text(self)

    def __str__(self) -> str:
        from rpsym.terms.text import text

        return text(self, with_sign=True)

    def _repr_latex_(self) -> str | None:
        from rpsym.typeset.printer import latex

        return None if isinstance(self, Law) else rf"$\displaystyle {latex(self)}$"


def _nodes_among(fields: tuple[Any, ...]) -> tuple[Node, ...]:
    found: list[Node] = []
    for value in fields:
        if isinstance(value, Node):
            found.append(value)
        elif type(value) is tuple:
            found += [part for part in value if isinstance(part, Node)]
    return tuple(found)


def without(nodes: tuple[Node, ...], bound: tuple[Symbol | Index, ...]) -> Iterator[Declared]:
    """What is free in `nodes` under a binder. The shape and law of a bound variable stay free."""
    free = chain.from_iterable([node.free for node in (*bound, *nodes)])
    return filterfalse(set(bound).__contains__, free) if bound else free


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def node(cls: type[_N]) -> type[_N]:
    return dataclass(frozen=True, eq=False, repr=False)(cls)


def shared(kind: Callable[..., _N], *fields: object) -> _N:
    """The node that was last made of these very objects, if there is one.

    Search writes the same small formulas again and again. One that is met again has its hash and its free symbols
    already, and is equal to itself at a glance. A node keeps its fields alive, so their addresses are not used again.
    """
    key = kind, *map(id, fields)
    found: _N | None = _made.get(key)
    if found is None:
        if len(_made) >= _MOST_SHARED:
            _made.clear()
        found = _made[key] = kind(*fields)
    return found


class Declared(Node):
    """Something with a name of its own, which is itself free wherever it stands."""

    name: str
    latex: str | None
    identity: int

    def _free(self) -> Iterator[Declared]:
        yield from super()._free()
        yield self


def _as_its_number(operation: str) -> Callable[..., Any]:
    return lambda index, *others: getattr(Ordinal(index), operation)(*others)


@node
class Index(Declared):
    """Runs over 1..dim. Outside a binder it means "for every". In arithmetic it stands for its number."""

    name: str
    dim: Dim
    latex: str | None = None
    identity: int = field(default_factory=new_identity)

    __add__, __sub__, __mul__, __truediv__ = map(_as_its_number, ("__add__", "__sub__", "__mul__", "__truediv__"))
    __radd__, __rsub__, __rmul__ = map(_as_its_number, ("__radd__", "__rsub__", "__rmul__"))
    __rtruediv__, __pow__, __neg__ = map(_as_its_number, ("__rtruediv__", "__pow__", "__neg__"))
    __abs__, __pos__ = map(_as_its_number, ("__abs__", "__pos__"))
    __lt__, __le__, __gt__, __ge__ = map(_as_its_number, ("__lt__", "__le__", "__gt__", "__ge__"))

    def __rpow__(self, other: object) -> Term:
        return Pow(as_term(base_of_power(other, sys._getframe(1))), Ordinal(self))


class Term(Node):
    """A real scalar, vector or matrix."""

    shape: Shape
    __iter__: ClassVar[None]  # `habits` has what this and NumPy's other protocols say.
    _op_priority = 100.0  # SymPy hands `Rational(1, 2) * term` over to the operand with the higher priority.

    def __post_init__(self) -> None:
        super().__post_init__()
        self.__dict__["shape"] = self._shape()

    def _shape(self) -> Shape:
        return SCALAR

    @property
    def is_scalar(self) -> bool:
        return self.shape == SCALAR

    @property
    def is_square(self) -> bool:
        return self.shape[0] == self.shape[1]

    @property
    def is_whole(self) -> bool:
        """Whether its root alone makes it an integer."""
        return False

    @property
    def T(self) -> Term:
        return shared(Transpose, self)

    def __add__(self, other: object) -> Term:
        return Add((self, as_term(other, self.shape)))

    def __radd__(self, other: object) -> Term:
        return as_term(other, self.shape) + self

    def __sub__(self, other: object) -> Term:
        return self + -as_term(other, self.shape)

    def __rsub__(self, other: object) -> Term:
        return as_term(other, self.shape) - self

    def __neg__(self) -> Term:
        return shared(Neg, self)

    def __pos__(self) -> Term:
        return self

    def __mul__(self, other: object) -> Term:
        return shared(Mul, self, as_term(other))

    def __rmul__(self, other: object) -> Term:
        return shared(Mul, as_term(other), self)

    def __matmul__(self, other: object) -> Term:
        return shared(MatMul, self, as_term(other))

    def __rmatmul__(self, other: object) -> Term:
        return shared(MatMul, as_term(other), self)

    def __truediv__(self, other: object) -> Term:
        return shared(Div, self, as_term(other))

    def __rtruediv__(self, other: object) -> Term:
        return shared(Div, as_term(other), self)

    def __pow__(self, other: object) -> Term:
        return shared(Pow, self, as_term(other))

    def __rpow__(self, other: object) -> Term:
        return Pow(as_term(base_of_power(other, sys._getframe(1))), self)

    def __call__(self, *arguments: object) -> NoReturn:
        raise InputError(f"{self} is a formula, not a function. Write * or @ to multiply, and .T without brackets.")

    def __abs__(self) -> Term:
        return Apply("abs", self)

    def __getitem__(self, where: Position | tuple[Position, ...]) -> Term:
        return Entry(self, tuple(map(as_position, where if isinstance(where, tuple) else (where,))))

    def __lt__(self, other: object) -> Compare:
        return shared(Compare, "<", self, as_term(other))

    def __le__(self, other: object) -> Compare:
        return shared(Compare, "<=", self, as_term(other))

    def __gt__(self, other: object) -> Compare:
        return shared(Compare, ">", self, as_term(other))

    def __ge__(self, other: object) -> Compare:
        return shared(Compare, ">=", self, as_term(other))

    def __bool__(self) -> NoReturn:
        raise InputError(f"{self} is a formula, so Python cannot tell whether it is true. State a relation about it.")


def as_term(value: object, shape: Shape = SCALAR) -> Term:
    """Accept a Python or SymPy value as a term. A literal 0 takes the given shape."""
    if isinstance(value, Term):
        return value
    if type(value) is int and -_SMALL < value < _SMALL and (value or shape == SCALAR):
        return _small_number(value)
    if isinstance(value, Index):
        return Ordinal(value)
    if isinstance(value, Declared):
        raise InputError(f"{value} stands for many values. Pick one, as in {value}(x) or {value}[t].")
    number = exact(value)
    if number is not None:
        if shape != SCALAR and number == 0:
            return Zeros(*shape)
        return Number(number) if number.numerator >= 0 else Neg(Number(-number))
    if type(value).__module__.startswith(("sympy.", "rpsym.terms.bridge")):
        from rpsym.terms.bridge import from_sympy

        return from_sympy(value)
    if hasattr(type(value), "rhs"):
        raise InputError("a step cannot be part of a formula. Its right side can: write step.rhs.")
    remedy = "Use a number, or a symbol declared with scalars(), vector() or matrix()."
    if isinstance(value, bool):
        remedy = "Python has already decided an == or a != here. Write eye(n)[i, j] for 1 if i = j and 0 if not."
    elif isinstance(value, list | tuple) or hasattr(value, "tolist"):
        remedy = "Write a matrix of numbers as block([[1, 2], [3, 4]]), or declare a symbol and use evaluate()."
    shown = " ".join(f"{value!r:.60}".split())
    raise InputError(f"{shown} ({type(value).__name__}) cannot be part of a formula. {remedy}")


@cache
def _small_number(value: int) -> Term:
    return Number(Fraction(value)) if value >= 0 else Neg(_small_number(-value))


def as_position(value: Any) -> Any:
    """An integer of NumPy or SymPy becomes Python's. `check_position` judges anything else."""
    return value if isinstance(value, Node | int) or not isinstance(value, Integral) else int(value)


def described(term: Term) -> str:
    return f"{term} (a scalar)" if term.is_scalar else f"{term} ({term.shape[0]} x {term.shape[1]})"


@node
class Number(Term):
    """A nonnegative rational. A negative one is `Neg` of it."""

    value: Fraction

    def _shape(self) -> Shape:
        if type(self.value) is not Fraction:  # An int or a float would compare equal to one, and then round.
            raise TypeError(f"a number is a Fraction, not {type(self.value).__name__}")
        return SCALAR


@node
class Pi(Term):
    """The number."""


@node
class Ordinal(Term):
    """The number of an index."""

    index: Index

    @property
    def is_whole(self) -> bool:
        return True


@node
class Law(Node):
    """`kind` is gaussian, rademacher, iid or haar; uniform, on the integers from 1 to `var`; or any.

    A Gaussian `mean` is a scalar, for every entry, or has the symbol's shape. With `cov`, the covariance of a
    column vector, or else of each independent row, is `var * cov`.
    """

    kind: str
    var: Term
    mean: Term | None = None
    cov: Term | None = None
    kurtosis: Term | None = None


@node
class Symbol(Term, Declared):
    """A declared quantity. `declare` builds symbols, with their flags checked and completed.

    A dimension is a scalar with the flag "dimension".
    """

    name: str
    dims: Shape = SCALAR
    flags: frozenset[str] = frozenset()
    law: Law | None = None
    latex: str | None = None
    identity: int = field(default_factory=new_identity)

    # Of a dimension: the module that declared it, and the declarations that restrict it, each with the file to which it
    # is confined or None. They are no part of its value.
    module: ClassVar[str | None] = None
    restrictions: ClassVar[tuple[tuple[Symbol, str | None], ...]] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        return (*super().__reduce__(), {"restrictions": self.restrictions} if self.restrictions else None)

    def _shape(self) -> Shape:
        return self.dims

    @property
    def is_whole(self) -> bool:
        return "integer" in self.flags or self.is_uniform

    @property
    def is_uniform(self) -> bool:
        return self.law is not None and self.law.kind == "uniform"


Dim: TypeAlias = int | Term  # A term is a dimension, or a sum or a product as `sizes.as_dim` spells it.
Shape: TypeAlias = tuple[Dim, Dim]
Position: TypeAlias = int | Index | Term  # A term is an integer.


class Abbreviation(Term):
    """It prints as itself and means its body."""

    body: Term


@node
class Defined(Abbreviation):
    """A name for its body."""

    name: str
    body: Term
    latex: str | None = None

    def _shape(self) -> Shape:
        if self.body.indices:
            i = self.body.indices[0]
            raise InputError(
                f"the definition of {self.name} depends on the index {i}. "
                f'Define a vector instead: define("{self.name}", entries(..., {i}))'
            )
        return self.body.shape


@node
class Eye(Term):
    dim: Dim

    def _shape(self) -> Shape:
        return self.dim, self.dim


@node
class Zeros(Term):
    rows: Dim
    columns: Dim

    def _shape(self) -> Shape:
        return self.rows, self.columns


@node
class Ones(Term):
    dim: Dim

    def _shape(self) -> Shape:
        return self.dim, 1


@node
class Unit(Term):
    """The basis vector with a 1 at `position`."""

    position: Position
    dim: Dim

    def _shape(self) -> Shape:
        check_position(self.position, self.dim, "the basis vector")
        return self.dim, 1


@node
class Add(Term):
    """Two or more summands. `a - b` is `Add((a, Neg(b)))`."""

    terms: tuple[Term, ...]

    def __add__(self, other: object) -> Term:
        # Only the new summand is looked at, so that Python's sum() takes linear time.
        pair = Add((self.terms[0], as_term(other, self.shape)))
        longer, last = object.__new__(Add), pair.terms[1]
        vars(longer).update(terms=(*self.terms, last), shape=self.shape)
        longer._measure(max(self.depth, pair.depth), self.node_count + last.node_count)
        return longer

    def _shape(self) -> Shape:
        first = self.terms[0]
        if len(set(map(attrgetter("shape"), self.terms))) > 1:
            other = next(term for term in self.terms if term.shape != first.shape)
            remedy = _spread(first, other) if first.is_scalar or other.is_scalar else _TRANSPOSE
            raise InputError(f"cannot add {described(first)} and {described(other)}. {remedy}")
        return first.shape


_TRANSPOSE = "Check the declared shapes, and whether a transpose is missing."


def _spread(*two: Term) -> str:
    """How to add a scalar to a vector or a matrix."""
    scalar, other = sorted(two, key=lambda term: not term.is_scalar)
    (rows, columns), scalar = other.shape, scalar.arg if isinstance(scalar, Neg) else scalar
    ones = Ones(rows) if columns == 1 else Ones(columns).T if rows == 1 else Ones(rows) @ Ones(columns).T
    each, diagonal = (x if scalar == as_term(1) else scalar * x for x in (ones, Eye(rows)))
    return f"Nothing is broadcast: write {f'{diagonal} for the diagonal, or ' * other.is_square}{each} for each entry."


def _products(left: Term, right: Term) -> str:
    """What may be meant by a product of two that are no scalars."""
    meanings = []
    if left.shape[1] == right.shape[0]:
        meanings.append(f"{left @ right} for the matrix product")
    elif left.shape[0] == right.shape[0] and right.shape[1] == 1 == left.shape[1]:
        meanings.append(f"{left.T @ right} for the inner product")
    if left.shape == right.shape:
        meanings.append(f"hadamard({left}, {right}) for the product entry by entry")
    return f"Write {', or '.join(meanings)}." if meanings else f"Write @ for the matrix product. {_TRANSPOSE}"


@node
class Neg(Term):
    arg: Term

    def _shape(self) -> Shape:
        return self.arg.shape


@node
class Mul(Term):
    """A product in which at least one factor is a scalar."""

    left: Term
    right: Term

    def _shape(self) -> Shape:
        if not (self.left.is_scalar or self.right.is_scalar):
            raise InputError(
                f"* multiplies by a scalar, but here it joins {described(self.left)} and {described(self.right)}. "
                + _products(self.left, self.right)
            )
        return self.right.shape if self.left.is_scalar else self.left.shape


@node
class MatMul(Term):
    left: Term
    right: Term

    def _shape(self) -> Shape:
        if self.left.shape[1] != self.right.shape[0]:
            remedy = "Write * to multiply by a scalar." if self.left.is_scalar or self.right.is_scalar else _TRANSPOSE
            if self.left.shape[0] == self.right.shape[0] and self.left.shape[1] == 1 and not self.left.is_scalar:
                remedy = f"A vector is a column, so write {self.left.T @ self.right}."
            raise InputError(f"cannot multiply {described(self.left)} by {described(self.right)}. {remedy}")
        return self.left.shape[0], self.right.shape[1]


@node
class Div(Term):
    numerator: Term
    denominator: Term

    def _shape(self) -> Shape:
        if not self.denominator.is_scalar:
            x = self.denominator
            remedy = f"Multiply by inv({x})" if x.is_square else f"Write {habits.each_entry('1 / {}', x)}"
            raise InputError(f"cannot divide by {described(x)}. {remedy}.")
        return self.numerator.shape


@node
class Pow(Term):
    """A power of a scalar, or an integer power of a square matrix.

    It exists if the exponent is an integer >= 0 (so 0 ** 0 is 1), if it is an integer and the base is invertible,
    if the base is positive, or if the base is 0 and the exponent positive.
    """

    base: Term
    exponent: Term

    def _shape(self) -> Shape:
        if not self.exponent.is_scalar:
            each = self.base.is_scalar and habits.each_entry(f"{habits.tight(self.base)}**{{}}", self.exponent)
            raise InputError(
                f"the exponent {described(self.exponent)} must be a scalar." + f" Write {each}." * bool(each)
            )
        if not self.base.is_square:
            each = habits.each_entry(f"{{}}**{habits.tight(self.exponent)}", self.base)
            raise InputError(
                f"{described(self.base)} is not square, so it has no powers. "
                f"Write norm({self.base})**2 for the sum of squares. Entry by entry, write {each}."
            )
        if not (self.base.is_scalar or is_integer(self.exponent)):
            raise InputError(
                f"a matrix has integer powers only, and {self.exponent} may not be an integer. "
                f"For the root, write sqrtm({self.base})."
            )
        return self.base.shape


def is_integer(term: Term) -> bool:
    """Whether the way it is written makes a scalar an integer."""
    match term:
        case Number(value):
            return value.denominator == 1
        case Add(terms):
            return all(map(is_integer, terms))
        case Neg(arg) | Abbreviation(body=arg):
            return is_integer(arg)
        case Mul(left, right):
            return is_integer(left) and is_integer(right)
        case Pow(base, Number(value)):
            return value.denominator == 1 and is_integer(base)
    return term.is_whole


@node
class Transpose(Term):
    arg: Term

    def _shape(self) -> Shape:
        return self.arg.shape[1], self.arg.shape[0]


_NO_POSITIONS: frozenset[type] = frozenset({slice, type(None), type(...)})


@node
class Entry(Term):
    """`arg[i]` of a column or row, or `arg[i, j]`."""

    arg: Term
    positions: tuple[Position, ...]

    def _shape(self) -> Shape:
        if not _NO_POSITIONS.isdisjoint(map(type, self.positions)):
            raise InputError(habits.sliced(self.arg, self.positions))
        if len(self.positions) != 2 and (len(self.positions) != 1 or 1 not in self.arg.shape):
            row = f" {habits.line_of(self.arg, self.positions[0], False)}" if len(self.positions) == 1 else ""
            takes = "one index" if 1 in self.arg.shape else "two indices"
            raise InputError(f"{described(self.arg)} takes {takes}.{row}")
        for position, dim in zip(self.row_and_column, self.arg.shape, strict=True):
            check_position(position, dim, self.arg)
        return SCALAR

    @property
    def row_and_column(self) -> tuple[Position, Position]:
        first, *rest = self.positions
        if rest:
            return first, rest[0]
        return (first, 1) if self.arg.shape[1] == 1 else (1, first)


def check_position(position: object, dim: Dim, owner: object) -> None:
    if isinstance(position, Index):
        if position.dim != dim:
            raise InputError(
                f"the index {position} runs over 1..{position.dim}, but there {owner} has size {dim}. "
                f"Use an index declared over {dim}."
            )
    elif isinstance(position, Symbol) and position.law and position.is_uniform and position.law.var != as_term(dim):
        raise InputError(f"the index {position} runs over 1..{position.law.var}, but there {owner} has size {dim}.")
    elif isinstance(position, Term):
        if not is_integer(position):
            raise InputError(f"{position} cannot index {owner}, since it may not be an integer. Use an index().")
    elif type(position) is not int:
        raise InputError(f"{position} cannot index {owner}. Use an integer or an index().")
    elif position < 1 or (isinstance(dim, int) and position > dim):
        own = f" NumPy's {position} is {habits.from_one(position, dim)} here." if position < 1 else ""
        raise InputError(f"{owner} has no entry {position}. Indices run from 1 to {dim}.{own}")


@node
class Apply(Term):
    """One of the `OPERATORS`. Eigenvalues and eigenvectors are one arbitrary but fixed function of the argument."""

    function: str
    arg: Term

    @property
    def operator(self) -> Operator:
        return OPERATORS[self.function]

    @property
    def is_whole(self) -> bool:
        return self.operator.values == "integer"

    def _shape(self) -> Shape:
        (rows, columns), takes = self.arg.shape, self.operator.takes
        if takes == "scalar" and not self.arg.is_scalar:
            remedy = habits.of_scalar(self.function, self.arg)
            raise InputError(f"{self.function} takes a scalar, not {described(self.arg)}. {remedy}")
        if takes == "column" and columns != 1:
            either = " or a square matrix" * (self.function == "diag")
            raise InputError(f"{self.operator.name} takes a column{either}, not {described(self.arg)}.")
        if takes == "square" and rows != columns:
            raise InputError(f"{self.operator.name} needs a square matrix, not {described(self.arg)}. {_TRANSPOSE}")
        shapes = {"scalar": SCALAR, "transposed": (columns, rows), "column": (rows, 1), "square": (rows, rows)}
        return shapes[self.operator.gives]


@node
class Sum(Term):
    body: Term
    index: Index

    def _shape(self) -> Shape:
        return self.body.shape

    @property
    def bound(self) -> tuple[Symbol | Index, ...]:
        return (self.index,)


@node
class Entries(Term):
    """The vector (one index) or matrix (two) whose entries are `body`."""

    body: Term
    over: tuple[Index, ...]

    def _shape(self) -> Shape:
        if not self.body.is_scalar:
            raise InputError(f"an entry must be a scalar, not {described(self.body)}.")
        if len(self.over) not in (1, 2) or len(set(self.over)) != len(self.over):
            raise InputError("entries() takes one index, or two different ones.")
        return self.over[0].dim, self.over[1].dim if len(self.over) == 2 else 1

    @property
    def bound(self) -> tuple[Symbol | Index, ...]:
        return self.over


@node
class Expect(Term):
    """Integrates out `over`, which is always spelled out. `named` says whether the author wrote it."""

    body: Term
    over: tuple[Symbol, ...]
    named: bool = False

    def _shape(self) -> Shape:
        return self.body.shape

    @property
    def bound(self) -> tuple[Symbol | Index, ...]:
        return self.over


@node
class Variance(Term):
    """The variance of a scalar, or the covariance matrix of a column."""

    body: Term
    over: tuple[Symbol, ...]
    named: bool = False

    def _shape(self) -> Shape:
        if self.body.shape[1] != 1:
            raise InputError(f"Var takes a scalar or a column, not {described(self.body)}.")
        return self.body.shape[0], self.body.shape[0]

    @property
    def bound(self) -> tuple[Symbol | Index, ...]:
        return self.over


@node
class Grad(Term):
    """The Frobenius gradient of `body` within the linear space declared for `variable`, evaluated `at` a point.

    As written, the point is the variable itself; substitution moves it.
    """

    body: Term
    variable: Symbol
    at: Term

    def _shape(self) -> Shape:
        _check_objective("grad", self.body, self.variable, (self.body,))
        if refused := self.variable.flags & {"orthonormal", "projector", "integer"}:
            raise InputError(f"{self.variable} is declared {min(refused)}, so it has no gradient. Drop that flag.")
        return self.variable.shape

    @property
    def bound(self) -> tuple[Symbol | Index, ...]:
        return (self.variable,)

    def _free(self) -> Iterator[Declared]:
        yield from without((self.body,), self.bound)
        yield from self.at.free


@node
class Minimum(Term):
    """The attained least value of `body`, or if `arg` the one point that attains it.

    The variable ranges over its declared flags and the constraints. Each constraint holds for all its own indices.
    """

    body: Term
    variable: Symbol
    constraints: tuple[Relation, ...] = ()
    arg: bool = False

    def _shape(self) -> Shape:
        _check_objective("argmin" if self.arg else "Min", self.body, self.variable, (self.body, *self.constraints))
        for constraint in self.constraints:
            if constraint.randoms:
                raise InputError(f"the constraint {constraint} is random. Take its expectation with E().")
            if shared := [i for i in constraint.indices if i in self.body.indices]:
                raise InputError(
                    f"{constraint} holds for every {shared[0]}, but the objective has one {shared[0]} too. "
                    "Use another index in the constraint."
                )
        return self.variable.shape if self.arg else SCALAR

    @property
    def bound(self) -> tuple[Symbol | Index, ...]:
        return self.variable, *(i for constraint in self.constraints for i in constraint.indices)

    def _free(self) -> Iterator[Declared]:
        yield from without((self.body,), (self.variable,))
        for constraint in self.constraints:
            yield from without((constraint,), (self.variable, *constraint.indices))


def _check_objective(name: str, body: Term, variable: object, scope: tuple[Node, ...]) -> None:
    if not isinstance(variable, Symbol) or variable.law or "dimension" in variable.flags:
        raise InputError(
            f"the second argument of {name} is its variable, and {variable} cannot be one. "
            "Use a non-random symbol declared with scalars(), vector() or matrix()."
        )
    if not body.is_scalar:
        raise InputError(f"{name} takes a scalar, not {described(body)}.")
    check_bindable(name, variable, scope)


def check_bindable(name: str, variable: Symbol, scope: tuple[Node, ...]) -> None:
    """A variable cannot vary while something that was declared from it stays the same."""
    for other in (x for part in scope for x in part.free if x != variable and variable in x.free):
        if isinstance(other, Symbol) and other.law:
            raise InputError(
                f"the law of {other} depends on {variable}, so one draw of it is no function of {variable}. "
                f"Take E() inside {name}, or write {other} as its mean plus noise."
            )
        raise InputError(f"the declaration of {other} depends on {variable}, so {name} cannot vary {variable}.")


class Relation(Node):
    """A statement. It holds for all values of its free indices, and almost surely."""

    def __bool__(self) -> NoReturn:
        sides = f"{self.rhs}, {self.lhs}" if isinstance(self, Compare) and self.op in ("<", ">") else "a, b"
        raise InputError(
            f"Python cannot tell whether `{self}` is true. For `max` and `min`, write maximum({sides}) and "
            f"minimum({sides}). For `a <= b <= c` and `and`, write separate relations: a <= b, b <= c"
        )


habits.refuse_habits(Term, Index, Relation)


@node
class Compare(Relation):
    """`op` is = or != (any shape), <, <=, >, >= (scalars), or loewner: rhs - lhs is symmetric and semidefinite."""

    op: str
    lhs: Term
    rhs: Term

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.op not in ("=", "!=", "loewner") and not (self.lhs.is_scalar and self.rhs.is_scalar):
            culprit = self.rhs if self.lhs.is_scalar else self.lhs
            remedy = habits.ordered(self.op, self.lhs, self.rhs)
            raise InputError(f"{self.op} compares scalars, not {described(culprit)}. {remedy}")
        if self.lhs.shape != self.rhs.shape:
            raise InputError(f"cannot compare {described(self.lhs)} with {described(self.rhs)}. {_TRANSPOSE}")
        if self.op == "loewner" and not self.lhs.is_square:
            raise InputError(f"Loewner compares square matrices, not {described(self.lhs)}.")


@node
class Property(Relation):
    """`kind` is psd or pd (both include symmetry), invertible, or exists.

    "exists" is said of an expectation (its body is absolutely integrable), a minimum (attained, and for argmin at
    one point only), a gradient or a Hessian, a power with a symbolic exponent, or a sum or a product over a range.
    """

    kind: str
    arg: Term

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.kind != "exists" and not self.arg.is_square:
            raise InputError(f"{self.kind} is said of a square matrix, not of {described(self.arg)}.")
