"""Rules for positive semidefinite and positive definite matrices. A scalar is a 1 x 1 matrix."""

from collections.abc import Sequence

from rpsym.kernel.conditions import inner
from rpsym.kernel.inference import Inference, Supposing, infer, need
from rpsym.terms.build import Eq, Loewner, det, diag, eye, inv, invertible, log, pd, psd, rank, tr
from rpsym.terms.nodes import Add, Compare, Dim, Index, Relation, Sum, Symbol, Term, as_term
from rpsym.terms.traversal import spare_index


def definite(a: Term, strict: bool) -> Relation:
    return pd(a) if strict else psd(a)


def positive(x: Term, strict: bool) -> Relation:
    return x > 0 if strict else x >= 0


def excess(relation: Compare) -> Term:
    """The larger side less the smaller one."""
    return relation.rhs - relation.lhs if relation.op[0] == "<" else relation.lhs - relation.rhs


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


def commuting_product(a: Term, b: Term) -> Inference:
    return infer([psd(a), psd(b), Eq(a @ b, b @ a)], psd(a @ b))


def combination(goal: Compare, parts: Sequence[tuple[Term, Compare]]) -> Inference:
    """A sum of multiples of facts, which are nonnegative unless the fact is an equation."""
    need(goal.op in ("<=", ">="), "a sum of nonnegative terms may be zero")
    need(all(fact.op in ("=", "<=", "<", ">=", ">") for _, fact in parts), "a fact has no sign")
    signs = [weight >= 0 for weight, fact in parts if fact.op != "="]
    total = Add((as_term(0), *(weight * excess(fact) for weight, fact in parts)))
    return infer([*(fact for _, fact in parts), *signs, Eq(excess(goal), total)], goal)


def determinant_sign(a: Term, strict: bool) -> Inference:
    return infer([definite(a, strict)], positive(det(a), strict))


def log_determinant_tangent(a: Term, at: Term) -> Inference:
    """The logarithm of the determinant is concave on definite matrices."""
    return infer([pd(a), pd(at)], log(det(a)) <= log(det(at)) + tr(inv(at) @ a) - a.shape[0])


def log_determinant_touches(a: Term, at: Term) -> Inference:
    """It is strictly concave, so it meets a tangent at one point only."""
    return infer([pd(a), pd(at), log(det(a)) >= log(det(at)) + tr(inv(at) @ a) - a.shape[0]], Eq(a, at))


def determinant_order(a: Term, b: Term) -> Inference:
    return infer([psd(a), Loewner(a, b)], det(a) <= det(b))
