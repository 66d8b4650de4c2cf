"""Seeded random terms over every kind of node."""

from fractions import Fraction
from random import Random

import rpsym as r

n, p = r.dims("n p")
x, alpha = r.scalars("x alpha")
u, beta = r.vector("u beta_hat", p)
A, Sigma = r.matrix("A Sigma", p, p)
g = r.gaussian("g", p)
i = r.index("i", p)


def scalar(random: Random, depth: int):
    if depth == 0:
        return random.choice([x, alpha, n, u[1], A[1, 2], x + 2, Fraction(2, 3) * x, 3 * alpha])
    s, v, m = (lambda make=make: make(random, random.randrange(depth)) for make in (scalar, column, square))
    return random.choice(
        [
            lambda: s() + s(),
            lambda: s() - s(),
            lambda: -s(),
            lambda: s() * s(),
            lambda: s() * 2,
            lambda: s() / s(),
            lambda: s() / s(),
            lambda: s() ** 2,
            lambda: r.sqrt(s() ** 2 + 1),
            lambda: r.log(1 + s() ** 2),
            lambda: abs(s()),
            lambda: v().T @ v(),
            lambda: v()[2],
            lambda: r.norm(v()) ** 2,
            lambda: r.norm(m()) ** 2,
            lambda: r.tr(m()),
            lambda: r.det(m()),
            lambda: r.Sum(v()[i] * s(), i),
            lambda: r.E((g.T @ u) ** 2 * x),
        ]
    )()


def column(random: Random, depth: int):
    if depth == 0:
        return random.choice([u, beta])
    s, v, m = (lambda make=make: make(random, random.randrange(depth)) for make in (scalar, column, square))
    return random.choice(
        [
            lambda: v() + v(),
            lambda: v() - v(),
            lambda: s() * v(),
            lambda: v() * s(),
            lambda: v() / s(),
            lambda: m() @ v(),
        ]
    )()


def square(random: Random, depth: int):
    if depth == 0:
        return random.choice([A, Sigma, A, Sigma, r.eye(p)])
    s, v, m = (lambda make=make: make(random, random.randrange(depth)) for make in (scalar, column, square))
    return random.choice(
        [
            lambda: m() + m(),
            lambda: m() - m(),
            lambda: -m(),
            lambda: m() @ m(),
            lambda: s() * m(),
            lambda: m() * s(),
            lambda: m().T,
            lambda: m() ** 2,
            lambda: r.inv(m()),
            lambda: v() @ v().T,
            lambda: r.diag(v()),
        ]
    )()


def terms(count: int, depth: int):
    random = Random(0)
    return [random.choice([scalar, scalar, column, square])(random, depth) for _ in range(count)]
