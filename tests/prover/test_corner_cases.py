"""The corners of the semantics. Each true statement stands next to its nearest false one."""

import json

import pytest
from vocabulary import lines, read, result

from rpsym import Derivation, Eq, InputError, dims, gaussian, index, matrix, scalars
from rpsym.check.verdicts import MIN_VALID_TRIALS, check_document
from rpsym.cli import main
from rpsym.kernel.conditions import conditions
from rpsym.paper.read import read_paper
from rpsym.records.evidence import Counterexample, Evidence

# A row is: the hole | the verdicts allowed | the statement.
VERDICTS = """
contradictory-hypotheses | unknown | n < p; rank(X) >= p => Eq(a, b)
contradictory-hypotheses | unknown | n < p => Eq(tr(U.T @ U), p)
contradictory-hypotheses | proved | rank(X) >= p => n >= p
no-trials | unknown | Eq(exp(a) + a, exp(b) * log(2 + b**2) + 7); Eq(exp(a * b), a + 9) => a * b >= -100
no-trials | refuted | Eq(X.T @ X, diag(pos)) => Eq(norm(X) ** 2, norm(pos) ** 2)
no-trials | proved | Eq(X.T @ X, diag(pos)) => Eq(norm(X) ** 2, Sum(pos[i], i))
conditions-that-restate-the-goal | refuted | a / b >= 0
conditions-that-restate-the-goal | conditional | a**2 / b**2 >= 0
unsatisfiable-conditions | unknown | n < p => Eq(inv(X.T @ X) @ X.T @ X, I)
unsatisfiable-conditions | unknown | n < p => Eq(inv(X.T @ X) @ X.T @ X, 2 * I)
unsatisfiable-conditions | conditional | n >= p => Eq(inv(X.T @ X) @ X.T @ X, I)
silent-cancellation | conditional | Eq(a / a, 1)
silent-cancellation | proved | Eq(s / s, 1)
silent-cancellation | conditional | Eq(0 * inv(A), 0)
silent-cancellation | unknown | Eq(E(1 / xi) - E(1 / xi), 0)
silent-cancellation | proved | 1 / a > 0 => Eq(a / a, 1)
random-hypotheses | proved | E(zeta**2) <= 1 => a**2 < 1
symbols-hidden-in-laws | proved | Eq(grad(E(zeta**2), a), 2 * a)
symbols-hidden-in-laws | refuted | Eq(grad(E(zeta**2), a), 0)
symbols-hidden-in-laws | conditional | Eq(E(gaussian("v", var=a) ** 2), a)
symbols-hidden-in-laws | conditional | Eq(Var(gaussian("v", p, cov=H)), H)
symbols-hidden-in-laws | conditional | Eq(E(iid("v", kurtosis=a) ** 4), a)
symbols-hidden-in-names | proved | Eq(grad(define("total", tr(X.T @ X)), X), 2 * X)
symbols-hidden-in-names | refuted | Eq(grad(define("total", tr(X.T @ X)), X), 0)
iid | refuted | Eq(E(e[l] ** 3), 0)
iid | proved | Eq(E(e4[i] ** 4), 5)
iid | conditional | E(e[l] ** 4) >= 0
iid | conditional | Eq(e[l] / e[l], 1)
free-indices | proved | x[i] > 0 => Sum(x[i], i) > 0
free-indices | refuted | Eq(E(g[i] * g[j]), 0)
free-indices | proved | Eq(E(g[i] * g[j]), I[i, j])
literal-indices | conditional | Eq(x[2], x[2])
literal-indices | proved | p >= 2 => Eq(x[2], x[2])
capture | proved | Eq(a, 0) => Eq(Min((a - 1) ** 2, a), 0)
capture | refuted | Eq(a, 0) => Eq(Min((a - 1) ** 2, a), 1)
capture | proved | Eq(a, 1) => Eq(grad(a**2, a), 2)
capture | refuted | Eq(a, 1) => Eq(grad(a**2, a), 0)
capture | proved | Eq(Min((q + 1) ** 2, q), 1)
capture | refuted | Eq(Sum(x[i] * Sum(y[i], i), i), x.T @ y)
eigh | refuted | Eq(eigh(D)[1], I)
eigh | refuted | p >= 2 => eigh(H)[0][1] <= eigh(H)[0][2]
eigh | proved | Eq(Sum(eigh(H)[0][i], i), tr(H))
grad-of-symmetric | proved | Eq(grad(tr(A @ H), H), (A + A.T) / 2)
grad-of-symmetric | refuted | Eq(grad(tr(A @ H), H), A.T)
grad-of-symmetric | proved | Eq(grad(tr(A @ D), D), diag(diag(A)))
min | unknown | Eq(Min(s, s), 0)
min | proved | Eq(Min(q, q), 0)
min | unknown | Min(a**2, a, subject_to=[a >= 1, a <= 0]) >= 0
min | conditional supported | Eq(argmin(q * t**2, t), 0)
min | proved | Eq(argmin(x.T @ W @ x, x), 0)
non-integrable-mean | proved | Eq(E(1 / xi + (1 - 1 / xi)), 1)
non-integrable-mean | conditional | Eq(E(e[l] ** 3 + (1 - e[l] ** 3)), E(e[l] ** 3) + E(1 - e[l] ** 3))
one-by-one | refuted | tr(I) > 1
one-by-one | proved | Eq(p, 1) => Eq(A @ B, B @ A)
floats | proved | Eq(2 / 3 * a, 2 * a / 3)
floats | proved | Eq(0.1 * a * 3, 3 * a / 10)
floats | refuted | Eq(0.333333 * a, a / 3)
rounding | proved | Eq(inv(W + 1e-30 * I) @ (W + 1e-30 * I), I)
rounding | refuted | Eq(exp(s) + 1e-30, exp(s))
sampling | proved supported unknown | E(abs(xi)) ** 2 <= 0.63662
sampling | refuted | E(abs(xi)) ** 2 <= 0.3
"""

INPUT_ERRORS = """
random-hypotheses | Derivation().assume(xi > 0)
random-law-parameters | gaussian("v", n, mean=G @ x)
free-indices | define("v", x[i])
literal-indices | x[0]
literal-indices | x[-1]
grad-of-symmetric | grad(tr(Q), Q)
grad-of-symmetric | grad(tr(P), P)
grad-of-symmetric | grad(N**2, N)
grad-of-symmetric | grad(xi**2, xi)
min | Min(xi**2, xi)
min | Min(a, b)
one-by-one | Derivation().claim(Eq(X, X.T))
one-by-one | diag(V)
chained-comparison | 0 <= t <= 1
chained-comparison | max(a, b)
chained-comparison | a and b
python-equality | Derivation().claim(a == b)
python-equality | Derivation().assume(a != b)
python-equality | Min(a**2, a, subject_to=[a == b])
floats | 2**0.5 * a
floats | (1 - 1 / 3) * a
same-name-twice | Derivation().claim(Eq(gaussian("v") - gaussian("v"), 0))
same-name-twice | Derivation().claim(Eq(define("v", a), define("v", b)))
chains | Derivation().calc(a).le(b).ge(c)
random-substitution | Derivation().claim(Eq(E(xi), 0)).at({xi: xi2})
capture | Derivation().claim(Min(norm(x) ** 2, x, subject_to=[x[i] >= a]) >= 0).at({a: y[i]})
symbols-hidden-in-laws | Derivation().claim(Eq(E(zeta), a)).at({a: x[i]})
symbols-hidden-in-laws | Derivation().claim(Eq(E(zeta), a)).at({a: xi})
"""


def rows(table):
    cells = [line.split(" | ") for line in lines(table)]
    return [pytest.param(*rest, id=hole) for hole, *rest in cells]


def verdicts(proof):
    return [step.verdict for step in proof.check().steps]


def paper(tmp_path, text):
    path = tmp_path / "paper.tex"
    path.write_text(text, encoding="utf-8")
    return check_document(read_paper(path)).steps


@pytest.mark.parametrize(("allowed", "statement"), rows(VERDICTS))
def test_verdict(allowed, statement):
    found = result(statement)
    assert found.verdict in allowed.split()
    assert "internal error" not in found.reason
    assert set(found.conditions) <= set(conditions(found.step.relation))
    assert found.verdict != "supported" or found.evidence.valid >= MIN_VALID_TRIALS


@pytest.mark.parametrize("source", rows(INPUT_ERRORS))
def test_input_error(source):
    with pytest.raises(InputError):
        read(source)


def test_contradictory_hypotheses_are_flagged():
    assert result("a > 1; a < 0 => Eq(a, b)").satisfiable is False
    assert result("a > 1; a < 2 => a > 0").satisfiable is True


@pytest.mark.parametrize("body", ["", "proof = Derivation()", "print('done'); raise SystemExit(0)"])
def test_empty_input(body, tmp_path, capfd):
    script = tmp_path / "empty.py"
    script.write_text(f"from rpsym import *\n{body}\n")
    assert main(["check", str(script), "--json", "--jobs", "1"]) == 2
    assert json.loads(capfd.readouterr().out)["errors"]


def test_floats_cannot_enter_by_iteration():
    with pytest.raises(TypeError):
        list(read("x"))


def test_symbols_hidden_in_laws_are_substituted():
    proof = Derivation()
    lemma = proof.cite(read("E(abs(zeta)) <= abs(a) + s"), "the triangle inequality")
    proof.claim(read("E(abs(zeta)) <= s"), by=[lemma.at({read("a"): 0})])
    assert verdicts(proof) == ["cited", "refuted"]


def test_capture_by_a_sum_is_avoided():
    x, i = read("x, i")
    lemma = Derivation().claim(read("Eq(Sum(x[i], i), ones(p).T @ x)"))
    proof = Derivation()
    proof.claim(read("Eq(Sum(unit(i)[j], j), 1)"), by=[lemma.at({x: read("unit(i)")})])
    proof.claim(read("Eq(Sum(unit(i)[i], i), 1)"), by=[lemma.at({x: read("unit(i)"), i: i})])
    assert verdicts(proof) == ["proved", "refuted"]


def test_random_substitution():
    proof = Derivation()
    a, xi = read("a, xi")
    lemma = proof.claim((xi - a) ** 2 > 0)
    proof.claim((xi - xi) ** 2 > 0, by=[lemma.at({a: xi})])
    assert verdicts(proof) == ["proved", "refuted"]


def test_no_gradient_through_eigh():
    assert result("Eq(grad(eigh(H)[0][1], H), 0)").verdict == "unknown"


def test_a_literal_one_alone_makes_a_scalar():
    d = dims("d")
    assert matrix("A", 1, 1).is_scalar
    assert not matrix("A", d, d).is_scalar
    assert matrix("A", d, d)[index("i", d), 1].is_scalar


def test_same_name_twice_in_latex_is_a_new_symbol(tmp_path):
    declare = "% rpsym let x \\in \\mathbb{R}"
    steps = paper(tmp_path, f"{declare} positive\n\\[ |x| = x \\]\n{declare}\n\\[ |x| = x \\]\n")
    assert [step.verdict for step in steps] == ["proved", "refuted"]


def test_late_assume():
    proof, a = Derivation(), scalars("a")
    proof.claim(a >= 0)
    with proof.assuming(a > 1):
        proof.claim(a >= 0)
    proof.claim(a >= 0)
    proof.assume(a > 1)
    proof.claim(a >= 0)
    assert verdicts(proof) == ["refuted", "proved", "refuted", "proved"]


def test_lemma_reuse_takes_theorems_only():
    proof, a = Derivation(), scalars("a")
    false = proof.claim(a >= 1)
    proof.claim(a >= 0, by=[false])
    unproved = proof.claim(read("E(abs(xi) ** 3) <= 1.9"))
    proof.claim(read("E(abs(xi) ** 3) <= 1.95"), by=[unproved])
    found = verdicts(proof)
    assert found[:2] == ["refuted", "refuted"]
    assert found[2] == "proved" or found[3] != "proved"


def test_lemma_reuse_inherits_sources_and_conditions():
    proof = Derivation()
    cited = proof.cite(read("E(abs(xi) ** 3) <= 1.7"), "a table")
    proof.claim(read("E(abs(xi) ** 3) <= 1.71"), by=[cited])
    proof.cite(read("a >= 0"), "a misprint")
    moment = proof.claim(read("E(e[l] ** 4) >= 0"))
    proof.claim(read("E(e[l] ** 4) + 1 > 0"), by=[moment])
    found = proof.check()
    assert [step.verdict for step in found.steps] == ["cited", "cited", "refuted", "conditional", "conditional"]
    assert found[1].sources == ("a table",)


def test_chains_with_a_broken_link():
    proof, (a, b) = Derivation(), scalars("a b")
    chain = proof.calc(2 * a * b).le(a**2).le(a**2 + b**2)
    proof.claim(2 * a * b <= a**2 + b**2, by=[chain])
    proof.calc(a**2).le(a**2).lt(a**2)
    assert verdicts(proof) == ["refuted", "proved", "proved", "proved", "refuted"]


def test_proof_and_counterexample_together(monkeypatch):
    false_alarm = Evidence(satisfying=1, counterexample=Counterexample((), None, None, "exact"))
    monkeypatch.setattr("rpsym.check.verdicts.run_trials", lambda *_, **__: false_alarm)
    proof, g = Derivation(), gaussian("g")
    proof.claim(Eq(g + g, 2 * g))
    [found] = proof.check().steps
    assert (found.verdict, found.reason[:14]) == ("unknown", "internal error")


def test_unread_latex(tmp_path):
    steps = paper(tmp_path, "% rpsym let x \\in \\mathbb{R}\n\\[ \\oint x = x \\]\n\\[ x + x = 2 x \\]\n")
    assert [step.verdict for step in steps] == ["unknown", "proved"]
