"""Split hypotheses into groups that share no symbol, so that each can be met on its own."""

from collections.abc import Sequence
from typing import NamedTuple

from rpsym.terms.declare import orders_sizes
from rpsym.terms.nodes import Node, Relation, Symbol


class Group(NamedTuple):
    hypotheses: tuple[Relation, ...]
    declared: tuple[Symbol, ...]


def separated(
    statements: Sequence[Relation], hypotheses: Sequence[Relation], declared: Sequence[Symbol]
) -> tuple[Group, list[Group]]:
    """What bears on the statements, through any chain of shared symbols, and the groups that do not."""
    hypotheses, declared = list(dict.fromkeys(hypotheses)), list(dict.fromkeys(filter(orders_sizes, declared)))
    left: dict[Node, None] = dict.fromkeys([*hypotheses, *declared])

    def grown(*seeds: Node) -> Group:
        symbols = {x for seed in seeds for x in seed.free}
        members = set(seeds).intersection(left)
        while joining := [item for item in left if item not in members and not symbols.isdisjoint(item.free)]:
            members.update(joining)
            symbols.update(x for item in joining for x in item.free)
        for item in members:
            del left[item]
        return Group(tuple(h for h in hypotheses if h in members), tuple(x for x in declared if x in members))

    near, others = grown(*statements), []
    while left:
        others.append(grown(next(iter(left))))
    return near, others
