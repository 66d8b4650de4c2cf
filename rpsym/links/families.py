"""The densities and the masses of the usual laws, where a paper calls one by its name, as in Gamma(x; a, b)."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from rpsym.links.premises import Fact
from rpsym.paper.facts import naming
from rpsym.paper.facts.scope import Scope
from rpsym.records.document import SymbolReading
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import BINOMIAL, FACTORIAL, GAMMA, SLOT, Call
from rpsym.terms.traversal import map_children

_OTHERWISE = re.compile(r"\b(scale|with mean|logits?|natural|quantile|cdf|distribution function|parametri[sz]\w+)\b")
_CALL = re.compile(rf"\\math(?:rm|sf)\{{(\w+)\}}\({SLOT}(?:;|\\mid) {SLOT}(?:, {SLOT})?\)")


class _Family(NamedTuple):
    """If it `has_rate`, some papers give the reciprocal of its last parameter, which they call the scale."""

    names: tuple[str, ...]
    parameters: int
    density: Callable[..., Term]
    has_rate: bool = False


def _exp(x: Term) -> Term:
    return n.Apply("exp", x)


def _gamma(x: Term) -> Term:
    return Call(GAMMA, (x,))


_FAMILIES = (
    _Family(("Bernoulli", "Bern", "Ber"), 1, lambda x, p: p**x * (1 - p) ** (1 - x)),
    _Family(("Binomial", "Binom", "Bin"), 2, lambda x, m, p: Call(BINOMIAL, (m, x)) * p**x * (1 - p) ** (m - x)),
    _Family(("Poisson", "Pois", "Poiss", "Poi"), 1, lambda x, rate: rate**x * _exp(-rate) / Call(FACTORIAL, (x,))),
    _Family(("Beta",), 2, lambda x, a, b: _gamma(a + b) / (_gamma(a) * _gamma(b)) * x ** (a - 1) * (1 - x) ** (b - 1)),
    _Family(("Exponential", "Expon"), 1, lambda x, rate: rate * _exp(-rate * x), has_rate=True),
    _Family(("Gamma", "Gam", "Ga"), 2, lambda x, a, b: b**a / _gamma(a) * x ** (a - 1) * _exp(-b * x), has_rate=True),
    _Family(("InvGamma", "IGa"), 2, lambda x, a, b: b**a / _gamma(a) * x ** (-a - 1) * _exp(-b / x), has_rate=True),
)


def _family(call: n.Node) -> _Family | None:
    found = _CALL.fullmatch(call.name) if isinstance(call, Call) else None
    if not (found and isinstance(call, Call) and all(x.is_scalar for x in (call, *call.args))):
        return None
    return next((x for x in _FAMILIES if found[1] in x.names and x.parameters + 1 == len(call.args)), None)


def laws(call: Call, scope: Scope) -> Iterator[Fact]:
    """A name that the paper defines has that meaning alone."""
    family, word = _family(call), call.name.partition("(")[0]
    if family is None or any(x.role == "definition" and x is not scope.link for x in scope.headed(word)):
        return
    texts = naming.texts_on(scope, frozenset([word]))
    is_scaled = family.has_rate and scope.facts.says(["scale"]) and not any(" rate" in each for each in texts)
    if not (is_scaled or any(map(_OTHERWISE.search, texts))):
        reads = SymbolReading(str(call), f"the {family.names[0]} law" + " with a rate" * family.has_rate, "inferred")
        yield Fact(n.Compare("=", call, family.density(*call.args)), (), True, reads=(reads,))


def with_scales(part: Any) -> Any:
    """With each density written out as if its last parameter were a scale."""
    part = part if isinstance(part, n.Symbol) else map_children(part, with_scales)
    if (family := _family(part)) is None:
        return part
    return family.density(*part.args[:-1], 1 / part.args[-1] if family.has_rate else part.args[-1])
