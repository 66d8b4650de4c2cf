"""Links that hold up to a constant term, a constant factor or an order of magnitude.

A link of the first two kinds says that the difference, or the ratio, is the same at any two values of its variables.
"""

from __future__ import annotations

import re
from collections.abc import Container
from dataclasses import replace

from rpsym.cache.questions import question
from rpsym.paper.claims.context import Context
from rpsym.paper.claims.state import State
from rpsym.paper.facts.gather import Facts
from rpsym.paper.facts.statement import Statement, letters_of
from rpsym.paper.syntax.pieces import Row, spell, split
from rpsym.paper.syntax.tree import Name, Tree, letter, total
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError

_CONSTANTS = ("const", "constant", "constants", "cst", "cte")
_DROPPING = {"dropping", "ignoring", "neglecting", "omitting", "discarding", "up"}
_OF_CONSTANTS = {"constant", "constants", "depend", "depending", "independent", "involve", "involving"}
_UP_TO_ORDER = "it is claimed up to an order of magnitude, and was tried only as an exact relation."
UP_TO_CONSTANT = (r"\lesssim", r"\gtrsim")
_LARGE = "1000"
_WITH_CONSTANT = f"it is claimed up to a constant factor, and no factor above {_LARGE} was tried."
_NO_VARIABLE = "it is claimed up to a constant, and nothing says in which variable. Name that in its sentence."


def relation(reading: State, statement: Statement, left: Tree, right: Tree, context: Context) -> n.Relation | None:
    """The claim of a loose link, or None if the link is exact."""
    words = set(statement.setting.sentence.words) if statement.setting.sentence else set()
    # In the logarithm of a density, a C on both sides takes up whatever is constant.
    first, ends = (*statement.before, statement)[0], {side.parts[-1] for side in (left, right) if side.kind == "add"}
    is_logarithm = bool(re.match(r"\\mathrm\{(log|ln)\}[pq]", spell(first.left))) and bool(statement.before)
    absorbing = ends & {letter("C"), letter("c")} if is_logarithm and len(ends) == 1 else set()
    defined = {x.left[0].text for x in reading.scope.about(["C", "c"]) if x.role == "definition"} if absorbing else ()
    absorbing = {x for x in absorbing if x.text not in (*defined, *letters_of(first.left))}
    if absorbing and any(piece.is_sign("|", r"\mid", ";") for piece in first.left):
        # A likelihood is a function of what stands after its bar.
        reading.is_loose = True
    sides = [_without_constant(side, absorbing) for side in (left, right)]
    scaled = statement.sign.text == r"\propto"
    # A constant that is dropped leaves the optimum where it is.
    may_drop = statement.setting.displayed and statement.sign.text == "=" and not right.text.startswith("arg")
    worded = may_drop and words & _DROPPING and words & _OF_CONSTANTS
    is_marked = scaled or sides != [left, right]
    if not (is_marked or worded):
        return None
    variables = _variables(reading.scope.facts, statement)
    if not (variables or is_marked) and reading.is_at_link:
        # What holds exactly holds up to a constant.
        reading.doubts[_NO_VARIABLE] = reading.obstacles[_NO_VARIABLE] = None
        reading.is_loose = reading.keeps_signs = True
        return None
    if not variables or statement.sign.text not in ("=", r"\propto"):
        raise InputError(_NO_VARIABLE)
    if statement is reading.scope.link:
        reading.is_recast, reading.is_recast_by_words = True, not is_marked
    moving = context.binding({}, variables)
    a, b, a2, b2 = (reading.term(side, each) for each in (moving, replace(moving, twins=variables)) for side in sides)
    if (a, b) == (a2, b2):
        if not reading.is_at_link:
            raise InputError(_NO_VARIABLE)
        reading.doubts[_NO_VARIABLE] = reading.obstacles[_NO_VARIABLE] = None
        reading.is_loose = reading.has_constant = True
        return reading.shapes.relate("=", a, b)
    shapes = reading.shapes
    reading.understood |= _DROPPING | _OF_CONSTANTS
    if scaled or ({"factor", "factors", "multiplicative", "normalising", "normalizing"} & words and worded):
        return shapes.relate("=", shapes.multiply([a, b2]), shapes.multiply([a2, b]))
    return shapes.relate("=", shapes.add([a, n.Neg(a2)]), shapes.add([b, n.Neg(b2)]))


def without_orders(reading: State, left: Tree, right: Tree) -> tuple[Tree, Tree]:
    """A link holds if it does without the terms such as O(1/n) that its right side repeats. It need not fail if not."""
    own, theirs = (
        [part for part in side.parts if part.kind == "order" and side.kind == "add"] for side in (left, right)
    )
    rests = [[part for part in side.parts if part.kind != "order"] for side in (left, right)]
    if not own or set(own) - set(theirs) or not all(rests):
        return left, right
    reading.doubts[_UP_TO_ORDER] = reading.obstacles[_UP_TO_ORDER] = None
    reading.is_loose = reading.is_recast = True
    return total(rests[0]), total(rests[1])


def with_constant(reading: State, sign: str, left: Tree, right: Tree) -> tuple[str, Tree, Tree]:
    """A bound up to a constant holds if it does with one large number for that. It need not fail if not."""
    parts = right.parts if right.kind == "add" else (right,)
    orders, rest = ([x for x in parts if (x.kind == "order") == wanted] for wanted in (True, False))
    if sign in UP_TO_CONSTANT:
        left, right = (left, right) if sign == r"\lesssim" else (right, left)
    elif sign in ("=", r"\le") and len(orders) == 1 and orders[0].parts:
        left, right = total([left, *(Tree("negative", "", (x,)) for x in rest)]), orders[0].parts[0]
        left = Tree("norm", "", (left,)) if sign == "=" else left
    else:
        return sign, left, right
    reading.doubts[_WITH_CONSTANT] = reading.obstacles[_WITH_CONSTANT] = None
    reading.is_loose = reading.has_constant = reading.is_recast = True
    return r"\le", left, Tree("product", "", (Tree("number", _LARGE), right))


def _without_constant(side: Tree, absorbing: Container[Tree]) -> Tree:
    def is_constant(tree: Tree) -> bool:
        letters = tree.parts if tree.kind == "product" else (tree,)
        word = "".join(each.text for each in letters if isinstance(each, Name))
        return tree in absorbing or word.removeprefix(r"\mathrm{").rstrip("}.").lower() in _CONSTANTS

    kept = [part for part in side.parts if not is_constant(part)] if side.kind == "add" else []
    return total(kept) if kept and len(kept) < len(side.parts) else side


@question
def _variables(facts: Facts, statement: Statement) -> frozenset[str]:
    """The names in its sentence, or else the arguments of the function that its chain starts with."""
    near = facts.around(statement, 40)
    sentence = statement.setting.sentence
    named = {each.left[0].text for each in near if each.role == "mention" and each.setting.sentence is sentence}
    if sentence and set(sentence.words) & (_OF_CONSTANTS | {"function"}) and (shared := named & statement.letters):
        return frozenset(shared)
    # A calculation may go on from a display before it.
    earlier = [
        each
        for each in reversed(near)
        if each.number < statement.number and each.sign.text == r"\propto" == statement.sign.text
    ]
    starts = (
        each.before[0] if each.before else each
        for each in (statement, *earlier)
        if each.setting.block is statement.setting.block
    )
    return next(filter(None, (_arguments(each.left) for each in starts)), frozenset())


def _arguments(row: Row) -> frozenset[str]:
    row = tuple(piece for piece in row if piece.kind != "gap")
    opening = [at for at, piece in enumerate(row) if piece.is_sign("(")]
    if len(opening) != 1 or not row[-1].is_sign(")") or row[-1].scripted or not 0 < opening[0] < 3:
        return frozenset()
    first = split(row[opening[0] + 1 : -1], lambda piece: piece.is_sign("|", r"\mid", ";"))[0]
    return frozenset(piece.text for piece in first if piece.kind == "name")
