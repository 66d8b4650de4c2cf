"""Rules for the spectral, nuclear, l1 and sup norms, and for how they bound the Euclidean one."""

import math
from collections.abc import Sequence

from rpsym.kernel.conditions import inner
from rpsym.kernel.inference import Inference, infer, need, unfold
from rpsym.terms.analysis import eigmax, eigmin, eigvals
from rpsym.terms.build import Eq, eye, inv, invertible, norm, psd, rank, sqrt, tr
from rpsym.terms.nodes import Add, Apply, MatMul, Term, as_term
from rpsym.terms.notation import Notation
from rpsym.terms.ranges import Range, counter
from rpsym.terms.substitution import spare
from rpsym.terms.traversal import spare_index

# Each norm, with the one that bounds what a factor does to it.
OF_FACTORS = {"norm": "spectral", "spectral": "spectral", "nuclear": "spectral", "l1": "l1", "sup": "sup"}
# A coefficient, some factors, and the place of the one that is measured in the norm itself.
Product = tuple[Term, Sequence[Term], int]


def measured(kind: str, a: Term) -> Term:
    """A row is measured as a matrix."""
    if a.is_scalar:
        return abs(a)
    return Notation(kind, (a,)) if kind in ("l1", "sup") else norm(a) if 1 in a.shape else Apply(kind, a)


def of_combination(kind: str, a: Term, products: Sequence[Product]) -> Inference:
    """The triangle inequality for a sum of products, with submultiplicativity for each."""
    need(kind in OF_FACTORS, "it is no norm")
    need(all(0 <= own < len(factors) for _, factors, own in products), "no factor is measured in the norm itself")
    parts, bounds = [as_term(0, a.shape)], [as_term(0)]
    for coefficient, (first, *others), own in products:
        parts.append(coefficient * _product(first, others))
        kinds = (kind if k == own else OF_FACTORS.get(kind, kind) for k in range(len(others) + 1))
        bounds.append(math.prod(map(measured, kinds, (first, *others)), start=abs(coefficient)))
    return infer([Eq(a, Add(tuple(parts)))], measured(kind, a) <= Add(tuple(bounds)))


def _product(first: Term, others: Sequence[Term]) -> Term:
    return _product(MatMul(first, others[0]), others[1:]) if others else first


def nonnegative(a: Term) -> Inference:
    return infer([], Apply("spectral", a) >= 0)


def stretch(a: Term) -> Inference:
    square = Apply("spectral", a) ** 2
    return infer([], psd(square * eye(a.shape[1]) - a.T @ a), psd(square * eye(a.shape[0]) - a @ a.T))


def by_gram(a: Term) -> Inference:
    return infer([], Eq(Apply("spectral", a) ** 2, eigmax(a.T @ a)))


def of_symmetric(a: Term) -> Inference:
    """It is the larger of the sizes of the extreme eigenvalues."""
    size, one = Apply("spectral", a), eye(a.shape[0])
    high, low = size - eigmax(a), size + eigmin(a)
    return infer([], high >= 0, low >= 0, Eq(high * low, 0), psd(size * one - a), psd(size * one + a))


def of_semidefinite(call: Apply) -> Inference:
    need(call.function in ("spectral", "nuclear"), "it is another function")
    return unfold([psd(call.arg)], call, eigmax(call.arg) if call.function == "spectral" else tr(call.arg))


def by_root(a: Term) -> Inference:
    return infer([], Eq(Apply("nuclear", a), tr(Apply("sqrtm", a.T @ a))))


def same_singular_values(call: Apply, scale: Term, b: Term, turned: bool) -> Inference:
    """So orthogonal factors drop out, and a matrix of rank one has the norm of a vector."""
    need(call.function in ("spectral", "nuclear"), "it is another function")
    a = call.arg.T if turned else call.arg
    return unfold([Eq(a.T @ a, scale * (b.T @ b))], call, sqrt(scale) * measured(call.function, b))


def compared(a: Term) -> Inference:
    """These are the sup, Euclidean and l1 norms of the singular values."""
    top, total = Apply("spectral", a), Apply("nuclear", a)
    return infer([], top <= norm(a), norm(a) <= total, norm(a) ** 2 <= top * total)


def by_rank(a: Term) -> Inference:
    top, total, root = Apply("spectral", a), Apply("nuclear", a), sqrt(rank(a))
    return infer([], norm(a) <= root * top, total <= root * norm(a))


def of_vector(v: Term) -> Inference:
    need(v.shape[1] == 1, "it is no column")
    top, total, root = measured("sup", v), measured("l1", v), sqrt(v.shape[0])
    return infer([], top <= norm(v), norm(v) <= total, total <= root * norm(v), norm(v) <= root * top)


def by_sums(a: Term) -> Inference:
    return infer([], measured("spectral", a) ** 2 <= measured("l1", a) * measured("sup", a))


def dual(a: Term, b: Term, of_entries: bool) -> Inference:
    """Hoelder's inequality, for the entries of columns or for singular values."""
    need(a.shape[1] == 1 or not of_entries, "it is no column")
    top, total = ("sup", "l1") if of_entries else ("spectral", "nuclear")
    bound = measured(top, a) * measured(total, b)
    return infer([], inner(a, b) <= bound, -inner(a, b) <= bound)


def nuclear_of_product(a: Term, b: Term) -> Inference:
    return infer([], measured("nuclear", a @ b) <= norm(a) * norm(b))


def singular_values(a: Term, b: Term) -> Inference:
    """None moves by more than the spectral norm of the change."""
    i, change = spare_index(a.shape[1], a, b), measured("spectral", a - b)
    least = sqrt(eigmin(a.T @ a)) <= sqrt(eigmin(b.T @ b)) + change
    return infer([], least, sqrt(eigvals(a.T @ a)[i]) <= sqrt(eigvals(b.T @ b)[i]) + change)


def low_rank(a: Term, b: Term, k: Term) -> Inference:
    """The Eckart-Young theorem."""
    squares, t = eigvals(a.T @ a), spare(counter(), a, b, k)
    tail = Range("sum", squares[t], t, k + 1, as_term(a.shape[1]))
    return infer([rank(b) <= k], measured("spectral", a - b) ** 2 >= squares[k + 1], norm(a - b) ** 2 >= tail)


def neumann(a: Term, near: Term, kind: str) -> Inference:
    need(kind in OF_FACTORS, "it is no norm")
    return infer([measured(kind, inv(near) @ (a - near)) < 1], invertible(a))
