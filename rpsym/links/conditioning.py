"""Conditional means in one form: a value that is given is put in, and what is given is taken out.

The tower rule gives any other mean that form too, since E[Y] = E[E[Y | X]].
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from rpsym.links import linear
from rpsym.links.means import DRAWN, Conditions, atoms, conditions_of, is_mean, text_of
from rpsym.terms import nodes as n
from rpsym.terms.declare import symbol
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import TOTAL, Call, Over, is_chance
from rpsym.terms.traversal import map_children, walk

IsGiven = Callable[[Term, Over], bool]


def simplified(mean: Over, named: Sequence[Term], is_given: IsGiven, is_pinned: IsGiven) -> Term:
    """`named` are the terms that a value after the bar may name."""
    known = [x for x in atoms(mean.body, into_means=False) if is_pinned(x, mean)]
    for variable, value in conditions_of(mean).values.items():
        found = [n.as_term(int(value))] if value.isdecimal() else [x for x in named if text_of(x) == value]
        known = [_at(x, mean, variable, found[0]) for x in known] if found else []
        mean = replace(mean, body=_at(mean.body, mean, variable, found[0])) if found else mean
    return taken_out(mean, lambda atom, own: atom in known or is_given(atom, own))


def _at(part: Any, mean: Over, variable: str, value: Term) -> Any:
    """Within another mean or a probability, the variable still varies."""
    if isinstance(part, n.Symbol | Call) and text_of(part) == variable:
        return value
    if isinstance(part, Over) and is_mean(part):
        own, outer = conditions_of(part), conditions_of(mean)
        pinned = frozenset(f"{x}={outer.values[x]}" if x == variable else x for x in own.items)
        if (own.law, pinned) != (outer.law, outer.items):
            return part
        return replace(mean, body=_at(part.body, mean, variable, value))
    if isinstance(part, n.Symbol | n.Grad) or is_chance(part) or not set(part.bound).isdisjoint(value.free):
        return part
    return part if _names(part.bound, variable) else map_children(part, lambda x: _at(x, mean, variable, value))


def _names(bound: Sequence[n.Node], variable: str) -> bool:
    return any(text_of(x) in variable for x in bound)


def towers(mean: Over, others: Sequence[Over], is_given: IsGiven) -> Iterator[tuple[Over, Term]]:
    """The mean, taken first under each of the others that is given more."""
    own = conditions_of(mean)
    for other in others:
        theirs, inner = conditions_of(other), replace(other, body=mean.body)
        if _refines(theirs, own):
            yield other, replace(mean, body=taken_out(inner, is_given))
        # The mean over X of a function of X alone is its whole mean.
        is_over = not own.items and theirs.is_of_the_usual_law and own.law == f"{theirs.law}_{','.join(theirs.items)}"
        if is_over and all(_is_known(x, inner, is_given) for x in atoms(mean.body, into_means=False)):
            yield other, Over("mean", TOTAL, (), (), mean.body)


def _refines(finer: Conditions, coarser: Conditions) -> bool:
    return finer.law == coarser.law and finer.items > coarser.items and finer.events == coarser.events


def _is_known(atom: Term, mean: Over, is_given: IsGiven) -> bool:
    if isinstance(atom, Over) and is_mean(atom):
        own, outer = conditions_of(atom), conditions_of(mean)
        return own.law == outer.law and own.variables <= outer.variables
    return is_given(atom, mean)


def taken_out(mean: Over, is_given: IsGiven) -> Term:
    draw = symbol(r"\omega", n.SCALAR)
    summed = {x for part in walk(mean.body) for x in part.bound}
    shadowed = any(_names(list(summed), item) for item in conditions_of(mean).items if "_" in item)

    def drawn(part: Any) -> Any:
        if isinstance(part, Over) and part.kind == "sum":
            return replace(part, body=drawn(part.body))
        if isinstance(part, n.Symbol | Call | Over | n.Grad):
            is_whole = isinstance(part, n.Symbol) and ("integer" in part.flags or part in summed)
            is_known = is_whole or (not shadowed and _is_known(part, mean, is_given))
            return part if is_known else Call(DRAWN, (part, draw), part.shape)
        return part if isinstance(part, n.Eye | n.Zeros | n.Ones) else map_children(part, drawn)

    def plain(part: Any) -> Any:
        if isinstance(part, Call) and part.name == DRAWN and part.args[-1] == draw:
            return part.args[0]
        if isinstance(part, Over) and part.variables == (draw,):
            body = plain(part.body)
            if isinstance(body, n.Transpose):
                return n.Transpose(replace(part, variables=(), body=body.arg))
            return replace(part, variables=(), body=body)
        return part if isinstance(part, n.Symbol) else map_children(part, plain)

    found: Term = plain(linear.spread(replace(mean, variables=(draw,), body=drawn(mean.body))))
    return found
