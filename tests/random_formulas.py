"""Seeded random formulas of any shape, over the whole vocabulary, and values for the symbols of the closed ones."""

from fractions import Fraction
from random import Random

import numpy as np

import rpsym as r
from rpsym.terms.nodes import as_term
from rpsym.terms.sizes import as_dim

n, p = r.dims("n p")
a, b = r.scalars("a b")
c = r.scalars("c", positive=True)
T, s, t = r.naturals("T s t")
x, y, z = *r.vector("x y", p), r.vector("z", n)
A, X, K = r.matrix("A", p, p), r.matrix("X", n, p), r.matrix("K", n, n, symmetric=True)
S, D = r.matrix("S", p, p, pd=True), r.matrix("D", p, p, diagonal=True)
i, j, k, m = *r.index("i j", p), *r.index("k m", n)
g, w, pick = r.gaussian("g", p), r.random_variable("w"), r.uniform_index("pick", p)
f, family, path = r.function("f", p, differentiable=True), r.function("family", 1, over=p), r.sequence("path", p)
SYMBOLS = [n, p, a, b, c, T, x, y, z, A, X, K, S, D]
NAMES = {str(each): each for each in [*SYMBOLS, s, t, i, j, k, m, g, w, pick, f, family, path]}
INDICES = {p: (i, j), n: (k, m)}
NUMBERS = [0, 1, 1, 2, 3, -1, -2, Fraction(1, 2), Fraction(1, 3), Fraction(-2, 7), Fraction(123457, 987651)]
BOTH, TIMES = as_dim(n + p), as_dim(n * p)


def values(seed):
    random = np.random.default_rng(seed)
    rows, columns, last = [(3, 2, 2), (2, 3, 0), (2, 2, 3), (1, 2, 1), (3, 1, 1)][seed % 5]
    found = {n: rows, p: columns, T: last}
    for each in SYMBOLS:
        if each not in found:
            found[each] = random.integers(-90, 90, [found[side] for side in each.shape if side != 1]) / 64 + 1 / 128
    found[c], found[K], found[D] = abs(found[c]), found[K] + found[K].T, np.diag(np.diag(found[D]))
    found[S] = found[S] @ found[S].T + np.eye(columns)
    return found


class Formulas:
    """With `closed`, they are those that have a value. Otherwise they have means, minima and functions too."""

    def __init__(self, seed, closed):
        self.random, self.closed, self.names = Random(seed), closed, {}

    def any(self, depth):
        shape = self.random.choice([(1, 1), (1, 1), (1, 1), (p, 1), (1, n), (p, p), (p, p), (n, p), (BOTH, 1)])
        return self.term(*shape, depth, {})

    def term(self, rows, columns, depth, bound):
        """`bound` has the size of each index in scope, or None for a counter."""
        choose = self.random.choice

        def of(rows=1, columns=1, **more):
            inner = bound | {NAMES[name]: size for name, size in more.items()}
            return self.term(rows, columns, self.random.randint(max(0, depth - 2), depth - 1), inner)

        if BOTH in (rows, columns) or TIMES in (rows, columns):
            return self._composed(rows, columns, lambda *shape: self.term(*shape, max(depth - 1, 0), bound))
        if depth == 0:
            return self._leaf(rows, columns, bound)
        size, inner = choose([n, p]), choose([1, n, n, p, p, p, BOTH, TIMES])
        index, counter = choose(INDICES[size]), choose([s, t])
        over, last = {index.name: size}, choose([T, p, T + 1, 2, *bound])

        def same(**more):
            return of(rows, columns, **more)

        def definite(size):
            root = of(choose([n, p]), size)
            return choose([root.T @ root + c * r.eye(size), r.eye(size) + root.T @ root])

        def symmetric(size):
            half = of(size, size)
            return choose([half + half.T, half @ half.T - r.eye(size), half.T + 2 * half - half])

        def entries():
            indices = [choose(INDICES[rows])] + ([] if columns == 1 else [INDICES[columns][1]])
            indices[0] = INDICES[rows][0] if indices[1:] else indices[0]
            return r.entries(of(**{each.name: each.dim for each in indices}), *indices)

        sums = [
            lambda: r.Sum(same(**over), index),
            lambda: r.Sum(same(**{counter.name: None}), (counter, choose([0, 1, 2]), last)),
        ]
        options = [
            lambda: same() + same(),
            lambda: same() - same() + same(),
            lambda: -same(),
            lambda: of() * same(),
            lambda: same() * of(),
            lambda: same() / of(),
            lambda: of(rows, inner) @ of(inner, columns),
            lambda: of(rows, inner) @ of(inner, size) @ of(size, columns),
            lambda: of(rows, inner) @ of(inner, inner) @ of(inner, columns),
            lambda: of(columns, rows).T,
            lambda: r.hadamard(same(), same()),
            lambda: r.pinv(choose([self._leaf(columns, rows, {}), self._leaf(columns, rows, bound)])),
            lambda: r.kron(of(rows, 1), of(1, columns)),
            lambda: self._named(same()),
        ]
        options += sums * 3
        if rows != 1:
            options += [entries, entries]
        if rows != 1 == columns:
            options += [
                lambda: r.diag(of(rows, rows)),
                lambda: r.eigvals(symmetric(rows)),
                lambda: r.vec(of(1, rows)),
            ]
        if rows == columns:
            options += [
                lambda: r.inv(choose([definite(rows), same() + 3 * r.eye(rows)])),
                lambda: r.inv(definite(rows)),
                lambda: r.diag(of(rows)),
                lambda: same() + of() * r.eye(rows),
                lambda: same() ** choose([0, 2, 3, 5, -1, -2, T]),
                lambda: choose([r.sqrtm, r.logm])(definite(rows)),
                lambda: r.expm(symmetric(rows) / 8),
                lambda: self._eigen(definite(rows)),
            ]
        if (rows, columns) == (1, 1):
            options += [
                lambda: of(size)[self._position(size, bound)],
                lambda: of(size, p)[self._position(size, bound), self._position(p, bound)],
                lambda: of(size, size)[self._position(size, bound), self._position(size, bound)],
                lambda: choose([abs, r.sigmoid, r.tanh, r.exp])(of()),
                lambda: choose([r.sqrt, r.log])(of() ** 2 + c),
                lambda: choose([r.maximum, r.minimum])(of(), of()),
                lambda: choose([2, c, Fraction(1, 3), abs(of()) + 1]) ** of(),
                lambda: choose([r.tr, r.tr, r.det])(of(inner, inner)),
                lambda: r.rank(self._leaf(size, p, bound)),
                lambda: r.norm(of(inner, choose([1, n, p]))) ** choose([1, 2, 2, 4]),
                lambda: r.norm(of(size, choose([1, p])), choose([1, 2, r.oo, "nuc"])),
                lambda: choose([r.eigmax, r.eigmin])(symmetric(size)),
                lambda: r.amax(of(inner)),
                lambda: r.logdet(definite(size)),
                lambda: r.Prod(of(**over), index),
                lambda: r.Prod(of(**{counter.name: None}), (counter, 1, last)),
                lambda: r.logpdf(r.Normal(of(size), definite(size)), of(size)),
                lambda: r.KL(r.Normal(of(), c), r.Normal(0, definite(1))),
                lambda: r.entropy(r.Normal(of(size), definite(size))),
                lambda: self._delicate(of(), of(), of(**over), index, of(inner, inner)),
                lambda: self._delicate(of(), of(), of(**over), index, of(size, size)),
            ]
        if not self.closed:
            options += [lambda: self._open(rows, columns, of)] * 5
        return choose(options)()

    def _named(self, body):
        if body.indices or any(each in (s, t) for each in body.free):
            return body
        name = f"name{len(self.names)}"
        return self.names.setdefault(name, r.define(name, body))

    def _eigen(self, matrix):
        lam, V = self.random.choice([r.eigh(matrix), (r.eigvals(matrix), r.eigvecs(matrix))])
        return V @ r.diag(r.hadamard(lam, lam)) @ V.T

    def _delicate(self, u, v, entry, index, square):
        """The forms that floating point needs restated."""
        total, exp, log = r.Sum(r.exp(entry), index), r.exp, r.log
        return self.random.choice(
            [
                log(1 + exp(u)),
                log(exp(u) + exp(v)),
                log(1 - exp(-abs(u) - 1)),
                log(r.sigmoid(u)) + log(1 - 1 / (exp(-v) + 1)),
                -v * exp(u) / (1 + exp(u)) ** 2,
                (exp(u) - 1) * (1 - exp(v)),
                log(total / n),
                exp(u) ** 2 / total,
                log(r.det(square)),
                log(abs(r.det(square)) * c**u / exp(v)),
                log(r.sqrt(r.det(square) ** 2) * u),
                log(r.Prod(entry, index)),
            ]
        )

    def _size(self, bound):
        return self.random.choice([p if size is None else size for size in bound.values()])

    def _position(self, size, bound):
        own = [each for each, over in bound.items() if over == size]
        counters = [each + shift for each, over in bound.items() if over is None for shift in (0, 1)]
        counters += [each for each, over in bound.items() if over is None]
        return self.random.choice([1, 2, size, *own * 6, *counters, *(size + 1 - each for each in own)])

    def _leaf(self, rows, columns, bound):
        choose = self.random.choice
        if rows == 1 != columns or (rows, columns) == (p, n):
            return self._leaf(columns, rows, bound).T
        if rows == 1 and bound and self.random.random() < 0.7:
            size, other = (self._size(bound) for _ in range(2))
            here, there = self._position(size, bound), self._position(other, bound)
            return as_term(
                choose([choose(list(bound)), self._leaf(size, 1, {})[here], self._leaf(size, other, {})[here, there]])
            )
        if rows != 1 == columns and bound and self.random.random() < 0.5:
            size = self._size(bound)
            return self._leaf(rows, size, {}) @ r.unit(self._position(size, bound), size)
        if rows == 1:
            entries = [x[self._position(p, bound)], X[self._position(n, bound), self._position(p, bound)]]
            return as_term(choose([a, b, c, n, T, r.pi, *(choose(NUMBERS) for _ in range(3)), *bound, *entries * 2]))
        stock = [each for each in SYMBOLS if each.shape == (rows, columns)] * 3
        if columns == 1:
            stock += [
                r.ones(rows),
                r.unit(self._position(rows, bound), rows),
                r.unit(self._position(rows, bound), rows),
            ]
        if rows == columns:
            stock += [r.eye(rows)] * 2
        return r.zeros(rows, columns) if self.random.random() < 0.03 else choose(stock)

    def _composed(self, rows, columns, of):
        if rows == TIMES and columns == 1 and self.random.random() < 0.5:
            return r.vec(of(n, p))
        if TIMES in (rows, columns):
            (a, b), (c, d) = ((n, p) if side == TIMES else self.random.sample([1, side], 2) for side in (rows, columns))
            return r.kron(of(a, c), of(b, d))
        heights, widths = ((n, p) if side == BOTH else (side,) for side in (rows, columns))
        return r.block([[of(height, width) for width in widths] for height in heights])

    def _open(self, rows, columns, of):
        choose = self.random.choice
        loss, noisy = of() * r.norm(x) ** 2, of(p) + g
        constraints = choose([[], [r.Eq(r.ones(p).T @ x, 1)], [x[i] >= 0, r.Ne(x, 0), r.Loewner(0, S)]])
        scalar = choose(
            [
                lambda: r.E(noisy.T @ g, *choose([[], [g]])),
                lambda: r.E(w * of(), given=choose([w, [w, g]])),
                lambda: r.tr(r.Var(noisy)) + r.Var(w, given=g) + r.tr(r.Cov(noisy, g, given=choose([[], w]))),
                lambda: r.grad(loss, x)[1] + r.tr(r.hessian(loss, x) + r.jacobian(of() * x, x)),
                lambda: choose([r.Min, r.Max])(x.T @ y * a, x, constraints),
                lambda: r.norm(choose([r.argmin, r.argmax])(x.T @ y * a, x, constraints)),
                lambda: f(of(p)) + f.grad(path[T + 1]).T @ f.hessian(of(p)) @ path[0],
                lambda: r.E(family[pick](of()) * r.unit(pick).T @ x),
                lambda: r.Sum(of(t=None), (t, 0, r.oo)),
            ]
        )()
        return scalar * of(rows, columns)
