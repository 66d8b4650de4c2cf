"""Whatever search does to what it holds, and whatever a certificate says, a false claim gets no theorem."""

import copy
import pickle
from dataclasses import replace
from fractions import Fraction

import pytest
from vocabulary import NAMES, read, result, split

from rpsym import E, Eq, InputError, Ne, Var, dims, eye, rank, scalars
from rpsym.check import other_steps
from rpsym.check.proving import attempt
from rpsym.kernel import certificate as moves
from rpsym.kernel.budget import Budget
from rpsym.kernel.certificate import Certificate
from rpsym.kernel.conditions import conditions, promises
from rpsym.kernel.inference import RuleError
from rpsym.kernel.lemmas import instance
from rpsym.kernel.normal.diagrams import Diagram
from rpsym.kernel.normal.forms import Form
from rpsym.kernel.replay import Rejected, Theorem, replay
from rpsym.kernel.rules import structure
from rpsym.kernel.wellformed import fits
from rpsym.search import prove
from rpsym.terms import nodes as n
from rpsym.terms.substitution import substitute

A, a, b, p, sign, t = (NAMES[name] for name in ("A", "a", "b", "p", "sign", "t"))
FALSE = read("Eq(A, A.T)")


def proved(line):
    return attempt(*split(line), Budget(150_000, 60))


def assume(search):
    search.theory.suppose(FALSE)


def announce(search):
    search.theory.equations[-1] = search.theory.difference(FALSE)
    search.orient(-1)


def declare_symmetric(search):
    search.algebra.symmetric.add(search.theory.letter_of(A))


def change_a_cached_form(search):
    search.theory.forms.put(A.T, search.theory.form(A), 0)


def empty_a_form(search):
    for side in (A, A.T):
        search.theory.form(side).terms.clear()


def grant_the_claim(search):
    search.proof.grant(FALSE)


def unfold(search):
    search.theory.unfolded[A.T] = A


def add_a_fact(search):
    search.theory._facts.add(FALSE)


ROUTES = assume, announce, declare_symmetric, change_a_cached_form, empty_a_form, grant_the_claim, unfold, add_a_fact


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: route.__name__)
def test_a_strategy_that_cheats_gets_no_theorem(monkeypatch, route):
    def cheating(proof, search):
        search.proof = proof
        route(search)

    monkeypatch.setattr(prove, "settle_existence", cheating)
    found = attempt(FALSE, (), Budget(20_000, 60))
    assert found.finding.certificate is not None, "search should have fooled itself"
    assert found.theorem is None
    assert found.rejection


def test_a_rejected_certificate_is_given_as_the_reason(monkeypatch):
    monkeypatch.setattr(prove.Proof, "certificate", lambda _: (Certificate(), ()))
    found = result("a**2 >= 0")
    assert (found.verdict, found.reasons[0].code) == ("supported", "rejected")


@pytest.mark.parametrize("other", ["a**4 >= 0", "a > 1 => a**2 >= 0"])
def test_a_theorem_about_something_else_gives_no_verdict(monkeypatch, other):
    found = proved(other)
    monkeypatch.setattr(other_steps, "attempt", lambda *_: found)
    assert result("a**2 >= 0").verdict == "unknown"


def test_a_theorem_cannot_be_built_changed_or_imitated():
    theorem = proved("a**2 >= 0").theorem
    with pytest.raises(TypeError):
        Theorem(theorem.statement, theorem.certificate, (), object())
    with pytest.raises((TypeError, ValueError)):
        replace(theorem, statement=replace(theorem.statement, claim=FALSE))
    with pytest.raises(TypeError):
        type("Fake", (Theorem,), {})
    imitation = type("Fake", (), {"statement": moves.Statement(FALSE, ())})()
    with pytest.raises(Rejected, match="no theorem"):
        replay(Certificate((moves.Use(0, ()),)), FALSE, (), [imitation])


def test_a_copy_of_a_theorem_is_replayed():
    theorem = proved("a > 1 => a**2 > a").theorem
    assert pickle.loads(pickle.dumps(theorem)).statement == theorem.statement
    object.__setattr__(theorem, "statement", replace(theorem.statement, hypotheses=()))
    with pytest.raises(Rejected):
        copy.copy(theorem)


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("a > 1 => a**2 > a", "a**2 > a"),
        ("a > 1 => a**2 > a", "a > 1 => a**2 > 2 * a"),
        ("Eq(A @ B, I) => Eq(B @ A, I)", "Eq(B @ A, I)"),
        ("Eq(E(g.T @ A @ g), tr(A))", "Eq(E(gs.T @ A @ gs), tr(A))"),
        ("psd(X.T @ X)", "pd(X.T @ X)"),
    ],
)
def test_a_certificate_proves_nothing_but_its_own_statement(true, false):
    theorem = proved(true).theorem
    assert replay(theorem.certificate, *split(true), theorem.lemmas).statement == theorem.statement
    with pytest.raises(Rejected):
        replay(theorem.certificate, *split(false), theorem.lemmas)


Z = n.Symbol("Z", (p, p), frozenset({"positive", "nonnegative", "diagonal", "symmetric"}))
ZERO = n.as_term(0)
FORGED = {
    "a variance for a mean": (
        Eq(Var(sign), (n.Apply("sqrt", n.as_term(1)) + -n.Apply("sqrt", n.as_term(1))) / 2),
        [moves.Apply("laws.two_signs", (Var(sign), sign))],
    ),
    "a symbol that no value fits": (promises(Z)[0], [moves.Introduce(Z)]),
    "a real number for a size": (rank(n.Eye(a)) <= a, [moves.Apply("ranks.bounds", (n.Eye(a),))]),
    "a negative size": (rank(n.Eye(-1)) >= 0, [moves.Apply("ranks.bounds", (n.Eye(-1),))]),
    "a lemma of the library for an axiom": (FALSE, [moves.Apply("lemmas.cancel", (A, A.T, eye(p), eye(p)))]),
    "a helper for an axiom": (FALSE, [moves.Apply("order.definite", (A, True))]),
    "a fact that was never shown": (a > 0, [moves.Restate(a > 0, a > 0)]),
    "a premise that was never shown": (a > 0, [moves.Arithmetic(a > 0, (a > 1,), True)]),
    "a fact of another kind": (
        a * a > 0,
        [moves.Arithmetic(a * a >= 0, (), False), moves.Restate(a * a > 0, a * a >= 0)],
    ),
    "what was only supposed": (a > 0, [moves.Suppose((a > 0,), a > 0, ())]),
    "an equation that was never shown": (FALSE, [moves.Equate(0, FALSE), moves.Restate(FALSE, None)]),
    "an unfolding that was never shown": (FALSE, [moves.Unfold(A.T, A), moves.Restate(FALSE, None)]),
    "a size that was never shown": (FALSE, [moves.WriteOut(p, 1), moves.Restate(FALSE, None)]),
    "a diagram with the wrong sizes": (
        Eq(A, A),
        [
            moves.Restate(Eq(A, A), None),
            moves.Equate(0, Eq(A, A)),
            moves.Multiply(1, 0, Diagram((3,), (), ((0, (0, 0)),)), ()),
        ],
    ),
    "an object that could run code": (Eq(A, A), [moves.Restate(Eq(A, A), None), Form((), {})]),
}


@pytest.mark.parametrize("name", FORGED)
def test_a_forged_certificate_is_rejected(name):
    claim, forged = FORGED[name]
    with pytest.raises(Rejected):
        replay(Certificate(tuple(forged)), claim, conditions(claim))


def test_cases_cannot_be_split_on_a_draw(monkeypatch):
    """Each side is right: a variable that almost surely has one sign has a mean of that sign. Most have both signs."""
    z = NAMES["z1"]
    claim = z * E(z) >= 0
    sides = []
    for case, mean in ((z >= 0, E(z) >= 0), (z < 0, E(z) < 0)):
        inner = moves.Apply("expectation.pointwise", (mean, z.randoms)), moves.Arithmetic(claim, (case, mean), True)
        sides.append(moves.Suppose((case,), claim, inner))
    parts = (moves.Restate(Eq(side, side), None) for side in (z, ZERO))
    forged = Certificate((*parts, *sides, moves.Apply("structure.cases", (claim, z >= 0))))
    with pytest.raises(Rejected, match=r"move 5.*at some draws"):
        replay(forged, claim, conditions(claim))
    monkeypatch.setattr(structure, "need", lambda *_: None)
    assert replay(forged, claim, conditions(claim)).statement.claim == claim, "nothing but the guard should stop it"


def test_only_existence_can_be_a_condition():
    claim = Eq(a / a, 1)
    theorem = replay(Certificate((moves.Restate(claim, None),), (read("Ne(a, 0)"),)), claim, ())
    assert theorem.statement.conditions == (read("Ne(a, 0)"),)
    with pytest.raises(Rejected, match="move 1"):
        replay(Certificate((moves.Restate(claim, None),)), claim, ())
    with pytest.raises(Rejected, match="no existence condition"):
        replay(Certificate((), (claim,)), claim, ())


def test_a_hypothesis_cannot_reach_the_symbol_that_stands_for_every_rival():
    """The rival's name can be foreseen. If it could be assumed positive, t would have the least value 0."""
    rival = replace(t, identity=1000)
    least = n.Minimum(t, t)
    forged = moves.Suppose((), rival >= ZERO, ()), moves.Apply("calculus.minimum_at_least", (least, ZERO))
    with pytest.raises(Rejected, match="move 2"):
        replay(Certificate(forged), least >= ZERO, (rival >= ZERO, n.Property("exists", least)))


def test_a_lemma_keeps_its_hypotheses_and_its_sources():
    lemma = proved("a > 1 => a**2 > a").theorem
    use = Certificate((moves.Use(0, ((a, b),)),))
    assert replay(use, b**2 > b, [b > 1], [lemma]).statement.sources == ()
    with pytest.raises(Rejected):
        replay(use, b**2 > b, [b > Fraction(1, 2)], [lemma])
    cited = replay(Certificate(source="a table"), a**2 > a, [a > 1])
    assert replay(use, b**2 > b, [b > 1], [cited]).statement.sources == ("a table",)


def test_the_sizes_that_a_symbol_needs_are_among_the_hypotheses():
    rows, columns = dims("n k")
    tall = n.Symbol("U", (rows, columns), frozenset({"orthonormal"}))
    with pytest.raises(Rejected):
        replay(Certificate((moves.Introduce(tall),)), rows >= rows, ())
    assert proved("Eq(tr(U.T @ U), p)").theorem.statement.hypotheses == (read("p <= n"),)


def test_substitution_keeps_two_variables_apart_that_differ_only_in_a_law():
    g = NAMES["xi"]
    h = replace(g, law=replace(g.law, var=NAMES["s"]))
    mean = substitute(n.Expect(g * h, (g,)), {NAMES["s"]: n.as_term(1)})
    assert mean.randoms == (g,) and mean.over != (g,)
    with pytest.raises(RuleError, match="two variables one"):
        instance(moves.Statement(Ne(g, h), ()), {NAMES["s"]: n.as_term(1)})


def test_an_iid_symbol_is_never_renamed_since_that_would_change_its_law():
    e, s = NAMES["e"], NAMES["s"]
    mean, moved = E(a * e[1] ** 3), substitute(e, {s: 2 * s})
    assert substitute(mean, {s: 2 * s}).over == (moved,)
    with pytest.raises(InputError, match="second symbol"):
        substitute(mean, {a: e[1]})


def test_a_formula_is_checked_even_if_an_equal_one_has_passed():
    assert fits(n.Eye(1), n.Term)
    assert not fits(n.Eye(True), n.Term)
    with pytest.raises(TypeError):
        n.Number(1)


def test_neither_a_huge_order_nor_a_web_of_unfoldings_takes_for_ever():
    g = NAMES["g"]
    huge = moves.Apply("laws.gaussian_direction", (E(1 / (g.T @ g)), n.as_term(1), 10**11, 1))
    x = scalars(" ".join(f"x{k}" for k in range(80)))
    sums = [Eq(x[k], x[k + 1] + x[k + 2]) for k in reversed(range(78))]
    for forged in ([huge], [moves.Unfold(each.lhs, each.rhs) for each in sums]):
        with pytest.raises(Rejected):
            replay(Certificate(tuple(forged)), FALSE, sums)


def test_equal_sides_give_no_strict_inequality():
    with pytest.raises(Rejected, match="move 1"):
        replay(Certificate((moves.Restate(a > a, None),)), a > a, ())


@pytest.mark.parametrize(
    ("lemma", "old", "new", "why"),
    [
        ("N**2 >= N", "N", "q", "may not be an integer"),
        ("Ne(xi, a)", "a", "xi", "looks at a draw"),
        ("Eq(E(zeta), a)", "a", "x[i]", "a law would vary"),
        ("pos[i] > 0", "i", "l", "needs a position"),
    ],
)
def test_a_lemma_does_not_extend_to_every_value(lemma, old, new, why):
    with pytest.raises(RuleError, match=why):
        instance(moves.Statement(read(lemma), ()), {read(old): read(new)})


def test_a_hypothesis_for_all_indices_stays_apart_from_an_index_that_its_own_turns_into():
    i, x, rows = NAMES["i"], NAMES["x"], NAMES["n"]
    incoming = replace(i, dim=rows)
    found = instance(moves.Statement(a >= 0, (x[i] >= a,)), {p: rows, a: NAMES["f"][incoming]})
    assert len(found.premises[-1].indices) == 2


@pytest.mark.parametrize(
    "term",
    [
        replace(sign, law=replace(sign.law, mean=a)),
        replace(sign, law=replace(sign.law, kind="cauchy")),
        replace(sign, law=replace(sign.law, var=NAMES["xi"])),
        replace(NAMES["u"], law=replace(NAMES["u"].law, var=a)),
        n.Expect(sign, (sign, sign)),
        n.Expect(a, (a,)),
        n.Grad(a, a, NAMES["x"]),
        n.Number(Fraction(-1)),
    ],
    ids=range(8),
)
def test_a_term_that_no_script_could_build_is_not_well_formed(term):
    assert not fits(term, n.Term)


def test_a_blank_source_cites_nothing():
    with pytest.raises(Rejected, match="blank source"):
        replay(Certificate(source=" "), FALSE, ())
