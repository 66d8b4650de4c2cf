"""The verifier confirms a counterexample by itself, whatever the hunt says of it."""

from dataclasses import replace
from fractions import Fraction

import pytest
from vocabulary import NAMES, result, split

from rpsym.numeric import trials
from rpsym.numeric.arithmetic import scalars
from rpsym.numeric.arithmetic.limits import Work
from rpsym.numeric.evaluate.evaluator import Evaluator
from rpsym.numeric.evaluate.means.laws import distribution
from rpsym.numeric.evaluate.problem import Instance, Outcome, Problem
from rpsym.numeric.evaluate.scope import Run
from rpsym.numeric.verify import confirmed
from rpsym.records.evidence import Evidence


def candidate(**values):
    return Instance({NAMES[name]: a if isinstance(a, list) else [[a]] for name, a in values.items()})


@pytest.mark.parametrize(
    ("line", "wrong", "right"),
    [
        ("a**2 >= a", {"a": 2}, {"a": Fraction(1, 2)}),
        ("a > 0 => a**3 >= a", {"a": -2}, {"a": Fraction(1, 2)}),
        ("s**3 >= s", {"s": -2}, {"s": Fraction(1, 2)}),
        ("1 / a > 0", {"a": 0}, {"a": -1}),
        ("a > 1", {"a": 0.5}, {"a": 1}),
        ("a >= b", {"a": 0}, {"a": 0, "b": 1}),
        ("N**2 > N", {"N": Fraction(1, 2)}, {"N": 1}),
        ("tr(S) >= 1", {"p": 1, "S": [[-1]]}, {"p": 1, "S": [[0]]}),
        ("tr(P) >= p", {"p": 2, "P": [[1]]}, {"p": 2, "P": [[1, 0], [0, 0]]}),
        ("Ne(log(exp(a)), a)", {"a": 1}, {"a": 0}),
        ("Min(exp(t**2) - a * t, t) >= 2", {"a": 1}, None),
        ("E(norm(g)) <= 1", {"p": 3}, None),
    ],
)
def test_only_a_certain_failure_is_confirmed(line, wrong, right):
    problem = Problem(*split(line))
    assert confirmed(problem, candidate(**wrong)) is None
    assert right is None or confirmed(problem, candidate(**right)).kind == "fails"


def test_an_equation_that_is_said_to_be_solved_is_solved_again():
    a, near = NAMES["a"], scalars.apply("exp", 1)
    claim, (equation,) = split("Eq(a + 1, exp(b) + 1) => a < 2")
    said = replace(candidate(a=near, b=1), solved={equation: a})
    assert confirmed(Problem(claim, [equation]), said).kind == "fails"
    assert confirmed(Problem(claim, [equation]), replace(said, solved={})) is None
    # This has no solution, though it agrees to 60 digits.
    claim, (equation,) = split("Eq(0 * a + exp(b), exp(b) + exp(-200)) => a < 2")
    assert confirmed(Problem(claim, [equation]), replace(said, solved={equation: a})) is None


def test_a_hunt_that_lies_refutes_nothing(monkeypatch):
    def hunt(problem, *_):
        failure = Outcome("fails", candidate(a=2), Run(Work(1)))
        return Evidence(satisfying=1, counterexample=trials.example(problem, failure)), failure

    monkeypatch.setattr(trials, "hunt", hunt)
    assert result("a**2 >= 0").verdict == "unknown"


def test_values_cannot_be_fitted_to_the_draws():
    xi = NAMES["xi"]
    law = distribution(Evaluator(Run(Work(1e6)), {}), xi)
    a, b, c = (law.point(0, nudge) for nudge in range(3))
    assert confirmed(Problem(*split("Ne((xi - a) * (xi - b) * (xi - c), 0)")), candidate(a=a, b=b, c=c)) is None


def test_one_draw_does_not_show_that_a_condition_holds():
    problem = Problem(*split("Ne(sign + a, 0) => Ne((a * a - 1) / (sign + a), 0)"))
    assert not any(confirmed(problem, replace(candidate(a=1), variant=variant)) for variant in range(8))
