"""The command as a user runs it, with the real checker."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from rpsym.cli import main
from rpsym.report.options import options_for

TRUE = "proof.claim(Eq((x + y) ** 2, x**2 + 2 * x * y + y**2), name='square')"
FALSE = "proof.claim(Eq((x + y) ** 2, x**2 + y**2), name='dream')"
PAPER = r"""
Let $x \in \mathbb{R}$ and $y \in \mathbb{R}$. Then
\[ (x + y)^2 = x^2 + y^2 \]
\input{more}
"""


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_help_and_version_import_nothing_heavy(option):
    run = python("-X", "importtime", "-m", "rpsym", option)
    assert run.returncode == 0
    assert "rpsym" in run.stdout
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "rpsym.cli" in imported
    assert not imported & {"sympy", "numpy", "mpmath", "z3", "rich", "jinja2", "psutil"}


@pytest.mark.parametrize("option", ["--budget=0", "--budget=nan", "--budget=lots", "--jobs=0", "--seed=-1"])
def test_bad_options_say_what_to_give(option, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["check", "a.py", option])
    assert "give a" in capsys.readouterr().err


def test_json_is_alone_on_stdout_and_unusable_files_do_not_stop_the_rest(script, write, capfd):
    script("proofs/good.py", "print('noise')", TRUE, FALSE)
    script("proofs/broken.py", "proof.claim(")
    script("proofs/random.py", "proof.derive(E(gaussian('g') ** 2), name='variance')")
    script("proofs/empty.py")
    script("proofs/deeper/skipped.py", FALSE)
    write("proofs/helper.py", "N = 3")
    write("alone.py", "N = 3")
    write("notes.txt", "")
    assert main(["check", "--json", "missing.py", "notes.txt", "proofs", "./proofs/good.py", "alone.py"]) == 2
    printed = capfd.readouterr()
    data = json.loads(printed.out)
    assert printed.err == "noise\n"
    steps = [
        (Path(d["file"]).name, s["name"], s["line"], s["verdict"]) for d in data["derivations"] for s in d["steps"]
    ]
    assert steps == [
        ("good.py", "square", 5, "proved"),
        ("good.py", "dream", 6, "refuted"),
        ("random.py", "variance", 4, "proved"),
    ]
    errors = [(Path(error["file"]).name, error["line"]) for error in data["errors"]]
    assert errors == [
        ("missing.py", None),
        ("notes.txt", None),
        ("broken.py", 4),
        ("empty.py", None),
        ("alone.py", None),
    ]


def test_the_deepest_formula_allowed_is_checked_and_printed(script, capfd):
    script("a.py", "t = x", "for _ in range(147): t = abs(t)", "proof.claim(t < 0)")
    assert main(["check", "a.py", "--budget", "0.05"]) == 1
    assert "abs(abs(" in capfd.readouterr().out


def test_an_empty_folder_is_unusable(write, capfd):
    assert main(["check", "."]) == 2
    assert "no file directly in this folder" in capfd.readouterr().err


def test_results_do_not_depend_on_the_number_of_workers(script, capfd):
    script("a.py", "for k in range(12): proof.claim(Eq((x + k) ** 2, x**2 + 2 * k * x + k**2 + k % 9 // 8))")
    printed = []
    for jobs in "12":
        assert main(["check", "a.py", "--json", "--jobs", jobs]) == 1
        printed.append(capfd.readouterr().out)
    assert printed[0] == printed[1]


def test_a_paper_is_checked_with_a_drafted_context_and_its_inputs_only_once(write, capfd):
    write("paper/main.tex", PAPER)
    write("paper/more.tex", r"\[ x y = y x \]")
    write("paper/macros.tex", r"\newcommand{\half}{\frac12}")
    assert main(["context", "paper/main.tex"]) == 0
    write("main.context", capfd.readouterr().out)
    assert main(["check", "paper", "--context", "main.context"]) == 1
    printed = capfd.readouterr().out
    assert printed.startswith(f"{Path('paper/main.tex')}:3:14: refuted")
    assert f"proved  {Path('paper/more.tex')}:1:8  x * y = y * x" in printed
    assert "2 steps: 1 proved, 1 refuted." in printed


def test_a_script_run_by_python_writes_the_report_that_the_command_would(script, capfd):
    script("a.py", TRUE, "other = Derivation('Other')", "other.claim(x**2 >= 0)", "proof.main()")
    run = python("a.py")
    assert (run.returncode, run.stderr) == (0, "")
    assert "2 steps: 2 proved." in run.stdout
    assert main(["report", "a.py", "--check"]) == 0
    assert main(["report", "a.py", "--check", "-o", "elsewhere"]) == 1
    assert "out of date" in capfd.readouterr().out
    assert not Path("elsewhere").exists()


def test_a_script_run_by_python_exits_like_the_command(script):
    run = python(script("a.py", FALSE, "proof.main()"))
    assert run.returncode == 1
    assert run.stdout.startswith("a.py:4: dream: refuted")


def test_mutate_tells_caught_slips_from_true_ones(script, capfd):
    script("a.py", "proof.cite(x**2 + 2 >= 0, 'A book')", "proof.refute(x > 0)")
    assert main(["mutate", "a.py", "--json"]) == 0
    data = json.loads(capfd.readouterr().out)
    cited, erratum = data["derivations"][0]["steps"]
    assert {mutant["verdict"] for mutant in cited["mutants"]} == {"refuted", "proved"}
    assert erratum["mutants"] == []
    assert data["totals"]["refuted"] + data["totals"]["true"] == len(cited["mutants"])


def test_init_copies_the_derivations_and_overwrites_nothing(write, capfd):
    assert main(["init"]) == 0
    shipped = {path.name for path in (Path(__file__).parents[2] / "derivations").glob("*.py")}
    assert {path.name for path in Path("derivations").glob("*.py")} == shipped
    (appendix,) = options_for(Path("derivations/errata.py")).documents
    assert Path("derivations/errata.py").resolve() in appendix.scripts
    edited = write(f"derivations/{min(shipped)}", "mine")
    assert main(["init"]) == 2
    assert "already exists" in capfd.readouterr().err
    assert edited.read_text() == "mine"
