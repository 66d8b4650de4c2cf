"""Awkward derivations compile, with no overfull line and no undefined reference."""

from fractions import Fraction

import pytest
from typeset.random_terms import terms
from typeset.texlive import flaws, host, needs_tex

from rpsym import Derivation, Eq, matrix, scalars
from rpsym.records.evidence import Counterexample, Evidence
from rpsym.report.write import write_reports

pytestmark = needs_tex

AWKWARD = r"[50% & _ # { } \ ~ ^ $ <é> ] Ωμέγα Жук 中 " + "a_long/name." * 9
x = scalars("x")


def awkward():
    proof = Derivation(AWKWARD)
    proof.text(AWKWARD, "\n\n", AWKWARD)
    with proof.theorem(AWKWARD, kind="lemma"):
        proof.text(AWKWARD)
        chain = proof.calc(scalars("a%b#"), name=AWKWARD).eq(x, AWKWARD).le(x + 1, "[%]")
    with proof.theorem(), proof.assuming(x > 0):
        proof.claim(x >= 0, name="it", why=AWKWARD, by=[chain])
    proof.cite(x >= x, AWKWARD, name="it?")
    return proof


def test_awkward_text_and_large_counterexamples(judged, tmp_path):
    wide = ((Fraction(-123456, 789), "1.5e-30") * 6,) * 2
    example = Counterexample(((matrix("M", 2, 12), wide),), wide[:1], (wide[0][:3],) * 3, "sampling", (AWKWARD,))
    result = judged(awkward(), "50% é_#.py", it={"verdict": "refuted", "evidence": Evidence(counterexample=example)})
    report, _ = write_reports([result], tmp_path / "out")
    assert flaws(report.read_text(), tmp_path) == []


@pytest.mark.parametrize(
    "preamble",
    [
        "",
        r"\usepackage{amsthm}\newtheorem{theorem}{Satz}\newtheorem{lemma}[theorem]{Hilfssatz}",
        r"\newcommand{\lemma}[1]{}\newcommand{\tr}{\undefined}\newcommand{\E}{\undefined}",
    ],
)
def test_two_fragments_share_a_document(judged, tmp_path, preamble):
    write_reports([judged(awkward(), "a.py"), judged(awkward(), "b.py")], tmp_path)
    assert flaws(host(r"\input{a-fragment}\input{b-fragment}", preamble=preamble), tmp_path) == []


@pytest.mark.parametrize("document_class", ["article", "IEEEtran"])
def test_long_formulas_fit_each_column(judged, tmp_path, document_class):
    (tmp_path / "pyproject.toml").write_text('[tool.rpsym]\nwidth = ["345pt", "252pt"]')
    proof = Derivation()
    scalar = [term for term in terms(400, 7) if term.is_scalar]
    for a, b, c, d in zip(*[iter(scalar)] * 4, strict=False):
        proof.claim(Eq(a + b, c * d - a / b + d))
    write_reports([judged(proof)], tmp_path)
    assert flaws(host(r"\input{paper-fragment}", document_class), tmp_path) == []
