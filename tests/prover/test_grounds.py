"""What each verdict must rest on."""

import pickle
from functools import partial

import pytest
import vocabulary
from vocabulary import lines, read

from rpsym import Derivation, Eq, dims, haar, matrix, norm, rank, scalars, vector
from rpsym.check.verdicts import Checker
from rpsym.script.loader import Loader

# Repairs are slow to find, and change no verdict.
result = partial(vocabulary.result, advise=False)

# Each is true wherever its parts exist, and an estimate says otherwise.
MISLEADING = """
    Eq(grad(E((a + xi) / abs(a + xi)), a), E((a + xi) / abs(a + xi) * xi))
    Eq(grad(grad(E(abs(a + xi)), a), a), E(abs(a + xi) * (xi**2 - 1)))
    Eq(a, 0) => grad(E(argmin((xi - a) * t, t, subject_to=[t >= -1, t <= 1])), a) > 0
    exists(Min(a**2 + t * a**5, a)) => Eq(t, 0)
    exists(E(sqrt(1 + t * xi))) => Eq(t, 0)
    integrable(exp(t * xi**4)) => t <= 0
    E(exp(t * abs(xi) ** 3)) <= 1
    Eq(E(xi2 / xi), 1)
    Eq(E(xi2 * exp(xi**4 / 10**6) + abs(xi)), 5)
    Eq(E(rank(ones(10).T @ rademacher("v", 10, var=1 / 10))), 1 - 252 / 1024)
    Eq(E(sqrt(abs(E(abs(xi + xi2), xi) - E(abs(xi - xi2), xi)))), 0)
    E(xi**2 + 10**7 * (1 - 10**7 * abs(xi - 1) + abs(1 - 10**7 * abs(xi - 1)))) >= 1.3
    Min(t**2 - t**3 / 10**6, t) >= 1
    (exp(1 / 2**n) - 1 - 1 / 2**n) * 4**n >= 1 / 2 + 1 / (6 * 2**n) + 1 / (24 * 4**n)
"""


@pytest.mark.parametrize("statement", lines(MISLEADING))
def test_an_estimate_refutes_nothing(statement):
    found = result(statement)
    assert found.verdict != "refuted"
    assert "internal error" not in found.reason


@pytest.mark.parametrize(
    ("statement", "ground"),
    [
        ("Eq(E(sqrt(abs(xi))), 1)", "enclosed by interval arithmetic"),
        ("E(norm(g)) >= sqrt(p)", "enclosed by interval arithmetic"),
        ("n >= p + 2 => Eq(E(inv(G.T @ G)), I / (n - p))", "by proved equations"),
        ("Eq(E(inv(G.T @ G)), I / n)", "by proved equations"),
        ("Eq(Min(exp(t) - s * t, t), s + s * log(s))", "by proved equations"),
    ],
)
def test_an_estimate_leads_to_a_certain_counterexample(statement, ground):
    found = result(statement)
    assert (found.verdict, found.suspicion) == ("refuted", "")
    assert found.counterexample.method != "sampling"
    assert ground in " ".join(found.counterexample.notes)


def test_what_only_sampling_sees_is_a_suspicion():
    found = result("Eq(E(sqrt(abs(xi * xi2))), 1)")
    assert (found.verdict, found.counterexample, found.passed) == ("unknown", None, False)
    assert "0.6" in found.suspicion
    assert "sampling" in found.suspicion


def test_a_suspect_is_neither_cited_nor_used_nor_refuted_as_meant():
    proof = Derivation()
    cited = proof.cite(read("E(sqrt(abs(xi * xi2))) >= 1"), "a misprint")
    proof.claim(read("E(sqrt(abs(xi * xi2))) >= 0.676"), by=[cited])
    proof.refute(cited.relation)
    found = proof.check().steps
    assert [(step.passed, bool(step.suspicion)) for step in found] == [(False, True), (False, False), (False, True)]


@pytest.mark.parametrize(
    "statement",
    [
        "Eq(E(sqrt(abs(xi))), 0.8222)",
        "E(sqrt(abs(xi))) >= 0.8222",
        "Eq(E(sqrt(abs(a * xi))), 0.8222 * sqrt(abs(a)))",
        "Eq(E(sqrt(abs(gaussian('v', var=q**2)))) + b, 0.8222 * sqrt(q) + b)",
        "Eq(Min(exp(t) + t**2, t), 0.82718403)",
    ],
)
def test_close_agreement_is_no_support(statement):
    found = result(statement)
    assert found.verdict == "unknown"
    assert "the sides agree to" in found.reason


def test_a_sample_supports_a_bound_with_room_but_not_existence():
    assert result("E(abs(xi * xi2) ** 1.5) <= 0.95").verdict in ("supported", "proved")
    assert result("integrable(1 / (xi - 7) ** 2)").verdict == "unknown"


def test_discrete_laws_do_not_support_a_moment_that_is_not_declared():
    found = result("integrable(e[l] ** 4)")
    assert found.verdict == "unknown"
    assert "finitely many values" in found.reason


@pytest.mark.parametrize(
    "hypotheses",
    [
        "p > n; Eq(X.T @ X, I)",
        "Eq(A @ B - B @ A, I)",
        "Eq(exp(t), t)",
        "exists(Min(t**3 - 3 * t, t))",
        "integrable(exp(abs(xi) ** 3 / 10**4))",
    ],
)
def test_a_proof_needs_an_instance_of_its_hypotheses(hypotheses):
    found = result(f"{hypotheses} => Eq(tr(X.T @ X), norm(X) ** 2)")
    assert (found.verdict, found.passed) == ("unknown", False)
    assert "contradict each other" in found.reason


@pytest.mark.parametrize(
    "hypotheses",
    [
        "p <= n; Eq(X.T @ X, I)",
        "n >= 10**6",
        "E(abs(xi)) <= t",
        "integrable(inv(G.T @ G))",
        "exists(Min(exp(t) - s * t, t))",
    ],
)
def test_an_instance_is_found_apart_from_the_claim(hypotheses):
    found = result(f"{hypotheses} => Eq(tr(X.T @ X), norm(X) ** 2)")
    assert (found.verdict, found.satisfiable) == ("proved", True)


@pytest.mark.parametrize("kind", ["scalars", "sizes", "ranks", "same size", "linked"])
def test_many_hypotheses_do_not_hide_a_counterexample(kind):
    proof, p = Derivation(), dims("p")
    x, y = vector("x y", p)
    for k in range(40):
        c, (m, n), v = scalars(f"c{k}"), dims(f"m{k} n{k}"), vector(f"v{k}", p)
        hypotheses = {
            "scalars": Eq(3 * c, k + 11),
            "sizes": m > n + 3,
            "ranks": Eq(rank(matrix(f"X{k}", m, n)), 2),
            "same size": Eq(norm(v), 1),
            "linked": c > norm(x) + k + 10,
        }
        proof.assume(hypotheses[kind])
    step = proof.claim(Eq(norm(x + y) ** 2, norm(x) ** 2 + norm(y) ** 2))
    found = Checker(advise=False).check(step)
    assert found.verdict == "refuted"
    assert set(dict(found.counterexample.values)) >= {x for h in step.hypotheses for x in h.free}


def test_a_failure_beside_unmet_hypotheses_is_a_suspicion():
    found = result("Eq(A @ B - B @ A, I) => Eq((a + b) ** 2, a**2 + b**2)")
    assert found.verdict == "unknown"
    assert "no instance was found" in found.suspicion


def test_a_declaration_restricts_sizes_without_a_mention():
    n, p, d, m = dims("n p d m")
    haar("U", p, d)
    matrix("V", n, p, orthonormal=True)
    haar("W", m, 3)
    proof = Derivation()
    for claim in (d / p <= 1, d <= n, m >= 3, d < p):
        proof.claim(claim)
    steps = proof._document().steps
    for copy in (steps, pickle.loads(pickle.dumps(steps))):
        assert [Checker(advise=False).check(step).verdict == "refuted" for step in copy] == [False] * 3 + [True]


def test_a_script_does_not_restrict_the_sizes_of_its_neighbour(tmp_path):
    claims = "proof = Derivation()\nproof.claim(d <= p)\nproof.claim(p <= n)\n"
    (tmp_path / "setting.py").write_text("from rpsym import *\nn, p, d = dims('n p d')\nU = haar('U', p, d)\n")
    (tmp_path / "first.py").write_text(f"from setting import *\nV = haar('V', n, p)\n{claims}")
    (tmp_path / "second.py").write_text(f"from setting import *\n{claims}")
    loader = Loader()
    steps = [step for name in ("first.py", "second.py") for step in loader.load(tmp_path / name)[0].steps]
    assert [Checker(advise=False).check(step).verdict == "refuted" for step in steps] == [False] * 3 + [True]


@pytest.mark.parametrize("formula", ["rank(a * eye(2))", "det(A + B)", "E(sqrt(abs(xi)))"])
def test_a_derivation_that_returns_its_input_is_not_proved(formula):
    proof = Derivation()
    assert proof.derive(read(formula)).rhs == read(formula)
    assert proof.check()[0].verdict == "unknown"


def test_an_imported_declaration_restricts_sizes(tmp_path):
    (tmp_path / "setting.py").write_text("from rpsym import *\np, d = dims('p d')\n")
    (tmp_path / "frames.py").write_text("from setting import *\nU = haar('U', p, d)\n")
    (tmp_path / "main.py").write_text("from frames import *\nproof = Derivation()\nproof.claim(d <= p)\n")
    [step] = Loader().load(tmp_path / "main.py")[0].steps
    assert Checker(advise=False).check(step).verdict == "supported"
