"""Rules of logic: instances, cases, entries and sums."""

from collections.abc import Sequence
from dataclasses import replace

from rpsym.kernel.conditions import conditions, in_range, inner
from rpsym.kernel.inference import Inference, Supposing, infer, need
from rpsym.kernel.rules.quantifiers import need_bindable
from rpsym.terms.analysis import amax
from rpsym.terms.build import Eq, Ne, exists
from rpsym.terms.nodes import Compare, Index, Position, Relation, Sum, Symbol, Term, is_integer
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import spare_index

_OPPOSITE = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}


def instance(fact: Relation, places: Sequence[tuple[Index, Position]]) -> Inference:
    """What holds for all indices holds at any position within their range."""
    positions = dict(places)
    need(all(isinstance(old, Index) for old in positions), "only indices stand for all their values")
    need(
        all(is_integer(new) for new in positions.values() if isinstance(new, Term)), "it may lie between two positions"
    )
    need(
        all(new.dim == old.dim for old, new in positions.items() if isinstance(new, Index)),
        "it runs over another range",
    )
    ranges = [condition for old, new in positions.items() for condition in in_range(new, old.dim)]
    ranges += [c for new in positions.values() if isinstance(new, Term) for c in conditions(new)]
    special = substitute(fact, positions)
    return Inference((fact, *ranges), (special,), conditions(special))


def cases(goal: Relation, case: Compare) -> Inference:
    """The goal holds if it does both when the case holds and when it fails."""
    # "x[i] = 0 for all i" and "x[i] != 0 for all i" do not exhaust the possibilities.
    need(not case.indices, "the case is not one statement")
    need(not case.randoms, "it may hold at some draws and fail at others")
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


def _put(statement: Compare, hole: Symbol, value: Term) -> Relation:
    need_bindable(hole, statement)
    return substitute(statement, {hole: value})


def at_largest(statement: Compare, hole: Symbol, v: Term) -> Inference:
    """What holds of each entry holds of the largest."""
    each = v[spare_index(v.shape[0], v, statement)]
    return infer([_put(statement, hole, each)], _put(statement, hole, amax(v)))


def at_size(statement: Compare, hole: Symbol, a: Term) -> Inference:
    """What holds of a and of -a holds of its absolute value."""
    return infer([_put(statement, hole, a), _put(statement, hole, -a)], _put(statement, hole, abs(a)))
