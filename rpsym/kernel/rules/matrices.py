"""Rules for inverses, pseudoinverses, eigenvalues and determinants."""

import itertools
import math

from rpsym.kernel.inference import Inference, infer, need, unfold
from rpsym.terms.build import Eq, Ne, Prod, Sum, det, diag, eigh, exp, eye, inv, invertible, log, pinv, rank
from rpsym.terms.nodes import Add, Relation, Term, as_term
from rpsym.terms.traversal import spare_index


def inverse_equations(a: Term) -> Inference:
    one = eye(a.shape[0])
    return infer([invertible(a)], Eq(a @ inv(a), one), Eq(inv(a) @ a, one))


def _penrose(a: Term, b: Term) -> list[Relation]:
    return [Eq(a @ b @ a, a), Eq(b @ a @ b, b), Eq((a @ b).T, a @ b), Eq((b @ a).T, b @ a)]


def pseudoinverse_equations(a: Term) -> Inference:
    return infer([], *_penrose(a, pinv(a)))


def pseudoinverse_is(a: Term, b: Term) -> Inference:
    """The four Penrose equations have one solution."""
    return unfold([*_penrose(a, b)], pinv(a), b)


def spectral_equations(a: Term) -> Inference:
    """Symmetry of the matrix is among the existence conditions of the conclusions."""
    values, vectors = eigh(a)
    one = eye(a.shape[0])
    return infer(
        [], Eq(vectors.T @ vectors, one), Eq(vectors @ vectors.T, one), Eq(a, vectors @ diag(values) @ vectors.T)
    )


def determinant_of_multiple(a: Term, c: Term, b: Term | None) -> Inference:
    """det(c B) = c^p det B, where no B means the identity."""
    power = c ** as_term(a.shape[0])
    return unfold([Eq(a, c * (eye(a.shape[0]) if b is None else b))], det(a), power if b is None else power * det(b))


def determinant_of_product(a: Term, b: Term, c: Term) -> Inference:
    """Both factors must be square, or their determinants cannot be written."""
    return unfold([Eq(a, b @ c)], det(a), det(b) * det(c))


def determinant_of_update(a: Term, b: Term, u: Term, v: Term) -> Inference:
    """det(B + UV) = det B det(I + V inv(B) U), which includes Sylvester's identity."""
    return unfold([Eq(a, b + u @ v)], det(a), det(b) * det(eye(u.shape[1]) + v @ inv(b) @ u))


def determinant_by_entries(a: Term, size: int) -> Inference:
    """Leibniz's formula."""
    need(size <= 4, "the formula is too long")
    products = []
    for order in itertools.permutations(range(1, size + 1)):
        sign = (-1) ** sum(x > y for x, y in itertools.combinations(order, 2))
        products.append(math.prod((a[row + 1, column] for row, column in enumerate(order)), start=as_term(sign)))
    return unfold([Eq(a.shape[0], size)], det(a), Add(tuple(products)))


def determinant_of_positive_diagonal(a: Term) -> Inference:
    """As the exponential of a sum, which the normal form can look into."""
    i = spare_index(a.shape[0], a)
    return unfold([Eq(a, diag(diag(a))), a[i, i] > 0], det(a), exp(Sum(log(a[i, i]), i)))


def determinant_of_diagonal(a: Term) -> Inference:
    i = spare_index(a.shape[0], a)
    return unfold([Eq(a, diag(diag(a)))], det(a), Prod(a[i, i], i))


def determinant_nonzero(a: Term) -> Inference:
    return infer([invertible(a)], Ne(det(a), 0))


def determinant_and_rank(a: Term) -> Inference:
    """Exactly one of the determinant and the rank deficiency is zero."""
    deficiency = a.shape[0] - rank(a)
    return infer([], Eq(det(a) * deficiency, 0), det(a) ** 2 + deficiency > 0)
