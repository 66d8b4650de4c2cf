"""derive() gives what an author would write, proves it, and says what stops it."""

import math
import warnings

import pytest
from vocabulary import NAMES, lines, read
from vocabulary import result as verdict_of

from rpsym import Derivation, InputError, derive
from rpsym.cli import main
from rpsym.records.closed_forms import Working
from rpsym.search import closed_form

DEFINITIONS = """
res = define("res", f - X @ w)
kappa = define("kappa", L / mu)
Sigma = define("Sigma", X.T @ X / n)
prob = define("prob", entries(sigmoid((X @ w)[l]), l))
logistic = Sum(log(1 + exp(-f[l] * (X @ w)[l])), l)
"""
SCOPE = dict(NAMES)
exec(DEFINITIONS, SCOPE)

# hypotheses => the arguments of derive -> its result
FORMS = """
grad(logistic + s / 2 * norm(w)**2, w) -> s * w - X.T @ entries(f[l] * sigmoid(-f[l] * (X @ w)[l]), l)
hessian(Sum(exp(f[l]), l), f) -> diag(entries(exp(f[l]), l))
grad(norm(x - y), x) -> 1 / norm(x - y) * (x - y)
grad(sigmoid(a), a) -> sigmoid(a) * sigmoid(-a)
hessian(log(1 + exp(a)) + s * a**2, a) -> sigmoid(a) * sigmoid(-a) + 2 * s
grad(Sum(log(1 + exp((X @ w)[l])) - f[l] * (X @ w)[l], l), w) -> X.T @ (entries(sigmoid((X @ w)[l]), l) - f)
argmin(s**2 / eta + eta * L**2 * n, eta) -> s / (L * sqrt(n))
a < 1; b < 1; a > 0; b > 0 => (a**2 - a) / (a**2 * b - a) -> (1 - a) / (1 - a * b)
E(norm(w - x + s * g)**2) -> s**2 * p + norm(w - x)**2
norm(x)**2 - 2 * x.T @ A @ y + norm(A @ y)**2 -> norm(x - A @ y)**2
E((gm - x).T @ inv(M) @ (gm - x)) -> tr(S @ inv(M)) + (w - x).T @ inv(M) @ (w - x)
grad(logpdf(Normal(y, M), x), M) -> 1 / 2 * (inv(M) @ (x - y) @ (x - y).T @ inv(M) - inv(M))
grad(norm(res)**2, w) -> -2 * (X.T @ res)
grad(KL(Normal(a, s**2), Normal(0, 1)), s) -> s - 1 / s
entropy(Normal(0, s)) - entropy(Normal(0, mu)) -> log(s / mu) / 2
s < 1 => Sum(s**v, (v, 0, T - 1)) -> (1 - s**T) / (1 - s)
norm(x - y)**2 -> norm(y)**2 - 2 * (x.T @ y) + norm(x)**2
ForAll(v, Eq(xs[v + 1], xs[v] - eta * M @ xs[v])) => xs[T] -> (eye(p) - eta * M)**T @ xs[0]
ForAll(v, Eq(al[v + 1], a * al[v] + c)) => al[2] -> a * (a * al[0] + c) + c
mu < L; ForAll(v, Eq(al[v + 1], (1 - mu / L) * al[v] + c * mu / L)) => al[T] - c -> (al[0] - c) * (1 - mu / L)**T
grad(norm(f - X @ w)**2, w), in_terms_of=[res] -> -2 * (X.T @ res)
(L - mu) / (L + mu), in_terms_of=kappa -> (kappa - 1) / (kappa + 1)
pd(X.T @ X) => Var(inv(X.T @ X) @ X.T @ e), in_terms_of=[Sigma] -> s**2 / n * inv(Sigma)
grad(Sum(log(1 + exp((X @ w)[l])) - f[l] * (X @ w)[l], l), w), in_terms_of=[prob] -> X.T @ (prob - f)
(sqrt(L) - sqrt(mu)) / (sqrt(L) + sqrt(mu)), in_terms_of=[kappa] -> (sqrt(kappa) - 1) / (sqrt(kappa) + 1)
E((a + b + c * xi)**2), collect=a + b -> c**2 + (a + b)**2
E(norm(x - eta * (y + g))**2), collect=eta -> norm(x)**2 - 2 * eta * (x.T @ y) + eta**2 * (p + norm(y)**2)
E(phi @ phi.T @ S @ phi @ phi.T), collect=d -> S + 1 / d * (S + tr(S) * eye(p))
(a + t) * (b + t) / (1 + c * t + t), collect=t -> (a * b + t * (b + a) + t**2) / (1 + t * (c + 1))
"""

FAILURES = """
2 * E(log(1 + exp(xi))) -> for E(log(1 + exp(xi))): log(1 + exp(xi)) is not a polynomial in xi
E(e[1]**4) -> the declaration of e does not fix this moment. Declare its kurtosis
E(z1**2) -> a variable of any law
grad(eigmax(S), S) -> there is no rule for the derivative of eigmax(S)
argmax(-Fd(x), x) -> for argmax(-Fd(x), x): the function Fd has no formula
argmin(exp(a) + a**2, a) -> no formula was found for a point a at which it is stationary
det(A + B) -> no simpler form of det(A + B)
E(norm(w + g)**2), in_terms_of=[res] -> norm(w)**2 could not be written in terms of res
"""


def stated(line):
    given, _, call = line.rpartition("=>")
    proof = Derivation()
    proof.assume(*(read(part, SCOPE) for part in given.split(";") if part.strip()))
    return proof, read(f"proof.derive({call})", {**SCOPE, "proof": proof})


@pytest.mark.parametrize("line", lines(FORMS))
def test_a_result_reads_as_an_author_would_write_it(line):
    call, form = line.split(" -> ")
    proof, step = stated(call)
    assert (step.unread, str(step.rhs)) == ("", form)
    assert proof.check()[0].verdict in ("proved", "conditional")


@pytest.mark.parametrize("line", lines(FAILURES))
def test_a_failure_says_what_stopped_it(line):
    call, words = line.split(" -> ")
    proof, step = stated(call)
    [result] = proof.check().steps
    assert result.verdict == "unknown"
    assert words in result.reason
    assert words in repr(step)


def test_a_regularised_logistic_gradient_keeps_its_digits():
    found = derive(read("grad(log(1 + exp(-a)) + s * a**2, a)", SCOPE))
    floats = {"sigmoid": lambda z: 1 / (1 + math.exp(-z)), "exp": math.exp, "s": 0.0}
    assert [eval(str(found), {**floats, "a": a}) for a in (-40, 40)] == pytest.approx([-1, -math.exp(-40)], abs=0)


def test_the_best_ridge_penalty():
    risk = "s**2 * tr(R) + eta * (nu**2 * eta - s**2) * tr(R**2)".replace("R", "inv(S + eta * I)")
    assert str(stated(f"argmin({risk}, eta)")[1].rhs) == "s**2 / nu**2"


def test_the_likeliest_variance_may_be_zero():
    proof, step = stated("argmax(Sum(logpdf(Normal(a, s), f[l]), l), s)")
    assert str(step.rhs) == "norm(f - a * ones(n))**2 / n"
    assert proof.check()[0].verdict == "conditional"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("in_terms_of=[x]", "names that define"),
        ("in_terms_of='res'", "'res' is not one"),
        ("collect=x", r"not x \(p x 1\)"),
        ("collect=[a, b]", "one scalar"),
        ("collect=2", "one scalar"),
    ],
)
def test_bad_arguments(arguments, words):
    with pytest.raises(InputError, match=words):
        read(f"derive(a + a, {arguments})", SCOPE)


@pytest.mark.parametrize(
    ("term", "result", "words"),
    [
        ("E(sqrt(abs(xi)))", "E(sqrt(abs(xi)))", "is not a polynomial"),
        ("E(sqrt(abs(xi)) + xi**2 + xi**4)", "E(sqrt(abs(xi))) + 4", "left in the result"),
        ("Min(-a**2, a)", "0", "not proved"),
    ],
)
def test_the_function_warns_where_it_is_called(term, result, words):
    with pytest.warns(UserWarning, match=words) as caught:
        assert str(derive(read(term))) == result
    assert caught[0].filename == __file__


def test_the_function_proves_its_result(monkeypatch):
    a = read("a")
    with warnings.catch_warnings(action="error"):
        assert derive(a + a) == 2 * a
    monkeypatch.setattr(closed_form, "derived", lambda *_: Working([3 * a]))
    with pytest.warns(UserWarning, match="not proved"):
        derive(a + a)


def test_the_command_shows_what_was_asked(tmp_path, capfd):
    path = tmp_path / "a.py"
    path.write_text("from rpsym import *\nproof = Derivation()\nproof.derive(E(log(1 + exp(gaussian('g')))))\n")
    main(["check", str(path), "-j", "1", "--no-cache"])
    shown = capfd.readouterr().out
    assert "is not a polynomial in g" in shown
    assert "step-1: derive(E(log(1 + exp(g))))" in shown


def test_a_minimum_that_may_not_exist_is_not_passed_off():
    twice = "argmin((a**2 - 1)**2, a)"
    assert verdict_of(f"Eq({twice}, 1)").verdict == "unknown"
    with pytest.warns(UserWarning, match="exists, which may need a hypothesis"):
        derive(read("Min(b * a**2 + a, a)"))
