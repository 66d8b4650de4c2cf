"""Split hypotheses into groups that share no symbol, so that each can be met on its own."""

from collections.abc import Sequence
from typing import NamedTuple

from rpsym.terms.declare import orders_sizes
from rpsym.terms.nodes import Apply, Node, Relation, Symbol
from rpsym.terms.traversal import walk


class Group(NamedTuple):
    hypotheses: tuple[Relation, ...]
    declared: tuple[Symbol, ...]


def separated(
    statements: Sequence[Relation], hypotheses: Sequence[Relation], declared: Sequence[Symbol]
) -> tuple[Group, list[Group]]:
    """What bears on the statements, through any chain of shared symbols, and the groups that do not."""
    hypotheses, declared = list(dict.fromkeys(hypotheses)), list(dict.fromkeys(filter(orders_sizes, declared)))
    left: dict[Node, set[object]] = {item: choices(item) for item in (*hypotheses, *declared)}

    def grown(*seeds: Node) -> Group:
        ties = set().union(*map(choices, seeds))
        members = set(seeds).intersection(left)
        while joining := [item for item, its in left.items() if item not in members and not ties.isdisjoint(its)]:
            members.update(joining)
            ties.update(*(left[item] for item in joining))
        for item in members:
            del left[item]
        return Group(tuple(h for h in hypotheses if h in members), tuple(x for x in declared if x in members))

    near, others = grown(*statements), []
    while left:
        others.append(grown(next(iter(left))))
    return near, others


def choices(formula: Node) -> set[object]:
    """What an instance chooses for the formula: its free symbols, the law of each iid symbol, and what eigh returns."""
    ties: set[object] = set(formula.free)
    for part in walk(formula):
        if isinstance(part, Symbol) and part.law and part.law.kind == "iid":
            ties.add(part)
        elif isinstance(part, Apply) and part.operator.kind == "arbitrary":
            ties.add("eigh")
    return ties
