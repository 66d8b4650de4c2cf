"""A step is a value, with a hash that is the same in every run. A reason is a code with a place."""

import os
import pickle
import subprocess
import sys

import pytest
from vocabulary import result

from rpsym.command.data import check_data
from rpsym.links.verdicts import LinkChecker
from rpsym.paper.read import read_paper
from rpsym.records.results import DerivationResult

SCRIPT = """from rpsym import *
p = dims("p")
a, b = scalars("a b", positive=True)
x, g = vector("x", p), gaussian("g", p, var=2)
proof = Derivation()
proof.assume(a > 1)
first = proof.claim(a**2 > a)
step = proof.claim(E(g.T @ x) <= b**2, by=[first.at({a: b})], name="last")
"""


def last(script=SCRIPT):
    scope = {}
    exec(script, scope)
    return scope["step"], scope["proof"]


def test_another_process_finds_the_same_digest():
    command = [sys.executable, "-c", f"{SCRIPT}print(step.digest)"]
    run = subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": "5"}, capture_output=True, text=True, check=True)
    assert run.stdout.strip() == last()[0].digest


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("<= b**2", "<= b**3"),
        ("a > 1", "a > 2"),
        ("positive", "nonnegative"),
        ("var=2", "var=3"),
        ("{a: b}", "{a: 2 * b}"),
        ("a**2 > a", "a**3 > a"),
        ("first =", "proof.claim(b > 0)\nfirst ="),
        ("proof = ", 'haar("U", p, 3)\nproof = '),
    ],
)
def test_the_digest_follows_all_that_a_verdict_may_use(old, new):
    assert last(SCRIPT.replace(old, new))[0].digest != last()[0].digest


def test_the_digest_ignores_names_places_and_later_steps():
    moved = "\n\n" + SCRIPT.replace('"last"', '"final", why="by symmetry"') + "proof.claim(b > 0)"
    assert last(moved)[0].digest == last()[0].digest


def test_a_copy_is_equal_and_a_step_about_twin_symbols_is_not():
    step, proof = last()
    copy = pickle.loads(pickle.dumps(step))
    proof.claim(step.relation)
    assert (copy, hash(copy), len(step.earlier)) == (step, hash(step), 1)
    assert last()[0] != step


def test_a_link_is_not_equal_to_one_of_another_paper(tmp_path):
    def links(text):
        (tmp_path / "paper.tex").write_text(text + "\n\\input{missing}")
        return read_paper(tmp_path / "paper.tex").steps

    assert links("Let $a > 0$.") == links("Let $a > 0$.") != links("Let $a < 0$.")


def test_a_reason_has_a_code_and_a_place(tmp_path):
    found = result("a > 1; a < 0 => a > 5")
    assert [(reason.code, reason.span) for reason in found.reasons] == [("contradictory", found.step.span)]
    paper = tmp_path / "paper.tex"
    paper.write_text("We have\n\\[ f(x) = O(x) + 1 \\le 2 \\pm 1 \\]")
    document = read_paper(paper)
    data = check_data([DerivationResult(document, tuple(map(LinkChecker().check, document.steps)))], [])
    step = data["derivations"][0]["steps"][-1]
    assert step["reasons"] == [{"code": "not-read", "file": str(paper), "line": 2, "column": step["column"]}]
