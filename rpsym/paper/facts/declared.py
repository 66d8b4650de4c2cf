"""What the `% rpsym` comments have declared up to some line. A comment overrules whatever would be inferred."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from rpsym.terms import nodes as n


@dataclass(frozen=True)
class Family:
    """A name with indices, as x_i. `member` is its meaning at `indices`."""

    indices: tuple[n.Index, ...]
    member: n.Term


Meaning = n.Symbol | n.Index | Family


@dataclass(frozen=True)
class Declared:
    """A name is keyed as it is spelled, and a family by its template. `spelled` says which of them are functions."""

    names: Mapping[str, Meaning] = field(default_factory=dict)
    spelled: dict[str, bool] = field(default_factory=dict)
    # The formula at which each name was declared.
    since: Mapping[str, int] = field(default_factory=dict)

    def including(self, key: str, meaning: Meaning | None, at: int, function: bool = False) -> Declared:
        """Without a meaning, the name is one that a comment defines."""
        names = {name: each for name, each in self.names.items() if name != key}
        if meaning is not None:
            names[key] = meaning
        return replace(self, names=names, spelled={**self.spelled, key: function}, since={**self.since, key: at})

    def without(self, *keys: str) -> Declared:
        return replace(self, names={name: each for name, each in self.names.items() if name not in keys})

    @property
    def indices(self) -> frozenset[str]:
        return frozenset(name for name, meaning in self.names.items() if isinstance(meaning, n.Index))

    @property
    def has_laws(self) -> bool:
        members = (each.member if isinstance(each, Family) else each for each in self.names.values())
        return any(each.randoms for each in members)

    @property
    def restricting(self) -> tuple[n.Symbol, ...]:
        """The symbols whose shape restricts the dimensions, which a counterexample has to respect."""
        symbols = (each for each in self.names.values() if isinstance(each, n.Symbol))
        return tuple(x for x in symbols if "orthonormal" in x.flags or (x.law and x.law.kind == "haar"))
