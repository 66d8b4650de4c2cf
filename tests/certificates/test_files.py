"""`rpsym check --certificates` and `rpsym verify`."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from random import Random
from typing import get_args

import pytest

from rpsym import Eq, ForAll, define, exists, gaussian, naturals, scalars
from rpsym.certificates.format import readable
from rpsym.cli import main
from rpsym.kernel.certificate import Move, Statement
from rpsym.terms.nodes import Expect

STORED = Path(__file__).with_name("version-1")
SCRIPT = """from rpsym import *
p = dims("p")
a, b = scalars("a b")
A, B = matrix("A B", p, p)
proof = Derivation()
with proof.assuming(a > 1):
    first = proof.claim(a**3 > a, name="cube")
with proof.assuming(Eq(A @ B, eye(p))):
    proof.claim(Eq(B @ A, eye(p)), name="inverse")
proof.claim((2 + b**2) ** 3 > 2 + b**2, by=[first.at({a: 2 + b**2})], name="instance")
proof.claim(Eq(b / b, 1), name="quotient")
proof.cite(exp(a) > a, "a table", name="table")
proof.refute(a > 0)
"""


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("written")
    (folder / "small.py").write_text(SCRIPT)
    assert main(["check", str(folder / "small.py"), "--certificates", str(folder / "proofs")]) == 0
    return folder


@pytest.fixture
def file(written, tmp_path, monkeypatch):
    shutil.copytree(written, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return Path("proofs/small.json")


def steps(data):
    return {proof["step"]: proof for proof in data["proofs"] if proof["step"]}


def test_each_proof_is_written_with_its_statement(file):
    found = steps(json.loads(file.read_text()))
    assert list(found) == ["cube", "inverse", "instance", "quotient", "table"]
    assert found["cube"]["statement"] == {
        "claim": "a**3 > a",
        "hypotheses": ["a > 1"],
        "conditions": [],
        "sources": [],
        "symbols": ["a: scalar"],
    }
    assert found["quotient"]["statement"]["conditions"] == ["b != 0"]
    assert found["table"]["statement"]["sources"] == ["a table"]


def test_verify_replays_without_importing_the_search(file):
    program = """
import sys
from rpsym.cli import main
status = main(["verify", "proofs"])
print([name for name in sys.modules if name.startswith(("rpsym.search", "rpsym.library", "rpsym.numeric"))])
sys.exit(status)"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert run.stdout.endswith("[]\n")
    for words in ("a**3 > a", "provided that   b != 0", " 0 failed", "1  cited and not proved", "z3"):
        assert words in run.stdout


def test_a_second_run_writes_the_same_bytes_and_a_lost_proof_is_removed(file):
    before = file.read_bytes()
    assert main(["check", "small.py", "--certificates", "proofs"]) == 0
    assert [each.read_bytes() for each in file.parent.iterdir()] == [before]
    Path("small.py").write_text('from rpsym import *\nDerivation().claim(scalars("a") > 0)')
    assert main(["check", "small.py", "--certificates", "proofs"]) == 1
    assert not file.exists()


def test_no_other_file_is_overwritten(file, capsys):
    Path("other").mkdir()
    Path("other/small.tex").write_text(r"Let $y = f(x) + 1$. Then \[ 2 y = 2 f(x) + 2 . \]")
    Path("proofs/small-2.json").write_text("my notes")
    before = file.read_bytes()
    assert main(["check", "other/small.tex", "--certificates", "proofs"]) == 0
    assert (file.read_bytes(), Path("proofs/small-2.json").read_text()) == (before, "my notes")
    assert main(["verify", "proofs/small-3.json"]) == 0
    assert "only the core of a link" in capsys.readouterr().out


def without_hypothesis(data):
    steps(data)["cube"]["hypotheses"] = steps(data)["cube"]["statement"]["hypotheses"] = []


def turned_round(data):
    proof = steps(data)["cube"]
    data["formulas"][proof["claim"]["#"]][1], proof["statement"]["claim"] = "<", "a**3 < a"


def without_source(data):
    steps(data)["table"]["statement"]["sources"] = []


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        (without_hypothesis, 1, "which does not hold"),
        (turned_round, 1, "does not hold"),
        (without_source, 1, "does not list"),
        (lambda data: steps(data)["inverse"]["moves"].pop(), 1, "do not reach the claim"),
        (lambda data: steps(data)["cube"]["statement"].update(claim="a**3 < a"), 2, "is not what it proves"),
        (lambda data: steps(data)["cube"].update(lemmas=[0]), 2, "proof 0 cannot be read"),
        (lambda data: steps(data)["cube"]["moves"].append({"Assume": []}), 2, "proof 0 cannot be read"),
        (lambda data: data["formulas"].insert(0, ["eval", "1"]), 2, "table of formulas"),
        (lambda data: data["proofs"].pop(), 2, "as many proofs"),
        (lambda data: data.update(version=2), 2, "Upgrade rpsym"),
        (lambda data: data.clear(), 2, "not a file of rpsym's certificates"),
    ],
)
def test_an_altered_file_does_not_pass(file, capsys, change, status, words):
    data = json.loads(file.read_text())
    change(data)
    file.write_text(json.dumps(data))
    assert main(["verify", "proofs"]) == status
    assert words in "".join(capsys.readouterr())


@pytest.mark.parametrize("content", [b"", b'{\n"format": "rpsym cert', b"\xff\x00\x01", b"[" * 100_000], ids=len)
def test_a_damaged_file_is_named_and_the_others_are_replayed(file, capsys, content):
    Path("proofs/broken.json").write_bytes(content)
    assert main(["verify", "proofs"]) == 2
    out, err = capsys.readouterr()
    assert "broken.json" in err and "damaged" in err
    assert "a**3 > a" in out


@pytest.mark.parametrize("folder", [".", "missing"])
def test_nothing_to_verify_is_no_pass(file, capsys, folder):
    assert main(["verify", folder]) == 2
    assert "no certificate" in capsys.readouterr().err


def test_mangling_any_part_gives_a_status_and_no_traceback(file):
    random, text, statuses = Random(0), file.read_text(), set()
    for _ in range(60):
        data = holder = json.loads(text)
        key = random.choice(["proofs", "formulas"])
        while holder[key] and isinstance(holder[key], dict | list) and random.random() < 0.9:
            holder = holder[key]
            key = random.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        holder[key] = random.choice([None, -1, 0, 3, 0.5, True, "x", [], {}, {"#": 1}, {"fraction": [1, 0]}])
        file.write_text(json.dumps(data))
        statuses.add(main(["verify", "proofs"]))
    assert {2} <= statuses <= {0, 1, 2}


def test_files_of_version_1_still_hold():
    """Users keep such files, so these are never written again. Between them they have every kind of move."""
    assert main(["verify", str(STORED)]) == 0
    text = "".join(file.read_text() for file in STORED.glob("*.json"))
    assert [move for move in get_args(Move) if f'{{"{move.__name__}": ' not in text] == []


def test_the_text_of_a_statement_cannot_be_made_to_say_something_else():
    one, twin, g = define("1", 0), (scalars("a"), scalars("a")), gaussian("g")
    statement = Statement(Eq(one, 0), (twin[0] > twin[1], Eq(Expect(g, ()), g), exists(Expect(g, (gaussian("h"),)))))
    text = readable(statement)
    assert [text["claim"], *text["hypotheses"]] == ['"1" = 0', "a > a#2", "E(g, []) = g", "integrable(g, h)"]


def test_a_key_that_stands_twice_is_damage(file):
    file.write_text(file.read_text().replace('"role"', '"statement": {"claim": "0 = 1"}, "role"', 1))
    assert main(["verify", "proofs"]) == 2


def test_the_text_is_that_of_version_1():
    t = naturals("t")
    assert readable(Statement(ForAll(t, Eq(t, t)), (), (), ()))["claim"] == "ForAll(t, t = t)"
