"""Simultaneous substitution that never captures a variable."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from typing import Any, TypeVar

from rpsym.terms.errors import InputError
from rpsym.terms.nodes import (
    Defined,
    Entries,
    Expect,
    Eye,
    Grad,
    Index,
    Minimum,
    Node,
    Number,
    Ones,
    Relation,
    Sum,
    Symbol,
    Unit,
    Variance,
    Zeros,
    described,
    new_identity,
)
from rpsym.terms.opaque import Call, Over
from rpsym.terms.traversal import map_children

N = TypeVar("N", bound=Node)
V = TypeVar("V", Symbol, Index)
Changes = Mapping[Any, Any]
_FIRST_SPARE = 1000


class Captured(InputError):
    """A mean would capture an iid symbol. Its own cannot be renamed, since another iid symbol has another law."""


def fresh(variable: V) -> V:
    """A new variable, declared like the given one."""
    return replace(variable, identity=new_identity())


def spare(variable: V, *avoid: Node) -> V:
    """A variable declared like the given one, and free in none of these nodes. The same call gives the same one."""
    taken = {x.identity for node in avoid for x in node.free}
    return replace(variable, identity=next(k for k in count(_FIRST_SPARE) if k not in taken))


def substitute(node: N, changes: Changes) -> N:
    """Replace free symbols by terms, and free indices by indices or integers.

    Symbols inside shapes, laws and definitions are replaced too. A name whose body changes gives way to that body.
    """
    result: N = _Substitution(changes).apply(node)
    return result


class _Substitution:
    def __init__(self, changes: Changes) -> None:
        self.changes = changes
        self.done: dict[Node, Any] = {}

    def apply(self, node: Node) -> Any:
        if not any(x in self.changes for x in node.free):
            return node
        if node not in self.done:
            self.done[node] = self._rebuild(node)
        return self.done[node]

    def _rebuild(self, node: Node) -> Any:
        match node:
            case Symbol(dims=(rows, columns), law=law):
                shape = self._dim(rows), self._dim(columns)
                if node not in self.changes:
                    law = law and self.apply(law)
                    if law and (law.indices or law.randoms):
                        raise InputError(f"the law of {node} cannot depend on an index or on a random symbol.")
                    return replace(node, dims=shape, law=law)
                if self.changes[node].shape != shape:
                    raise InputError(f"cannot replace {described(node)} by {described(self.changes[node])}.")
                return self.changes[node]
            case Index(dim=dim):
                return self.changes[node] if node in self.changes else replace(node, dim=self._dim(dim))
            case Eye() | Ones() | Zeros():
                return type(node)(*map(self._dim, node.fields))
            case Unit(position, dim):
                return Unit(self.apply(position) if isinstance(position, Index) else position, self._dim(dim))
            case Defined(body=body):
                return self.apply(body)
            case Sum(body, index):
                (index,), inner = self._under(node, (index,))
                return Sum(inner.apply(body), index)
            case Entries(body, over) | Expect(body, over) | Variance(body, over):
                bound, inner = self._under(node, over)
                return type(node)(inner.apply(body), bound, *node.fields[2:])
            case Grad(body, variable, at):
                (variable,), inner = self._under(node, (variable,))
                return Grad(inner.apply(body), variable, self.apply(at))
            case Minimum(body, variable, constraints, arg):
                (variable,), inner = self._under(node, (variable,))
                return Minimum(inner.apply(body), variable, tuple(map(inner._closed, constraints)), arg)
            case Call(args=args, dims=(rows, columns)):
                return replace(node, args=tuple(map(self.apply, args)), dims=(self._dim(rows), self._dim(columns)))
            case Over(limits=limits, variables=variables, body=body):
                bound, inner = self._under(node, variables)
                return replace(node, limits=tuple(map(self.apply, limits)), variables=bound, body=inner.apply(body))
        return map_children(node, self.apply)

    def _closed(self, constraint: Relation) -> Any:
        if any(isinstance(x, Symbol) and x in self.changes and self.changes[x].indices for x in constraint.free):
            raise InputError(
                f"{constraint} holds for all its indices, so a term with a free index cannot be put in it."
            )
        return self._under(constraint, constraint.indices)[1].apply(constraint)

    def _dim(self, dim: Any) -> Any:
        new = self.changes.get(dim, dim) if isinstance(dim, Symbol) else dim
        if isinstance(new, Number) and new.value.denominator == 1 and new.value >= 2:
            return int(new.value)
        if isinstance(new, int) or (isinstance(new, Symbol) and "dimension" in new.flags):
            return new
        raise InputError(f"the size {dim} can be replaced by a dimension or an integer above 1, but not by {new}.")

    def _under(self, binder: Node, bound: tuple[Any, ...]) -> tuple[tuple[Any, ...], "_Substitution"]:
        """The bound variables, renamed where they would capture, and the substitution for their scope."""
        changes = {x: new for x, new in self.changes.items() if x in binder.free and x not in bound}
        outer = _Substitution(dict(changes))
        values = [new for new in changes.values() if isinstance(new, Node)]
        incoming = {x.identity for new in values for x in new.free}
        # A change of size or law can turn one variable into the double of another.
        others = {outer.apply(x) for x in binder.free if x not in changes}
        renamed: list[Any] = []
        for variable in bound:
            new = outer.apply(variable)
            if variable.identity in incoming or new in others or new in renamed:
                if isinstance(new, Symbol) and new.law and new.law.kind == "iid":
                    raise Captured(f"{new} cannot be put inside a mean over {new}. Declare a second iid symbol.")
                new = spare(new, binder, *values, *bound, *renamed)
            if new != variable:
                changes[variable] = new
            renamed.append(new)
        return tuple(renamed), _Substitution(changes)
