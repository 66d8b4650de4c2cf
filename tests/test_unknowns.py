"""Functions without a definition, sequences, ranges and random variables of any law, as a script uses them."""

import json
import re
from fractions import Fraction

import pytest
from vocabulary import NAMES, read, result

from rpsym import (
    Derivation,
    E,
    InputError,
    evaluate,
    exists,
    function,
    iid,
    induction,
    latex,
    random_variable,
    to_sympy,
)
from rpsym.check.verdicts import Checker
from rpsym.cli import main


def checked(line):
    return result(line, advise=False)


# A true claim, a false one near it, and the unknowns that a counterexample has to spell out.
TWINS = [
    ("Eq(a, b) => Eq(F(a), F(b))", "a <= b => F(a) <= F(b)", "F"),
    ("Fc(x + y) + Fc(x - y) >= 2 * Fc(x)", "Fd(x + y) + Fd(x - y) >= 2 * Fd(x)", "Fd"),
    ("Fs(x + y) <= Fs(x) + Fs.grad(x).T @ y + L * norm(y) ** 2 / 2", "Fs(x + y) <= Fs(x) + Fs.grad(x).T @ y", "Fs"),
    ("Fm(x) + Fm(-x) >= 2 * Fm(0) + mu * norm(x) ** 2", "Fm(x) + Fm(-x) >= 2 * Fm(0) + 2 * mu * norm(x) ** 2", "Fm"),
    ("Fl(x) - Fl(0) <= L * norm(x)", "Fl(x) - Fl(0) <= L * norm(x) / 2", "Fl"),
    ("Fi[l](a) + Fi[l](-a) >= 2 * Fi[l](0)", "Fi[l](a) + Fi[1](-a) >= 2 * Fi[l](0)", "Fi"),
    ("Eq(grad(Fd(A @ x), x), A.T @ Fd.grad(A @ x))", "Eq(grad(Fd(A @ x), x), A @ Fd.grad(A @ x))", "Fd"),
    ("ForAll(t, F(t) >= t) => F(a**2) >= 0", "ForAll(t, F(t) >= t) => F(a) >= 0", "F"),
    ("ps[T] + ps[T + 1] > 0", "al[T] + ps[T + 1] > 0", "al ps"),
    ("Eq(Sum(al[v] - al[v - 1], (v, 1, T)), al[T] - al[0])", "Eq(Sum(al[v] - al[v - 1], (v, 1, T)), al[T])", "al"),
    ("Eq(Sum(2 * v - 1, (v, 1, T)), T**2)", "Eq(Sum(2 * v - 1, (v, 0, T)), T**2)", ""),
    ("Eq(Sum(al[v], (v, T + 1, T)), 0)", "Eq(Sum(al[v], (v, T, T)), 0)", "al"),
    ("Eq(Prod(ps[v + 1] / ps[v], (v, 1, T)), ps[T + 1] / ps[1])", "Prod(ps[v], (v, 1, T)) >= 1", "ps"),
    ("s < 1 => Eq(Sum(s**v, (v, 1, oo)), s / (1 - s))", "s < 1 => Eq(Sum(s**v, (v, 1, oo)), 1 / (1 - s))", ""),
    ("Eq(Sum(2 * i, i), p * (p + 1))", "Eq(Sum(2 * i, i), p * (p - 1))", ""),
    (
        "ForAll(v, Eq(al[v + 1], 3 * al[v])) => Eq(al[T], 3**T * al[0])",
        "Eq(al[v + 1], 3 * al[v]) => Eq(al[T], 3**T * al[0])",
        "al",
    ),
    (
        "ForAll(v, al[v + 1] <= al[v] + 1) => al[T] <= al[0] + T",
        "ForAll(v, al[v + 1] <= al[v] + 1) => al[T] <= al[1] + T",
        "al",
    ),
    (
        "ForAll(v, Eq(al[v + 1], s * al[v] + ps[v])) => "
        "Eq(al[T], s**T * al[0] + Sum(s ** (T - v) * ps[v - 1], (v, 1, T)))",
        "ForAll(v, Eq(al[v + 1], s * al[v] + ps[v])) => Eq(al[T], s**T * al[0] + Sum(s**v * ps[v - 1], (v, 1, T)))",
        "al ps",
    ),
    ("E(z1**2) >= E(z1) ** 2", "E(z1**3) >= E(z1) ** 3", "z1"),
    ("z1 >= 1 => E(z1) >= 1", "E(z1) >= 1 => z1 >= 1", "z1"),
    ("independent(z1, z2) => Eq(Cov(z1, z2), 0)", "Eq(Cov(z1, z2), 0)", "z1 z2"),
    ("Eq(E(z1 * sign), 0)", "Eq(E(z1) * E(z2), E(z1 * z2))", "z1 z2"),
    ("Eq(E(z2 * E(z1, given=z2)), E(z1 * z2))", "Eq(E(z1 * E(z1, given=z2)), E(z1**2))", "z1 z2"),
    ("Var(z1, given=z2) >= 0", "Eq(Var(z1, given=z2), Var(z1))", "z1 z2"),
    ("Eq(E(zs[T], given=[zs[T], z1]), zs[T])", "Eq(E(zs[T + 1], given=zs[T]), zs[T])", "zs"),
    ("Eq(E(x[pick]), Sum(x[i], i) / p)", "Eq(E(x[pick]), Sum(x[i], i))", ""),
]


@pytest.mark.parametrize(("true", "false", "unknowns"), TWINS, ids=[twin[0] for twin in TWINS])
def test_a_claim_is_proved_and_its_twin_refuted(true, false, unknowns):
    assert checked(true).verdict == "proved"
    found = checked(false)
    assert found.verdict == "refuted"
    example = found.counterexample
    spelt_out = {each.lhs.function.name for each in example.functions}
    spelt_out |= {symbol.name.partition("[")[0] for symbol, _ in example.values}
    assert set(unknowns.split()) <= spelt_out


@pytest.mark.parametrize(
    ("claim", "conditions"),
    [
        ("Fc(y) >= Fc(x) + Fc.grad(x).T @ (y - x)", ["exists(Fc.grad(x))"]),
        ("Loewner(Fs.hessian(x), L * I)", ["exists(Fs.hessian(x))"]),
        ("Eq(al[T] / al[T], 1)", ["Ne(al[T], 0)"]),
        ("Sum(al[v] ** 2, (v, 0, oo)) >= 0", ["exists(Sum(al[v] ** 2, (v, 0, oo)))"]),
        ("E(exp(z1)) > 0", ["integrable(exp(z1))"]),
    ],
)
def test_what_may_not_exist_is_a_condition(claim, conditions):
    found = checked(claim)
    assert (found.verdict, list(found.conditions)) == ("conditional", list(map(read, conditions)))


def test_a_term_has_to_exist_inside_its_range_only():
    assert checked("Sum(1 / v, (v, 1, T)) >= 0").verdict == "proved"
    assert checked("Sum(1 / v, (v, 0, T)) >= 0").verdict != "proved"


SCRIPT = """from rpsym import *
t, T = naturals("t T")
u, f, z = sequence("u"), function("f", 1), random_variable("z")
proof = Derivation()
"""


def test_the_json_spells_out_a_function_a_sequence_and_a_law(tmp_path, capfd):
    script = tmp_path / "twins.py"
    script.write_text(SCRIPT + "for each in (f(1) <= f(2), u[T] <= u[T + 1], E(z**2) <= E(z) ** 2): proof.claim(each)")
    assert main(["check", str(script), "--json"]) == 1
    steps = json.loads(capfd.readouterr().out)["derivations"][0]["steps"]
    function, members, law = (step["counterexample"] for step in steps)

    [(call, formula)] = function["functions"].items()
    f = eval(f"lambda {call[2:-1]}: {formula}", {name: Fraction(x) for name, x in function["values"].items()})
    assert f(Fraction(1)) == Fraction(function["lhs"]) > f(Fraction(2)) == Fraction(function["rhs"])

    u, T = members["values"], int(members["values"]["T"])
    assert Fraction(u[f"u[{T}]"]) > Fraction(u[f"u[{T + 1}]"])

    chances = map(Fraction, re.findall(r"\d+/\d+", " ".join(law["notes"])))
    outcomes = [(chance, Fraction(z)) for chance, [z] in zip(chances, law["values"]["z"], strict=True)]
    assert sum(chance for chance, _ in outcomes) == 1
    assert sum(chance * z**2 for chance, z in outcomes) == Fraction(law["lhs"]) > Fraction(law["rhs"])


def test_the_certificate_of_an_induction_replays_and_needs_its_start(tmp_path, capfd):
    script, file = tmp_path / "growth.py", tmp_path / "proofs" / "growth.json"
    script.write_text(
        SCRIPT + "proof.assume(u[0] >= 1, ForAll(t, u[t + 1] >= u[t] ** 2))\nproof.claim(u[T] >= 1, by=[induction(T)])"
    )
    assert main(["check", str(script), "--certificates", str(file.parent)]) == 0
    assert "quantifiers.induction" in file.read_text()
    assert main(["verify", str(file)]) == 0
    data = json.loads(file.read_text())
    proof = data["proofs"][-1]
    del proof["hypotheses"][0]
    assert proof["statement"]["hypotheses"].pop(0) == "u[0] >= 1"
    file.write_text(json.dumps(data))
    assert main(["verify", str(file)]) == 1
    assert "does not hold" in capfd.readouterr().out


def test_the_hint_of_induction_proves_nothing_false():
    proof = Derivation()
    proof.assume(read("ForAll(v, al[v + 1] >= al[v])"))
    steps = [proof.claim(read(claim), by=[induction(NAMES["T"])]) for claim in ("al[T] >= al[0]", "al[T] >= 0")]
    assert [Checker(advise=False).check(step).verdict for step in steps] == ["proved", "refuted"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("function('k')", "needs the shape of each argument"),
        ("function('k', p, smooth=True)", "smooth= takes the constant"),
        ("function('k', p, p, convex=True)", "only a scalar function of one argument"),
        ("function('k', p, returns=p, lipschitz=1)", "only a scalar function of one argument"),
        ("function('k', p, smooth=x)", "one fixed scalar"),
        ("function('k', p, smooth=z1)", "one fixed scalar"),
        ("sequence('k', p, p, p)", "a matrix has two"),
        ("sequence('k', dimension=True)", "cannot be a size"),
        ("sequence('k', n, p, psd=True)", "square"),
        ("random_variable('k', convex=True)", "convex"),
        ("uniform_index('k', a)", "dim"),
        ("Fd(f)", "takes an argument that is p x 1"),
        ("Fd(x, y)", "takes 1 argument, not 2"),
        ("Fd[1]", "is one function"),
        ("Fd + 1", "Fd"),
        ("Fi(a)", "Pick one"),
        ("function('k', (p, p)).hessian(A)", "Hessian is no matrix"),
        ("function('k', p, returns=p).grad(x)", "not a scalar function"),
        ("al(T)", "is a sequence, not a function"),
        ("al[a]", "may not be an integer"),
        ("xs[T, i]", r"write xs\[t\]\[i\]"),
        ("Sum(al[v], v)", "has no range of its own"),
        ("Sum(al[v], (v, T))", r"is written \(t, first, last\)"),
        ("Sum(al[v], (v, 0, a))", "the limit a may not be an integer"),
        ("Sum(a, (a, 0, T))", "cannot run over a range"),
        ("Prod(xs[v], (v, 0, T))", "Prod multiplies scalars"),
        ("Prod(al[v], (v, 0, oo))", "Only a sum can run up to oo"),
        ("ForAll(xi, xi >= 0)", "cannot vary the random xi"),
        ("ForAll(p, tr(eye(p)) >= 0)", "is a size here"),
        ("ForAll([v, v], al[v] >= 0)", "different ones"),
        ("ForAll(v, [al[v] >= 0, al[v] <= 1])", "one ForAll for each"),
        ("E(z1 * z2, z1)", "Use given= instead"),
        ("E(xi * xi2, xi, given=xi2)", "not both"),
        ("Cov(G, G)", "scalars or columns"),
        ("induction(a)", r"from naturals\(\) or dims\(\)"),
        ("Derivation().assume(xi >= z1)", "whose law is already fixed"),
    ],
)
def test_bad_input_says_what_is_wrong(text, words):
    with pytest.raises(InputError, match=words):
        read(text)


LATEX = [
    ("F(a + b) ** 2", r"F(a + b)^{2}"),
    ("function('k', 1, p)(a, x)", r"k(a, x)"),
    ("function('k', p).grad(x).T @ y", r"\nabla k(x)^{\top} y"),
    ("function('k', p).hessian(x)", r"\nabla^{2} k(x)"),
    ("function('k', 1, over=n)[l].grad(a)", r"k_{l}'(a)"),
    ("al[T + 1] ** 2", r"\mathrm{al}_{T + 1}^{2}"),
    ("xs[T][i]", r"(\mathrm{xs}_{T})_{i}"),
    ("Sum(v + 1, (v, 0, T - 1))", r"\sum_{v=0}^{T - 1} (v + 1)"),
    ("Sum(s**v, (v, 1, oo)) ** 2", r"\biggl(\sum_{v=1}^{\infty} s^{v}\biggr)^{2}"),
    ("Prod(v, (v, 1, T)) * a", r"\biggl(\prod_{v=1}^{T} v\biggr) a"),
    ("Prod(x[i], i)", r"\prod_{i=1}^{p} x_{i}"),
    ("Sum(i * x[i], i)", r"\sum_{i=1}^{p} i x_{i}"),
    ("x[pick]", r"x_{\mathrm{pick}}"),
    ("E(z1 * z2, given=[z2, z3])", r"\mathbb{E}[z_{1} z_{2} \mid z_{2}, z_{3}]"),
    ("Var(z1, given=z2)", r"\operatorname{Var}(z_{1} \mid z_{2})"),
    ("Cov(z1, z2)", r"\operatorname{Cov}(z_{1}, z_{2})"),
    ("Cov(z1, z2, given=z3)", r"\operatorname{Cov}(z_{1}, z_{2} \mid z_{3})"),
    ("independent([z1, z2], z3)", r"(z_{1}, z_{2}) \perp\!\!\!\perp z_{3}"),
    ("ForAll(v, F(v) >= 0)", r"F(v) \ge 0 \text{ for all } v \ge 0"),
    ("ForAll([x, y], x.T @ y <= a)", r"x^{\top} y \le a \text{ for all } x \in \mathbb{R}^{p},\, y \in \mathbb{R}^{p}"),
]


@pytest.mark.parametrize(("text", "printed"), LATEX)
def test_latex(text, printed):
    assert latex(read(text)) == printed


POINT = {NAMES["T"]: 3, NAMES["s"]: Fraction(1, 2), NAMES["x"]: [1, 2, 6]}


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("Sum(v**2, (v, 1, T))", 14),
        ("Prod(v + 1, (v, 1, T))", 24),
        ("Sum(1 / (v - 4), (v, 4, T))", 0),
        ("Prod(v, (v, 5, T))", 1),
        ("Sum(v * s**v, (v, 0, oo))", 2),
        ("Prod(x[i], i)", 12),
        ("Sum(i * x[i], i)", 23),
        ("x[T]", 6),
    ],
)
def test_a_range_has_a_value(text, value):
    assert evaluate(read(text), POINT) == value


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Sum(T**v, (v, 0, oo))", "does not converge"),
        ("Sum(1 / v**2, (v, 1, oo))", "cannot be evaluated"),
        ("Sum(1 / v, (v, 0, T))", "divides by 0"),
        ("x[T + 1]", "there is no entry 4"),
        ("F(s)", "no value for F"),
        ("al[T]", "no value for al"),
        ("E(z1)", "no value for z1"),
        ("independent(z1, z2)", "is a relation"),
    ],
)
def test_evaluate_says_why_there_is_no_value(text, words):
    with pytest.raises(InputError, match=words):
        evaluate(read(text), POINT)


@pytest.mark.parametrize(
    ("text", "closed"),
    [
        ("Sum(v**2, (v, 1, T))", "T * (T + 1) * (2 * T + 1) / 6"),
        ("Sum(al[v + 1] - al[v], (v, 0, T))", "al[T + 1] - al[0]"),
        ("grad(Fd(2 * x), x)", "2 * Fd.grad(2 * x)"),
        ("E(x[pick])", "Sum(x[i], i) / p"),
        ("Cov(xi, a * xi + xi2)", "a"),
        ("E(E(xi, given=xi + xi2) ** 2)", "1 / 2"),
        ("E(F(z1))", "E(F(z1))"),
    ],
)
def test_derive_finds_a_closed_form_or_leaves_the_term(text, closed):
    assert str(Derivation().derive(read(text)).rhs) == closed


def test_sympy_counts_positions_from_0_and_keeps_the_number_of_an_index():
    assert str(to_sympy(read("x[T]"))) == "x[T - 1, 0]"
    assert str(to_sympy(read("Sum(i * x[i], i)"))) == "Sum((i + 1)*x[i, 0], (i, 0, p - 1))"


@pytest.mark.parametrize(
    "text", ["Fd.grad(x)", "al[T]", "Prod(v, (v, 1, T))", "E(z1, given=z2)", "Cov(z1, z2)", "ForAll(v, al[v] >= 0)"]
)
def test_to_sympy_names_what_it_cannot_convert(text):
    with pytest.raises(InputError, match=f"SymPy has no.* {re.escape(text)}"):
        to_sympy(read(text))


# Each is true, and a concrete instance that is built carelessly would refute it.
TRUE_AT_EVERY_STEP = [
    "Eq(Sum(Sum(al[v], (v, 0, T)) / 2**T, (T, 0, oo)), 2 * Sum(al[v] / 2**v, (v, 0, oo)))",
    "ForAll(T, grad(Sum(ps[v] * b * v * (v - 1) * (v - 2), (v, 0, T)), b) <= a) => a > 0",
    "ForAll(T, Eq(Sum(v * (2 - v) * al[T + 5 * v * (v - 2)], (v, 0, 2)), 0)) => Eq(al[0], 0)",
    "ForAll(p, E(1 / pick) >= a) => a * E(pick) <= 0",
]


@pytest.mark.parametrize("line", TRUE_AT_EVERY_STEP)
def test_a_counterexample_meets_its_hypotheses_at_every_step(line):
    assert checked(line).verdict != "refuted"


def test_a_counterexample_respects_the_constants_of_an_earlier_function():
    both = function("f", 1, smooth=NAMES["L"], strongly_convex=NAMES["mu"])
    proof = Derivation()
    proof.claim(both(0) <= both(0))
    proof.claim(NAMES["mu"] <= NAMES["L"])
    proof.claim(NAMES["mu"] < NAMES["L"])
    assert [step.verdict for step in proof.check()] == ["proved", "unknown", "refuted"]


def test_a_conditional_mean_grows_with_what_it_is_given():
    z, heavy, of = random_variable("z"), iid("xi"), function("F", 1, 1)
    proof = Derivation()
    proof.claim(exists(E(heavy**2 * E(z, given=of(z, heavy)) ** 2)))
    assert proof.check()[0].verdict != "proved"
