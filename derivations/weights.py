"""Substitute the minimiser, and combine the terms into the weights w_i of (24)."""

from setting import Sigma, beta, d, diagonal, error, i, lam, s, v, w

from rpsym import Derivation, Eq, Min, Sum, argmin, define, norm

proof = Derivation("The weights")
proof.assume(s > 0, diagonal)
best = define("v_star", argmin(error, v), latex="v^{*}")
below = (1 + 1 / d) * lam[i] + s / d

with proof.theorem("The least error", kind="lemma"):
    least = (
        proof.calc(Min(error, v), name="substitution")
        .eq(
            beta.T @ Sigma @ beta
            - 2 * beta.T @ Sigma @ best
            + (1 + 1 / d) * best.T @ Sigma @ best
            + s / d * norm(best) ** 2
        )
        .eq(
            Sum(
                beta[i] ** 2 * lam[i]
                - 2 * beta[i] * best[i] * lam[i]
                + (1 + 1 / d) * best[i] ** 2 * lam[i]
                + s / d * best[i] ** 2,
                i,
            ),
            "entry by entry",
        )
        .eq(
            Sum(
                beta[i] ** 2 * lam[i]
                - 2 * beta[i] ** 2 * lam[i] * (lam[i] / below)
                + beta[i] ** 2 * lam[i] * (1 + 1 / d) * (lam[i] ** 2 / below**2)
                + beta[i] ** 2 * lam[i] * (s / d) * (lam[i] / below**2),
                i,
            ),
            "insert the minimiser",
        )
        .eq(Sum(beta[i] ** 2 * lam[i] * w[i], i), "combine")
    )

with proof.theorem("Lowest terms", kind="lemma") as state:
    proof.text("Minimising afresh gives a shorter formula,")
    found = proof.derive(Min(error, v), name="found")
    proof.text("because the numerator and the denominator of the printed weight share a factor:")
    lowest = proof.derive(w[i], name="lowest-terms")
    proof.claim(Eq(found.rhs, Sum(beta[i] ** 2 * lam[i] * lowest.rhs, i)), name="agreement")
    positive = proof.claim(w[i] > 0, name="positive", lines=True)
    state(lowest, positive, proof.claim(w[i] <= 1, name="at-most-one", lines=True))

if __name__ == "__main__":
    proof.main()
