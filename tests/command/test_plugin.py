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
    return subprocess.run(command, capture_output=True, text=True, timeout=120).stdout


def test_nothing_is_collected_unless_asked():
    assert "1 passed in" in run()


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
