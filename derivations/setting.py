"""The setting of Thanei, Heinze and Meinshausen, "Random Projections for Large-Scale Regression" (2017)."""

from rpsym import E, Eq, define, diag, dims, entries, gaussian, iid, index, inv, matrix, norm, rank, scalars, tr, vector

n, p, d = dims("n p d")
i = index("i", p)

# The model Y = X beta + eps, with a fixed design.
X = matrix("X", n, p)
beta = vector("beta", p)
sigma = scalars("sigma", positive=True)
eps = iid("eps", n, var=sigma**2)
Y = define("Y", X @ beta + eps)
Sigma = define("Sigma", X.T @ X)
s = define("s", tr(Sigma))

# Compressed least squares regresses Y on X phi.
phi = gaussian("phi", p, d, var=1 / d)
F = define("F", phi @ inv(phi.T @ Sigma @ phi) @ phi.T)
beta_hat = define("beta_hat", F @ X.T @ Y)
risk = E(E(norm(X @ beta - X @ beta_hat) ** 2, eps), phi)

# The error of the sketch phi phi' v as a stand-in for beta.
v = vector("v", p)
error = E(norm(X @ beta - X @ phi @ phi.T @ v) ** 2, phi)

# The sums over eigenvalues take Sigma diagonal.
lam = vector("lam", p)
diagonal = Eq(Sigma, diag(lam))
enough_rank = rank(X) >= d
full_rank = (Eq(rank(X), p), d <= p)

# The weights as printed in (24).
w = define(
    "w",
    entries(
        ((1 + 1 / d) * lam[i] ** 2 + (1 + 2 / d) * lam[i] * s + s**2 / d)
        / ((d + 2 + 1 / d) * lam[i] ** 2 + 2 * (1 + 1 / d) * lam[i] * s + s**2 / d),
        i,
    ),
)

# Averaging over all projections.
T = define("T", E(F, phi))
eta = define("eta", entries(1 / T[i, i], i))
beta_bar = define("beta_bar", E(beta_hat, phi))
averaged_risk = E(norm(X @ beta - X @ beta_bar) ** 2, eps)
