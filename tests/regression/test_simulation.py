import importlib
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from rpsym import Derivation, InputError, scalars
from rpsym.regression import CompressedLeastSquares, estimator, risk

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "derivations" / "simulation"


@pytest.fixture(scope="module")
def scripts():
    """The simulation's modules. They and the derivations have short names, which must not outlive these tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(FOLDER)
        yield SimpleNamespace(**{path.stem: importlib.import_module(path.stem) for path in FOLDER.glob("*.py")})
    for path in FOLDER.parent.rglob("*.py"):
        if getattr(sys.modules.get(path.stem), "__file__", None) == str(path):
            del sys.modules[path.stem]


# One test, because the simulation is slow and parallel workers would each repeat a shared fixture.
def test_the_report_is_fresh_and_planted_slips_fail_the_run(scripts, tmp_path, monkeypatch, capsys):
    def run(folder, proved, measured):
        monkeypatch.setattr(scripts.run, "proved_terms", lambda _: proved)
        monkeypatch.setattr(scripts.run, "measure", lambda _: measured)
        return scripts.run.main(["-o", str(tmp_path / folder)])

    # test_committed.py has every step proved, and test_estimator.py checks the validation of input.
    monkeypatch.setattr(scripts.theory, "right_sides", lambda steps: [step.rhs for step in steps])
    monkeypatch.setattr(estimator, "validate_data", lambda _, X, y, **options: (X, y))
    proved = scripts.theory.proved_terms(FOLDER.parent)
    measured = scripts.measure.measure(scripts.designs.designs())
    assert run("fresh", proved, measured) == 0
    fresh, committed = ((folder / "simulation.tex").read_text() for folder in (tmp_path / "fresh", ROOT / "reports"))
    assert fresh.splitlines() == committed.splitlines(), "reports/simulation.tex is stale: run `make reports`"

    design, simulated = list(measured.items())[1]

    (tmp_path / "fresh").rename(tmp_path / "slip")  # A report that says they agree must not outlive a failed run.

    def complaints(proved, simulated):
        assert run("slip", proved, {design: simulated}) == 1
        assert not any((tmp_path / "slip").iterdir())
        return capsys.readouterr().err

    sigma, d = proved.setting.sigma, proved.setting.d
    wrong_terms = replace(
        proved,
        bounds={1: proved.bounds[1], 2: proved.bounds[2] - sigma**2 * d, 4: proved.bounds[4] / d},
        w=proved.w / 2,
        tau_lower=proved.tau_lower * (d + 1) / d,
        tau_upper=proved.tau_upper - 1,
    )
    printed = complaints(wrong_terms, simulated)
    assert "Theorem 1" not in printed
    assert all(
        f"Theorem {k} is below the {source} risk" in printed for k in (2, 4) for source in ("simulated", "exact")
    )
    assert all(fault in printed for fault in ("1 - w_i exceeds t_i", "tau is below", "tau exceeds"))

    with monkeypatch.context() as patch:
        patch.setattr(scripts.theory, "risk", lambda X, beta, sigma, d, K: risk(X, beta, sigma, d + 1, K))
        assert "at d = 1, K = 1 the exact risk" in complaints(proved, simulated)

    # An estimator that forgets to average.
    monkeypatch.setattr(
        scripts.measure, "CompressedLeastSquares", lambda d, K, **rest: CompressedLeastSquares(d, **rest)
    )
    (unaveraged,) = scripts.measure.measure([replace(design, dimensions=())]).values()
    assert "K = 2 the exact risk" in complaints(proved, unaveraged)


def test_a_bound_that_is_not_proved_is_refused(scripts):
    x, proof = scalars("x"), Derivation()
    true, false = proof.claim(x**2 >= 0), proof.claim(x >= 0, name="slip")
    assert scripts.theory.right_sides([true]) == [true.rhs]
    with pytest.raises(InputError, match="slip is refuted"):
        scripts.theory.right_sides([true, false])


def test_a_file_that_someone_else_wrote_is_kept(scripts, tmp_path, capsys):
    (tmp_path / "simulation.tex").write_text("mine")
    assert scripts.run.main(["-o", str(tmp_path)]) == 2
    assert "did not generate this file" in capsys.readouterr().err
    assert (tmp_path / "simulation.tex").read_text() == "mine"


def test_a_report_that_was_edited_is_kept(scripts, tmp_path, capsys):
    edited = (ROOT / "reports" / "simulation.tex").read_text() + "mine"
    (tmp_path / "simulation.tex").write_text(edited)
    assert scripts.run.main(["-o", str(tmp_path)]) == 2
    assert "was edited" in capsys.readouterr().err
    assert (tmp_path / "simulation.tex").read_text() == edited


def test_intervals_miss_a_skewed_mean_equally_often_on_each_side(scripts):
    samples = np.random.default_rng(0).chisquare(2, (4000, scripts.measure.REPLICATES))
    _, low, high = np.array([scripts.measure.estimate(sample, miss=0.05) for sample in samples]).T
    assert [(low > 2).mean(), (high < 2).mean()] == pytest.approx([0.025, 0.025], abs=0.007)


def test_rounding_error_does_not_decide_a_tie(scripts):
    assert scripts.render.number(12.125 + 1e-12) == scripts.render.number(12.125 - 1e-12)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs TeX")
def test_the_report_compiles_without_an_overfull_line(tmp_path):
    command = ["pdflatex", "-interaction=nonstopmode", "-draftmode", ROOT / "reports" / "simulation.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=200)
    assert run.returncode == 0, run.stdout
    assert not [fault for fault in ("Overfull", "Float too large", "pgfplots Warning") if fault in run.stdout]
