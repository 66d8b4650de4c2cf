"""Say which part of a term has no closed form, and what is in the way."""

from collections.abc import Sequence
from contextlib import suppress

from rpsym.kernel.budget import Exhausted
from rpsym.kernel.conditions import conditions, promises, substitute_closed
from rpsym.kernel.differential import differential
from rpsym.kernel.inference import RuleError
from rpsym.kernel.normal.moments import MAX_ORDER
from rpsym.search import calculus
from rpsym.search.closed_form.readings import shortest
from rpsym.search.closed_form.skeleton import OPERATORS, atoms
from rpsym.search.state import DEAD_END, SOLVER, Search
from rpsym.terms import nodes as n
from rpsym.terms.build import exists
from rpsym.terms.functions import Function, is_of_any_law
from rpsym.terms.nodes import Node, Relation, Term
from rpsym.terms.notation import Notation
from rpsym.terms.ranges import Range
from rpsym.terms.traversal import walk

_LONGEST = 300  # characters of a formula in a message
_WORK = 30_000


def shown(formula: Node) -> str:
    text = str(formula)
    return text if len(text) <= _LONGEST else f"{text[:_LONGEST]} ..."


def no_closed_form(part: Term, x: Term, cause: str) -> str:
    """The part is named as x writes it."""
    around = (each for each in walk(x) if isinstance(each, Notation) and each.kind == "Max" and each.args == (part,))
    return f"no closed form was found for {shown(next(around, part))}: {cause}"


def is_given(part: Term) -> bool:
    """Whether it is a mean that only a hypothesis could settle, and so may stand in a result."""
    randoms = [x for x in walk(part) if isinstance(x, n.Symbol) and x.law]
    return not isinstance(part, n.Minimum | n.Grad) and any(map(is_of_any_law, randoms))


def left_in(result: Term) -> list[Term]:
    """The means, gradients and minima, innermost first."""
    return [part for part in walk(result) if isinstance(part, OPERATORS)]


def unsettled(result: Term) -> list[Term]:
    """Those of them that a closed form would not have."""
    return [part for part in left_in(result) if not is_given(part)]


def obstacle(search: Search, x: Term, result: Term, unproved: Sequence[Relation]) -> str:
    """`unproved` are the conditions of x that had to be granted."""
    for part in sorted(left_in(result), key=is_given)[:1]:
        cause = "no rule applies to it."
        with suppress(Exhausted, RecursionError, *DEAD_END), search.algebra.budget.at_most(_WORK):
            if isinstance(part, n.Minimum):
                cause = _of_minimum(search, part)
            elif isinstance(part, n.Grad):
                cause = _of_gradient(search, part)
            else:
                cause = _of_mean(part, exists(part) in unproved)
        return no_closed_form(part, x, cause)
    for whole in (part for part in walk(result) if isinstance(part, Range)):
        return no_closed_form(whole, x, "no formula was found whose steps are its terms.")
    return f"no simpler form of {shown(x)} was found, so there is nothing to state."


def _of_mean(mean: Term, may_not_exist: bool) -> str:
    if is_given(mean):
        return "it is over a variable of any law. Assume what its mean is, or give it a named law."
    if not isinstance(mean, n.Expect):
        return "what is given is not a linear function of normal symbols."
    doubt = " Nor was it shown to exist, which may need a hypothesis." * may_not_exist
    divisors = (1 / part.denominator for part in walk(mean.body) if isinstance(part, n.Div))
    body = mean.body
    while hard := [part for part in (*atoms(body), *divisors) if set(part.randoms) & set(mean.over)]:
        if not isinstance(hard[0], n.Defined):
            over = " and ".join(x.name for x in hard[0].randoms if x in mean.over)
            return f"{shown(hard[0])} is not a polynomial in {over}, and no rule gives this mean.{doubt}"
        body = hard[0].body
    for x in (x for x in mean.over if x.law and x.law.kind == "iid"):
        remedy = "Declare its kurtosis, or name its law." if x.law and x.law.kurtosis is None else "Name its law."
        return f"the declaration of {x} does not fix this moment. {remedy}"
    return f"it is a moment of too high an order. No order above {MAX_ORDER} is tried, and fewer of a haar matrix."


def away_from_kinks(part: Term) -> list[Relation]:
    """That the formula for a gradient divides by nothing that is zero or singular."""
    with suppress(RuleError):
        if isinstance(part, n.Grad) and part.at == part.variable:
            own = conditions(differential(part.body, part.variable, n.Symbol("h", part.variable.shape), {}))
            regular = (x for x in own if getattr(x, "op", "") == "!=" or getattr(x, "kind", "") == "invertible")
            return [x for x in regular if not x.randoms and x not in conditions(part)]
    return []


def _of_gradient(search: Search, grad: n.Grad) -> str:
    try:
        derivative = differential(grad.body, grad.variable, n.Symbol("h", grad.variable.shape), {})
    except RuleError as error:
        return f"{error}."
    for condition in conditions(derivative):
        if not search.shows(condition, SOLVER):
            return f"its formula needs {shown(condition)}. Assume that, if it holds."
    return "its derivative could not be written as a gradient."


def _of_minimum(search: Search, minimum: n.Minimum) -> str:
    x = minimum.variable
    search.subjects.insert(0, exists(minimum))
    for f in (f for f in minimum.free if isinstance(f, Function) and f.kind == "function"):
        return f"the function {f} has no formula."
    for point in calculus.stationary_points(search, minimum):
        for condition in conditions(point):
            if not search.shows(condition, SOLVER):
                return f"its stationary point needs {shown(condition)}. Assume that, if it holds."
        written = shortest(search, point, avoid=minimum)
        limits = [substitute_closed(limit, {x: written}) for limit in minimum.constraints]
        if any(getattr(limit, "op", "") == "=" and not search.shows(limit, SOLVER) for limit in limits):
            return "no point that meets its constraints was shown to be the best. It may need a rank or a sign assumed."
        for condition in (*promises(x, written), *limits):
            if not search.shows(condition, SOLVER):
                return f"its stationary point is allowed only if {shown(condition)}. Assume that, if it holds."
        best = "the only best point" if minimum.arg else "the best point"
        return f"{x} = {shown(written)} is stationary, but was not shown to be {best}."
    return f"no formula was found for a point {x} at which it is stationary."
