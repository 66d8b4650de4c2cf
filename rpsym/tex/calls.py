"""Calls of defined functions, and brackets that only look like one."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import walk
from rpsym.tex import names, scripts, shapes
from rpsym.tex.pieces import Piece, brief, listed, spell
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
    value = value_of(parser, function, replace(name, sup=()) if left_over.sup else name, bracket, gradient=primed)
    if primed and not value.is_scalar:
        raise InputError(f"the prime in {brief((name, bracket))} may be a derivative or a transpose. Write \\nabla.")
    return scripts.apply(parser, value if primed else scripts.apply(parser, value, left_over), bracket)


def value_of(parser: Parser, function: Function, name: Piece, bracket: Piece, gradient: bool = False) -> Term:
    """The function at the arguments in the bracket, or its gradient there."""
    shown = spell((name, bracket.bare))
    arguments = [parser.term(item) for item in listed(bracket.parts[0])]
    if len(arguments) != function.arity or (gradient and function.arity != 1):
        raise InputError(f"{brief((name,))} takes {function.arity} arguments here. Check {brief((name, bracket))}.")
    parameters, body = function.read(arguments)
    changes = {}
    for parameter, argument in zip(parameters, arguments, strict=True):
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
        changes[parameter] = argument
    if gradient:
        if not isinstance(parameters[0], n.Symbol):
            raise InputError(f"{parameters[0]} is not a variable, so {brief((name,))} has no gradient in it.")
        return n.Grad(body, parameters[0], changes.get(parameters[0], parameters[0]))
    value = substitute(body, changes)
    return value if value.indices else n.Defined(shown, value, shown)


def restates(parser: Parser, quantity: Term, name: Piece, bracket: Piece) -> bool:
    """Whether J(w) is the defined J, with a reminder of what it depends on. No one writes a product like that."""
    items = listed(bracket.parts[0])
    if not quantity.is_scalar and len(items) == 1 and not isinstance(quantity, n.Defined):
        return False
    found = [
        names.lookup(item[0], parser.scope) if len(item) == 1 and item[0].kind == "name" else None for item in items
    ]
    symbols = [each[0] for each in found if each and not each[1].scripted and isinstance(each[0], Term)]
    if len(symbols) != len(items) or shapes.is_dimension(quantity):
        return False
    if isinstance(quantity, n.Defined) and all(symbol in quantity.free for symbol in symbols):
        fits = not quantity.is_scalar and len(items) == 1 and quantity.shape[1] == symbols[0].shape[0] != 1
        if not fits and not (quantity.is_scalar and bracket.scripted):
            return True
    elif bracket.scripted or not quantity.is_scalar:
        return False
    raise InputError(
        f"{brief((name, bracket.bare))} may be a product or a function. Drop the brackets, "
        f"or add `% rpsym define {brief((name, bracket.bare))} = ...`."
    )
