import subprocess
import sys

import pytest


@pytest.fixture(autouse=True)
def project(script, write, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    write("tests/test_other.py", "def test_other(): pass")
    write("proofs/helper.py", "N = 3")
    script(
        "proofs/squares.py",
        "proof.claim(x**2 >= 0, name='true')",
        "proof.claim(x**2 >= x, name='false')",
        "proof.claim(Eq(x / x, 1), name='conditional')",
    )


def run(*arguments):
    command = [sys.executable, "-m", "pytest", "-p", "rpsym.pytest_plugin", "-q", *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=120).stdout


def test_nothing_is_collected_unless_asked():
    assert "1 passed in" in run()


def test_the_plugin_asks_nothing_of_pytest_until_it_is_used(write):
    """The stand-in has none of the names and kinds of setting that came after pytest 6."""
    write("old/pytest.py", "__version__ = '6.2.5'\nclass UsageError(Exception): pass")
    write(
        "old/start.py",
        """
        from unittest.mock import Mock
        from rpsym.pytest_plugin import pytest_addoption, pytest_configure
        pytest_addoption(parser := Mock())
        assert {call.kwargs["type"] for call in parser.addini.mock_calls} <= {"args", "linelist", "bool"}
        pytest_configure(Mock(getoption=lambda name: False, getini=lambda name: []))
        print("idle")
        pytest_configure(Mock())
        """,
    )
    done = subprocess.run([sys.executable, "old/start.py"], capture_output=True, text=True)
    assert done.stdout == "idle\n"
    assert "needs pytest 7 or later, not 6.2.5" in done.stderr


def test_a_setting_adds_one_test_for_each_step(write):
    write("pytest.ini", "[pytest]\ntestpaths = tests\nrpsym_paths = proofs")
    printed = run()
    assert "1 failed, 3 passed" in printed
    assert "squares.py:5: false: refuted" in printed
    assert "counterexample  x = " in printed


def test_one_step_can_be_picked_and_held_to_strict():
    assert "1 failed in" in run("--rpsym", "--rpsym-strict", "proofs/squares.py::conditional")


def test_an_unusable_script_is_a_collection_error(script):
    script("broken.py", "proof.claim(z > 0)")
    printed = run("--rpsym", "broken.py")
    assert "broken.py:4: error: NameError" in printed
    assert "1 error in" in printed


@pytest.mark.parametrize("setting", [False, True])
def test_a_folder_stands_for_its_latex_too_and_runs_no_other_python(write, setting):
    write("paper/main.tex", "% rpsym let x \\in \\mathbb{R}\n\\[ x + x = 2 x \\]\n\\input{more}")
    write("paper/more.tex", r"\[ x + x = 3 x \]")
    write("paper/macros.tex", r"\newcommand{\half}{\frac12}")
    write("paper/plot.py", "raise SystemExit")
    write("pytest.ini", "[pytest]\nrpsym_paths = paper" if setting else "")
    printed = run("paper") if setting else run("--rpsym", "paper")
    assert "1 failed, 1 passed in" in printed
    assert "more.tex:1:" in printed


def test_a_script_that_is_named_like_a_test_is_checked(script, write):
    script("mixed/wald_test.py", "proof.claim(x > 0)", "def test_too(): pass")
    write("mixed/test_plain.py", "from rpsym import *\ndef test_it(): Derivation().claim(scalars('x') > 0)")
    assert "1 failed, 2 passed in" in run("--rpsym", "mixed")


def test_a_setting_that_names_another_kind_of_file_is_refused(write):
    write("pytest.ini", "[pytest]\nrpsym_paths = pytest.ini")
    assert "no folder, script or .tex file" in run()
