"""Hutchinson's estimator of a trace: random signs are unbiased, and beat Gaussian probes."""

from rpsym import Derivation, E, Eq, Var, diag, dims, gaussian, matrix, norm, rademacher, tr

p = dims("p")
A = matrix("A", p, p, symmetric=True)
z, g = rademacher("z", p), gaussian("g", p)

proof = Derivation("Hutchinson's trace estimator")

with proof.theorem("Mean and variance") as state:
    mean = proof.claim(Eq(E(z.T @ A @ z), tr(A)), name="mean")
    variance = (
        proof.calc(Var(z.T @ A @ z), name="variance")
        .eq(2 * (norm(A) ** 2 - norm(diag(A)) ** 2), "the diagonal does not vary")
        .le(2 * norm(A) ** 2)
        .eq(Var(g.T @ A @ g))
    )
    state(mean, variance)

if __name__ == "__main__":
    proof.main()
