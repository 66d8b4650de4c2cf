"""A run with a cache reports just what a run without one does."""

import json
import random
import re
import runpy
from pathlib import Path

import pytest

import rpsym
from rpsym.cache import notes
from rpsym.cache.notes import kept_in
from rpsym.cache.store import Store
from rpsym.check.proving import attempt
from rpsym.check.verdicts import Checker
from rpsym.cli import main
from rpsym.command.data import check_data
from rpsym.kernel.budget import Budget
from rpsym.links.judge import Judge
from rpsym.links.verdicts import LinkChecker
from rpsym.numeric.trials import run_trials
from rpsym.paper.read import read_paper
from rpsym.records.reasons import Reason
from rpsym.records.results import DerivationResult
from rpsym.search.prove import find_proof

PAPER = r"""\section{Setting}
Let $a > 0$ and let $b$ be a real number.
Let $A \in \mathbb{R}^{n \times n}$ be symmetric, and let $u, v \in \mathbb{R}^n$.
Define $s = a + b$.
Then
\begin{align*}
s^2 &= (a + b)^2 \\
    &= a^2 + 2ab + b^2 .
\end{align*}
We also have
\[ u^\top A v = v^\top A u . \]
\begin{lemma}\label{far}
We have \[ g(a) = 2 h(a) . \]
\end{lemma}
\section{Use}
By Lemma \ref{far},
\[ g(a) + h(a) = 3 h(a) . \]
Expanding,
\[ (c - d)^2 = c^2 - cd + d^2 . \]
"""
DECLARED = r"""% rpsym let x, y \in \mathbb{R}
% rpsym let z \in \mathbb{R} positive
% rpsym define w = x - y
\[ w^2 = x^2 - 2xy + y^2 \]
% rpsym assume x \ge 1
\[ x^2 \ge x \]
\[ \sqrt{z^2} = z \]
\[ (x + y)^2 = x^2 + y^2 \]
"""
CHANGES = [
    ("a > 0", "a < 0"), ("be symmetric", "be invertible"), ("a + b$", "a - b$"), ("2ab", "ab"), ("2 h", "4 h"),
    ("- cd", "- 2cd"), (r"\ref{far}", "1"), ("We also have", r"Let $A$ be any matrix. Then"), ("Define", "Suppose"),
    (" positive", ""), (r"\ge 1", r"\ge 0"), ("w = x - y", "w = x + y"), ("x^2 + y^2", "x^2 + 2xy + y^2"),
]  # fmt: skip
LINES = ["% a comment", "", "Some words.", "Now let $a$ be another number.", r"\[ b + b = 2b \]", r"\section{More}"]
SCRIPT = """from rpsym import *
(x, y), z = scalars("x y"), scalars("z", positive=True)

proof = Derivation("Steps")
proof.cite(log(1 + z) ** 2 <= z**2 / (1 + z), "a book")
proof.claim(Eq((x + y) ** 2, x**2 + 2 * x * y + y**2))
proof.claim(log(1 + z) ** 2 <= z**2 / (1 + z) + z**2 / 10**6)
proof.claim(Eq((x + y) ** 2, x**2 + y**2))
"""


@pytest.fixture
def store(tmp_path):
    (tmp_path / "cache").mkdir()
    return Store(tmp_path / "cache", ())


@pytest.fixture
def judged(monkeypatch):
    """The lines of the links that were judged afresh."""
    lines, outcome = [], Judge.outcome
    monkeypatch.setattr(Judge, "outcome", lambda self, link: lines.append(link.span.line) or outcome(self, link))
    return lines


def reported(document, store):
    results = tuple(map(LinkChecker(budget=0.25, store=store).check, document.steps))
    assert not any("internal" in each.reason for each in results)
    return check_data([DerivationResult(document, results)], [])["derivations"][0]["steps"]


def of_paper(path, text, store):
    path.write_text(text)
    return reported(read_paper(path), store)


def edited(text, chance):
    if chance.random() < 0.6:
        return text.replace(*chance.choice([pair for pair in CHANGES if pair[0] in text] or CHANGES), 1)
    lines = text.split("\n")
    at = chance.choice([at for at, line in enumerate(lines) if "&" not in line and "end{align" not in line])
    return "\n".join([*lines[:at], chance.choice(LINES), *lines[at:]])


@pytest.mark.parametrize(("text", "seed", "edits"), [(PAPER, 1, 6), (PAPER, 2, 6), (DECLARED, 3, 4)], ids="abc")
def test_random_edits(tmp_path, store, judged, text, seed, edits):
    chance, path, spared, verdicts = random.Random(seed), tmp_path / "paper.tex", 0, set()
    for _ in range(edits):
        cold = of_paper(path, text, None)
        spared += len(judged)
        judged.clear()
        assert of_paper(path, text, store) == cold
        spared -= len(judged)
        judged.clear()
        verdicts.add(tuple(step["verdict"] for step in cold))
        text = edited(text, chance)
    assert spared >= edits and len(verdicts) > 1


def test_only_what_an_edit_bears_on_is_judged_again(tmp_path, store, judged):
    path = tmp_path / "paper.tex"
    before = of_paper(path, PAPER, store)
    judged.clear()
    moved = of_paper(tmp_path / "moved.tex", "% Two lines\n% more.\n" + PAPER, store)
    assert not judged
    [(old, new)] = [pair for pair in zip(before, moved, strict=True) if pair[0]["verdict"] == "cited"]
    assert (old["sources"], new["sources"]) == tuple([f"the paper's own claim at line {n}"] for n in (13, 15))
    assert [(each["file"], each["line"]) for each in new["premises"]] == [(str(tmp_path / "moved.tex"), 15)]

    assert before[-1]["suspicion"] and of_paper(path, PAPER.replace("- cd", "- 2cd"), store)[-1]["verdict"] == "proved"
    assert judged == [19]
    judged.clear()
    assert of_paper(path, PAPER, store) == before and not judged


def test_only_the_edited_link_is_new(tmp_path, store):
    of_paper(path := tmp_path / "paper.tex", PAPER, store)
    path.write_text(PAPER.replace("- cd", "- 2cd"))
    checker = LinkChecker(budget=0.25, store=store)
    assert [step.line for step in read_paper(path, drafts=True).steps if checker.is_new(step)] == [19]


@pytest.mark.parametrize(("text", "has_drafts"), [(PAPER, True), (DECLARED, False)], ids="ab")
def test_drafts_become_the_steps_that_are_read_at_once(tmp_path, store, text, has_drafts):
    whole = of_paper(path := tmp_path / "paper.tex", text, store)
    document = read_paper(path, drafts=True)
    assert any(step.origin.is_draft for step in document.steps) == has_drafts
    assert reported(document, store) == whole


def test_no_draft_becomes_a_lemma(tmp_path):
    text = r"\[ a + a = 2a \] Let $X \sim N(0, 1)$. Then \[ 2X \sim N(0, 4) \] and also \[ b + b = 2b \]"
    (path := tmp_path / "paper.tex").write_text(text)
    whole, drafted = (read_paper(path, drafts=drafts).steps for drafts in (False, True))
    assert [step.origin.is_draft for step in drafted] == [False, False, True]
    assert drafted[0].origin.paper.declared.keys() == whole[0].origin.paper.declared.keys() != set()


def of_script(path, text, store):
    path.write_text(text)
    return reported(runpy.run_path(str(path))["proof"]._document(), store)


def test_a_step_of_a_script_depends_on_others_only_if_it_turned_to_them(tmp_path, store, monkeypatch):
    path = tmp_path / "script.py"
    assert [step["verdict"] for step in of_script(path, SCRIPT, store)] == ["cited", "proved", "cited", "refuted"]
    weaker = "\n" + SCRIPT.replace("<= z**2 / (1 + z),", ">= 0,")
    cold, lines, check = of_script(path, weaker, None), [], Checker.check
    monkeypatch.setattr(Checker, "check", lambda self, step, later: lines.append(step.line) or check(self, step, later))
    assert of_script(path, weaker, store) == cold
    assert cold[2]["verdict"] != "cited" and 8 in lines and 7 not in lines


def test_a_recalled_counterexample_is_about_the_symbols_of_this_run(tmp_path, store):
    of_script(tmp_path / "script.py", SCRIPT, store)
    names = runpy.run_path(str(tmp_path / "script.py"))
    checker = LinkChecker(budget=0.25, store=store)
    result = checker.check(names["proof"]._document().steps[-1])
    assert "plain" not in vars(checker)
    assert {symbol for symbol, _ in result.counterexample.values} == {names["x"], names["y"]}


def test_what_follows_from_a_stopped_step_is_not_kept(tmp_path, store):
    (path := tmp_path / "paper.tex").write_text(PAPER)
    document, checker = read_paper(path), LinkChecker(budget=0.25, store=store)
    checker.give_up(document.steps[0], Reason("stopped", document.steps[0].span, "took too long."))
    assert next(iter([checker.check(step) for step in document.steps])).verdict == "unknown"
    assert reported(document, store) == reported(document, None)


def test_the_checker_has_one_way_to_the_earlier_steps():
    files = (Path(rpsym.__file__).parent / "check").rglob("*.py")
    assert [file.name for file in files for _ in re.findall(r"\.earlier\b(?!\()", file.read_text())] == [
        "other_steps.py"
    ]


def test_joined_lines_and_a_source_that_names_a_line(tmp_path, store):
    text = "We have \\[ 2 f(a) \\le g(a) \\]\nand \\[ 2 h(a) \\le g(a) \\]\nSo \\[ f(a) + h(a) \\le g(a) \\]"
    assert len(of_paper(tmp_path / "paper.tex", text, store)[-1]["sources"]) == 2
    joined = text.replace("\n", " ", 1)
    assert of_paper(tmp_path / "paper.tex", joined, store) == of_paper(tmp_path / "paper.tex", joined, None)
    script = 'from rpsym import *\nproof = Derivation()\nproof.cite(scalars("x") ** 2 >= 0, "Algorithm 1 at line 3")'
    for text in (script, "\n" + script):
        assert of_script(tmp_path / "script.py", text, store)[0]["sources"] == ["Algorithm 1 at line 3"]


@pytest.fixture
def worked(monkeypatch):
    """The claims that were searched for or tried afresh. All such work is kept, however quick."""
    claims = []

    def watched(work):
        return lambda claim, *rest, **more: claims.append(str(claim)) or work(claim, *rest, **more)

    monkeypatch.setattr("rpsym.cache.notes._WORTH_KEEPING", 0)
    monkeypatch.setattr("rpsym.check.proving.find_proof", watched(find_proof))
    monkeypatch.setattr("rpsym.numeric.trials.run_trials", watched(run_trials))
    return claims


def test_a_link_that_is_judged_again_is_spared_the_searches_and_trials_that_it_repeats(tmp_path, store, judged, worked):
    path, text = tmp_path / "paper.tex", "Let $a > 0$ and $a \\le 5$.\n\\[ a + 1/a \\ge 2 \\]"
    assert of_paper(path, text, store)[0]["verdict"] == "proved"
    judged.clear()
    worked.clear()
    warm = of_paper(path, text.replace("5", "6"), store)
    again = list(worked)
    assert 2 in judged and warm == of_paper(path, path.read_text(), None)
    assert len(again) < len(worked) - len(again)


def test_a_lemma_that_was_proved_elsewhere_is_only_replayed(tmp_path, store, worked):
    script = """from rpsym import *
n = dims("n")
A, x = matrix("A", n, n, psd=True), vector("x", n)
proof = Derivation()
first = proof.claim(tr(A @ A) <= tr(A) ** 2)
"""
    path, second = tmp_path / "script.py", "proof.claim(tr(A @ A) <= 2 * tr(A) ** 2, by=[first])"
    [first] = of_script(path, script, store)
    worked.clear()
    warm = of_script(path, script + second, store)
    assert first["statement"] not in worked and warm[1]["statement"] in worked
    assert warm == of_script(path, script + second, None) and warm[1]["uses"]


def test_a_recalled_search_costs_the_same_work_and_a_false_certificate_proves_nothing(store, worked, monkeypatch):
    def tried(shift, work=5000):
        x, budget = rpsym.scalars("x"), Budget(work, 10)
        with kept_in(store):
            return attempt(x**2 + shift >= 2 * x, (), budget), budget.left

    (first, left), (second, same) = tried(1), tried(1)
    assert first.theorem and second.theorem and left == same < 5000 and len(worked) == 1
    assert tried(1, work=3)[0].finding.exhausted
    key = notes.fingerprint
    monkeypatch.setattr(notes, "fingerprint", lambda given: ("one key", key(given)[1]))
    assert tried(1)[0].theorem and tried(0)[0].rejection


def test_the_repair_of_an_erratum_is_found_only_for_an_output_that_shows_it(tmp_path, store):
    (path := tmp_path / "script.py").write_text(SCRIPT + "proof.refute(Eq((x - y) ** 2, x**2 + 2 * x * y + y**2))")
    *_, slip, erratum = runpy.run_path(str(path))["proof"]._document().steps
    brief, full = (LinkChecker(budget=0.25, store=store, errata=each) for each in (False, True))
    assert brief.check(slip).repairs and brief.check(erratum).passed and not brief.check(erratum).repairs
    assert full.check(erratum).repairs


def test_two_workers_report_an_edited_paper_as_one_reading_does(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    links = "".join(rf"Also $y = (x + {k}$ and \[ {k} (a + b) = {k} a + {k} b . \]" + "\n" for k in range(2, 14))
    for text in (links, links.replace("= 5 a", "= 2 a")):
        (path := tmp_path / "paper.tex").write_text(text)
        main(["check", str(path), "--json", "--jobs", "2", "--budget", "0.25"])
        steps = json.loads(capfd.readouterr().out)["derivations"][0]["steps"]
    assert steps == [step for step in reported(read_paper(path), None) if step["column"] > 20]
    assert [step["line"] for step in steps if step["verdict"] != "proved"] == [4]
