"""Cases, indicators, floors, signs and the like. Each stays opaque, and what its notation says of it is noted."""

from __future__ import annotations

from dataclasses import replace
from functools import reduce

from rpsym.cache.questions import question
from rpsym.paper.claims.context import Context
from rpsym.paper.claims.state import State
from rpsym.paper.facts.scope import Scope
from rpsym.paper.infer.kinds import ORDERS, SCALAR, key_of
from rpsym.paper.syntax.cases import INDICATOR, OTHERWISE, UNREAD
from rpsym.paper.syntax.pieces import outside
from rpsym.paper.syntax.standard import plain
from rpsym.paper.syntax.tree import Name, Tree
from rpsym.paper.tex.vocabulary import IDENTITIES
from rpsym.terms import nodes as n
from rpsym.terms.analysis import maximum
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import INDICATORS, Call

NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "!=": "="}
_INDICATORS = (r"\mathbb{1}", r"\mathbf{1}", r"\boldsymbol{1}", *IDENTITIES[1:])
Conditions = tuple[n.Relation, ...] | None


def cases(reading: State, tree: Tree, context: Context) -> Term:
    leaf, *rows = tree.parts
    shapes = reading.shapes
    if tree.text == INDICATOR:
        reading.labels.chosen[key_of(leaf)] = SCALAR
    atom = reading.term(leaf, context)
    assert isinstance(atom, Call)
    if tree.text == INDICATOR:
        ordered = (side for each in rows[0].parts[1:] if each.text in ORDERS for side in each.parts)
        if not all(reading.term(side, context).is_scalar for side in ordered):
            raise InputError(outside("an indicator of each entry"))
        if _may_be_infinite(reading.scope):
            return atom
        if (known := indicator(_conditions(reading, rows[0], context))) is not None:
            return known
        atom = replace(atom, flags=frozenset(["nonnegative"]))
        reading.note(n.Compare("=", atom**2, atom), n.Compare("<=", atom, n.as_term(1)))
    before = dict(shapes.equal)
    try:
        values = shapes.alike([atom, *(reading.term(row.parts[0], context) for row in rows)], "compare")[1:]
    except InputError:
        shapes.equal = {size: before.get(size, size) for size in shapes.equal}
        return atom
    conditions = [_conditions(reading, row, context) for row in rows]
    if [row.text for row in rows] == ["", OTHERWISE]:
        conditions[1] = _negated(conditions[0])
    atom = shapes.settled(atom)
    # The atom has to show each letter that varies, or it would have these values at all points.
    parts = (*values, *(shapes.settled(each) for own in conditions for each in own or ()))
    varying = {x for each in context.bound.values() if isinstance(each, Term) for x in shapes.settled(each).free}
    if all(x in atom.free or x not in varying for part in parts for x in part.free):
        reading.branches.setdefault(atom, list(zip(values, conditions, strict=True)))
    return atom


def indicator(conditions: Conditions) -> Term | None:
    """Every comparison is written by those with > and =, so that an indicator and its complement add up to 1."""
    factors = []
    for each in conditions or ():
        if not isinstance(each, n.Compare):
            return None
        sides = each.children[::-1] if each.op in ("<", ">=") else each.children
        sign, sides = ("=", sorted(sides, key=str)) if each.op in ("=", "!=") else (">", sides)  # type: ignore[assignment]
        atom = Call(INDICATORS[sign], tuple(sides), flags=frozenset(["nonnegative"]))  # type: ignore[arg-type]
        factors.append(1 - atom if each.op in ("<=", ">=", "!=") else atom)
    return reduce(n.Mul, factors) if factors else None


@question
def _may_be_infinite(scope: Scope) -> bool:
    """In convex analysis, an indicator is 0 on its set and infinite elsewhere."""
    said = (each for letter in _INDICATORS for each in scope.earlier(letter))
    return any(
        (r"\infty" in each.typed and (r"\begin" in each.typed or not each.setting.displayed))
        or "convex indicator" in " ".join(each.setting.prose)
        for each in said
    )


def _conditions(reading: State, row: Tree, context: Context) -> Conditions:
    if row.text in (OTHERWISE, UNREAD):
        return None
    try:
        read = [(x.text, reading.term(x.parts[0], context), reading.term(x.parts[1], context)) for x in row.parts[1:]]
    except InputError:
        return None
    if not all(a.is_scalar and b.is_scalar for _, a, b in read):
        return None
    return tuple(reading.shapes.relate(*each) for each in read)


def _negated(conditions: Conditions) -> Conditions:
    match conditions:
        case (n.Compare(op, a, b),):
            return (n.Compare(NEGATED[op], a, b),)
    return None


def note(reading: State, head: Name, value: Term) -> None:
    """What is known of a floor, a ceiling, a sign or a rectifier. It holds whatever the sign of 0 is taken to be."""
    if not (isinstance(value, Call) and len(value.args) == 1 and value.is_scalar and (x := value.args[0]).is_scalar):
        return
    match plain(head.typed).lower():
        case r"\lfloor" | r"\lceil" as bracket:
            low, high = (value, x) if bracket == r"\lfloor" else (x, value)
            reading.note(n.Compare("<=", low, high), n.Compare("<", high, low + 1))
        case "sign" | "sgn" | r"\sgn":
            size = n.Apply("abs", x)
            reading.note(n.Compare("=", size, value * x), n.Compare("<=", value**2, n.as_term(1)))
        case "relu":
            reading.note(n.Compare("=", value, maximum(x, 0)))
