"""What the file holds, and how it is written. None of this needs a browser."""

import os
import runpy
from pathlib import Path

import pytest

from rpsym.cli import main
from rpsym.page.write import write_page
from rpsym.records.document import Reach
from rpsym.records.reasons import Reason
from rpsym.records.results import StepResult
from rpsym.terms.errors import InputError


def marks(page):
    return [(sign["class"].removeprefix("sign "), sign["text"].strip()) for sign in page.of("sign")]


def test_each_verdict_stands_at_its_sign(example, parse):
    page = parse(example)
    assert marks(page) == [("proved", "="), ("suspect", "="), ("proved", "="), ("proved", r"\le"), ("unknown", r"\le")]
    assert page.texts("heading") == ["The step", "Two bounds"]
    assert [each["title"] for each in page.of("unchecked") if "title" in each] == ["definition: not checked"]
    assert page.texts("problems")[0].startswith("suspect paper.tex:21")


def test_a_fix_is_shown_in_the_formula_and_in_its_line(example, parse):
    page = parse(example)
    assert [each["text"].strip() for each in page.elements if each["tag"] == "mark"] == [r"\eta", r"\eta^2"]
    was, new = page.texts("old")[1], page.texts("new")[1]
    assert was.endswith(r"+ \eta \norm{g_t}^2 .")
    assert (new, "^2" in page.texts("here")) == (was.replace(r"\eta \norm", r"\eta^2 \norm"), True)


def test_every_link_of_the_page_leads_somewhere_on_it(example, parse):
    elements = parse(example).elements
    ids = [each["id"] for each in elements if "id" in each]
    assert len(ids) == len(set(ids))
    assert {each["href"] for each in elements if each["tag"] == "a"} <= {"#closed", *(f"#{each}" for each in ids)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\def\is{\stackrel{?}{=}} \[ r + 1 \is \sum_{i=1}^n i \]", [("refuted", "=")]),
        (r"\def\all{r + 1 = \sum_{i=1}^n i \le 2} \[ \all \]", [("refuted", "="), ("unknown", r"\le")]),
        (r"\[ r + 1 <= 2 \not= a \]", [("refuted", "<="), ("proved", r"\not =")]),
        (r"Then we have $r + 1 ≥ 2 r$.", [("refuted", r"\geq")]),
        (r"\begin{tabular}{c} Then we have $r + 1 = 2 r$. \end{tabular}", [("refuted", "")]),
        (r"\def\two{x := 1, \quad r + 1 = 2, \quad \text{if } y = 1} \[ \two \]", [("refuted", "")]),
        ("Words. \\[ a + 1 = 2 \n\n \\begin{align} r + 1 = 2 \\end{align}", [("unread", ""), ("refuted", "=")]),
    ],
    ids=["in a macro", "a chain in a macro", "two tokens", "inline", "in a table", "ambiguous", "not closed"],
)
def test_every_step_has_a_mark(publish, parse, text, expected):
    page = parse(publish(text))
    assert marks(page) == expected
    assert len(page.of("detail")) == len(expected)


def test_nothing_private_is_in_the_page(publish, parse, tmp_path):
    text = rf"""% SECRET one
\newcommand{{\note}}[1]{{}} \newcommand{{\same}}[1]{{#1}} \newcommand{{\unused}}{{SECRET}}
\begin{{document}}
\input{{/home/SECRET/missing}} \input{{{tmp_path}/missing}}
\iffalse SECRET \[ SECRET = 2 \] \fi \ifdefined\draft SECRET \fi
\begin{{comment}} SECRET \end{{comment}} \odd{{/Users/SECRET/a.pdf}}
\begin{{align}} r + 1 &= \same{{5\%}} \note{{SECRET}} + b \iffalse SECRET \fi + c \\ % SECRET
\iffalse
SECRET \fi a + 1 &= 2 \end{{align}} \includegraphics{{/home/SECRET/a.png}} % rpsym let SECRET \in \mathbb{{R}}
\end{{document}} SECRET"""

    def check(step):
        return StepResult(step, "unknown", (Reason("not-read", step.span, step.unread),) if step.unread else ())

    file = publish(text, check)
    assert "SECRET" not in file.read_text(encoding="utf-8")
    assert tmp_path.parent.name not in file.read_text(encoding="utf-8")
    lines = parse(file).texts("source")
    assert r"\begin{align} r + 1 &= \same{5\%} … + b … + c \\" in lines
    assert r"… a + 1 &= 2 \end{align} \includegraphics{…/a.png}" in lines


def test_no_verdict_stands_on_a_formula_that_was_edited_after_its_check(publish, parse):
    page = parse(publish(r"\[ a + 1 = 1 + a \]", meanwhile=r"\[ a + 1 = 7 + a \]"))
    assert "has changed since it was checked" in page.texts("notice")[-1]
    assert [text.endswith("a+1 = 1+a") for text in page.texts("block")] == [True]
    assert not any("7" in text for text in page.texts("detail"))


def test_a_live_page_waits_for_the_check_of_the_latest_edit(publish):
    before = publish(r"\[ a + 1 = 1 + a \]", live=True).read_bytes()
    assert publish(r"\[ r + 1 = 2 \]", live=True, meanwhile=r"\[ r + 1 = 3 \]").read_bytes() == before


SCRIPT = """from rpsym import *
a, b = scalars("a b")
proof = Derivation("Squares of $a$")
proof.assume(b > 0)
first = proof.claim(Eq(a * (a + b), a**2 + a * b), name="<b>#</b>")  # SECRET
proof.claim(Eq((a + b) ** 2, a**2 - 2 * a * b + b**2), name="square")
proof.refute(  # SECRET
    a >= b
)
proof.calc(a * b / b).eq(a).le(a + b)
"""


def test_a_script(tmp_path, parse):
    (script := tmp_path / "squares.py").write_text(SCRIPT)
    write_page([runpy.run_path(str(script))["proof"].check()], [], file := tmp_path / "page.html", Reach())
    page = parse(file)
    assert [mark for mark, _ in marks(page)] == ["proved", "refuted", "meant", "proved", "proved"]
    assert "Assume that b > 0." in page.texts("block")[0]
    assert [each["text"].strip() for each in page.elements if each["tag"] == "mark"][:2] == ["-", "+"]
    assert "proof.refute( a >= b )" in page.texts("source")
    assert "Counterexample" in page.texts("detail")[1]
    assert 'first = proof.claim(Eq(a * (a + b), a**2 + a * b), name="<b>#</b>")' in page.texts("source")
    assert "SECRET" not in file.read_text(encoding="utf-8")
    assert tmp_path.name not in file.read_text(encoding="utf-8")


def test_a_file_that_cannot_be_used_is_named_at_the_top(tmp_path, parse):
    error = InputError(f"cannot read {tmp_path}/data/x.csv.", str(tmp_path / "broken.py"), 3)
    write_page([], [error], file := tmp_path / "page.html", Reach())
    assert parse(file).texts("notice")[-1] == "broken.py:3 cannot read …/x.csv."


@pytest.mark.parametrize("name", ["paper.tex", "link.html", "folder", "absent/page.html", "paper.tex/page.html"])
def test_a_wrong_place_is_refused_before_the_check(tmp_path, monkeypatch, capsys, name):
    monkeypatch.chdir(tmp_path)
    Path("paper.tex").write_text(r"\[ a = a \]")
    Path("link.html").symlink_to("paper.tex")
    Path("folder").mkdir()
    assert main(["check", "paper.tex", "--html", name]) == 2
    out, err = capsys.readouterr()
    assert (out, err.startswith(f"{name}: error: "), "Give --html another" in err) == ("", True, True)
    assert Path("paper.tex").read_text() == r"\[ a = a \]"
    assert sorted(os.listdir()) == ["folder", "link.html", "paper.tex"]


def test_a_failed_write_leaves_the_old_page(publish, monkeypatch):
    page = publish(r"\[ a + 1 = 2 \]")
    before = page.read_bytes()

    def fill_the_disk(file, content):
        file.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        publish(r"\[ r + 1 = 2 \]")
    assert page.read_bytes() == before
    assert sorted(os.listdir(page.parent)) == ["page.html", "paper.tex"]
