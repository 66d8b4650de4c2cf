"""The symbols of the slips in this folder."""

from rpsym import define, dims, eye, gaussian, haar, iid, index, inv, matrix, rademacher, scalars, vector

n, p, m, d = dims("n p m d")
i, j = index("i j", p)
k = index("k", n)
a, b, c, t = scalars("a b c t")
lam, eta, sigma, tau = scalars("lam eta sigma tau", positive=True)
x, u, v, w, beta, mu, nu = vector("x u v w beta mu nu", p)
y, z = vector("y", n), vector("z", m)
X, H, G = matrix("X", n, p), matrix("H", m, p), matrix("G", p, m)
A, B, C = matrix("A B C", p, p)
M = matrix("M", p, p, symmetric=True)
J, L = matrix("J L", p, p, invertible=True)
P, Q = matrix("P Q", p, p, pd=True)
R, W = matrix("R", m, m, pd=True), matrix("W", n, n, pd=True)
Ip, In = eye(p), eye(n)

g, g_mu, g_P = gaussian("g", p), gaussian("g_mu", p, mean=mu, cov=P), gaussian("g_P", p, cov=P)
noise, eps = gaussian("noise", m, cov=R), iid("eps", n, var=sigma**2)
xi = gaussian("xi", mean=a, var=sigma**2)
Z, Z_P, phi = gaussian("Z", n, p), gaussian("Z_P", n, p, cov=P), gaussian("phi", p, d, var=1 / d)
signs, sphere, frame = rademacher("signs", p), haar("sphere", p, 1), haar("frame", p, d)

S = define("S", H @ P @ H.T + R)
K = define("K", P @ H.T @ inv(S))
ridge = define("ridge", inv(X.T @ X + lam * Ip))
hat = define("hat", X @ inv(X.T @ X) @ X.T)
