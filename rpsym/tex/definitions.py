"""The definitions that a paper makes itself: with := and its like, after "where", or under `% rpsym given`."""

from dataclasses import replace

from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.tex import conditions, shapes
from rpsym.tex.clauses import Chain
from rpsym.tex.declarations import Declarations
from rpsym.tex.pieces import Piece, Row, inside, spell
from rpsym.tex.scope import Broken, Function, Meaning


def introduce(declarations: Declarations, chain: Chain) -> bool:
    """Let the first link define its left side, if that is a name with no meaning yet."""
    head = declarations.head(tuple(chain.sides[0]))
    if head is None or declarations.meaning(head[0]) is not None:
        return False
    _define(declarations, chain, *head, tuple(chain.sides[1]), None)
    return True


def define(declarations: Declarations, chain: Chain, at: int, displayed: bool) -> bool:
    """Act on a link with a defining sign. Returns whether one of its sides is a name."""
    left, right = (tuple(side) for side in chain.sides[at : at + 2])
    if chain.signs[at].text == "=:":
        left, right = right, left
    head = declarations.head(left)
    if head is None:
        # The sign is often typed the same way round when the new name comes last.
        head, right = declarations.head(right), left
        if head is None or declarations.meaning(head[0]) is not None:
            return False
    name, old = head[0], declarations.meaning(head[0])
    if _mentions(right, name):
        return True
    if _replaces(declarations, name, old, displayed):
        _define(declarations, chain, *head, right, old)
    elif isinstance(old, n.Symbol):
        declarations.assigned[old] = name.token.line, None
    return True


def _replaces(declarations: Declarations, name: Piece, old: Meaning | None, displayed: bool) -> bool:
    """A value given in passing, or to one entry, leaves a declared symbol as it is. So does any for a law or a size."""
    scope = declarations.scope
    if old is None:
        return True
    if spell((name,)) not in scope.names and spell((scope.template(name)[0],)) not in scope.names:
        return False
    if isinstance(old, n.Symbol):
        return displayed and old.law is None and not shapes.is_dimension(old)
    return isinstance(old, n.Defined | Function | Broken) or (displayed and not isinstance(old, n.Index))


def _mentions(body: Row, name: Piece) -> bool:
    """Whether this is an update, such as w := w - g."""
    key = spell((name,))
    return any(key in (spell((p,)), spell((replace(p, sup=()),))) for p in inside(body) if p.text == name.text)


def _define(
    declarations: Declarations, chain: Chain, name: Piece, parameters: list[Piece] | None, body: Row, old: object
) -> None:
    """A definition for one case only, or one that cannot be read, spoils a new name and leaves a declared one."""
    try:
        if chain.caveat or any(map(conditions.restricts, chain.conditions)):
            raise InputError("a definition under a condition is outside rpsym's vocabulary.")
        declarations.define(name, parameters, body)
    except InputError as error:
        if isinstance(old, n.Symbol):
            declarations.assigned[old] = name.token.line, None
        elif old is None or isinstance(old, Broken):
            declarations.spoil(name, error)
