"""Rules of logic: instances, cases, entries and sums."""

from collections.abc import Sequence
from dataclasses import replace

from rpsym.kernel.conditions import conditions, in_range, inner, spare_index
from rpsym.kernel.inference import Inference, Supposing, infer, need
from rpsym.terms.build import Eq, Ne, exists
from rpsym.terms.nodes import Compare, Index, Position, Relation, Sum, Term
from rpsym.terms.substitution import substitute

_OPPOSITE = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}


def instance(fact: Relation, places: Sequence[tuple[Index, Position]]) -> Inference:
    """What holds for all indices holds at any position within their range."""
    positions = dict(places)
    need(all(isinstance(old, Index) for old in positions), "only indices stand for all their values")
    ranges = [
        condition for old, new in positions.items() if isinstance(new, int) for condition in in_range(new, old.dim)
    ]
    special = substitute(fact, positions)
    return Inference((fact, *ranges), (special,), conditions(special))


def cases(goal: Relation, case: Compare) -> Inference:
    """The goal holds if it does both when the case holds and when it fails."""
    # "x[i] = 0 for all i" and "x[i] != 0 for all i" do not exhaust the possibilities.
    need(not case.indices, "the case is not one statement")
    opposite = replace(case, op=_OPPOSITE[case.op])
    sides = [Eq(case.lhs, case.lhs), Eq(case.rhs, case.rhs)]
    return infer([*sides, Supposing((case,), goal), Supposing((opposite,), goal)], goal)


def aside(goal: Relation) -> Inference:
    """What is proved on the side holds. Nothing else that was learnt there is kept."""
    return infer([Supposing((), goal)], goal)


def parts_exist(term: Term) -> Inference:
    """A term with no condition of its own exists when its parts do."""
    need(exists(term) not in conditions(term), "the term has a condition of its own")
    return infer([], exists(term))


def equal_entrywise(a: Term, b: Term) -> Inference:
    i = spare_index(a.shape[0], a, b)
    j = spare_index(a.shape[1], a, b, i)
    return infer([Eq(a[i, j], b[i, j])], Eq(a, b))


def equal_by_norm(a: Term, b: Term) -> Inference:
    return infer([inner(a - b, a - b) <= 0], Eq(a, b))


def unequal_by_norm(a: Term, b: Term) -> Inference:
    return infer([inner(a - b, a - b) > 0], Ne(a, b))


def norm_of_unequal(a: Term, b: Term) -> Inference:
    return infer([Ne(a, b)], inner(a - b, a - b) > 0)


def summed(fact: Compare, index: Index) -> Inference:
    """Sums keep equations and inequalities. Strict ones too, since no range is empty."""
    need(fact.op != "!=", "unequal terms can have equal sums")
    return infer([fact], Compare(fact.op, Sum(fact.lhs, index), Sum(fact.rhs, index)))


def summand_at_most_sum(term: Term, index: Index) -> Inference:
    return infer([term >= 0], term <= Sum(term, index))
