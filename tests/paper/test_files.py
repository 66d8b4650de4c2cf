"""Which files a paper may bring in, and that none is passed over in silence."""

import pytest

from rpsym.paper.read import read_paper
from rpsym.terms.errors import InputError

LINK = r"\[ 1 + 1 = 3 \]"


def read(paper, **options):
    return [step.unread or str(step.relation) for step in read_paper(paper, **options).steps]


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (r"\includefrom{part}{proof}", "part/proof.tex"),
        (r"\subincludefrom*{part/}{proof}", "part/proof.tex"),
        (r"\subfileinclude{proof}", "proof.tex"),
        (r"\input{proof.txt}", "proof.txt"),
        (r"\input{Proof.TEX}", "Proof.TEX"),
        (r"\input{sec2.1}", "sec2.1.tex"),
    ],
)
def test_every_way_to_input_a_file_is_followed_or_reported(write, command, name):
    paper = write(command)
    assert "there is no file named" in read(paper)[0]
    write(LINK, name)
    assert read(paper) == ["1 + 1 = 3"]


def test_a_missing_macro_file_is_reported(write):
    assert "no file named macros" in read(write(r"\documentclass{article} \input{macros} \begin{document}" + LINK))[0]


@pytest.mark.parametrize("way", ["relative", "absolute", "link", "hidden"])
def test_a_paper_inputs_nothing_from_outside_its_root(tmp_path, write, way):
    secret = write(LINK, "paper/.secret.tex" if way == "hidden" else "private/secret.tex")
    (tmp_path / "paper").mkdir(exist_ok=True)
    (tmp_path / "paper" / "link.tex").symlink_to(secret)
    name = {"relative": "../private/secret", "absolute": secret, "link": "link", "hidden": ".secret"}[way]
    paper = write(rf"\input{{{name}}}", "paper/main.tex")
    assert "--root" in read(paper)[0]
    assert (read(paper, root=tmp_path) == ["1 + 1 = 3"]) == (way != "hidden")


def test_the_root_is_the_work_tree(tmp_path, write):
    write(LINK, "shared/part.tex")
    (tmp_path / ".git").mkdir()
    assert read(write(r"\input{../shared/part}", "paper/main.tex")) == ["1 + 1 = 3"]


def test_a_name_may_start_from_the_top_of_the_project(tmp_path, write):
    write(LINK, "paper/part.tex")
    assert read(write(r"\input{paper/part}", "paper/main.tex")) == ["1 + 1 = 3"]


def test_the_folders_above_a_paper_stay_closed_outside_its_root(tmp_path, write):
    write(LINK, "secret.tex")
    assert "there is no file named" in read(write(r"\input{secret}", "paper/main.tex"))[0]


def test_a_skip_does_not_reach_into_the_next_section(write):
    with pytest.raises(InputError, match="no display after it in its section") as refusal:
        read_paper(write("\\section{One}\n% rpsym skip\nNo display.\n\\section{Two}\n" + LINK))
    assert refusal.value.line == 2


@pytest.mark.parametrize("start", ["% Rpsym assume", "%\u00a0rpsym assume", "% RPSYM Assume", "% rpsym\u00a0assume"])
def test_a_comment_is_known_however_it_starts(steps, start):
    (step,) = steps(f"{start} a > 0\n\\[ |a| = a \\]")
    assert list(map(str, step.hypotheses)) == ["a > 0"]


def test_a_title_keeps_its_accents_and_its_mathematics(write):
    title = read_paper(write(r"\title{Cram\'er and Erd\H{o}s on \emph{the} $\ell_2$ norm\thanks{Paid.}}" + LINK)).title
    assert title == r"Cramér and Erdős on the $\ell_2$ norm"


def test_a_formula_that_is_not_utf8_says_so(tmp_path):
    paper = tmp_path / "paper.tex"
    paper.write_bytes("Schr\xf6der\n\\[ 2 \xd7 2 = 4 \\] \\[ 1 = 1 \\]".encode("latin-1"))
    spoilt, clean = read(paper)
    assert "UTF-8" in spoilt
    assert clean == "1 = 1"


def test_a_character_means_the_same_when_it_is_saved_in_two_parts(readings):
    assert readings("\\[ a^2 + 1 =\u0338 0 \\]") == readings("\\[ a^2 + 1 \u2260 0 \\]") == ["a**2 + 1 != 0"]
