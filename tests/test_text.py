"""What rpsym prints for a formula can be pasted into a script."""

import pickle
from fractions import Fraction

import pytest
from random_formulas import NAMES, A, Formulas, S, X, a, g, i, j, k, n, p, t, x, y, z

import rpsym as r
from rpsym.kernel.wellformed import NODES
from rpsym.terms import nodes
from rpsym.terms.layouts import Selector
from rpsym.terms.notation import MEANINGS, Notation
from rpsym.terms.substitution import substitute
from rpsym.terms.text import as_recorded
from rpsym.terms.traversal import constant, map_children, walk

PUBLIC = {name: getattr(r, name) for name in r.__all__}


def pasted(text, **names):
    return eval(text, PUBLIC | NAMES | names)


def regrouped(node):
    """With literals multiplied out and signs drawn out of products, the two things that Python may do to the text."""
    if isinstance(node, nodes.Declared | nodes.Defined):
        return node
    if isinstance(node, Notation) and node.kind == "Max":
        return regrouped(node.body)
    node = map_children(node, regrouped)
    match node:
        case nodes.Pow(base, exponent) if (b := constant(base)) is not None and (e := constant(exponent)) is not None:
            return nodes.as_term(b**e) if e.denominator == 1 and (b or e >= 0) and abs(e) < 40 else node
        case nodes.Apply("abs", arg) if constant(arg) is not None:
            return nodes.as_term(abs(constant(arg)))
        case nodes.Add() | nodes.Neg() | nodes.Mul() | nodes.Div() if constant(node) is not None:
            return nodes.as_term(constant(node))
        case nodes.Add((nodes.Add(first), *rest)):
            return regrouped(nodes.Add((*first, *rest)))
        case nodes.Add((first, second, *rest)) if constant(first + second) is not None:
            return regrouped(nodes.Add((nodes.as_term(constant(first + second)), *rest)))
        case nodes.Neg(nodes.Neg(arg)):
            return arg
        case nodes.Neg(nodes.Mul(left, right) | nodes.MatMul(left, right) | nodes.Div(left, right) as whole):
            return type(whole)(regrouped(-left), right)
    return node


def test_random_formulas_read_back():
    seen = set()
    for seed in range(200):
        formulas = Formulas(seed, closed=False)
        term = formulas.any(2)
        back = nodes.as_term(pasted(str(term), **formulas.names))
        assert back == term or regrouped(back) == regrouped(term), term
        seen.update(walk(term))
    assert {type(x) for x in seen} >= {kind for kind in NODES if issubclass(kind, nodes.Term)}


@pytest.mark.parametrize("kind", sorted(MEANINGS.keys() - {"Max", "jacobian"}))
def test_a_kind_of_notation_reads_back(kind):
    term = Notation(kind, (a,) * MEANINGS[kind].__code__.co_argcount)
    assert pasted(str(term)) == term


THIRD, TWO = r.number(Fraction(1, 3)), r.number(2)


@pytest.mark.parametrize(
    ("term", "text"),
    [
        (THIRD * a + TWO / 3, "1/3 * a + 2 / 3"),
        (a ** (TWO * THIRD), "a**(2 * (1/3))"),
        (1 - THIRD + a, "number(1) - 1/3 + a"),
        (TWO**THIRD, "number(2)**(1/3)"),
        (1 + 1 / r.number(10) ** 20, "number(1) + 1 / 10**20"),
        (r.number(Fraction(123457, 987651)) * a, "number(123457)/987651 * a"),
        (TWO / 0, "number(2) / 0"),
        (TWO.T @ TWO, "number(2).T @ 2"),
        (r.Sum(abs(i) * r.number(i).T, i), "Sum(abs(i) * number(i).T, i)"),
        (r.Min(x.T @ y, x, [r.Eq(r.norm(x), 1)]), "Min(x.T @ y, x, subject_to=[Eq(norm(x), 1)])"),
        (nodes.Grad(r.norm(x), x, A @ y), "grad(norm(x), x, at=A @ y)"),
        (r.hessian(r.norm(x), x, at=y), "hessian(norm(x), x, at=y)"),
        (substitute(r.E(a), {a: g[1]}), "E(g[1], [])"),
        (substitute(x[t], {t: r.number(k)}), "x[number(k)]"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_hard_case(term, text):
    assert str(term) == text
    assert regrouped(pasted(text)) == regrouped(term)


def test_a_selector_is_a_block():
    term = Selector(n + p, n, p)
    assert r.evaluate(pasted(str(term)), {n: 1, p: 2}) == r.evaluate(term, {n: 1, p: 2})


def test_a_bound_index_is_renamed_if_its_name_means_two_things():
    assert str(substitute(r.Sum(A[i, j], i), {j: i})) == "Sum(A[j, i], j)"
    twin = r.index("i", n)
    assert str(r.Sum(x[i], i) + r.Sum(z[twin], twin) + r.Sum(y[i], i)) == "Sum(x[i], i) + Sum(z[j], j) + Sum(y[i], i)"


@pytest.mark.parametrize(
    "statement",
    [
        r.Eq(A @ x, y),
        r.Ne(a, 0),
        a <= 1,
        TWO < 3,
        r.Loewner(0, S),
        r.ForAll(t, r.Eq(a**t, 1)),
        r.independent(g, [g, a]),
    ],
    ids=repr,
)
def test_a_statement_reads_back_from_its_repr(statement):
    assert pasted(repr(statement)) == statement


def test_the_text_of_a_certificate_stays_as_it_was():
    statement = r.ForAll(t, r.Eq(r.Min(a**2, a, [r.Ne(a, t)]), 1 - THIRD))
    with as_recorded():
        assert str(statement) == "ForAll(t, Min(a**2, a, subject_to=[a != t]) = 1 - 1/3)"
        assert str(Selector(n + p, 0, n)) == "eye(n + p)[:, 0:n]"


def test_formulas_can_be_pickled():
    term = r.tr(X.T @ X) + Formulas(0, closed=False).term(1, 1, 3, {})
    assert pickle.loads(pickle.dumps(term)) == term
