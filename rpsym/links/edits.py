"""The small edits that undo the slips which people make: a sign, a number, a factor, a power or a letter."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Literal

from rpsym.check import places as typed
from rpsym.links.means import atoms
from rpsym.links.ranges import plus
from rpsym.terms import nodes as n
from rpsym.terms.analysis import hadamard
from rpsym.terms.errors import InputError
from rpsym.terms.layouts import Kron
from rpsym.terms.nodes import Term
from rpsym.terms.notation import Notation
from rpsym.terms.opaque import BINOMIAL, FACTORIAL, GAMMA, Call, Over
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import constant, walk

Kind = Literal["sign", "number", "power", "factor", "letter", "variable", "transpose"]
Put = Callable[[Term], n.Compare]
_OFTEN_SYMMETRIC = re.compile(r"([kKd]|\\kappa|\\rho|\\mathrm\{dist\})(_.*)?\(., .\)")
_TWO = n.as_term(2)


@dataclass(frozen=True)
class Place:
    """A part of a link, the field of its parent in which it stands, and how to put another term there."""

    term: Term
    parent: n.Node
    role: str
    put: Put
    # The kinds of the operators that it stands under.
    under: frozenset[str] = frozenset()
    # The nearest part around it that is more than the part itself with a minus.
    around: n.Node | None = None

    @property
    def is_summand(self) -> bool:
        """Whether it is the whole of a summand, a side or an argument, and so has a coefficient of its own."""
        whole = isinstance(self.parent, n.Add | n.Compare | n.Apply | Notation | Call | Over) or self.role in (
            "base",
            "denominator",
        )
        return (
            whole
            and not isinstance(self.term, n.Zeros)
            and constant(self.term) != 0
            and self.role not in ("limits", "index")
        )


@dataclass(frozen=True)
class Edit:
    kind: Kind
    place: Place
    new: Term
    factor: Term | None = None  # if the new term is the old one times this


def places(link: n.Compare) -> Iterator[Place]:
    """The right side first. All within an index has the role of one."""
    for place in typed.places(link, _fields):
        outward = list(place.outward())
        is_index = any(isinstance(x.parent, Call) and (x.position or 0) < x.parent.indices_count for x in outward)
        under = frozenset(x.parent.kind for x in outward if isinstance(x.parent, Over))
        around = next((x.parent for x in outward if not isinstance(x.parent, n.Neg)), None)
        yield Place(place.term, place.parent, "index" if is_index else place.role, place.put, under, around)


def _fields(node: n.Node) -> tuple[str, ...]:
    if isinstance(node, n.Compare):
        return "rhs", "lhs"
    if isinstance(node, n.Grad):
        return ("at",) if isinstance(node.body, Call) else ("body", "at")
    return ("body", "limits") if isinstance(node, Over) else typed.typed_fields(node)


def edits(link: n.Compare, seen: n.Compare) -> Iterator[Edit]:
    """Signs and numbers come first, since no fact could explain those. `seen` is the link with its facts put in."""
    everywhere = list(places(link))
    letters = list(
        dict.fromkeys(
            [*atoms(link), *(p.term for p in everywhere if isinstance(p.term, n.Symbol | Call)), *atoms(seen)]
        )
    )
    for make in (_signs, _numbers, _factors, _powers, _letters):
        for place in everywhere:
            try:
                yield from (
                    Edit(kind, place, new) for kind, new in make(place, letters) if new.shape == place.term.shape
                )
            except InputError:
                continue
        for place in (place for place in everywhere if place.is_summand and make is _factors):
            yield from (rescaled(place, factor) for factor in (_TWO, n.Number(Fraction(1, 2))))


Changes = Iterator[tuple[Kind, Term]]


def _signs(place: Place, letters: Sequence[Term]) -> Changes:
    if isinstance(place.term, n.Neg):
        yield "letter" if _in_index(place) else "sign", place.term.arg
    elif place.is_summand or place.role == "exponent":
        yield "letter" if _in_index(place) else "sign", n.Neg(place.term)


def _in_index(place: Place) -> bool:
    return place.role == "index"


def _numbers(place: Place, letters: Sequence[Term]) -> Changes:
    if isinstance(place.term, n.Number) and (place.term.value or place.role in ("index", "limits")):
        value = place.term.value
        kind: Kind = (
            "power" if place.role == "exponent" else "letter" if place.role in ("index", "limits") else "number"
        )
        # An offset that would vanish is left to the edit of the whole index.
        least = kind == "number" or (kind == "letter" and isinstance(place.around, n.Add))
        for other in dict.fromkeys((value + 1, value - 1, value * 2, value / 2, Fraction(1), Fraction(2))):
            if other != value and other >= least and (other.denominator == 1 or kind == "power"):
                yield kind, n.Number(other)


def rescaled(place: Place, factor: Term) -> Edit:
    return Edit("factor" if constant(factor) is None else "number", place, n.Mul(factor, place.term), factor)


def _powers(place: Place, letters: Sequence[Term]) -> Changes:
    match term := place.term:
        case n.Pow(base, _):
            yield "power", base
        case n.Apply("sqrt" | "sqrtm" | "inv" as function, arg):
            yield "power", arg
            if function == "sqrt":
                yield "power", n.Pow(arg, _TWO)
        case n.Div(top, bottom) if top.is_scalar:
            yield "power", n.Div(bottom, top)
    closed = isinstance(term, n.Symbol | Call | Over | n.Apply | n.Add | n.Div | n.MatMul | n.Grad)
    if closed and term.is_scalar and place.role not in ("index", "limits", "base", "exponent"):
        yield "power", n.Pow(term, _TWO)
        yield "power", n.Apply("sqrt", term)
    elif isinstance(term, n.Symbol | Call | n.Add | n.MatMul) and term.is_square and not term.is_scalar:
        yield "power", n.Pow(term, _TWO)
        yield "power", n.Apply("inv", term)


def _factors(place: Place, letters: Sequence[Term]) -> Changes:
    match place.term:
        case n.Mul(left, right) if left != right:  # Equal factors are those of a variance, which no one typed.
            for dropped, kept in ((left, right), (right, left)):
                yield "number" if constant(dropped) is not None else "factor", kept
        case n.Div(top, bottom):
            yield "number" if constant(bottom) is not None else "factor", top
        case n.MatMul(left, right):
            yield from (("factor", each) for each in (left, right))
        case Notation("hadamard", parts):
            yield from (("factor", each) for each in parts)
            yield from (
                ("factor", hadamard(parts[0], hadamard(x, parts[1])))
                for x in letters[:12]
                if x.shape == place.term.shape
            )
        case n.Transpose(arg) if not arg.is_scalar:
            yield "transpose", arg
        case n.Symbol() | Call() | n.Pow() if place.term.is_square and not place.term.is_scalar:
            yield "transpose", n.Transpose(place.term)
    if isinstance(place.term, n.Symbol | Call | n.MatMul) and place.term.shape[0] != 1:
        square = [x for x in letters if x.shape == (place.term.shape[0],) * 2]
        yield from (("factor", n.MatMul(x, place.term)) for x in square[:4])


def _letters(place: Place, letters: Sequence[Term]) -> Changes:
    term = place.term
    if place.role in ("index", "limits", "exponent") and term.is_scalar and not isinstance(term, n.Number):
        kind: Kind = "power" if place.role == "exponent" else "letter"
        yield from ((kind, plus(term, step)) for step in (1, -1))
    elif isinstance(term, n.Symbol) and "integer" in term.flags:
        yield from (("factor", n.Add((term, step))) for step in (n.as_term(1), n.as_term(-1)))
    if (
        isinstance(term, Call)
        and len(term.args) - term.indices_count == 2
        and term.args[-1].shape == term.args[-2].shape
        and not _OFTEN_SYMMETRIC.match(term.name)
    ):
        yield "letter", replace(term, args=(*term.args[:-2], term.args[-1], term.args[-2]))
    if isinstance(term, Kron):
        yield "letter", Kron(term.right, term.left)
    if isinstance(place.parent, Call) and place.parent.name in (GAMMA, FACTORIAL, BINOMIAL):
        yield from (("number", plus(term, step)) for step in (1, -1))
    if isinstance(term, n.Symbol) and term.is_scalar and place.role in ("left", "right", "base"):
        yield "factor", 1 - term
    if isinstance(term, n.Symbol) and term.is_scalar and place.role == "denominator" and "integer" not in term.flags:
        yield "factor", 1 + term
    if isinstance(term, n.Add) and len(term.terms) == 2 and constant(term.terms[0]) == 1:
        yield from (("factor", each.arg) for each in term.terms if isinstance(each, n.Neg))
    if isinstance(term, n.Symbol | Call) and term.node_count < 40 and place.role not in ("lhs", "rhs"):
        others = [x for x in letters if x != term and x.shape == term.shape and term not in walk(x)]
        yield from (("letter", other) for other in others[:12])
    if isinstance(term, Over) and (own := _varied(term)) is not None:
        others = [x for x in letters if isinstance(x, n.Symbol) and x != own and x.shape == own.shape]
        yield from (("variable", substitute(term, {own: other})) for other in others[:4])


def _varied(mean: Over) -> n.Symbol | None:
    """The name whose variance it is. That was typed once, and is written out four times."""
    match mean:
        case Over(
            "mean",
            body=n.Mul(n.Add((own, n.Neg(Over(body=inner)))), other)
            | n.MatMul(n.Add((own, n.Neg(Over(body=inner)))), n.Transpose(other)),
        ) if isinstance(own, n.Symbol) and own == inner and other == mean.body.children[0]:
            return own
    return None
