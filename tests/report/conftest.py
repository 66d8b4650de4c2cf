from dataclasses import replace

import pytest

from rpsym.records.evidence import Evidence
from rpsym.records.results import DerivationResult, StepResult
from rpsym.report.write import write_reports


@pytest.fixture
def judged(tmp_path):
    """Results for a derivation, as if its script were in the test's folder. Steps are proved unless named."""

    def judge(proof, script="paper.py", **others):
        file = tmp_path / script
        file.parent.mkdir(exist_ok=True)
        file.touch()
        document = replace(proof._document(), file=str(file))
        usual = {"verdict": "proved", "evidence": Evidence(9, 9, methods=("exact",)), "satisfiable": True}
        return DerivationResult(
            document,
            tuple(
                StepResult(step, **{**usual, "uses": tuple(use.step for use in step.by), **others.get(step.name, {})})
                for step in document.steps
            ),
        )

    return judge


@pytest.fixture
def printed(tmp_path):
    """The files written for results, by name, each on one line."""

    def write(*results):
        return {file.stem: " ".join(file.read_text().split()) for file in write_reports(results, tmp_path / "out")}

    return write
