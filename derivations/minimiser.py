"""The vector v whose sketch is closest to beta."""

from setting import Sigma, beta, d, diagonal, error, i, lam, p, s, v

from rpsym import Derivation, Eq, argmin, eye, grad, inv, zeros

proof = Derivation("The best vector to sketch")
proof.assume(s > 0)
curvature = (1 + 1 / d) * Sigma + s / d * eye(p)
solution = inv(curvature) @ Sigma @ beta

with proof.theorem("The minimiser", kind="lemma") as state:
    proof.text("The gradient is")
    proof.claim(Eq(grad(error, v), 2 * (1 + 1 / d) * Sigma @ v + 2 * s / d * v - 2 * Sigma @ beta), name="gradient")
    proof.text("It vanishes at one point,")
    proof.claim(Eq(2 * curvature @ solution - 2 * Sigma @ beta, zeros(p)), name="stationary")
    proof.text("and the curvature is positive definite, so that point is the only global minimum:")
    found = proof.derive(argmin(error, v), name="found")
    proof.text("This is the paper's solution:")
    state(proof.claim(Eq(argmin(error, v), solution), name="minimiser", by=[found]))

with proof.theorem("Its entries", kind="lemma"), proof.assuming(diagonal):
    entrywise = proof.claim(
        Eq(argmin(error, v)[i], beta[i] * lam[i] / ((1 + 1 / d) * lam[i] + s / d)), name="entrywise", lines=True
    )

if __name__ == "__main__":
    proof.main()
