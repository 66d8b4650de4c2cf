"""Rules that rest on a particular law: its symmetries, and Gaussian facts beyond polynomial moments."""

import math

from rpsym.kernel.conditions import conditions, inner
from rpsym.kernel.inference import Inference, Premise, RuleError, Supposing, infer, need, unfold
from rpsym.kernel.syntax import degree
from rpsym.terms.build import E, Eq, det, exists, exp, eye, inv, invertible, pd, psd, sqrt, tr
from rpsym.terms.nodes import Expect, Law, Pi, Symbol, Term, Variance, as_term
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import spare_index


def _law(x: Symbol, *kinds: str) -> Law:
    if x.law is None or x.law.kind not in (kinds or ("gaussian", "rademacher", "iid", "haar")):
        raise RuleError("the symbol has another law")
    return x.law


def _centred(x: Symbol) -> list[Premise]:
    mean = _law(x).mean
    return [] if mean is None else [Eq(mean, 0)]


def _same_law(x: Symbol, left: Term, right: Term) -> list[Premise]:
    """When L x R has the law of x."""
    law = _law(x)
    need(not (left.randoms or right.randoms), "a map that is chosen by looking at the draw changes its law")
    premises = _centred(x)
    for q, size in zip((left, right), x.shape, strict=True):
        need(q.shape == (size, size), "the map is not square")
        premises.append(Eq(q.T @ q, eye(size)))
        i = spare_index(size, q)
        entry = q[i, spare_index(size, q, i)]
        if law.kind == "rademacher":  # signed permutations only
            premises.append(Eq(entry**3, entry))
        if law.kind == "iid":  # permutations only, since the law may be skewed
            premises.append(Eq(entry**2, entry))
    if law.cov is not None:
        q = left.T if x.shape[1] == 1 else right
        premises.append(Eq(q.T @ law.cov @ q, law.cov))
    return premises


def renamed(mean: Expect, x: Symbol, y: Symbol) -> Inference:
    """A mean depends on the law of a symbol, not on its name. Two iid symbols need not have the same law."""
    need(_law(x, "gaussian", "rademacher", "haar") == y.law and x.shape == y.shape, "the laws differ")
    need(x in mean.over and y not in (*mean.over, *mean.free), "the new name is taken")
    value = Expect(substitute(mean.body, {x: y}), tuple(y if each == x else each for each in mean.over))
    return unfold([exists(mean)], mean, value, *conditions(value))


def invariance(mean: Expect, x: Symbol, left: Term, right: Term) -> Inference:
    """E f(x) = E f(L x R) for orthogonal maps that keep the law."""
    need(x in mean.over, "the symbol is not integrated")
    moved = Expect(substitute(mean.body, {x: left @ x @ right}), mean.over)
    return Inference((exists(mean), *_same_law(x, left, right)), (Eq(mean, moved),), conditions(moved))


def symmetrised(mean: Expect, x: Symbol) -> Inference:
    """Only the even part of the body counts."""
    need(x in mean.over, "the symbol is not integrated")
    even = Expect((mean.body + substitute(mean.body, {x: -x})) / 2, mean.over)
    return unfold([exists(mean), *_same_law(x, -eye(x.shape[0]), eye(x.shape[1]))], mean, even, *conditions(even))


def isotropy(mean: Expect, x: Symbol, on_left: bool) -> Inference:
    """A matrix that commutes with every rotation and reflection is a multiple of the identity."""
    need(x in mean.over, "the symbol is not integrated")
    size = mean.shape[0]
    q = Symbol("Q", (size, size), frozenset({"orthonormal"}))
    left, right = (q, eye(x.shape[1])) if on_left else (eye(x.shape[0]), q.T)
    turns = Eq(substitute(mean.body, {x: left @ x @ right}), q @ mean.body @ q.T)
    premises: list[Premise] = [exists(mean), *_same_law(x, left, right), Supposing((), turns)]
    trace = Expect(tr(mean.body), mean.over)
    return unfold(premises, mean, trace / size * eye(size), exists(trace)).for_every(q)


def gaussian_split(mean: Expect, g: Symbol, twin: Symbol, projector: Term, on_left: bool) -> Inference:
    """G has the law of G P + H (I - P), for an independent copy H and a fixed orthogonal projector P."""
    law = _law(g, "gaussian")
    need(g in mean.over and law.cov is None, "the entries are not independent, or are not integrated")
    need(twin.law == law and twin.shape == g.shape and twin not in (*mean.over, *mean.free), "the copy is not one")
    need(not projector.randoms, "the projector depends on a draw")
    rest = eye(projector.shape[0]) - projector
    mixed = projector @ g + rest @ twin if on_left else g @ projector + twin @ rest
    value = Expect(substitute(mean.body, {g: mixed}), (*mean.over, twin))
    premises = [*_centred(g), Eq(projector.T @ projector, projector), exists(value)]
    return unfold(premises, mean, value, exists(mean))


def two_signs(mean: Expect, x: Symbol) -> Inference:
    """A single random sign takes two values."""
    size = sqrt(_law(x, "rademacher").var)
    need(mean.over == (x,) and x.is_scalar, "there is more than one sign")
    high, low = (substitute(mean.body, {x: value}) for value in (size, -size))
    return unfold([], mean, (high + low) / 2, exists(mean))


def gaussian_exponential(mean: Expect, exponent: Term, rest: Term) -> Inference:
    """For an affine exponent a, the weight exp(a) shifts each Gaussian x by Cov(x, a), and has mass E exp(a)."""
    for x in mean.over:
        _law(x, "gaussian")
    need(degree(exponent, mean.over) in (0, 1), "the exponent is not affine")
    centre = Expect(exponent, mean.over)
    shifted = substitute(rest, {x: x + Expect((exponent - centre) * x, mean.over) for x in mean.over})
    value = exp(centre + Variance(exponent, mean.over) / 2) * Expect(shifted, mean.over)
    return unfold([Eq(mean.body, exp(exponent) * rest)], mean, value, exists(mean))


def chi_square_exponential(mean: Expect, g: Symbol, t: Term) -> Inference:
    """The moment generating function of a sum of squares of independent centred Gaussians."""
    law = _law(g, "gaussian")
    need(mean.over == (g,) and law.cov is None and g not in t.randoms, "the entries are not independent of all else")
    value = (1 - 2 * t * law.var) ** (-as_term(g.shape[0]) * g.shape[1] / 2)
    premises = [*_centred(g), 2 * t * law.var < 1, Eq(mean.body, exp(t * inner(g, g)))]
    return unfold(premises, mean, value, exists(mean))


def gaussian_bell(mean: Expect, centre: Term, spread: Term, a: Term, b: Term, c: Term) -> Inference:
    """The mean of exp(c + b'h - h'Ah / 2), where h is a Gaussian column less its centre, with covariance S.

    It exists if I + R A R is definite, where R is the root of S.
    """
    g = mean.over[0]
    _law(g, "gaussian")
    fixed = all(g not in part.randoms for part in (a, b, c))
    need(mean.over == (g,) and g.shape[1] == 1 and fixed, "the exponent is not a quadratic in one column")
    h, scale = g - centre, eye(g.shape[0]) + spread @ a
    premises: list[Premise] = [
        Eq(centre, Expect(g, (g,))),
        Eq(spread, Variance(g, (g,))),
        Eq(mean.body, exp(c + inner(b, h) - inner(h, a @ h) / 2)),
        psd(scale @ spread),
    ]
    return unfold(premises, mean, exp(c + inner(b, inv(scale) @ spread @ b) / 2) / sqrt(det(scale)), exists(mean))


def gaussian_direction(mean: Expect, top: Term, order: int, k: int) -> Inference:
    """The mean of a homogeneous polynomial over |g|^(2k). The length of g is independent of its direction."""
    g = mean.over[0]
    law, entries = _law(g, "gaussian"), as_term(g.shape[0]) * g.shape[1]
    need(mean.over == (g,) and law.cov is None and k > 0, "the entries are not independent, or there are others")
    need(0 <= order <= 1000, "the degree is too high")
    need(degree(top, [g]) is not None, "the numerator is not a polynomial")
    lengths = math.prod((law.var * (entries + order - 2 * j) for j in range(1, k + 1)), start=as_term(1))
    premises = [
        *_centred(g),
        entries + order > 2 * k,
        Eq(substitute(top, {g: 2 * g}), 2**order * top),
        Eq(mean.body, top / inner(g, g) ** k),
    ]
    return unfold(premises, mean, Expect(top, (g,)) / lengths, exists(mean))


def gaussian_size(mean: Expect, a: Term, rest: Term) -> Inference:
    """The mean of |a| times a polynomial, where a is a centred normal variable.

    In Hermite polynomials, |z| is sqrt(2 / pi) (1 + (z^2 - 1) / 2 + ...), and the others have degree 4 or more.
    """
    for x in mean.over:
        _law(x, "gaussian")
    order = degree(rest, mean.over)
    need(degree(a, mean.over) in (0, 1) and order in (0, 1, 2, 3), "a degree is too high")
    spread, plain = Expect(a * a, mean.over), Expect(rest, mean.over)
    weighted = plain if order in (0, 1) else (plain + Expect(a * a * rest, mean.over) / spread) / 2
    premises: list[Premise] = [Eq(Expect(a, mean.over), 0), Eq(mean.body, abs(a) * rest)]
    return unfold(premises, mean, sqrt(2 / Pi()) * sqrt(spread) * weighted, exists(mean))


def signs_are_subgaussian(exponent: Term, x: Symbol) -> Inference:
    """Hoeffding's lemma, from cosh t <= exp(t^2 / 2)."""
    _law(x, "rademacher")
    need(degree(exponent, [x]) in (0, 1), "the exponent is not affine")
    mean = Expect(exp(exponent), (x,))
    bound = exp(Expect(exponent, (x,)) + Variance(exponent, (x,)) / 2)
    return Inference((), (exists(mean), mean <= bound), (exists(mean),))


def inverse_norm_moment(g: Symbol) -> Inference:
    """A bounded density makes 1 / |g|^2 integrable from three dimensions on."""
    law, mean = _law(g, "gaussian"), Expect(1 / inner(g, g), (g,))
    covariance = law.var * (eye(1) if law.cov is None else law.cov)
    return Inference((as_term(g.shape[0]) * g.shape[1] >= 3, pd(covariance)), (exists(mean),), (exists(mean),))


def gaussian_polynomial_nonzero(x: Term) -> Inference:
    """A polynomial in Gaussians vanishes either almost surely or almost never."""
    for symbol in x.randoms:
        _law(symbol, "gaussian")
    need(degree(x, x.randoms) is not None, "the term is not a polynomial")
    return infer([E(inner(x, x)) > 0], inner(x, x) > 0)


def inverse_wishart(mean: Expect, g: Symbol, transposed: bool, a: Term, middle: Term | None, known: bool) -> Inference:
    """The mean of inv(W), or of inv(W) B inv(W), where W = Z'Z and Z = G A has independent Gaussian rows.

    With m rows, p columns and row covariance S, the first needs m >= p + 2 and the second m >= p + 4.
    The first exists only then, so it is enough if it is `known` to exist.
    """
    law = _law(g, "gaussian")
    need(mean.over == (g,) and g not in (*a.randoms, *(() if middle is None else middle.randoms)), "a factor is random")
    need(law.cov is None or not (transposed or g.shape[1] == 1), "the rows are not independent")
    z = (g.T if transposed else g) @ a
    scale = law.var * (a.T @ a if law.cov is None else a.T @ law.cov @ a)
    spare, sample, exact = as_term(z.shape[0]) - z.shape[1], inv(z.T @ z), inv(scale)
    if middle is None:
        least, body, value = 2, sample, exact / (spare - 1)
    else:
        least, body = 4, sample @ middle @ sample
        top = exact @ ((spare - 2) * middle + middle.T) @ exact + tr(middle @ exact) * exact
        value = top / (spare * (spare - 1) * (spare - 3))
    enough = exists(mean) if known and middle is None else spare >= least
    premises = [*_centred(g), enough, invertible(scale), Eq(mean.body, body)]
    return unfold(premises, mean, value, exists(mean), *conditions(value))
