"""A minimum by the ellipsoid method, which needs only gradients and copes with kinks and walls.

Each step cuts away the half in which the gradient says the objective is larger, or a constraint more broken. If the
problem is convex, the ellipsoid never loses the least point. If not, what it finds is only an upper bound.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from rpsym.numeric.arithmetic.limits import Undecided, Undefined, Work

# Given a point: whether it is feasible, and the value and gradient of the objective or of a broken constraint.
Oracle = Callable[[list[Fraction]], tuple[bool, float, list[float]]]
RADIUS = 2000.0
TOLERANCE = 1e-7


@dataclass(frozen=True)
class Landing:
    """A feasible point. For a convex problem, how far its value and the least points can be from it."""

    point: list[Fraction]
    excess: float
    distance: float


def descend(oracle: Oracle, count: int, work: Work) -> Landing:
    with np.errstate(all="ignore"):
        return _descend(oracle, count, work)


def has_twin(oracle: Oracle, landing: Landing, work: Work) -> bool:
    """Whether a search from the opposite side finds another point that is as low."""

    def mirrored(point: list[Fraction]) -> tuple[bool, float, list[float]]:
        feasible, value, gradient = oracle([-x for x in point])
        return feasible, value, [-x for x in gradient]

    try:
        other = descend(mirrored, len(landing.point), work)
    except (Undecided, Undefined):
        return False
    is_apart = max(abs(a + b) for a, b in zip(landing.point, other.point, strict=True)) > 1e-3
    return is_apart and abs(mirrored(other.point)[1] - oracle(landing.point)[1]) <= landing.excess + other.excess


def _descend(oracle: Oracle, count: int, work: Work) -> Landing:
    # The ellipsoid is centre + axes @ (unit ball). The start avoids simple numbers, where kinks lie.
    centre, axes = np.sqrt(np.arange(2, count + 2) + 0.1) / 2, RADIUS * np.eye(count)
    best, upper, lower = None, np.inf, -np.inf
    for _ in range(45 * count**2):
        work.spend(60)
        point = [Fraction(round(x * 2**44), 2**44) for x in centre.tolist()]
        feasible, value, gradient = oracle(point)
        scale = max(map(abs, gradient))
        if not 0 < scale < np.inf:
            raise Undecided("the search for a minimum met a slope that is too flat or too steep")
        normal = axes.T @ (np.array(gradient) / scale)
        length = float(np.linalg.norm(normal))
        if feasible:
            lower = max(lower, value - scale * length)
            if value <= upper:
                best, upper = point, value
        if np.abs(axes).max() < TOLERANCE / 10 or length < 1e-12:
            break
        normal /= length
        centre = centre - axes @ normal / (count + 1)
        stretch = count / np.sqrt(count**2 - 1) if count > 1 else 1.0
        axes = stretch * axes + (count / (count + 1) - stretch) * np.outer(axes @ normal, normal)
    if best is None or max(map(abs, best)) > RADIUS / 10 or not upper - lower < 100 * TOLERANCE * (1 + abs(upper)):
        raise Undecided("the search for a minimum did not settle")
    distance = float(np.linalg.norm(axes) + np.linalg.norm(centre - np.array(best, dtype=float)))
    return Landing(best, abs(upper - lower) + TOLERANCE * (1 + abs(upper)), distance + TOLERANCE)


def least_direction(a: list[list[float]]) -> list[float]:
    """The eigenvector of the least eigenvalue."""
    return list(np.linalg.eigh(np.array(a))[1][:, 0].tolist())
