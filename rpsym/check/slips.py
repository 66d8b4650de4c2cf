"""The slips that people make in algebra, planted in a statement one at a time.

A slip is well typed, but need not be false: dropping the transpose of a symmetric matrix changes nothing.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain, zip_longest

from rpsym.check.places import Place, places, short
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.layouts import Kron
from rpsym.terms.notation import Notation

MAX_SLIPS = 40
REVERSED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
MISTAKEN = {
    "eigmax": "eigmin",
    "eigmin": "eigmax",
    "spectral": "norm",
    "nuclear": "norm",
    "l1": "sup",
    "sup": "l1",
    "maximum": "minimum",
    "minimum": "maximum",
}
_ONE, _TWO = n.Number(Fraction(1)), n.Number(Fraction(2))


@dataclass(frozen=True)
class Slip:
    description: str
    relation: n.Relation


@dataclass(frozen=True)
class _Edit:
    """`new` takes the place. None drops a summand."""

    kind: str
    place: Place
    new: n.Term | None


def slips(relation: n.Relation) -> list[Slip]:
    """At most `MAX_SLIPS` distinct edits, the same on every run, spread over the kinds of slip and over the formula."""
    by_kind: dict[str, list[_Edit]] = defaultdict(list)
    for edit in _edits(relation):
        by_kind[edit.kind].append(edit)
    found: dict[n.Relation, str] = {}
    if isinstance(relation, n.Compare) and relation.op in REVERSED:
        found[replace(relation, op=REVERSED[relation.op])] = f"reversed inequality: {REVERSED[relation.op]}"
    if isinstance(relation, n.Compare) and relation.op == "loewner":
        found[replace(relation, lhs=relation.rhs, rhs=relation.lhs)] = "reversed inequality: the sides are swapped"
    for edit in filter(None, chain.from_iterable(zip_longest(*map(_spread, by_kind.values())))):
        if len(found) >= MAX_SLIPS:
            break
        try:
            changed = edit.place.put(edit.new)
        except InputError:
            continue
        if changed != relation:
            found.setdefault(changed, _described(edit))
    return [Slip(description, changed) for changed, description in found.items()]


def _spread(edits: list[_Edit]) -> list[_Edit]:
    """In an order of which every beginning is spread evenly: by the reversed binary digits of the position."""
    return [edits[k] for k in sorted(range(len(edits)), key=lambda k: f"{k:b}"[::-1])[:MAX_SLIPS]]


def _described(edit: _Edit) -> str:
    side = f" on the {edit.place.side}" if edit.place.side else ""
    return f"{edit.kind}{side}: {short(edit.place.term)}" + ("" if edit.new is None else f" becomes {short(edit.new)}")


def _edits(relation: n.Relation) -> Iterator[_Edit]:
    for place in places(relation):
        for kind, new in _changes(place.term, place.parent, place.role):
            if new is None or new.shape == place.term.shape:
                yield _Edit(kind, place, new)


def _changes(term: n.Term, parent: n.Node, role: str) -> Iterator[tuple[str, n.Term | None]]:
    nothing = isinstance(term, n.Zeros) or (isinstance(term, n.Number) and not term.value)
    if isinstance(term, n.Neg):
        yield "wrong sign", term.arg
    elif isinstance(parent, n.Add | n.Relation) and role != "lhs" and not nothing:
        yield "wrong sign", n.Neg(term)
    if isinstance(parent, n.Add):
        yield "dropped term", None
    if role == "rhs" and not nothing:
        yield "extra factor", n.Mul(_TWO, term)
    match term:
        case n.Number(value):
            yield "changed exponent" if role == "exponent" else "changed number", n.Number(value + 1)
        case n.Symbol() if "dimension" in term.flags or (role in ("low", "high", "args") and term.is_whole):
            yield "off by one", n.Add((term, _ONE))
        case n.Symbol() if term.is_square and not term.is_scalar and "symmetric" not in term.flags:
            if not isinstance(parent, n.Transpose):
                yield "added transpose", n.Transpose(term)
        case n.Transpose(arg) if not arg.is_scalar:
            yield "dropped transpose", arg
        case n.Mul(left, right) | n.MatMul(left, right):
            yield from (("dropped factor", kept) for kept in (right, left))
            if isinstance(term, n.MatMul) and left.is_square and right.is_square and not left.is_scalar:
                yield "swapped product", n.MatMul(right, left)
        case n.Div(numerator, _):
            yield "dropped factor", numerator
        case n.Pow(base, _):
            yield "dropped exponent", base
        case n.Apply("inv" | "pinv" | "sqrt" | "abs" | "log" | "exp" | "sqrtm" | "logm" | "expm" as function, arg):
            yield f"dropped {function}", arg
        case n.Apply(function, arg) if function in MISTAKEN:
            yield "wrong function", n.Apply(MISTAKEN[function], arg)
        case Notation(kind, args) if kind in MISTAKEN:
            yield "wrong function", Notation(MISTAKEN[kind], args)
        case Notation("KL", args):
            yield "swapped laws", Notation("KL", (*args[2:], *args[:2]))
        case Kron(left, right):
            yield "swapped product", Kron(right, left)
