"""Products over named axes, and the order in which to multiply them.

A matrix product, a trace, a diagonal matrix and a sum over an index are all one thing: some factors, and some axes that
are summed. `tr(A @ B)` is A(i, j) B(j, i), and `diag(v) @ x` is v(i) Same(i, j) x(j). Two factors are joined at a time,
always those with the smallest result. An inverse, a sum of matrices and a Kronecker product are `Implicit`: they act on
a neighbour, and are written out only if they cannot.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations
from string import ascii_letters

from rpsym.code.arrays import (
    Array,
    Axes,
    Axis,
    Factor,
    at_most_two,
    axes_of,
    entrywise,
    multiplied,
    reduced,
    scalar,
    shape,
    transposed,
)
from rpsym.code.expressions import ONE, ZERO, Code, Shift, code, listed

_LETTERS = "ijkl" + "".join(letter for letter in ascii_letters if letter not in "ijkl")
# Whether a product has yet to be computed, the size of its result, and its number of multiplications.
Cost = tuple[bool, float, float]


class Same(Factor):
    """The identity matrix."""


@dataclass(frozen=True)
class Product:
    factors: tuple[Factor, ...] = ()
    summed: Axes = ()
    is_negative: bool = False

    def __mul__(self, other: Product) -> Product:
        return Product(self.factors + other.factors, self.summed + other.summed, self.is_negative != other.is_negative)

    def __neg__(self) -> Product:
        return replace(self, is_negative=not self.is_negative)

    def over(self, *axes: Axis | None) -> Product:
        return replace(self, summed=(*self.summed, *filter(None, axes)))

    def renamed(self, names: Mapping[Axis, Axis]) -> Product:
        return replace(self, factors=tuple(factor.renamed(names) for factor in self.factors))

    @property
    def is_diagonal(self) -> bool:
        return {type(x) for x in self.factors if len(x.axes) == 2} == {Same} and not self.summed

    @property
    def largest(self) -> float:
        """The weight of the largest array in it."""
        inside = (x.largest if isinstance(x, Implicit) else weight(x.axes) for x in self.factors if type(x) is not Same)
        return max(inside, default=1)


def product(*factors: Factor) -> Product:
    return Product(factors)


def weight(axes: Iterable[Axis]) -> float:
    return math.prod(axis.weight for axis in axes)


@dataclass(frozen=True, eq=False)
class Implicit(Factor):
    """A matrix that is better not written out."""

    @property
    def largest(self) -> float:
        return weight(self.axes)

    def dense(self, planner: Planner) -> Array:
        raise NotImplementedError

    def acts_on(self, other: Factor, summed: Axes) -> bool:
        return isinstance(other, Array) and len(summed) > 0

    def times(self, other: Factor, summed: Axes, planner: Planner) -> Array:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Inverse(Implicit):
    matrix: Code
    is_symmetric: bool
    is_pseudo: bool

    def dense(self, planner: Planner) -> Array:
        if self.is_pseudo:
            return Array(self.axes, code("scipy.linalg.pinv({})", self.matrix), self.is_symmetric)
        return Array(self.axes, code("np.linalg.solve({0}, np.eye(len({0})))", self.matrix), self.is_symmetric)

    def times(self, other: Factor, summed: Axes, planner: Planner) -> Array:
        assert isinstance(other, Array)
        row, column = self.axes
        kept, gone = (row, column) if column in summed else (column, row)
        matrix = self.matrix if gone is column or self.is_symmetric else transposed(self.matrix)
        rest = tuple(axis for axis in other.axes if axis is not gone)
        template = "np.linalg.lstsq({}, {}, rcond=None)[0]" if self.is_pseudo else "np.linalg.solve({}, {})"
        return Array((kept, *rest), code(template, matrix, other.plain.along((gone, *rest))))


@dataclass(frozen=True, eq=False)
class Terms(Implicit):
    """A sum of matrices, whose own names for its axes are `inner`."""

    terms: tuple[Product, ...]
    inner: Axes
    is_symmetric: bool

    @property
    def largest(self) -> float:
        return max(term.largest for term in self.terms)

    def dense(self, planner: Planner) -> Array:
        return Array(self.axes, planner.array(planner.total(self.terms)).filled(self.inner), self.is_symmetric)

    def acts_on(self, other: Factor, summed: Axes) -> bool:
        left = [axis for axis in axes_of((self, other)) if axis not in summed]
        is_needless = max(self.largest, weight(left)) < weight(self.axes)
        return len(summed) > 0 and (is_needless or len(other.axes) == 1)

    def times(self, other: Factor, summed: Axes, planner: Planner) -> Array:
        return self.distributed([other], summed, planner)

    def distributed(self, others: list[Factor], summed: Axes, planner: Planner) -> Array:
        terms = self._own()
        for other in others:
            terms = [a * b for a in terms for b in (other._own() if isinstance(other, Terms) else [product(other)])]
        value = planner.array(planner.total([term.over(*summed) for term in terms]))
        axes = tuple(axis for axis in axes_of((value, self, *others)) if axis not in summed)
        return Array(axes, value.filled(axes))

    def _own(self) -> list[Product]:
        return [term.renamed(dict(zip(self.inner, self.axes, strict=True))) for term in self.terms]


@dataclass(frozen=True, eq=False)
class Kronecker(Implicit):
    """`parts` is the product of the two matrices, each of which has one of the `rows` and one of the `columns`."""

    left: Code
    right: Code
    parts: Product
    rows: Axes
    columns: Axes

    @property
    def largest(self) -> float:
        return self.parts.largest

    def dense(self, planner: Planner) -> Array:
        return Array(self.axes, code("np.kron({}, {})", self.left, self.right))

    def times(self, other: Factor, summed: Axes, planner: Planner) -> Array:
        assert isinstance(other, Array)
        row, column = self.axes
        kept, gone = (row, column) if column in summed else (column, row)
        rest = tuple(axis for axis in other.axes if axis is not gone)
        x = other.plain.along((gone, *rest))
        if rest:
            a, b = (each if gone is column else transposed(each) for each in (self.left, self.right))
            return Array((kept, *rest), code("kron_times({}, {}, {})", a, b, x))
        outer, inner = (self.rows, self.columns) if gone is column else (self.columns, self.rows)
        folded = code("{}.reshape({})", x, shape(inner)) if inner[1:] else x
        value = planner.array((self.parts * product(Array(inner, folded))).over(*inner)).filled(outer)
        return Array((kept,), code("{}.ravel()", value) if outer[1:] else value)


class Planner:
    """`known` are the expressions that the function computes in any case, and so cost nothing."""

    def __init__(self, known: frozenset[Code]) -> None:
        self.known = known

    def array(self, whole: Product) -> Array:
        """Its value. An axis along which it is constant may be missing."""
        whole = self._worked_out(whole)
        arrays = [x for x in whole.factors if isinstance(x, Array)]
        at_most_two(axes_of(whole.factors))
        value = _gathered(arrays, whole.is_negative)
        if (same := _same(whole)) is None:
            return value
        if value.axes:
            return Array(same.axes, code("np.diag({})", value.code), is_symmetric=True)
        identity = Array(same.axes, code("np.eye({})", same.axes[0].length), is_symmetric=True)
        return _gathered([*arrays, identity], whole.is_negative)

    def total(self, terms: Iterable[Product]) -> Product:
        """Their sum. What lies on the diagonal is added there, and not as a matrix."""
        done = [self._worked_out(term) for term in terms]
        axes = at_most_two(axes_of(x for term in done for x in term.factors))
        diagonal = [
            replace(term, factors=tuple(x for x in term.factors if x is not same)).renamed({axes[1]: axes[0]})
            for term in done
            if (same := _same(term))
        ]
        rest = self._added([term for term in done if not _same(term)])
        if not diagonal:
            return product(rest)
        if rest.code is ZERO:
            return product(Same(axes), self._added(diagonal))
        axes = rest.axes if len(rest.axes) == 2 else axes
        return product(Array(axes, code(Shift(), rest.filled(axes), self._added(diagonal).code), rest.is_symmetric))

    def _added(self, terms: list[Product]) -> Array:
        total = scalar(ZERO)
        for term in terms:
            if total.code is ZERO:
                total = self.array(term)
            elif (value := self.array(replace(term, is_negative=False))).code is not ZERO:
                total = entrywise("{} - {}" if term.is_negative else "{} + {}", total, value)
        return total

    def _worked_out(self, whole: Product) -> Product:
        """The same with no sum left in it and nothing implicit."""
        whole = _picked(_unified(whole))
        factors, summed, made = list(whole.factors), whole.summed, set[Code]()
        factors += [scalar(axis.length) for axis in summed if axis not in axes_of(factors)]
        while True:
            factors = [x.dense(self) if isinstance(x, Inverse) and x.dense(self).code in made else x for x in factors]
            factors = [each for x in factors for each in self._alone(x, _private([x], factors, summed))]
            summed = tuple(axis for axis in summed if axis in axes_of(factors))
            implicit = [x for x in factors if isinstance(x, Implicit)]
            if not summed and not implicit:
                return Product(tuple(factors), (), whole.is_negative)
            if chain := _chain(factors, summed):
                old, new = chain
            elif pair := min(self._pairs(factors, summed, made), key=lambda pair: pair[0], default=None):
                old = pair[1]
                new = self._joined(old[0], old[1], _private(old, factors, summed))
            elif implicit:
                first = min(implicit, key=lambda x: (isinstance(x, Inverse), weight(x.axes)))
                old, new = [first], first.dense(self)
            else:
                old = [x for x in factors if not set(x.axes).isdisjoint(summed)]
                new = _einsum([x for x in old if isinstance(x, Array)], summed)
            made.add(new.code)
            factors = [new if x is old[0] else x for x in factors if x not in old[1:]]

    def _alone(self, x: Factor, private: Axes) -> Iterator[Factor]:
        """A factor with its diagonal taken, and summed along the axes that no other has."""
        is_diagonal = len(set(x.axes)) < len(x.axes)
        if isinstance(x, Terms) and x.dense(self).code in self.known:
            x = x.dense(self)
        elif isinstance(x, Terms) and (is_diagonal or private):
            yield x.distributed([], private, self)
            return
        elif isinstance(x, Implicit) and is_diagonal:
            x = x.dense(self)
        if not isinstance(x, Array):
            yield from (x, *(Array((axis,), scalar(ONE).filled((axis,))) for axis in private))
        elif len(set(x.axes)) == len(x.axes):
            yield reduced("np.sum", x.plain, private) if private else x
        elif private and not x.divides:
            yield scalar(code("np.trace({})", x.code))
        else:
            yield from self._alone(Array(x.axes[:1], code("np.diag({})", x.code), divides=x.divides), private)

    def _pairs(self, factors: list[Factor], summed: Axes, made: set[Code]) -> Iterator[tuple[Cost, list[Factor]]]:
        """Those that can be joined, each with its cost."""
        for a, b in combinations([x for x in factors if x.axes and type(x) is not Same], 2):
            gone, axes = _private([a, b], factors, summed), axes_of([a, b])
            left = [axis for axis in axes if axis not in gone]
            if set(a.axes).isdisjoint(b.axes) or len(left) > 2:
                continue
            actor = _actor(a, b, gone)
            if actor or (isinstance(a, Array) and isinstance(b, Array)):
                value = self._joined(a, b, gone).code if gone and not isinstance(actor, Terms) else None
                is_new = value not in self.known and value not in made
                yield (is_new, weight(left), weight(axes)), [a, b]

    def _joined(self, a: Factor, b: Factor, gone: Axes) -> Array:
        if actor := _actor(a, b, gone):
            return actor.times(b if actor is a else a, gone, self)
        assert isinstance(a, Array) and isinstance(b, Array)
        if not gone:
            return multiplied(a, b)
        if set(a.axes) == set(b.axes) and (a.divides or b.divides or (len(gone) == 2 and _is_twice(a, b))):
            return reduced("np.sum", multiplied(a, b).plain, gone)
        if len(set(a.axes) & set(b.axes)) == 2:
            return _einsum([a, b], gone)
        return _matmul(a.plain, b.plain, gone[0])


def _is_twice(a: Array, b: Array) -> bool:
    return a.code is b.along(a.axes)


def _same(whole: Product) -> Same | None:
    return next((x for x in whole.factors if isinstance(x, Same)), None)


def _private(some: list[Factor], factors: list[Factor], summed: Axes) -> Axes:
    """The summed axes that these factors have, and no other."""
    others = {axis for x in factors if x not in some for axis in x.axes}
    return tuple(axis for axis in axes_of(some) if axis in summed and axis not in others)


def _actor(a: Factor, b: Factor, gone: Axes) -> Implicit | None:
    return next((x for x, other in ((a, b), (b, a)) if isinstance(x, Implicit) and x.acts_on(other, gone)), None)


def _unified(whole: Product) -> Product:
    """Without its identity matrices. One between two axes that are kept stays, and the rest is on its diagonal."""
    kept: list[Factor] = []
    while same := _same(whole):
        stays, goes = sorted(same.axes, key=lambda axis: axis in whole.summed)
        whole = replace(whole, factors=tuple(x for x in whole.factors if x is not same))
        if stays is not goes:
            kept += [same] * (goes not in whole.summed)
            whole = replace(whole, summed=tuple(x for x in whole.summed if x is not goes)).renamed({goes: stays})
    return whole * product(*kept)


def _picked(whole: Product) -> Product:
    """With an index in the place of each basis vector that meets arrays only."""
    for unit in whole.factors:
        if isinstance(unit, Array) and unit.picks and (axis := unit.axes[0]) in whole.summed:
            rest = [x for x in whole.factors if x is not unit]
            if all(isinstance(x, Array) for x in rest if axis in x.axes):
                factors = (x.at(axis, unit.picks) if isinstance(x, Array) and axis in x.axes else x for x in rest)
                summed = tuple(each for each in whole.summed if each is not axis)
                return _picked(Product(tuple(factors), summed, whole.is_negative))
    return whole


def _gathered(arrays: list[Array], is_negative: bool) -> Array:
    """The product of factors with nothing summed, in the order written."""
    arrays = [x for x in arrays if x.code is not ONE]
    first = next((x for x in arrays if not x.divides), scalar(ONE))
    start = entrywise("-{}", first) if is_negative else first
    return reduce(multiplied, [x for x in arrays if x is not first], start)


def _matmul(a: Array, b: Array, gone: Axis) -> Array:
    def oddity(left: Array, right: Array) -> tuple[bool, int, bool]:
        """A paper would put a matrix before a vector, transpose little, and write x' S^-1 x with the solve last."""
        turned = (x.axes[end] is not gone and not x.is_symmetric for x, end in ((left, -1), (right, 0)))
        return len(left.axes) < len(right.axes), sum(turned), "solve" in str(left.code.form)

    a, b = min((a, b), (b, a), key=lambda pair: oddity(*pair))
    rows, columns = (tuple(axis for axis in x.axes if axis is not gone) for x in (a, b))
    left, right = a.along((*rows, gone)), b.along((gone, *columns))
    is_gram = len(rows + columns) == 2 and left is transposed(right)
    return Array(rows + columns, code("{} @ {}", left, right), is_gram)


def _einsum(arrays: list[Array], summed: Axes) -> Array:
    letters = dict(zip(axes_of(arrays), _LETTERS, strict=False))
    left = at_most_two(tuple(axis for axis in letters if axis not in summed))
    *inputs, output = ("".join(map(letters.__getitem__, axes)) for axes in (*(x.axes for x in arrays), left))
    slots = ", {}" * len(arrays) + ", optimize=True" * (len(arrays) > 2)
    return Array(left, code(f'np.einsum("{",".join(inputs)}->{output}"{slots})', *(x.plain.code for x in arrays)))


def _chain(factors: list[Factor], summed: Axes) -> tuple[list[Factor], Array] | None:
    """Three or more different matrices in a row, of several sizes. NumPy orders these when it knows the sizes."""
    row = [x for x in factors if x.axes]
    arrays = [x for x in row if isinstance(x, Array) and len(x.axes) == 2 and not x.divides]
    ends = [axis for axis in axes_of(row) if axis not in summed]
    if len({x.code for x in arrays}) < max(3, len(row)) or len(ends) != 2 or len({x.size for x in axes_of(row)}) == 1:
        return None
    axis, matrices = ends[0], []
    while len(found := [x for x in arrays if axis in x.axes]) == 1:
        arrays.remove(found[0])
        following = next(each for each in found[0].axes if each is not axis)
        matrices.append(found[0].along((axis, following)))
        axis = following
    if arrays or axis is not ends[1]:
        return None
    return row, Array(tuple(ends), code("np.linalg.multi_dot({})", listed(matrices)))
