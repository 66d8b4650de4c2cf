"""Derivatives and means: one passes under a mean whose law stays, and that of a density adds up to 0."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from rpsym.links import linear
from rpsym.links.chances import Chances
from rpsym.links.means import conditions_of, is_mean
from rpsym.links.premises import Fact
from rpsym.links.probabilities import is_density
from rpsym.paper.facts import naming
from rpsym.paper.facts.scope import Scope
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import Call, Granted, Over, hides
from rpsym.terms.traversal import walk

# A law with such a letter, or one of whole paths, mostly moves with the parameters.
_MOVING = re.compile(r"(?<![a-z\\])[pq]|\\(pi|tau|rho)")
_DRAWING = re.compile(r"\\sim|\b(drawn?|sampled?|distribut\w+|density|law|policy|encoder)\b")


def laws(term: Term, chances: Chances, scope: Scope) -> Iterator[Fact]:
    match term:
        case n.Grad(Over() as mean, x, at) if is_mean(mean) and at == x and _stays(mean, x, scope):
            needs = Granted(mean, "may be differentiated under the mean"), Granted(x, "does not change the mean's law")
            yield Fact(n.Compare("=", term, replace(mean, body=n.Grad(mean.body, x, x))), (), True, needs=needs)
        case n.Grad(Over("sum" | "integral") as total) if chances.summed_out(total) == n.as_term(1):
            yield Fact(n.Compare("=", term, n.as_term(0, term.shape)), (), True)
        case Over("sum" | "integral") if any(isinstance(x, n.Grad) for x in walk(term.body)):
            if (value := linear.evaluated(term, lambda core: _vanishing(core, chances))) is not None:
                need = Granted(term, "is the derivative of a sum or an integral whose range stays")
                yield Fact(n.Compare("=", term, value), (), True, needs=(need,))


def _stays(mean: Over, x: n.Symbol, scope: Scope) -> bool:
    given = conditions_of(mean)
    if any(x.name in each and _DRAWING.search(each) for each in naming.texts_on(scope, scope.link.letters)):
        return False
    if x not in mean.body.free or given.items or _MOVING.search(given.law) or hides(mean, x.name):
        return False
    return not any(x in each.free for each in mean.limits) and not any(
        isinstance(each, Call) and is_density(each) and given.is_of_the_usual_law for each in walk(mean.body)
    )


def _vanishing(core: Over, chances: Chances) -> Term | None:
    """The gradient of a density, as it is or as the density times its score."""
    match core.body:
        case n.Grad(Call() as density, x, at):
            pass
        case n.Mul(Call() as density, n.Grad(n.Apply("log", logged), x, at)) if logged == density:
            pass
        case n.Mul(n.Grad(n.Apply("log", logged), x, at), Call() as density) if logged == density:
            pass
        case _:
            return None
    is_whole = at == x and x not in core.variables and chances.summed_out(replace(core, body=density)) == n.as_term(1)
    return n.as_term(0, core.shape) if is_whole else None
