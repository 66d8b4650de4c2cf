"""A name that has lost its subscript: the b of a proof about each b_j, or that of the one b_{OLS}.

The paper's equations for the full name are read with the same subscript dropped, and are borrowed.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from rpsym.links.premises import Fact
from rpsym.paper.claims.reading import Reading
from rpsym.paper.facts import lending
from rpsym.paper.facts.statement import Statement
from rpsym.paper.syntax.pieces import spell
from rpsym.paper.syntax.tree import Name, Tree
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.traversal import walk

_ROUNDS = 3
_MOST = 10


def shortened(reading: Reading, link: n.Relation) -> Iterator[Fact]:
    formulas, asked = [link], set[str]()
    for _ in range(_ROUNDS):
        shown = set(walk(*map(reading.shapes.settled, formulas)))
        names = [use[0] for x, use in list(reading.uses.items()) if not use[1] and reading.shapes.settled(x) in shown]
        for name in [each for each in names if not each.parts and each.typed not in asked][:_MOST]:
            asked.add(name.typed)
            for statement in lending.in_full(reading.scope, name.text, name.typed):
                with suppress(InputError):
                    fact = _without_subscript(reading, statement)
                    formulas.append(fact.relation)
                    yield fact


def _without_subscript(reading: Reading, statement: Statement) -> Fact:
    first = (*statement.before, statement)[0]
    script = spell(first.left[0].sub)
    sides = (reading.evidence.tree(first, first.left), reading.evidence.tree(statement, statement.right))
    left, right = (_dropped(side, script) for side in sides)
    before = dict(reading.shapes.equal), dict(reading.obstacles), dict(reading.doubts)
    reading.unfolded = {}
    try:
        relation = reading.relation(statement, (left, right))
    except InputError:
        reading.shapes.equal = {size: before[0].get(size, size) for size in reading.shapes.equal}
        raise
    finally:
        reading.obstacles, reading.doubts = before[1:]
    return Fact(relation, (*statement.before, statement, *reading.unfolded), statement.role == "definition")


def _dropped(tree: Tree, script: str) -> Tree:
    typed = re.escape(f"_{script}" if len(script) == 1 else f"_{{{script}}}")
    if isinstance(tree, Name) and tree.subs == len(tree.parts) and re.match(re.escape(tree.text) + typed, tree.typed):
        return replace(
            tree, parts=(), subs=0, typed=tree.text + re.sub(typed, "", tree.typed[len(tree.text) :], count=1)
        )
    if tree.text == script or (tree.kind == "scripts" and script in tree.note):
        raise InputError("the index stands elsewhere too.")
    return replace(tree, parts=tuple(_dropped(part, script) for part in tree.parts))
