import os
import subprocess
import sys
from fractions import Fraction
from random import Random

import pytest

from rpsym import E, Eq, Ne, evaluate, gaussian, inv, matrix, scalars
from rpsym.numeric.arithmetic import spaces
from rpsym.numeric.hunt import draws
from rpsym.numeric.trials import run_trials
from rpsym.terms.nodes import Add


def values(evidence):
    return {symbol.name: [list(row) for row in value] for symbol, value in evidence.counterexample.values}


def test_a_counterexample_is_small_and_can_be_replayed(read):
    claim = read("Eq(tr(A @ B @ A.T), tr(A.T @ B @ A))")
    found = run_trials(claim).counterexample
    given = dict(found.values)
    assert given[read("p")] == ((2,),)
    assert {x for name in "AB" for row in given[read(name)] for x in row} <= {-1, 0, 1}
    assert (evaluate(claim.lhs, given), evaluate(claim.rhs, given)) == (found.lhs[0][0], found.rhs[0][0])
    assert found.lhs != found.rhs
    assert found.method == "exact"


def test_a_counterexample_names_the_index(read):
    assert values(run_trials(read("Eq(unit(i)[1], 1)"))) == {"p": [[2]], "i": [[2]]}


def test_the_chosen_law_is_named_only_if_it_matters(read):
    assert "with probability" in run_trials(read("Eq(E(e[i]**3), 0)")).counterexample.notes[0]
    assert run_trials(read("Eq(E(e[i]**2), 1)")).counterexample.notes == ()


def test_a_sampled_suspect_says_so(read):
    found = run_trials(read("Eq(E(abs(h * gaussian('k'))), 1)")).suspect
    assert found.method == "sampling"
    assert float(found.lhs[0][0]) == pytest.approx(0.6366, abs=0.02)
    assert "standard error" in found.notes[0]


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        ("Eq(E((k := iid('k')) ** 3) * x, 0)", "Eq(E(k**3), 0)"),
        ("eigh(2 * eye(2) + (m := ones(2) @ ones(2).T))[0][1] + x**2 > 3", "eigh(m + 2 * eye(2))[0][1] > 3"),
    ],
)
def test_a_hypothesis_shares_a_law_or_an_eigh_without_a_free_symbol(read, claim, given):
    evidence = run_trials(read(claim), [read(given)])
    assert evidence.counterexample is None
    assert evidence.valid >= 8


@pytest.mark.parametrize(
    ("claim", "given"),
    [
        ("Eq(inv(X.T @ X), 2 * eye(p))", "[n < p]"),
        ("Eq(0 * (1 / (x - x)), 1)", "[]"),
        ("Eq(sqrt(-a), 1)", "[]"),
        ("Eq((-a) ** (1 / 3), 1)", "[]"),
        ("Eq(E(gaussian('k', var=-a) ** 2), 1)", "[]"),
        ("Eq(E(iid('k', kurtosis=1 / 2) ** 2), 7)", "[]"),
        ("Eq(E(gaussian('k', p, cov=-C)), ones(p))", "[]"),
        ("Eq(E(1 / (r[1] + 1)), 7)", "[]"),
        ("Eq(eigh(A)[0], ones(p))", "[Ne(A, A.T)]"),
    ],
)
def test_an_undefined_point_is_no_counterexample(read, claim, given):
    evidence = run_trials(read(claim), read(given), effort="light")
    assert (evidence.counterexample, evidence.valid) == (None, 0)
    assert evidence.undefined > 0.9 * evidence.satisfying
    assert "does not exist" in evidence.reason
    assert "does not exist" in evidence.undefined_at


def test_contradictory_hypotheses_give_no_trials(read):
    evidence = run_trials(read("Eq(x, 1)"), read("[n < p, rank(X) >= p]"), effort="light")
    assert (evidence.satisfying, evidence.counterexample) == (0, None)
    assert "no instance" in evidence.reason


def test_one_instance_counts_once(read):
    assert run_trials(read("Eq(x**2, 4)"), read("[Eq(x, 2)]"), effort="light").valid == 1


def test_declarations_restrict_sizes(read):
    assert run_trials(read("d <= p")).counterexample
    assert run_trials(read("d <= p"), declared=[read("U")]).counterexample is None


def test_conditions_restrict_instances(read):
    x = read("x")
    assert run_trials(x**2 > 0).counterexample
    assert run_trials(x**2 > 0, conditions=[Ne(x, 0)]).counterexample is None


def test_a_condition_may_be_random(read):
    claim, condition = read("d <= p"), read("invertible(G.T @ G)")
    evidence = run_trials(claim, conditions=[condition], effort="light")
    assert evidence.counterexample is None
    assert evidence.valid >= 8


def test_a_condition_without_a_mean_is_never_met(read):
    assert run_trials(read("Eq(x, x)"), conditions=[read("integrable(1 / h**2)")], effort="light").valid == 0


def test_trials_of_size_one_alone_are_no_support(read):
    evidence = run_trials(read("E(tr((gaussian('W', p, p) @ A) ** 80)) >= -norm(A)"), effort="light")
    assert 0 < evidence.valid < 8


@pytest.mark.parametrize(
    "claim",
    [
        "Eq(E(h ** (10**9)), 1)",
        "Eq(matrix('L', 10**6, 10**6), 0)",
        "exp(exp(exp(exp(5 + a)))) > 0",
        "Eq(inv(matrix('M', 200, 200)), 0)",
    ],
)
def test_what_is_too_large_gets_a_reason(read, claim):
    evidence = run_trials(read(claim), effort="light")
    assert (evidence.valid, evidence.counterexample) == (0, None)
    assert evidence.reason


def test_huge_powers_long_sums_and_deep_nesting_are_evaluated():
    x, a, g = scalars("x"), matrix("A", 2, 2, invertible=True), gaussian("g")
    assert run_trials(x ** (10**9) <= 5).counterexample
    assert run_trials(Eq(Add((x,) * 5000), 5000 * x), effort="light").valid >= 8
    deep, mean = a, x
    for _ in range(140):
        deep, mean = inv(deep), E(mean, g)
    assert run_trials(Eq(deep, a), effort="light").valid >= 8
    assert run_trials(Eq(mean, x), effort="light").counterexample is None


@pytest.mark.parametrize(
    "flags",
    [
        "psd",
        "pd",
        "symmetric",
        "diagonal",
        "invertible",
        "orthonormal",
        "projector",
        "diagonal,pd",
        "diagonal,projector",
        "symmetric,orthonormal",
        "symmetric,invertible",
        "psd,orthonormal",
        "projector,invertible",
        "diagonal,orthonormal",
    ],
)
def test_drawn_values_meet_their_flags(flags):
    drawer = draws.Drawer(Random(0), [Fraction(7, 2)])
    for size in (1, 3):
        symbol = matrix("A", size, size, **dict.fromkeys(flags.split(","), True))
        for style in ("generic", "idempotent", *draws.SPECIAL):
            assert spaces.broken_flag(symbol, drawer.value(symbol.flags, size, size, style)) is None


PROGRAM = """
import sys
from rpsym import *
from rpsym.numeric.trials import run_trials
p = dims("p")
A, B = matrix("A B", p, p, psd=True)
e = iid("e f", p)[0]
print(run_trials(Loewner(A @ A, B @ B), [Loewner(A, B)], seed=3), run_trials(Eq(E((e.T @ e) ** 2), p), seed=3))
print([name for name in ("numpy", "sympy") if name in sys.modules])
print(run_trials(Eq(E(norm(gaussian("g", p))), 1), seed=3))
"""


def test_processes_agree_and_exact_trials_import_neither_numpy_nor_sympy():
    outputs = [
        subprocess.run(
            [sys.executable, "-c", PROGRAM], env=os.environ | {"PYTHONHASHSEED": seed}, capture_output=True, check=True
        ).stdout
        for seed in "12"
    ]
    assert outputs[0] == outputs[1]
    assert outputs[0].splitlines()[1] == b"[]"
