"""What the `% rpsym` comments have declared up to some line. A comment overrules whatever would be inferred."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from rpsym.cache.questions import Watched
from rpsym.terms import nodes as n
from rpsym.terms.functions import Function, Value


@dataclass(frozen=True)
class Family:
    """A name with indices, as x_i. `member` is its meaning at `indices`, which for a sequence are one natural."""

    indices: tuple[n.Index | n.Symbol, ...]
    member: n.Term


Meaning = n.Symbol | n.Index | Family | Value


@dataclass(frozen=True)
class Declared(Watched):
    """A name is keyed as it is spelled, and a family by its template. `spelled` says which of them are functions."""

    names: Mapping[str, Meaning] = field(default_factory=dict)
    spelled: dict[str, bool] = field(default_factory=dict)
    # The formula at which each name was declared.
    since: Mapping[str, int] = field(default_factory=dict)
    # The functions without a definition, by template, and the indices that run over all naturals.
    functions: Mapping[str, Function] = field(default_factory=dict)
    counters: frozenset[str] = frozenset()

    def including(self, key: str, meaning: Meaning | None, at: int, function: bool = False) -> Declared:
        """Without a meaning, the name is one that a comment defines."""
        names = {name: each for name, each in self.names.items() if name != key}
        if meaning is not None:
            names[key] = meaning
        functions = {name: each for name, each in self.functions.items() if name != key}
        spelled, since = {**self.spelled, key: function}, {**self.since, key: at}
        return Declared(names, spelled, since, functions, self.counters - {key})

    def without(self, *keys: str) -> Declared:
        return replace(self, names={name: each for name, each in self.names.items() if name not in keys})

    @property
    def indices(self) -> frozenset[str]:
        return self.counters.union(name for name, meaning in self.names.items() if isinstance(meaning, n.Index))

    @property
    def has_laws(self) -> bool:
        members = (each.member if isinstance(each, Family) else each for each in self.names.values())
        return any(each.randoms for each in members)

    @property
    def unknowns(self) -> set[Function]:
        members = (each.member if isinstance(each, Family) else each for each in self.names.values())
        return {*self.functions.values(), *(each.function for each in members if isinstance(each, Value))}

    @property
    def sequences(self) -> set[str]:
        """Their letters."""
        own = (key for key, each in self.names.items() if isinstance(each, Family) and isinstance(each.member, Value))
        return {re.split("[_^]", key)[0] for key in own}

    @property
    def constraints(self) -> tuple[n.Relation, ...]:
        """What the constants of the functions have to satisfy."""
        return tuple(each for f in self.functions.values() for each in f.constraints)

    @property
    def restricting(self) -> tuple[n.Symbol, ...]:
        """The symbols whose shape restricts the dimensions, which a counterexample has to respect."""
        symbols = [each for each in self.names.values() if isinstance(each, n.Symbol)]
        symbols += sorted((f.member for f in self.unknowns), key=str)
        return tuple(x for x in symbols if "orthonormal" in x.flags or (x.law and x.law.kind == "haar"))
