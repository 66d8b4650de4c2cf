"""The mean error of the randomised range finder, in the Frobenius norm, with k + p Gaussian test vectors."""

from rpsym import (
    Derivation,
    E,
    Eq,
    Sum,
    block,
    define,
    dims,
    eigvals,
    eigvecs,
    eye,
    gaussian,
    index,
    inv,
    matrix,
    norm,
    pinv,
    zeros,
)

m, k, r, p = dims("m k r p")
i = index("i", r)
A = matrix("A", m, k + r)
V = matrix("V", k + r, k, orthonormal=True)
W = matrix("W", k + p, k + r)
Omega = gaussian("Omega", k + r, k + p)

Y = define("Y", A @ Omega)
P = define("P", Y @ pinv(Y))
error = norm((eye(m) - P) @ A) ** 2

proof = Derivation("The randomised range finder")
proof.assume(p >= 2)

with proof.theorem("The projection is the best fit", kind="lemma"):
    fit = (
        proof.calc(error, name="fit")
        .eq(norm(A - Y @ W) ** 2 - norm(P @ A - Y @ W) ** 2, "the two parts are orthogonal")
        .le(norm(A - Y @ W) ** 2)
    )

T = define("T", A @ (eye(k + r) - V @ V.T))
Z = define("Z", Omega.T @ V)
coefficients = Z @ inv(Z.T @ Z)

with proof.theorem("Against any subspace of dimension $k$") as states:
    draw = (
        proof.calc(error, name="draw")
        .le(norm(A - Y @ coefficients @ V.T) ** 2, by=[fit.at({W: coefficients @ V.T})])
        .eq(norm(T) ** 2 + norm(T @ Omega @ coefficients) ** 2, "$T V = 0$")
    )
    noise = proof.claim(
        Eq(E(norm(T @ Omega @ coefficients) ** 2), k / (p - 1) * norm(T) ** 2),
        name="noise",
        why="$T \\Omega$ is independent of $Z$, and $Z^\\top Z$ is a Wishart matrix",
    )
    subspace = (
        proof.calc(E(error), name="subspace")
        .le(norm(T) ** 2 + E(norm(T @ Omega @ coefficients) ** 2), by=[draw])
        .eq((1 + k / (p - 1)) * norm(T) ** 2, by=[noise])
    )
    states(subspace)

leading = define("V_k", eigvecs(A.T @ A) @ block([[eye(k)], [zeros(r, k)]]))

with proof.theorem("Against the leading singular vectors"):
    (
        proof.calc(E(error), name="bound")
        .le((1 + k / (p - 1)) * norm(A @ (eye(k + r) - leading @ leading.T)) ** 2, by=[subspace.at({V: leading})])
        .eq((1 + k / (p - 1)) * Sum(eigvals(A.T @ A)[k + i], i), "these are the squared singular values past $k$")
    )

if __name__ == "__main__":
    proof.main()
