"""Induction on the integers of a goal, and the unrolling of linear recurrences."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from rpsym.kernel.rules import quantifiers
from rpsym.kernel.rules.order import excess
from rpsym.records.document import Induction
from rpsym.search.notation.polynomials import powers_of
from rpsym.search.state import DEAD_END, SOLVER, General, Search
from rpsym.search.unknowns import instances
from rpsym.search.unknowns.parts import distinct, of_kind, offset, parts
from rpsym.terms import nodes as n
from rpsym.terms.build import Ne, Prod, Sum
from rpsym.terms.functions import Value
from rpsym.terms.nodes import Compare, Relation, Symbol, Term
from rpsym.terms.ranges import Range, counter
from rpsym.terms.substitution import fresh, substitute
from rpsym.terms.traversal import map_children, unfolded, walk

_SIZED = (n.Declared, n.Eye, n.Zeros, n.Ones)


def hinted(search: Search) -> list[Symbol]:
    return [hint.variable for hint in search.hints if isinstance(hint, Induction)]


def variables(search: Search, goal: Relation) -> list[Symbol]:
    """The integers that count members, terms or factors. Those that end a range come first."""
    nodes = list(walk(goal))
    counting = [whole.high for whole in of_kind(Range, reversed(nodes)) if whole.high is not None]
    counting += [value.point for value in of_kind(Value, nodes) if value.is_member]
    counting += [power.exponent for power in of_kind(n.Pow, nodes)]
    found = [*hinted(search), *(x for term in counting for x in term.free)]
    return [x for x in dict.fromkeys(found) if isinstance(x, Symbol) and "integer" in x.flags and x in goal.free]


def is_possible(search: Search, goal: Relation) -> bool:
    return bool(variables(search, goal)) or any(isinstance(part, n.Ordinal) for part in walk(goal))


def is_likely(search: Search, goal: Relation) -> bool:
    """Whether the goal spans many steps: it has a symbolic exponent, or a first member beside a later one."""
    nodes = parts(search, goal)
    named = {bool(value.point.free) for value in of_kind(Value, nodes) if value.is_member}
    return len(named) > 1 or any(power.exponent.free and not power.exponent.indices for power in of_kind(n.Pow, nodes))


def keeps_last_member(search: Search, goal: Relation) -> bool:
    """If the facts are about sequences and the goal has no last member, it has dropped what induction would need."""
    named = any(value.is_member and value.point.free for value in of_kind(Value, parts(search, goal)))
    return named or not any(value.is_member for general in search.general for value in instances.patterns(general))


def _counted(node: Any, x: Symbol, t: Symbol) -> Any:
    """With the counter wherever x stands as a number, and not as a size."""
    if node == x:
        return t
    if x not in node.free or isinstance(node, _SIZED):
        return node
    if isinstance(node, n.Unit):
        return n.Unit(node.position if isinstance(node.position, int) else _counted(node.position, x, t), node.dim)
    return (
        _counted(node.body, x, t)
        if isinstance(node, n.Defined)
        else map_children(node, lambda part: _counted(part, x, t))
    )


def _starts(search: Search, goal: Relation, x: Symbol) -> Iterator[Term]:
    """The lower bounds on x, highest first."""
    found = [whole.low - 1 for whole in of_kind(Range, walk(goal)) if whole.high == x]
    for fact in search.scalar_facts:
        if isinstance(fact, Compare) and fact.op[0] in "<>" and x in fact.free and n.is_integer(gap := excess(fact)):
            found.append(x - gap + int(len(fact.op) == 1))
    with suppress(*DEAD_END):
        tidy = [search.tidied(each) for each in found if set(each.free) <= {*goal.free, x} and not each.indices]
        lows = distinct(search, [low for low in (*tidy, n.as_term(0)) if x not in low.free])
        lows = [low for low in lows if search.shows(low <= x, SOLVER)]
        yield from (
            low for low in lows if not any(search.shows(low <= other, SOLVER) for other in lows if other != low)
        )


def _depth(search: Search) -> int:
    """How far back the recurrences reach."""
    spans = [1]
    for general in search.general:
        places = [value.point for value in instances.patterns(general) if value.is_member]
        spans += [abs(offset(search, place, places[0]) or 0) for place in places]
    return min(max(spans), 2)


def attempts(search: Search, goal: Relation) -> Iterator[object]:
    for x in variables(search, goal)[:2]:
        t = counter(x)
        t = fresh(t) if t in walk(goal) else t
        statement = _counted(goal, x, t)
        for low in list(_starts(search, goal, x))[:1]:
            for depth in range(1, _depth(search) + 1):
                yield search.apply(quantifiers.induction, statement, t, low, x, depth)


def strengthened(search: Search, goal: Compare) -> Iterator[object]:
    """A bound on a sum often drops the term that its next summand would have cancelled. Induction needs it back."""
    if goal.op not in ("<=", ">=") or not goal.lhs.is_scalar:
        return
    gap = search.excess(goal)
    for g in gap.generators:
        whole, powers = search.reader.generator(g), powers_of(gap, g)
        if (
            isinstance(whole, Range)
            and whole.kind == "sum"
            and whole.high is not None
            and max(powers) == 1
            and g not in gap.denominator.generators
        ):
            ahead = [
                value
                for value in of_kind(Value, walk(whole.body))
                if value.is_member and offset(search, value.point, whole.variable) == 1
            ]
            dropped = whole.body - _without(whole.body, ahead)
            left = search.reader.scalar(powers[1]) * substitute(dropped, {whole.variable: whole.high})
            stronger = excess(goal) >= left
            if ahead and search.shows(left >= 0, SOLVER) and any(attempts(search, stronger)):
                yield search.theory.arithmetic(goal, [stronger, left >= 0], 600)


def _without(term: Any, members: list[Value]) -> Any:
    """With the smallest scalar around each of the members put to zero."""
    if not any(part in members for part in walk(term)):
        return term
    if isinstance(term, n.Add | n.Neg | n.Mul | n.Div | n.Abbreviation) and term.is_scalar:
        return map_children(unfolded(term), lambda part: _without(part, members))
    return n.as_term(0, term.shape)


def unrolled(search: Search, goal: Relation) -> Iterator[Relation]:
    """From u(t + 1) <= a u(t) + b, a bound on u at each place where the goal has it."""
    members = [value for value in of_kind(Value, parts(search, goal)) if value.is_member]
    for general in list(search.general):
        with suppress(*DEAD_END):
            if not (found := _linear(search, general)):
                continue
            (t,), (now, a, b), own = general.variables, found, general.statement
            assert isinstance(own, Compare)
            for end in distinct(search, [value.point for value in members if value.function in now.free]):
                if end.indices or end.randoms or not end.free:
                    continue
                steps = counter()
                bound = Compare(
                    own.op,
                    substitute(now, {t: steps}),
                    _solution(search, substitute(now, {t: n.as_term(0)}), a, b, t, steps),
                )
                yield from search.conclude(quantifiers.induction, bound, steps, n.as_term(0), end, 1)


def _linear(search: Search, general: General) -> tuple[Term, Term, Term] | None:
    """u(t), a and b, if the fact has that form."""
    fact, t = general.statement, general.variables[0]
    if not (isinstance(fact, Compare) and fact.op in ("<=", ">=", "=") and fact.lhs.is_scalar) or general.variables[1:]:
        return None
    places = [value.point for value in of_kind(Value, walk(fact.lhs)) if value.is_member and t in value.free]
    if "integer" not in t.flags or not places or any(offset(search, place, t) != 1 for place in places):
        return None
    # A symbol of which nothing is known, and at which no equation has been adopted.
    s = fresh(t)
    if not general.specialise(search, (s,)):
        return None
    now = substitute(fact.lhs, {t: s - 1})
    before, after = search.value(now), search.value(substitute(fact.rhs, {t: s}))
    moving = [
        g
        for g in before.generators
        if any(isinstance(x, Value) and x.is_member for x in walk(search.reader.generator(g)))
    ]
    if not moving or 1 not in powers_of(after, moving[-1]) or 1 not in powers_of(before, moving[-1]):
        return None
    a = powers_of(after, moving[-1])[1] * powers_of(before, moving[-1])[1].inverse()
    b = after - a * before
    if set(moving) & {*a.generators, *b.generators}:
        return None
    return (
        substitute(now, {s: t}),
        substitute(search.reader.scalar(a), {s: t}),
        substitute(search.reader.scalar(b), {s: t}),
    )


def _solution(search: Search, start: Term, a: Term, b: Term, t: Symbol, steps: Term) -> Term:
    s = fresh(t)
    if t in a.free:
        later = Prod(substitute(a, {t: s}), (s, t + 1, steps - 1))
        noise = Sum(later * b, (t, 0, steps - 1)) if search.theory.form(b) else n.as_term(0)
        return Prod(a, (t, 0, steps - 1)) * start + noise
    if not search.theory.form(b):
        return a**steps * start
    if t not in b.free and search.shows(Ne(a, 1), SOLVER):
        return a**steps * start + b * (1 - a**steps) / (1 - a)
    if search.same(a, n.as_term(1)):
        return start + Sum(b, (t, 0, steps - 1))
    return a**steps * start + Sum(a ** (steps - 1 - t) * b, (t, 0, steps - 1))
