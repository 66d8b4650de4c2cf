"""Every axiom and lemma applies somewhere and is sound, and every side condition of one is needed.

Each line of rule_cases.txt applies a rule to some terms. Where all premises hold, trials must not refute the
conclusion. Where one premise or guard is dropped and the others hold, the line witnesses that side condition if the
conclusion is then false or undefined. Every side condition must have a witness.
"""

import ast
import inspect
import itertools
from contextlib import suppress
from functools import cache
from pathlib import Path
from unittest import mock

import pytest
from vocabulary import NAMES, lines

from rpsym import (
    E,
    Eq,
    Sum,
    block,
    evaluate,
    exp,
    expm,
    eye,
    function,
    gaussian,
    matrix,
    norm,
    ones,
    rademacher,
    scalars,
    tr,
    unit,
    vector,
)
from rpsym.kernel.axioms import AXIOMS, name_of
from rpsym.kernel.budget import Budget, Exhausted, Unsupported
from rpsym.kernel.conditions import conditions
from rpsym.kernel.growth import Dominated
from rpsym.kernel.inference import RuleError, Supposing
from rpsym.kernel.rules import (
    calculus,
    conditioning,
    convexity,
    expectation,
    functions,
    integrability,
    laws,
    layouts,
    matrices,
    norms,
    order,
    quantifiers,
    ranges,
    ranks,
    spectra,
    structure,
)
from rpsym.library import lemmas
from rpsym.numeric.trials import run_trials
from rpsym.search.means.integrability import Bounds
from rpsym.search.prove import begin
from rpsym.terms.analysis import pi
from rpsym.terms.errors import InputError
from rpsym.terms.functions import is_of_any_law
from rpsym.terms.layouts import Selector
from rpsym.terms.nodes import Apply, Expect, Grad, Relation, Symbol, as_term
from rpsym.terms.probability import Conditional
from rpsym.terms.traversal import walk

MODULES = (
    *(calculus, conditioning, convexity, expectation, functions, integrability, laws, matrices, order, quantifiers),
    *(layouts, norms, ranges, ranks, spectra, structure, lemmas),
)
RULES = [*(axiom.rule for axiom in AXIOMS.values()), *lemmas.PROOFS]
SCOPE = {
    **NAMES,
    **{module.__name__.rpartition(".")[2]: module for module in MODULES},
    "Grad": Grad,
    "Selector": Selector,
    "call": Apply,
    "PI": pi,
    "wide": gaussian("wide", 14, 2),
    "shifted": gaussian("shifted", 14, 2, mean=NAMES["a"]),
    "linked": gaussian("linked", 9, 9, cov=eye(9) + 9 * ones(9) @ ones(9).T),
    "moved": gaussian("moved", mean=NAMES["a"]),
    "ball": gaussian("ball", NAMES["p"], mean=NAMES["w"], cov=NAMES["I"]),
    "two": gaussian("two", 2),
    "six": rademacher("six", 6),
    "pair": matrix("pair", 2, 2),
    "pair2": matrix("pair2", 2, 2),
    "flat": matrix("flat", 2, 3),
    "flat2": matrix("flat2", 2, 3),
    "triple": matrix("triple", 3, 3),
    "sym": matrix("sym", 2, 2, symmetric=True),
    "sym2": matrix("sym2", 2, 2, symmetric=True),
    "sym3": matrix("sym3", 3, 3, symmetric=True),
    "firm": matrix("firm", 2, 2, pd=True),
    "firm2": matrix("firm2", 2, 2, pd=True),
    "col": vector("col", 2),
    "col2": vector("col2", 2),
    "col3": vector("col3", 3),
    "I2": eye(2),
    "swap": block([[0, 1], [1, 0]]),
    "first": unit(1, 2),
    "second": unit(2, 2),
    "term": as_term,
    "one": as_term(1),
    "zero": as_term(0),
    "half": as_term(1) / 2,
    "o": scalars("o", integer=True),
    "o2": scalars("o2", integer=True),
    "bowl": function("bowl", 1, convex=True, smooth=NAMES["L"]),
    "cone": function("cone", 1, convex=True, lipschitz=NAMES["L"]),
    "unsmooth": function("unsmooth", 1, smooth=-1),
    "unsteady": function("unsteady", 1, lipschitz=-1),
}
CASES = lines(Path(__file__).with_name("rule_cases.txt").read_text())

# These bound the cost of a rule or the reach of its proof, repeat an existence condition or are true by construction.
# Without them it would still be true.
HARMLESS = {
    ("matrices.determinant_by_entries", "the formula is too long"),
    ("laws.gaussian_direction", "the degree is too high"),
    ("lemmas.definite_root", "the root of a number is a power"),
    ("expectation.linearity", 0),
    ("laws.inverse_wishart", 2),
    ("laws.isotropy", 2),
    ("laws.symmetrised", 3),
    ("laws.symmetrised", 4),
    ("quantifiers.induction", "the depth is out of range"),
    ("ranges.factorwise", "it is a sum"),
    ("ranges.swapped", "an inner limit would be captured"),
    ("ranges._potential", "the variable is no counter"),
    # Countably many rivals are enough to fix a gradient.
    ("convexity._least_at", "the null set may move with the rival"),
}
# Without these, a rule would fail to build its conclusion, or would build it about other symbols.
ILL_FORMED = {
    "a declaration depends on the variable",
    "the point has another shape",
    "the map is not square",
    "only indices stand for all their values",
    "the offset may not be an integer",
    "the function was declared with no curvature",
}
BEYOND_THE_PROVER = "# its premises hold"


def statements(inference):
    found = [Eq(*inference.unfolds)] if inference.unfolds else list(inference.conclusions)
    return [statement for statement in found if isinstance(statement, Relation)]


def side_conditions(inference):
    """The premises, but for those that only say that the terms of another exist."""
    implied = {c for premise in inference.premises if isinstance(premise, Relation) for c in conditions(premise)}
    return tuple(premise for premise in inference.premises if premise not in implied)


def is_assumable(premise):
    """A premise about a symbol with a named law, or one of the rule's own making, has to be proved."""
    if not isinstance(premise, Relation) or getattr(premise, "kind", "") == "exists":
        return False
    symbols = (x for x in premise.free if isinstance(x, Symbol))
    return all(is_of_any_law(x) if x.law else x in SCOPE.values() for x in symbols)


@cache
def context_for(premises):
    """The premises that can be hypotheses, provided that they can hold and that the prover shows the others."""
    hypotheses = [premise for premise in premises if is_assumable(premise)]
    if hypotheses and not run_trials(Eq(0, 0), hypotheses, effort="light").satisfying:
        return None
    with suppress(Exhausted, Unsupported, InputError):
        proof, search = begin(Eq(0, 0), hypotheses, (), Budget(6_000, 60))
        for premise in premises:
            if isinstance(premise, Dominated):
                Bounds(search, premise.over).of(premise.term)
        if all(map(proof.theory._discharge, premises)):
            return hypotheses
    return None


def trials(inference, hypotheses, effort):
    return [run_trials(statement, hypotheses, effort=effort) for statement in statements(inference)]


def diverges(inference):
    """Whether the body of the mean in question, times the density, is too large at 0 or far out to be integrable."""
    (subject,) = inference.conclusions or inference.unfolds[:1]
    subject = E(subject.term) if isinstance(subject, Dominated) else subject
    means = [
        E(x.body) if isinstance(x, Conditional) else x for x in walk(subject) if isinstance(x, Expect | Conditional)
    ]
    body, xi = means[0].body, means[0].over[-1]
    point = {x: 1 for x in body.free if isinstance(x, Symbol) and x.is_scalar}
    near, far = (evaluate(norm(body) * xi * exp(-(xi**2) / 2), {**point, xi: at}) for at in (1e-9, 30))
    return max(near, far) > 1


def is_false(inference, hypotheses, case, effort):
    if "#" in case and BEYOND_THE_PROVER not in case:
        return "diverges" not in case or diverges(inference)
    return any(
        each.counterexample or each.suspect or each.undefined_at for each in trials(inference, hypotheses, effort)
    )


def parsed(case):
    name, _, arguments = case.split("#")[0].strip().partition("(")
    return eval(name, SCOPE), eval(f"({arguments[:-1]},)", SCOPE)


def misuses(case):
    """Each side condition that the case can drop, with the inference and the premises that are left."""
    rule, arguments = parsed(case)
    if (guard := refusal(case)) is None:
        inference = rule(*arguments)
        premises = side_conditions(inference)
        return [(k, inference, premises[:k] + premises[k + 1 :]) for k in range(len(premises))]
    module = inspect.getmodule(rule)
    real = module.need
    with (
        suppress(RuleError, InputError),
        mock.patch.object(module, "need", lambda ok, why: why == guard or real(ok, why)),
    ):
        unguarded = rule(*arguments)
        return [(guard, unguarded, () if BEYOND_THE_PROVER in case else unguarded.premises)]
    return []


def without_witness(sides, cases):
    """A hunt that finds nothing is slow, so a full one is the last resort, and one witness of a side is enough."""
    missing = set(sides)
    for effort, case in itertools.product(("light", "full"), cases):
        for side, inference, premises in misuses(case):
            hypotheses = context_for(premises) if side in missing else None
            if hypotheses is not None and is_false(inference, hypotheses, case, effort):
                missing.remove(side)
    return missing


def needed(function, sides):
    return {side for side in sides if (name_of(function), side) not in HARMLESS} - ILL_FORMED


@pytest.mark.parametrize("rule", RULES, ids=name_of)
def test_rule(rule):
    cases = [case for case in CASES if case.startswith(f"{name_of(rule)}(")]
    assert cases, "every rule needs a case"
    inferences = {case: rule(*parsed(case)[1]) for case in cases if refusal(case) is None}
    applied = False
    for case, inference in inferences.items():
        if (hypotheses := context_for(inference.premises)) is not None:
            found = trials(inference, hypotheses, "light")
            applied |= all(each.valid for each in found)
            assert "#" not in case, case
            assert not any(each.counterexample or each.suspect for each in found), case
    assert applied, "every rule needs a case in which all its premises hold, and that trials can evaluate"
    premises = max(len(side_conditions(inference)) for inference in inferences.values())
    assert without_witness(needed(rule, {*range(premises), *guards(rule)}), cases) == set()


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__.rpartition(".")[2])
def test_guards_that_rules_share(module):
    helpers = [x for x in vars(module).values() if inspect.isfunction(x) and x not in RULES]
    shared = {guard for x in helpers if x.__module__ == module.__name__ for guard in needed(x, guards(x))}
    cases = [case for case in CASES if case.startswith(module.__name__.rpartition(".")[2]) and refusal(case) in shared]
    assert without_witness(shared, cases) == set()


@pytest.mark.parametrize(
    ("case", "why"),
    [
        ("structure.instance(q >= 0, {q: a})", "only indices"),
        ("structure.at_size(moved >= 0, a, b)", "a declaration depends"),
        ("structure.at_largest(moved >= 0, a, a * ones(1))", "a declaration depends"),
        ("convexity.above_tangent(Fd(x), y, zero)", "declared with no curvature"),
        ("convexity.interpolation(Fc(x), y, zero)", "not declared so"),
        ("convexity.below_parabola(Fm(x), y)", "not declared so"),
        ("convexity.lipschitz_gradient(Fl(x), y)", "not declared so"),
        ("convexity.lipschitz(Fs(x), y)", "not declared so"),
        ("convexity.bounded_slope(Fs(x))", "not declared so"),
        ("ranges.shifted(Sum(al[o], (o, 1, T)), a, False)", "may not be an integer"),
        ("ranges.swapped(Sum(Prod(o + o2, (o2, 1, T)), (o, 1, T)), 0)", "no second range"),
        ("ranges.signed(Sum(al[o], (o, 1, pick)), False)", "not one number"),
        ("quantifiers.induction(al[o] >= 0, o, zero, term(i), 1)", "not one number"),
        ("laws.renamed(E(z1), z1.randoms[0], pick)", "another law"),
    ],
)
def test_a_rule_refuses_what_it_is_not_about(case, why):
    assert why in refusal(case)


def test_a_wishart_mean_that_is_said_to_exist_must_be_shown_to():
    xi = NAMES["xi"]
    inference = laws.inverse_wishart(E(1 / xi**2), xi, False, eye(1), None, known=True)
    assert diverges(inference)
    assert context_for(inference.premises) is None


@pytest.mark.parametrize(("rows", "applies"), [(4, False), (5, True)])
def test_a_second_wishart_moment_needs_its_rows_even_if_it_exists(rows, applies):
    """A zero in the middle makes it exist at 4 rows, where the formula divides by zero."""
    g, zero = gaussian("g", rows), 0 * NAMES["a"]
    mean = E(1 / (g.T @ g) * zero / (g.T @ g))
    inference = laws.inverse_wishart(mean, g, False, eye(1), zero, known=True)
    assert (context_for(inference.premises) is not None) == applies


def test_what_is_known_of_a_free_counter_does_not_keep_the_terms_of_a_sum_symmetric():
    b, o, pair = SCOPE["b"], SCOPE["o"], SCOPE["pair"]
    slope = Grad(Sum(tr(expm(o * b * pair)), (o, 0, 1)), b, as_term(0))
    inference = calculus.gradient(slope, tr(pair), ())
    (symmetry,) = (premise.goal for premise in inference.premises if isinstance(premise, Supposing))
    assert set(symmetry.free) - set(inference.arbitrary) == {pair}


def refusal(case):
    rule, arguments = parsed(case)
    try:
        rule(*arguments)
    except RuleError as error:
        return str(error)


def guards(rule):
    """The messages of the `need` calls in a rule."""
    nodes = ast.walk(ast.parse(inspect.getsource(rule)))
    return [node.args[1].value for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) == "need"]
