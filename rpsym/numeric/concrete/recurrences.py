"""Hypotheses that hold at every step, and those that can serve to define a member or a random variable."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from rpsym.numeric.concrete.design import NotConcrete
from rpsym.terms import nodes as n
from rpsym.terms.functions import OUTCOME, Function, Value
from rpsym.terms.nodes import Compare, Declared, Relation, Symbol, Term
from rpsym.terms.probability import Conditional
from rpsym.terms.ranges import ForAll, Range
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import constant, unfolded, walk

Line = dict[Declared | None, Fraction]  # the coefficient of each symbol, and under None the constant
_CHECKABLE_FLAGS = {"positive", "nonnegative", "symmetric", "psd"}
_TURNED = {"=": "=", "<=": ">=", ">=": "<="}


def line(term: Term, known: Mapping[Declared, int]) -> Line:
    """An integer term that is affine in what is not known."""
    if (value := constant(term)) is not None:
        return {None: value}
    match unfolded(term):
        case (Symbol() as x) | n.Ordinal(x):
            return {None: Fraction(known[x])} if x in known else {None: Fraction(0), x: Fraction(1)}
        case n.Neg(arg):
            return {x: -c for x, c in line(arg, known).items()}
        case n.Add(terms):
            lines = [line(part, known) for part in terms]
            totals = {x: Fraction(sum(each.get(x, 0) for each in lines)) for each in lines for x in each}
            return {x: c for x, c in totals.items() if c or x is None}
        case n.Mul(left, right):
            a, b = sorted((line(left, known), line(right, known)), key=len)
            if len(a) == 1:
                return {x: a[None] * c for x, c in b.items() if a[None] or x is None}
        case n.Pow(base, exponent) if len(a := line(base, known)) == 1 and (k := constant(exponent)) is not None:
            return {None: a[None] ** int(k)}
    raise NotConcrete(f"it cannot be told which member {term} picks")


def places(node: n.Node) -> Iterator[tuple[Value, Term]]:
    """Each member, with its position. Within a range, that is its position at either limit."""
    if isinstance(node, Range):
        for value, place in places(node.body):
            # This raises unless the position is affine in the counter, and so is extreme at the limits.
            line(place, {x: 1 for x in place.free if x != node.variable})
            yield from ((value, substitute(place, {node.variable: limit})) for limit in node.limits)
            if node.high is None and node.variable in place.free:
                yield value, place
    elif isinstance(node, Value) and node.is_member:
        yield node, node.point
    elif any(isinstance(x, Function) for x in node.free):
        for child in node.children:
            yield from places(child)


@dataclass(frozen=True)
class Definition:
    """`value` compares with `other` by `op`, or with a `mean` that of the value equals it."""

    hypothesis: Relation
    value: Value
    op: str
    other: Term
    mean: n.Expect | Conditional | None
    step: Symbol | None  # the variable of a recurrence


def definition(hypothesis: Relation) -> Definition | None:
    steps, fact = (hypothesis.variables, hypothesis.statement) if isinstance(hypothesis, ForAll) else ((), hypothesis)
    if not (isinstance(fact, Compare) and fact.op in _TURNED) or fact.indices or steps[1:]:
        return None
    for side, op, other in ((fact.lhs, fact.op, fact.rhs), (fact.rhs, _TURNED[fact.op], fact.lhs)):
        side = unfolded(side)
        mean = side if isinstance(side, n.Expect | Conditional) and op == "=" else None
        value = side if mean is None else unfolded(mean.body)
        if not isinstance(value, Value) or value.function.kind == "function" or value in walk(other):
            continue
        plain = value.function.flags <= _CHECKABLE_FLAGS and set(other.randoms) <= set(value.randoms)
        stepped = not steps or (is_natural(steps[0]) and value.is_member and steps[0] in value.free)
        if plain and stepped and (mean is None or mean.bound == (OUTCOME,)) and (steps or op == "="):
            return Definition(hypothesis, value, op, other, mean, steps[0] if steps else None)
    return None


def is_natural(x: Symbol) -> bool:
    return {"integer", "nonnegative"} <= x.flags and "positive" not in x.flags


def offsets(statement: n.Node, step: Symbol, known: Mapping[Declared, int]) -> list[tuple[Function, int]]:
    """Each member that moves with the step, which has to be at the step plus a number."""
    found = []
    for value, place in places(statement):
        if step in place.free:
            own = line(place, {x: k for x, k in known.items() if x != step})
            if own.keys() != {None, step} or own[step] != 1:
                raise NotConcrete(f"the member {value} is not a fixed number of steps away")
            found.append((value.function, int(own[None])))
    return found


def recurrences(candidates: Sequence[Definition], known: Mapping[Declared, int]) -> dict[Function, Definition]:
    """At most one for each sequence, so that every member is defined from earlier ones or from others of its step."""
    chosen: dict[Function, Definition] = {}
    needs: dict[Function, set[Function]] = {}

    def reaches(f: Function, goal: Function) -> bool:
        return f == goal or any(reaches(g, goal) for g in needs.get(f, ()))

    for each in sorted(candidates, key=lambda each: (each.op != "=", each.mean is not None)):
        f = each.value.function
        if each.step is None or f in chosen:
            continue
        given = each.mean.given if isinstance(each.mean, Conditional) else ()
        ((_, own),) = offsets(each.value, each.step, known)
        used = [pair for term in (each.other, *given) for pair in offsets(term, each.step, known)]
        beside = {g for g, k in used if k == own}
        recurs = each.op == "=" or any(g == f for g, _ in used) or each.step in each.other.free
        if recurs and all(k <= own for _, k in used) and not any(reaches(g, f) for g in beside):
            chosen[f], needs[f] = each, beside
    return chosen
