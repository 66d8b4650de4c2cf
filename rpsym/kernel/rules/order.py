"""Rules for positive semidefinite and positive definite matrices. A scalar is a 1 x 1 matrix."""

from rpsym.kernel.conditions import inner, spare_index
from rpsym.kernel.inference import Inference, Supposing, infer, need
from rpsym.terms.build import Eq, Loewner, det, diag, eye, inv, invertible, log, pd, psd, rank, tr
from rpsym.terms.nodes import Dim, Index, Relation, Sum, Symbol, Term


def definite(a: Term, strict: bool) -> Relation:
    return pd(a) if strict else psd(a)


def positive(x: Term, strict: bool) -> Relation:
    return x > 0 if strict else x >= 0


def identity(size: Dim) -> Inference:
    return infer([], pd(eye(size)), psd(eye(size)))


def diagonal(v: Term, strict: bool) -> Inference:
    return infer([positive(v[spare_index(v.shape[0], v)], strict)], definite(diag(v), strict))


def congruence(b: Term, a: Term, strict: bool) -> Inference:
    """B'AB is semidefinite if A is, and definite if A is and the columns of B are independent."""
    independent = [Eq(rank(b), b.shape[1])] if strict else []
    return infer([definite(a, strict), *independent], definite(b.T @ a @ b, strict))


def summation(a: Term, index: Index, strict: bool) -> Inference:
    return infer([definite(a, strict)], definite(Sum(a, index), strict))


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
    form = Supposing((x.T @ x > 0,) if strict else (), positive(x.T @ a @ x, strict))
    return infer([Eq(a, a.T), form], definite(a, strict)).for_every(x)


def quadratic_form(b: Term, a: Term, strict: bool) -> Inference:
    """tr(B'AB) is nonnegative for semidefinite A, and positive for definite A and nonzero B."""
    nonzero = [inner(b, b) > 0] if strict else []
    return infer([definite(a, strict), *nonzero], positive(inner(b, a @ b), strict))


def cauchy_schwarz(x: Term, y: Term, a: Term) -> Inference:
    return infer([psd(a)], inner(x, a @ y) ** 2 <= inner(x, a @ x) * inner(y, a @ y))


def trace_of_product(a: Term, b: Term) -> Inference:
    return infer([psd(a), psd(b)], tr(a @ b) >= 0)


def determinant_sign(a: Term, strict: bool) -> Inference:
    return infer([definite(a, strict)], positive(det(a), strict))


def log_determinant_tangent(a: Term, at: Term) -> Inference:
    """The logarithm of the determinant is concave on definite matrices."""
    return infer([pd(a), pd(at)], log(det(a)) <= log(det(at)) + tr(inv(at) @ a) - a.shape[0])


def determinant_order(a: Term, b: Term) -> Inference:
    return infer([psd(a), Loewner(a, b)], det(a) <= det(b))
