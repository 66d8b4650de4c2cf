"""Slips in the appendix are refuted, its results are found rather than recognised, and its table is true.

The pytest plugin checks the scripts themselves, one test for each step.
"""

import re
import shutil
from pathlib import Path

import pytest

from rpsym import (
    Derivation,
    E,
    Eq,
    Min,
    Sum,
    argmin,
    derive,
    diag,
    dims,
    eye,
    gaussian,
    index,
    inv,
    matrix,
    norm,
    ones,
    scalars,
    tr,
    vector,
)
from rpsym.check.verdicts import Checker
from rpsym.script.loader import Loader
from rpsym.search.closed_form import is_closed

ROOT = Path(__file__).parents[1]
DERIVATIONS = ROOT / "derivations"


def steps(script, loader=None):
    (document,) = (loader or Loader()).load(script)
    return {step.name: step for step in document.steps}


@pytest.fixture
def edited(tmp_path):
    """The steps of a script, after one edit to a copy of the derivations."""

    def load(script, file, old, new):
        folder = shutil.copytree(DERIVATIONS, tmp_path / "derivations")
        text = (folder / file).read_text(encoding="utf-8")
        assert text.count(old) == 1
        (folder / file).write_text(text.replace(old, new), encoding="utf-8")
        return steps(folder / script)

    return load


V = "minimiser.py", "minimiser", "minimiser.py"
W = "weights.py", "substitution.4", "setting.py"
TAU = "tau.py", "lower", "tau.py"
LEAST = "tau.py", "as-printed", "tau.py"
SLIPS = {
    "v: sign": (*V, "* Sigma + s / d * eye(p)", "* Sigma - s / d * eye(p)"),
    "v: factor": (*V, "= (1 + 1 / d) * Sigma +", "= Sigma +"),
    "v: d + 1": (*V, "s / d * eye(p)", "s / (d + 1) * eye(p)"),
    "w: sign": (*W, "+ (1 + 2 / d) * lam[i] * s", "- (1 + 2 / d) * lam[i] * s"),
    "w: factor": (*W, "+ 2 * (1 + 1 / d) * lam[i]", "+ (1 + 1 / d) * lam[i]"),
    "w: d + 1": (*W, "((d + 2 + 1 / d)", "((d + 1 + 2 + 1 / d)"),
    "tau: sign": (*LEAST, "Eq(minimum, d**2 / p)", "Eq(minimum, -(d**2) / p)"),
    "tau: factor": (*TAU, "squares >= d**2 / p", "squares >= d**2"),
    "tau: d + 1": (*TAU, "squares >= d**2 / p", "squares >= (d + 1) ** 2 / p"),
}


@pytest.mark.parametrize("slip", SLIPS)
def test_a_planted_slip_is_refuted(slip, edited):
    script, name, *edit = SLIPS[slip]
    result = Checker(advise=False).check(edited(script, *edit)[name])
    assert (result.verdict, result.counterexample.method) == ("refuted", "exact")


def test_the_papers_own_rank_hypothesis_leaves_a_condition(edited):
    step = edited("theorem3.py", "setting.py", "full_rank = (Eq(rank(X), p), d <= p)", "full_rank = (enough_rank,)")[
        "exact"
    ]
    result = Checker(advise=False).check(step)
    assert result.verdict == "conditional"
    assert "integrable(F, phi)" in map(str, result.conditions)


def test_the_dropped_variance_is_suggested():
    step = steps(DERIVATIONS / "errata.py")["dropped-variance"]
    (repair,) = Checker().check(step).repairs
    assert repair.description == "multiply the right side by sigma**2"


def test_the_results_are_found_in_other_letters_and_another_scaling():
    rows, k, m = dims("rows k m")
    j, c = index("j", k), scalars("c", positive=True)
    Z, theta, u, mu = matrix("Z", rows, k), vector("theta", k), vector("u", k), vector("mu", k, positive=True)
    R, K = gaussian("R", m, k, var=c), Z.T @ Z
    loss = E(norm(Z @ (theta - R.T @ R @ u)) ** 2)
    weight = (mu[j] + tr(K)) / ((m + 1) * mu[j] + tr(K))
    share = [Eq(Sum(u[j], j), 2 * m), u[j] >= 0, u[j] <= 2]
    problems = [
        (E(R.T @ R @ K @ R.T @ R), [], c**2 * m * ((m + 1) * K + tr(K) * eye(k))),
        (argmin(loss, u), [tr(K) > 0], inv((m + 1) * K + tr(K) * eye(k)) @ K @ theta / c),
        (Min(loss, u), [Eq(K, diag(mu))], Sum(theta[j] ** 2 * mu[j] * weight, j)),
        (Min(norm(u) ** 2, u, subject_to=share), [m <= k], 4 * m**2 / k),
        (argmin(norm(u) ** 2, u, subject_to=share), [m <= k], 2 * m / k * ones(k)),
    ]
    for problem, hypotheses, expected in problems:
        found = derive(problem, assuming=hypotheses)
        assert is_closed(found)
        proof = Derivation()
        proof.assume(*hypotheses)
        proof.claim(Eq(found, expected))
        proof.claim(Eq(problem, expected))
        assert proof.check().passed, problem


def test_the_table_in_the_manual_names_real_steps_with_their_verdicts():
    """Every step passes --strict, so one that cites nothing is proved, unless it is meant to be refuted."""
    loader = Loader()
    scripts = {file.name: steps(file, loader) for file in DERIVATIONS.glob("*.py") if file.name != "setting.py"}
    assert all(step.kind != "cite" for script in scripts.values() for step in script.values())
    page = (ROOT / "docs" / "appendix.md").read_text(encoding="utf-8")
    rows = re.findall(r"\| `(\w+\.py)` \| (.*) \| (\w+) \|$", page, re.MULTILINE)
    assert len(rows) == page.count(".py` |") > 0
    for script, names, verdict in rows:
        for name in re.findall(r"`(.*?)`", names):
            assert verdict == ("refuted" if scripts[script][name].kind == "refute" else "proved")
