"""Sketch-and-solve least squares with a Gaussian embedding: its mean, and the price in residual."""

from rpsym import Derivation, E, Eq, define, dims, gaussian, inv, matrix, norm, pinv, rank, vector

n, p, m = dims("n p m")
X, y = matrix("X", n, p), vector("y", n)
S = gaussian("S", m, n, var=1 / m)
exact = define("w_star", pinv(X) @ y, latex="w^{*}")
sketched = define("w_hat", pinv(S @ X) @ S @ y)

proof = Derivation("Sketch and solve")
proof.assume(Eq(rank(X), p), m >= p + 2)

with proof.theorem("Bias and residual") as state:
    proof.text("The matrix ", S @ X, " has independent Gaussian rows, so")
    proof.derive(E(inv(X.T @ S.T @ S @ X)), name="inverse")
    proof.text("The residual is orthogonal to the columns of ", X, ", so its sketch is independent of theirs, and")
    unbiased = proof.claim(Eq(E(sketched), exact), name="unbiased")
    proof.text("By Pythagoras the residual splits into that of the exact solution and an inverse Wishart mean:")
    residual = proof.claim(
        Eq(E(norm(y - X @ sketched) ** 2), (1 + p / (m - p - 1)) * norm(y - X @ exact) ** 2),
        name="residual",
        lines=True,
    )
    state(unbiased, residual)

if __name__ == "__main__":
    proof.main()
