"""The chain rule among derivatives that are known only by their names, as in dL/dw = dL/dy dy/dw."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise, permutations

from rpsym.links.premises import Fact
from rpsym.paper.claims.reading import Reading
from rpsym.paper.facts import naming
from rpsym.paper.infer.labelling import is_bold
from rpsym.paper.syntax.tree import Name, Tree, names_in
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import SLOT, UNLIMITED, Call, Granted

_MOST = 5
_BRANCHING = re.compile(r"softmax|normali[sz]|\b(both|every|shared|tied|skip|residual|recurrent)\b")


def laws(term: Term, link: n.Relation, reading: Reading) -> Iterator[Fact]:
    """A derivative that can be worked out is left to the prover."""
    is_opaque = isinstance(term, Call) and term.name.startswith(r"\frac{\partial")
    if not (is_opaque and isinstance(link, n.Compare) and link.op == "=" and term == link.lhs):
        return
    statement = reading.scope.link
    if any(map(_BRANCHING.search, naming.texts_on(reading.scope, statement.letters))):
        return
    whole, chain = (reading.evidence.tree(statement, side) for side in (statement.left, statement.right))
    if (ends := _quotient(whole)) and (between := _between(*ends, chain)):
        names = tuple(Call(each.typed, ()) for each in between)
        words = f"has no other path than through {' and '.join(SLOT * len(names))}"
        yield Fact(link, (), True, needs=(Granted(term, words, names),))


def _quotient(tree: Tree) -> tuple[Name, Name] | None:
    match tree:
        case Tree("derivative", parts=(Name() as above, Name() as below)) if tree.text not in ("nabla", "'"):
            return above, below
    return None


def _factors(tree: Tree) -> list[Tree]:
    is_plain = tree.kind == "product" and tree.text in ("", r"\cdot", r"\times")
    return [x for part in tree.parts for x in _factors(part)] if is_plain else [tree]


def _between(above: Name, below: Name, chain: Tree) -> list[Name]:
    """The names that cancel. Each of their indices is summed over all its values, or is one of the two ends."""
    summed: set[str] = set()
    while chain.kind == "big" and chain.text == "sum" and _is_whole(chain.parts[0]):
        summed |= {each.text for each in chain.parts[0].parts[0].parts}
        chain = chain.parts[1]
    steps = [found for each in _factors(chain) if (found := _quotient(each))]
    if not 1 < len(steps) == len(_factors(chain)) <= _MOST:
        return []
    shown = {x.text for end in (above, below) for x in names_in(end)[1:]}
    # The factors of vectors do not commute.
    for order in [steps] if any(is_bold(x.text) for step in steps for x in step) else permutations(steps):
        between = [step[1] for step in order[:-1]]
        own = {x.text for each in between for x in names_in(each)[1:]}
        is_joined = (order[0][0], order[-1][1]) == (above, below) and all(a[1] == b[0] for a, b in pairwise(order))
        if is_joined and summed <= own <= summed | shown and summed.isdisjoint(shown):
            return between
    return []


def _is_whole(scripts: Tree) -> bool:
    limits = scripts.parts[1].parts
    return scripts.text == UNLIMITED or (len(limits) == 2 and limits[0].text == "1" and isinstance(limits[1], Name))
