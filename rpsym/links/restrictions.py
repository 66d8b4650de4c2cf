"""A vector with a set beneath it is its entries in that set, if the link also has those outside the set."""

from __future__ import annotations

import re
from collections.abc import Iterator

from rpsym.links.premises import Fact
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.notation import Notation
from rpsym.terms.opaque import Call
from rpsym.terms.traversal import walk

_OUTSIDE = re.compile(r"(?P<whole>[^_]+)_(?P<set>(\\mathcal)?[A-Z](_\w)?)\^(c|\\complement)")
_PART = re.compile(r"[^_]+(_(\\mathcal)?[IJST](_\w)?(\^(c|\\complement))?)")


def facts(link: n.Relation) -> Iterator[Fact]:
    """The 1-norm and the square of the length are sums over the entries."""
    norms = [x for x in walk(link) if getattr(x, "kind", "") == "l1" or getattr(x, "function", "") == "norm"]
    named = (x for x in norms if isinstance(x, Term) and isinstance(_argument(x), n.Symbol | Call))
    sizes = {(type(x), _spelled(_argument(x))): x for x in named}
    for (kind, name), rest in sizes.items():
        if found := _OUTSIDE.fullmatch(name):
            whole, part = (sizes.get((kind, each)) for each in (found["whole"], f"{found['whole']}_{found['set']}"))
            if whole is not None and part is not None and _argument(whole).shape[1] == 1:
                a, b, c = (x if kind is Notation else x**2 for x in (whole, part, rest))
                yield Fact(n.Compare("=", a, b + c), ())


def has_parts(link: n.Relation) -> bool:
    """Whether it may have vectors with no entry in common, for which the triangle inequality is an equation."""
    return any(_PART.fullmatch(_spelled(x)) for x in walk(link) if isinstance(x, n.Symbol | Call))


def has_signed_parts(link: n.Relation) -> bool:
    """Whether it has both x^+ and x^-, which x ties together."""
    names = {_spelled(x) for x in walk(link) if isinstance(x, n.Symbol | Call | Notation | n.Apply)}
    return any(each.endswith("^-") and each[:-1] + "+" in names for each in names)


def _spelled(name: Term) -> str:
    return re.sub("[{} ]", "", str(name)).replace("**", "^")


def _argument(norm: n.Node) -> Term:
    assert isinstance(norm, Notation | n.Apply)
    return norm.args[0] if isinstance(norm, Notation) else norm.arg
