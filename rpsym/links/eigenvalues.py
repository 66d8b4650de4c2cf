"""A sum over the eigenvalues of a matrix is a trace, and a product over them is a determinant."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from rpsym.links import linear
from rpsym.links.index_sets import Order
from rpsym.links.means import text_of
from rpsym.links.premises import Fact
from rpsym.paper.claims.reading import Reading
from rpsym.paper.facts import naming
from rpsym.paper.facts.statement import Statement
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import RANGE, SLOT, UNLIMITED, Call, Over
from rpsym.terms.traversal import constant, walk

_OF = r"(?:the )?(?:ordered |real )?eigenvalues of (?:the )?(?:(?:\w+ )?matrix )?\|([^|]+)\|"
_PHRASE = rf"@ (?:be|are|denotes?) {_OF}(?= *$| [,;]| in \w+ order| (?:and|so|then) [a-z])"
_PARTLY = re.compile(r"\b(truncat|rank|top|leading|largest)")


def laws(total: Over, link: n.Relation, reading: Reading, order: Order) -> Iterator[Fact]:
    members = {x for x in walk(total.body) if isinstance(x, Call) and x.args[:1] == total.variables and x.is_scalar}
    if len(members) != 1 or (found := _matrix(member := members.pop(), link, reading)) is None:
        return
    matrix, sources = found
    if total.label == RANGE:
        low, high, size = *total.limits, matrix.shape[0]
        # A size with a name of its own has to be the end of the sum.
        if constant(low) != 1 or not (size == high or (re.fullmatch(r"m_\{\d+\}", str(size)) and order.is_last(high))):
            return
    elif total.label.replace(r"\prod", r"\sum") != UNLIMITED:
        return

    def whole(core: Over) -> Term | None:
        is_log = isinstance(core.body, n.Apply) and core.body.function == "log" and core.kind == "sum"
        try:
            value = _at(core.body.children[0] if is_log else core.body, member, matrix)
        except InputError:
            return None
        value = n.Apply("det" if is_log or core.kind == "product" else "tr", value)
        return n.Apply("log", value) if is_log else value

    value = whole(total)
    if value is not None or (total.kind == "sum" and (value := linear.evaluated(total, whole)) is not None):
        yield Fact(n.Compare("=", total, value), sources, True)


def _matrix(member: Call, link: n.Relation, reading: Reading) -> tuple[Term, tuple[Statement, ...]] | None:
    letter = min(reading.symbols.letters.get(member.name, ()), default="")
    if member.name != f"{letter}_{{{SLOT}}}" or not (found := naming.said(reading.scope, letter, _PHRASE)):
        return None
    if any(map(_PARTLY.search, naming.texts_on(reading.scope, frozenset([letter])))):
        return None
    named = (x for x in walk(link) if isinstance(x, n.Symbol | Call) and x.is_square and not x.is_scalar)
    return next(((x, found[:1]) for x in named if text_of(x) == text_of(found[1])), None)


def _at(term: n.Node, member: Call, matrix: Term) -> Term:
    """A rational function of the member, at the matrix."""

    def at(part: Term) -> Term:
        return _at(part, member, matrix)

    match term:
        case Term() if member.args[0] not in term.free and term.is_scalar:
            return n.Mul(term, n.Eye(matrix.shape[0]))
        case _ if term == member:
            return matrix
        case n.Add(terms):
            return n.Add(tuple(map(at, terms)))
        case n.Neg(arg):
            return n.Neg(at(arg))
        case n.Mul(left, right):
            return n.MatMul(at(left), at(right))
        case n.Div(top, bottom):
            return n.MatMul(at(top), n.Apply("inv", at(bottom)))
        case n.Pow(base, exponent) if n.is_integer(exponent) and member.args[0] not in exponent.free:
            return replace(term, base=at(base))
    raise InputError("this is no rational function of the eigenvalue.")
