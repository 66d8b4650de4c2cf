"""The chain rule through opaque terms. What is left for the prover are gradients of terms that it knows."""

from dataclasses import dataclass, replace
from functools import cache

from rpsym.kernel.conditions import inner
from rpsym.links.linear import logged
from rpsym.links.special import SLOPES
from rpsym.terms import nodes as n
from rpsym.terms.declare import symbol
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import BOUND, INTERVAL, SLOT, Call, Granted, Over, hides, undotted
from rpsym.terms.substitution import fresh, substitute
from rpsym.terms.traversal import N, map_children, walk


def exchanges(formula: n.Node) -> list[n.Relation]:
    """The conditions for taking each of its derivatives under the integral signs."""
    found: list[n.Relation] = []
    for slope in (x for x in walk(formula) if isinstance(x, n.Grad)):
        for integral in (x for x in walk(slope.body) if isinstance(x, Over) and _is_steady(x, slope.variable)):
            # A density such as q(z) often has parameters that it does not show.
            still = (x for x in walk(integral.body) if isinstance(x, Call) and slope.variable not in x.free)
            found.append(Granted(integral, "may be differentiated under the integral sign"))
            found += [Granted(x, f"does not depend on {SLOT}", (slope.variable,)) for x in still if not x.is_member]
    return found


def _is_steady(integral: Over, x: n.Symbol) -> bool:
    """Whether it is an integral that moves with the variable, and by its body alone."""
    is_named = hides(replace(integral, body=n.as_term(1)), x.name) or any(x in each.free for each in integral.limits)
    return integral.kind == "integral" and x in integral.free and not (is_named or hides(integral.body, x.name))


def chained(formula: N, under_integrals: bool = False) -> N:
    @cache
    def visit(part: n.Node) -> n.Node:
        part = replace(part, body=logged(part.body)) if isinstance(part, n.Grad) else part
        part = part if isinstance(part, n.Symbol) else map_children(part, visit)
        if (path := undotted(part)) is not None:
            return Call(rf"\partial_{{{len(path.args)}}} {path.name}", path.args, path.shape)
        if isinstance(part, n.Grad) and _opaque_parts(part.body, part.variable):
            x = fresh(part.variable)
            return _Slopes(x, part.at, under_integrals).of(substitute(part.body, {part.variable: x}))
        return part

    result: N = visit(formula)  # type: ignore[assignment]
    return result


def _opaque_parts(node: n.Node, x: n.Symbol) -> dict[Term, None]:
    if x not in node.free:
        return {}
    if isinstance(node, Call | Over):
        return {node: None}
    return {part: None for child in node.children for part in _opaque_parts(child, x)}


@dataclass(frozen=True)
class _Slopes:
    """Gradients in x, at a point."""

    x: n.Symbol
    at: Term
    under_integrals: bool

    def of(self, body: Term) -> Term:
        x, at = self.x, self.at
        parts = _opaque_parts(body, x)
        if not parts:
            return n.Grad(body, x, at)
        hidden = any(isinstance(part, n.Grad) and _opaque_parts(part.body, x) for part in _within(body))
        if hidden or not all((part.is_scalar or self._is_path(part)) and self._passes(part) for part in parts):
            return Call(rf"\nabla {SLOT}({SLOT})", (Over("other", BOUND, (), (x,), body), at), x.shape)
        if body in parts:
            return self._of_operator(body) if isinstance(body, Over) else self._of_call(body)
        stand_ins = {part: symbol("t", part.shape) for part in parts}
        plain = _swapped(body, stand_ins)
        values = {t: substitute(part, {x: at}) for part, t in stand_ins.items()}
        terms: list[Term] = [n.Grad(substitute(plain, values), x, at)] if x in plain.free else []
        for part, t in stand_ins.items():
            others = {old: new for old, new in values.items() if old != t}
            slope = n.Grad(substitute(plain, {**others, x: at}), t, values[t])
            terms.append(n.Mul(slope, self.of(part)) if part.is_scalar else inner(slope, self._velocity(part)))
        return n.Add(tuple(terms)) if terms[1:] else terms[0]

    def _is_path(self, part: Term) -> bool:
        """Whether it is an array that moves with the time alone."""
        *others, time = part.args if isinstance(part, Call) else (part,)
        return time == self.x and self.x.is_scalar and not any(self.x in each.free for each in others)

    def _velocity(self, path: Term) -> Term:
        assert isinstance(path, Call)
        return Call(rf"\partial_{{{len(path.args)}}} {path.name}", (*path.args[:-1], self.at), path.shape)

    def _passes(self, part: Term) -> bool:
        """A mean or an integral may not commute with the derivative, since its law or its limits may move."""
        if not isinstance(part, Over) or (self.under_integrals and _is_steady(part, self.x)):
            return True
        return _is_finite(part, self.x) or _moves_by_its_ends(part, self.x)

    def _of_operator(self, part: Over) -> Term:
        if _moves_by_its_ends(part, self.x):
            low, high = (
                substitute(part.body, {part.variables[0]: substitute(end, {self.x: self.at})}) * self.of(end)
                for end in part.limits
            )
            return high - low
        own = {old: fresh(old) for old in part.variables if old in self.at.free}
        variables = tuple(own.get(old, old) for old in part.variables)
        return replace(part, variables=variables, body=self.of(substitute(part.body, own)))

    def _of_call(self, part: Term) -> Term:
        assert isinstance(part, Call)
        point = tuple(substitute(each, {self.x: self.at}) for each in part.args)
        terms: list[Term] = []
        for place, argument in enumerate(part.args):
            if self.x in argument.free:
                slope: Term = Call(rf"\partial_{{{place + 1}}} {part.name}", point, argument.shape)
                slope = SLOPES[part.name](point[0]) if part.name in SLOPES and argument.is_scalar else slope
                is_whole = argument == self.x and "symmetric" not in self.x.flags
                terms.append(slope if is_whole else self.of(inner(slope, argument)))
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


def _swapped(term: Term, changes: dict[Term, n.Symbol]) -> Term:
    return (
        changes[term]
        if term in changes
        else term
        if isinstance(term, n.Symbol)
        else map_children(term, lambda child: _swapped(child, changes))
    )
