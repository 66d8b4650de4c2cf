import pytest

SYMBOLS = """
from rpsym import *
n, p, d = dims("n p d")
i, j = index("i j", p)
x, y = scalars("x y")
a, b, c = scalars("a b c", positive=True)
u, v, t, lam = vector("u v t lam", p)
z, gamma = vector("z", n), vector("gamma", d)
A, B = matrix("A B", p, p)
S, R = matrix("S R", p, p, symmetric=True)
H, K = matrix("H K", p, p, psd=True)
C, P, X = matrix("C", p, p, pd=True), matrix("P", p, p, projector=True), matrix("X", n, p)
h, g, G, w = gaussian("h"), gaussian("g", p), gaussian("G", p, d), gaussian("w", p, cov=H)
r, e, f = rademacher("r", p), iid("e", p, var=a), iid("f", p, kurtosis=5)
U, Q = haar("U", p, d), haar("Q", p, p)

phi, eps = gaussian("phi", p, d, var=1 / d), iid("eps", n, var=a**2)
Sigma = define("Sigma", X.T @ X)
s = define("s", tr(Sigma))
F = define("F", phi @ inv(phi.T @ Sigma @ phi) @ phi.T)
T = define("T", E(F))
eta = define("eta", entries(1 / T[i, i], i))
weight = define("weight", entries((lam[i] + s) / ((d + 1) * lam[i] + s), i))
mse = E(norm(X @ u - X @ F @ X.T @ (X @ u + eps)) ** 2)
averaged = E(norm(X @ u - X @ E(F @ X.T @ (X @ u + eps), phi)) ** 2)
full = [Eq(Sigma, diag(lam)), Eq(rank(X), p), d <= p]
box = [Eq(Sum(t[j], j), d), t[j] >= 0, t[j] <= 1]
"""


@pytest.fixture(scope="session")
def read():
    """Reads a formula written in the symbols above."""
    names = {}
    exec(SYMBOLS, names)
    return lambda text: eval(text, names)
