"""A sum of members as a sum over the positions of the arrays that hold them.

The x_{t,j} are the entries of x_t, if the link has that vector. A verdict that rests on this says so among its symbols.
Members that are listed, or called orthonormal, are held by an array that the paper need not name.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from rpsym.links.index_sets import Order, is_from_one
from rpsym.links.premises import Fact
from rpsym.paper.claims.reading import Reading
from rpsym.paper.facts import frames, naming
from rpsym.paper.facts.statement import Statement
from rpsym.paper.facts.words import word_set
from rpsym.paper.syntax.standard import unbold
from rpsym.records.document import SymbolReading
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import RANGE, SLOT, UNLIMITED, Call, Over
from rpsym.terms.traversal import map_children, walk

_PICKED = f"[{SLOT}]_{{{SLOT}}}"
_NAME = re.compile(rf"(?P<letter>[^_^(]+)(?:_\{{(?P<subs>{SLOT}(?:,{SLOT})*)\}})?(?P<rest>(?:[(^].*)?)")
_COLUMNS = word_set("column columns")
_OPEN = re.compile(r"m_\{\d+\}")


class _Parts(NamedTuple):
    """A name without its font: its letter, its subscripts, the text after them, and the arguments in that."""

    letter: str
    subs: tuple[Term, ...]
    rest: str
    others: tuple[Term, ...]


class _Held(NamedTuple):
    """An array, and the subscripts of a member that pick one of its entries or columns, with their sizes."""

    owner: Term
    picks: tuple[Term, ...]
    sizes: tuple[n.Dim, ...]


class Coordinates:
    def __init__(self, reading: Reading, link: n.Relation, facts: Sequence[Fact], order: Order) -> None:
        self._reading, self._link, self._order = reading, link, order
        defined = [x.relation.children[0] for x in facts if x.instance and x.sources]
        named = (x for x in dict.fromkeys((*walk(link), *defined)) if isinstance(x, n.Symbol | Call))
        bound = {x for part in walk(link) for x in part.bound} - link.free_set
        self._arrays = [x for x in named if not x.is_scalar and bound.isdisjoint(x.free) and _parts(x)]
        # The ends of the lists of members, and of the sums with orthonormal ones, with what says that those are so.
        self._frames: dict[Any, dict[str, Statement]] = {x.shape[0]: {} for x in reading.symbols.lists}
        sums = (x for x in walk(link, *(x.relation for x in facts)) if isinstance(x, Over) and is_from_one(x))
        for total in sums:
            for member in _members(total):
                if source := self._orthonormal(member):
                    self._frames.setdefault(total.limits[1], {})[member.name] = source
        self._reads: list[SymbolReading] = []

    def laws(self, total: Over) -> Iterator[Fact]:
        end = total.limits[1] if is_from_one(total) else None
        frame = self._frames.get(end, {})
        has_picked = any(map(_is_picked, walk(total)))
        if not _is_whole(total) or not (end in self._frames or has_picked or self._arrays) or _has_two_ends(self._link):
            return
        if has_picked and total.limits and not self._order.is_last(total.limits[1]):
            return
        self._reads = []
        try:
            value = self._visit(total, {})
        except InputError:
            return
        sources = tuple(source for name, source in frame.items() if any(x.name == name for x in _members(total)))
        yield Fact(n.Compare("=", total, value), sources, True, reads=tuple(dict.fromkeys(self._reads)))

    def _orthonormal(self, member: Call) -> Statement | None:
        if member.is_scalar or member.shape[1] != 1 or not member.is_member or member.args[1:]:
            return None
        letter = min(self._reading.symbols.letters.get(member.name, ()), default="")
        is_plain = member.name == f"{letter}_{{{SLOT}}}"
        return frames.called_orthonormal(self._reading.scope, letter) if is_plain else None

    def _visit(self, part: Any, indices: Mapping[Term, n.Index]) -> Any:
        """The term with indices for the letters of its sums. It fails if one of them picks no entry."""
        if _is_whole(part) and indices.keys().isdisjoint(part.limits):
            (letter,) = part.variables
            index = n.Index(letter.name, self._size(part), letter.name)
            return n.Sum(self._visit(part.body, {**indices, letter: index}), index)
        if indices.keys().isdisjoint(part.free):
            return part
        if isinstance(part, Call):
            return self._picked(part, indices)
        if isinstance(part, n.Symbol | Over | n.Grad):
            raise InputError(f"{part} is no entry.")
        return map_children(part, lambda child: self._visit(child, indices))

    def _size(self, total: Over) -> n.Dim:
        """A size with a name of its own has to be the end of the sum."""
        end = total.limits[1] if total.limits else None
        if isinstance(end, n.Symbol) and end in self._frames:
            return end
        held = map(self._held, _members(total))
        sizes = {size for x in held for own, size in zip(x.picks, x.sizes, strict=True) if own in total.variables}
        if len(sizes) == 1:
            (size,) = sizes
            if end is None or size == end or (_OPEN.fullmatch(str(size)) and self._order.is_last(end)):
                return size
        raise InputError("the sum is not over the positions of one size.")

    def _picked(self, member: Call, indices: Mapping[Term, n.Index]) -> Term:
        index = indices.get(member.args[0]) if member.is_member and not member.args[1:] else None
        is_framed = index is not None and index.dim in self._frames and member.shape[1] == 1
        holder = self._holder(member, index.dim) if index and is_framed else None
        if holder is None or not (holder in self._reading.symbols.lists or "orthonormal" in holder.flags):
            try:
                return self._entry(member, indices)
            except InputError:
                if holder is None:
                    raise
        assert index is not None
        return n.Entry(holder, (index,)) if member.is_scalar else holder @ n.Unit(index, index.dim)

    def _holder(self, member: Call, size: n.Dim) -> n.Symbol:
        flags = ["orthonormal"] * (member.name in self._frames[size])
        return self._reading.symbols.holder(member, size, frozenset(flags))

    def _entry(self, member: Call, indices: Mapping[Term, n.Index]) -> Term:
        owner, picks, sizes = self._held(member)
        positions = tuple(indices[each] for each in picks if each in indices)
        if tuple(each.dim for each in positions) != sizes or not indices.keys().isdisjoint(owner.free):
            raise InputError(f"{member} is no entry.")
        is_row = isinstance(owner, n.Transpose)
        what = "entry" if member.is_scalar else "row" if is_row else "column"
        self._reads.append(
            SymbolReading(str(member), f"{what} of {owner.children[0] if is_row else owner}", "inferred")
        )
        return n.Entry(owner, positions) if member.is_scalar else owner @ n.Unit(positions[0], owner.shape[1])

    def _held(self, member: Call) -> _Held:
        if _is_picked(member):
            return _Held(member.args[0], member.args[1:], member.args[0].shape[:1])
        own = _parts(member)
        # An array with subscripts of its own is the nearer one.
        for array in sorted(self._arrays, key=lambda x: isinstance(x, n.Symbol)) if own else ():
            if own and (found := self._within(array, member, own)):
                return found
        raise InputError(f"the link has nothing that holds {member}.")

    def _within(self, array: n.Symbol | Call, member: Call, own: _Parts) -> _Held | None:
        theirs, (rows, columns) = _parts(array), array.shape
        assert theirs
        picks = own.subs[len(theirs.subs) :]
        if own.subs[: len(theirs.subs)] != theirs.subs or own[2:] != theirs[2:] or not picks or rows == 1:
            return None
        is_vector = member.is_scalar and len(picks) == 1
        if theirs.letter not in (own.letter, *[_capital(own.letter)] * (not is_vector)) or is_vector != (columns == 1):
            return None
        if self._may_be_turned(array, picks) if theirs.subs else self._has_summands(array):
            return None
        if member.is_scalar and len(picks) <= 2:
            return _Held(array, picks, array.shape[: len(picks)])
        if len(picks) == 1 and rows != columns and member.shape in ((rows, 1), (columns, 1)):
            is_column = member.shape[0] == rows
            return _Held(array, picks, (columns,)) if is_column else _Held(n.Transpose(array), picks, (rows,))
        return None

    def _has_summands(self, array: n.Symbol | Call) -> bool:
        letters = self._reading.symbols.letters.get(array.name, ())
        return any(naming.has_summands(self._reading.scope, each) for each in letters)

    def _may_be_turned(self, array: n.Symbol | Call, picks: tuple[Term, ...]) -> bool:
        """Entry k of x_i may be x_{ki}, if x_i is called a column or the link has x_k as well."""
        letters = self._reading.symbols.letters.get(array.name, frozenset())
        has_other = any(isinstance(x, Call) and x.name == array.name and x.args == picks for x in walk(self._link))
        return has_other or naming.is_called(self._reading.scope, letters, _COLUMNS)


def _is_whole(part: n.Node) -> bool:
    return is_from_one(part) or (isinstance(part, Over) and part.label == UNLIMITED)


def _members(total: Over) -> list[Call]:
    return [x for x in walk(total.body) if isinstance(x, Call) and total.variables[0] in x.args]


def _parts(atom: n.Symbol | Call) -> _Parts | None:
    if not (found := _NAME.fullmatch(unbold(atom.name))):
        return None
    args, count = atom.args if isinstance(atom, Call) else (), (found["subs"] or "").count(SLOT)
    return _Parts(found["letter"], args[:count], re.sub("[{}]", "", found["rest"]), args[count:])


def _capital(letter: str) -> str:
    start = letter.startswith("\\") + 1
    return letter[:start].upper() + letter[start:]


def _has_two_ends(link: n.Relation) -> bool:
    """Whether the link sums one index of one family over two ranges, which cannot both be the whole."""
    sums = (x for x in walk(link) if isinstance(x, Over) and x.label in (RANGE, UNLIMITED))
    calls = ((total, x) for total in sums for x in _members(total))
    members = ((total, x, x.args[0] if _is_picked(x) else x.name) for total, x in calls)
    ends = {
        (name, at, total.limits) for total, x, name in members for at, i in enumerate(x.args) if i in total.variables
    }
    return len(ends) > len({each[:2] for each in ends})


def _is_picked(part: n.Node) -> bool:
    """Whether it is an entry of a bracket, such as (Ax)_i."""
    is_bracket = isinstance(part, Call) and part.name == _PICKED and part.is_scalar
    return is_bracket and part.children[0].shape[1] == 1 != part.children[0].shape[0]  # type: ignore[attr-defined]
