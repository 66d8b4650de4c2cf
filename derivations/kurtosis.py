"""Equation (22) and Theorem 2's expansion for any law of the entries, such as Rademacher and sparse ones."""

from setting import Sigma, X, beta, d, i, p, s, v

from rpsym import Derivation, E, Eq, Sum, iid, norm, rademacher, scalars

kappa = scalars("kappa")
R = iid("R", p, d, var=1 / d, kurtosis=kappa)

proof = Derivation("Projections of any kurtosis")

with proof.theorem("Error of a sketch") as state, proof.assuming(kappa >= 1):
    proof.text("The fourth cumulant adds a diagonal term to the fourth moment:")
    proof.derive(E(R @ R.T @ Sigma @ R @ R.T), name="fourth-moment")
    expansion = proof.claim(
        Eq(
            E(norm(X @ beta - X @ R @ R.T @ v) ** 2),
            beta.T @ Sigma @ beta
            - 2 * beta.T @ Sigma @ v
            + (1 + 1 / d) * v.T @ Sigma @ v
            + s / d * norm(v) ** 2
            + (kappa - 3) / d * Sum(Sigma[i, i] * v[i] ** 2, i),
        ),
        name="expansion",
        lines=True,
    )
    gaussian_part = norm(X @ beta) ** 2 / d + s * norm(beta) ** 2 / d
    extra = Sum(Sigma[i, i] * beta[i] ** 2, i)
    at_beta = proof.claim(
        Eq(E(norm(X @ beta - X @ R @ R.T @ beta) ** 2), gaussian_part + (kappa - 3) / d * extra),
        name="at-beta",
        lines=True,
    )
    state(expansion, at_beta)

with proof.theorem("Random signs", kind="corollary"):
    signs = rademacher("B", p, d, var=1 / d)
    sign_error = E(norm(X @ beta - X @ signs @ signs.T @ beta) ** 2)
    proof.calc(sign_error, name="signs").eq(gaussian_part - 2 / d * extra, "the kurtosis is 1").le(gaussian_part)

proof.text("A sparse projection, whose entries are nonzero with probability $q$, has kurtosis $1/q$.")

if __name__ == "__main__":
    proof.main()
