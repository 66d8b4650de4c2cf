"""Which files are written, when, and under which options."""

from pathlib import Path

import pytest
from typeset.texlive import needs_tex

from rpsym import Derivation, E, InputError, gaussian, matrix, scalars, tr
from rpsym.report.write import write_reports

A, g = matrix("A", 2, 2), gaussian("g")


def sample(title="Sample", x=g):
    proof = Derivation(title)
    proof.claim(E(x**2) * tr(A.T @ A) >= 0, name="it")
    return proof


@pytest.fixture
def configure(tmp_path):
    return lambda text: (tmp_path / "pyproject.toml").write_text(f"[tool.rpsym]\n{text}")


def test_check_finds_missing_and_stale_files_and_writes_nothing(judged, tmp_path):
    out, results = tmp_path / "out", [judged(sample())]
    files = [out / "paper.tex", out / "paper-fragment.tex"]
    assert write_reports(results, out, check=True) == files
    assert not out.exists()
    assert write_reports(results, out) == files
    assert write_reports(results, out, check=True) == []
    assert write_reports([judged(sample("Other"))], out, check=True) == files[:1]


def test_output_does_not_depend_on_where_the_project_is(judged, tmp_path):
    a, b = (write_reports([judged(sample(), f"{name}/paper.py")], tmp_path / name / "out") for name in "ab")
    assert [file.read_bytes() for file in a] == [file.read_bytes() for file in b]


def test_a_foreign_file_stops_all_writing(judged, tmp_path):
    (mine := tmp_path / "paper-fragment.tex").write_text("my own")
    with pytest.raises(InputError, match="did not generate"):
        write_reports([judged(sample())], tmp_path)
    assert mine.read_text() == "my own" and not (tmp_path / "paper.tex").exists()


def test_a_foreign_pdf_is_kept(judged, tmp_path):
    (tmp_path / "paper.pdf").write_bytes(b"%PDF-1.5")
    with pytest.raises(InputError, match=r"paper\.pdf"):
        write_reports([judged(sample())], tmp_path, pdf=True)


def test_a_failed_write_leaves_the_old_file_whole(judged, tmp_path, monkeypatch):
    out = tmp_path / "out"
    write_reports([judged(sample())], out)
    before = {file: file.read_bytes() for file in out.iterdir()}

    def disk_full(file, content):
        file.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", disk_full)
    with pytest.raises(InputError, match="No space"):
        write_reports([judged(sample("Other"))], out)
    assert {file: file.read_bytes() for file in out.iterdir()} == before


def test_no_two_derivations_share_a_file(judged, printed):
    scripts = ["a/x.py", "b/x.py", "y.py", "y.py", "z.py", "z-fragment.py"]
    files = printed(*(judged(sample("Same title"), script) for script in scripts))
    assert len(files) == 12
    assert {"a-x", "b-x", "y-same-title", "y-same-title-2"} < set(files)


def test_notation_comes_from_the_nearest_pyproject(judged, printed, configure):
    configure('transpose = "prime"\ntrace = "Tr"\nexpectation = \'\\mathsf{E}\'\nbold-matrices = true')
    text = printed(judged(sample(), "deep/paper.py"))["paper-fragment"]
    assert r"\mathsf{E}[g^{2}] \operatorname{Tr}(\mathbf{A}' \mathbf{A})" in text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("colour = 1", "colour is not an option"),
        ('bold-vectors = "yes"', "true or false"),
        ('transpose = "}"', "transpose is"),
        ('trace = "%"', "trace is a word"),
        ("width = 80", "such as"),
        ('width = "1cm"', "no room"),
        ('templates = "none"', "not a folder"),
        ('documents.all.scripts = ["none.py"]', "none.py, which is not a file"),
        ('documents."../all".scripts = ["paper.py"]', "cannot name a document"),
        ("width = ", "cannot read"),
    ],
)
def test_a_bad_option_is_named(judged, printed, configure, text, message):
    configure(text)
    with pytest.raises(InputError, match=message) as caught:
        printed(judged(sample()))
    assert caught.value.file.endswith("pyproject.toml")


def test_a_template_of_ones_own(judged, printed, configure, tmp_path):
    configure('templates = "."')
    (tmp_path / "report.tex").write_text(r"Mine: \VAR{ title }")
    files = printed(judged(sample("A & B")))
    assert files["paper"].endswith(r"Mine: A \& B") and "equation" in files["paper-fragment"]


@pytest.mark.parametrize("mistake", [r"\VAR{ titel }", r"\BLOCK{ endif }"])
def test_a_mistake_in_a_template_is_placed(judged, printed, configure, tmp_path, mistake):
    configure('templates = "."')
    (tmp_path / "body.tex").write_text(f"fine\n{mistake}")
    with pytest.raises(InputError, match=r"body\.tex:2: this template"):
        printed(judged(sample()))


def test_a_joined_document_has_the_order_given_and_refers_across_scripts(judged, printed, configure):
    first, second = sample("First"), Derivation("Second")
    second.claim(tr(A.T @ A) >= 0, by=first._document().steps)
    results = judged(second, "a.py"), judged(first, "b.py")
    configure('[tool.rpsym.documents.all]\nscripts = ["b.py", "a.py"]')
    assert "all" not in printed(results[0])
    files = printed(*results)
    joined = files["all-fragment"]
    assert joined.index("{First}") < joined.index("{Second}") < joined.index(r"By \eqref{all:b:it},")
    assert joined.count(r"A \in") == 1
    assert "By ``it'' of test" in files["a"]


def test_pdf_without_tex_says_what_to_install(judged, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(InputError, match="apt install latexmk"):
        write_reports([judged(sample())], tmp_path / "out", pdf=True)
    assert (tmp_path / "out" / "paper.tex").exists()


@needs_tex
def test_pdf_is_made_and_remade_without_shell_escape(judged, tmp_path):
    out = tmp_path / "a folder"
    guarded = gaussian("g", latex=r"\ifnum\pdfshellescape=0 g\else\undefined\fi")
    for title in ("One", "Two"):
        assert write_reports([judged(sample(title, guarded))], out, pdf=True)[-1].read_bytes().startswith(b"%PDF")
    assert sorted(file.name for file in out.iterdir()) == ["paper-fragment.tex", "paper.pdf", "paper.tex"]


@needs_tex
def test_a_failed_compile_quotes_tex(judged, tmp_path):
    with pytest.raises(InputError, match=r"paper\.tex:\d+: TeX stopped: Undefined control sequence.*nosuch"):
        write_reports([judged(sample(x=scalars("x", latex=r"\nosuch")))], tmp_path / "out", pdf=True)
