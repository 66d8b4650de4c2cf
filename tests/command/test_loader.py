import os
import py_compile
import sys
from pathlib import Path

import pytest

from rpsym import InputError
from rpsym.script.loader import Loader


def failure(path):
    with pytest.raises(InputError) as caught:
        Loader().load(path)
    return Path(caught.value.file).name, caught.value.line, caught.value.message


@pytest.mark.parametrize("order", [("a.py", "b.py"), ("b.py", "a.py")])
def test_a_neighbour_runs_once_and_keeps_its_own_steps(script, write, capsys, order):
    script("a.py", "print('ran')", "lemma = proof.claim(x**2 >= 0)")
    write("b.py", "from a import *\nmine = Derivation('Mine')\nmine.claim(x**2 + 1 > 0, by=[lemma])")
    loader = Loader()
    found = {name: loader.load(Path(name)) for name in order}
    [[a], [b]] = found["a.py"], found["b.py"]
    assert (a.title, b.title) == ("Squares", "Mine")
    assert b.steps[0].by[0].step is a.steps[0]
    assert capsys.readouterr() == ("", "ran\n")


@pytest.mark.parametrize(("module", "file"), [("setting", "setting.py"), ("shared.setting", "shared/setting.py")])
def test_folders_may_have_modules_of_one_name(write, module, file):
    loader = Loader()
    for folder in ("one", "two"):
        write(f"{folder}/{file}", f"TITLE = '{folder}'")
        path = write(f"{folder}/main.py", f"from rpsym import *\nfrom {module} import TITLE\nd = Derivation(TITLE)")
        assert [document.title for document in loader.load(path)] == [folder]


def test_a_derivation_belongs_to_the_script_that_called_for_it(write):
    write("make.py", "from rpsym import *\ndef start(): return Derivation('Made')")
    path = write("main.py", "from make import *\nproof = alias = start()")
    assert [document.title for document in Loader().load(path)] == ["Made"]


@pytest.mark.parametrize("name", ["os.py", "my proof.v2.py", "__main__.py"])
def test_any_file_name_will_do_and_the_process_is_left_as_it_was(script, name):
    path = script(name, "import os; os.chdir('..')", "if __name__ == '__main__': raise SystemExit")
    before = os.getcwd(), sys.path[:], sys.modules["os"]
    assert len(Loader().load(path)) == 1
    assert (os.getcwd(), sys.path, sys.modules["os"]) == before


def test_cached_bytecode_cannot_hide_an_edit(script, write):
    setting = write("setting.py", "SIGN = +1")
    py_compile.compile(str(setting))
    stamp = setting.stat().st_mtime_ns
    os.utime(write("setting.py", "SIGN = -1"), ns=(stamp, stamp))
    [document] = Loader().load(script("a.py", "from setting import SIGN", "proof.claim(x >= SIGN)"))
    assert str(document.steps[0].relation) == "x >= -1"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("matrix('A', 2, 3) @ matrix('B', 2, 3)", "cannot multiply A (2 x 3) by B (2 x 3)"),
        ("proof.claim(", "not valid Python"),
        ("proof.claim(z > 0)", "NameError: name 'z' is not defined"),
        ("import sys; sys.exit(0)", "exits"),
        ("import fractions; fractions.Fraction('a')", "ValueError"),
        ("x = " + "(" * 1000 + "x" + ")" * 1000, "not valid Python"),
    ],
    ids=["shape", "syntax", "name", "exit", "library", "brackets"],
)
def test_errors_name_the_line(script, line, words):
    file, number, message = failure(script("a.py", line))
    assert (file, number) == ("a.py", 4)
    assert words in message


def test_an_error_in_a_neighbour_names_both_files(script, write):
    write("setting.py", "\n1 / 0")
    file, line, message = failure(script("a.py", "import setting"))
    assert (file, line) == ("setting.py", 2)
    assert "a.py" in message


def test_a_step_cannot_hide_in_an_imported_derivation(script, write):
    script("a.py", "proof.claim(x**2 >= 0)")
    file, line, message = failure(write("b.py", "from a import *\nproof.claim(x > 0)"))
    assert (file, line) == ("b.py", 2)
    assert "Create a Derivation in this file" in message


def test_main_does_nothing_while_a_script_is_loaded(script):
    [document] = Loader().load(script("a.py", "proof.claim(x > 0)", "proof.main()"))
    assert len(document.steps) == 1
    assert not Path("reports").exists()
