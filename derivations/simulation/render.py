"""Turn the numbers into a LaTeX document."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import jinja2
import numpy as np
from designs import COUNTS, Design
from measure import FALSE_ALARM, REPLICATES, Estimate, Point
from scipy.optimize import brentq
from theory import Proved, Theory

from rpsym import latex
from rpsym.regression import best_n_components


@dataclass(frozen=True)
class Panel:
    """One design's curves, as the template asks for them. Risks are in units of sigma^2."""

    design: Design
    theory: Theory
    simulated: dict[Point, Estimate]

    def bound(self, number: int) -> np.ndarray:
        return self.theory.bounds[number] / self.design.sigma**2

    def risk(self, d: int, K: float) -> float:
        return self.theory.risks[Point(d, K)] / self.design.sigma**2

    def exact_by_d(self, K: float) -> list[float]:
        return [self.risk(d, K) for d in range(1, self.design.p + 1)]

    def exact_by_count(self) -> list[float]:
        return [self.risk(self.design.focus, K) for K in range(1, COUNTS[-1] + 1)]

    def simulated_by_d(self, K: float) -> list[tuple[float, ...]]:
        return [(d, *self._bar(Point(d, K))) for d in self.design.dimensions]

    def simulated_by_count(self) -> list[tuple[float, ...]]:
        return [(K, *self._bar(Point(self.design.focus, K))) for K in COUNTS]

    def ridge(self) -> np.ndarray:
        """Ridge regression's factors, with the penalty at which they too add up to d."""
        spectrum = self.theory.spectrum
        penalty = brentq(lambda mu: (spectrum / (spectrum + mu)).sum() - self.design.focus, 0, spectrum.sum())
        return spectrum / (spectrum + penalty)

    def principal_components(self) -> np.ndarray:
        return (np.arange(self.design.p) < self.design.focus).astype(float)

    def strength(self) -> float:
        return float(((self.design.X @ self.design.beta) ** 2).sum() / self.design.sigma**2)

    def best(self, K: float) -> int:
        return best_n_components(self.design.X, self.design.beta, self.design.sigma, K)

    def _bar(self, point: Point) -> tuple[float, float, float]:
        mean, low, high = np.array(self.simulated[point]) / self.design.sigma**2
        return mean, mean - low, high - mean


def render(panels: list[Panel], proved: Proved) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"number": number, "curve": _curve, "bars": _bars, "latex": latex}
    estimates = [each for panel in panels for each in panel.simulated.values()]
    return environment.get_template("simulation.tex.j2").render(
        panels=panels,
        proved=proved,
        inf=math.inf,
        counts=COUNTS,
        replicates=REPLICATES,
        false_alarm=100 * FALSE_ALARM,
        intervals=len(estimates),
        half_width=round(100 * np.median([(high - low) / 2 / mean for mean, low, high in estimates])),
    )


def number(x: float, digits: int = 4) -> str:
    """Rounded twice, so that rounding error cannot decide a tie such as 0.12345 differently on two machines."""
    return f"{float(f'{x:.8g}'):.{digits}g}"


def _curve(values: Iterable[float]) -> str:
    return "coordinates {" + " ".join(f"({x},{number(y)})" for x, y in enumerate(values, start=1)) + "}"


def _bars(rows: Iterable[tuple[float, ...]]) -> str:
    points = (f"({x},{number(y)}) -= (0,{number(down, 3)}) += (0,{number(up, 3)})" for x, y, down, up in rows)
    return "coordinates {" + " ".join(points) + "}"
