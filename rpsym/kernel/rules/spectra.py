"""Rules for the ordered eigenvalues of symmetric matrices, and for functions of such matrices.

That a matrix is symmetric, or definite, is among the existence conditions of the conclusions.
"""

from collections.abc import Callable

from rpsym.kernel.inference import Inference, Premise, infer, need, unfold
from rpsym.kernel.rules.order import definite
from rpsym.terms.analysis import amax, eigmax, eigmin, eigvals, eigvecs
from rpsym.terms.build import Eq, Sum, det, diag, entries, exp, eye, inv, log, ones, pd, psd, sqrt, tr
from rpsym.terms.nodes import Apply, Compare, Relation, Term, as_term
from rpsym.terms.ranges import Range, counter
from rpsym.terms.substitution import spare
from rpsym.terms.traversal import spare_index

# Each function of a matrix, with the increasing function that it applies to the eigenvalues.
FUNCTIONS: dict[str, Callable[[Term], Term]] = {"sqrtm": sqrt, "logm": log, "expm": exp}
OTHER_END = {"eigmax": "eigmin", "eigmin": "eigmax"}


def _mapped(function: Callable[[Term], Term], v: Term) -> Term:
    i = spare_index(v.shape[0], v)
    return function(v) if v.is_scalar else entries(function(v[i]), i)


def ordered_equations(a: Term) -> Inference:
    v, one = eigvecs(a), eye(a.shape[0])
    return infer([], Eq(v.T @ v, one), Eq(v @ v.T, one), Eq(a, v @ diag(eigvals(a)) @ v.T))


def between_ends(a: Term) -> Inference:
    i = spare_index(a.shape[0], a)
    value = eigvals(a)[i]
    return infer([], value <= eigmax(a), value >= eigmin(a), Eq(Sum(value, i), tr(a)))


def ends(a: Term) -> Inference:
    return infer([], Eq(eigvals(a)[1], eigmax(a)), Eq(eigvals(a)[a.shape[0]], eigmin(a)))


def ordered(a: Term, first: Term, second: Term) -> Inference:
    return infer([first <= second], eigvals(a)[first] >= eigvals(a)[second])


def descending(a: Term) -> Inference:
    return infer([], _descends(eigvals(a)))


def _descends(v: Term) -> Relation:
    i = spare_index(v.shape[0], v)
    j = spare_index(v.shape[0], v, i)
    return Compare("<=", (i - j) * (v[i] - v[j]), as_term(0))


def of_sorted_diagonal(a: Term, d: Term) -> Inference:
    return unfold([Eq(a, diag(d)), _descends(d)], eigvals(a), d)


def ky_fan(a: Term, u: Term) -> Inference:
    """No subspace takes more of the trace than the leading eigenvectors do."""
    t = spare(counter(), a, u)
    leading = Range("sum", eigvals(a)[t], t, as_term(1), as_term(u.shape[1]))
    return infer([Eq(u.T @ u, eye(u.shape[1]))], tr(u.T @ a @ u) <= leading)


def share_of_trace(a: Term) -> Inference:
    i = spare_index(a.shape[0], a)
    return infer([psd(a)], i * eigvals(a)[i] <= tr(a))


def of_two(a: Term) -> Inference:
    """The two eigenvalues of a 2 x 2 matrix."""
    return infer([Eq(a.shape[0], 2)], Eq(eigmax(a) + eigmin(a), tr(a)), Eq(eigmax(a) * eigmin(a), det(a)))


def _gap(end: str, a: Term, level: Term) -> Term:
    return level * eye(a.shape[0]) - a if end == "eigmax" else a - level * eye(a.shape[0])


def rayleigh(end: Apply) -> Inference:
    need(end.function in OTHER_END, "it is no extreme eigenvalue")
    return infer([], psd(_gap(end.function, end.arg, end)), eigmin(end.arg) <= eigmax(end.arg))


def bounded(end: Apply, level: Term, strict: bool) -> Inference:
    need(end.function in OTHER_END, "it is no extreme eigenvalue")
    low, high = (end, level) if end.function == "eigmax" else (level, end)
    return infer([definite(_gap(end.function, end.arg, level), strict)], low < high if strict else low <= high)


def weyl(a: Term, b: Term, shift: Term) -> Inference:
    i = spare_index(a.shape[0], a, b, shift)
    return infer([psd(b + shift * eye(a.shape[0]) - a)], eigvals(a)[i] <= eigvals(b)[i] + shift)


def of_affine(call: Apply, scale: Term, b: Term, shift: Term, reverses: bool) -> Inference:
    """A negative scale reverses the order."""
    need(call.function in (*OTHER_END, *["spectrum"] * (not reverses)), "it does not move with the eigenvalues")
    inner = Apply(OTHER_END.get(call.function, call.function) if reverses else call.function, b)
    premises: list[Premise] = [
        Eq(call.arg, scale * b + shift * eye(b.shape[0])),
        scale <= 0 if reverses else scale >= 0,
    ]
    return unfold(premises, call, scale * inner + shift * ones(inner.shape[0]))


def of_function(call: Apply, inner: Apply) -> Inference:
    need(call.function in (*OTHER_END, "spectrum") and inner.function in FUNCTIONS, "it may not keep the order")
    value = _mapped(FUNCTIONS.get(inner.function, abs), Apply(call.function, inner.arg))
    return unfold([Eq(call.arg, inner)], call, value)


def of_inverse(end: Apply, a: Term) -> Inference:
    need(end.function in OTHER_END, "it is no extreme eigenvalue")
    return unfold([pd(a), Eq(end.arg, inv(a))], end, 1 / Apply(OTHER_END.get(end.function, end.function), a))


def rotated(call: Apply, q: Term, b: Term) -> Inference:
    need(call.function in (*OTHER_END, "spectrum", *FUNCTIONS), "it is no function of the eigenvalues")
    inner = Apply(call.function, b)
    premises: list[Premise] = [Eq(q.T @ q, eye(call.arg.shape[0])), Eq(call.arg, q @ b @ q.T)]
    return unfold(premises, call, q @ inner @ q.T if call.function in FUNCTIONS else inner)


def of_diagonal(call: Apply, d: Term) -> Inference:
    sizes = _mapped(abs, d)
    values = {"eigmax": amax(d), "eigmin": -amax(-d), "spectral": amax(sizes), "nuclear": ones(d.shape[0]).T @ sizes}
    values |= {name: diag(_mapped(function, d)) for name, function in FUNCTIONS.items()}
    need(call.function in values, "it is no function of the eigenvalues")
    return unfold([Eq(call.arg, diag(d))], call, values.get(call.function, values["eigmax"]))


def intertwined(call: Apply, v: Term, other: Term) -> Inference:
    """If A V = V B, then f(A) V = V f(B), since both are one polynomial in A and in B."""
    need(call.function in FUNCTIONS, "it is no function of the eigenvalues")
    value = FUNCTIONS[call.function](other) if other.is_scalar else Apply(call.function, other)
    return infer([Eq(call.arg @ v, v @ other)], Eq(call @ v, v @ value))


def root_equations(a: Term) -> Inference:
    root = Apply("sqrtm", a)
    return infer([], Eq(root @ root, a), psd(root))


def root_is(a: Term, b: Term) -> Inference:
    return unfold([Eq(b @ b, a), psd(b)], Apply("sqrtm", a), b)


def exponential(a: Term) -> Inference:
    return infer([], pd(Apply("expm", a)), Eq(det(Apply("expm", a)), exp(tr(a))))


def exp_of_sum(x: Term, a: Term, b: Term) -> Inference:
    return unfold([Eq(x, a + b), Eq(a @ b, b @ a)], Apply("expm", x), Apply("expm", a) @ Apply("expm", b))


def golden_thompson(a: Term, b: Term) -> Inference:
    return infer([], tr(Apply("expm", a + b)) <= tr(Apply("expm", a) @ Apply("expm", b)))


def logarithm(a: Term) -> Inference:
    return infer([], Eq(tr(Apply("logm", a)), log(det(a))))


def log_is(a: Term, b: Term) -> Inference:
    return unfold([Eq(a, Apply("expm", b))], Apply("logm", a), b)


def exp_of_log(x: Term, a: Term) -> Inference:
    return unfold([Eq(x, Apply("logm", a))], Apply("expm", x), a)


def log_determinant(a: Term) -> Inference:
    return unfold([], Apply("logdet", a), log(det(a)))


def monotone(function: str, a: Term, b: Term) -> Inference:
    """Loewner's theorem. Unlike these two, the exponential does not keep the order."""
    need(function in ("sqrtm", "logm"), "the function is not operator monotone")
    return infer([psd(b - a)], psd(Apply(function, b) - Apply(function, a)))


def inverse_reverses(a: Term, b: Term) -> Inference:
    return infer([pd(a), psd(b - a)], psd(inv(a) - inv(b)))


def largest_entry(v: Term) -> Inference:
    return infer([], v[spare_index(v.shape[0], v)] <= amax(v))
