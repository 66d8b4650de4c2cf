"""The second and fourth moments of a Gaussian projection, and equation (22)."""

from setting import Sigma, X, beta, d, error, p, phi, s, v

from rpsym import Derivation, E, Eq, eye, norm

proof = Derivation("Moments of a Gaussian projection")
proof.text("Every bound rests on two moments of ", phi, ".")

with proof.theorem("Moments", kind="lemma") as state:
    second = proof.claim(Eq(E(phi @ phi.T), eye(p)), name="second-moment")
    proof.text("Pairing the four factors in all three ways gives")
    fourth = proof.derive(E(phi @ phi.T @ Sigma @ phi @ phi.T), name="fourth-moment")
    state(second, fourth)

with proof.theorem("Error of a sketch", kind="lemma"):
    expansion = (
        proof.calc(error, name="expansion")
        .eq(
            beta.T @ Sigma @ beta
            - 2 * beta.T @ Sigma @ E(phi @ phi.T) @ v
            + v.T @ E(phi @ phi.T @ Sigma @ phi @ phi.T) @ v,
            "expand the square",
        )
        .eq(beta.T @ Sigma @ beta - 2 * beta.T @ Sigma @ v + v.T @ fourth.rhs @ v, "insert the moments")
        .eq(beta.T @ Sigma @ beta - 2 * beta.T @ Sigma @ v + (1 + 1 / d) * v.T @ Sigma @ v + s / d * norm(v) ** 2)
    )

with proof.theorem("Sketching the coefficients", kind="lemma"):
    own_error = E(norm(X @ beta - X @ phi @ phi.T @ beta) ** 2, phi)
    worked = proof.derive(own_error, name="worked", lines=True)
    proof.text("Written with norms, this is")
    at_beta = proof.claim(Eq(own_error, norm(X @ beta) ** 2 / d + s * norm(beta) ** 2 / d), name="at-beta", by=[worked])

if __name__ == "__main__":
    proof.main()
