"""The functions and relations of the vocabulary."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

from rpsym.terms import habits, nodes, ranges
from rpsym.terms.errors import InputError
from rpsym.terms.functions import Value
from rpsym.terms.nodes import Apply, Compare, Dim, Index, Position, Property, Relation, Symbol, Term, as_term, shared
from rpsym.terms.notation import Notation
from rpsym.terms.probability import Conditional, Covariance, Independent
from rpsym.terms.ranges import Range, counter
from rpsym.terms.sizes import as_dim
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import walk

oo = math.inf
Over: TypeAlias = Index | Symbol | Sequence[Any]


def number(x: object) -> Term:
    """A number as a formula, so that Python does not compute with it in floating point: number(2) ** (1 / 3)."""
    return as_term(x)


def eye(size: Dim) -> Term:
    """The identity matrix."""
    return shared(nodes.Eye, as_dim(size))


def zeros(rows: Dim, columns: Dim = 1) -> Term:
    """The zero matrix or vector."""
    return nodes.Zeros(as_dim(rows), as_dim(columns))


def ones(size: Dim, columns: Dim = 1) -> Term:
    """The column of ones, or the matrix."""
    column = nodes.Ones(as_dim(size))
    return column if as_dim(columns) == 1 else column @ ones(columns).T


def unit(i: Position, size: Dim | None = None) -> Term:
    """The i-th basis vector. A position that is no index needs the size too."""
    if size is not None:
        return nodes.Unit(nodes.as_position(i), as_dim(size))
    if (own := _size_of(i)) is None:
        raise InputError(f"unit({i}) does not say how long the vector is. Write unit({i}, size), or use an index.")
    return nodes.Unit(i, own)


def _size_of(i: object) -> Dim | None:
    """How far an index runs, whether it is uniform or not."""
    if isinstance(i, Symbol) and i.law and i.is_uniform:
        return as_dim(i.law.var)
    return i.dim if isinstance(i, Index) else None


def diag(x: object) -> Term:
    """The diagonal matrix of a column, or the diagonal of a square matrix as a column."""
    x = as_term(x)
    return Apply("diagonal" if x.is_square and not x.is_scalar else "diag", x)


def entries(x: object, *indices: Index | Symbol) -> Term:
    """The vector or matrix whose entries are given by a formula."""
    body, bound = as_term(x), []
    for each in indices:
        body, i = _bindable(each, body)
        bound.append(i)
    return nodes.Entries(body, tuple(bound))


def Sum(term: object, i: Over | None = None, *more: Over) -> Term:
    """The sum over the whole of each index, or as t runs from a to b in (t, a, b)."""
    total = as_term(term)
    if i is None:
        example = f"Write Sum({total}, {total.indices[0]})." if total.indices else habits.remedy("sum", total)
        raise InputError(f"Sum needs the index to sum over. {example}")
    for each in (*reversed(more), i):
        total = (
            _over_range("sum", total, each) if isinstance(each, tuple | list) else nodes.Sum(*_bindable(each, total))
        )
    return total


def Prod(term: object, i: Over, *more: Over) -> Term:
    """The product of scalars over the whole of each index, or as t runs from a to b in (t, a, b)."""
    total = as_term(term)
    for each in (*reversed(more), i):
        if not isinstance(each, tuple | list):
            total, index = _bindable(each, total)
            each = index, 1, index.dim
        total = _over_range("product", total, each)
    return total


def _over_range(kind: str, body: Term, limits: Sequence[Any]) -> Term:
    if len(limits) != 3:
        raise InputError(f"a range is written (t, first, last), not {limits}.")
    t, low, high = limits
    if _size_of(t) is not None:
        body, t = _bindable(t, body)
    elif not (isinstance(t, Symbol) and "integer" in t.flags):
        raise InputError(f'{t} cannot run over a range. Declare it with {t} = naturals("{t}").')
    else:
        nodes.check_bindable("a sum or a product", t, (body,))
    endless = not isinstance(high, nodes.Node) and high == oo
    return Range(kind, substitute(body, {t: counter(t)}), counter(t), as_term(low), None if endless else as_term(high))


def _bindable(i: object, body: Term) -> tuple[Term, Index]:
    if isinstance(i, Symbol) and (size := _size_of(i)) is not None:
        plain = Index(i.name, size, i.latex, i.identity)
        return _bindable(plain, substitute(body, {i: as_term(plain)}))
    if isinstance(i, Symbol) and "integer" in i.flags:
        raise InputError(f"{i} has no range of its own. Give one, as in ({i}, 0, T), or declare it with index().")
    if not isinstance(i, Index):
        raise InputError(f'{i} is not an index. Declare one with i = index("i", size); it runs over 1..size.')
    for part in walk(body):
        if isinstance(part, nodes.Minimum) and any(i in constraint.indices for constraint in part.constraints):
            raise InputError(f"a constraint of {part} holds for every {i}, so {i} cannot be bound outside it too.")
    return body, i


def inv(x: object) -> Term:
    """The inverse."""
    return shared(Apply, "inv", as_term(x))


def pinv(x: object) -> Term:
    """The Moore-Penrose inverse."""
    return shared(Apply, "pinv", as_term(x))


def tr(x: object) -> Term:
    """The trace."""
    return shared(Apply, "tr", as_term(x))


def det(x: object) -> Term:
    """The determinant."""
    return shared(Apply, "det", as_term(x))


def rank(x: object) -> Term:
    """The rank."""
    return shared(Apply, "rank", as_term(x))


def norm(x: object, order: object = None, *, ord: object = None) -> Term:
    """The Euclidean or Frobenius norm, or as in NumPy the one of order 2, "nuc", 1 or oo."""
    x, order = as_term(x), ord if order is None else order
    if isinstance(order, nodes.Node) or order not in (None, "fro", 2, "nuc", 1, oo):
        raise InputError(f'norm has no order {order!r}. Choose from 1, 2, oo, "fro" and "nuc", or write out the sum.')
    if order in (1, oo):
        if x.shape[0] == 1 and not x.is_scalar:
            raise InputError(f"{x} is a row, whose norms as a matrix and as a vector differ. Transpose it.")
        return Notation("l1" if order == 1 else "sup", (x,))
    return Apply("norm" if order in (None, "fro") or 1 in x.shape else "spectral" if order == 2 else "nuclear", x)


def sqrt(x: object) -> Term:
    """The nonnegative square root of a scalar."""
    return shared(Apply, "sqrt", as_term(x))


def exp(x: object) -> Term:
    """The exponential of a scalar."""
    return shared(Apply, "exp", as_term(x))


def log(x: object) -> Term:
    """The natural logarithm of a scalar."""
    return shared(Apply, "log", as_term(x))


def eigh(x: object) -> tuple[Term, Term]:
    """Any eigenvalues `lam` and orthogonal `V` with x = V @ diag(lam) @ V.T, in no promised order."""
    return Apply("eigenvalues", as_term(x)), Apply("eigenvectors", as_term(x))


def E(x: object, *over: Symbol, given: object = ()) -> Term:
    """The expectation over the random symbols named, or over all, or given a term or a list of terms."""
    x, known = as_term(x), _given(given, over)
    return Conditional(x, known) if known else nodes.Expect(x, *_integrated(x, over))


def Var(x: object, *over: Symbol, given: object = ()) -> Term:
    """The variance of a scalar, or the covariance of a column."""
    x, known = as_term(x), _given(given, over)
    return Covariance(x, x, known) if known else nodes.Variance(x, *_integrated(x, over))


def Cov(x: object, y: object, *, given: object = ()) -> Term:
    """E (x - E x)(y - E y)', for scalars or columns."""
    return Covariance(as_term(x), as_term(y), _given(given, ()))


def _terms(given: object) -> tuple[Term, ...]:
    return tuple(dict.fromkeys(map(as_term, given if isinstance(given, list | tuple) else [given])))


def _given(given: object, over: tuple[Symbol, ...]) -> tuple[Term, ...]:
    if (known := _terms(given)) and over:
        raise InputError("name either the symbols to integrate out or what is given, not both.")
    return known


def _integrated(body: Term, over: tuple[Any, ...]) -> tuple[tuple[Symbol, ...], bool]:
    """The symbols, and whether they were named. An empty list names none, so that none is integrated out."""
    if len(over) == 1 and isinstance(listed := over[0], list):
        return _integrated(body, tuple(listed)) if listed else ((), False)
    for each in over:
        if isinstance(each, Value) and each.randoms:
            raise InputError(f"{each} may depend on others, so it cannot be integrated out alone. Use given= instead.")
        if not (isinstance(each, Symbol) and each.law):
            raise InputError(f"{each} is not a random symbol, so it cannot be integrated out. Declare it with a law.")
    return tuple(dict.fromkeys(over)) or body.randoms, bool(over)


def grad(f: object, x: Symbol, *, at: object = None) -> Term:
    """The gradient of a scalar, in the shape of x, and perhaps at another point."""
    variable = as_term(x)
    point = variable if at is None else as_term(at, variable.shape)
    if point.shape != variable.shape:
        raise InputError(f"at= gives a value of {nodes.described(variable)}, and {nodes.described(point)} is none.")
    return nodes.Grad(as_term(f), x, point)


def Min(f: object, x: Symbol, subject_to: Iterable[Relation] | Relation = ()) -> Term:
    """The least value of f as x varies, which must be attained."""
    return _minimum(as_term(f), x, subject_to, arg=False)


def argmin(f: object, x: Symbol, subject_to: Iterable[Relation] | Relation = ()) -> Term:
    """The one point at which f is least."""
    return _minimum(as_term(f), x, subject_to, arg=True)


def _minimum(f: Term, x: Symbol, subject_to: Iterable[Relation] | Relation, arg: bool) -> Term:
    minimum = nodes.Minimum(f, x, as_relations(subject_to), arg)
    if x not in f.free:
        raise InputError(
            f"{f} does not depend on {x}. Min(f, x) minimises f over x; for the lesser of two, use minimum()."
        )
    return minimum


def Eq(a: object, b: object) -> Compare:
    """a = b, for scalars, vectors or matrices."""
    return compare("=", a, b)


def Ne(a: object, b: object) -> Compare:
    """a differs from b, in at least one entry."""
    return compare("!=", a, b)


def Loewner(a: object, b: object) -> Compare:
    """b - a is symmetric and positive semidefinite."""
    return compare("loewner", a, b)


def compare(op: str, a: object, b: object) -> Compare:
    """A comparison, in which a literal 0 takes the shape of the other side."""
    shape = next((side.shape for side in (a, b) if isinstance(side, Term)), nodes.SCALAR)
    return shared(Compare, op, as_term(a, shape), as_term(b, shape))


def psd(a: object) -> Relation:
    """a is symmetric and positive semidefinite."""
    return shared(Property, "psd", as_term(a))


def pd(a: object) -> Relation:
    """a is symmetric and positive definite."""
    return shared(Property, "pd", as_term(a))


def invertible(a: object) -> Relation:
    """a has an inverse."""
    return shared(Property, "invertible", as_term(a))


def integrable(x: object, *over: Symbol) -> Relation:
    """x is absolutely integrable over the random symbols named, or over all."""
    return Property("exists", E(x, *over))


def exists(x: object) -> Relation:
    """x is well defined: a minimum is attained, an argmin is unique, a gradient or a power exists."""
    return shared(Property, "exists", as_term(x))


def ForAll(x: object, statement: Relation) -> Relation:
    """The statement holds at every value of a symbol, or of each in a list."""
    relations, variables = as_relations(statement), tuple(x) if isinstance(x, list | tuple) else (x,)
    if len(relations) != 1:
        raise InputError(f"ForAll takes one statement, not {len(relations)}. Write one ForAll for each.")
    for each in variables:
        if not isinstance(each, Symbol | Index):
            raise InputError(
                f"ForAll cannot vary {each}. Use a symbol from naturals(), scalars(), vector() or matrix()."
            )
    # A free index means "for every" already.
    symbols, inner = tuple(each for each in variables if isinstance(each, Symbol) and not each.is_uniform), relations[0]
    if isinstance(inner, ranges.ForAll):
        symbols, inner = (*(each for each in symbols if each not in inner.variables), *inner.variables), inner.statement
    return ranges.ForAll(symbols, inner) if symbols or not variables else inner


def independent(x: object, y: object) -> Relation:
    """Two random terms, or two lists of them, are independent."""
    return Independent(_terms(x), _terms(y))


def as_relations(given: object) -> tuple[Relation, ...]:
    """One relation or several, refusing the bools that == and != give."""
    if isinstance(given, Relation):
        return (given,)
    if isinstance(given, Iterable) and not isinstance(given, str | nodes.Node):
        return tuple(relation for each in given for relation in as_relations(each))
    if isinstance(given, bool):
        raise InputError(
            f"Python has already turned this relation into {given}. "
            "Write Eq(a, b) for a == b and Ne(a, b) for a != b, with rpsym terms on at least one side."
        )
    raise InputError(f"{given} is not a relation. Write one such as Eq(a, b) or a <= b.")
