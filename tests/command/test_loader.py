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


@pytest.mark.parametrize(
    "lines",
    [
        "proof.claim(x > 1)\nproof = Derivation()\nproof.claim(x > 2)",
        "for k in (1, 2): proof = Derivation(); proof.claim(x > k)",
        "proofs = [Derivation(), Derivation()]\nfor k in (1, 2): proofs[k - 1].claim(x > k)",
        "def state(k): Derivation().claim(x > k)\nstate(1); state(2)",
        "proof.claim(x > 1); del proof\nexec('Derivation().claim(x > 2)', {'Derivation': Derivation, 'x': x})",
        "import threading\nproof.claim(x > 1)\nt = threading.Thread(target=lambda: Derivation().claim(x > 2))\n"
        "t.start(); t.join()",
        "import copy\nother = copy.deepcopy(proof)\nproof.claim(x > 1); other.claim(x > 2); derive(x + x)",
    ],
    ids=["bound again", "loop", "list", "function", "exec", "thread", "copy, and scratch work"],
)
def test_every_derivation_that_a_script_creates_is_found(script, lines):
    documents = Loader().load(script("a.py", lines))
    assert [str(step.relation) for document in documents for step in document.steps] == ["x > 1", "x > 2"]


@pytest.mark.parametrize("line", ["a.proof.claim(a.x > 0)", "a.add()"])
def test_a_step_cannot_hide_in_a_derivation_that_is_reached_through_its_module(script, write, line):
    script("a.py", "def add(): proof.claim(x > 0)")
    assert "Create a Derivation in this file" in failure(write("b.py", f"import a\n{line}"))[2]


MAIN = "if __name__ == '__main__':"


@pytest.mark.parametrize(
    ("lines", "place"),
    [
        (f"{MAIN} proof.claim(x > 0)", ("a.py", 5)),
        ("if '__main__' != __name__: pass\nelse: proof.claim(x > 0)", ("a.py", 6)),
        (f"def inner(): proof.claim(x > 0)\ndef main(): inner()\n{MAIN} main()", ("a.py", 5)),
        (f"class Paper:\n  def run(self): proof.claim(x > 0)\n{MAIN} Paper().run()", ("a.py", 6)),
        (f"chain = proof.calc(x)\n{MAIN} chain.eq(y)", ("a.py", 6)),
        (f"{MAIN}\n  from make import build as go\n  go(proof)", ("make.py", 1)),
        (f"import make as m\n{MAIN} m.build(proof)", ("make.py", 1)),
    ],
)
def test_a_step_cannot_hide_under_main(script, write, lines, place):
    write("make.py", "def build(proof): proof.claim(False)")
    file, line, message = failure(script("a.py", "proof.claim(x**2 >= 0)", lines))
    assert (file, line) == place
    assert "outside that block" in message


def test_main_may_do_anything_else(script):
    lines = ["import rpsym", "def main(): proof.claim(x > 0)", "main()", MAIN]
    [document] = Loader().load(script("a.py", *lines, "  proof.main(); rpsym.derive(x); frame.eq(1)"))
    assert len(document.steps) == 1


@pytest.mark.parametrize("before", ["", "proof.claim(x**2 >= 0)"])
def test_steps_in_a_function_need_a_caller(script, write, before):
    path = script("make.py", before, "def build(): Derivation().claim(x > 0)")
    assert failure(path)[:2] == ("make.py", 5)
    write("a.py", "import make")
    assert len(Loader().load(path)) == 1


@pytest.mark.parametrize(("encoding", "line"), [("latin-1", 5), ("utf-16", 1), ("utf-16-le", 1)])
@pytest.mark.parametrize("imported", [False, True])
def test_a_script_that_is_not_utf8_is_told_so(script, write, encoding, line, imported):
    path = script("a.py", "", "# café")
    path.write_bytes(path.read_text(encoding="utf-8").encode(encoding))
    found = failure(write("b.py", "import a") if imported else path)
    assert found[:2] == ("a.py", line)
    assert "Save the script as UTF-8" in found[2]


@pytest.mark.parametrize(("first", "encoding"), [("# coding: latin-1", "latin-1"), ("", "utf-8-sig")])
def test_a_script_may_declare_its_encoding(write, first, encoding):
    Path("a.py").write_bytes(f"{first}\nimport rpsym\nrpsym.Derivation('café')".encode(encoding))
    assert [document.title for document in Loader().load(Path("a.py"))] == ["café"]
