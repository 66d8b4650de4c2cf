"""The slips that people make in algebra, planted in a statement one at a time.

A slip is well typed, but need not be false: dropping the transpose of a symmetric matrix changes nothing.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import chain, zip_longest
from typing import Any

from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.layouts import Kron
from rpsym.terms.notation import Notation
from rpsym.terms.probability import Independent

MAX_SLIPS = 40
MAX_SHOWN_SIZE = 5000
MAX_SHOWN_DEPTH = 40
_REVERSED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_MISTAKEN = {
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
# The fields that hold formulas. Shapes, laws, bound variables and the bodies of names and of notation are left alone.
_FORMULAS = (
    "lhs",
    "rhs",
    "terms",
    "arg",
    "left",
    "right",
    "numerator",
    "denominator",
    "base",
    "exponent",
    "body",
    "statement",
    "low",
    "high",
    "args",
)

Path = tuple[tuple[str, int | None], ...]


@dataclass(frozen=True)
class Slip:
    description: str
    relation: n.Relation


@dataclass(frozen=True)
class _Edit:
    """`new` takes the place of `old`, which lies at `path`. None drops a summand."""

    kind: str
    path: Path
    old: n.Term
    new: n.Term | None


def slips(relation: n.Relation) -> list[Slip]:
    """At most `MAX_SLIPS` distinct edits, the same on every run, spread over the kinds of slip and over the formula."""
    by_kind: dict[str, list[_Edit]] = defaultdict(list)
    for edit in _edits(relation, ()):
        by_kind[edit.kind].append(edit)
    found: dict[n.Relation, str] = {}
    if isinstance(relation, n.Compare) and relation.op in _REVERSED:
        found[replace(relation, op=_REVERSED[relation.op])] = f"reversed inequality: {_REVERSED[relation.op]}"
    if isinstance(relation, n.Compare) and relation.op == "loewner":
        found[replace(relation, lhs=relation.rhs, rhs=relation.lhs)] = "reversed inequality: the sides are swapped"
    for edit in filter(None, chain.from_iterable(zip_longest(*map(_spread, by_kind.values())))):
        if len(found) >= MAX_SLIPS:
            break
        try:
            changed = _applied(relation, edit.path, edit.new)
        except InputError:
            continue
        if changed != relation:
            found.setdefault(changed, _described(edit))
    return [Slip(description, changed) for changed, description in found.items()]


def _spread(edits: list[_Edit]) -> list[_Edit]:
    """In an order of which every beginning is spread evenly: by the reversed binary digits of the position."""
    return [edits[k] for k in sorted(range(len(edits)), key=lambda k: f"{k:b}"[::-1])[:MAX_SLIPS]]


def _described(edit: _Edit) -> str:
    def short(term: n.Term) -> str:
        shown = str(term) if term.size <= MAX_SHOWN_SIZE and term.depth <= MAX_SHOWN_DEPTH else "a long formula"
        return shown if len(shown) <= 50 else f"{shown[:47]}..."

    side = {"lhs": " on the left", "rhs": " on the right"}.get(edit.path[0][0], "")
    return f"{edit.kind}{side}: {short(edit.old)}" + ("" if edit.new is None else f" becomes {short(edit.new)}")


def _edits(node: n.Node, path: Path) -> Iterator[_Edit]:
    for name in (
        () if isinstance(node, n.Defined | Independent) else ("args",) if isinstance(node, Notation) else _FORMULAS
    ):
        value = getattr(node, name, None)
        for place, part in enumerate(value) if isinstance(value, tuple) else [(None, value)]:
            if isinstance(part, n.Term):
                here = (*path, (name, place))
                for kind, new in _changes(part, node, name):
                    if new is None or new.shape == part.shape:
                        yield _Edit(kind, here, part, new)
                yield from _edits(part, here)
            elif isinstance(part, n.Relation):
                yield from _edits(part, (*path, (name, place)))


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
        case n.Apply(function, arg) if function in _MISTAKEN:
            yield "wrong function", n.Apply(_MISTAKEN[function], arg)
        case Notation(kind, args) if kind in _MISTAKEN:
            yield "wrong function", Notation(_MISTAKEN[kind], args)
        case Notation("KL", args):
            yield "swapped laws", Notation("KL", (*args[2:], *args[:2]))
        case Kron(left, right):
            yield "swapped product", Kron(right, left)


def _applied(node: Any, path: Path, new: n.Term | None) -> Any:
    if not path:
        return new
    (name, place), rest = path[0], path[1:]
    old = getattr(node, name)
    if place is None:
        node = replace(node, **{name: _applied(old, rest, new)})
        if isinstance(node, n.Minimum) and node.variable not in node.body.free:
            raise InputError("the objective has lost its variable.")
        return node
    changed = _applied(old[place], rest, new)
    terms = (*old[:place], *([] if changed is None else [changed]), *old[place + 1 :])
    if name == "args":
        return replace(node, args=terms)
    return n.Add(terms) if len(terms) > 1 else terms[0]
