"""Every lemma has a proof from the axioms, at every kind of shape that it takes."""

import inspect
import itertools
from contextlib import suppress

import pytest
from vocabulary import NAMES

from rpsym import InputError
from rpsym.kernel import rules
from rpsym.kernel.axioms import AXIOMS
from rpsym.kernel.inference import Inference, RuleError
from rpsym.kernel.wellformed import types_of
from rpsym.library.general import generalised
from rpsym.library.lemmas import PROOFS
from rpsym.search.prove import library_theorem
from rpsym.terms.nodes import Term

a, b, A, X, x = (NAMES[name] for name in "abAXx")
TERMS = a, x, x.T, A, X, X.T, X @ X.T
OTHERS = {
    "strict": (False, True),
    "k": (2, 12),
    "parts": ((), ((b, 2),), ((a, 30), (b, -3), (a + b, 1))),
    "terms": ((A,), (A, A, A), (a, b)),
}


@pytest.mark.parametrize("lemma", PROOFS, ids=lambda lemma: lemma.__name__)
def test_lemma(lemma):
    names = inspect.signature(lemma).parameters
    choices = [TERMS if kind is Term else OTHERS[name] for name, kind in zip(names, types_of(lemma), strict=True)]
    shapes = set()
    for arguments in itertools.product(*choices):
        with suppress(InputError, RuleError):
            lemma(*arguments)
            shapes.add(generalised(lemma, arguments)[0])
    assert shapes
    for general in shapes:
        for statement in general.statements:
            proved = library_theorem(general, statement).statement
            assert proved == statement


def test_every_rule_of_the_kernel_is_a_listed_axiom_with_a_source():
    functions = (x for _, module in inspect.getmembers(rules, inspect.ismodule) for x in vars(module).values())
    written = {
        x
        for x in filter(inspect.isfunction, functions)
        if x.__module__.startswith(rules.__name__) and x.__name__[0] != "_" and x.__annotations__["return"] is Inference
    }
    assert written == {axiom.rule for axiom in AXIOMS.values()}
    assert all(axiom.source for axiom in AXIOMS.values())
