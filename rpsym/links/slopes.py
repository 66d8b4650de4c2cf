"""The chain rule through opaque terms. What is left for the prover are gradients of terms that it knows."""

from dataclasses import replace
from functools import cache

from rpsym.kernel.conditions import inner
from rpsym.links.linear import logged
from rpsym.links.special import SLOPES
from rpsym.terms import nodes as n
from rpsym.terms.declare import symbol
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import BOUND, INTERVAL, SLOT, Call, Over, hides
from rpsym.terms.substitution import fresh, substitute
from rpsym.terms.traversal import N, map_children


def chained(formula: N) -> N:
    @cache
    def visit(part: n.Node) -> n.Node:
        part = replace(part, body=logged(part.body)) if isinstance(part, n.Grad) else part
        part = part if isinstance(part, n.Symbol) else map_children(part, visit)
        if isinstance(part, n.Grad) and _opaque_parts(part.body, part.variable):
            x = fresh(part.variable)
            return _gradient(substitute(part.body, {part.variable: x}), x, part.at)
        return part

    result: N = visit(formula)  # type: ignore[assignment]
    return result


def _opaque_parts(node: n.Node, x: n.Symbol) -> dict[Term, None]:
    if x not in node.free:
        return {}
    if isinstance(node, Call | Over):
        return {node: None}
    return {part: None for child in node.children for part in _opaque_parts(child, x)}


def _gradient(body: Term, x: n.Symbol, at: Term) -> Term:
    parts = _opaque_parts(body, x)
    if not parts:
        return n.Grad(body, x, at)
    # A mean or an integral may not commute with the derivative, since its law or its limits may move.
    finite = all(_is_finite(part, x) or _moves_by_its_ends(part, x) for part in parts if isinstance(part, Over))
    hidden = any(isinstance(part, n.Grad) and _opaque_parts(part.body, x) for part in _within(body))
    if not finite or hidden or not all(part.is_scalar for part in parts):
        return Call(rf"\nabla {SLOT}({SLOT})", (Over("other", BOUND, (), (x,), body), at), x.shape)
    if body in parts:
        return _of_part(body, x, at)
    stand_ins = {part: symbol("t", n.SCALAR) for part in parts}
    plain = _swapped(body, stand_ins)
    values = {t: substitute(part, {x: at}) for part, t in stand_ins.items()}
    terms = [n.Grad(substitute(plain, values), x, at)] if x in plain.free else []
    for part, t in stand_ins.items():
        others = {old: new for old, new in values.items() if old != t}
        terms.append(n.Mul(n.Grad(substitute(plain, {**others, x: at}), t, values[t]), _of_part(part, x, at)))  # type: ignore[arg-type]
    return n.Add(tuple(terms)) if terms[1:] else terms[0]


def _is_finite(total: Over, x: n.Symbol) -> bool:
    return total.kind == "sum" and r"\infty" not in total.label and not any(x in each.free for each in total.limits)


def _moves_by_its_ends(integral: Over, x: n.Symbol) -> bool:
    is_still = x not in integral.body.free and not hides(integral.body, x.name)
    return integral.kind == "integral" and integral.label == INTERVAL and is_still


def _within(node: n.Node) -> list[n.Node]:
    return (
        [] if isinstance(node, Call | Over) else [node, *(part for child in node.children for part in _within(child))]
    )


def _of_part(part: Term, x: n.Symbol, at: Term) -> Term:
    if isinstance(part, Over) and part.kind == "integral":
        low, high = (
            substitute(part.body, {part.variables[0]: substitute(end, {x: at})}) * _gradient(end, x, at)
            for end in part.limits
        )
        return high - low
    if isinstance(part, Over):
        own = {old: fresh(old) for old in part.variables if old in at.free}
        variables = tuple(own.get(old, old) for old in part.variables)
        return replace(part, variables=variables, body=_gradient(substitute(part.body, own), x, at))
    assert isinstance(part, Call)
    point = tuple(substitute(each, {x: at}) for each in part.args)
    terms: list[Term] = []
    for place, argument in enumerate(part.args):
        if x in argument.free:
            slope: Term = Call(rf"\partial_{{{place + 1}}} {part.name}", point, argument.shape)
            slope = SLOPES[part.name](point[0]) if part.name in SLOPES and argument.is_scalar else slope
            terms.append(
                slope if argument == x and "symmetric" not in x.flags else _gradient(inner(slope, argument), x, at)
            )
    return n.Add(tuple(terms)) if terms[1:] else terms[0]


def _swapped(term: Term, changes: dict[Term, n.Symbol]) -> Term:
    return (
        changes[term]
        if term in changes
        else term
        if isinstance(term, n.Symbol)
        else map_children(term, lambda child: _swapped(child, changes))
    )
