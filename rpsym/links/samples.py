"""A bar marks the average of a sample x_1, ..., x_n. A verdict that rests on that says so among its symbols."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rpsym.links.index_sets import Order, is_from_one
from rpsym.links.premises import Fact
from rpsym.paper.facts import naming
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.words import word_set
from rpsym.records.document import SymbolReading
from rpsym.terms import nodes as n
from rpsym.terms.opaque import RANGE, Call, Over
from rpsym.terms.traversal import walk

_BARRED = re.compile(r"(\\(?:bar|overline)\{(.*)\})(?:_.*)?")
_AVERAGES = word_set("mean means average averages")
# Under a bar, these are more often a bound, or are averaged in their squares.
_SCALES = tuple("\\" + each for each in ("sigma", "eta", "gamma", "lambda", "rho", "kappa", "tau", "alpha"))
_OTHERS = word_set(
    "population weighted true expected expectation prior posterior moving running centered centred"
    " converge converges limit bound bounded upper lower largest steady equilibrium nominal"
)


def _letter(member: Call) -> str:
    return member.name.partition("_")[0] if member.is_member and "^" not in member.name else ""


def average(bar: n.Symbol | Call, link: n.Relation, scope: Scope, order: Order) -> Iterator[Fact]:
    """A barred name that the paper does not define, or call anything but an average."""
    if not (found := _BARRED.fullmatch(bar.name)) or (isinstance(bar, Call) and not bar.is_member):
        return
    if found[2] in _SCALES or not naming.is_left_open(scope, found[1], _AVERAGES, _OTHERS):
        return
    sums = [x for x in walk(link) if isinstance(x, Over) and is_from_one(x)]
    own = bar.args if isinstance(bar, Call) else ()
    members = (
        (total, x)
        for total in sums
        for x in walk(total.body)
        if isinstance(x, Call) and _letter(x) == found[2] and x.shape == bar.shape and total.variables[0] in x.args
        if own == tuple(each for each in x.args if each != total.variables[0])
        or (own == total.limits[1:] and not x.args[1:])
        if order.is_last(total.limits[1]) or own == total.limits[1:]
    )
    for total, member in list(members)[: len({x.limits for x in sums}) == 1]:
        value = Over("sum", RANGE, total.limits, total.variables, member) / total.limits[1]
        reads = SymbolReading(str(bar), f"the average of the {member}", "inferred")
        yield Fact(n.Compare("=", bar, value), (), True, reads=(reads,))
