"""A closed term as an expression of NumPy.

A term is translated at a given row and column, each an axis, or None for a side of size 1. An index becomes an axis
too. Where that would need an array with three axes, or a call that takes one matrix at a time, it gets a loop instead.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from rpsym.code.arrays import Array, Axes, Axis, TooManyAxes, at_most_two, entrywise, reduced, scalar, shape
from rpsym.code.calls import Entrywise, Reduced, Solved, Whole
from rpsym.code.expressions import ONE, ZERO, Block, Code, Variable, code, in_order, literal, plus
from rpsym.code.operators import NOTATION, OPERATORS
from rpsym.code.parameters import Parameters, variable
from rpsym.code.products import Inverse, Kronecker, Planner, Product, Same, Terms, product, weight
from rpsym.code.stable import restated
from rpsym.code.structure import is_diagonal, is_symmetric
from rpsym.terms import nodes as n
from rpsym.terms import sizes
from rpsym.terms.layouts import Kron, Selector
from rpsym.terms.nodes import Term
from rpsym.terms.notation import Notation
from rpsym.terms.ranges import Range
from rpsym.terms.traversal import constant, walk

Side = Axis | None
Counter = n.Index | n.Symbol


class Translation(NamedTuple):
    """The expression, names for its parts, and the arguments that it uses as integers."""

    root: Code
    names: dict[Code, str]
    integers: frozenset[n.Node]


def translated(term: Term, parameters: Parameters) -> Translation:
    """The second pass knows what the first computed, and uses that where it can."""
    known: frozenset[Code] = frozenset()
    for _ in range(2):
        scope = _Scope(parameters, Planner(known))
        known = frozenset(in_order(root := scope.whole(term)))
    return Translation(root, scope.names, frozenset(scope.integers))


class _NeedsLoop(Exception):
    def __init__(self, term: Term) -> None:
        self.term = term


class _Bound(NamedTuple):
    """The number of a counter is `values` + `offset`, and is no less than `least`."""

    values: Array
    offset: int
    least: int | None


def _axes(*sides: Side) -> Axes:
    return tuple(filter(None, sides))


@dataclass(frozen=True)
class _Scope:
    parameters: Parameters
    planner: Planner
    bound: Mapping[n.Node, _Bound] = field(default_factory=dict)
    depth: int = 0
    names: dict[Code, str] = field(default_factory=dict)
    integers: set[n.Node] = field(default_factory=set)
    done: dict[object, Code] = field(default_factory=dict)

    def axis(self, size: n.Dim) -> Side:
        if size == 1:
            return None
        given = self.parameters.side(size)
        return Axis(self.integer(size).code if given is None else given, self.parameters.weight(size), size)

    def within(self, counter: Counter, values: Array, offset: int = 1, least: int | None = 1) -> _Scope:
        return replace(self, bound={**self.bound, counter: _Bound(values, offset, least)}, depth=self.depth + 1)

    def along(self, counter: Counter, axis: Side) -> _Scope:
        return self.within(counter, Array((axis,), code("np.arange({})", axis.length)) if axis else scalar(ZERO))

    def runs_in(self, term: Term) -> bool:
        """Whether an index of the term is an axis."""
        return any(self.bound[x].values.axes for x in term.free if x in self.bound)

    def whole(self, term: Term, as_matrix: bool = False) -> Code:
        """All the entries of a term in which no index is an axis."""
        if self.runs_in(term):
            raise _NeedsLoop(term)
        key = term, tuple((self.bound[x].values.code, *self.bound[x][1:]) for x in term.free if x in self.bound)
        if key not in self.done:
            row, column = map(self.axis, term.shape)
            inner = term.body if isinstance(term, n.Defined) else term
            self.done[key] = self.array(inner, row, column).filled(_axes(row, column))
            if isinstance(term, n.Defined):
                self.names.setdefault(self.done[key], term.name)
        if not as_matrix or 1 not in term.shape:
            return self.done[key]
        template = (
            "np.full((1, 1), {}, dtype=float)"
            if term.is_scalar
            else "{}[:, None]"
            if term.shape[1] == 1
            else "{}[None, :]"
        )
        return code(template, self.done[key])

    def array(self, term: Term, row: Side = None, column: Side = None) -> Array:
        try:
            return self.planner.array(self.product(term, row, column))
        except TooManyAxes:
            raise _NeedsLoop(term) from None

    def product(self, term: Term, row: Side = None, column: Side = None) -> Product:
        try:
            return self._product(term, row, column)
        except TooManyAxes:
            raise _NeedsLoop(term) from None

    def _product(self, term: Term, row: Side, column: Side) -> Product:
        if (better := restated(term)) is not None:
            return self._product(better, row, column)
        axes = _axes(row, column)
        match term:
            case n.Number(value):
                return product(scalar(literal(value)))
            case n.Pi():
                return product(scalar(code("np.pi")))
            case n.Ordinal(counter) | (n.Symbol() as counter) if counter in self.bound:
                return product(self._number(counter))
            case n.Ordinal(index):
                return product(scalar(code(variable(index))))
            case n.Symbol(flags=flags):
                if "diagonal" in flags and axes:
                    return product(Same(axes), Array(axes[:1], code("np.diag({})", code(variable(term)))))
                return product(Array(axes, code(variable(term)), "symmetric" in flags and len(axes) == 2))
            case n.Defined(body=body):
                return self._defined(term, body, row, column)
            case n.Eye():
                return product(Same(axes)) if axes else Product()
            case n.Ones():
                return Product()
            case n.Zeros():
                return product(scalar(ZERO))
            case n.Unit(position):
                return self._unit(position, row, term) if row else Product()
            case n.Neg(arg):
                return -self.product(arg, row, column)
            case n.Transpose(arg):
                return self.product(arg, column, row)
            case n.Add():
                return self._total(term, row, column)
            case n.Mul(left, right):
                a, b = (self.product(x) if x.is_scalar else self.product(x, row, column) for x in (left, right))
                return a * b
            case n.MatMul(left, right):
                inner = self.axis(left.shape[1])
                return (self.product(left, row, inner) * self.product(right, inner, column)).over(inner)
            case n.Div(top, bottom):
                return self.product(top, row, column) * product(replace(self.array(bottom), divides=True, picks=None))
            case n.Pow(base, exponent) if base.is_scalar:
                return self._power(base, exponent)
            case n.Pow(base, exponent):
                if self.runs_in(term):
                    raise _NeedsLoop(term)
                power = code("np.linalg.matrix_power({}, {})", self.whole(base), self.integer(exponent).code)
                return product(Array(axes, power, is_symmetric(base)))
            case n.Entry():
                return self._entry(term)
            case n.Apply(function, arg):
                return self._applied(function, arg, row, column)
            case Notation(kind, body=body):
                return self.product(NOTATION[kind](term) if kind in NOTATION else body, row, column)
            case n.Sum() | Range():
                return self._guarded(term, row, column)
            case n.Entries(body, over):
                return self._entries(body, list(zip(over, (row, column), strict=False)))
            case Kron(left, right):
                return product(self._kron(left, right, axes))
            case Selector(whole, offset, part):
                ones = code("np.eye({}, {}, {})", *(self.integer(x).code for x in (whole, part, -n.as_term(offset))))
                return product(_squeezed(ones, axes))
            case Solved(arg, is_pseudo):
                return product(Inverse(axes, self.whole(arg), is_symmetric(arg), is_pseudo))
            case Entrywise("1 / {}", (arg,)):
                return product(replace(self.array(arg, row, column), divides=True, picks=None))
            case Entrywise(template, args):
                return product(self._entrywise(template, args, row, column))
            case Reduced(function, arg):
                return product(self._reduced(function, arg))
            case Whole(template, args, _, of_matrices, is_matrix):
                value_code = code(template, *(self.whole(arg, of_matrices) for arg in args))
                return product(_squeezed(value_code, axes) if is_matrix else Array(axes, value_code))
        raise TypeError(type(term))

    def _defined(self, name: Term, body: Term, row: Side, column: Side) -> Product:
        """A name is computed once, unless that takes a matrix which the formula can do without."""
        if self.runs_in(name):
            return self.product(body, row, column)
        value = self.whole(name)
        if row and column and (is_diagonal(body) or value not in self.planner.known):
            return self.product(body, row, column)
        return product(Array(_axes(row, column), value, bool(row and column) and is_symmetric(body)))

    def _number(self, counter: Counter) -> Array:
        """A counter as it stands in arithmetic, where NumPy's integers would overflow."""
        values, offset, _ = self.bound[counter]
        if not values.axes:
            return scalar(plus(values.code, offset))
        ends = values.code.parts if len(values.code.parts) == 2 else (ONE, plus(values.code.parts[0], 1))
        numbers = code("np.arange({}, {}, dtype=float)", *ends)
        self.names.setdefault(numbers, counter.name)
        return Array(values.axes, numbers)

    def integer(self, term: n.Position, offset: int = 0) -> Array:
        """Its value plus the offset, in integers."""
        parts, total = [], scalar(ZERO)
        for part in term.terms if isinstance(term, n.Add) else (n.as_term(term),):
            sign, part = (-1, part.arg) if isinstance(part, n.Neg) else (1, part)
            counter = part.index if isinstance(part, n.Ordinal) else part
            if (value := constant(part)) is not None:
                offset += sign * int(value)
            elif isinstance(counter, Counter) and counter in self.bound:
                parts.append((sign, self.bound[counter].values))
                offset += sign * self.bound[counter].offset
            else:
                parts.append((sign, self._integer(part)))
        for sign, array in parts:
            if total.code is ZERO:
                total = array if sign > 0 else entrywise("-{}", array)
            else:
                total = entrywise("{} + {}" if sign > 0 else "{} - {}", total, array)
        return Array(total.axes, plus(total.code, offset))

    def _integer(self, term: Term) -> Array:
        match term:
            case n.Symbol() | n.Ordinal():
                self.integers.add(term.index if isinstance(term, n.Ordinal) else term)
                return self.array(term)
            case n.Mul(left, right):
                return entrywise("{} * {}", self.integer(left), self.integer(right))
            case n.Add() | n.Neg():
                return self.integer(term)
        return entrywise("{}.astype(int)" if self.runs_in(term) else "int({})", self.array(term))

    def _least(self, term: Term) -> int | None:
        """A lower bound on an integer, if one is plain."""
        match term:
            case _ if (value := constant(term)) is not None:
                return int(value)
            case n.Ordinal(counter) | (n.Symbol() as counter) if counter in self.bound:
                return self.bound[counter].least
            case n.Ordinal():
                return 1
            case n.Symbol(flags=flags):
                return 1 if "dimension" in flags or term.is_uniform else 0 if "nonnegative" in flags else None
            case n.Add(terms):
                bounds = [bound for bound in map(self._least, terms) if bound is not None]
                return sum(bounds) if len(bounds) == len(terms) else None
            case n.Mul(left, right) if (a := self._least(left)) is not None and (b := self._least(right)) is not None:
                return a * b if min(a, b) >= 0 else None
        return None

    def _place(self, position: n.Position) -> Array:
        """A position as NumPy counts it."""
        if (self._least(n.as_term(position)) or 0) >= 1:
            return self.integer(position, -1)
        return entrywise("from_zero({})", self.integer(position))

    def _running(self, position: n.Position, size: n.Dim | None) -> Side:
        """The axis of a position that runs over all of this size."""
        counter = position.index if isinstance(position, n.Ordinal) else position
        axes = self.bound[counter].values.axes if isinstance(counter, Counter) and counter in self.bound else ()
        return axes[0] if axes and axes[0].size == size else None

    def _unit(self, position: n.Position, axis: Axis, owner: Term) -> Product:
        if running := self._running(position, axis.size):
            return product(Same((axis, running)))
        if (place := self._place(position)).axes:
            raise _NeedsLoop(owner)
        return product(Array((axis,), code("unit({}, {})", place.code, axis.length), picks=place.code))

    def _entry(self, term: n.Entry) -> Product:
        places = list(zip(term.row_and_column, term.arg.shape, strict=True))
        if any(size != 1 and not self._running(x, size) and self._place(x).axes for x, size in places):
            indices = [self._place(x) for x, size in places if size != 1]
            slots = ", ".join(["{}"] * len(indices))
            return product(entrywise(f"{{}}[{slots}]", scalar(self.whole(term.arg)), *indices))
        sides, units = [], Product()
        for position, size in places:
            sides.append(side := self._running(position, size) or self.axis(size))
            if side and not self._running(position, size):
                units *= self._unit(position, side, term).over(side)
        return self.product(term.arg, *sides) * units

    def _applied(self, function: str, arg: Term, row: Side, column: Side) -> Product:
        if (call := OPERATORS[function](arg)) is not None:
            return self.product(call, row, column)
        if function == "diag":
            return self.product(arg, row) * (product(Same((row, column))) if row and column else Product())
        side = row if function == "diagonal" else self.axis(arg.shape[0])
        return self.product(arg, side, side).over(side if function == "tr" else None)

    def _total(self, whole: n.Add, row: Side, column: Side) -> Product:
        if not (row and column) or is_diagonal(whole) or self.runs_in(whole):
            return self.planner.total([self.product(term, row, column) for term in whole.terms])
        first, second = replace(row), replace(column)
        terms = tuple(self.product(term, first, second) for term in whole.terms)
        return product(Terms((row, column), terms, (first, second), is_symmetric(whole)))

    def _entrywise(self, template: str, args: tuple[Term, ...], row: Side, column: Side) -> Array:
        return entrywise(template, *(self.array(x) if x.is_scalar else self.array(x, row, column) for x in args))

    def _power(self, base: Term, exponent: Term) -> Product:
        k = constant(exponent)
        if k is not None and k % 2 == 0 and isinstance(base, n.Apply) and base.function == "norm":
            value = self._squared_norm(base.arg)
            value = entrywise("np.float64({})", value) if k != 2 and _may_be_whole(base) else value
            return product(value if k == 2 else entrywise("{} ** {}", value, scalar(literal(k / 2))))
        value, power = self.array(base), self.array(exponent)
        is_whole = value.code.is_plain or _may_be_whole(base)
        if is_whole and k != 2 and (constant(base) is None or power.code.is_plain or _may_be_whole(exponent, True)):
            value = entrywise("np.float64({})", value)
        return product(entrywise("{} ** {}", value, power))

    def _is_needless(self, matrix: Term) -> bool:
        """Whether it is larger than all its parts, and its norm can be had from those without losing digits.

        The terms of a sum may cancel, but one of low rank cannot cancel a diagonal matrix.
        """
        row, column = map(self.axis, matrix.shape)
        if not (row and column):
            return False
        whole = self.product(matrix, row, column)
        sums = [x for x in whole.factors if isinstance(x, Terms)]
        return whole.largest < weight((row, column)) and all(any(term.is_diagonal for term in x.terms) for x in sums)

    def _squared_norm(self, arg: Term) -> Array:
        row, column = map(self.axis, arg.shape)
        if isinstance(arg, Kron):
            return entrywise("{} * {}", self._squared_norm(arg.left), self._squared_norm(arg.right))
        if self._is_needless(arg):
            twice = self.product(arg, row, column) * self.product(arg, row, column)
            # Rounding could take the sum below 0.
            return entrywise("np.abs({})", self.planner.array(twice.over(row, column)))
        value = replace(self.array(arg, row, column), picks=None)
        return self.planner.array(product(value, replace(value)).over(row, column))

    def _reduced(self, function: str, arg: Term) -> Array:
        if function == "np.linalg.norm" and self._is_needless(arg):
            return entrywise("np.sqrt({})", self._squared_norm(arg))
        row, column = map(self.axis, arg.shape)
        if function == "np.sum":
            return self.planner.array(self.product(arg, row, column).over(row, column))
        return reduced(function, self.array(arg, row, column), _axes(row, column))

    def _kron(self, left: Term, right: Term, axes: Axes) -> Array | Kronecker:
        if len(axes) == 1:
            return Array(axes, code("np.kron({}, {})", self.whole(left), self.whole(right)))
        a, b, c, d = map(self.axis, (*left.shape, *right.shape))
        parts = self.product(left, a, b) * self.product(right, c, d)
        return Kronecker(axes, self.whole(left, True), self.whole(right, True), parts, _axes(a, c), _axes(b, d))

    def _entries(self, body: Term, over: list[tuple[n.Index, Side]]) -> Product:
        if not over:
            return self.product(body)
        (index, side), *rest = over
        try:
            return self.along(index, side)._entries(body, rest)
        except _NeedsLoop as error:
            if not side or index not in error.term.free:
                raise
        counter = self._counter(index)
        entry = self.planner.array(self.within(index, scalar(code(counter)))._entries(body, rest))
        # If the entry has this axis too, the table has it twice, and so stands for its diagonal.
        axes = at_most_two((side, *entry.axes))
        block = Block("table", "for {counter} in {over}:", "{name}[{counter}] = {body}", counter)
        table = code(block, code("np.empty({})", shape(axes)), code("range({})", side.length), entry.code)
        return product(Array(axes, table))

    def _counter(self, counter: Counter) -> Variable:
        return Variable(counter.name, (counter, self.depth), is_plain=True, counts_a_loop=True)

    def _guarded(self, whole: n.Sum | Range, row: Side, column: Side) -> Product:
        low, high = _limits(whole)
        if self.runs_in(low + high):
            raise _NeedsLoop(low + high)
        terms, first, last = self._range(whole, row, column), constant(low), self._least(high)
        if (first is not None and last is not None and first <= last) or not _may_fail(whole):
            return terms
        has_terms = code("{} <= {}", self.integer(low).code, self.integer(high).code)
        return _updated(whole, Block("total", "if {over}:", "{name} = {body}"), has_terms, self.planner.array(terms))

    def _range(self, whole: n.Sum | Range, row: Side, column: Side) -> Product:
        counter, body, (low, high) = whole.bound[0], whole.body, _limits(whole)
        if constant(low) == 1 and sizes.is_size(high):
            if (axis := self.axis(sizes.as_dim(high))) is None:
                return self.along(counter, None).product(body, row, column)
            ends, offset = [axis.length], 1
        else:
            ends, offset = [self.integer(low).code, self.integer(high, 1).code], 0
            axis = Axis(code("len({})", code("np.arange({}, {})", *ends)), self.parameters.weight(None))
        slots, least = ", ".join(["{}"] * len(ends)), self._least(low)
        self.names.setdefault(counts := code(f"np.arange({slots})", *ends), counter.name)
        try:
            terms = self.within(counter, Array((axis,), counts), offset, least).product(body, row, column)
            if _is_product(whole):
                return product(reduced("np.prod", self.planner.array(terms), (axis,)))
            return terms.over(axis)
        except (_NeedsLoop, TooManyAxes) as error:
            if isinstance(error, _NeedsLoop) and counter not in error.term.free:
                raise
        if isinstance(body, n.Add) and not body.is_scalar:
            return self.product(n.Add(tuple(replace(whole, body=term) for term in body.terms)), row, column)
        each, update = self._counter(counter), "{name} *= {body}" if _is_product(whole) else "{name} += {body}"
        term = self.within(counter, scalar(code(each)), offset, least).array(body, row, column)
        block = Block("total", "for {counter} in {over}:", update, each)
        return _updated(whole, block, code(f"range({slots})", *ends), term)


def _limits(whole: n.Sum | Range) -> tuple[Term, ...]:
    return (n.as_term(1), n.as_term(whole.index.dim)) if isinstance(whole, n.Sum) else whole.limits


def _is_product(whole: n.Sum | Range) -> bool:
    return isinstance(whole, Range) and whole.kind != "sum"


def _may_fail(whole: n.Sum | Range) -> bool:
    """Whether a part that is worked out once for all terms might not exist. It need not, if there are no terms."""

    def is_partial(x: n.Node) -> bool:
        if isinstance(x, n.Div):
            return not constant(x.denominator) and whole.bound[0] not in x.denominator.free
        if isinstance(x, n.Entry):
            return any(whole.bound[0] not in n.as_term(position).free for position in x.positions)
        is_call = isinstance(x, n.Pow | n.Unit) or (isinstance(x, n.Apply) and x.operator.domain != "all")
        return is_call and whole.bound[0] not in x.free

    return any(map(is_partial, walk(whole.body)))


def _updated(whole: n.Sum | Range, block: Block, over: Code, body: Array) -> Product:
    start = scalar(ONE if _is_product(whole) else ZERO)
    first = start.filled(body.axes) if body.axes else code(f"{start.code.form}.0")
    return product(Array(body.axes, code(block, first, over, body.code)))


def _squeezed(matrix: Code, axes: Axes) -> Array:
    return Array(axes, matrix if len(axes) == 2 else code("{}.ravel()" if axes else "{}[0, 0]", matrix))


def _may_be_whole(term: Term, varies: bool = False) -> bool:
    """Whether NumPy may compute it in 64-bit integers, whose powers overflow in silence."""
    return all(isinstance(x, n.Symbol) and "integer" in x.flags for x in term.free) and (bool(term.free) or not varies)
