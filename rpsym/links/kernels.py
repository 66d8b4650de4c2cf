"""The reproducing property: in the space of a kernel, the value of a function is its inner product with k(x, .)."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from rpsym.links.premises import Fact
from rpsym.paper.facts.scope import Scope
from rpsym.terms import nodes as n
from rpsym.terms.opaque import SLOT, UNNAMED, Call, Granted
from rpsym.terms.traversal import walk

_GRAM = r"\langle\cdot,\cdot\rangle_"
_OF_KERNEL = re.compile(r"rangle_\{(\\mathcal\{[HF]\}|[HkK])")
_SECTION = f"({SLOT}, {SLOT})"


def _is_dot(term: n.Node) -> bool:
    return isinstance(term, Call) and term.name == UNNAMED


def laws(call: Call, link: n.Relation, scope: Scope) -> Iterator[Fact]:
    """The link has to have one such space, and one kernel with a dot."""
    parts = list(walk(link))
    grams = [x for x in parts if isinstance(x, n.Symbol) and x.name.startswith(_GRAM)]
    sections = [x for x in parts if isinstance(x, Call) and x.name.endswith(_SECTION) and any(map(_is_dot, x.args))]
    if len(grams) != 1 or len({x.name for x in sections}) != 1 or not scope.facts.says(("reproducing", "rkhs")):
        return
    (gram,), model = grams, sections[0]
    if not call.is_scalar or model.shape != (gram.shape[0], 1) or not _OF_KERNEL.search(gram.name):
        return

    def section(point: n.Term) -> Call:
        return replace(model, args=(*model.args[:-2], *(x if _is_dot(x) else point for x in model.args[-2:])))

    needs = (Granted(model, "is a section of the reproducing kernel of the space"),)
    if call.name == model.name and call.args[:-2] == model.args[:-2]:
        a, b = map(section, call.args[-2:])
        yield Fact(n.Compare("=", call, a.T @ gram @ b), (), True, needs=needs)
    elif len(call.args) == call.indices_count + 1:
        name, indices = call.name.removesuffix(f"({SLOT})"), call.args[:-1]
        named = (x for x in parts if isinstance(x, n.Symbol | Call) and x.name == name and x.shape == model.shape)
        for f in [x for x in named if getattr(x, "args", ()) == indices][:1]:
            yield Fact(n.Compare("=", call, f.T @ gram @ section(call.args[-1])), (), True, needs=needs)
