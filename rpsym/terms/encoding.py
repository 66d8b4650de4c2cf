"""Formulas as JSON data that is the same in every run: a table of nodes, each of which refers to those before it."""

import hashlib
import json
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from rpsym.terms.nodes import Declared, Node
from rpsym.terms.traversal import walk

# A smaller identity was chosen by a rule, and would be chosen again. A larger one is random, and is replaced.
_RANDOM_FROM = 2**32


class Encoder:
    def __init__(self) -> None:
        self.table: list[list[Any]] = []
        self._rows: dict[Node, int] = {}
        self.identities: dict[int, int] = {}

    def encoded(self, value: Any) -> Any:
        """A node becomes {"#": its row}, and a record {its class: its fields}."""
        match value:
            case Node():
                for node in () if value in self._rows else walk(value):
                    if node not in self._rows:
                        self.table.append([type(node).__name__, *map(self.encoded, self._fields(node))])
                        self._rows[node] = len(self.table) - 1
                return {"#": self._rows[value]}
            case None | int() | str():
                return value
            case Fraction():
                return {"fraction": [value.numerator, value.denominator]}
            case frozenset():
                return {"set": sorted(value)}
        if type(value) in (tuple, list):
            return list(map(self.encoded, value))
        return {type(value).__name__: [self.encoded(getattr(value, name)) for name in value.__match_args__]}

    def _fields(self, node: Node) -> tuple[Any, ...]:
        if isinstance(node, Declared) and node.identity >= _RANDOM_FROM:
            return *node.fields[:-1], self.identities.setdefault(node.identity, _RANDOM_FROM + len(self.identities))
        return node.fields


def fingerprint(value: object) -> tuple[str, tuple[int, ...]]:
    """A hash that is the same in every run, and the random identities that it leaves out, in their order."""
    if isinstance(value, tuple | list):
        identities: dict[int, int] = {}
        parts = [
            (digest, [identities.setdefault(each, len(identities)) for each in own])
            for digest, own in map(fingerprint, value)
        ]
        return hashlib.sha256(repr(parts).encode()).hexdigest(), tuple(identities)
    # Many steps share their hypotheses, so a formula keeps its fingerprint.
    kept = vars(value) if isinstance(value, Node) else {}
    if "fingerprint" not in kept:
        encoder = Encoder()
        data = encoder.encoded(value), encoder.table
        kept["fingerprint"] = hashlib.sha256(json.dumps(data).encode()).hexdigest(), tuple(encoder.identities)
    found: tuple[str, tuple[int, ...]] = kept["fingerprint"]
    return found


class Decoder:
    """Builds the given classes and no others. Bad data raises whatever Python or a constructor raises."""

    def __init__(self, table: list[Any], nodes: Mapping[str, type], records: Mapping[str, type]) -> None:
        self._records = records
        self._nodes: dict[int, Node] = {}
        for number, (name, *fields) in enumerate(table):
            self._nodes[number] = nodes[name](*map(self.decoded, fields))

    def decoded(self, data: Any) -> Any:
        if isinstance(data, list):
            return tuple(map(self.decoded, data))
        if not isinstance(data, dict):
            return data
        ((kind, content),) = data.items()
        match kind:
            case "#":
                return self._nodes[content]
            case "fraction":
                top, bottom = content
                return Fraction(top, bottom)
            case "set":
                return frozenset(content)
        return self._records[kind](*self.decoded(content))
