"""Theorem 4: the risk of the estimator that is averaged over all projections."""

from setting import averaged_risk, beta, d, diagonal, eta, full_rank, i, lam, p, sigma, w
from theorem3 import at_most_one, corollary, positive, total

from rpsym import Derivation, Eq, Sum, define

t = lam[i] / eta[i]
tau = define("tau", Sum(t**2, i))

proof = Derivation("The averaged estimator")
proof.assume(diagonal, *full_rank)

with proof.theorem("Theorem 4 of the paper") as state:
    proof.text("The averaged fit is linear in the noise, so")
    exact = proof.claim(
        Eq(averaged_risk, sigma**2 * Sum(t**2, i) + Sum(beta[i] ** 2 * lam[i] * (1 - t) ** 2, i)), name="exact"
    )
    bias = proof.claim((1 - t) ** 2 <= w[i] ** 2, name="bias", by=[corollary, at_most_one])
    with_tau = proof.claim(
        averaged_risk <= sigma**2 * tau + Sum(beta[i] ** 2 * lam[i] * w[i] ** 2, i), name="with-tau", by=[bias]
    )
    square = proof.claim(t**2 <= t, name="square", by=[at_most_one, positive])
    upper = proof.calc(tau, name="upper").le(Sum(t, i), by=[square]).eq(d, by=[total])
    lower = proof.claim(tau >= d**2 / p, name="lower", why="Cauchy-Schwarz", by=[total])
    state(with_tau, lower, upper)

with proof.theorem("A bound without τ", kind="corollary"):
    bound = proof.claim(
        averaged_risk <= sigma**2 * d + Sum(beta[i] ** 2 * lam[i] * w[i] ** 2, i),
        name="bound",
        by=[with_tau, upper],
        lines=True,
    )

if __name__ == "__main__":
    proof.main()
