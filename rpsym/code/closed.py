"""From a formula and a list of symbols, as a user gives them, to a closed term and its arguments."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import cache

from rpsym.code.parameters import Parameter
from rpsym.code.structure import is_semidefinite, is_symmetric
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.functions import Function, Value
from rpsym.terms.notation import Notation
from rpsym.terms.probability import OfJointLaw
from rpsym.terms.ranges import Range
from rpsym.terms.traversal import map_children

_EXAMPLE = "as in to_numpy(X @ beta, [X, beta])"


def parameters_of(symbols: object) -> dict[n.Node, Parameter]:
    """Each thing that is listed, and the symbol that stands for it."""
    if isinstance(symbols, n.Node):
        symbols = [symbols]
    if not isinstance(symbols, Iterable) or isinstance(symbols, str | set | frozenset | Mapping):
        raise InputError(f"to_numpy() takes the symbols as a list, in the order of the arguments, {_EXAMPLE}.")
    found: dict[n.Node, Parameter] = {}
    for x in symbols:
        if not (isinstance(x, Parameter | n.Defined) or (isinstance(x, Value) and not x.args)):
            shown = f"the text {x!r:.60}" if isinstance(x, str) else f"{x!s:.60}"
            raise InputError(f"{shown} cannot be an argument. List declared symbols or defined names, {_EXAMPLE}.")
        if x in found:
            raise InputError(f"{x} is listed twice. List each symbol once.")
        found[x] = _stand_in(x)
    return found


def _stand_in(x: Parameter | n.Defined | Value) -> Parameter:
    if isinstance(x, n.Defined):
        flags = {"integer": n.is_integer(x), "symmetric": is_symmetric(x), "psd": is_semidefinite(x)}
        kept = ("integer",) if x.is_scalar else ("symmetric", "psd")
        return n.Symbol(x.name, x.shape, frozenset(flag for flag in kept if flags[flag]))
    return x.function.member if isinstance(x, Value) else x


def _is_open(x: n.Node) -> bool:
    if isinstance(x, Notation | Range):
        return x.kind in ("Max", "jacobian") if isinstance(x, Notation) else x.high is None
    return isinstance(x, n.Expect | n.Variance | n.Grad | n.Minimum | OfJointLaw)


def closed(term: n.Term, listed: Mapping[n.Node, Parameter], derive: Callable[[n.Term], n.Term]) -> n.Term:
    """With its means, derivatives, extrema and series worked out, and a symbol for each listed name."""

    @cache
    def visit(x: n.Node, origin: n.Node | None) -> n.Node:
        if x in listed or isinstance(x, Parameter):
            return listed.get(x, x)
        if isinstance(x, Function):
            remedy = "Add it to the list." if x.kind == "variable" else "Put a symbol in the place of each value."
            raise InputError(f"to_numpy() has no value for {x}, which has no definition. {remedy}")
        if not (isinstance(x, n.Term) and _is_open(x)):
            return map_children(x, lambda part: visit(part, origin))
        if origin is not None:
            raise InputError(
                f"to_numpy() needs a closed formula, and derive() finds none for {origin!s:.200}. "
                "Give what it needs with assuming=[...], or write the closed form yourself."
            )
        return visit(derive(x), x)

    found = visit(term, None)
    assert isinstance(found, n.Term)
    return found
