"""The lemmas, each with an outline of its proof. A proof may use the axioms, and the lemmas above it.

A lemma is written like an axiom, and treats its terms as symbols. A line of an outline is a statement to show, or a
rule with its arguments. Search fills the gaps, and the kernel replays the result.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

from rpsym.kernel.conditions import inner
from rpsym.kernel.inference import Inference, infer, need, unfold
from rpsym.kernel.rules import functions, matrices, order, ranks
from rpsym.terms.build import Eq, Ne, det, exp, eye, inv, invertible, log, norm, pd, pinv, psd, rank, tr
from rpsym.terms.nodes import Add, Relation, Term, as_term

Lemma: TypeAlias = Callable[..., Inference]
Lines: TypeAlias = Sequence[Relation | tuple[Any, ...]]
Outline: TypeAlias = Callable[..., Lines]
L = TypeVar("L", bound=Lemma)
PROOFS: dict[Lemma, Outline] = {}


def by(outline: Outline) -> Callable[[L], L]:
    def listed(lemma: L) -> L:
        PROOFS[lemma] = outline
        return lemma

    return listed


# Exponentials and logarithms


@by(lambda x, k: [(functions.exp_of_sum, k * x, [(x, k)])])
def exp_of_multiple(x: Term, k: int) -> Inference:
    return infer([], Eq(exp(k * x), functions.product([(exp(x), k)])))


@by(lambda x, at: [(functions.exp_bounds, x - at), (functions.exp_positive, at), exp(x - at) >= 1 + x - at])
def exp_tangent(x: Term, at: Term) -> Inference:
    return infer([], exp(x) >= exp(at) * (1 + x - at))


@by(lambda x, at: [(exp_tangent, log(x), log(at))])
def log_tangent(x: Term, at: Term) -> Inference:
    return infer([], log(x) <= log(at) + x / at - 1)


@by(lambda a, b, strict: [(exp_tangent, b, a), (functions.exp_positive, a)])
def exp_increases(a: Term, b: Term, strict: bool) -> Inference:
    return infer([a < b], exp(a) < exp(b)) if strict else infer([a <= b], exp(a) <= exp(b))


def _by_exponentiating(x: Term, parts: functions.Powers) -> Lines:
    logs = [(log(part), k) for part, k in parts]
    total = functions.combination(logs)
    return [(functions.exp_of_sum, total, logs), (functions.log_is, x, total)]


@by(_by_exponentiating)
def log_of_product(x: Term, parts: functions.Powers) -> Inference:
    """Each factor must be positive, which is the existence condition of its logarithm."""
    value = functions.combination([(log(part), k) for part, k in parts])
    return unfold([Eq(x, functions.product(parts))], log(x), value)


@by(lambda x, square: [(log_of_product, square, [(x, 2)])])
def log_of_root(x: Term, square: Term) -> Inference:
    return unfold([Eq(x * x, square)], log(x), log(square) / 2)


@by(lambda x: [(functions.log_bounds, x)])
def log_touches(x: Term) -> Inference:
    """The logarithm meets its tangent at one point only."""
    return infer([log(x) >= x - 1], Eq(x, 1))


@by(lambda a, b: [(log_tangent, a, b), (log_tangent, b, a)])
def equal_by_logarithms(a: Term, b: Term) -> Inference:
    return infer([Eq(log(a), log(b))], Eq(a, b))


# Squares and sizes


@by(lambda a, b: [])
def by_squares(a: Term, b: Term) -> Inference:
    return infer([b >= 0, a * a <= b * b], a <= b)


@by(lambda a, b: [])
def squares_in_order(a: Term, b: Term) -> Inference:
    return infer([a >= 0, a <= b], a**2 <= b**2)


@by(lambda a: [])
def within_size(a: Term) -> Inference:
    return infer([], a <= abs(a), -a <= abs(a))


@by(lambda a, b: [(order.cauchy_schwarz, a, b, eye(a.shape[0]))])
def within_norms(a: Term, b: Term) -> Inference:
    return infer([], inner(a, b) <= norm(a) * norm(b), -inner(a, b) <= norm(a) * norm(b))


# Inverses and ranks


@by(lambda a: [(matrices.determinant_and_rank, a), (ranks.invertible_by_rank, a)])
def invertible_by_determinant(a: Term) -> Inference:
    return infer([Ne(det(a), 0)], invertible(a))


@by(lambda a, b: [(ranks.of_product, a, b), (ranks.bounds, a), (ranks.invertible_by_rank, a)])
def has_inverse(a: Term, b: Term) -> Inference:
    return infer([Eq(a @ b, eye(a.shape[0]))], invertible(a))


@by(lambda a, b: [(has_inverse, a, b), (matrices.inverse_equations, a)])
def inverse_is(a: Term, b: Term) -> Inference:
    """A right inverse of a square matrix is its inverse."""
    return unfold([Eq(a @ b, eye(a.shape[0]))], inv(a), b, invertible(a))


@by(lambda a: [(matrices.determinant_nonzero, a), (matrices.determinant_and_rank, a)])
def rank_of_invertible(a: Term) -> Inference:
    return infer([invertible(a)], Eq(rank(a), a.shape[0]))


@by(lambda a, left: [(ranks.of_product, left, a), (ranks.bounds, a), (rank_of_invertible, left @ a)])
def rank_by_left_inverse(a: Term, left: Term) -> Inference:
    return infer([Eq(left @ a, eye(a.shape[1]))], Eq(rank(a), a.shape[1]))


@by(lambda c, a: [(ranks.of_product, c * eye(a.shape[0]), a), (ranks.of_product, eye(a.shape[0]) / c, c * a)])
def rank_of_multiple(c: Term, a: Term) -> Inference:
    need(c.is_scalar, "the factor is not a scalar")
    return infer([Ne(c, 0)], Eq(rank(c * a), rank(a)))


def _by_the_trace(a: Term) -> Lines:
    if a.is_scalar:
        return [(ranks.bounds, a), (ranks.invertible_by_rank, a), (matrices.determinant_nonzero, a)]
    return [(ranks.as_trace, a), (order.cauchy_schwarz, a, pinv(a).T, eye(a.shape[0]))]


@by(_by_the_trace)
def nonzero_by_rank(a: Term) -> Inference:
    return infer([rank(a) >= 1], inner(a, a) > 0)


def _by_inverting(a: Term, b: Term, left: Term, right: Term) -> Lines:
    nonzero = [(matrices.determinant_nonzero, x) for x in (left, right)]
    inverses = [(matrices.inverse_equations, x) for x in (left, right)]
    return [*nonzero, *inverses, Eq(left @ a @ right - left @ b @ right, 0)]


@by(_by_inverting)
def cancel(a: Term, b: Term, left: Term, right: Term) -> Inference:
    """Invertible factors cancel."""
    return infer([invertible(left), invertible(right), Eq(left @ a @ right, left @ b @ right)], Eq(a, b))


# Determinants


def _of_one(a: Term, b: Term) -> Lines:
    """If A B = I, then det A det B = 1."""
    return [
        (matrices.determinant_of_product, a @ b, a, b),
        (matrices.determinant_of_multiple, a @ b, as_term(1), None),
        Eq(det(a @ b), det(a) * det(b)),
    ]


@by(_of_one)
def determinant_of_inverse(a: Term, b: Term) -> Inference:
    return unfold([Eq(a @ b, eye(a.shape[0]))], det(a), 1 / det(b))


@by(lambda a: _of_one(a.T, a))
def determinant_of_orthogonal(a: Term) -> Inference:
    return infer([Eq(a.T @ a, eye(a.shape[0]))], Eq(det(a) ** 2, 1))


@by(
    lambda a, q, b: [
        (matrices.determinant_nonzero, q),
        (matrices.determinant_of_product, a @ q, a, q),
        (matrices.determinant_of_product, a @ q, q, b),
        Eq(det(a @ q), det(a) * det(q)),
    ]
)
def determinant_of_similar(a: Term, q: Term, b: Term) -> Inference:
    return unfold([invertible(q), Eq(a @ q, q @ b)], det(a), det(b))


# Definiteness


def _by_quadratic_forms(whole: Term, parts: Sequence[Term], strict: bool) -> Lines:
    """Search takes a 1 x 1 matrix for a number, whose sign it has to be told."""
    signs = [(order.quadratic_form, eye(1), a, each) for a in parts if a.is_scalar for each in (False, True)]
    return [*signs, (order.by_quadratic_form, whole, strict)]


@by(lambda c, a, strict: _by_quadratic_forms(c * a, [a], strict))
def scaling(c: Term, a: Term, strict: bool) -> Inference:
    return infer([order.positive(c, strict), order.definite(a, strict)], order.definite(c * a, strict))


@by(lambda terms, strict: _by_quadratic_forms(Add(tuple(terms)), terms, strict))
def addition(terms: Sequence[Term], strict: bool) -> Inference:
    """A sum of semidefinite matrices is one. It is definite if the first is."""
    return infer([order.definite(terms[0], strict), *map(psd, terms[1:])], order.definite(Add(tuple(terms)), strict))


@by(lambda a: [(order.definite_is_invertible, a), (order.congruence, inv(a), a, True)])
def inverse_is_definite(a: Term) -> Inference:
    return infer([pd(a)], pd(inv(a)), psd(inv(a)))


@by(lambda root, a: [(has_inverse, root, root @ inv(a)), (order.invertible_is_definite, root)])
def definite_root(root: Term, a: Term) -> Inference:
    need(not root.is_scalar, "the root of a number is a power")
    return infer([psd(root), invertible(a), Eq(root @ root, a)], pd(root))


@by(lambda a: [(order.by_quadratic_form, tr(a) * eye(a.shape[0]) - a, False)])
def at_most_trace(a: Term) -> Inference:
    """No eigenvalue of a semidefinite matrix exceeds the sum of all."""
    return infer([psd(a)], psd(tr(a) * eye(a.shape[0]) - a))
