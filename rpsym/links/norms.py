"""The triangle inequality, homogeneity, submultiplicativity, duality, Jensen and Cauchy-Schwarz, for one relation.

Which arguments add or multiply up to which is guessed from their values, and then proved.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import combinations, pairwise, permutations, product

import numpy as np

from rpsym.links import linear
from rpsym.links.linear import range_of
from rpsym.links.model import Model, Undefined
from rpsym.links.signs import keeps_sign, sign_flags
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.notation import Notation
from rpsym.terms.opaque import LINEAR, SLOT, Call, Over
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import walk

_NORM = rf"\|{SLOT}\|"
_MULTIPLYING = ("norm", "spectral", f"{_NORM}_{{2}}")
_DUALS = (f"{_NORM}_{{*}}", rf"{_NORM}_{{\star}}", rf"{_NORM}_{{\ast}}")
_BARE = f"{_NORM}_{{}}"
_MOST = 7
Norm = tuple[str, Term, Term]  # its name, its argument and itself


def lemmas(
    relation: n.Relation, facts: Sequence[n.Relation], is_proved: Callable[[n.Compare], bool]
) -> Iterator[n.Relation]:
    """Of the facts, only the norms of matrices count."""
    norms = [each for part in _outside_binders(relation) if (each := _norm(part))]
    stated = (each for fact in facts for part in _outside_binders(fact) if (each := _norm(part)))
    norms = list(dict.fromkeys((*norms, *(each for each in stated if 1 not in each[1].shape))))[:_MOST]
    overs = [part for part in _outside_binders(relation) if isinstance(part, Over) and part.is_scalar]
    for own, over in product(norms, overs[:_MOST]):
        with suppress(InputError):
            yield from _inside(own, over, is_proved)
    yield from _dual(norms)
    yield from _jensen(overs[:_MOST])
    yield from _cauchy_schwarz([each for each in overs if each.kind in LINEAR and keeps_sign(each)][:_MOST], is_proved)
    model = next((each for each in map(Model, range(8)) if _defines(each, norms)), None)
    for own in norms if model and len(norms) > 1 else ():
        assert model
        others = [each for each in norms if each is not own]
        for combination, bound in (*_sums(own, others), *_products(own, others)):
            with suppress(Undefined):
                equation = n.Compare("=", own[1], combination)
                if model.equal(equation) and is_proved(equation):
                    yield own[2] <= bound


def _inside(own: Norm, bound: Over, is_proved: Callable[[n.Compare], bool]) -> Iterator[n.Relation]:
    """The norm of a sum, a mean or an integral is at most that of the norms, and likewise for squares."""
    yield from _around(own, bound, is_proved) if isinstance(own[1], n.Add) else ()
    scale, over = _scaled(own[1])
    if not (isinstance(over, Over) and over.kind in LINEAR and keeps_sign(over) and range_of(over) == range_of(bound)):
        return
    body = substitute(over.body, dict(zip(over.variables, bound.variables, strict=True)))
    norm, pointwise = own[2], _of(own, body)
    if not set(bound.variables).isdisjoint(over.free):
        return
    if is_proved(n.Compare("<=", pointwise, bound.body)):
        yield norm <= abs(scale) * bound
    elif over.kind != "integral" and r"\infty" not in over.label and is_proved(pointwise**2 <= bound.body):
        yield norm**2 <= scale**2 * replace(over, body=n.as_term(1)) * bound


def _of(own: Norm, argument: Term) -> Term:
    norm = own[2]
    return replace(norm, args=(argument,)) if isinstance(norm, Call | Notation) else n.Apply(own[0], argument)


def _around(own: Norm, bound: Over, is_proved: Callable[[n.Compare], bool]) -> Iterator[n.Relation]:
    """The argument is the average of its values at the points of the range, and a norm is convex."""
    if bound.kind not in LINEAR or not keeps_sign(bound) or (weight := linear.weight_of(bound)) is None:
        return
    at, point = linear.pointwise(n.Compare("=", own[1], own[1]), bound)
    body = substitute(bound.body, dict(zip(bound.variables, point, strict=True)))
    if at.lhs != own[1] and is_proved(_of(own, at.lhs) <= body):
        yield weight * own[2] <= bound


def _dual(norms: Sequence[Norm]) -> Iterator[n.Relation]:
    """The starred norm of a vector is dual to the bare one."""
    for (name, a, starred), (other, b, bare) in permutations(norms, 2):
        if name in _DUALS and other == _BARE and a.shape == b.shape and a.shape[1] == 1:
            yield abs(a.T @ b) <= starred * bare


def _jensen(overs: Sequence[Over]) -> Iterator[n.Relation]:
    for mean in (each for each in overs if each.kind == "mean"):
        match mean.body:
            case n.Apply("exp", arg) if arg.is_scalar:
                inner = replace(mean, body=arg)
                yield from (inner <= n.Apply("log", mean), n.Apply("exp", inner) <= mean)
            case n.Apply("log" | "sqrt" as function, arg) if arg.is_scalar:
                yield mean <= n.Apply(function, replace(mean, body=arg))


def _cauchy_schwarz(overs: Sequence[Over], is_proved: Callable[[n.Compare], bool]) -> Iterator[n.Relation]:
    """If c^2 <= ab at each point, and a and b are not negative, the same holds of their sums."""
    squares = [each for each in overs if sign_flags(each.body)]
    for (a, b), c in product(combinations(squares, 2), overs):
        if c not in (a, b) and range_of(a) == range_of(b) == range_of(c):
            at = [substitute(x.body, dict(zip(x.variables, c.variables, strict=True))) for x in (a, b)]
            if set(c.variables).isdisjoint((*a.free, *b.free)) and is_proved(c.body**2 <= at[0] * at[1]):
                yield c**2 <= a * b


def _outside_binders(node: n.Node) -> list[n.Node]:
    return [part for part in walk(node) if set(part.free) <= set(node.free)]


def _norm(part: n.Node) -> Norm | None:
    if isinstance(part, n.Apply) and part.function in ("norm", "abs", "spectral", "nuclear"):
        return part.function, part.arg, part
    if isinstance(part, Notation) and part.kind in ("l1", "sup"):
        return part.kind, part.args[0], part
    if (
        isinstance(part, Call)
        and part.name.startswith(_NORM)
        and len(part.args) == 1
        and not re.search(r"_\{(0|.*(/|frac))", part.name)
    ):
        return part.name, part.args[0], part
    return None


def _defines(model: Model, norms: Sequence[Norm]) -> bool:
    with suppress(Undefined):
        return all(np.isfinite(model.value(argument)).all() for _, argument, _ in norms)
    return False


def _sums(own: Norm, others: Sequence[Norm]) -> Iterator[tuple[Term, Term]]:
    """The argument as a sum of others, with signs or with the coefficients that it shows."""
    alike = [each for each in others if each[0] == own[0] and each[1].shape == own[1].shape]
    for many in (1, 2, 3):
        for group, signs in product(combinations(alike, many), product((1, -1), repeat=many)):
            yield (
                _total([sign * each[1] for sign, each in zip(signs, group, strict=True)]),
                _total([each[2] for each in group]),
            )
    parts = [_scaled(term) for term in (own[1].terms if isinstance(own[1], n.Add) else [own[1]])]
    matched = [next((each for each in alike if each[1] == rest), None) for _, rest in parts]
    if all(matched):
        yield own[1], _total([abs(scale) * each[2] for (scale, _), each in zip(parts, matched, strict=True) if each])


def _scaled(term: Term) -> tuple[Term, Term]:
    match term:
        case n.Neg(arg):
            return _scaled(arg)
        case n.Mul(left, right) if left.is_scalar and (not right.is_scalar or isinstance(right, Over)):
            scale, rest = _scaled(right)
            return left * scale, rest
        case n.MatMul(left, right):
            scale, rest = _scaled(left)
            return scale, n.MatMul(rest, right)
        case n.Div(top, bottom) if not top.is_scalar:
            scale, rest = _scaled(top)
            return scale / bottom, rest
    return n.as_term(1), term


def _total(terms: Sequence[Term]) -> Term:
    return n.Add(tuple(terms)) if terms[1:] else terms[0]


def _products(own: Norm, others: Sequence[Norm]) -> Iterator[tuple[Term, Term]]:
    """Euclidean, Frobenius and operator norms. A bound on a Frobenius norm keeps one such factor."""
    fitting = [each for each in others if each[0] in _MULTIPLYING]
    for many in (2, 3) if own[0] in _MULTIPLYING else ():
        for group in permutations(fitting, many):
            shapes = [each[1].shape for each in group]
            joined = all(a[1] == b[0] for a, b in pairwise(shapes))
            if (
                joined
                and (shapes[0][0], shapes[-1][1]) == own[1].shape
                and (own[0] != "norm" or any(each[0] == "norm" for each in group))
            ):
                yield reduce(n.MatMul, [each[1] for each in group]), reduce(n.Mul, [each[2] for each in group])
