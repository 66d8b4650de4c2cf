"""Every axiom and lemma applies somewhere and is sound, and every side condition of one is needed.

Each line of rule_cases.txt applies a rule to some terms. Where all premises hold, trials must not refute the
conclusion. Where one premise or guard is dropped and the others hold, the line witnesses that side condition if the
conclusion is then false or undefined. Every side condition must have a witness.
"""

import ast
import inspect
from contextlib import suppress
from functools import cache
from pathlib import Path
from unittest import mock

import pytest
from vocabulary import NAMES, lines

from rpsym import E, Eq, evaluate, exp, eye, gaussian, matrix, norm, ones, rademacher, unit
from rpsym.kernel.axioms import AXIOMS, name_of
from rpsym.kernel.budget import Budget, Exhausted, Unsupported
from rpsym.kernel.growth import Dominated
from rpsym.kernel.inference import RuleError
from rpsym.kernel.rules import calculus, expectation, functions, integrability, laws, matrices, order, ranks, structure
from rpsym.library import lemmas
from rpsym.numeric.trials import run_trials
from rpsym.search.means.integrability import Bounds
from rpsym.search.prove import begin
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Expect, Grad, Relation, Symbol
from rpsym.terms.traversal import walk

MODULES = calculus, expectation, functions, integrability, laws, matrices, order, ranks, structure, lemmas
RULES = [*(axiom.rule for axiom in AXIOMS.values()), *lemmas.PROOFS]
SCOPE = {
    **NAMES,
    **{module.__name__.rpartition(".")[2]: module for module in MODULES},
    "Grad": Grad,
    "wide": gaussian("wide", 14, 2),
    "shifted": gaussian("shifted", 14, 2, mean=NAMES["a"]),
    "linked": gaussian("linked", 9, 9, cov=eye(9) + 9 * ones(9) @ ones(9).T),
    "moved": gaussian("moved", mean=NAMES["a"]),
    "ball": gaussian("ball", NAMES["p"], mean=NAMES["w"], cov=NAMES["I"]),
    "two": gaussian("two", 2),
    "six": rademacher("six", 6),
    "pair": matrix("pair", 2, 2),
    "first": unit(1, 2),
    "second": unit(2, 2),
}
CASES = lines(Path(__file__).with_name("rule_cases.txt").read_text())

# These bound the cost of a rule, repeat an existence condition or are true by construction.
# Without them it would still be true.
HARMLESS = {
    ("matrices.determinant_by_entries", "the formula is too long"),
    ("laws.gaussian_direction", "the degree is too high"),
    ("expectation.linearity", 0),
    ("laws.inverse_wishart", 2),
    ("laws.isotropy", 2),
}
# Without these, a rule would fail to build its conclusion.
ILL_FORMED = {"the point has another shape", "the map is not square"}


def statements(inference):
    found = [Eq(*inference.unfolds)] if inference.unfolds else list(inference.conclusions)
    return [statement for statement in found if isinstance(statement, Relation)]


def is_assumable(premise):
    """A premise about a random symbol, or one of the rule's own making, has to be proved."""
    if not isinstance(premise, Relation) or premise.randoms or getattr(premise, "kind", "") == "exists":
        return False
    return all(x in SCOPE.values() for x in premise.free if isinstance(x, Symbol))


def context_for(premises):
    """The premises that can be hypotheses, provided that they can hold and that the prover shows the others."""
    hypotheses = [premise for premise in premises if is_assumable(premise)]
    if hypotheses and not run_trials(Eq(0, 0), hypotheses, effort="light").satisfying:
        return None
    with suppress(Exhausted, Unsupported, InputError):
        proof, search = begin(Eq(0, 0), hypotheses, (), Budget(12_000, 60))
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
    means = [E(subject.term)] if isinstance(subject, Dominated) else [x for x in walk(subject) if isinstance(x, Expect)]
    body, xi = means[0].body, means[0].over[-1]
    point = {x: 1 for x in body.free if isinstance(x, Symbol) and x.is_scalar}
    near, far = (evaluate(norm(body) * xi * exp(-(xi**2) / 2), {**point, xi: at}) for at in (1e-9, 30))
    return max(near, far) > 1


def is_false(inference, hypotheses, case):
    if "#" in case:
        return "diverges" not in case or diverges(inference)
    return any(
        evidence.counterexample or evidence.suspect or evidence.undefined_at
        for effort in ("light", "full")
        for evidence in trials(inference, hypotheses, effort)
    )


def parsed(case):
    name, _, arguments = case.split("#")[0].strip().partition("(")
    return eval(name, SCOPE), eval(f"({arguments[:-1]},)", SCOPE)


@cache
def examine(case):
    """The rule, its inference if no guard objects, and the side conditions that the case witnesses."""
    rule, arguments = parsed(case)
    try:
        inference = rule(*arguments)
    except RuleError as error:
        guard = str(error)
        real = inspect.getmodule(rule).need
        try:
            with mock.patch.object(inspect.getmodule(rule), "need", lambda ok, why: why == guard or real(ok, why)):
                unguarded = rule(*arguments)
        except (RuleError, InputError):
            return rule, None, set()
        hypotheses = context_for(unguarded.premises)
        return rule, None, {guard} if hypotheses is not None and is_false(unguarded, hypotheses, case) else set()
    witnessed = set()
    for k in range(len(inference.premises)):
        hypotheses = context_for(inference.premises[:k] + inference.premises[k + 1 :])
        if hypotheses is not None and is_false(inference, hypotheses, case):
            witnessed.add(k)
    return rule, inference, witnessed


def examined(rule):
    return [(case, *examine(case)[1:]) for case in CASES if case.startswith(f"{name_of(rule)}(")]


@pytest.mark.parametrize("rule", RULES, ids=name_of)
def test_rule(rule):
    found = examined(rule)
    assert found, "every rule needs a case"
    applied = False
    for case, inference, _ in found:
        if inference is not None and (hypotheses := context_for(inference.premises)) is not None:
            applied = True
            assert "#" not in case, case
            assert not any(each.counterexample or each.suspect for each in trials(inference, hypotheses, "light")), case
    assert applied, "every rule needs a case in which all its premises hold"
    premises = max((len(inference.premises) for _, inference, _ in found if inference), default=0)
    missing = {*range(premises), *guards(rule)} - {side for _, _, sides in found for side in sides}
    assert {side for side in missing if (name_of(rule), side) not in HARMLESS} == set()


@pytest.mark.parametrize("module", MODULES, ids=lambda module: module.__name__.rpartition(".")[2])
def test_guards_that_rules_share(module):
    helpers = [x for x in vars(module).values() if inspect.isfunction(x) and x not in RULES]
    helpers = [x for x in helpers if x.__module__ == module.__name__]
    for guard in {guard for helper in helpers for guard in guards(helper)} - ILL_FORMED:
        cases = [
            case for case in CASES if case.startswith(module.__name__.rpartition(".")[2]) and guard == refusal(case)
        ]
        assert any(guard in examine(case)[2] for case in cases), guard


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
