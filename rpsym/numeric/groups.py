"""Split hypotheses into groups that share no symbol, so that each can be met on its own.

A hub is a symbol that many hypotheses have, such as a common dimension. Once the hubs have values, the rest may fall
apart into groups too.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from rpsym.terms.declare import orders_sizes
from rpsym.terms.nodes import Apply, Node, Relation, Symbol
from rpsym.terms.traversal import walk

MANY = 12
Ties = frozenset[object]


class Group(NamedTuple):
    hypotheses: tuple[Relation, ...]
    declared: tuple[Symbol, ...] = ()


def separated(
    statements: Iterable[Node], hypotheses: Sequence[Relation], declared: Sequence[Symbol] = ()
) -> tuple[Group, list[Group]]:
    """What bears on the statements, through any chain of shared symbols, and the groups that do not."""
    whole = Group(tuple(hypotheses), tuple(filter(orders_sizes, declared)))
    return _split(whole, frozenset()).around(statements)


def hubs_of(group: Group) -> Ties:
    counts = Counter(chain.from_iterable(map(choices, group.hypotheses)))
    return frozenset(tie for tie, count in counts.items() if count > MANY)


def closest(statements: Iterable[Node], group: Group) -> Group:
    """What bears on the statements other than through a hub, and what is about hubs alone."""
    hubs = hubs_of(group)
    return _split(group, hubs).around(statements)[0] if hubs else group


def between_hubs(group: Group) -> list[Group]:
    """What is about hubs alone, and then the groups that share nothing but hubs."""
    first, others = _split(group, hubs_of(group)).around(())
    return [first, *others]


class _Split:
    """The connected parts of a group, if the `hubs` connect nothing. A part is a list of places among the items."""

    def __init__(self, group: Group, hubs: Ties) -> None:
        self._items: list[Relation | Symbol] = list(dict.fromkeys((*group.hypotheses, *group.declared)))
        ties = [choices(item) - hubs for item in self._items]
        self._central = [place for place, its in enumerate(ties) if hubs and not its]
        holders: dict[object, list[int]] = defaultdict(list)
        for place, its in enumerate(ties):
            for tie in its:
                holders[tie].append(place)
        self._parts: list[list[int]] = []
        self._part_of: dict[object, int] = {}
        seen = set(self._central)
        for start in range(len(ties)):
            if start not in seen:
                seen.add(start)
                part = [start]
                for place in part:
                    for tie in ties[place]:
                        self._part_of[tie] = len(self._parts)
                        part += (new := [other for other in holders.pop(tie, ()) if other not in seen])
                        seen.update(new)
                self._parts.append(part)
        self._groups = list(map(self._group, self._parts))

    def _group(self, places: list[int]) -> Group:
        items = [self._items[place] for place in sorted(places)]
        return Group(
            tuple([x for x in items if isinstance(x, Relation)]), tuple([x for x in items if isinstance(x, Symbol)])
        )

    def around(self, statements: Iterable[Node]) -> tuple[Group, list[Group]]:
        near = {self._part_of[tie] for each in statements for tie in choices(each) if tie in self._part_of}
        places = self._central + [place for number in near for place in self._parts[number]]
        return self._group(places), [group for number, group in enumerate(self._groups) if number not in near]


# The trials and the proof of one step ask for the same split.
_split = lru_cache(maxsize=16)(_Split)


@lru_cache(maxsize=20_000)
def choices(formula: Node) -> Ties:
    """What an instance chooses for the formula: its free symbols, the law of each iid symbol, and what eigh returns."""
    ties: set[object] = set(formula.free)
    for part in walk(formula):
        if isinstance(part, Symbol) and part.law and part.law.kind == "iid":
            ties.add(part)
        elif isinstance(part, Apply) and part.operator.kind == "arbitrary":
            ties.add("eigh")
    return frozenset(ties)
