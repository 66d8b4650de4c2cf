"""The vocabulary of matrix analysis and of normal densities."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rpsym.terms import nodes as n
from rpsym.terms.build import as_relations, grad
from rpsym.terms.errors import InputError
from rpsym.terms.layouts import Kron
from rpsym.terms.nodes import Apply, Relation, Symbol, Term, as_term, described
from rpsym.terms.notation import Notation, check_normal
from rpsym.terms.numbers import exact
from rpsym.terms.traversal import spare_index

pi: Term = n.Pi()


def eigvals(x: object) -> Term:
    """The eigenvalues of a symmetric matrix as a column, largest first."""
    return Apply("spectrum", as_term(x))


def eigvecs(x: object) -> Term:
    """Any orthogonal V with x = V @ diag(eigvals(x)) @ V.T."""
    return Apply("eigenbasis", as_term(x))


def eigmax(x: object) -> Term:
    """The largest eigenvalue of a symmetric matrix."""
    return Apply("eigmax", as_term(x))


def eigmin(x: object) -> Term:
    """The least eigenvalue of a symmetric matrix."""
    return Apply("eigmin", as_term(x))


def _of_matrix(function: str, of_scalar: str, x: object) -> Term:
    x = as_term(x)
    return Apply(of_scalar if x.is_scalar else function, x)


def sqrtm(x: object) -> Term:
    """The semidefinite root of a semidefinite matrix."""
    return _of_matrix("sqrtm", "sqrt", x)


def logm(x: object) -> Term:
    """The logarithm of a definite matrix."""
    return _of_matrix("logm", "log", x)


def expm(x: object) -> Term:
    """The exponential of a symmetric matrix."""
    return _of_matrix("expm", "exp", x)


def logdet(x: object) -> Term:
    """The logarithm of the determinant of a definite matrix."""
    return _of_matrix("logdet", "log", x)


def amax(x: object) -> Term:
    """The largest entry of a column."""
    return Apply("largest", as_term(x))


def block(rows: Sequence[object]) -> Term:
    """A matrix from a list of rows of blocks. A literal 0 takes the shape that its row and column give it."""
    listed = isinstance(rows, list | tuple) and [isinstance(row, list | tuple) for row in rows]
    if not listed or len(set(listed)) > 1 or any(row in ([], ()) for row in rows if isinstance(row, list | tuple)):
        raise InputError("block takes a list of rows, each a list of blocks, as in block([[A, B], [C, D]]).")
    grid: list[Sequence[object]] = [row for row in rows if isinstance(row, list | tuple)] or [rows]
    shaped = [[None if exact(part) == 0 else as_term(part) for part in row] for row in grid]
    columns = [{row[k].shape[1] for row in shaped if k < len(row) and row[k] is not None} for k in range(len(grid[0]))]  # type: ignore[union-attr]
    if len(set(map(len, grid))) > 1 or (any(len(found) > 1 for found in columns) and len(columns) > 1):
        return block([[block([row])] for row in grid])  # The rows are cut in different places.
    parts = []
    for row in shaped:
        height = next((part.shape[0] for part in row if part is not None), 1)
        for part, widths in zip(row, columns, strict=True):
            parts.append(as_term(0, (height, next(iter(widths), 1))) if part is None else part)
    return Notation("block", tuple(parts), len(columns))


def kron(a: object, b: object) -> Term:
    """The Kronecker product."""
    return Kron(as_term(a), as_term(b))


def _abbreviated(kind: str, *arguments: object) -> Term:
    return Notation(kind, tuple(map(as_term, arguments)))


def vec(a: object) -> Term:
    """The columns, one below the other."""
    return _abbreviated("vec", a)


def hadamard(a: object, b: object) -> Term:
    """The product entry by entry."""
    return _abbreviated("hadamard", a, b)


def jacobian(y: object, x: Symbol, *, at: object = None) -> Term:
    """The matrix whose entry (i, j) is the derivative of y[i] in x[j]."""
    y = as_term(y)
    for part in (y, as_term(x)):
        if part.shape[1] != 1:
            raise InputError(f"a Jacobian is of a column in a column, and {described(part)} is none. Use grad().")
    point = as_term(x if at is None else at, as_term(x).shape)
    i = spare_index(y.shape[0], y, point)
    j = spare_index(as_term(x).shape[0], y, point, i)
    return _abbreviated("jacobian", n.Entries(grad(y[i], x, at=point)[j], (i, j)))


def hessian(f: object, x: Symbol, *, at: object = None) -> Term:
    """The matrix of the second derivatives of a scalar."""
    return jacobian(grad(f, x), x, at=at)


def maximum(a: object, b: object) -> Term:
    """The greater of two scalars."""
    return _abbreviated("maximum", a, b)


def minimum(a: object, b: object) -> Term:
    """The lesser of two scalars."""
    return _abbreviated("minimum", a, b)


def Max(f: object, x: Symbol, subject_to: Iterable[Relation] | Relation = ()) -> Term:
    """The greatest value of f as x varies, which must be attained."""
    return _greatest(as_term(f), x, subject_to, arg=False)


def argmax(f: object, x: Symbol, subject_to: Iterable[Relation] | Relation = ()) -> Term:
    """The one point at which f is greatest."""
    return _greatest(as_term(f), x, subject_to, arg=True)


def _greatest(f: Term, x: Symbol, subject_to: Iterable[Relation] | Relation, arg: bool) -> Term:
    if not isinstance(x, Symbol) or x not in f.free:
        raise InputError(
            f"Max(f, x) maximises f over a symbol x in it. For the greater of two, write maximum({f}, {x})."
        )
    if not f.is_scalar:
        raise InputError(f"{'argmax' if arg else 'Max'} takes a scalar, not {described(f)}.")
    return _abbreviated("Max", n.Minimum(-f, x, as_relations(subject_to), arg))


def sigmoid(a: object) -> Term:
    """1 / (1 + exp(-a))."""
    return _abbreviated("sigmoid", a)


def tanh(a: object) -> Term:
    """The hyperbolic tangent."""
    return _abbreviated("tanh", a)


@dataclass(frozen=True, init=False)
class Normal:
    """The normal law with this mean and this variance or covariance."""

    mean: Term
    cov: Term

    def __init__(self, mean: object, cov: object) -> None:
        spread = as_term(cov)
        vars(self).update(mean=as_term(mean, (spread.shape[0], 1)), cov=spread)
        check_normal(self.mean, self.cov)

    def __repr__(self) -> str:
        return f"Normal({self.mean}, {self.cov})"


def _parameters(law: object) -> tuple[Term, Term]:
    if not isinstance(law, Normal):
        raise InputError(f"{law} is not a law. Write one as Normal(mean, covariance).")
    return law.mean, law.cov


def logpdf(law: Normal, x: object) -> Term:
    """The logarithm of the density at x. It exists if the covariance is definite."""
    mean, cov = _parameters(law)
    return _abbreviated("logpdf", mean, cov, as_term(x, mean.shape))


def KL(q: Normal, p: Normal) -> Term:
    """The divergence E log(q / p), under q."""
    return _abbreviated("KL", *_parameters(q), *_parameters(p))


def entropy(law: Normal) -> Term:
    """The differential entropy, in nats."""
    return _abbreviated("entropy", *_parameters(law))
