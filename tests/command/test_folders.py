"""Which Python files of a folder are run."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from rpsym import InputError
from rpsym.cli import main
from rpsym.script.outline import Outline


@pytest.mark.parametrize(
    ("text", "is_script"),
    [
        ("import os, rpsym as r", True),
        ("def main():\n  from rpsym import Eq", True),
        ("import importlib\nimportlib.import_module('rpsym')", True),
        ("from far import *", True),
        ("from package import x", True),
        ("import package.inner", True),
        ("from near import *\nbroken(", True),
        ("import numpy, loop  # not rpsym\ntext = 'import rpsym'", False),
        ("import rpsymbols", False),
        ("from rpsym.regression import risk", False),
        ("import numpy\nprint 'old'", False),
        ("class Derivation: pass\nDerivation()", False),
    ],
)
def test_a_script_imports_rpsym_directly_or_through_a_neighbour(write, text, is_script):
    write("near.py", "from rpsym import *")
    write("far.py", "import near")
    write("package/__init__.py", "from .inner import *")
    write("package/inner.py", "import rpsym")
    write("loop.py", "import a")
    assert Outline(write("a.py", text)).is_script() == is_script


def test_a_derivation_is_not_passed_over_for_want_of_an_import(write):
    with pytest.raises(InputError, match=r"a\.py:2: .* Add `import rpsym`"):
        Outline(write("a.py", "from elsewhere import *\nproof = Derivation()")).is_script()


def test_a_folder_runs_its_scripts_alone_and_loses_none(script, write, capfd):
    script("paper/good.py", "proof.claim(x**2 >= 0)")
    write("paper/plot.py", "open('ran', 'w')")
    write("paper/setting.py", "from rpsym import *\nx = scalars('x')")
    write("paper/hidden.py", "from setting import *\ndef main():\n  Derivation().claim(x > 0)")
    Path("paper/wide.py").write_bytes("from rpsym import *".encode("utf-16"))
    assert main(["check", "paper", "--json", "--strict", "-j1"]) == 2
    errors = json.loads(capfd.readouterr().out)["errors"]
    assert [(Path(error["file"]).name, error["line"]) for error in errors] == [("hidden.py", 3), ("wide.py", 1)]
    assert not Path("ran").exists()


def test_python_checks_every_derivation_of_a_script_too(script):
    path = script("a.py", "proof.claim(x > 0)", "proof = Derivation()", "proof.claim(x**2 >= 0)", "proof.main()")
    run = subprocess.run([sys.executable, path], capture_output=True, text=True)
    assert run.returncode == 1
    assert "2 steps: 1 proved, 1 refuted" in run.stdout


def test_the_report_of_a_script_goes_when_its_steps_do_but_not_when_it_breaks(script, write, capfd):
    for name in "ab":
        script(f"proofs/{name}.py", "proof.claim(x**2 >= 0)")
    assert main(["report", "proofs"]) == 0
    script("proofs/b.py", "proof.claim(")
    assert main(["report", "proofs"]) == 2
    write("proofs/b.py", "from rpsym import *")
    assert main(["report", "proofs", "--check"]) == 1
    assert main(["report", "proofs"]) == 0
    assert f"Removed {Path('reports/b-fragment.tex')}" in capfd.readouterr().out
    assert sorted(file.name for file in Path("reports").iterdir()) == ["a-fragment.tex", "a.tex"]
