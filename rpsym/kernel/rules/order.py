"""Rules for positive semidefinite and positive definite matrices. A scalar is a 1 x 1 matrix."""

from collections.abc import Sequence

from rpsym.kernel.inference import Inference, Supposing, infer, need
from rpsym.kernel.meaning import inner, spare_index
from rpsym.terms.build import Eq, Loewner, det, diag, eye, inv, invertible, log, pd, psd, rank, tr
from rpsym.terms.nodes import Add, Dim, Index, Relation, Sum, Symbol, Term


def _definite(a: Term, strict: bool) -> Relation:
    return pd(a) if strict else psd(a)


def _positive(x: Term, strict: bool) -> Relation:
    return x > 0 if strict else x >= 0


def identity(size: Dim) -> Inference:
    return infer([], pd(eye(size)), psd(eye(size)))


def diagonal(v: Term, strict: bool) -> Inference:
    return infer([_positive(v[spare_index(v.shape[0], v)], strict)], _definite(diag(v), strict))


def congruence(b: Term, a: Term, strict: bool) -> Inference:
    """B'AB is semidefinite if A is, and definite if A is and the columns of B are independent."""
    independent = [Eq(rank(b), b.shape[1])] if strict else []
    return infer([_definite(a, strict), *independent], _definite(b.T @ a @ b, strict))


def addition(terms: Sequence[Term], strict: bool) -> Inference:
    """A sum of semidefinite matrices is one. It is definite if the first is."""
    return infer([_definite(terms[0], strict), *map(psd, terms[1:])], _definite(Add(tuple(terms)), strict))


def summation(a: Term, index: Index, strict: bool) -> Inference:
    return infer([_definite(a, strict)], _definite(Sum(a, index), strict))


def scaling(c: Term, a: Term, strict: bool) -> Inference:
    return infer([_positive(c, strict), _definite(a, strict)], _definite(c * a, strict))


def inverse(a: Term) -> Inference:
    return infer([pd(a)], pd(inv(a)), psd(inv(a)))


def definite_is_invertible(a: Term) -> Inference:
    return infer([pd(a)], psd(a), invertible(a))


def invertible_is_definite(a: Term) -> Inference:
    return infer([psd(a), invertible(a)], pd(a))


def symmetric(a: Term) -> Inference:
    return infer([psd(a)], Eq(a, a.T))


def by_quadratic_form(a: Term, strict: bool) -> Inference:
    # A form that is >= 0 at each x almost surely is so at all x at once, by continuity. For > 0 that fails: take gg'.
    need(not (strict and a.randoms), "a random form can be positive at each point and still singular")
    x = Symbol("x", (a.shape[0], 1))
    form = Supposing((x.T @ x > 0,) if strict else (), _positive(x.T @ a @ x, strict))
    return infer([Eq(a, a.T), form], _definite(a, strict))


def quadratic_form(b: Term, a: Term, strict: bool) -> Inference:
    """tr(B'AB) is nonnegative for semidefinite A, and positive for definite A and nonzero B."""
    nonzero = [inner(b, b) > 0] if strict else []
    return infer([_definite(a, strict), *nonzero], _positive(inner(b, a @ b), strict))


def cauchy_schwarz(x: Term, y: Term, a: Term) -> Inference:
    return infer([psd(a)], inner(x, a @ y) ** 2 <= inner(x, a @ x) * inner(y, a @ y))


def trace_of_product(a: Term, b: Term) -> Inference:
    return infer([psd(a), psd(b)], tr(a @ b) >= 0)


def at_most_trace(a: Term) -> Inference:
    """No eigenvalue of a semidefinite matrix exceeds the sum of all."""
    return infer([psd(a)], psd(tr(a) * eye(a.shape[0]) - a))


def determinant_sign(a: Term, strict: bool) -> Inference:
    return infer([_definite(a, strict)], _positive(det(a), strict))


def log_determinant_tangent(a: Term, at: Term) -> Inference:
    """The logarithm of the determinant is concave on definite matrices."""
    return infer([pd(a), pd(at)], log(det(a)) <= log(det(at)) + tr(inv(at) @ a) - a.shape[0])


def determinant_order(a: Term, b: Term) -> Inference:
    return infer([psd(a), Loewner(a, b)], det(a) <= det(b))
