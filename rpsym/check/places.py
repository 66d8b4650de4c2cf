"""The parts of a statement that a person types, and how to put another term in the place of one."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.notation import Notation
from rpsym.terms.probability import Independent

_MOST_SHOWN_SIZE = 5000
_MOST_SHOWN_DEPTH = 40
_LONGEST_SHOWN = 50
# The fields that hold formulas. Shapes, laws, bound variables and the bodies of names and of notation are left alone.
_FORMULAS = (
    "lhs",
    "rhs",
    "terms",
    "arg",
    "left",
    "right",
    "numerator",
    "denominator",
    "base",
    "exponent",
    "body",
    "statement",
    "low",
    "high",
    "args",
)


@dataclass(frozen=True, eq=False)
class Place:
    """`term` is in the field `role` of `parent`, at a `position` if that holds several."""

    term: Any
    parent: Any
    role: str
    position: int | None = None
    outer: Place | None = None

    def outward(self) -> Iterator[Place]:
        place: Place | None = self
        while place is not None:
            yield place
            place = place.outer

    @property
    def side(self) -> str:
        """The word "left" or "right", if it stands in a comparison."""
        return next(({"lhs": "left", "rhs": "right"}[x.role] for x in self.outward() if x.role in ("lhs", "rhs")), "")

    def put(self, new: n.Term | None) -> Any:
        """The whole statement with a new term here. None drops a summand."""
        parent, at = self.parent, self.position
        if at is None:
            parent = replace(parent, **{self.role: new})
            if isinstance(parent, n.Minimum) and parent.variable not in parent.body.free:
                raise InputError("the objective has lost its variable.")
        else:
            old = getattr(parent, self.role)
            parts = (*old[:at], *([] if new is None else [new]), *old[at + 1 :])
            parent = parts[0] if self.role == "terms" and not parts[1:] else replace(parent, **{self.role: parts})
        return parent if self.outer is None else self.outer.put(parent)


def typed_fields(node: n.Node) -> tuple[str, ...]:
    is_closed = isinstance(node, n.Defined | Independent)
    return () if is_closed else ("args",) if isinstance(node, Notation) else _FORMULAS


def places(
    node: n.Node, fields: Callable[[n.Node], tuple[str, ...]] = typed_fields, outer: Place | None = None
) -> Iterator[Place]:
    """Each term before those inside it."""
    for role in fields(node):
        value = getattr(node, role, None)
        for position, part in enumerate(value) if isinstance(value, tuple) else [(None, value)]:
            if isinstance(part, n.Term | n.Relation):
                place = Place(part, node, role, position, outer)
                yield from [place] if isinstance(part, n.Term) else []
                yield from places(part, fields, place)


def short(term: n.Term) -> str:
    shown = str(term) if term.node_count <= _MOST_SHOWN_SIZE and term.depth <= _MOST_SHOWN_DEPTH else "a long formula"
    return shown if len(shown) <= _LONGEST_SHOWN else f"{shown[: _LONGEST_SHOWN - 3]}..."
