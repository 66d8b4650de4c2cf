"""The measurement update of the Kalman filter: its three forms, and that it is Gaussian conditioning."""

from rpsym import (
    Derivation,
    E,
    Eq,
    Loewner,
    Normal,
    Var,
    block,
    define,
    dims,
    eye,
    gaussian,
    inv,
    logpdf,
    matrix,
    pd,
    vector,
)

n, m = dims("n m")
P, R = matrix("P", n, n, pd=True), matrix("R", m, m, pd=True)
H, G = matrix("H", m, n), matrix("G", n, m)
mu, u, z = vector("mu", n), vector("u", n), vector("z", m)
x, v = gaussian("x", n, mean=mu, cov=P), gaussian("v", m, cov=R)

y = define("y", H @ x + v)
S = define("S", H @ P @ H.T + R)
K = define("K", P @ H.T @ inv(S))
updated = define("P_plus", P - K @ S @ K.T, latex="P_{+}")


def joseph(gain):
    """The covariance of the error that an update with this gain leaves."""
    return (eye(n) - gain @ H) @ P @ (eye(n) - gain @ H).T + gain @ R @ gain.T


proof = Derivation("The Kalman update")

with proof.theorem("Three forms of the covariance") as states:
    short = proof.claim(Eq(updated, (eye(n) - K @ H) @ P), name="standard", why="$K S = P H^\\top$")
    stable = proof.claim(Eq(updated, joseph(K)), name="joseph", why="expand, and collect $S$")
    information = proof.claim(
        Eq(inv(updated), inv(P) + H.T @ inv(R) @ H), name="information", why="multiply the two sides"
    )
    states(short, stable, information)

with proof.theorem("The gain and the mean in information form", kind="corollary") as states:
    gain = proof.claim(Eq(K, updated @ H.T @ inv(R)), name="gain")
    mean = proof.claim(Eq(mu + K @ (z - H @ mu), updated @ (inv(P) @ mu + H.T @ inv(R) @ z)), name="mean")
    states(gain, mean)

with proof.theorem("No gain does better") as states:
    error = proof.claim(Eq(Var(x - mu - G @ (y - H @ mu)), joseph(G)), name="error", lines=True)
    square = proof.claim(Eq(joseph(G), updated + (G - K) @ S @ (G - K).T), name="square", why="complete the square")
    best = proof.claim(Loewner(updated, updated + (G - K) @ S @ (G - K).T), name="best", why="$S$ is definite")
    states(error, square, best)

with proof.theorem("The update is Gaussian conditioning") as states:
    joint = proof.claim(Eq(Var(block([[x], [y]])), block([[P, P @ H.T], [H @ P, S]])), name="joint")
    centre = proof.claim(Eq(E(x, given=y), mu + K @ (y - H @ mu)), name="conditional-mean")
    spread = proof.claim(Eq(Var(x, given=y), updated), name="conditional-covariance")
    definite = proof.claim(pd(updated), name="definite", why="its inverse is definite")
    bayes = proof.claim(
        Eq(
            logpdf(Normal(mu, P), u) + logpdf(Normal(H @ u, R), z),
            logpdf(Normal(H @ mu, S), z) + logpdf(Normal(mu + K @ (z - H @ mu), updated), u),
        ),
        name="bayes",
        why="the joint density factors both ways",
    )
    states(joint, centre, spread, definite, bayes)

if __name__ == "__main__":
    proof.main()
