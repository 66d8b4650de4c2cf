"""From the file to the verdict."""

import json
from pathlib import Path

import pytest

from rpsym.check import Checker
from rpsym.numeric.trial import run_trials
from rpsym.tex.read import read_paper

CASES = Path(__file__).parent / "cases"


@pytest.mark.parametrize("labels", sorted(CASES.glob("*.expect.json")), ids=lambda path: path.name.split(".")[0])
def test_links_are_found_and_have_their_labelled_truth(labels):
    """The labels are model-labelled. The numeric trials share nothing with the reader, so they test what it read."""
    paper = labels.with_name(labels.name.replace(".expect.json", ".tex"))
    context = paper.with_suffix(".context")
    found = {}
    for step in read_paper(paper, context if context.exists() else None).steps:
        truth = "ambiguous"
        if step.relation is not None:
            evidence = run_trials(step.relation, step.hypotheses, declared=step.declared, seed=0, effort="light")
            truth = "false" if evidence.counterexample else "true"
        assert not step.caveat
        found.setdefault(step.line, set()).add(truth)
    assert found == {link["line"]: {link["truth"]} for link in json.loads(labels.read_text())}


def test_a_counterexample_does_not_refute_an_equation_being_solved(steps):
    (step,) = steps(r"Setting the gradient to zero gives \[ X^\top X w = X^\top y. \]")
    result = Checker().check(step)
    assert result.verdict == "unknown"
    assert "% rpsym given" in result.reason


@pytest.mark.parametrize(("bound", "verdict"), [("a", "unknown"), ("a/2", "refuted")])
def test_a_counterexample_meets_what_the_sentence_states(steps, bound, verdict):
    (step,) = steps(rf"If $0 \le a \le 1$, then \[ a^2 \le {bound}. \]")
    result = Checker(advise=False).check(step)
    assert result.verdict == verdict
    assert ("0 <= a and a <= 1" in result.reason) == (verdict == "unknown")


def test_a_step_with_a_caveat_can_still_be_proved(steps):
    (step,) = steps(r"\[ (a + b)^2 = a^2 + 2ab + b^2 \quad \text{if } a \text{ is small} \]")
    assert step.caveat
    assert Checker().check(step).verdict == "proved"


def test_the_example_in_the_docs_has_one_slip():
    document = read_paper(Path(__file__).parents[2] / "docs" / "example.tex")
    checker = Checker(advise=False)
    assert [checker.check(step).verdict for step in document.steps] == ["proved", "refuted"]
