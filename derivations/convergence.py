"""Gradient descent and SGD on a smooth, strongly convex function: from the definitions to the number of steps."""

from rpsym import Derivation, E, Eq, ForAll, dims, function, log, naturals, norm, scalars, sequence, vector

d = dims("d")
t, T = naturals("t T")
L, mu, eta, sigma, D = scalars("L mu eta sigma D", positive=True)
eps = scalars("eps", positive=True, latex=r"\varepsilon")
f = function("f", d, smooth=L, strongly_convex=mu)
best, u = vector("x_star", d, latex="x^{*}"), vector("u", d)
x = sequence("x", d)
w, g = sequence("w g", d, random=True)

proof = Derivation("Gradient descent and SGD")
proof.assume(Eq(f.grad(best), 0))

with proof.theorem("One step", kind="lemma"), proof.assuming(eta <= 1 / L):
    inner = f.grad(u).T @ (u - best)
    coercive = proof.claim(
        inner >= mu / 2 * norm(u - best) ** 2 + norm(f.grad(u)) ** 2 / (2 * L),
        name="coercive",
        why="add strong convexity to co-coercivity",
    )
    one_step = (
        proof.calc(norm(u - eta * f.grad(u) - best) ** 2, name="one-step")
        .eq(norm(u - best) ** 2 - 2 * eta * inner + eta**2 * norm(f.grad(u)) ** 2)
        .le((1 - eta * mu) * norm(u - best) ** 2 - eta * (1 / L - eta) * norm(f.grad(u)) ** 2, by=[coercive])
        .le((1 - eta * mu) * norm(u - best) ** 2, "the step is small")
    )

descent = ForAll(t, Eq(x[t + 1], x[t] - f.grad(x[t]) / L))

with proof.theorem("Linear rate") as states, proof.assuming(descent):
    contraction = proof.claim(
        norm(x[t + 1] - best) ** 2 <= (1 - mu / L) * norm(x[t] - best) ** 2,
        name="contraction",
        by=[one_step.at({u: x[t], eta: 1 / L})],
    )
    rate = proof.claim(
        norm(x[T] - best) ** 2 <= (1 - mu / L) ** T * norm(x[0] - best) ** 2,
        name="rate",
        by=[contraction],
        why="induction on $T$",
    )
    value = proof.claim(
        f(x[T]) - f(best) <= L / 2 * (1 - mu / L) ** T * norm(x[0] - best) ** 2,
        name="value",
        by=[rate],
        why="smoothness",
    )
    states(rate, value)

enough = norm(x[0] - best) ** 2 <= D, T >= L / mu * log(D / eps)

with proof.theorem("Number of steps", kind="corollary"), proof.assuming(descent, *enough):
    proof.claim(norm(x[T] - best) ** 2 <= eps, name="steps", by=[rate], why="$1 - a \\le e^{-a}$")

noise = g[t] - f.grad(w[t])
sgd = (
    ForAll(t, Eq(w[t + 1], w[t] - eta * g[t])),
    ForAll(t, Eq(E(g[t], given=w[t]), f.grad(w[t]))),
    ForAll(t, E(norm(noise) ** 2) <= sigma**2),
    eta <= 1 / L,
)

with proof.theorem("Rate of SGD, down to the noise"), proof.assuming(*sgd):
    split = proof.claim(
        Eq(
            E(norm(w[t + 1] - best) ** 2),
            E(norm(w[t] - eta * f.grad(w[t]) - best) ** 2) + eta**2 * E(norm(noise) ** 2),
        ),
        name="split",
        why="the noise is centred given $w_t$",
    )
    progress = proof.claim(
        E(norm(w[t + 1] - best) ** 2) <= (1 - eta * mu) * E(norm(w[t] - best) ** 2) + eta**2 * sigma**2,
        name="progress",
        by=[split, one_step.at({u: w[t]})],
    )
    floor = proof.claim(
        E(norm(w[T] - best) ** 2) <= (1 - eta * mu) ** T * E(norm(w[0] - best) ** 2) + eta * sigma**2 / mu,
        name="floor",
        by=[progress],
        why="induction on $T$",
    )

tuned = E(norm(w[0] - best) ** 2) <= D, eta <= eps * mu / (2 * sigma**2), T >= log(2 * D / eps) / (eta * mu)

with proof.theorem("Number of steps of SGD", kind="corollary"), proof.assuming(*sgd, *tuned):
    proof.claim(
        E(norm(w[T] - best) ** 2) <= eps,
        name="sgd-steps",
        by=[floor],
        why="each term is at most $\\varepsilon / 2$",
    )

if __name__ == "__main__":
    proof.main()
