"""An enclosure holds the true value, which another method finds."""

from fractions import Fraction

import mpmath
import pytest

from rpsym.numeric.arithmetic import scalars
from rpsym.numeric.arithmetic.limits import NoValue, Work
from rpsym.numeric.evaluate.evaluator import Evaluator
from rpsym.numeric.evaluate.scope import Run
from rpsym.numeric.trials import run_trials


def holds(enclosure, value):
    low, high = map(mpmath.mp.make_mpf, enclosure.ends)
    return low <= value <= high


@pytest.mark.parametrize(("function", "centre"), [("exp", 0), ("log", 1), ("log", Fraction(1, 4))])
def test_exp_and_log_near_simple_values(function, centre):
    with mpmath.workprec(2000):
        for x in (centre + Fraction(sign, 2**k) for k in range(3, 260) for sign in (1, -1)):
            value = getattr(mpmath, function)(mpmath.mpf(x.numerator) / x.denominator)
            assert holds(scalars.apply(function, x), value), x


def enclosed(term):
    return Evaluator(Run(Work(1e7), cells=16), {}).scalar(term)


@pytest.mark.parametrize(
    ("body", "function"),
    [
        ("abs(h)", abs),
        ("h / abs(h) * (h + 1)", lambda x: mpmath.sign(x) * (x + 1)),
        ("1 / sqrt(abs(h))", lambda x: abs(x) ** -0.5),
        ("log(abs(h))", lambda x: mpmath.log(abs(x))),
        ("log(1 + h**2)", lambda x: mpmath.log(1 + x**2)),
        ("1 / (1 + exp(1 - 2 * h))", lambda x: 1 / (1 + mpmath.exp(1 - 2 * x))),
        ("exp(-1 / h**2) - h**3 / (2 + h**2)", lambda x: mpmath.exp(-1 / x**2)),
        ("abs(h - 1) * gaussian('k', var=3) ** 2", lambda x: 3 * abs(x - 1)),
        ("abs(gaussian('k', mean=1, var=2))", lambda x: abs(1 + mpmath.sqrt(2) * x)),
        ("abs(h) ** 7", lambda x: abs(x) ** 7),
        ("log(sigmoid(2 * h - 1))", lambda x: -mpmath.log(1 + mpmath.exp(1 - 2 * x))),
        ("h * exp(h) + sqrt(1 + exp(-h))", lambda x: x * mpmath.exp(x) + mpmath.sqrt(1 + mpmath.exp(-x))),
        ("maximum(h, gaussian('k', mean=1, var=3))", lambda x: (1 + abs(2 * x - 1)) / 2),
        ("h * abs(1 + h + gaussian('k'))", lambda x: x / 2**0.5 * abs(1 + 2**0.5 * x)),
    ],
)
def test_a_mean_over_one_normal(read, body, function):
    value = mpmath.quad(lambda x: function(x) * mpmath.npdf(x), [-40, -4, -(0.5**0.5), 0, 1, 4, 40])
    found = enclosed(read(f"E({body})"))
    assert holds(found, value)
    assert found.accurate_to(0, max(1, abs(int(value))))


def test_the_far_tail_is_counted(read):
    assert holds(enclosed(read("E(abs(h) ** 121)")), 2**60 * mpmath.factorial(60) * mpmath.sqrt(2 / mpmath.pi))
    assert holds(enclosed(read("E(exp(11 * h))")), mpmath.exp(60.5))


@pytest.mark.parametrize(
    "formula",
    [
        "E(1 / h)",
        "E(1 / (h - 20) ** 2)",
        "E(log(1 + h / 1000))",
        "E(exp(abs(h) ** 3 / 10**6))",
        "E(exp(1 / (10**6 * h**2)))",
        "E(gaussian('k') / h)",
        "E(exp(exp(h - 100)))",
        "E(exp(h * abs(h) / 2))",
        "E(abs(h + gaussian('k')) / h)",
        "E(E(abs(h + (k := gaussian('k'))), k) * abs(h))",
    ],
)
def test_a_mean_that_may_not_exist_has_no_enclosure(read, formula):
    with pytest.raises(NoValue):
        enclosed(read(formula))


@pytest.mark.parametrize("size", ["1e-90", "exp(-300)"])
def test_eigenvectors_are_not_guessed_within_a_near_tie(read, size):
    vectors = f"eigh(sqrt(2) * eye(p) + {size} * S)[1]"
    claim = read(f"Eq({vectors}.T @ S @ {vectors}, diag(diag({vectors}.T @ S @ {vectors})))")
    assert run_trials(claim, effort="light").counterexample is None


def test_matrices_that_only_look_alike_do_not_share_eigenvectors(read):
    vectors = "eigh(S * (exp(1) + 10**80 - 10**80 - exp(1)) + R)[1]"
    claim = read(f"Eq(0 * eigh(S)[1] + {vectors} @ diag(diag({vectors}.T @ R @ {vectors})) @ {vectors}.T, R)")
    assert run_trials(claim, effort="light").counterexample is None
