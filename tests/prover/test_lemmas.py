"""Which steps a proof may rest on, and what it inherits from them."""

from vocabulary import read

from rpsym import Derivation
from rpsym.check.verdicts import Checker
from rpsym.links.verdicts import LinkChecker
from rpsym.paper.read import read_paper

HARD = "log(1 - q + q * exp(t)) <= q * t + t**2 / 8"
WEAKER = "log(1 - q + q * exp(t)) <= q * t + t**2"


def verdicts(proof):
    return [result.verdict for result in proof.check().steps]


def test_a_citation_is_inherited_but_a_supported_step_is_no_lemma():
    for state, expected in (("cite", ["cited", "cited"]), ("claim", ["supported", "supported"])):
        proof = Derivation()
        proof.assume(read("q <= 1"))
        proof.cite(read(HARD), "Hoeffding") if state == "cite" else proof.claim(read(HARD))
        proof.claim(read(WEAKER))
        checker = Checker(budget=0.1, advise=False)
        assert [checker.check(step).verdict for step in proof._document().steps] == expected


def test_a_step_that_needs_no_citation_does_not_inherit_one():
    proof = Derivation()
    proof.cite(read("exp(t) >= 1 + t"), "Euler")
    proof.claim(read("exp(t) >= t"))
    assert verdicts(proof) == ["cited", "proved"]


def test_links_of_a_paper_do_not_prove_each_other_in_a_circle(tmp_path):
    paper = tmp_path / "paper.tex"
    link = r"\[ \det(I + S) \ge 1 + \operatorname{tr}(S) \]"
    paper.write_text(f"% rpsym dims p\n% rpsym let S \\in \\mathbb{{R}}^{{p \\times p}} psd\n{link}\nAgain,\n{link}\n")
    found = map(LinkChecker(advise=False, budget=0.25).check, read_paper(paper).steps)
    assert {result.verdict for result in found}.isdisjoint({"proved", "conditional"})


def test_a_theorem_in_a_paper_rests_on_the_proof_below_it(tmp_path):
    paper = tmp_path / "paper.tex"
    paper.write_text(
        r"""% rpsym dims n, p
% rpsym let X \in \mathbb{R}^{n \times p}
% rpsym let y \in \mathbb{R}^n
% rpsym let s \in \mathbb{R} positive
% rpsym define b = (X^\top X + s I)^{-1} X^\top y
\[ 4 s \|b\|^2 \le \|y\|^2 \]
Proof.
\[ 4 s \|b\|^2 = \|y\|^2 - \|y - 2 X b\|^2 \le \|y\|^2 \]
"""
    )
    theorem, *links = map(LinkChecker(advise=False, budget=0.25).check, read_paper(paper).steps)
    assert theorem.verdict == "proved"
    assert set(theorem.uses) <= {link.step for link in links} and theorem.uses
