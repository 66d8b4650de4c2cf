"""What a pull request is shown, and when its job fails."""

import json
from argparse import Namespace
from pathlib import Path

import pytest

from rpsym.command import actions, progress
from rpsym.command.checking import Checked, _reported
from rpsym.links.verdicts import LinkChecker
from rpsym.paper.read import read_paper
from rpsym.terms.errors import InputError

SUSPECT = r"\[ (c - d)^2 = c^2 - cd + d^2 \]"
REFUTED = "% rpsym let x, y \\in \\mathbb{R}\n" + r"\[ (x + y)^2 = x^2 + y^2 \]"
OPEN = r"\[ \int f = \int g \]"
PROVED = r"\[ a + a = 2a \]"


def results(file):
    document = read_paper(Path(file))
    return [_reported(document, list(map(LinkChecker().check, document.steps)))]


@pytest.fixture
def present(write, capsys):
    def present(text, name="paper.tex", errors=(), **given):
        defaults = {"strict": False, "lenient": False, "format": "github", "certificates": None, "html": None}
        status = actions._present(Checked(results(write(name, text)), list(errors)), Namespace(**defaults | given))
        return status, capsys.readouterr().out

    return present


def test_github_marks_what_is_wrong_and_the_names_stay_text(present):
    status, out = present(f"{SUSPECT}\n{OPEN}\n{REFUTED}", "a, b:%.tex", [InputError("bad\n::error::x", "gone.tex")])
    notice, unusable, refuted, suspect = out.splitlines()
    assert status == 2 and notice.startswith("::notice title=rpsym::3 steps: 1 refuted")
    assert unusable == "::error file=gone.tex,title=rpsym%3A unusable::bad ::error::x"
    assert refuted.startswith("::error file=a%2C b%3A%25.tex,line=4,col=14,title=rpsym%3A refuted::refuted%0A")
    assert "counterexample" in refuted and suspect.startswith("::warning file=a%2C b%3A%25.tex,line=1,col=14,")


def test_a_path_is_from_the_top_of_the_repository(present, write, monkeypatch):
    write(".git/HEAD", "")
    monkeypatch.chdir(write("text/notes.txt", "").parent)
    assert "::warning file=text/paper.tex,line=1," in present(SUSPECT)[1]


def test_sarif(present):
    def run(text, **options):
        data = json.loads(present(text, "my paper.tex", format="sarif", **options)[1])
        assert data["version"] == "2.1.0"
        return data["runs"][0]

    first = run(f"{SUSPECT}\n{OPEN}\n{REFUTED}")
    assert [(each["ruleId"], each["level"]) for each in first["results"]] == [
        ("refuted", "error"),
        ("suspect", "warning"),
    ]
    assert {each["ruleId"] for each in first["results"]} < {rule["id"] for rule in first["tool"]["driver"]["rules"]}
    assert first["results"][1]["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20paper.tex"},
        "region": {"startLine": 1, "startColumn": 14},
    }
    moved, undecided = run(f"\n\n{SUSPECT}\n{OPEN}", strict=True)["results"]
    assert moved["partialFingerprints"] == first["results"][1]["partialFingerprints"]
    assert undecided["level"] == "note"


@pytest.mark.parametrize(
    ("text", "status"), [(SUSPECT + OPEN, 0), (PROVED + OPEN, 0), (REFUTED, 1), (OPEN, 2), (r"\input{missing}", 2)]
)
def test_a_lenient_job_fails_on_a_refutation_or_if_nothing_was_checked(present, text, status):
    found, out = present(text, lenient=True)
    assert found == status and ("::error" in out) == bool(status)


ROWS = "\\begin{align*}\n(c - d)^2 &= c^2 - cd + d^2 \\\\ %s\n%s\n(p + q)^2 &= p^2 + pq\n + q^2 %s\n\\end{align*}"
DISMISS = "% rpsym dismiss c and d are special"


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (ROWS % ("", "%", ""), [2, 4]),
        (ROWS % (DISMISS, "%", ""), [4]),
        (ROWS % ("", DISMISS, ""), [2]),
        (ROWS % ("", "%", DISMISS), [2]),
        (f"{DISMISS}\n{ROWS % ('', '%', '')}\n{SUSPECT.replace('c', 'k')}", [8]),
        (f"{REFUTED} {DISMISS}", [2]),
    ],
)
def test_one_comment_dismisses_a_suspicion_and_never_a_refutation(write, text, left):
    [found] = results(write("paper.tex", text))
    assert [each.step.line for each in found.steps if each.is_settled] == left
    assert all([reason.code for reason in each.reasons] == ["dismissed"] for each in found.steps if not each.is_settled)


def test_a_dismissal_needs_a_link(write):
    with pytest.raises(InputError, match=r"paper.tex:2: this `% rpsym dismiss` has no link"):
        results(write("paper.tex", f"{SUSPECT}\n{DISMISS}\n"))


def test_a_long_run_tells_its_findings_as_they_come(write, capsys, monkeypatch):
    suspect, proved = results(write("paper.tex", f"{SUSPECT}\n{PROVED}"))[0].steps
    with progress.on_screen() as shown:
        shown.start([suspect.step] * 50)
        shown.advance(suspect, "paper.tex")
        assert capsys.readouterr().err == ""
        monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
        monkeypatch.setattr(progress, "_BETWEEN_COUNTS", -1)
        shown.advance(proved, "paper.tex")
    found, count = capsys.readouterr().err.splitlines()
    assert found.startswith("found paper.tex:1:14: suspect. ") and count == "checked 4%"
