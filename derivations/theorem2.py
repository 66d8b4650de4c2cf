"""Theorem 2: sketching the best vector, in place of beta, gives a sharper bound."""

from setting import Sigma, X, beta, d, diagonal, enough_rank, error, i, lam, phi, risk, s, sigma, v, w
from weights import least

from rpsym import Derivation, E, Eq, Min, Sum, define, eigh, norm, vector

gamma = vector("gamma", d)
bias = E(Min(norm(X @ beta - X @ phi @ gamma) ** 2, gamma), phi)

proof = Derivation("A sharper bound on the risk")
proof.assume(enough_rank)

with proof.theorem("Exchange of minimum and mean", kind="lemma"):
    proof.text("The point ", phi.T @ v, " competes in the minimum, so for every ", v)
    proof.claim(bias <= error, name="each-v")
    exchange = (
        proof.calc(risk, name="exchange")
        .eq(sigma**2 * d + bias, "bias and variance")
        .le(sigma**2 * d + Min(error, v), "take the best $v$")
    )

with proof.theorem("Theorem 2 of the paper"), proof.assuming(diagonal):
    bound = proof.claim(risk <= sigma**2 * d + Sum(beta[i] ** 2 * lam[i] * w[i], i), name="bound", by=[exchange, least])

with proof.theorem("Any design", kind="corollary"):
    values, vectors = eigh(Sigma)
    mu, V = define("mu", values), define("V", vectors)
    proof.text("In the eigenbasis of ", Sigma, " the least error is again a weighted sum,")
    weighted = Sum((V.T @ beta)[i] ** 2 * mu[i] * ((mu[i] + s) / ((d + 1) * mu[i] + s)), i)
    rotated = proof.claim(Eq(Min(error, v), weighted), name="eigenbasis")
    general = proof.claim(risk <= sigma**2 * d + weighted, name="general", by=[exchange, rotated])

with proof.theorem("It is never weaker than the first bound", kind="corollary"), proof.assuming(diagonal):
    (
        proof.calc(Sum(beta[i] ** 2 * lam[i] * w[i], i), name="never-weaker")
        .le(Sum(beta[i] ** 2 * (lam[i] + s) / d, i), "term by term")
        .eq(norm(X @ beta) ** 2 / d + s * norm(beta) ** 2 / d)
    )

if __name__ == "__main__":
    proof.main()
