"""The functions and relations of the vocabulary."""

from collections.abc import Iterable

from rpsym.terms import nodes
from rpsym.terms.declare import as_dim
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Apply, Compare, Dim, Index, Property, Relation, Symbol, Term, as_term
from rpsym.terms.traversal import walk


def eye(size: Dim) -> Term:
    """The identity matrix."""
    return nodes.Eye(as_dim(size))


def zeros(rows: Dim, columns: Dim = 1) -> Term:
    """The zero matrix or vector."""
    return nodes.Zeros(as_dim(rows), as_dim(columns))


def ones(size: Dim) -> Term:
    """The column of ones."""
    return nodes.Ones(as_dim(size))


def unit(i: Index | int, size: Dim | None = None) -> Term:
    """The i-th basis vector. A literal position needs the size too."""
    if size is not None:
        return nodes.Unit(i, as_dim(size))
    if not isinstance(i, Index):
        raise InputError(f"unit({i}) does not say how long the vector is. Write unit({i}, size), or use an index.")
    return nodes.Unit(i, i.dim)


def diag(x: object) -> Term:
    """The diagonal matrix of a column, or the diagonal of a square matrix as a column."""
    x = as_term(x)
    return Apply("diagonal" if x.is_square and not x.is_scalar else "diag", x)


def entries(x: object, *indices: Index) -> Term:
    """The vector or matrix whose entries are given by a formula."""
    x = as_term(x)
    return nodes.Entries(x, tuple(_bindable(i, x) for i in indices))


def Sum(term: object, i: Index, *more: Index) -> Term:
    """The sum over the range of each index."""
    total = as_term(term)
    for each in (*reversed(more), i):
        total = nodes.Sum(total, _bindable(each, total))
    return total


def _bindable(i: object, body: Term) -> Index:
    if not isinstance(i, Index):
        raise InputError(f'{i} is not an index. Declare one with i = index("i", size); it runs over 1..size.')
    for part in walk(body):
        if isinstance(part, nodes.Minimum) and any(i in constraint.indices for constraint in part.constraints):
            raise InputError(f"a constraint of {part} holds for every {i}, so {i} cannot be bound outside it too.")
    return i


def inv(x: object) -> Term:
    """The inverse."""
    return Apply("inv", as_term(x))


def pinv(x: object) -> Term:
    """The Moore-Penrose inverse."""
    return Apply("pinv", as_term(x))


def tr(x: object) -> Term:
    """The trace."""
    return Apply("tr", as_term(x))


def det(x: object) -> Term:
    """The determinant."""
    return Apply("det", as_term(x))


def rank(x: object) -> Term:
    """The rank."""
    return Apply("rank", as_term(x))


def norm(x: object) -> Term:
    """The Euclidean or Frobenius norm."""
    return Apply("norm", as_term(x))


def sqrt(x: object) -> Term:
    """The nonnegative square root of a scalar."""
    return Apply("sqrt", as_term(x))


def exp(x: object) -> Term:
    """The exponential of a scalar."""
    return Apply("exp", as_term(x))


def log(x: object) -> Term:
    """The natural logarithm of a scalar."""
    return Apply("log", as_term(x))


def eigh(x: object) -> tuple[Term, Term]:
    """Any eigenvalues `lam` and orthogonal `V` with x = V @ diag(lam) @ V.T, in no promised order."""
    return Apply("eigenvalues", as_term(x)), Apply("eigenvectors", as_term(x))


def E(x: object, *over: Symbol) -> Term:
    """The expectation over the random symbols named, or over all."""
    x = as_term(x)
    return nodes.Expect(x, _integrated(x, over), bool(over))


def Var(x: object, *over: Symbol) -> Term:
    """The variance of a scalar, or the covariance of a column."""
    x = as_term(x)
    return nodes.Variance(x, _integrated(x, over), bool(over))


def _integrated(body: Term, over: tuple[Symbol, ...]) -> tuple[Symbol, ...]:
    for each in over:
        if not (isinstance(each, Symbol) and each.law):
            raise InputError(f"{each} is not a random symbol, so it cannot be integrated out. Declare it with a law.")
    return tuple(dict.fromkeys(over)) or body.randoms


def grad(f: object, x: Symbol) -> Term:
    """The gradient of a scalar, in the shape of x."""
    return nodes.Grad(as_term(f), x, as_term(x))


def Min(f: object, x: Symbol, subject_to: Iterable[Relation] | Relation = ()) -> Term:
    """The least value of f as x varies, which must be attained."""
    return _minimum(as_term(f), x, subject_to, arg=False)


def argmin(f: object, x: Symbol, subject_to: Iterable[Relation] | Relation = ()) -> Term:
    """The one point at which f is least."""
    return _minimum(as_term(f), x, subject_to, arg=True)


def _minimum(f: Term, x: Symbol, subject_to: Iterable[Relation] | Relation, arg: bool) -> Term:
    minimum = nodes.Minimum(f, x, as_relations(subject_to), arg)
    if x not in f.free:
        raise InputError(f"{f} does not depend on {x}. Min(f, x) minimises f over x; it is not the lesser of two.")
    return minimum


def Eq(a: object, b: object) -> Relation:
    """a = b, for scalars, vectors or matrices."""
    return compare("=", a, b)


def Ne(a: object, b: object) -> Relation:
    """a differs from b, in at least one entry."""
    return compare("!=", a, b)


def Loewner(a: object, b: object) -> Relation:
    """b - a is symmetric and positive semidefinite."""
    return compare("loewner", a, b)


def compare(op: str, a: object, b: object) -> Relation:
    """A comparison, in which a literal 0 takes the shape of the other side."""
    shape = next((side.shape for side in (a, b) if isinstance(side, Term)), nodes.SCALAR)
    return Compare(op, as_term(a, shape), as_term(b, shape))


def psd(a: object) -> Relation:
    """a is symmetric and positive semidefinite."""
    return Property("psd", as_term(a))


def pd(a: object) -> Relation:
    """a is symmetric and positive definite."""
    return Property("pd", as_term(a))


def invertible(a: object) -> Relation:
    """a has an inverse."""
    return Property("invertible", as_term(a))


def integrable(x: object, *over: Symbol) -> Relation:
    """x is absolutely integrable over the random symbols named, or over all."""
    return Property("exists", E(x, *over))


def exists(x: object) -> Relation:
    """x is well defined: a minimum is attained, an argmin is unique, a gradient or a power exists."""
    return Property("exists", as_term(x))


def as_relations(given: object) -> tuple[Relation, ...]:
    """One relation or several, refusing the bools that == and != give."""
    if isinstance(given, Relation):
        return (given,)
    if isinstance(given, Iterable) and not isinstance(given, str):
        return tuple(relation for each in given for relation in as_relations(each))
    if isinstance(given, bool):
        raise InputError(
            f"Python has already turned this relation into {given}. "
            "Write Eq(a, b) for a == b and Ne(a, b) for a != b, with rpsym terms on at least one side."
        )
    raise InputError(f"{given} is not a relation. Write one such as Eq(a, b) or a <= b.")
