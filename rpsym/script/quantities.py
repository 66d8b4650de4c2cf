"""The quantities of a derivation by their names, and what their declarations ask of a counterexample."""

from collections.abc import Iterator, Sequence
from typing import TypeAlias

from rpsym.script.record import Namespace
from rpsym.terms.declare import orders_sizes
from rpsym.terms.functions import OUTCOME, Function
from rpsym.terms.nodes import Defined, Node, Relation, Symbol
from rpsym.terms.ranges import is_counter
from rpsym.terms.traversal import walk

Quantity: TypeAlias = Symbol | Defined | Function


def quantities(formula: Node) -> Iterator[Quantity]:
    """Each comes after those in its declaration."""
    for part in walk(formula):
        # The counter of a range prints as the natural or the index that it was made from.
        counts = isinstance(part, Symbol) and part not in formula.free and is_counter(part)
        if isinstance(part, Quantity) and part != OUTCOME and not counts:
            yield part


class Quantities:
    def __init__(self) -> None:
        self.named: dict[str, Quantity] = {}
        self.declared: tuple[Symbol, ...] = ()
        self._constraints: tuple[Relation, ...] = ()

    def note(self, part: Quantity) -> None:
        if part.name not in self.named:
            self.named[part.name] = part
            if isinstance(part, Symbol):
                self.declared += (part,)
            if isinstance(part, Function):
                self.declared += (part.member,)
                self._constraints += tuple(part.constraints)

    def implied(self, formulas: Sequence[Relation]) -> tuple[Relation, ...]:
        """The constraints on a step's symbols that come from functions which it does not have."""
        free = {x for each in formulas for x in each.free}
        own = {each for f in free if isinstance(f, Function) for each in f.constraints}
        return tuple(each for each in self._constraints if each not in own and len(free.intersection(each.free)) > 0)


def restrictions_in(namespace: Namespace) -> tuple[Symbol, ...]:
    """The symbols that restrict sizes and that have a name here, wherever they were declared."""
    return tuple(x for key, x in namespace.items() if isinstance(x, Symbol) and orders_sizes(x) and not _is_echo(key))


def lift_old_restrictions(formulas: Sequence[Node], namespace: Namespace) -> None:
    """A matrix that was once declared orthonormal, and has been declared again, no longer restricts its sizes."""
    current = [x for key, x in namespace.items() if isinstance(x, Symbol) and not _is_echo(key)]
    names = {x.name for x in current}
    for size in (x for x in walk(*formulas) if isinstance(x, Symbol) and x.restrictions):
        kept = tuple(each for each in size.restrictions if each[0] in current or each[0].name not in names)
        vars(size).update(restrictions=kept)


def _is_echo(variable: str) -> bool:
    """Whether it is one under which a prompt keeps an earlier output."""
    return variable.rstrip("0123456789") in ("_", "__", "___")
