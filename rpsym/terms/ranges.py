"""Sums and products over a range of integers, and statements about every value of a symbol."""

from __future__ import annotations

from collections.abc import Iterator

from rpsym.terms.errors import InputError
from rpsym.terms.layouts import Selector
from rpsym.terms.nodes import (
    SCALAR,
    Declared,
    Index,
    Node,
    Relation,
    Shape,
    Symbol,
    Term,
    check_bindable,
    described,
    is_integer,
    new_identity,
    node,
    without,
)
from rpsym.terms.sizes import dimensions

_WHOLE = frozenset({"integer"})


def counter(like: Declared | None = None) -> Symbol:
    """An integer of either sign: a new one, or the one that prints as the given symbol or index."""
    if like is None:
        return Symbol("t", SCALAR, _WHOLE, identity=new_identity())
    return Symbol(like.name, SCALAR, _WHOLE, None, like.latex, like.identity)


def is_counter(x: Symbol) -> bool:
    return x == counter(x)


@node
class Range(Term):
    """The sum or the product (`kind`) as a counter runs from `low` to `high`. It is 0 or 1 if there are no terms.

    With no `high` it is a series, which exists if it converges absolutely. No term outside the range has to exist.
    """

    kind: str
    body: Term
    variable: Symbol
    low: Term
    high: Term | None

    def _shape(self) -> Shape:
        for limit in self.limits:
            if not is_integer(limit):
                raise InputError(f"the limit {limit} may not be an integer. Use naturals(), dims() or an index.")
        if not is_counter(self.variable):
            raise InputError(f"{self.variable} cannot run over a range. Declare it with naturals().")
        if self.kind != "sum" and not self.body.is_scalar:
            raise InputError(f"Prod multiplies scalars, not {described(self.body)}. Use a recurrence for matrices.")
        if self.kind != "sum" and self.high is None:
            raise InputError("a product needs a last factor. Only a sum can run up to oo.")
        check_bindable("Sum" if self.kind == "sum" else "Prod", self.variable, (self.body,))
        return self.body.shape

    @property
    def limits(self) -> tuple[Term, ...]:
        return (self.low,) if self.high is None else (self.low, self.high)

    @property
    def bound(self) -> tuple[Symbol | Index, ...]:
        return (self.variable,)

    def _free(self) -> Iterator[Declared]:
        yield from without((self.body,), self.bound)
        yield from without(self.limits, ())


@node
class ForAll(Relation):
    """The statement holds at each value that the declarations of the variables allow: at each, almost surely."""

    variables: tuple[Symbol, ...]
    statement: Relation

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.variables or len(set(self.variables)) < len(self.variables):
            raise InputError("ForAll takes one symbol, or a list of different ones.")
        for x in self.variables:
            if x.law:
                raise InputError(f"ForAll cannot vary the random {x}. A statement about it holds almost surely.")
            check_bindable("ForAll", x, (self.statement,))
            if "dimension" in x.flags and _is_a_size(x, self.statement):
                raise InputError(f"{x} is a size here, so ForAll cannot vary it. A step holds for every size anyway.")

    @property
    def bound(self) -> tuple[Symbol | Index, ...]:
        return self.variables


def _is_a_size(x: Symbol, part: Node) -> bool:
    sides = part.shape if isinstance(part, Term) else (part.dim,) if isinstance(part, Index) else ()
    sized = any(x in dimensions(side) for side in (*sides, *(part.fields if isinstance(part, Selector) else ())))
    return sized or any(_is_a_size(x, child) for child in part.children if x in child.free and child != x)
