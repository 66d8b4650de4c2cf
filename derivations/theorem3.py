"""Theorem 3: the exact risk, through the mean T of the sketched inverse."""

import theorem2
from setting import F, Sigma, T, X, Y, beta, d, diagonal, eps, eta, full_rank, i, lam, phi, risk, sigma, w

from rpsym import Derivation, E, Eq, Sum, diag, entries, eye, integrable, norm, tr, unit

proof = Derivation("The exact risk")
proof.assume(diagonal, *full_rank)

with proof.theorem("The mean of the sketched inverse", kind="lemma") as state:
    proof.text("The projector ", X @ F @ X.T, " is bounded and ", Sigma, " is invertible, so")
    exists = proof.claim(integrable(F, phi), name="exists")
    proof.text("Flipping the sign of one row of ", phi, " keeps its law, so")
    is_diagonal = proof.claim(Eq(T, diag(entries(1 / eta[i], i))), name="diagonal")
    proof.text("Each diagonal entry of ", F, " is almost surely positive, so")
    positive = proof.claim(eta[i] > 0, name="positive")
    state(exists, is_diagonal, positive)

with proof.theorem("Theorem 3 of the paper") as state:
    noise = E(E(eps.T @ X @ F @ X.T @ eps, eps), phi)
    fitted = E(E(Y.T @ X @ F @ X.T @ Y, eps), phi)
    proof.claim(Eq(risk, beta.T @ Sigma @ beta - 2 * beta.T @ Sigma @ T @ Sigma @ beta + fitted), name="expansion")
    proof.text("Its terms are")
    proof.claim(Eq(beta.T @ Sigma @ beta, Sum(beta[i] ** 2 * lam[i], i)), name="first-term")
    proof.claim(
        Eq(beta.T @ Sigma @ T @ Sigma @ beta, Sum(beta[i] ** 2 * (lam[i] ** 2 / eta[i]), i)), name="second-term"
    )
    proof.claim(Eq(fitted, beta.T @ Sigma @ E(F, phi) @ Sigma @ beta + noise), name="third-term")
    proof.text("The noise can be averaged after the projection,")
    first = (
        proof.calc(noise, name="first-route")
        .eq(E(eps.T @ X @ T @ X.T @ eps, eps))
        .eq(sigma**2 * tr(X @ T @ X.T))
        .eq(sigma**2 * tr(Sigma @ T))
        .eq(sigma**2 * Sum(lam[i] / eta[i], i))
    )
    proof.text("or before it:")
    second = (
        proof.calc(noise, name="second-route")
        .eq(sigma**2 * E(tr(X @ F @ X.T), phi))
        .eq(sigma**2 * E(tr(Sigma @ F), phi))
        .eq(sigma**2 * tr(eye(d)))
        .eq(sigma**2 * d)
    )
    proof.text("Comparing the two routes gives")
    total = proof.claim(Eq(Sum(lam[i] / eta[i], i), d), name="total", by=[first, second])
    proof.text("and adding up the terms gives")
    exact = proof.claim(
        Eq(risk, sigma**2 * d + Sum(beta[i] ** 2 * lam[i] * (1 - lam[i] / eta[i]), i)), name="exact", lines=True
    )
    state(exact, total)

with proof.theorem("Bounds on the shrinkage", kind="corollary") as state:
    residual = E(norm(X @ unit(i) - X @ F @ Sigma @ unit(i)) ** 2, phi)
    proof.text("When ", beta, " is a basis vector, the bias is")
    bias = proof.claim(Eq(residual, lam[i] * (1 - lam[i] / eta[i])), name="bias")
    proof.text("It is not negative, so")
    at_most_one = proof.claim(lam[i] / eta[i] <= 1, name="at-most-one", by=[bias])
    both = [theorem2.bound.at({beta: unit(i)}), exact.at({beta: unit(i)})]
    corollary = proof.claim(1 - lam[i] / eta[i] <= w[i], name="corollary", by=both)
    state(corollary, at_most_one)

if __name__ == "__main__":
    proof.main()
