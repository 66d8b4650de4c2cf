"""Every table has a row for every operator, and each record says what the operator's values show."""

import dataclasses
from fractions import Fraction
from typing import get_args

import numpy as np
import pytest
from vocabulary import NAMES

import rpsym
from rpsym import Derivation, Eq, InputError, evaluate, grad, latex, matrix, norm, to_sympy
from rpsym.kernel.conditions import DOMAINS, conditions
from rpsym.kernel.differential import DERIVATIVES
from rpsym.links.arrays import apply
from rpsym.numeric.arithmetic import scalars
from rpsym.numeric.evaluate.functions import VALUES
from rpsym.script import public
from rpsym.terms.nodes import Apply, as_term
from rpsym.terms.operators import OPERATORS, Operator

POINTS = {
    "scalar": [[2]],
    "column": [[2], [-1]],
    "square": [[2, -1], [3, 1]],
    "any": [[2, -1, 0], [3, 1, 1]],
}
OF_SYMMETRIC = ("symmetric", "semidefinite", "definite")
OUTSIDE = {
    "invertible": [[1, 2], [2, 4]],
    "nonnegative": [[-1]],
    "positive": [[0]],
    "symmetric": [[0, 1], [2, 0]],
    "semidefinite": [[1, 2], [2, 1]],
    "definite": [[1, 2], [2, 4]],
}
each_operator = pytest.mark.parametrize("name", OPERATORS)


def point(name):
    operator = OPERATORS[name]
    return np.array([[2, 1], [1, 3]] if operator.domain in OF_SYMMETRIC else POINTS[operator.takes])


def value(name, at):
    x = matrix("x", *at.shape)
    found = evaluate(Apply(name, x), {x: at})
    return np.array(found.tolist() if hasattr(found, "tolist") else [[found]], dtype=float)


def test_every_table_has_every_row_and_no_field_has_a_default():
    assert DERIVATIVES.keys() == VALUES.keys() == OPERATORS.keys()
    fields = dataclasses.fields(Operator)
    assert all(field.default is field.default_factory is dataclasses.MISSING for field in fields)
    assert set(DOMAINS) == set(get_args(next(field.type for field in fields if field.name == "domain")))


def test_an_unknown_function_is_no_term():
    with pytest.raises(KeyError):
        Apply("sinh", NAMES["a"])


@each_operator
def test_the_shape_the_sign_and_the_transpose(name):
    operator, at = OPERATORS[name], point(name)
    found = value(name, at)
    assert found.shape == Apply(name, matrix("x", *at.shape)).shape
    assert operator.values == "real" or (found >= 0).all()
    assert operator.values != "integer" or (found % 1 == 0).all()
    assert not operator.transposes or np.allclose(value(name, at.T), found.T)
    if operator.domain != "all":
        assert operator.kind not in ("linear", "polynomial")
    else:
        additive = np.allclose(value(name, 1 - 2 * at), value(name, np.ones_like(at)) - 2 * found)
        assert additive == (operator.kind == "linear")


@each_operator
def test_the_domain(name):
    x = matrix("x", *point(name).shape)
    assert bool(conditions(Apply(name, x))) == (OPERATORS[name].domain != "all")
    if OPERATORS[name].domain == "all":
        assert all(np.isfinite(value(name, k * point(name))).all() for k in (0, -1))
    else:
        with pytest.raises(InputError, match="does not exist"):
            evaluate(Apply(name, x), {x: OUTSIDE[OPERATORS[name].domain]})


@pytest.mark.parametrize("name", [name for name, operator in OPERATORS.items() if operator.growth is not None])
def test_the_growth(name):
    growth, at = OPERATORS[name].growth, point(name)
    power = len(at) if growth == "size" else float(growth)
    for scale in (1e-6, 1, 1e6):
        assert np.linalg.norm(value(name, scale * at)) <= 10 * (1 + np.linalg.norm(scale * at)) ** power


@pytest.mark.parametrize("name", [name for name in OPERATORS if DERIVATIVES[name]])
def test_the_derivative(name):
    at = point(name)
    x, h = matrix("x h", *at.shape)
    direction = 1 + np.arange(at.size).reshape(at.shape)
    direction = direction + direction.T if OPERATORS[name].domain in OF_SYMMETRIC else direction
    slope = evaluate(norm(DERIVATIVES[name](Apply(name, x), x, h) + Apply(name, x)), {x: at, h: direction})
    near = (value(name, at + direction / 2**20) - value(name, at - direction / 2**20)) * 2**19
    assert float(slope) == pytest.approx(np.linalg.norm(near + value(name, at)), rel=1e-6)


@each_operator
def test_the_spellings(name):
    operator, at = OPERATORS[name], point(name)
    x = matrix("x", *at.shape)
    term = Apply(name, x)
    assert eval(str(term), {**vars(public), "x": x}) == term
    assert operator.latex.strip("^") in latex(term)
    if operator.numpy:
        assert np.allclose(apply(name, at.astype(float)), value(name, at))
    if operator.sympy:
        assert float(evaluate(norm(as_term(to_sympy(term)) - term), {x: at})) == 0


def test_a_record_a_derivative_and_a_value_make_a_new_operator(monkeypatch):
    softplus = dataclasses.replace(OPERATORS["exp"], text="softplus({})", latex=r"\zeta", growth=Fraction(1))
    monkeypatch.setitem(OPERATORS, "softplus", softplus)
    monkeypatch.setitem(DERIVATIVES, "softplus", lambda f, x, dx: dx / (1 + rpsym.exp(-x)))
    monkeypatch.setitem(VALUES, "softplus", lambda _, a: [[scalars.apply("log", 1 + scalars.apply("exp", a[0][0]))]])
    a = NAMES["a"]
    f, proof = Apply("softplus", a), Derivation()
    proof.claim(Eq(grad(f, a) * (1 + rpsym.exp(-a)), 1))
    proof.claim(f <= a)
    assert [step.verdict for step in proof.check().steps] == ["proved", "refuted"]
    assert (str(f), latex(f)) == ("softplus(a)", r"\zeta(a)")
