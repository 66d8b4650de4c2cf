"""Derivatives. Whatever is defined from the variable moves with it, and what may hide the variable is opaque."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import reduce

from rpsym.paper.claims import definitions, families
from rpsym.paper.claims.context import Context, Drift, Inexact
from rpsym.paper.claims.rivals import tied_entries
from rpsym.paper.claims.state import State
from rpsym.paper.facts.conventions import LAYOUT, OTHER, STACKING
from rpsym.paper.infer.kinds import MATRIX
from rpsym.paper.syntax.pieces import outside, spell
from rpsym.paper.syntax.standard import bare_letter
from rpsym.paper.syntax.tree import Name, Tree, inside, names_in
from rpsym.terms import build
from rpsym.terms import nodes as n
from rpsym.terms.analysis import kron, vec
from rpsym.terms.errors import InputError
from rpsym.terms.functions import GRADIENT, HESSIAN, VALUE, Value
from rpsym.terms.nodes import Term
from rpsym.terms.notation import Notation
from rpsym.terms.opaque import SLOT, Call, Over, hides, is_plain
from rpsym.terms.substitution import fresh, substitute
from rpsym.terms.traversal import spare_index, walk

_SLOPE = re.compile(r"\\d?dot(?!s)|\\prime|'")
_NEAR = 8  # statements
_TIED = re.compile(r"\btied\b|\b(as|are) (one|a single|the same) (variable|parameter)|\bdistinct (entries|elements)")
_DENIED = re.compile(r"\b(not|no|without|ignor\w*|instead|rather)\b")
_HIGHER = outside("a higher derivative of this kind")


def derivative(reading: State, tree: Tree, context: Context) -> Term:
    if tree.kind == "at":
        return (_value_at if tree.text else _evaluated)(reading, tree, context)
    try:
        return _known(reading, tree, context)
    except Inexact as error:
        if reading.exact or context.differentiating:
            raise
        return _opaque(reading, tree, context, error.message)


def _opaque(reading: State, tree: Tree, context: Context, why: str) -> Term:
    """The derivative as a function of the bound letters in it. Equal values need not have equal slopes."""
    body, variable, *second = tree.parts
    value = reading.term(body, context)
    moved = reading.term(body.parts[1] if variable.kind == "label" and body.kind == "call" else variable, context)
    shape = value.shape if moved.is_scalar else moved.shape if value.is_scalar and not second else None
    shape = shape or ((moved.shape[0],) * 2 if value.is_scalar and moved.shape[1] == 1 else None)
    shape = shape or reading.symbols.shape(_matrix_key(reading), repr(tree))
    bound = [each for each in dict.fromkeys(names_in(tree)) if each.typed in context.bound]
    order = "^2" * bool(second)
    if variable.kind == "label":
        name = rf"\nabla{order} ({value})"
    else:
        below = "".join(rf"\partial {reading.term(each, context)}" for each in tree.parts[1:])
        name = rf"\frac{{\partial{order} ({value})}}{{{below}}}"
    name = name.replace(SLOT, "") + "'" * bool(context.twins)
    reading.symbols.letters[name] = frozenset(each.text for each in names_in(tree))
    return reading.opaque(name, [reading.symbols.number(each, context) for each in bound], shape, why)


def named(reading: State, name: Name, context: Context) -> Term:
    """A name. One that drifts is replaced by its tangent, which has the same first derivative."""
    if (drift := context.drift) is None or name.template not in drift.names:
        return definitions.name(reading, name, context)
    own = {each.typed for each in names_in(drift.derivative.parts[1])[:1]}
    outer = drift.outer.binding({typed: x for typed, x in context.bound.items() if typed not in own})
    value, lone = reading.term(name, outer), replace(drift.derivative, parts=(name, drift.derivative.parts[1]))
    slope, shapes = derivative(reading, lone, outer), reading.shapes
    if not (drift.step.is_scalar or value.is_scalar):
        raise Inexact(outside("this derivative of a vector or a matrix"))
    change = shapes.multiply([drift.step, slope]) if drift.step.is_scalar else shapes.inner(slope, drift.step)
    return shapes.add([value, change])


def _drifting(reading: State, tree: Tree, context: Context) -> frozenset[str]:
    """The names under a derivative that this formula, or one just before it, differentiates alone in that variable."""
    body, variable, *second = tree.parts
    if reading.exact or second or isinstance(body, Name) or context.differentiating:
        return frozenset()
    # A tangent has no second derivative.
    if any(x.kind == tree.kind or (isinstance(x, Name) and _SLOPE.search(x.typed)) for x in inside(body)):
        return frozenset()
    found, own = set(), {each.template for each in names_in(body)} - {names_in(variable)[0].template}
    near = context.scope.about([names_in(variable)[0].text])[:_NEAR]
    for statement in (*context.setting.statements, *near):
        with suppress(InputError):
            sides = (reading.evidence.tree(statement, side) for side in (statement.left, statement.right) if side)
            alone = (
                x.parts[0] for side in sides for x in inside(side) if x.kind == tree.kind and x.parts[1:] == (variable,)
            )
            found |= {x.template for x in alone if isinstance(x, Name) and x.template in own}
    return frozenset(found)


def _is_among_sums(body: Tree, name: Name, point: Term, context: Context) -> bool:
    """Whether the variable is a member of a family with one index, and a sum in the body has members of it."""
    sums = (each.parts[1] for each in inside(body) if each.kind == "big")
    is_summed = any(each.template == name.template for total in sums for each in names_in(total))
    # The whole vector and its average would move too.
    own = bare_letter(name.text).lower()
    is_held = any(bare_letter(x.text).lower() == own and x.template != name.template for x in names_in(body))
    places = {each.text for index in name.indices for each in names_in(index)}
    is_beyond = any(x.sign.text in (">", r"\notin") and spell(x.left) in places for x in context.scope.about(places))
    is_member = isinstance(point, Call) and point.is_member and len(point.args) == 1
    return is_summed and is_member and not (is_held or is_beyond)


def _matrix_key(reading: State) -> str:
    reading.labels.chosen["?jacobian"] = MATRIX
    return "?jacobian"


def _known(reading: State, tree: Tree, context: Context) -> Term:
    body, variable, *second = tree.parts
    if second[1:]:
        raise Inexact(_HIGHER)
    if body.kind == "call" and (slot := _slot(reading, tree, context)) is not None:
        first = _of_call(reading, body, slot, context)
        if tree.text == "'" and not first.is_scalar:
            raise Inexact("a prime on this function may be a derivative or a transpose. Write \\nabla.")
        return _again(first) if second else first
    if variable.kind == "label":
        raise Inexact(outside("a gradient that does not name its variable"))
    stacked = variable.parts[0] if variable.kind == "transpose" else variable
    if stacked.text == "vec" and stacked.kind == "apply" and not second:
        return _in_stack(reading, body, stacked.parts[0], variable, context)
    moving = [_moving(reading, each, context) for each in (variable, *second)]
    if drifting := _drifting(reading, tree, context):
        moving = [(name, fresh(x), point, finish) for name, x, point, finish in moving]
    is_among = not (second or reading.exact or drifting) and _is_among_sums(body, moving[0][0], moving[0][2], context)
    bound = {name.typed: x for name, x, _, _ in moving if not (is_among or (reading.exact and name.parts))}
    inner = replace(context.binding(bound, frozenset(name.text for name, *_ in moving)), differentiating=True)
    if drifting:
        step = reading.shapes.add([reading.term(variable, inner), n.Neg(reading.term(variable, context))])
        inner = replace(inner, drift=Drift(drifting, tree, step, context))
    term = reading.shapes.settled(reading.term(body, inner))
    (name, x, point, finish), *others = moving
    x = reading.shapes.settled(x)
    if is_among and isinstance(point := reading.shapes.settled(point), Call):
        term = families.singled_out(term, point, x)
    is_hidden = any(isinstance(part, Call | Over) and (x in part.free or not drifting) for part in walk(term))
    if not term.is_scalar and (others or tree.text != "d" or is_hidden or isinstance(term, n.Symbol)):
        raise Inexact(outside("this derivative of a vector or a matrix"))
    if x not in term.free:
        raise Inexact(f"what is differentiated does not show how it depends on {name.typed}.")
    if (
        name.indices
        and not is_among
        and any(
            isinstance(part, Call) and part.name == name.template and not _differs(part, point) for part in walk(term)
        )
    ):
        raise Inexact(f"other members of the family of {name.typed} may be the variable itself.")
    try:
        if not term.is_scalar:
            return _of_array(reading, term, x, reading.shapes.settled(point), variable, finish, context)
        first = finish(n.Grad(term, x, reading.shapes.settled(point)))
    except InputError as error:
        raise Inexact(error.message) from None
    if not others:
        return tied_entries(first) if _are_tied(context) else first
    _, y, other_point, other_finish = others[0]
    if second[0] == variable:
        return _again(first)
    if point != x or other_point != y:
        raise Inexact(_HIGHER)
    return other_finish(n.Grad(first, y, y))


def _are_tied(context: Context) -> bool:
    """Whether the sentence says that two mirrored entries of a symmetric matrix are one variable."""
    words = " ".join(context.setting.prose)
    return bool(_TIED.search(words)) and not _DENIED.search(words)


def _of_array(
    reading: State, term: Term, x: n.Symbol, point: Term, typed: Tree, finish: Callable[[Term], Term], context: Context
) -> Term:
    """The derivative of each entry in a number, or the Jacobian of a column in a column."""
    i = spare_index(term.shape[0], term, point)
    at = (i,) if term.shape[1] == 1 else (i, spare_index(term.shape[1], term, point, i))
    if term.shape[0] != 1 and (slope := finish(n.Grad(term[at], x, point))).is_scalar:
        return n.Entries(slope, at)
    if term.shape[1] != 1 or x.shape[1] != 1:
        raise Inexact(outside("this derivative of a vector or a matrix"))
    j = spare_index(x.shape[0], term, point, i)
    table = Notation("jacobian", (n.Entries(n.Grad(term[i], x, point)[j], (i, j)),))
    return n.Transpose(table) if typed.kind != "transpose" and reading.scope.meaning(LAYOUT, context.setting) else table


def _in_stack(reading: State, body: Tree, matrix: Tree, typed: Tree, context: Context) -> Term:
    """The Jacobian of a column in the vec of a name."""
    name, x, point, _ = _moving(reading, matrix, context)
    inner = replace(context.binding({name.typed: x}, frozenset([name.text])), differentiating=True)
    term = reading.shapes.settled(reading.term(body, inner))
    x, point = reading.shapes.settled(x), reading.shapes.settled(point)
    by_rows = reading.scope.meaning(STACKING, context.setting)
    if (
        name != matrix
        or term.is_scalar
        or term.shape[1] != 1
        or not is_plain(term)
        or x not in term.free
        or by_rows == OTHER
    ):
        raise Inexact(outside("this derivative in the vec of a matrix"))
    whole = term.args[0] if isinstance(term, Notation) and term.kind == "vec" else term
    whole = whole.T if whole.shape[0] == 1 else whole
    k = spare_index(whole.shape[0], whole, point)
    at = (k,) if whole.shape[1] == 1 else (k, spare_index(whole.shape[1], whole, point, k))
    slope = n.Grad(whole[at], x, point)
    units: list[Term] = [n.Unit(each, each.dim) for each in reversed(at)]
    row = reduce(kron, units)
    table = build.Sum(row @ vec(slope.T if by_rows else slope).T, *at)
    return table.T if typed.kind != "transpose" and reading.scope.meaning(LAYOUT, context.setting) else table


def _differs(member: Call, point: Term) -> bool:
    numbered = isinstance(point, Call) and all(isinstance(each, n.Number) for each in (*member.args, *point.args))
    return numbered and member != point


def _moving(reading: State, tree: Tree, context: Context) -> tuple[Name, n.Symbol, Term, Callable[[Term], Term]]:
    """The variable's name, its symbol, the point at which it stands, and what makes the derivative as it is typed."""
    if tree.kind == "transpose":
        name, x, point, finish = _moving(reading, tree.parts[0], context)
        return name, x, point, lambda slope: n.Transpose(finish(slope))
    if tree.kind == "power" and tree.parts[1] == Tree("number", "2"):
        name, x, point, finish = _moving(reading, tree.parts[0], context)
        if not x.is_scalar or (reading.symbols.how.get(x.name) == "declared" and "positive" not in x.flags):
            raise Inexact(f"{name.typed}^2 is not a variable, unless {name.typed} is declared positive.")
        return name, x, point, lambda slope: n.Div(finish(slope), 2 * point)
    tree = tree.parts[2] if tree.kind == "raised" else tree
    if not isinstance(tree, Name):
        raise Inexact(outside("a derivative in anything but a letter"))
    own = reading.term(
        tree, context.binding({}, frozenset() if tree.parts and reading.exact else frozenset([tree.text]))
    )
    if isinstance(own, n.Entry) and isinstance(own.arg, n.Symbol):
        return tree, own.arg, own.arg, lambda slope: n.Entry(slope, own.positions)
    if isinstance(own, n.Symbol) and not own.law:
        return tree, own, own, lambda slope: slope
    if reading.exact and not (isinstance(own, n.Symbol) or tree.typed in context.bound):
        raise Inexact(f"{tree.typed} is not a variable, so there is no derivative in it.")
    return tree, n.Symbol(tree.typed, own.shape, latex=tree.typed), own, lambda slope: slope


def _slot(reading: State, tree: Tree, context: Context) -> int | None:
    """Which argument of a call the derivative is in, if the call only names the point at which it is taken."""
    call, variable, *second = tree.parts
    head, *arguments = call.parts
    assert isinstance(head, Name)
    if variable.kind == "label":
        return 0
    if not isinstance(variable, Name) or (second and second[0] != variable):
        return None
    found = definitions.find(reading, head, call.text, context)
    own = found.parameters.index(variable) if found and variable in found.parameters else None
    mentioned = any(each.text == variable.text for part in call.parts for each in names_in(part))
    exactly = any(each == variable for part in call.parts for each in names_in(part))
    if own is not None and arguments[own] != variable:
        if exactly or arguments[1:]:
            if tree.text == "d" and exactly:
                return None
            raise Inexact(
                f"the derivative of {head.typed} is ambiguous: it may be at that point, or of the composition."
            )
        return own
    if (
        tree.text == "nabla"
        and exactly
        and variable not in arguments
        and not any(each == variable for each in names_in(head))
    ):
        raise Inexact(f"the gradient of {head.typed} is ambiguous: it may be at that point, or of the composition.")
    return (
        0
        if len(arguments) == 1 and not exactly and mentioned and not found and isinstance(arguments[0], Name)
        else None
    )


def _of_call(reading: State, call: Tree, slot: int, context: Context) -> Term:
    head = call.parts[0]
    assert isinstance(head, Name)
    arguments = [reading.term(part, context) for part in call.parts[1:]]
    found = definitions.find(reading, head, call.text, context)
    if arguments[1:] and not reading.exact:
        # Nothing says in which argument it is, so it is a function of its own.
        name = replace(head, text=rf"\nabla {head.text}")
        reading.labels.chosen[name.key + "("] = reading.symbols.kind(arguments[0])
        value = definitions.called(reading, name, call.text, arguments, context)
        return reading.shapes.alike((value, arguments[0]), "compare")[0]
    if arguments[1:]:
        raise Inexact(f"{head.typed} has several arguments. Name the variable, as in \\nabla_{{x}}.")
    point = arguments[slot]
    parameter = found.parameters[slot] if found else None
    typed = parameter.typed if isinstance(parameter, Name) else r"\xi"
    declared = found.statement.setting.declared.names.get(typed) if found else None
    x = declared if isinstance(declared, n.Symbol) else reading.symbols.dummy(typed, head.template, point)
    value = definitions.called(reading, head, call.text, [x], context)
    value = value.body if isinstance(value, n.Defined) else value
    if not value.is_scalar:
        raise Inexact(outside("the derivative of a vector or a matrix"))
    point = reading.shapes.alike((x, point), "substitute between")[1]
    if isinstance(value, Value) and value.part == VALUE and value.point == reading.shapes.settled(x):
        return value.at(reading.shapes.settled(point), GRADIENT)
    return n.Grad(reading.shapes.settled(value), reading.shapes.settled(x), point)


def _again(first: Term) -> Term:
    """The derivative of a first derivative, in the same variable. In a vector, that is the Hessian."""
    if isinstance(first, Value) and first.part == GRADIENT:
        return first.at(first.point, HESSIAN)
    gradient = first.arg if isinstance(first, n.Entry) else first
    if not isinstance(gradient, n.Grad):
        raise Inexact(_HIGHER)
    x = gradient.variable
    slope = n.Grad(gradient.body, x, x)
    if isinstance(first, n.Entry):
        return n.Entry(n.Grad(n.Entry(slope, first.positions), x, gradient.at), first.positions)
    if x.is_scalar:
        return n.Grad(slope, x, gradient.at)
    if x.shape[1] != 1 or any(isinstance(part, Call) for part in walk(slope)):
        raise Inexact(_HIGHER)
    i, j = (n.Index(name, x.shape[0]) for name in "ij")
    return Notation("jacobian", (n.Entries(n.Grad(slope[i], x, gradient.at)[j], (i, j)),))


def _value_at(reading: State, tree: Tree, context: Context) -> Term:
    """A formula with a point put in for its variable. It has to show the variable, and nothing may hide it."""
    body, name, point = tree.parts
    assert isinstance(name, Name)
    value = reading.term(point, context)
    x = n.Symbol(name.typed, reading.term(name, context.binding({}, frozenset([name.text]))).shape, latex=name.typed)
    term = reading.term(body, replace(context.binding({name.typed: x}, frozenset([name.text])), differentiating=True))
    value = reading.shapes.alike((x, value), "substitute between")[1]
    term, x = reading.shapes.settled(term), reading.shapes.settled(x)
    if x not in term.free or hides(term, name.text):
        raise Inexact(f"what is evaluated does not show how it depends on {name.typed}.")
    return substitute(term, {x: value})


def _evaluated(reading: State, tree: Tree, context: Context) -> Term:
    gradient, variable, point = (reading.term(part, context) for part in tree.parts)
    if not isinstance(gradient, n.Grad) or gradient.at != variable:
        return reading.opaque(
            f"{SLOT}|_{{{variable}={SLOT}}}", [gradient, point], gradient.shape, outside("a bar that evaluates")
        )
    point = reading.shapes.alike((gradient.variable, point), "substitute between")[1]
    return substitute(reading.shapes.settled(gradient), {reading.shapes.settled(gradient.variable): point})
