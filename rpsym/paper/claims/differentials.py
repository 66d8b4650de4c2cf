"""Differentials. That of a name is a symbol of its own, and that of a formula is linear in those symbols."""

from __future__ import annotations

from dataclasses import replace

from rpsym.paper.claims import definitions
from rpsym.paper.claims.context import Context, Inexact
from rpsym.paper.claims.shapes import is_dimension
from rpsym.paper.claims.state import State
from rpsym.paper.facts.conventions import STILL
from rpsym.paper.facts.statement import SUPPOSED
from rpsym.paper.syntax.pieces import outside, spell
from rpsym.paper.syntax.tree import Name, Tree, inside, names_in
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import SLOT, is_plain
from rpsym.terms.traversal import spare_index, unfolded

# Beside these words a differential may have a term of the second order.
_STOCHASTIC = {"ito", "itô", "brownian", "wiener", "sde", "sdes", "semimartingale"}
_MOVING = {"not", "depend", "depends", "depending", "vary", "varies", "varying"}
_STEADY = {"constant", "constants", "fixed"}
_LINEAR = frozenset(("symmetric", "diagonal"))


def differential(reading: State, tree: Tree, context: Context) -> Term:
    try:
        return _known(reading, tree.parts[0], context)
    except Inexact as error:
        if reading.exact or context.differentiating:
            raise
        value = reading.term(tree.parts[0], context)
        return reading.opaque(rf"\mathrm{{d}}({SLOT})", [value], value.shape, error.message)


def _known(reading: State, body: Tree, context: Context) -> Term:
    if body.kind == "transpose" and body.text == r"\top":
        return n.Transpose(_known(reading, body.parts[0], context))
    if reading.scope.facts.says(_STOCHASTIC) or any(each.typed in context.bound for each in names_in(body)):
        raise Inexact(outside("this differential"))
    shown = _shown(reading, context)
    free = (each for each in (*shown, *names_in(body)) if not definitions.find(reading, each, "", context, stated=True))
    inner = replace(context.binding({}, frozenset(each.text for each in free)), differentiating=True)
    term = reading.shapes.settled(reading.term(body, inner))
    symbols = [x for x in term.free if isinstance(x, n.Symbol) and not is_dimension(x)]
    if not is_plain(term) or term.randoms or any(each.indices for each in names_in(body)):
        raise Inexact(outside("the differential of an unknown function or of a process"))
    if _may_be_tied(reading, symbols):
        reading.doubts["the differentials may be volumes, or tied by a constraint."] = None
        reading.is_loose |= reading.is_at_link
    if isinstance(alone := unfolded(term), n.Symbol):
        return _step(reading, alone)
    letters = {each.typed for each in shown}
    moving = [x for x in symbols if x.name in letters or not _is_still(reading, x, letters, context)]
    if not moving:
        return n.as_term(0, term.shape)
    at: tuple[n.Index, ...] = ()
    for size in () if term.is_scalar else term.shape[: 1 + (term.shape[1] != 1)]:
        at += (spare_index(size, term, *at),) if size != 1 else ()
    if term.shape[0] == 1 and at:
        return n.Transpose(_linear(reading, n.Transpose(term), at, moving))
    return _linear(reading, term, at, moving)


def _may_be_tied(reading: State, symbols: list[n.Symbol]) -> bool:
    link, letters = reading.scope.link, [each for x in symbols for each in reading.symbols.letters.get(x.name, ())]
    equated = any(each.role in SUPPOSED and each.sign.text == "=" for each in reading.scope.about(letters))
    return equated or "0" in (spell(link.left), spell(link.right)) or all(x.is_scalar for x in symbols)


def _linear(reading: State, term: Term, at: tuple[n.Index, ...], moving: list[n.Symbol]) -> Term:
    entry = term[at] if at else term
    try:
        total = reading.shapes.add([reading.shapes.inner(n.Grad(entry, x, x), _step(reading, x)) for x in moving])
    except InputError as error:
        raise Inexact(error.message) from None
    return n.Entries(total, at) if at else total


def _shown(reading: State, context: Context) -> list[Name]:
    """The names whose own differentials stand in the formula."""
    found = []
    for statement in context.setting.statements:
        for side in filter(None, (statement.left, statement.right)):
            try:
                parts = [
                    each.parts[0]
                    for each in inside(reading.evidence.tree(statement, side))
                    if each.kind == "differential"
                ]
            except InputError:
                continue
            found += [each.parts[0] if each.kind == "transpose" else each for each in parts]
    return [each for each in found if isinstance(each, Name)]


def _is_still(reading: State, x: n.Symbol, shown: set[str], context: Context) -> bool:
    """Whether a symbol without a differential is a constant. If the paper does not say, its term may be missing."""
    about = reading.scope.about(reading.symbols.letters.get(x.name, ()))
    sentences = [each.setting.sentence for each in about if each.role in ("mention", "declaration")]
    if shown and any(each and _STEADY & set(each.words) and _MOVING.isdisjoint(each.words) for each in sentences):
        return True
    return not reading.scope.meaning(STILL, context.setting)


def _step(reading: State, x: n.Symbol) -> n.Symbol:
    if x.flags & {"orthonormal", "projector", "integer"}:
        raise Inexact(f"{x} cannot move freely, so its differential is not known.")
    name, symbols = rf"\mathrm{{d}}{x.name}", reading.symbols
    symbols.how[name], symbols.letters[name] = (
        symbols.how.get(x.name, "declared"),
        symbols.letters.get(x.name, frozenset()),
    )
    return n.Symbol(name, x.shape, x.flags & _LINEAR, None, name, x.identity + 1)
