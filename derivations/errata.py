"""Where the appendix is not true as printed. Each false line stands beside its correction."""

from kurtosis import extra, gaussian_part, sign_error
from setting import Sigma, T, beta, d, diagonal, error, eta, full_rank, i, lam, s, sigma, v

from rpsym import Derivation, Eq, Sum, argmin, tr

proof = Derivation("Errata")
proof.text(
    "These corrections are to the appendix of Thanei, Heinze and Meinshausen, "
    "Random Projections for Large-Scale Regression (2017). Its four theorems survive them."
)

with proof.assuming(diagonal, *full_rank):
    proof.text("The proof of Theorem 3 drops a factor ", sigma**2, " from the noise term.")
    proof.refute(Eq(sigma**2 * tr(Sigma @ T), Sum(lam[i] / eta[i], i)), name="dropped-variance")
    proof.text("It should read")
    proof.claim(Eq(sigma**2 * tr(Sigma @ T), sigma**2 * Sum(lam[i] / eta[i], i)), name="with-variance")

with proof.assuming(s > 0):
    entry = Eq(argmin(error, v)[i], beta[i] * Sigma[i, i] / ((1 + 1 / d) * Sigma[i, i] + s / d))
    proof.text("The proof of Theorem 2 reads the minimiser entry by entry, which fails for a general design.")
    proof.refute(entry, name="entrywise")
    with proof.assuming(diagonal):
        proof.text("Like every sum over eigenvalues in the appendix, it needs ", Sigma, " to be diagonal:")
        proof.claim(entry, name="entrywise-diagonal")

proof.text("The paper's (22) is for Gaussian entries only. It fails for random signs.")
proof.refute(Eq(sign_error, gaussian_part), name="signs")
proof.text("They have kurtosis 1, and")
proof.claim(Eq(sign_error, gaussian_part - 2 / d * extra), name="signs-corrected")

proof.text(
    "Four more findings are not formulas. First, the opening display in the proof of Theorem 3 names the averaged "
    "estimator, but computes the risk of the single one."
)
proof.text(
    "Second, Theorems 3 and 4 assume only that the rank is at least $d$. The mean ",
    T,
    " exists if the rank is $p$ or at least $d + 2$, and otherwise it does not. We state both at full column rank.",
)
proof.text(
    "Third, symmetry alone does not put the minimum of the sum of squares at a constant vector. "
    "The Cauchy-Schwarz inequality does, so the bound holds."
)
proof.text(
    "Fourth, the paper's (28) and (30) also need each shrinkage factor to lie between 0 and 1. "
    "That is true, but the paper does not show it."
)

if __name__ == "__main__":
    proof.main()
