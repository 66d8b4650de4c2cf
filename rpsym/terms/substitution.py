"""Simultaneous substitution that never captures a variable."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from typing import Any, TypeVar

from rpsym.terms.errors import InputError
from rpsym.terms.functions import Function
from rpsym.terms.layouts import Selector
from rpsym.terms.nodes import (
    Defined,
    Entries,
    Entry,
    Expect,
    Eye,
    Grad,
    Index,
    Minimum,
    Node,
    Ones,
    Ordinal,
    Relation,
    Sum,
    Symbol,
    Unit,
    Variance,
    Zeros,
    as_term,
    described,
    new_identity,
)
from rpsym.terms.opaque import Call, Over
from rpsym.terms.probability import OfJointLaw
from rpsym.terms.ranges import ForAll, Range
from rpsym.terms.sizes import as_dim, is_size
from rpsym.terms.traversal import map_children

N = TypeVar("N", bound=Node)
V = TypeVar("V", Symbol, Index)
Changes = Mapping[Any, Any]
_FIRST_SPARE = 1000


class Captured(InputError):
    """A change would reach what cannot follow it: a mean over a law that is not known, or a declared function."""


def fresh(variable: V) -> V:
    """A new variable, declared like the given one."""
    return replace(variable, identity=new_identity())


def spare(variable: V, *avoid: Node) -> V:
    """A variable declared like the given one, and free in none of these nodes. The same call gives the same one."""
    taken = {x.identity for node in avoid for x in node.free}
    return replace(variable, identity=next(k for k in count(_FIRST_SPARE) if k not in taken))


def substitute(node: N, changes: Changes) -> N:
    """Replace free symbols by terms, and free indices by indices, integers or integer terms.

    Symbols inside shapes, laws and definitions are replaced too. A name whose body changes gives way to that body.
    """
    result: N = _Substitution(changes).apply(node)
    return result


class _Substitution:
    def __init__(self, changes: Changes) -> None:
        self.changes = changes
        self.done: dict[Node, Any] = {}

    def apply(self, node: Node) -> Any:
        if self.changes.keys().isdisjoint(node.free):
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
            case Function():
                changed = next(x for x in node.free if x in self.changes)
                raise Captured(f"{changed} cannot be replaced, since {node} is declared from it.")
            case OfJointLaw():
                return self._of_joint_law(node)
            case Ordinal(index):
                return as_term(self.apply(index))
            case Entry(arg, positions):
                return Entry(self.apply(arg), tuple(map(self._position, positions, _sides(node))))
            case Range(kind, body, variable, low, high):
                (variable,), inner = self._under(node, (variable,))
                return Range(
                    kind, inner.apply(body), variable, self.apply(low), None if high is None else self.apply(high)
                )
            case ForAll(variables, statement):
                variables, inner = self._under(node, variables)
                return ForAll(variables, inner.apply(statement))
            case Index(dim=dim):
                return self.changes[node] if node in self.changes else replace(node, dim=self._dim(dim))
            case Eye() | Ones() | Zeros():
                return type(node)(*map(self._dim, node.fields))
            case Selector(whole, offset, part):
                return Selector(self._dim(whole), self._dim(offset), self._dim(part))
            case Unit(position, dim):
                return Unit(self._position(position, dim), self._dim(dim))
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

    def _of_joint_law(self, node: OfJointLaw) -> Node:
        changes = {x: self.changes[x] for x in node.free if x in self.changes}
        inner = _Substitution(changes)
        drawn = any(x in node.bound or getattr(new, "randoms", ()) for x, new in changes.items())
        if drawn or len(set(map(inner.apply, node.bound))) < len(node.bound):
            raise Captured(f"{node} depends on a joint law, so nothing random can be replaced or put in there.")
        return map_children(node, inner.apply)

    def _position(self, position: Any, dim: Any) -> Any:
        new = position if isinstance(position, int) else self.apply(position)
        return new.index if isinstance(new, Ordinal) and new.index.dim == self._dim(dim) else new

    def _closed(self, constraint: Relation) -> Any:
        if any(isinstance(x, Symbol) and x in self.changes and self.changes[x].indices for x in constraint.free):
            raise InputError(
                f"{constraint} holds for all its indices, so a term with a free index cannot be put in it."
            )
        return self._under(constraint, constraint.indices)[1].apply(constraint)

    def _dim(self, dim: Any) -> Any:
        if isinstance(dim, int) or (new := self.apply(dim)) == dim:
            return dim
        if is_size(new) and as_dim(new) != 1:
            return as_dim(new)
        raise InputError(f"the size {dim} can be replaced by another size above 1, but not by {new}.")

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
                if isinstance(new, Symbol) and new.law and new.law.kind in ("iid", "any"):
                    raise Captured(f"{new} cannot be put inside a mean over {new}. Declare a second symbol.")
                new = spare(new, binder, *values, *bound, *renamed)
            if new != variable:
                changes[variable] = new
            renamed.append(new)
        return tuple(renamed), _Substitution(changes)


def _sides(entry: Entry) -> tuple[Any, ...]:
    """The size along which each position runs."""
    rows, columns = entry.arg.shape
    return (rows, columns) if len(entry.positions) == 2 else (rows if columns == 1 else columns,)
