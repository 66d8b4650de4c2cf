"""Theorem 1: the risk of compressed least squares is at most that of sketching beta itself."""

from moments import at_beta
from setting import F, Sigma, X, beta, d, enough_rank, phi, risk, s, sigma

from rpsym import Derivation, E, invertible, norm

proof = Derivation("A first bound on the risk")
proof.assume(enough_rank)

with proof.theorem("The estimator exists", kind="lemma"):
    proof.text("Some minor of ", X @ phi, " is a nonzero polynomial in a Gaussian matrix, so almost surely")
    proof.claim(invertible(phi.T @ Sigma @ phi), name="exists")

with proof.theorem("Theorem 1 of the paper"):
    steps = (
        proof.calc(risk, name="risk")
        .eq(E(norm(X @ beta - X @ F @ Sigma @ beta) ** 2, phi) + sigma**2 * d, "bias and variance")
        .le(
            E(norm(X @ beta - X @ F @ Sigma @ phi @ phi.T @ beta) ** 2, phi) + sigma**2 * d,
            "a projection is the nearest point",
        )
        .eq(E(norm(X @ beta - X @ phi @ phi.T @ beta) ** 2, phi) + sigma**2 * d, "cancel the inverse")
    )
    proof.text("With ", at_beta, " this gives")
    bound = proof.claim(
        risk <= sigma**2 * d + norm(X @ beta) ** 2 / d + s * norm(beta) ** 2 / d, name="bound", by=[steps, at_beta]
    )

if __name__ == "__main__":
    proof.main()
