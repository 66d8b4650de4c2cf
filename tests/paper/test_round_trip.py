"""Random terms are printed and read back. Only the grouping of sums and products, which is not printed, may change."""

from fractions import Fraction
from random import Random

import rpsym as r
from rpsym.paper.read import read_paper
from rpsym.terms import nodes as n

DECLARATIONS = r"""
% rpsym dims n, p
% rpsym index k over p
% rpsym let x, \alpha \in \mathbb{R}
% rpsym let u, \hat{\beta}, w \in \mathbb{R}^{p}
% rpsym let A, \Sigma \in \mathbb{R}^{p \times p}
% rpsym let X \in \mathbb{R}^{n \times p}
% rpsym let g, h \in \mathbb{R}^{p} gaussian
"""
rows, p = r.dims("n p")
x, alpha = r.scalars("x alpha")
u, beta, w = r.vector("u beta_hat w", p)
A, Sigma = r.matrix("A Sigma", p, p)
X = r.matrix("X", rows, p)
g, h = r.gaussian("g h", p)
i, j, k = r.index("i j k", p)

LEAVES = {
    "s": [x, alpha, rows, u[1], A[1, 2], x + 2, Fraction(2, 3) * x, 0.001 * alpha, r.norm(X)],
    "v": [u, beta, g, r.ones(p)],
    "m": [A, Sigma, X.T @ X, r.eye(p)],
}
RULES = {
    "s": [
        lambda s, v, m: s() + s(),
        lambda s, v, m: s() - s(),
        lambda s, v, m: -s(),
        lambda s, v, m: s() * s(),
        lambda s, v, m: s() * 2,
        lambda s, v, m: s() / s(),
        lambda s, v, m: s() ** 2,
        lambda s, v, m: s() ** (1 / rows),
        lambda s, v, m: r.sqrt(s()),
        lambda s, v, m: r.log(s()),
        lambda s, v, m: r.exp(s()),
        lambda s, v, m: abs(s()),
        lambda s, v, m: v().T @ v(),
        lambda s, v, m: v()[2],
        lambda s, v, m: m()[2, 1],
        lambda s, v, m: r.norm(v()) ** 2,
        lambda s, v, m: r.norm(m()),
        lambda s, v, m: r.tr(m()),
        lambda s, v, m: r.det(m()),
        lambda s, v, m: r.rank(m()),
        lambda s, v, m: r.Sum(v()[i] * s(), i),
        lambda s, v, m: r.Sum(m()[i, j] + u[j], i, j),
        lambda s, v, m: r.E(s()),
        lambda s, v, m: r.E(h.T @ v(), h),
        lambda s, v, m: r.Var(s()),
        lambda s, v, m: r.Min(r.norm(w - v()) + s(), w),
        lambda s, v, m: r.Min(w.T @ v(), w, subject_to=[r.norm(w) <= 1, w[k] >= 0]),
    ],
    "v": [
        lambda s, v, m: v() + v(),
        lambda s, v, m: v() - v(),
        lambda s, v, m: s() * v(),
        lambda s, v, m: v() * s(),
        lambda s, v, m: v() / s(),
        lambda s, v, m: m() @ v(),
        lambda s, v, m: r.diag(m()),
        lambda s, v, m: r.E(v()),
        lambda s, v, m: r.entries(v()[i] ** 2, i),
        lambda s, v, m: r.Sum(u[i] * r.unit(i), i),
        lambda s, v, m: r.grad(w.T @ m() @ w, w),
        lambda s, v, m: r.argmin(r.norm(m() @ w - u), w),
    ],
    "m": [
        lambda s, v, m: m() + m(),
        lambda s, v, m: m() - m(),
        lambda s, v, m: -m(),
        lambda s, v, m: m() @ m(),
        lambda s, v, m: s() * m(),
        lambda s, v, m: m().T,
        lambda s, v, m: m() ** 2,
        lambda s, v, m: r.inv(m()),
        lambda s, v, m: r.pinv(m()),
        lambda s, v, m: v() @ v().T,
        lambda s, v, m: r.diag(v()),
        lambda s, v, m: r.Var(v()),
        lambda s, v, m: r.entries(u[i] * v()[j], i, j),
    ],
}


def random_term(random, kind, depth):
    if not depth:
        return random.choice(LEAVES[kind])
    makers = [lambda kind=kind: random_term(random, kind, random.randrange(depth)) for kind in "svm"]
    return random.choice(RULES[kind])(*makers)


def signed(term):
    """A product as its sign and its factors in order."""
    match term:
        case n.Neg(arg):
            sign, factors = signed(arg)
            return -sign, factors
        case n.Mul(left, right) | n.MatMul(left, right):
            (a, first), (b, second) = signed(left), signed(right)
            return a * b, first + second
        case n.Div(top, bottom):
            sign, factors = signed(top)
            return sign, [("/", factors, tree(bottom))]
        case n.Number(value) if value.denominator > 1:
            return signed(n.Div(n.as_term(value.numerator), n.as_term(value.denominator)))
        case n.Add():
            return 1, [("+", summands(term))]
        case n.Expect(body, over) | n.Variance(body, over):
            return 1, [(type(term), tree(body), sorted(map(tree, over)))]
        case n.Symbol():
            return 1, [r.latex(term)]
    return 1, [(type(term), tree(term.fields))]


def summands(term):
    return [each for part in term.terms for each in summands(part)] if isinstance(term, n.Add) else [tree(term)]


def tree(part):
    if isinstance(part, n.Index):
        return r.latex(part)
    if isinstance(part, n.Term):
        return signed(part)
    if isinstance(part, n.Node):
        return 1, [(type(part), tree(part.fields))]
    return [tree(each) for each in part] if isinstance(part, tuple) else part


def test_random_terms_are_read_back(write):
    random = Random(0)
    terms = [random_term(random, random.choice("ssvm"), 4) for _ in range(600)]
    displays = [rf"\[ {r.latex(term)} = 0 \]" for term in terms]
    steps = read_paper(write(DECLARATIONS + "\n".join(displays))).steps
    for term, display, step in zip(terms, displays, steps, strict=True):
        assert step.relation is not None, f"{display}: {step.unread}"
        assert tree(step.lhs) == tree(term), display


def test_the_comparison_tells_near_misses_apart():
    pairs = [
        (A @ Sigma, Sigma @ A),
        (x - (alpha + x), x - alpha + x),
        (r.tr(A) ** 2, r.tr(A**2)),
        (x / 2 * x, x / (2 * x)),
    ]
    assert all(tree(a) != tree(b) for a, b in pairs)
