"""Text, JSON and exit status, from results that are made up."""

import json
from fractions import Fraction

import pytest

from rpsym import Eq, InputError, dims, gaussian, invertible, matrix, scalars
from rpsym.command.data import check_data
from rpsym.command.status import exit_status
from rpsym.command.summary import check_lines, total_lines
from rpsym.command.terminal import plain, show
from rpsym.records.document import Document, Step
from rpsym.records.evidence import Counterexample, Evidence
from rpsym.records.reasons import Reason
from rpsym.records.results import DerivationResult, Repair, StepResult

p = dims("p")
x = scalars("x", positive=True)
A = matrix("A", p, p)


def result(verdict, line=1, kind="claim", relation=x > 1, hypotheses=(), name="a", column=None, **details):
    step = Step(name, relation, hypotheses, kind, "paper.tex", line, column)
    reasons = (Reason("opaque", step.span, details.pop("reason")),) if "reason" in details else ()
    return StepResult(step, verdict, reasons, **details)


def paper(*steps):
    return [DerivationResult(Document("Paper", "paper.tex", tuple(each.step for each in steps)), steps)]


def value(*rows):
    return tuple(tuple(map(Fraction, row)) for row in rows)


def refuted():
    values = ((p, value([2])), (x, value(["1/2"])), (A, value([0, 10], [-1, 0])))
    found = Counterexample(values, value([0, 5], ["-1/2", 0]), value([0, "-1/2"], [5, 0]), "exact")
    return result(
        "refuted",
        line=30,
        column=4,
        relation=Eq(x * A, x * A.T),
        hypotheses=(invertible(A),),
        evidence=Evidence(counterexample=found),
        difference=x * (A - A.T),
        repairs=(Repair("assume that A is symmetric", Eq(x * A, x * A.T), Eq(A, A.T)),),
    )


@pytest.mark.parametrize(
    ("verdict", "claim", "strict", "refute"),
    [
        ("proved", 0, 0, 1),
        ("cited", 0, 0, 1),
        ("conditional", 0, 3, 1),
        ("supported", 0, 3, 1),
        ("unknown", 3, 3, 1),
        ("refuted", 1, 1, 0),
    ],
)
def test_status_of_one_step(verdict, claim, strict, refute):
    assert exit_status(paper(result(verdict)), [], strict=False) == claim
    assert exit_status(paper(result(verdict)), [], strict=True) == strict
    assert exit_status(paper(result(verdict, kind="refute")), [], strict=False) == refute


def test_unusable_outranks_refuted_which_outranks_unknown():
    mixed = paper(result("unknown"), result("refuted"), result("proved"))
    assert exit_status(mixed, [], strict=False) == 1
    assert exit_status(mixed, [InputError("bad")], strict=False) == 2
    assert exit_status(paper(), [], strict=False) == 2


def test_a_paper_shows_the_refuted_then_the_undecided_by_cause_then_the_rest():
    unread = [result("unknown", line, relation=None, column=2, reason="z is not declared") for line in range(2, 16)]
    conditional = result("conditional", column=9, conditions=(invertible(A),))
    results = paper(conditional, *unread, result("unknown", 20, column=1, reason="no proof"), refuted())
    assert plain([*check_lines(results, strict=False), *total_lines(results, [])]).splitlines() == [
        "paper.tex:30:4: refuted",
        "    read as         x * A = x * A.T",
        "    counterexample  p = 2, x = 1/2",
        "                    A = [ 0  10]",
        "                        [-1   0]",
        "    left side       [   0  5]",
        "                    [-1/2  0]",
        "    right side      [0  -1/2]",
        "                    [5     0]",
        "    hypotheses      invertible(A)",
        "                    x is positive",
        "    left - right    x * (A - A.T)",
        "    proved instead  assume that A is symmetric",
        "                    x * A = x * A.T",
        "                    given A = A.T",
        "",
        "1 step unknown: no proof",
        "  paper.tex:20:1: x > 1",
        "",
        "14 steps not read: z is not declared",
        "  paper.tex:2:2, 3:2, 4:2, 5:2, 6:2, 7:2, 8:2, 9:2, 10:2, 11:2, 12:2, 13:2 and 2 more",
        "",
        "Paper (paper.tex)",
        "  conditional  paper.tex:1:9  x > 1",
        "    provided that   invertible(A)",
        "",
        "17 steps: 1 conditional, 1 refuted, 15 unknown (14 not read).",
        "Failed: paper.tex:30:4",
    ]


def test_rare_causes_take_a_line_each():
    unread = [result("unknown", k, relation=None, column=1, reason=f"cause {k % 10}") for k in range(20)]
    assert plain(check_lines(paper(*unread), strict=False)).strip().splitlines()[-3:] == [
        "4 more steps not read:",
        "  paper.tex:8:1 and 1 more: cause 8",
        "  paper.tex:9:1 and 1 more: cause 9",
    ]


def test_a_counterexample_recalls_the_laws():
    evidence = Evidence(counterexample=Counterexample((), value([1]), value([0]), "high-precision"))
    text = plain(check_lines(paper(result("refuted", relation=gaussian("g") < 0, evidence=evidence)), strict=False))
    assert "g ~ gaussian(" in text
    assert "found by        high-precision" in text


def test_json_holds_exact_values():
    data = json.loads(json.dumps(check_data(paper(refuted()), [InputError("bad", "b.py", 4)])))
    [step] = data["derivations"][0]["steps"]
    assert step["counterexample"]["values"] == {"p": "2", "x": "1/2", "A": [["0", "10"], ["-1", "0"]]}
    assert step["repairs"][0]["hypothesis"] == "A = A.T"
    assert data["errors"] == [{"file": "b.py", "line": 4, "message": "bad"}]


@pytest.mark.parametrize("terminal", [False, True])
def test_colour_is_for_terminals_and_names_stay_text(capsys, monkeypatch, terminal):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.setattr("sys.stdout.isatty", lambda: terminal)
    show(check_lines(paper(result("proved", name="[red]:smile:\x1b[2J\r\nb")), strict=False))
    printed = capsys.readouterr().out
    assert r"[red]:smile:\x1b[2J\r b" in printed
    assert ("\x1b" in printed) == terminal
