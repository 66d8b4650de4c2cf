"""What a reader is told of a proof: the facts that it rests on, and its working."""

import json
import pickle
from functools import cache
from itertools import pairwise

import pytest
from vocabulary import result, split

from rpsym import Derivation, E, Eq, dims, exp, eye, gaussian, inv, norm, scalars, tr, vector
from rpsym.check.explanation import explainer, names
from rpsym.check.explanation.working import Draft, Link
from rpsym.check.verdicts import Checker
from rpsym.command.data import check_data
from rpsym.kernel.axioms import AXIOMS
from rpsym.kernel.wellformed import types_of
from rpsym.library.lemmas import PROOFS
from rpsym.records.results import DerivationResult
from rpsym.terms.nodes import Term

p, m = dims("p m")
a, b, c = scalars("a b c")
x, g, G = vector("x", p), gaussian("g", p), gaussian("G", m, p)


@cache
def worked(line):
    claim, hypotheses = split(line)
    proof = Derivation()
    proof.assume(*hypotheses)
    proof.claim(claim, lines=True)
    return proof.check()[0]


def test_every_rule_has_a_name_or_is_routine():
    rules = [*(axiom.rule for axiom in AXIOMS.values()), *PROOFS]
    listed = [*names.NAMES, *names.ROUTINE]
    assert [rule.__qualname__ for rule in rules if listed.count(rule) != 1] == [], "See check/explanation/names.py."
    assert len(listed) == len(rules)


def test_a_named_lemma_takes_terms_only():
    """A certificate shows no other arguments by which to know it."""
    assert {kind for lemma in PROOFS if lemma in names.NAMES for kind in types_of(lemma)} == {Term}


@pytest.mark.parametrize(
    ("line", "facts"),
    [
        ("Eq((a + b) ** 2, a**2 + 2 * a * b + b**2)", ()),
        ("Eq(E(phi @ phi.T), eye(p))", ("the second moments of phi",)),
        ("Eq(E(tr((phi @ phi.T) ** 2)), p * (p + d + 1) / d)", ("Isserlis' theorem",)),
        ("Eq(E(u[1] ** 4), 3 / (p * (p + 2)))", ("the Weingarten formula",)),
        ("Eq(E(norm(phi.T @ x) ** 2), x.T @ E(phi @ phi.T) @ x)", ("linearity of expectation",)),
        ("Eq(E(norm(phi) ** 4) + a, a + E(norm(phi) ** 4))", ()),
        ("(x.T @ y) ** 2 <= norm(x) ** 2 * norm(y) ** 2", ("Cauchy-Schwarz",)),
        ("Eq(A.T @ A, eye(p)) => Eq(norm(A) ** 2, p)", ()),
        ("exp(a) >= 1 + a", ("convexity of the exponential",)),
        ("abs(Fl(y) - Fl(x)) <= L * norm(y - x)", ("Lipschitz continuity of Fl",)),
    ],
)
def test_the_facts_are_those_that_the_claim_needs(line, facts):
    found = result(line, explain=True)
    assert found.verdict in ("proved", "conditional")
    assert found.facts == facts


def test_an_idle_hypothesis_or_step_is_not_named():
    proof = Derivation()
    proof.assume(a > 1, b > 2, c > a)
    idle, needed = proof.claim(b > 1, name="idle"), proof.cite(exp(c) >= c**2, "Someone", name="needed")
    proof.claim(c > 0)
    proof.claim(exp(c) + 1 >= c**2, by=[idle, needed])
    *_, first, second = check_data([proof.check()], [])["derivations"][0]["steps"]
    assert first["explanation"] == {"facts": [], "hypotheses": ["a > 1", "c > a"], "steps": [], "working": []}
    assert (second["explanation"]["hypotheses"], second["explanation"]["steps"]) == ([], ["needed"])


def test_nothing_is_explained_unless_it_is_asked_for():
    assert result("exp(a) >= 1 + a", explain=False).explanation is None


def test_a_report_names_facts_and_numbers_hypotheses(printed):
    proof = Derivation()
    proof.assume(a > 0, m >= p + 2)
    with proof.theorem():
        proof.claim(Eq(E(inv(G.T @ G)), eye(p) / (m - p - 1)))
    proof.text("By Isserlis' theorem,")
    proof.claim(Eq(E(norm(g) ** 4), p * (p + 2)))
    checked = proof.check()
    text = next(text for name, text in printed(checked).items() if name.endswith("fragment"))
    assert r"Assume that $a > 0$ and \textup{(H1)}~$m \ge p + 2$." in text
    assert r"The claim follows by the inverse Wishart mean and \textup{(H1)}." in text
    assert text.count("Isserlis") == 1
    assert "By the inverse Wishart mean and $m \\ge p + 2$." in checked._repr_markdown_()
    assert "by the inverse Wishart mean and m >= p + 2" in repr(checked)


MOMENT = "Eq(E(norm(phi @ phi.T @ x - x) ** 2), (p + 1) / d * norm(x) ** 2)"


@pytest.mark.parametrize(
    ("line", "signs"),
    [
        (MOMENT, "= = ="),
        ("E(norm(phi.T @ x) ** 2) <= 2 * norm(x) ** 2", None),
        ("Eq(E(norm(A @ (x + g) - A @ x) ** 2), norm(A) ** 2)", "= = = ="),
        ("a**2 + b**2 >= 2 * a * b", "= >="),
        ("a > 0 => a / (a + 1) < 1", "= <"),
        ("Loewner(E(phi @ phi.T), 2 * eye(p))", None),
        ("Eq((a + b) ** 2 - 4 * a * b, (a - b) * (a - b))", None),
    ],
)
def test_the_working_is_a_chain_of_true_lines_between_the_sides(line, signs):
    found = worked(line)
    lines = [each.relation for each in found.explanation.working]
    assert found.verdict == "proved"
    assert found.explanation.is_chain
    assert (lines[0].lhs, lines[-1].rhs) == (found.step.lhs, found.step.rhs)
    assert all(first.rhs == second.lhs for first, second in pairwise(lines))
    assert signs is None or " ".join(each.op for each in lines) == signs
    proof = Derivation()
    proof.assume(*found.step.hypotheses)
    assert {Checker().check(proof.claim(each)).verdict for each in lines} == {"proved"}


@pytest.mark.parametrize(
    ("line", "first"),
    [
        (MOMENT, ["linearity of expectation"]),
        ("Eq(Var(norm(x + g) ** 2), 2 * p + 4 * norm(x) ** 2)", []),
        (
            "Eq(E(norm(phi.T @ x) ** 4) - E(norm(phi.T @ x) ** 2) ** 2, 2 / d * norm(x) ** 4)",
            ["linearity of expectation"],
        ),
    ],
)
def test_each_line_has_its_own_reason(line, first):
    reasons = [[fact.name for fact in each.grounds.facts] for each in worked(line).explanation.working]
    assert (reasons[0], reasons[-2:]) == (first, [["Isserlis' theorem"], []])


def test_a_statement_without_sides_gets_what_its_facts_say():
    found = worked("rank(X) >= d => invertible(phi.T @ X.T @ X @ phi)").explanation
    assert ([str(line.relation) for line in found.working], found.is_chain) == (["rank(X @ phi) >= d"], False)


@pytest.mark.parametrize(
    "line", ["Eq(E(norm(phi.T @ x) ** 2), 2 * norm(x) ** 2)", "Eq(a * b / a + 1, 1 + b)", "a**2 >= 0"]
)
def test_the_verdict_is_the_same_with_the_working(line):
    plain, found = result(line, explain=False), worked(line)
    assert (found.verdict, found.conditions, found.evidence) == (plain.verdict, plain.conditions, plain.evidence)


def test_a_false_line_is_never_shown(monkeypatch):
    links = [Link("=", a**2 + 1), Link("=", a * a + 2 * a + 1), Link("=", 1 + a * (a + 2))]
    monkeypatch.setattr(Draft, "chain", lambda self, claim: links)
    proof = Derivation()
    proof.claim(Eq((a + 1) ** 2, links[-1].term), lines=True)
    assert [line.relation.rhs for line in proof.check()[0].explanation.working] == [link.term for link in links[1:]]


def test_weak_links_are_no_working_for_a_strict_claim(monkeypatch):
    real = explainer._Explainer._checked
    monkeypatch.setattr(
        explainer._Explainer, "_checked", lambda self, line, *rest: None if line.op == "<" else real(self, line, *rest)
    )
    assert worked.__wrapped__("a > 0 => a / (a + 1) < 1").explanation.working == ()


def test_trouble_with_the_working_costs_neither_the_verdict_nor_the_facts(monkeypatch):
    monkeypatch.setattr(Draft, "chain", lambda self, claim: 1 / 0)
    found = worked.__wrapped__("exp(a) >= 1 + a")
    assert (found.verdict, found.facts) == ("proved", ("convexity of the exponential",))


def test_a_worked_claim_is_a_hint_and_a_theorem_like_any_other(printed):
    proof = Derivation()
    with proof.theorem():
        square = proof.claim(a**2 + b**2 >= 2 * a * b, name="square", lines=True)
    proof.claim(tr(x @ x.T) ** 2 + 1 >= 2 * tr(x @ x.T), by=[square.at({a: tr(x @ x.T), b: 1})], lines=True)
    checked = proof.check()
    assert [step.name for step in checked[1].uses] == ["square"]
    text = next(text for name, text in printed(checked).items() if name.endswith("fragment"))
    assert r"a^{2} + b^{2} &= 2 a b + (b - a)^{2} \\ &\ge 2 a b," in text
    assert text.count(r":square}") == 1


def test_an_explanation_is_plain_data_and_is_cached_apart():
    found = worked(MOMENT)
    assert pickle.loads(pickle.dumps(found.explanation)) == found.explanation
    data = check_data([DerivationResult(Derivation()._document(), (found,))], [])
    assert len(json.loads(json.dumps(data))["derivations"][0]["steps"][0]["explanation"]["working"]) == 3
    assert Derivation().claim(a > 0).own != Derivation().claim(a > 0, lines=True).own
