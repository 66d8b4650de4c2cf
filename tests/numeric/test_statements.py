from pathlib import Path

import pytest

from rpsym.numeric.trials import run_trials

LINES = Path(__file__).with_name("statements.txt").read_text().splitlines()
ROWS = [[*line.split(" | "), ""][:3] for line in LINES if line and not line.startswith("#")]


def labelled(truth):
    return pytest.mark.parametrize(("claim", "given"), [row[1:] for row in ROWS if row[0] == truth])


def test_every_statement_has_a_label():
    assert {row[0] for row in ROWS} == {"true", "false", "suspect", "safe"}


@labelled("true")
def test_true_statements_hold(read, claim, given):
    evidence = run_trials(read(claim), read(f"[{given}]"), effort="light")
    assert (evidence.counterexample, evidence.suspect) == (None, None)
    assert evidence.valid >= 3


@labelled("false")
def test_false_statements_are_refuted(read, claim, given):
    assert run_trials(read(claim), read(f"[{given}]")).counterexample


@labelled("suspect")
def test_an_estimate_gives_only_a_suspect(read, claim, given):
    evidence = run_trials(read(claim), read(f"[{given}]"))
    assert evidence.suspect
    assert evidence.counterexample is None


@labelled("safe")
def test_traps_are_not_refuted(read, claim, given, monkeypatch):
    # Most traps never give a valid trial, and would use up every attempt.
    monkeypatch.setattr("rpsym.numeric.hunt.attempts.MAX_ATTEMPTS", 30)
    evidence = run_trials(read(claim), read(f"[{given}]"), effort="light")
    assert (evidence.counterexample, evidence.suspect) == (None, None)
