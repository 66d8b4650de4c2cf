"""The moves that search has made, with the facts that each needed and gave, so that idle ones can be left out."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field, replace

from rpsym.kernel.certificate import Move, Suppose, Use


@dataclass
class Entry:
    """A fact is named by itself, and an equation by its number. What changes the normal form is always `kept`."""

    move: Move
    needs: set[Hashable] = field(default_factory=set)
    gives: set[Hashable] = field(default_factory=set)
    kept: bool = False


def needed(entries: list[Entry], wanted: Iterable[Hashable]) -> tuple[list[Move], set[Hashable]]:
    """The moves that lead to what is wanted, and what they need from elsewhere."""
    lacking, moves = set(wanted), []
    for entry in reversed(entries):
        if entry.kept or not lacking.isdisjoint(entry.gives):
            moves.append(entry.move)
            lacking -= entry.gives
            lacking |= entry.needs
    return moves[::-1], lacking


def renumbered(moves: Iterable[Move]) -> tuple[tuple[Move, ...], list[int]]:
    """The moves with their lemmas numbered from 0, and the old number of each."""
    numbers: dict[int, int] = {}

    def visit(move: Move) -> Move:
        if isinstance(move, Suppose):
            return replace(move, moves=tuple(map(visit, move.moves)))
        return replace(move, lemma=numbers.setdefault(move.lemma, len(numbers))) if isinstance(move, Use) else move

    return tuple(map(visit, moves)), list(numbers)
