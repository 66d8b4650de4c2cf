"""The expected leverages t_i of the rows of diag(lambda)^(1/2) phi, for a Gaussian p x d matrix phi, by quadrature.

Scale the spectrum until a_j = lambda_j / (1 + lambda_j) add up to d - 1/2, and let

    b_j = 1 - a_j,    D_j(u) = b_j + a_j u,    h(u) = u^(d/2) prod_j D_j(u)^(-1/2),    g_k(u) = h(u) b_k / D_k(u).

Draw a set S that holds each j independently with probability a_j. For 2 <= d < p, Cauchy-Binet gives

    t_i  = 1/8 E[ (|S| = d) (i in S) sum_{k != l in S} K_kl ],
    K_kl = integral over the plane of 2 sinh(|x - y| / 2) g_k(e^x) g_l(e^y) dx dy.

The two parts separate. The kernel is sign(x - y) times a sum of two products, and for analytic integrands the sinc
rule, which puts 2/pi Si(pi (m - n)) for the sign between nodes m and n, converges geometrically in spite of the kink.
The event |S| = d is a mean over roots of unity, under each of which the memberships are independent again. With N
nodes and M roots the cost is O(p N (N + M)); N and M are tens to hundreds.

Any scale gives the same t. This one makes |S| = d - 1 and |S| = d both likely, even across a wide gap in the spectrum,
so no coefficient is lost beside a larger one and small t_i keep their relative accuracy. Nothing is normalised: that
the t_i add up to d is a check on the result.
"""

import math

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from rpsym.regression.arithmetic import Arithmetic, Array

_REFINEMENT = 1.25
_ATTEMPTS = 6


def leverages(log_spectrum: Array, d: int, arithmetic: Arithmetic) -> Array:
    """t for 1 <= d < p positive eigenvalues, once two grids agree to the arithmetic's digits."""
    with np.errstate(over="ignore", under="ignore", invalid="ignore", divide="ignore"):
        integral = _Integral(log_spectrum, d, arithmetic)
        tolerance = arithmetic.number(10) ** -arithmetic.digits
        previous = integral.on_grid(integral.step)
        for attempt in range(1, _ATTEMPTS):
            if not math.isfinite(previous.sum()):
                break
            t = integral.on_grid(integral.step / _REFINEMENT**attempt)
            if (abs(t - previous) <= t * tolerance).all() and abs(t.sum() / d - 1) <= tolerance:
                return t
            previous = t
    raise ArithmeticError(
        f"the shrinkage factors did not settle to {arithmetic.digits} digits. "
        "If the spectrum spans hundreds of orders of magnitude, set its least values to zero."
    )


class _Integral:
    """The grid is laid out in float64, and the integrand is evaluated in the given arithmetic."""

    def __init__(self, log_spectrum: Array, d: int, arithmetic: Arithmetic) -> None:
        self.d, self.arithmetic = d, arithmetic
        logs = log_spectrum.astype(float)
        margin = math.log(2 * len(logs)) + 1
        shift = brentq(lambda x: expit(logs + x).sum() - d + 0.5, -logs.max() - margin, -logs.min() + margin)
        self.logs = logs + shift
        scaled = arithmetic.exp(log_spectrum + shift)
        self.a, self.b = scaled / (1 + scaled), 1 / (1 + scaled)

        # Errors of size e^-depth are neglected.
        self.depth = (arithmetic.digits + 2) * math.log(10)
        self.variance = float(expit(self.logs) @ expit(-self.logs))
        # The step resolves both the peak of h and the singularities at x = -log(lambda_j) + i pi.
        self.step = 1 / math.hypot(math.sqrt(self.depth * self.variance / 2) / math.pi, self.depth / 9)
        # Past every singularity the integrand is a plain exponential, and the nodes spread out.
        self.low, self.high = min(0, -self.logs.max()) - 2, max(0, -self.logs.min()) + 2
        self.ends = self._end(-1), self._end(1)

    def on_grid(self, step: float) -> Array:
        arithmetic = self.arithmetic
        first, last = math.floor(self.ends[0] / step), math.ceil(self.ends[1] / step)
        self._afford(last - first + 1)
        nodes = arithmetic.number(np.arange(first, last + 1)) * step
        right, left = arithmetic.exp(nodes - self.high), arithmetic.exp(self.low - nodes)
        x, weights = nodes + right - left, (1 + right + left) * step
        root = arithmetic.exp(x / 2)[:, None]
        D = self.b + root**2 * self.a
        h = arithmetic.exp((x * self.d - arithmetic.log(D).sum(axis=1)) / 2)
        measure = (h * weights)[:, None] / D
        if self.d == 1:
            # The single integral 1/2 lambda_i / (1 + lambda_i u) prod_j (1 + lambda_j u)^(-1/2) du.
            return np.asarray((measure * root).sum(axis=0) * self.a * (self.b.prod() ** 0.5 / 2))
        return self._over_sets(measure * self.b * root, measure * self.b / root)

    def _over_sets(self, rising: Array, falling: Array) -> Array:
        """From g_k e^(x/2) and g_k e^(-x/2) at the nodes. K = rising' signed + signed' rising is never formed."""
        arithmetic, matmul = self.arithmetic, self.arithmetic.matmul
        nodes = np.arange(len(rising))
        sign = arithmetic.sine_integral(arithmetic.number(nodes) * arithmetic.pi) * (2 / arithmetic.pi)
        signed = matmul(np.concatenate([-sign[:0:-1], sign])[np.subtract.outer(nodes, nodes) + nodes[-1]], falling)
        diagonal = 2 * (rising * signed).sum(axis=0)

        # Conjugate roots give conjugate terms. The count is odd, so that D_j has no zero among them.
        count = self._roots()
        angles = arithmetic.number(np.arange(count // 2 + 1)) * (2j * arithmetic.pi / count)
        inside = arithmetic.exp(angles)[:, None] * self.a
        D = self.b + inside
        inside /= D
        weights = D.prod(axis=1) * arithmetic.exp(angles * -self.d) / (4 * count)
        weights[0] /= 2

        # For each root and each i: the sum of K_il over l != i in S, and that of K_kl over the pairs without i.
        partners = matmul(matmul(inside, rising.T), signed) + matmul(matmul(inside, signed.T), rising)
        partners -= inside * diagonal
        pairs = inside * partners
        others = pairs.sum(axis=1)[:, None] - 2 * pairs
        return arithmetic.real(weights @ (inside * (others + 2 * partners)))

    def _roots(self) -> int:
        """Enough that |S| = d + count is impossible, or negligible by Bernstein's inequality."""
        tail = self.depth / 3 + math.sqrt(self.depth**2 / 9 + 2 * self.variance * self.depth) + 4
        return min(max(self.d, len(self.logs) - self.d) + 1, math.ceil(tail)) | 1

    def _end(self, side: int) -> float:
        """The node beyond which the integrand is negligible. Its logarithm is concave on each side."""
        log_a, log_b = -np.logaddexp(0, -self.logs), -np.logaddexp(0, self.logs)
        node, reach = 0.0, np.ptp(self.logs) / 2
        while True:
            x = node + math.exp(node - self.high) - math.exp(self.low - node)
            log_D = np.logaddexp(log_b, log_a + x)
            # The integrand of the eigenvalue that decays most slowly. The other variable may multiply it by e^reach.
            size = (self.d * x - log_D.sum() + (x if self.d == 1 else abs(x))) / 2 - log_D.min()
            if size < -self.depth - reach - 5:
                return node
            node += side * max(self.step, 0.25)

    def _afford(self, nodes: int) -> None:
        per_node = 100 if self.d == 1 else 100 + nodes + 4 * self._roots()
        if len(self.logs) * nodes * per_node > self.arithmetic.budget:
            raise ArithmeticError(
                f"{len(self.logs)} eigenvalues of this spread are too much work for so many digits. "
                "Ask for fewer, or leave out digits= to compute in float64."
            )
