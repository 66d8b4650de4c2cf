"""Calls of defined functions, and brackets that only look like one."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import walk
from rpsym.tex import names, scripts, shapes
from rpsym.tex.brackets import grouped
from rpsym.tex.pieces import Piece, brief, listed, spell, split
from rpsym.tex.scope import Function

if TYPE_CHECKING:
    from rpsym.tex.parser import Parser


def apply(parser: Parser, function: Function, name: Piece, left_over: Piece, bracket: Piece | None) -> Term:
    """f(x), and for a function of one scalar f'(x)."""
    if bracket is None:
        raise InputError(f"{brief((name,))} is defined as a function. Give it its arguments.")
    primed = spell(left_over.sup) == r"\prime"
    if left_over.scripted and not primed and spell(left_over.sup) != "2":
        raise InputError(f"{brief((name,))} is not the function {name.text}. Define it.")
    given = arguments(parser, function, name, bracket)
    value = value_of(function, replace(name, sup=()) if left_over.sup else name, bracket, given, gradient=primed)
    if primed and not value.is_scalar:
        raise InputError(f"the prime in {brief((name, bracket))} may be a derivative or a transpose. Write \\nabla.")
    return scripts.apply(parser, value if primed else scripts.apply(parser, value, left_over), bracket)


def arguments(parser: Parser, function: Function, name: Piece, bracket: Piece) -> list[Term]:
    items = split(grouped(bracket.parts[0]), lambda piece: piece.is_sign(",", ";", r"\mid"))
    if len(items) != function.arity:
        raise InputError(f"{brief((name,))} is defined with another number of arguments than {len(items)}.")
    return [parser.term(item) for item in items]


def value_of(function: Function, name: Piece, bracket: Piece, given: list[Term], gradient: bool = False) -> Term:
    """The function at these arguments, or its gradient there."""
    if gradient and function.arity != 1:
        raise InputError(f"{brief((name,))} has several arguments. Name the variable, as in \\nabla_{{x}}.")
    parameters, body = function.read(given)
    changes = {}
    for parameter, argument in zip(parameters, given, strict=True):
        argument = shapes.alike(parameter, argument)[1]
        if argument == parameter:
            continue
        if not isinstance(parameter, n.Symbol):
            raise InputError(f"{brief((name,))} is defined at {parameter} only. Define it for a free variable.")
        averaged = (part for part in walk(body) if isinstance(part, n.Expect | n.Variance))
        if (argument.randoms or parameter.law) and any(parameter in part.body.free for part in averaged):
            raise InputError(
                f"the expectation in {brief((name,))} may or may not cover a random argument. Write it out in full."
            )
        if data := modelled(body, parameter):
            raise InputError(
                f"{data[0]} depends on {parameter}, so in {brief((name, bracket))} it may change or be fixed data. "
                "Define the function with another letter for its parameter, or write the value out."
            )
        changes[parameter] = argument
    if gradient:
        if not isinstance(parameters[0], n.Symbol):
            raise InputError(f"{parameters[0]} is not a variable, so {brief((name,))} has no gradient in it.")
        return n.Grad(body, parameters[0], changes.get(parameters[0], parameters[0]))
    value = substitute(body, changes)
    shown = spell((name, bracket.bare))
    return value if value.indices else n.Defined(shown, value, shown)


def modelled(body: Term, variable: n.Symbol) -> list[Term]:
    """The names in a random formula that may be data to its author, as y is in |y - Xb|^2 when y = Xb + e."""
    drawn = [
        part
        for part in (walk(body) if body.randoms else ())
        if isinstance(part, n.Defined | n.Symbol) and part != variable and part.randoms and variable in part.free
    ]
    data: list[Term] = [name for name in drawn if set(drawn).isdisjoint(walk(*name.children))]

    @cache
    def beside(part: n.Node) -> bool:
        return part == variable or (part not in data and any(map(beside, part.children)))

    return data if data and beside(body) else []


def restates(parser: Parser, quantity: Term, name: Piece, bracket: Piece) -> bool:
    """Whether J(w) is the defined J, with a reminder of what it depends on. No one writes a product like that."""
    items = listed(bracket.parts[0])
    found = [
        names.lookup(item[0], parser.scope) if len(item) == 1 and item[0].kind == "name" else None for item in items
    ]
    symbols = [each[0] for each in found if each and not each[1].scripted and isinstance(each[0], Term)]
    if len(items[0]) == 1 and items[0][0].kind == "number" and not (items[0][0].scripted or bracket.scripted):
        symbols.append(shapes.ZERO)
    if len(symbols) != len(items) or shapes.is_dimension(quantity):
        return False
    multiplies = len(symbols) == 1 and not isinstance(quantity, n.Eye) and quantity.shape[1] == symbols[0].shape[0] != 1
    if isinstance(quantity, n.Defined) and all(symbol in quantity.free for symbol in symbols):
        if not multiplies and not (quantity.is_scalar and bracket.scripted):
            return True
    elif multiplies or bracket.scripted:
        return False
    raise InputError(
        f"{brief((name, bracket.bare))} may be a product or a function. Drop the brackets, "
        f"or add `% rpsym define {brief((name, bracket.bare))} = ...`."
    )
