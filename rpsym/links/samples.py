"""What papers take for granted of a sample x_1, ..., x_n: a bar marks its average, and a vector or a matrix holds it.

A verdict that rests on either says so among its symbols.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from rpsym.links.index_sets import Order
from rpsym.links.premises import Fact
from rpsym.paper.facts import naming
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.words import word_set
from rpsym.records.document import SymbolReading
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import RANGE, SLOT, Call, Over
from rpsym.terms.traversal import constant, map_children, walk

_BARRED = re.compile(r"(\\(?:bar|overline)\{(.*)\})(?:_.*)?")
_PICKED = f"[{SLOT}]_{{{SLOT}}}"
_FONT = re.compile(r"\\(?:mathbf|boldsymbol|vec)\{(.*)\}")
_AVERAGES = word_set("mean means average averages")
# Under a bar, these are more often a bound, or are averaged in their squares.
_SCALES = tuple("\\" + each for each in ("sigma", "eta", "gamma", "lambda", "rho", "kappa", "tau", "alpha"))
_OTHERS = word_set(
    "population weighted true expected expectation prior posterior moving running centered centred"
    " converge converges limit bound bounded upper lower largest steady equilibrium nominal"
)


def _is_from_one(total: n.Node) -> bool:
    is_ranged = isinstance(total, Over) and total.kind == "sum" and total.label == RANGE
    return is_ranged and constant(total.limits[0]) == 1 and isinstance(total.limits[1], n.Symbol)  # type: ignore[attr-defined]


def _letter(member: Call) -> str:
    return member.name.partition("_")[0] if member.is_member and "^" not in member.name else ""


def average(bar: n.Symbol | Call, link: n.Relation, scope: Scope, order: Order) -> Iterator[Fact]:
    """A barred name that the paper does not define, or call anything but an average."""
    if not (found := _BARRED.fullmatch(bar.name)) or (isinstance(bar, Call) and not bar.is_member):
        return
    if found[2] in _SCALES or not naming.is_left_open(scope, found[1], _AVERAGES, _OTHERS):
        return
    sums = [x for x in walk(link) if isinstance(x, Over) and _is_from_one(x)]
    own = bar.args if isinstance(bar, Call) else ()
    members = (
        (total, x)
        for total in sums
        for x in walk(total.body)
        if isinstance(x, Call) and _letter(x) == found[2] and x.shape == bar.shape and total.variables[0] in x.args
        if own == tuple(each for each in x.args if each != total.variables[0])
        or (own == total.limits[1:] and not x.args[1:])
        if order.is_last(total.limits[1]) or own == total.limits[1:]
    )
    for total, member in list(members)[: len({x.limits for x in sums}) == 1]:
        value = Over("sum", RANGE, total.limits, total.variables, member) / total.limits[1]
        reads = SymbolReading(str(bar), f"the average of the {member}", "inferred")
        yield Fact(n.Compare("=", bar, value), (), True, reads=(reads,))


def stacked(total: Over, link: n.Relation, order: Order, is_column: Callable[[Term], bool]) -> Iterator[Fact]:
    """A sum of members, where the link has the vector or the matrix that holds them, as a sum over its positions."""
    named = (x for x in walk(link) if isinstance(x, n.Symbol) or (isinstance(x, Call) and x.is_member))
    arrays = [x for x in named if not x.is_scalar and set(x.free) <= set(link.free)]
    # The entries of a column x_i would be the x_{ki}.
    arrays = [x for x in arrays if isinstance(x, n.Symbol) or not is_column(x)]
    if not _is_from_one(total) or _has_two_ends(link):
        return
    if order.is_last(total.limits[1]) if any(map(_is_picked, walk(total))) else arrays:
        holder = _Holder(arrays, order)
        if (value := holder.positioned(total, {})) is not None:
            yield Fact(n.Compare("=", total, value), (), True, reads=tuple(dict.fromkeys(holder.reads)))


def _has_two_ends(link: n.Relation) -> bool:
    """Whether the link sums one index of one family over two ranges, which cannot both be the whole."""
    sums = (x for x in walk(link) if isinstance(x, Over) and x.label == RANGE)
    calls = ((total, x) for total in sums for x in walk(total.body) if isinstance(x, Call))
    members = ((total, x, x.name if x.is_member else x.args[0]) for total, x in calls if x.is_member or _is_picked(x))
    ends = {
        (name, at, total.limits) for total, x, name in members for at, i in enumerate(x.args) if i in total.variables
    }
    return len(ends) > len({each[:2] for each in ends})


def _is_picked(part: n.Node) -> bool:
    """Whether it is an entry of a bracket, such as (Ax)_i."""
    is_bracket = isinstance(part, Call) and part.name == _PICKED and part.is_scalar
    return is_bracket and part.children[0].shape[1] == 1 != part.children[0].shape[0]  # type: ignore[attr-defined]


class _Holder:
    def __init__(self, arrays: Sequence[n.Symbol | Call], order: Order) -> None:
        self._arrays, self._order = arrays, order
        self.reads: list[SymbolReading] = []

    def positioned(self, part: Any, indices: Mapping[Term, n.Index]) -> Any:
        """The term with indices for the letters of its sums, or None if one of them picks no entry."""
        try:
            return self._visit(part, indices)
        except InputError:
            return None

    def _visit(self, part: Any, indices: Mapping[Term, n.Index]) -> Any:
        if _is_from_one(part) and indices.keys().isdisjoint(part.limits):
            (letter,), end = part.variables, part.limits[1]
            members = (x for x in walk(part.body) if isinstance(x, Call) and letter in x.args)
            held = ((x.args[::-1], self._held(x)[1][::-1]) for x in members)
            sizes = {size for args, sizes in held for own, size in zip(args, sizes, strict=False) if own == letter}
            # A size with a name of its own has to be the end of the sum.
            size = sizes.pop() if len(sizes) == 1 else None
            if size is None or not (
                size == end or (re.fullmatch(r"m_\{\d+\}", str(size)) and self._order.is_last(end))
            ):
                raise InputError("the sum is not over the positions of one size.")
            index = n.Index(letter.name, size, letter.name)
            return n.Sum(self._visit(part.body, {**indices, letter: index}), index)
        if indices.keys().isdisjoint(part.free):
            return part
        if isinstance(part, Call) and part.args[-1] in indices:
            owner, dims = self._held(part)
            if not (all(x in indices for x in part.args[-len(dims) :]) and indices.keys().isdisjoint(owner.free)):
                raise InputError(f"{part} is no entry.")
            positions = tuple(indices[each] for each in part.args[-len(dims) :])
            is_row = isinstance(owner, n.Transpose)
            what = "entry" if part.is_scalar else "row" if is_row else "column"
            self.reads.append(
                SymbolReading(str(part), f"{what} of {owner.children[0] if is_row else owner}", "inferred")
            )
            return n.Entry(owner, positions) if part.is_scalar else owner @ n.Unit(positions[0], owner.shape[1])
        if isinstance(part, n.Symbol | Call | Over | n.Grad):
            raise InputError(f"{part} is no entry.")
        return map_children(part, lambda child: self._visit(child, indices))

    def _held(self, member: Call) -> tuple[Term, tuple[n.Dim, ...]]:
        """The array whose entries or columns are the members, and the size of each index."""
        if _is_picked(member):
            return member.args[0], member.args[0].shape[:1]
        core = _core(_letter(member))
        capital = core[: core.startswith("\\") + 1].upper() + core[core.startswith("\\") + 1 :]
        is_vector = member.is_scalar and len(member.args) == 1
        # x_{ik} is entry k of x_i. A link that has x_k as well leaves open which index is which.
        rows_of = [x for x in self._arrays if isinstance(x, Call) and _core(_letter(x)) == core and x.shape[1] == 1]
        if member.is_scalar and len(member.args) == 2 and all(x.args != member.args[1:] for x in rows_of):
            for row in (x for x in rows_of if x.args == member.args[:1]):
                return row, row.shape[:1]
        for name, array in ((x.name, x) for x in self._arrays if isinstance(x, n.Symbol)):
            rows, columns = array.shape
            if _core(name) not in ((core,) if is_vector else (core, capital)) or is_vector != (columns == 1):
                continue
            if member.is_scalar and len(member.args) <= 2 and rows != 1:
                return array, array.shape[: len(member.args)]
            if len(member.args) == 1 and rows != columns and member.shape in ((rows, 1), (columns, 1)):
                return (array, (columns,)) if member.shape[0] == rows else (n.Transpose(array), (rows,))
        raise InputError(f"the link has nothing that holds {member}.")


def _core(name: str) -> str:
    found = _FONT.fullmatch(name)
    return found[1] if found else name
