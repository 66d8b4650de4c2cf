"""Shapes that cannot agree are a slip, if the paper states them and one transpose would mend the link."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from rpsym.links.assumptions import Assumptions
from rpsym.links.diagnosis import Suspicion
from rpsym.links.model import Models
from rpsym.paper.claims.reader import Reader
from rpsym.paper.claims.reading import Reading
from rpsym.paper.claims.shapes import Clash, NotSquare
from rpsym.paper.facts.scope import Scope
from rpsym.paper.syntax.tree import Name, Tree
from rpsym.records.proposals import Proposal
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.layouts import Kron, Selector
from rpsym.terms.notation import Notation
from rpsym.terms.traversal import walk

_MOST = 60


def mended(paper: Reader, scope: Scope, clash: Clash) -> Suspicion | None:
    link = scope.link
    if link.otherwise:
        return None
    with suppress(InputError):
        left, right = (paper.evidence.tree(link, side) for side in (link.left, link.right))
        edits = [
            *((how, (left, new)) for how, new in _turned(right)),
            *((how, (new, right)) for how, new in _turned(left)),
        ]
        for how, sides in islice(edits, _MOST):
            reading = Reading(paper.evidence, scope, exact=False)
            with suppress(InputError):
                relation = reading.shapes.settled(reading.relation(link, sides))
                edited = relation.children[sides[0] is left] if isinstance(relation, n.Compare) else relation
                shaped = [
                    each
                    for each in reading.symbols.readings(edited if clash.message.startswith("cannot mul") else relation)
                    if not each.reading.startswith(("scalar", "size"))
                ]
                holds = isinstance(relation, n.Compare) and Models().is_identity(
                    relation, Assumptions(reading, relation).fixed(relation)
                )
                stated = bool(shaped) and all(each.how != "inferred" for each in shaped) and not reading.obstacles
                # Blocks and Kronecker factors may be matched up in other ways than they were read.
                stated &= not any(isinstance(part, Selector | Kron | Notation) for part in walk(relation))
                if holds or (stated and not isinstance(clash, NotSquare)):
                    text = f"its shapes cannot agree: {clash.message} They would if you {how}."
                    return Suspicion(text, proposals=(Proposal(relation),))
    return None


def _turned(tree: Tree) -> Iterator[tuple[str, Tree]]:
    """The tree with one transpose more or less."""
    if isinstance(tree, Name):
        yield f"transposed {tree.typed}", Tree("transpose", r"\top", (tree,))
    elif tree.kind == "transpose" and len(tree.parts) == 1:
        base = tree.parts[0]
        yield f"dropped the transpose of {base.typed if isinstance(base, Name) else 'a bracket'}", base
    if tree.kind in ("add", "negative", "product", "fraction", "power", "apply", "norm", "mean", "big"):
        for at, part in enumerate(tree.parts):
            for how, new in _turned(part):
                yield how, replace(tree, parts=(*tree.parts[:at], new, *tree.parts[at + 1 :]))
