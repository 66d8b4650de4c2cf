"""Derivatives: their variable, the point at which they are taken, and how far each one reaches."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import walk
from rpsym.tex import calls, names, scripts, shapes
from rpsym.tex.brackets import grouped
from rpsym.tex.pieces import Piece, Row, ambiguous, brief, outside, spell, split
from rpsym.tex.scope import Function, Scope
from rpsym.tex.shapes import Factor

if TYPE_CHECKING:
    from rpsym.tex.parser import Parser, Summands

_HIGHER = outside("this higher derivative")
_DIFFERENTIALS = (r"\partial", r"\mathrm{d}", "d")


def is_derivative(fraction: Piece, scope: Scope) -> bool:
    top, bottom = fraction.parts
    if not (top and len(bottom) > 1 and top[0].text == bottom[0].text and top[0].text in _DIFFERENTIALS):
        return False
    if top[0].text not in scope.names:
        return True
    if len(bottom) != 2 or bottom[1].kind != "name" or bottom[0].scripted:
        return False
    if top[0].scripted and not spell(top[0].sup) == spell(bottom[1].sup) == "2":
        return False
    below = scope.names.get(spell((replace(bottom[1], sup=()),)))
    if (len(top) == 1 and not bottom[1].sup) or (isinstance(below, Term) and not below.is_scalar):
        return True
    if any(piece.is_sign("+", "-") for piece in grouped(top)):
        return False
    raise InputError(f"d is declared, so {brief((fraction,))} may be a derivative or a quotient. Write \\partial.")


def _variable(parser: Parser, row: Row) -> Term:
    """A symbol, or an entry of one."""
    variable = parser.term(row)
    match variable:
        # A name for the entries of a symbol, as x_i is for those of a bold x.
        case n.Entry(n.Defined(body=n.Entries(n.Entry(whole, positions), indices))) if positions == indices:
            variable = n.Entry(whole, variable.positions)
    if not isinstance(variable.arg if isinstance(variable, n.Entry) else variable, n.Symbol):
        raise InputError(outside(f"a derivative in {brief(row)}, which is not a declared variable,"))
    return variable


def _differentiate(body: Term, variable: Term) -> Term:
    whole = variable.arg if isinstance(variable, n.Entry) else variable
    assert isinstance(whole, n.Symbol)
    if not body.is_scalar:
        raise InputError(outside("the derivative of a vector or a matrix"))
    named = body.arg if isinstance(body, n.Entry) else body
    # A call at another point, as in f(u), may only say where the derivative is taken.
    called = any(isinstance(part, n.Defined) and part.name.endswith(")") for part in walk(body))
    if (called or isinstance(named, n.Symbol | n.Defined)) and whole not in body.free:
        raise InputError(f"{body} is not declared as a function of {whole}. Define it in terms of {whole}.")
    gradient = n.Grad(body, whole, whole)
    return n.Entry(gradient, variable.positions) if isinstance(variable, n.Entry) else gradient


def _again(first: Term, variable: Term | None) -> Term:
    """The derivative of a first derivative, by default in the same variable. In a vector, that is the Hessian."""
    gradient = first.arg if isinstance(first, n.Entry) else first
    if not isinstance(gradient, n.Grad):
        raise InputError(_HIGHER)
    x = gradient.variable
    slope = n.Grad(gradient.body, x, x)
    own = n.Entry(x, first.positions) if isinstance(first, n.Entry) else x
    if variable not in (None, own):
        if gradient.at != x or variable is None:
            raise InputError(_HIGHER)
        return _differentiate(first, variable)
    if isinstance(first, n.Entry):
        return n.Entry(n.Grad(n.Entry(slope, first.positions), x, gradient.at), first.positions)
    if x.is_scalar:
        return n.Grad(slope, x, gradient.at)
    if x.shape[1] != 1:
        raise InputError(_HIGHER)
    i, j = (n.Index(name, x.shape[0]) for name in "ij")
    return n.Entries(n.Entry(n.Grad(n.Entry(slope, (i,)), x, gradient.at), (j,)), (i, j))


def _below(parser: Parser, fraction: Piece) -> list[Term]:
    """The variables of a first or a second derivative."""
    top, bottom = fraction.parts
    rows = split(bottom, lambda piece: piece.text == bottom[0].text and not piece.scripted)[1:]
    order = spell(top[0].sup)
    if top[0].sub or not all(rows) or (order, len(rows)) not in (("", 1), ("2", 1), ("2", 2)):
        raise InputError(_HIGHER)
    if order and len(rows) == 1:
        if spell(rows[0][-1].sup) != "2":
            raise InputError(_HIGHER)
        rows = [(*rows[0][:-1], replace(rows[0][-1], sup=()))] * 2
    if order and n.Transpose(parser.term(rows[0])) == parser.term(rows[1]):
        rows = [rows[0]] * 2
    return [_variable(parser, row) for row in rows]


def _in_plain_variable(parser: Parser, fraction: Piece) -> tuple[Piece, Callable[[Term], Term]]:
    """A first derivative in a row x' or a variance s^2, as one in x or s, and what makes the one of the other."""
    top, bottom = fraction.parts
    if len(bottom) == 2 and bottom[1].sup and not top[0].scripted:
        plain = replace(fraction, parts=(top, (bottom[0], replace(bottom[1], sup=()))))
        match parser.term(bottom[1:]):
            case n.Transpose(n.Symbol() as x) if parser.term(plain.parts[1][1:]) == x:
                return plain, n.Transpose
            case n.Pow(n.Symbol() as s) if "positive" in s.flags and spell(bottom[1].sup) == "2":
                return plain, lambda slope: n.Div(slope, 2 * (slope.at if isinstance(slope, n.Grad) else s))
    return fraction, lambda slope: slope


def derivative(parser: Parser, fraction: Piece) -> Term:
    """A derivative with the function in its numerator."""
    fraction, convert = _in_plain_variable(parser, fraction)
    variable, *second = _below(parser, fraction)
    above = parser.scope.with_words(grouped(fraction.parts[0][1:]))
    if len(above) == 2 and _called(parser, above) and not above[1].scripted:
        first = _first(parser, fraction, variable, above, deque())[0].term
    else:
        usual = _usual(parser, above)
        first = _differentiate(parser.term(above) if usual is None else usual, variable)
    return _again(first, second[0]) if second else convert(first)


def _usual(parser: Parser, row: Row) -> Term | None:
    """Under a derivative, the name of a function alone stands for its value at its own parameters."""
    found = names.lookup(row[0], parser.scope) if len(row) == 1 and row[0].kind == "name" else None
    return found[0].usual if found and isinstance(found[0], Function) and not found[1].scripted else None


def read(parser: Parser, sign: Piece, rest: Row, later: Summands) -> tuple[list[Factor], int]:
    """The factors from a derivative's sign on, and how many pieces of `rest` are left."""
    if (sign.parts and sign.scripted) or spell(sign.sup) not in ("", "2"):
        raise InputError(_HIGHER)
    sign, convert = _in_plain_variable(parser, sign) if sign.parts else (sign, lambda slope: slope)
    variables = _below(parser, sign) if sign.parts else [_variable(parser, sign.sub)] if sign.sub else []
    first, *others = _first(parser, sign, variables[0] if variables else None, rest, later)
    if variables[1:] and variables[0] != variables[1] and others:
        raise ambiguous((sign, *rest), "a derivative of the product", "one of its first factor")
    if sign.sup or variables[1:]:
        first = replace(first, term=_again(first.term, variables[-1] if variables else None))
    return [replace(first, term=convert(first.term)), *others], 0


def _first(parser: Parser, sign: Piece, variable: Term | None, rest: Row, later: Summands) -> list[Factor]:
    """A first derivative, and the factors after it."""
    if variable is not None and rest and rest[0].is_sign("+", "-"):
        return [Factor(_differentiate(parser.product(rest, later), variable), form="operator")]
    if variable is not None and (usual := _usual(parser, rest)) is not None:
        return [Factor(_differentiate(usual, variable), form="operator")]
    factors, taken_already = _of_call(parser, variable, rest, later)
    if taken_already and sign.text != r"\partial":
        return factors
    if variable is None or taken_already:
        raise InputError(f"{sign.text} does not name its variable here. Write it as in \\nabla_{{x}}.")
    whole = variable.arg if isinstance(variable, n.Entry) else variable
    # It takes the whole product, unless a bracket, a dot or another operator offers an earlier end.
    readings: list[list[Factor]] = []
    failure = None
    for count in range(len(factors), 0, -1):
        taken, left = factors[:count], factors[count:]
        if left and readings:
            ends = (count == 1 and taken[0].form == "bracket") or left[0].joint == r"\cdot" or _is_gradient(left[0])
            if not (ends and all(any(whole in f.term.free for f in part) for part in (taken, left))):
                continue
        try:
            gradient = _differentiate(shapes.product(taken, rest), variable)
        except InputError as error:
            failure = failure or error
            continue
        if not left or (whole in gradient.children[0].free and not any(whole in f.term.free for f in left)):
            readings.append([Factor(gradient, form="operator"), *left])
        elif readings:
            raise ambiguous((sign, *rest), readings[0][0].term, f"a factor {gradient}")
        elif count == 1 and taken[0].form == "bracket" and whole in taken[0].term.free:
            readings.append([Factor(gradient, form="operator"), *left])
    if not readings or (failure and factors[0].form != "bracket"):
        raise failure or InputError("a derivative has nothing to act on. Complete the formula.")
    return readings[0]


def _is_gradient(factor: Factor) -> bool:
    return isinstance(factor.term, n.Grad)


def _called(parser: Parser, row: Row) -> Function | None:
    """The defined function with whose call the row starts."""
    found = names.lookup(row[0], parser.scope) if row[1:] and row[0].kind == "name" else None
    if found and isinstance(found[0], Function) and not found[1].scripted and row[1].is_group("(", "["):
        return found[0]
    return None


def _of_call(parser: Parser, variable: Term | None, rest: Row, later: Summands) -> tuple[list[Factor], bool]:
    """The factors after a gradient sign, and whether the first is already the gradient of a defined function.

    It is where the call only names the point, as in \\nabla f(u), or is transposed, as in \\nabla_w f(w)^T h.
    """
    if (function := _called(parser, rest)) is None:
        return parser.factors(rest, later), False
    name, bracket = rest[:2]
    arguments = calls.arguments(parser, function, name, bracket)
    taken = variable is None
    if variable is not None:
        parameters = function.read(arguments)[0]
        own = arguments[parameters.index(variable)] if variable in parameters else variable
        if own != variable and (variable in own.free or arguments[1:]):
            raise ambiguous(rest[:2], "the gradient at that point", f"that of the composition in {variable}")
        transposed = bool(bracket.sup) and names.is_transpose(bracket.sup[-1])
        taken = own != variable or (transposed and arguments == [variable])
    if taken and bracket.sup and not names.is_transpose(bracket.sup[-1]):
        raise ambiguous(rest[:2], "a power of the gradient", "the gradient of the power")
    value = calls.value_of(function, name, bracket, arguments, gradient=taken)
    first = Factor(scripts.apply(parser, value, bracket), form="operator" if taken else "bracket")
    return parser.factors(rest[2:], later, [first]), taken


def evaluated(parser: Parser, factor: Factor, bar: Piece) -> Factor:
    """A gradient followed by a bar that says where it is taken."""
    variable, *point = split(bar.sub, lambda piece: piece.text == "=")
    gradient = factor.term
    if not isinstance(gradient, n.Grad) or len(point) != 1 or bar.sup or parser.term(variable) != gradient.at:
        raise InputError(outside("a bar that evaluates anything but a gradient"))
    at = shapes.alike(gradient.variable, parser.term(point[0]))[1]
    return replace(factor, term=substitute(gradient, {gradient.variable: at}))
