"""A vector with a set beneath it is its entries in that set, if the link also has those outside it or its size."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from rpsym.links.premises import Fact
from rpsym.paper.facts import naming
from rpsym.paper.facts.scope import Scope
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.notation import Notation
from rpsym.terms.opaque import BOUND, SLOT, UNNAMED, Call, Over
from rpsym.terms.traversal import walk

_RESTRICTED = re.compile(r"(?P<whole>[^_]+)_(?P<set>(\\mathcal)?[A-Z](_\w)?)(?P<outside>\^(c|\\complement))?")
_PART = re.compile(r"[^_]+(_(\\mathcal)?[IJST](_\w)?(\^(c|\\complement))?)")


def facts(scope: Scope, link: n.Relation, known: Sequence[Fact]) -> Iterator[Fact]:
    """The 1-norm and the square of the length are sums over the entries."""
    parts = list(walk(link, *(fact.relation for fact in known)))
    norms = [x for x in parts if getattr(x, "kind", "") == "l1" or getattr(x, "function", "") == "norm"]
    named = (x for x in norms if isinstance(x, Term) and isinstance(_argument(x), n.Symbol | Call))
    sizes = {(type(x), _spelled(_argument(x))): x for x in named if _argument(x).shape[1] == 1}
    sums = [x for x in parts if isinstance(x, Over) and x.kind == "sum"]
    for (kind, name), own in sizes.items():
        if not (found := _RESTRICTED.fullmatch(name)):
            continue
        if any(naming.is_more_than_a_part(scope, x) for x in (name, f"{found['whole']}_{found['set']}")):
            continue
        whole, inner = (sizes.get((kind, each)) for each in (found["whole"], f"{found['whole']}_{found['set']}"))
        if found["outside"] and whole is not None and inner is not None:
            yield Fact(n.Compare("=", _additive(whole), _additive(inner) + _additive(own)), ())
        over = [x for x in sums if _spelled(x.label) == rf"\sum_{BOUND}\in{name.partition('_')[2]}"]
        if whole is not None and (over or found["outside"] or any(x.startswith(f"{name}^") for _, x in sizes)):
            yield Fact(own <= whole, ())
        for total in over if getattr(link, "op", "=") != "=" and kind is Notation else ():
            if total.variables[0].name == UNNAMED:
                yield Fact(own <= n.Apply("sqrt", total) * n.Apply("norm", _argument(own)), ())
        for total, entry in ((x, y) for x in over for y in walk(x.body) if _is_entry(y, found["whole"], x)):
            body = abs(entry) if kind is Notation else entry**2  # type: ignore[operator,arg-type]
            yield Fact(n.Compare("=", _additive(own), replace(total, body=body)), (), True)


def _additive(norm: Term) -> Term:
    return norm if isinstance(norm, Notation) else norm**2


def _is_entry(part: n.Node, whole: str, total: Over) -> bool:
    is_member = isinstance(part, Call) and part.is_scalar and part.args == total.variables
    return is_member and _spelled(getattr(part, "name", "")) == f"{whole}_{SLOT}"


def has_parts(link: n.Relation) -> bool:
    """Whether it may have vectors with no entry in common, for which the triangle inequality is an equation."""
    return any(_PART.fullmatch(_spelled(x)) for x in walk(link) if isinstance(x, n.Symbol | Call))


def has_signed_parts(link: n.Relation) -> bool:
    """Whether it has both x^+ and x^-, which x ties together."""
    names = {_spelled(x) for x in walk(link) if isinstance(x, n.Symbol | Call | Notation | n.Apply)}
    return any(each.endswith("^-") and each[:-1] + "+" in names for each in names)


def _spelled(name: object) -> str:
    return re.sub("[{} ]", "", str(name)).replace("**", "^")


def _argument(norm: n.Node) -> Term:
    assert isinstance(norm, Notation | n.Apply)
    return norm.args[0] if isinstance(norm, Notation) else norm.arg
