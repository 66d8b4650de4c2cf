"""Rules for block matrices, and for Kronecker and Hadamard products.

A selector, and the Kronecker product of two basis vectors, each say which position of a large size is which of the
small ones. The equations that make this one-to-one are all that the algebra of blocks and of products needs.
"""

from collections.abc import Callable

from rpsym.kernel.inference import Inference, Premise, infer, need, unfold
from rpsym.kernel.rules.norms import measured
from rpsym.kernel.rules.order import definite
from rpsym.kernel.rules.spectra import FUNCTIONS, OTHER_END
from rpsym.terms import sizes
from rpsym.terms.analysis import hadamard, maximum, minimum
from rpsym.terms.build import Eq, Sum, det, eye, inv, norm, ones, psd, rank, unit
from rpsym.terms.layouts import Kron, Selector, halves
from rpsym.terms.nodes import Apply, Dim, Index, Term, as_term
from rpsym.terms.traversal import spare_index


def _indices(*dims: Dim) -> list[Index]:
    found: list[Index] = []
    for dim in dims:
        found.append(spare_index(sizes.as_dim(dim), *found))
    return found


def selected(j: Selector) -> Inference:
    """It has a single 1 in each column, and at most one in each row."""
    k, m, a, b = _indices(j.whole, j.whole, j.part, j.part)
    in_a_row = Eq(j[k, a] * j[k, b], eye(j.part)[a, b] * j[k, a])
    in_a_column = Eq(j[k, a] * j[m, a], eye(j.whole)[k, m] * j[k, a])
    return infer([], in_a_column, in_a_row, Eq(j.T @ ones(j.whole), ones(j.part)))


def placed(j: Selector, position: int | Index) -> Inference:
    return infer([], Eq(unit(as_term(j.offset) + position, j.whole), j @ unit(position, j.part)))


def split(first: Dim, second: Dim) -> Inference:
    """Each position lies in just one of the halves."""
    head, tail = halves(first, second)
    k, a, b = _indices(head.whole, first, second)
    apart = Eq(head[k, a] * tail[k, b], 0), Eq(head.T @ tail, 0)
    return infer([], *apart, Eq(tail @ ones(second) + head @ ones(first), ones(head.whole)))


def regrouped(a: Dim, b: Dim, c: Dim, leftwards: bool) -> Inference:
    """The halves of (a + b) + c in terms of those of a + (b + c), or the other way round."""
    (ab, last), (first, bc) = halves(sizes.total(a, b), c), halves(a, sizes.total(b, c))
    (a_in_ab, b_in_ab), (b_in_bc, c_in_bc) = halves(a, b), halves(b, c)
    if leftwards:
        return infer([], Eq(first, ab @ a_in_ab), Eq(bc, ab @ b_in_ab @ b_in_bc.T + last @ c_in_bc.T))
    return infer([], Eq(ab, first @ a_in_ab.T + bc @ b_in_bc @ b_in_ab.T), Eq(last, bc @ c_in_bc))


def _halves(first: Dim, second: Dim, swapped: bool) -> tuple[Term, Term]:
    head, tail = halves(first, second)
    return (tail, head) if swapped else (head, tail)


def determinant_by_schur(m: Term, first: Dim, second: Dim, swapped: bool) -> Inference:
    p, q = _halves(first, second, swapped)
    pivot = p.T @ m @ p
    return unfold([], det(m), det(pivot) * det(q.T @ m @ q - q.T @ m @ p @ inv(pivot) @ p.T @ m @ q))


def determinant_of_triangular(m: Term, first: Dim, second: Dim, swapped: bool) -> Inference:
    p, q = _halves(first, second, swapped)
    return unfold([Eq(q.T @ m @ p, 0)], det(m), det(p.T @ m @ p) * det(q.T @ m @ q))


_COMBINED: dict[str, Callable[[Term, Term], Term]] = {
    "eigmax": maximum,
    "eigmin": minimum,
    "spectral": maximum,
    "nuclear": Term.__add__,
    "rank": Term.__add__,
}


def of_diagonal_blocks(call: Apply, first: Dim, second: Dim, a: Term, b: Term) -> Inference:
    p, q = halves(first, second)
    need(call.function in (*_COMBINED, *FUNCTIONS), "it cannot be taken block by block")
    x, y = Apply(call.function, a), Apply(call.function, b)
    value = p @ x @ p.T + q @ y @ q.T if call.function in FUNCTIONS else _COMBINED.get(call.function, maximum)(x, y)
    return unfold([Eq(call.arg, p @ a @ p.T + q @ b @ q.T)], call, value)


def norms_of_halves(v: Term, first: Dim, second: Dim) -> Inference:
    need(v.shape[1] == 1, "it is no column")
    parts = [half.T @ v for half in halves(first, second)]
    total, top = ([measured(kind, part) for part in parts] for kind in ("l1", "sup"))
    return infer([], Eq(measured("l1", v), total[0] + total[1]), Eq(measured("sup", v), maximum(*top)))


def dilation(call: Apply, b: Term) -> Inference:
    """The eigenvalues of [[0, B], [B', 0]] are zero, and the singular values of B with either sign."""
    need(call.function in (*OTHER_END, "spectral"), "it is another function")
    (p, q), size = halves(*b.shape), Apply("spectral", b)
    return unfold([Eq(call.arg, p @ b @ q.T + q @ b.T @ p.T)], call, -size if call.function == "eigmin" else size)


def paired(first: Dim, second: Dim) -> Inference:
    """Each position is one pair of positions, and each pair is one position."""
    whole = sizes.product(first, second)
    k, m, a, b, c, d = _indices(whole, whole, first, second, first, second)
    pair, other = Kron(unit(a), unit(b)), Kron(unit(c), unit(d))
    return infer(
        [],
        Eq(pair[k] * other[k], eye(first)[a, c] * eye(second)[b, d] * pair[k]),
        Eq(pair[k] * pair[m], eye(whole)[k, m] * pair[k]),
        Eq(Sum(pair[k], k), 1),
        Eq(Sum(pair[k], a, b), 1),
    )


def associated(first: Dim, second: Dim, third: Dim) -> Inference:
    a, b, c = map(unit, _indices(first, second, third))
    return infer([], Eq(Kron(Kron(a, b), c), Kron(a, Kron(b, c))))


def of_kronecker(call: Apply, a: Term, b: Term) -> Inference:
    """Its eigenvalues and singular values are the products of those of the factors."""
    function = call.function
    need(
        function in ("det", "rank", "spectral", "nuclear", *OTHER_END), "it is not the product of those of the factors"
    )
    x, y = Apply(function, a), Apply(function, b)
    premises: list[Premise] = [Eq(call.arg, Kron(a, b)), *([psd(a), psd(b)] if function in OTHER_END else [])]
    return unfold(premises, call, x ** as_term(b.shape[0]) * y ** as_term(a.shape[0]) if function == "det" else x * y)


def of_kronecker_sum(call: Apply, a: Term, b: Term) -> Inference:
    """Its eigenvalues are the sums of those of the parts."""
    need(call.function in (*OTHER_END, "expm"), "it is another function")
    x, y = Apply(call.function, a), Apply(call.function, b)
    whole = Kron(a, eye(b.shape[0])) + Kron(eye(a.shape[0]), b)
    return unfold([Eq(call.arg, whole)], call, Kron(x, y) if call.function == "expm" else x + y)


def of_hadamard(a: Term, b: Term) -> Inference:
    whole, top = hadamard(a, b), measured("spectral", a)
    bounds = (measured(kind, whole) <= top * measured(kind, b) for kind in ("spectral", "norm", "nuclear"))
    return infer([], *bounds, top <= norm(a), rank(whole) <= rank(a) * rank(b))


def definite_product(a: Term, b: Term, entrywise: bool, strict: bool) -> Inference:
    """For the Kronecker product, and by Schur's theorem for the Hadamard product, which is a part of it."""
    whole = hadamard(a, b) if entrywise else Kron(a, b)
    return infer([definite(a, strict), definite(b, strict)], definite(whole, strict))
