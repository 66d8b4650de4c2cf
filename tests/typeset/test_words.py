import pytest
from typeset.texlive import flaws, host, needs_tex

from rpsym.typeset.names import name_to_latex
from rpsym.typeset.words import escape, prose


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("5% & #1_{a}", r"5\% \& \#1\_\{a\}"),
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("Erdős σ", r"Erd{\H{o}}s {\ensuremath{\sigma}}"),
        (r"so $x_1^{2}$ is", r"so $x_1^{2}$ is"),
        ("from $5 to $6", r"from \$5 to \$6"),
        ("$x_{1$", r"\$x\_\{1\$"),
        ("$a%b$", r"\$a\%b\$"),
        ("中", r"{[U+4E2D]}\allowbreak{}"),
    ],
)
def test_text_stays_text_unless_it_is_marked(text, printed):
    assert prose(text) == printed


@needs_tex
def test_every_character_compiles(tmp_path):
    characters = [chr(code) for code in (*range(0x500), *range(0x1E00, 0x2C00), 0x4E2D, 0xFB01, 0x1D400, 0x1F600)]
    words = "\n\n".join(f"x{escape(c)}x ${name_to_latex(c)}^2$" for c in characters)
    assert flaws(host(words), tmp_path) == []
