"""Functions without a definition, and their values. A sequence and a random variable of any law are such functions.

All random variables of any law, and all members of random sequences, are functions of one hidden symbol, the OUTCOME.
So they may depend on one another in any way, and are independent of every symbol with a named law.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NoReturn

from rpsym.terms.errors import InputError
from rpsym.terms.habits import Unsupported
from rpsym.terms.nodes import (
    SCALAR,
    Declared,
    Dim,
    Index,
    Law,
    Node,
    Position,
    Relation,
    Shape,
    Symbol,
    Term,
    as_term,
    cached_property,
    check_position,
    described,
    is_integer,
    new_identity,
    node,
)

OUTCOME = Symbol("omega", law=Law("any", as_term(1)), identity=3)
# What a `Value` may be of its function. A slope is the shortest subgradient, which no script can write.
VALUE, GRADIENT, HESSIAN, SLOPE = "value", "grad", "hessian", "slope"


@node
class Function(Declared):
    """`kind` is function, sequence or variable. A function is measurable, and with `over` it is a family.

    The `flags` of a function are differentiable and convex. Those of the other kinds are a symbol's, and hold of each
    value. With a `source`, which is the OUTCOME, each value is random and has finite moments of every order.
    """

    name: str
    kind: str
    dims: Shape
    takes: tuple[Shape, ...] = ()
    flags: frozenset[str] = frozenset()
    over: Dim | None = None
    smooth: Term | None = None
    strongly_convex: Term | None = None
    lipschitz: Term | None = None
    source: Symbol | None = None
    latex: str | None = None
    identity: int = field(default_factory=new_identity)

    def __iter__(self) -> NoReturn:
        raise Unsupported(f"Python cannot loop over {self}. For a sum of its values, write Sum(..., (t, first, last)).")

    @cached_property
    def children(self) -> tuple[Node, ...]:
        parts = *self.dims, *(side for shape in self.takes for side in shape), *self.fields[5:10]
        return tuple(part for part in parts if isinstance(part, Node))

    @cached_property
    def member(self) -> Symbol:
        """A symbol that is declared as each value is."""
        flags = frozenset() if self.kind == "function" else self.flags
        return Symbol(self.name, self.dims, flags, None, self.latex, self.identity)

    @property
    def has_gradient(self) -> bool:
        """Whether it is a scalar function of one argument, so that it may have one."""
        return self.kind == "function" and self.dims == SCALAR and len(self.takes) == 1

    @property
    def is_random(self) -> bool:
        return self.source is not None

    @property
    def is_differentiable(self) -> bool:
        return "differentiable" in self.flags

    @property
    def curvatures(self) -> tuple[Term, ...]:
        """Each m for which its declaration makes f - m |x|^2 / 2 convex."""
        stated = [] if self.strongly_convex is None else [self.strongly_convex]
        stated += [as_term(0)] * ("convex" in self.flags)
        return tuple(stated or ([] if self.smooth is None else [-self.smooth]))

    @property
    def constraints(self) -> list[Relation]:
        """What its constants must satisfy for some function to meet them. Then a multiple of |x|^2 does."""
        found: list[Relation] = [bound >= 0 for bound in (self.smooth, self.lipschitz) if bound is not None]
        if self.strongly_convex is not None:
            found += [] if self.smooth is None else [self.strongly_convex <= self.smooth]
            found += [] if self.lipschitz is None else [self.strongly_convex <= 0]
        return found

    def __getitem__(self, position: Any) -> Any:
        if self.kind == "sequence":
            if isinstance(position, slice | tuple):
                raise InputError(
                    f"the sequence {self} takes one integer. For an entry of a member, write {self}[t][i]."
                )
            return Value(self, (as_term(position),))
        if self.over is None:
            raise InputError(f"{self} is one function. Call it, as in {self}(x), or declare a family with over=n.")
        check_position(position, self.over, self)
        return Member(self, position)

    def __call__(self, *arguments: object) -> Term:
        return Member(self, None)(*arguments)

    def grad(self, x: object) -> Term:
        """The gradient at a point."""
        return Member(self, None).grad(x)

    def hessian(self, x: object) -> Term:
        """The Hessian at a point."""
        return Member(self, None).hessian(x)

    def _no_term(self, other: object = None) -> NoReturn:
        as_term(self)
        raise TypeError

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = __rtruediv__ = __matmul__ = _no_term
    __pow__ = __neg__ = __abs__ = __lt__ = __le__ = __gt__ = __ge__ = _no_term


@dataclass(frozen=True)
class Member:
    """One function of a family, or with no position a function that is no family."""

    function: Function
    position: Position | None

    def __call__(self, *arguments: object) -> Term:
        return self._value(arguments, VALUE)

    def grad(self, x: object) -> Term:
        return self._value((x,), GRADIENT)

    def hessian(self, x: object) -> Term:
        return self._value((x,), HESSIAN)

    def _value(self, arguments: tuple[object, ...], part: str) -> Term:
        f = self.function
        if f.kind != "function":
            raise InputError(f"{f} is a sequence, not a function. Write {f}[t] for a member.")
        if f.over is not None and self.position is None:
            raise InputError(f"{f} is a family of {f.over} functions. Pick one, as in {f}[i](x).")
        if len(arguments) != len(f.takes):
            raise InputError(f"{f} takes {len(f.takes)} argument{'s' * (len(f.takes) > 1)}, not {len(arguments)}.")
        which = () if self.position is None else (as_term(self.position),)
        return Value(f, (*which, *map(as_term, arguments, f.takes)), part)


@node
class Value(Term):
    """A `part` of a function at some arguments. The first is an integer for a sequence or a family.

    The gradient exists where the function is differentiable, and the Hessian where its gradient is.
    """

    function: Function
    args: tuple[Term, ...]
    part: str = VALUE

    def _shape(self) -> Shape:
        f = self.function
        counted = f.kind == "sequence" or f.over is not None
        if len(self.args) != counted + len(f.takes):
            raise InputError(f"{f} takes {counted + len(f.takes)} arguments, not {len(self.args)}.")
        if counted and not is_integer(self.args[0]):
            raise InputError(f"{self.args[0]} may not be an integer, so it cannot pick from {f}. Use naturals().")
        for argument, (rows, columns) in zip(self.args[counted:], f.takes, strict=True):
            if argument.shape != (rows, columns):
                raise InputError(f"{f} takes an argument that is {rows} x {columns}, not {described(argument)}.")
        if self.part == VALUE:
            return f.dims
        if not f.has_gradient:
            raise InputError(f"{f} has no {self.part}, since it is not a scalar function of one argument.")
        rows, columns = f.takes[0]
        if self.part == HESSIAN and columns != 1:
            raise InputError(f"{f} takes a matrix, so its Hessian is no matrix.")
        return rows, rows if self.part == HESSIAN else columns

    @property
    def is_whole(self) -> bool:
        return "integer" in self.function.flags

    @property
    def is_member(self) -> bool:
        """Whether it is a member of a sequence."""
        return self.function.kind == "sequence"

    @property
    def point(self) -> Term:
        """Its last argument. A random variable has none, and stands at 0."""
        return self.args[-1] if self.args else as_term(0)

    def at(self, point: Term, part: str = VALUE) -> Value:
        """The same function elsewhere."""
        return Value(self.function, (*self.args[:-1], point), part)


def is_of_any_law(x: Symbol | Index) -> bool:
    """Whether a hypothesis may speak of this random symbol, as it cannot of one whose law says all about it."""
    return isinstance(x, Symbol) and (x == OUTCOME or x.is_uniform)
