"""One step of stochastic gradient descent on a quadratic, with Gaussian features and noisy labels."""

from rpsym import Derivation, E, Eq, define, dims, gaussian, grad, iid, matrix, norm, scalars, tr, vector

p = dims("p")
H = matrix("H", p, p, psd=True)
w, target = vector("w", p), vector("w_star", p, latex="w^{*}")
eta, sigma = scalars("eta sigma", positive=True)
x, eps = gaussian("x", p, cov=H), iid("eps", var=sigma**2)
loss = (x.T @ w - x.T @ target - eps) ** 2 / 2
following = define("w_next", w - eta * grad(loss, w), latex="w^{+}")
gap = define("delta", w - target)

proof = Derivation("One step of SGD")

with proof.theorem("Descent up to the noise"), proof.assuming(eta * tr(H) <= 1 / 3):
    proof.claim(Eq(E(grad(loss, w)), H @ gap), name="unbiased")
    (
        proof.calc(E(norm(following - target) ** 2), name="descent")
        .eq(
            norm(gap) ** 2
            - 2 * eta * gap.T @ H @ gap
            + eta**2 * (2 * norm(H @ gap) ** 2 + tr(H) * gap.T @ H @ gap + sigma**2 * tr(H)),
            "Gaussian moments",
        )
        .le(
            norm(gap) ** 2 - 2 * eta * gap.T @ H @ gap + eta**2 * (3 * tr(H) * gap.T @ H @ gap + sigma**2 * tr(H)),
            "no eigenvalue exceeds the trace",
        )
        .le(norm(gap) ** 2 - eta * gap.T @ H @ gap + eta**2 * sigma**2 * tr(H), "the step is small")
    )

if __name__ == "__main__":
    proof.main()
