"""Sums and products over ranges: each is a letter, and equations relate it to the others."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from rpsym.kernel.inference import Inference
from rpsym.kernel.rules import quantifiers, ranges
from rpsym.search.matrices import rewriting
from rpsym.search.notation.polynomials import collected
from rpsym.search.notation.words import product, summands, total, written_factors
from rpsym.search.state import FULL, QUICK, SOLVER, Search
from rpsym.search.unknowns import series
from rpsym.search.unknowns.antidifferences import antidifference
from rpsym.search.unknowns.parts import of_kind, offset, parts, stated
from rpsym.terms import nodes as n
from rpsym.terms.build import Eq, exists
from rpsym.terms.functions import Value
from rpsym.terms.nodes import Compare, Relation, Term
from rpsym.terms.ranges import Range
from rpsym.terms.traversal import spare_index, walk

LONGEST_WRITTEN_OUT = 8
_MOST_MOVES = 12


def existence(search: Search, whole: Range) -> Iterator[object]:
    if whole.high is None:
        yield series.converges(search, whole)
        return
    for index in (index for limit in whole.limits for index in limit.indices):
        yield search.apply(quantifiers.by_position, exists(whole), index)
        return
    yield search.apply(ranges.terms_exist, whole, effort=SOLVER)
    yield search.apply(ranges.empty, whole, effort=SOLVER)
    yield search.apply(ranges.terms_exist, whole)


def rewrite(search: Search, rule: Callable[..., Inference], whole: Range, *arguments: Any) -> bool:
    """Replace a range, from now on, by what a rule makes of it."""
    for equation in search.conclude(rule, whole, *arguments, effort=SOLVER):
        assert isinstance(equation, Compare)
        search.replaced[whole] = equation.rhs
        rewriting.adopt(search, equation)
        return True
    return False


def count(whole: Range) -> Term:
    return whole.limits[-1] - whole.low + 1


def _is_alike(whole: Range, other: Range) -> bool:
    alike = whole.kind == other.kind and len(whole.limits) == len(other.limits)
    return (
        alike
        and (whole.variable == other.variable or whole.variable not in other.body.free)
        and whole.body == ranges.term_at(other, whole.variable)
    )


def simplify(search: Search, whole: Range) -> bool:
    """A product of positive entries becomes the exponential of a sum."""
    entries = [x for x in of_kind(n.Entry, walk(whole.body)) if whole.variable in x.positions]
    if whole.kind != "product" or not entries or of_kind(Value, walk(whole.body)):
        return False
    return search.apply(
        ranges.positive_product, whole, spare_index(max(entries[0].arg.shape, key=lambda size: size != 1), whole)
    )


def explain(search: Search, whole: Range) -> None:
    if whole in search.replaced or settle(search, whole):
        return
    for left, right in _ratios(whole):
        for equation in search.conclude(ranges.geometric, whole, left, right, effort=SOLVER):
            search.learn(equation)
    if whole.is_scalar and not any(limit.indices or limit.randoms for limit in whole.limits):
        signs = (search.conclude(ranges.signed, whole, strict, effort=SOLVER) for strict in (True, False))
        search.scalar_facts += next(filter(None, signs), [])
        if whole.kind == "product":
            ones = replace(whole, body=n.as_term(1))
            search.scalar_facts += (
                search.conclude(ranges.factorwise, whole, ones, False, effort=SOLVER) if whole != ones else []
            )


def _ratios(whole: Range) -> Iterator[tuple[Term, Term]]:
    """For a word with a power of a matrix at an end: what each term is multiplied by on the left and on the right."""
    t, (scalars, factors) = whole.variable, written_factors(whole.body)

    def step(x: Term, otherwise: Term) -> Term:
        return x.base if isinstance(x, n.Pow) and t in x.exponent.free and t not in x.base.free else otherwise

    if not whole.is_scalar and not any(t in value.free for value in of_kind(Value, walk(whole.body))):
        rows, columns = (n.Eye(size) for size in whole.shape)
        left, right = step(factors[0], rows), step(factors[-1], columns) if factors[1:] else columns
        if (left, right) != (rows, columns):
            yield product([n.as_term(1), *(step(x, n.as_term(1)) for x in scalars)]) * left, right


def swap(search: Search, goal: Relation) -> bool:
    """Turn round the first double sum whose inner range moves."""
    for whole in open_ranges(search, goal):
        if isinstance(inner := whole.body, Range):
            gaps = [offset(search, limit, whole.variable) for limit in inner.limits if whole.variable in limit.free]
            if len(gaps) == 1 and gaps[0] is not None and rewrite(search, ranges.swapped, whole, gaps[0]):
                return True
    return False


def settle(search: Search, whole: Range) -> bool:
    """Rewrite a range that is short, that has been met before, or that has a closed form."""
    length = None if whole.high is None else offset(search, count(whole), n.as_term(0))
    if length is not None and 0 < length <= LONGEST_WRITTEN_OUT:
        return rewrite(search, ranges.last, whole)
    if whole.high is not None and search.shows(whole.high < whole.low, QUICK):
        return rewrite(search, ranges.empty, whole)
    for other in of_kind(Range, search.terms_of()):
        alike = other != whole and other not in search.replaced and _is_alike(whole, other)
        if (
            alike
            and all(map(search.same, whole.limits, other.limits))
            and rewrite(search, ranges.same_terms, whole, other)
        ):
            return True
    if whole.kind == "product":
        return rewrite(search, ranges.of_constant, whole)
    return any(rewrite(search, ranges.telescoped, whole, potential, "=") for potential in _potentials(whole))


def _potentials(whole: Range) -> Iterator[Term]:
    if (found := antidifference(whole.body, whole.variable)) is not None:
        yield found
    elif whole.variable not in whole.body.free:
        yield whole.variable * whole.body
    elif whole.high is not None and len(signed := list(summands(whole.body))) == 2 and signed[0][0] != signed[1][0]:
        yield from (total([-sign * part]) for sign, part in signed)


def open_ranges(search: Search, goal: Relation) -> list[Range]:
    """Those of the goal and of the facts about its ranges and members that have not been rewritten."""
    own = parts(search, goal)
    related = {x for part in own if isinstance(part, Range | Value) for x in part.free}
    facts = [fact for fact in stated(search) if not related.isdisjoint(fact.free) and not is_sign(fact)]
    return [whole for whole in of_kind(Range, parts(search, goal, *facts)) if whole not in search.replaced]


def is_sign(fact: Relation) -> bool:
    """Whether it is what `explain` says of any range."""
    if not (isinstance(fact, Compare) and isinstance(fact.lhs, Range)):
        return False
    return fact.rhs.body == n.as_term(1) if isinstance(fact.rhs, Range) else fact.rhs == n.as_term(0)


def align(search: Search, goal: Relation) -> bool:
    """Shift ranges to start from x[t], and cut the longer of two down to the shorter. Says whether any was changed."""
    moves = itertools.takewhile(bool, (_move(search, open_ranges(search, goal)) for _ in range(_MOST_MOVES)))
    return bool(list(moves))


def _move(search: Search, wholes: list[Range]) -> bool:
    if any(settle(search, whole) for whole in wholes):
        return True
    pairs = [
        (a, b) for a, b in itertools.permutations(wholes, 2) if len(a.limits) == len(b.limits) and a.kind == b.kind
    ]
    for whole, other in pairs:
        lead, own = _lead(search, whole), _lead(search, other)
        shared = lead.keys() & own.keys()
        gaps = {lead[x] - own[x] for x in shared}
        if (
            len(gaps) == 1
            and (gap := gaps.pop()) > 0
            and rewrite(search, ranges.shifted, whole, n.as_term(-gap), False)
        ):
            return True
    pairs.sort(key=lambda pair: not _is_alike(*pair))
    return any(_cut(search, *pair) for pair in pairs) or any(_scale(search, *pair) for pair in pairs)


def _scale(search: Search, whole: Range, other: Range) -> bool:
    """One more step of a recurrence multiplies each term of its sum by one more factor."""
    if whole.kind != "sum" or whole.variable in other.free or not all(map(search.same, whole.limits, other.limits)):
        return False
    mine, theirs = (written_factors(each) for each in (whole.body, ranges.term_at(other, whole.variable)))
    if mine[1] != theirs[1] and not whole.is_scalar:
        return False
    for a, b in itertools.product(*([*scalars, *factors] for scalars, factors in (mine, theirs))):
        if (ratio := _ratio(search, a, b)) is not None and whole.variable not in ratio.free:
            terms = [(n.as_term(1), whole), (-ratio, other)]
            for equation in search.conclude(ranges.termwise, terms, "=", effort=FULL):
                search.learn(equation)
                if search.shows(scaled := Eq(whole, ratio * other), SOLVER):
                    search.replaced[whole] = scaled.rhs
                    rewriting.adopt(search, scaled)
                    return True
    return False


def _ratio(search: Search, a: Term, b: Term) -> Term | None:
    """The one factor that a power or a product has beyond another."""
    if isinstance(a, n.Pow) and isinstance(b, n.Pow) and a.base == b.base and a.is_scalar:
        return a.base if offset(search, a.exponent, b.exponent) == 1 else None
    if isinstance(a, Range) and isinstance(b, Range) and a.kind == "product" and _is_alike(a, b):
        return ranges.term_at(a, a.limits[-1]) if offset(search, a.limits[-1], b.limits[-1]) == 1 else None
    return None


def _lead(search: Search, whole: Range) -> dict[n.Node, int]:
    """For each sequence, the least c for which its member t + c stands in the terms."""
    found: dict[n.Node, int] = {}
    for value in of_kind(Value, walk(whole.body)):
        if value.is_member and (gap := offset(search, value.point, whole.variable)) is not None:
            found[value.function] = min(gap, found.get(value.function, gap))
    return found


def _cut(search: Search, whole: Range, other: Range) -> bool:
    """Take off the terms of a range that another lacks."""
    early = offset(search, other.low, whole.low)
    late = 0 if whole.high is None else offset(search, whole.high, other.limits[-1])
    if early is not None and late is not None:
        if 0 < late <= LONGEST_WRITTEN_OUT and rewrite(search, ranges.last, whole):
            return True
        return 0 < early <= LONGEST_WRITTEN_OUT and rewrite(search, ranges.first, whole)
    if not _is_alike(whole, other) or other.high is None:
        return False
    return (early == 0 and rewrite(search, ranges.split, whole, other.high)) or (
        late == 0 and rewrite(search, ranges.split, whole, other.low - 1)
    )


def termwise(search: Search, goal: Compare) -> Iterator[Relation]:
    """What follows from comparing the terms of the goal's sums, or the factors of its products."""
    wholes = [whole for whole in of_kind(Range, parts(search, goal)) if whole not in search.replaced]
    for a, b in itertools.permutations([whole for whole in wholes if whole.kind == "product"], 2):
        yield from search.conclude(ranges.factorwise, a, b, True, effort=SOLVER) or search.conclude(
            ranges.factorwise, a, b, False, effort=SOLVER
        )
    if not goal.lhs.is_scalar or goal.op == "!=":
        return
    terms = {g: search.reader.generator(g) for g in search.excess(goal).generators}
    weights = collected(search.excess(goal), lambda g: isinstance(terms[g], Range))
    linear = [
        (search.reader.scalar(weight), terms[key[0][0]])
        for key, weight in weights.items()
        if len(key) == 1 == key[0][1]
    ]
    if linear:
        yield from search.conclude(ranges.termwise, linear, "=" if goal.op == "=" else ">=", effort=FULL)
