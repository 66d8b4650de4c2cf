"""What the recurrences among the hypotheses make of the members of a sequence. Induction proves it afterwards."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from rpsym.search.calculus import linear
from rpsym.search.closed_form.factoring import joined
from rpsym.search.closed_form.products import split
from rpsym.search.closed_form.readings import shortest
from rpsym.search.closed_form.skeleton import is_atom
from rpsym.search.notation.polynomials import times
from rpsym.search.state import DEAD_END, SOLVER, Search
from rpsym.terms import nodes as n
from rpsym.terms.build import Prod, Sum, inv, invertible
from rpsym.terms.functions import Value
from rpsym.terms.nodes import Compare, Relation, Symbol, Term
from rpsym.terms.ranges import ForAll
from rpsym.terms.substitution import fresh, substitute
from rpsym.terms.traversal import constant, map_children, walk

_MOST_STEPS = 8


class Recurrence(NamedTuple):
    """`member` is x[t + lead], and equals `value`."""

    member: Value
    value: Term
    t: Symbol
    lead: int


def recurrences_in(hypotheses: Sequence[Relation]) -> list[Recurrence]:
    found = []
    for hypothesis in hypotheses:
        match hypothesis:
            case ForAll((t,), Compare("=", Value() as member, value)) if member.is_member:
                base, lead = _position(member.point)
                found += [Recurrence(member, value, t, lead)] if base == t and lead > 0 else []
    return found


def _position(point: Term) -> tuple[Term | None, int]:
    """t + 2 as t and 2."""
    parts = point.terms if isinstance(point, n.Add) else (point,)
    rest = [part for part in parts if constant(part) is None]
    number = int(sum(constant(part) or 0 for part in parts))
    return (point, 0) if rest[1:] else (rest[0] if rest else None, number)


def _at(base: Term | None, offset: int) -> Term:
    return n.as_term(offset) if base is None else base + offset if offset else base


def _replaced(term: Term, change: Callable[[Value], Term]) -> Term:
    """With each member changed whose position is fixed in the term."""

    def visit(part: n.Node) -> n.Node:
        if isinstance(part, Value) and part.is_member:
            return change(part) if set(part.point.free) <= set(term.free) else part
        if isinstance(part, n.Declared):
            return part
        if isinstance(part, n.Defined):
            return part if (body := visit(part.body)) == part.body else body
        return map_children(part, visit)

    found = visit(term)
    assert isinstance(found, Term)
    return found


def stepped_back(term: Term, recurrences: Sequence[Recurrence]) -> Term:
    """With x[t + 2] written in x[t], and x[2] in x[0]."""

    def earlier(member: Value) -> Term:
        base, offset = _position(member.point)
        for each in recurrences:
            if each.member.function == member.function and offset >= each.lead:
                return _replaced(substitute(each.value, {each.t: _at(base, offset - each.lead)}), renumbered)
        return member

    def renumbered(member: Value) -> Term:
        flat = [x for part in _summands(member.point) for x in _summands(part)]
        return member.at(_at(*_position(n.Add(tuple(flat)))))

    for _ in range(_MOST_STEPS if recurrences else 0):
        term, before = _replaced(term, earlier), term
        if term == before:
            break
    return term


def _summands(term: Term) -> tuple[Term, ...]:
    return term.terms if isinstance(term, n.Add) else (term,)


def unrolled(search: Search, term: Term, recurrences: Sequence[Recurrence]) -> Term:
    """With x[T] written in x[0], where x[t + 1] = A x[t] + c[t]."""

    def solved(member: Value) -> Term:
        for each in recurrences:
            if each.member.function == member.function and each.lead == 1 and member.point.free:
                with suppress(*DEAD_END):
                    return next(_solutions(search, each, member.point), member)
        return member

    return _replaced(term, solved)


def _solutions(search: Search, recurrence: Recurrence, end: Term) -> Iterator[Term]:
    member, value, t, _ = recurrence
    unknown, first = Symbol("x", member.shape), member.at(n.as_term(0))

    def opened(part: Term) -> Term:
        """A member inside a function, as in f.grad(x[t]), is part of c[t]."""
        if part == member.at(t) or isinstance(part, n.Defined):
            return opened(part.body) if isinstance(part, n.Defined) else unknown
        return part if is_atom(part) else map_children(part, lambda x: opened(x) if isinstance(x, Term) else x)

    a, c = linear(search, opened(value), unknown)
    if unknown in a.free or any(isinstance(x, Value) and x.function == member.function for x in walk(a)):
        return
    if (word := search.single_word(a)) is not None and not word[1]:
        a = word[0]
    s = Symbol("s" if t.name != "s" else "r", n.SCALAR, t.flags) if t in end.free else t
    s = fresh(s) if s in end.free else s
    scale, later = split(substitute(c, {t: s}), s)

    def power(exponent: Term, vector: Term) -> Term:
        return a**exponent * vector if a.is_scalar else a**exponent @ vector

    if t in a.free:
        if a.is_scalar and not search.theory.form(c):
            yield Prod(substitute(a, {t: s}), (s, 0, end - 1)) * first
    elif not search.theory.form(c):
        yield power(end, first)
    elif not search.theory.form(gap := search.tidied(n.Eye(a.shape[0]) - a)):
        yield joined([first, times(scale, [Sum(later, (s, 0, end - 1))])])
    elif t not in c.free and (a.is_scalar or search.shows(invertible(gap), SOLVER)):
        fixed = shortest(search, inv(gap) @ c) if search.shows(invertible(gap), SOLVER) else c / gap
        if a.is_scalar:
            yield power(end, first) + (1 - a**end) * fixed
        else:
            yield power(end, first - fixed) + fixed
    else:
        yield joined([power(end, first), times(scale, [Sum(power(end - 1 - s, later), (s, 0, end - 1))])])
