"""What is known at one point of a tree while it becomes a term."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import Setting, Statement
from rpsym.paper.syntax.tree import Tree
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError


class Inexact(InputError):
    """An exact reading was asked for, and a part of the formula could only be opaque."""


class BadDefinition(Inexact):
    """The part is a name whose definition cannot be read. The message names the innermost such definition."""


@dataclass
class OpenIndex:
    """The index of a sum without limits. It runs over the size of what it first indexes."""

    name: str
    declared: n.Index | None
    index: n.Index | None = None

    def over(self, dim: n.Dim) -> n.Index:
        if self.index is None:
            self.index = index_over(self.name, dim, self.declared)
        return self.index


def index_over(name: str, dim: n.Dim, declared: object) -> n.Index:
    return declared if isinstance(declared, n.Index) and declared.dim == dim else n.Index(name, dim, name)


Value = n.Term | n.Index | OpenIndex


@dataclass(frozen=True)
class Drift:
    """Under a derivative, the names whose own derivatives the paper writes down move by `step` times those."""

    names: frozenset[str]
    derivative: Tree
    step: n.Term
    outer: Context


@dataclass(frozen=True)
class Context:
    """`moving` letters vary here, under a derivative or a binder. A name that depends on one is written out.

    `twins` are letters that stand for a second, unrelated value.
    """

    setting: Setting
    scope: Scope
    bound: Mapping[str, Value] = field(default_factory=dict)
    moving: frozenset[str] = frozenset()
    differentiating: bool = False
    twins: frozenset[str] = frozenset()
    unfolding: tuple[Statement, ...] = ()
    drift: Drift | None = None

    def binding(self, bound: Mapping[str, Value], letters: frozenset[str] = frozenset()) -> Context:
        return replace(self, bound={**self.bound, **bound}, moving=self.moving | letters)
