"""The exact risks of the estimators that compressed least squares is compared with."""

from setting import Sigma, X, Y, averaged_risk, beta, beta_hat, d, diagonal, eps, full_rank, i, lam, p, phi, risk, sigma

from rpsym import Derivation, E, Eq, Sum, define, diag, eye, gaussian, inv, norm, scalars, vector

proof = Derivation("Ridge, principal components and averaging")
proof.assume(diagonal)

with proof.theorem("Ridge regression"):
    mu = scalars("mu", positive=True)
    ridge = define("beta_ridge", inv(Sigma + mu * eye(p)) @ X.T @ Y, latex=r"\hat{\beta}^{\mathrm{ridge}}")
    shrunk = lam[i] / (lam[i] + mu)
    proof.text("Ridge regression shrinks each coordinate by the factor ", shrunk, ", so")
    proof.claim(
        Eq(
            E(norm(X @ beta - X @ ridge) ** 2, eps),
            sigma**2 * Sum(shrunk**2, i) + Sum(beta[i] ** 2 * lam[i] * (1 - shrunk) ** 2, i),
        ),
        name="ridge",
    )

keep = vector("k", p)
with (
    proof.theorem("Principal component regression"),
    proof.assuming(lam[i] > 0, Eq(keep[i] ** 2, keep[i]), Eq(Sum(keep[i], i), d)),
):
    proof.text("The entries of ", keep, " are 1 for the ", d, " components that are kept, and 0 for the others.")
    components = define("beta_pcr", diag(keep) @ inv(Sigma) @ X.T @ Y, latex=r"\hat{\beta}^{\mathrm{pcr}}")
    proof.claim(
        Eq(E(norm(X @ beta - X @ components) ** 2, eps), sigma**2 * d + Sum(beta[i] ** 2 * lam[i] * (1 - keep[i]), i)),
        name="components",
        lines=True,
    )

with proof.theorem("Averaging independent projections") as state, proof.assuming(*full_rank):
    psi = gaussian("psi", p, d, var=1 / d)
    second = define("beta_tilde", psi @ inv(psi.T @ Sigma @ psi) @ psi.T @ X.T @ Y)
    single, limit = define("R_1", risk), define("R_inf", averaged_risk, latex=r"R_{\infty}")
    proof.text("The errors of two independent projections have the same mean given the noise, so")
    cross = proof.claim(
        Eq(E((X @ beta - X @ beta_hat).T @ (X @ beta - X @ second), eps, phi, psi), limit), name="cross"
    )
    proof.text("Expanding the square gives")
    pair = proof.claim(
        Eq(E(norm(X @ beta - X @ (beta_hat + second) / 2) ** 2, eps, phi, psi), limit + (single - limit) / 2),
        name="pair",
    )
    K = scalars("K", positive=True, integer=True)
    proof.text(
        "For ", K, " projections the square has ", K, " terms like ", single, " and the rest like ", limit, ", and"
    )
    proof.claim(Eq((K * single + K * (K - 1) * limit) / K**2, limit + (single - limit) / K), name="many")
    state(cross, pair)

if __name__ == "__main__":
    proof.main()
