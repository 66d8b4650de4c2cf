"""Statements built to get a wrong verdict. The prover and the trials each face theirs alone, so neither hides a hole
in the other."""

import pytest
from vocabulary import lines, read, result, split

from rpsym import Derivation
from rpsym.check.proving import attempt
from rpsym.kernel.budget import Budget
from rpsym.numeric.trials import run_trials
from rpsym.search.prove import Lemma
from rpsym.terms.nodes import Index, as_term

FALSE = """
    # only at large sizes
    p <= 30
    tr(S) ** 2 <= 25 * tr(S @ S)
    # only at degenerate values
    q**r > 0
    Eq(P**N, P)
    Eq(0**N, 0)
    Ne(A, 0) => Ne(A**N, 0)
    Eq(a * x, a * y) => Eq(x, y)
    Eq(pinv(a * A) * a, pinv(A))
    Eq(E(det(O) * tr(O)), 0)
    # "for every index" on the wrong side
    Ne(x, 0) => Ne(x[i], 0)
    Eq(x[i] * y[i], 0); Ne(x, 0) => Eq(y, 0)
    Eq(A @ x, 0) => Eq(Sum(A[i, j] * x[j] * y[j], j), 0)
    Eq(exp(A[i, j]), exp(A[j, i]))
    # integers
    N / p > 0 => N / p >= 1
    Eq(Min((N - 1 / 2) ** 2, N), 0)
    # a choice of eigenvectors has no symmetry
    Eq(eigh(2 * H)[0], 2 * eigh(H)[0])
    Eq(E(eigh(G.T @ G)[0][1]), n)
    # laws that only look alike
    Eq(E(e4[1] ** 3), E(iid("v", kurtosis=5) ** 3))
    Eq(E(abs(rho.T @ x)), E(abs(rho.T @ Q @ x)))
    Eq(E(E(xi * xi2, xi) * xi), E(xi**2 * xi2**2))
    # almost surely for each point, but not for all at once
    pd(g @ g.T)
    Min(pinv(t - xi) * (t - xi), t) >= 1
    Eq(grad(E(abs(xi - t) / (xi - t)), t), 0)
    # subterms that do not exist
    integrable(abs(e[1]) ** 2.5)
    integrable(exp(xi * xi2))
    n >= p + 1 => integrable(inv(G.T @ G))
    exists(Min(t**2 + 0 / (t - xi), t))
    exists(argmin(x[i] ** 2, x))
    exists(Min(norm(J) ** 2, J))
    exists(grad(norm(x), x))
"""

TRUE = """
    # the mean of a part lies in draws that are never seen
    E(abs(xi) + exp(10 * xi - 50)) >= 1.7
    E(exp(12 * xi - 72)) >= 0.9
    exp(-1e9 * E(abs(xi) * xi) ** 2) >= 0.9
    norm(x) >= 12 => E(exp(x.T @ g - norm(x) ** 2 / 2)) >= 1
    E(1 / (1 + exp(-100 * (xi - 5)))) >= 1e-7
    E(abs(xi) + abs(xi / 6) ** 101) >= 5
    E(xi + 2 ** (20 * xi - 138)) >= 0.9
    E(exp(1e-3 * xi**4 - 1e-8 * xi**6)) >= 5
    grad(E(t * abs(xi) + t * exp(10 * xi - 50)), t) >= 1.7
    # or in a narrow peak
    E(exp(-1e12 * xi**2)) >= 1e-7
    1e12 * E(1 / (1 + 1e20 * xi**2)) >= 100
    E(abs(xi) + 1e-3 * abs(xi) ** -0.9999) >= 2
    # a pole, a kink or a jump lies outside the sample
    E(1 / ((xi - 6) ** 2 + 1e-20)) >= 10
    E(xi + 1e7 * (abs(xi - 5) + xi - 5)) >= 1
    Eq(2**20 * (1 - E(rank(rademacher("v", 20) - ones(20)))), 1)
    # a bias looks like a difference
    sqrt(abs(E(abs(xi) * xi))) <= 0
    # a tie lies on an excluded boundary
    exists(argmin(-(t**2), t, subject_to=[t > -1, t <= 1]))
    # the least point is far along a flat valley
    Min(abs((v := vector("v", 2))[1]) + 1e-30 * abs(v[2] - 1e33), v) <= 1
    # a derivative is missing only where the walls change
    Eq(grad(argmin((t - a) ** 2, t, subject_to=[t >= 0]), a), (1 + abs(a) / a) / 2)
    # null sets
    Ne(x, 0) => Ne(x.T @ g, 0)
    Ne(xi - a, 0)
"""

# A row is: a true lemma | the values for it | a false statement that would follow if they were accepted.
MISUSED_LEMMAS = """
    a > 1 => a**2 > a | {} | a**2 > a
    a > 1 => a**2 > a | {a: x[i]} | x[1] > 1 => x[i] ** 2 > x[i]
    x[i] > 0 => x[i] + x[j] > 0 | {i: 1} | x[1] > 0 => x[1] + x[j] > 0
    Eq(abs(q), q) | {q: a} | Eq(abs(a), a)
    N**2 >= N | {N: q} | q**2 >= q
    p >= 1 | {p: N} | N >= 1
    Eq(H, H.T) | {H: A} | Eq(A, A.T)
    rank(U) <= n | {} | p <= n
    Eq(x[i], x[i]) | {i: 2} | p >= 2
    Eq(E(a * xi), 0) | {a: xi} | Eq(E(xi * xi), 0)
    Ne(xi, a) | {a: xi} | Ne(xi, xi)
    Eq(E(zeta), a) | {a: 0} | Eq(E(zeta), 0)
    Eq(Sum(a * x[i], i), a * Sum(x[i], i)) | {a: y[i]} | Eq(x.T @ y, y[i] * Sum(x[i], i))
    Eq(Min((t - a) ** 2 + b, t), b) | {b: t} | Eq(Min((t - a) ** 2 + t, t), t)
    Eq(grad(a * t, t), a) | {a: t} | Eq(grad(t * t, t), t)
    Eq(grad(tr(A @ B), A), B.T) | {A: H} | Eq(grad(tr(H @ B), H), B.T)
"""

# A row is: a wrong hint | the false statement that it would give.
WRONG_HINTS = """
    symmetry(xi, 2 * xi) | Eq(E(abs(xi)), E(abs(2 * xi)))
    symmetry(zeta, -zeta) | Eq(E(abs(zeta) * zeta), 0)
    symmetry(e4, -e4) | Eq(E(e4[1] * abs(e4[1])), 0)
    symmetry(gs, Q @ gs) | Eq(E(abs(x.T @ gs)), E(abs(x.T @ Q @ gs)))
    symmetry(rho, Q @ rho) | Eq(E(abs(x.T @ rho)), E(abs(x.T @ Q @ rho)))
    symmetry(xi, abs(xi) / xi * xi) | Eq(E(xi), E(abs(xi)))
    witness(N, 1 / 2) | Min((N - 1 / 2) ** 2, N) <= 0
    witness(s, 0) | Eq(Min(s, s), 0)
    witness(t, 0) | Min(t**2, t, subject_to=[t >= 1]) <= 0
    witness(t, xi) | Min(E((t - xi) ** 2), t) <= 0
"""

# Each needs a condition that most draws meet, but not almost all.
NEVER_DEFINED = """
    Eq(E(sqrt(xi + 6) ** 2), 6)
    Eq(0 * sqrt(xi + 1000) + E(abs(xi + 1000)), 1000)
"""

# The watch for rare draws must not excuse these.
FALSE_BY_SAMPLING = """
    Eq(E(phi @ inv(phi.T @ phi) @ phi.T), I / p)
    Eq(E(log(Sum(exp(g[i]), i))), log(p))
    Eq(E(abs(zeta)), abs(a))
"""


@pytest.mark.parametrize("statement", lines(FALSE))
def test_the_prover_alone_proves_nothing_false(statement):
    assert attempt(*split(statement), Budget(20_000, 20)).theorem is None


@pytest.mark.parametrize("row", lines(MISUSED_LEMMAS))
def test_a_lemma_cannot_be_stretched(row):
    lemma, values, statement = row.split(" | ")
    theorem = attempt(*split(lemma), Budget(20_000, 20)).theorem
    assert theorem is not None
    values = {old: new if isinstance(old, Index) else as_term(new) for old, new in read(values).items()}
    assert attempt(*split(statement), Budget(20_000, 20), [Lemma(theorem, values)]).theorem is None


@pytest.mark.parametrize("row", lines(WRONG_HINTS))
def test_a_wrong_hint_proves_nothing(row):
    hint, statement = row.split(" | ")
    assert attempt(*split(statement), Budget(20_000, 20), hints=[read(hint)]).theorem is None


@pytest.mark.parametrize("statement", lines(TRUE))
def test_the_trials_alone_refute_nothing_true(statement, monkeypatch):
    monkeypatch.setattr("rpsym.numeric.hunt.attempts.MAX_ATTEMPTS", 3)
    claim, hypotheses = split(statement)
    evidence = run_trials(claim, hypotheses, effort="light")
    assert (evidence.counterexample, evidence.suspect) == (None, None)


@pytest.mark.parametrize("statement", lines(NEVER_DEFINED))
def test_a_condition_under_a_mean_must_hold_almost_surely(statement):
    found = result(statement)
    assert found.verdict == "unknown"
    assert "never found defined" in found.reason


def test_a_condition_met_at_one_draw_does_not_pass_to_a_mean():
    proof = Derivation()
    lemma = proof.claim(read("Eq(sqrt(xi + 6) ** 2, abs(xi + 6))"))
    proof.claim(read("Eq(E(abs(xi + 6)), 6)"), by=[lemma])
    assert [step.verdict for step in proof.check().steps] == ["conditional", "unknown"]


@pytest.mark.parametrize("statement", lines(FALSE_BY_SAMPLING))
def test_sampling_still_finds_a_failure(statement):
    evidence = run_trials(*split(statement))
    assert evidence.counterexample or evidence.suspect
