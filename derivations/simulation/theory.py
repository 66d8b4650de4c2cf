"""What theory says of a design: exact values by quadrature, and bounds by evaluating the terms that were proved."""

import importlib
import math
import sys
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from types import ModuleType

import numpy as np
from designs import COUNTS, Design
from measure import Point

from rpsym import InputError, evaluate
from rpsym.check.verdicts import Checker
from rpsym.records.document import Step
from rpsym.regression import risk, shrinkage
from rpsym.terms.nodes import Term

# The number of projections of the estimator that each theorem is about.
THEOREMS = {1: 1, 2: 1, 4: math.inf}


@dataclass(frozen=True)
class Proved:
    """The right sides of proved steps, in the symbols of `setting`, and the weights w that they name."""

    setting: ModuleType
    bounds: dict[int, Term]
    w: Term
    tau_lower: Term
    tau_upper: Term


@dataclass(frozen=True)
class Theory:
    """Each array has a row for each d from 1 to p. The rows of `t` and `w` follow the spectrum, largest first."""

    spectrum: np.ndarray
    risks: dict[Point, float]
    bounds: dict[int, np.ndarray]
    t: np.ndarray
    w: np.ndarray
    tau_lower: np.ndarray
    tau_upper: np.ndarray

    @property
    def tau(self) -> np.ndarray:
        return (self.t**2).sum(axis=1)


def proved_terms(folder: Path) -> Proved:
    """Run the derivations in the folder, and refuse any step of use here that is not proved."""
    sys.path.insert(0, str(folder))
    try:
        setting, tau = importlib.import_module("setting"), importlib.import_module("tau")
        theorems = [importlib.import_module(f"theorem{number}") for number in THEOREMS]
    finally:
        sys.path.remove(str(folder))
    *bounds, lower, upper = right_sides([*(module.bound for module in theorems), tau.lower, tau.upper])
    return Proved(setting, dict(zip(THEOREMS, bounds, strict=True)), setting.w, lower, upper)


def right_sides(steps: list[Step]) -> list[Term]:
    # One checker for all, so that a lemma that they share is proved once, and one that they do not need never.
    checker = Checker(advise=False)
    for step in steps:
        if (verdict := checker.check(step).verdict) != "proved":
            raise InputError(
                f"the step {step.name} is {verdict}, and the simulation plots only what is proved. "
                "Run `rpsym check` on this file to see why.",
                step.file,
                step.line,
            )
    return [step.rhs for step in steps]


def theory_of(design: Design, proved: Proved) -> Theory:
    singular, coordinates = design.in_eigenbasis()
    # The theorems take X'X diagonal. The risk depends on X only through X'X, and a rotation of the features leaves the
    # law of a Gaussian projection alone, so they apply to X = diag(singular). Fractions make X'X = diag(lam) exact.
    roots = np.array([Fraction(x) for x in singular])
    symbols = proved.setting
    values = {
        symbols.n: design.p,
        symbols.p: design.p,
        symbols.X: np.diag(roots),
        symbols.lam: roots**2,
        symbols.beta: [Fraction(x) for x in coordinates],
        symbols.sigma: Fraction(design.sigma),
    }
    dimensions = range(1, design.p + 1)

    def at_each_d(term: Term) -> np.ndarray:
        results = (evaluate(term, values | {symbols.d: d}, digits=15) for d in dimensions)
        return np.array([list(x) if hasattr(x, "rows") else x for x in results], dtype=float)

    points = [Point(d, K) for d in dimensions for K in (1, math.inf)]
    points += [Point(design.focus, K) for K in range(2, COUNTS[-1] + 1)]
    return Theory(
        spectrum=singular**2,
        risks={point: risk(design.X, design.beta, design.sigma, *point) for point in points},
        bounds={number: at_each_d(term) for number, term in proved.bounds.items()},
        t=np.array([shrinkage(singular**2, d) for d in dimensions]),
        w=at_each_d(proved.w),
        tau_lower=at_each_d(proved.tau_lower),
        tau_upper=at_each_d(proved.tau_upper),
    )
