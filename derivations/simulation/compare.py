"""Hold the simulation, the exact values and the proved bounds against each other."""

from collections.abc import Iterator

import numpy as np
from measure import Estimate, Point
from theory import THEOREMS, Theory

# Some bounds are attained, and the exact values have about ten digits.
ROUNDING = 1e-8


def disagreements(theory: Theory, simulated: dict[Point, Estimate]) -> Iterator[str]:
    for point, (_, low, high) in simulated.items():
        if not low <= theory.risks[point] <= high:
            yield (
                f"at d = {point.d}, K = {point.K} the exact risk {theory.risks[point]:.4g} "
                f"is outside the simulated interval [{low:.4g}, {high:.4g}]"
            )

    for number, K in THEOREMS.items():
        for d, bound in enumerate(theory.bounds[number], start=1):
            point, name = Point(d, K), f"at d = {d} the bound {bound:.4g} of Theorem {number}"
            if point in simulated and not simulated[point].low <= bound:
                yield f"{name} is below the simulated risk, which is at least {simulated[point].low:.4g}"
            if not _at_most(theory.risks[point], bound):
                yield f"{name} is below the exact risk {theory.risks[point]:.4g}"

    inequalities = {
        "1 - w_i exceeds t_i": (1 - theory.w, theory.t),
        "tau is below its lower bound": (theory.tau_lower, theory.tau),
        "tau exceeds its upper bound": (theory.tau, theory.tau_upper),
    }
    for fault, sides in inequalities.items():
        for d, (smaller, larger) in enumerate(zip(*sides, strict=True), start=1):
            if not _at_most(smaller, larger):
                yield f"at d = {d}, {fault}"


def _at_most(smaller: np.ndarray | float, larger: np.ndarray | float) -> bool:
    return bool(np.all(smaller <= larger + ROUNDING * abs(larger)))
