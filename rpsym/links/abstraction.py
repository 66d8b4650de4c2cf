"""Put a symbol in the place of each opaque term. Two terms get one symbol only if the prover shows their parts equal.

What is then proved for all values of the symbols holds of the terms. A counterexample need not, so none is reported.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from rpsym.links import effort
from rpsym.links.linear import spread
from rpsym.links.means import DRAWN
from rpsym.links.model import Models, Undefined
from rpsym.links.signs import keeps_sign, sign_flags
from rpsym.terms import nodes as n
from rpsym.terms.declare import symbol
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import LINEAR, Call, Over
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import N, map_children
from rpsym.typeset.printer import latex_of_part

# Proves an equation, and gives the conditions of the proof.
Equate = Callable[[n.Compare], Sequence[n.Relation] | None]


class Abstraction:
    def __init__(self, equate: Equate) -> None:
        self._equate = equate
        self._models = Models()
        self._prints: dict[Term, float | None] = {}
        self._done: dict[n.Node, n.Node] = {}
        self._known: dict[object, list[tuple[tuple[Term, ...], n.Symbol]]] = {}
        self._dummies: dict[tuple[int, int, n.Shape], n.Symbol] = {}
        # What has to hold for the terms that share a symbol to be equal.
        self.conditions: list[n.Relation] = []

    def __call__(self, formula: N) -> N:
        if formula not in self._done:
            self._done[formula] = self._lowered(formula)
        result: N = self._done[formula]  # type: ignore[assignment]
        return result

    def _lowered(self, node: n.Node) -> n.Node:
        effort.spend(10)
        match node:
            case n.Symbol():
                return node
            case Call(name, args):
                parts = tuple(map(self, args))
                found = self._find((name, node.shape), parts)
                return self._new((name, node.shape), parts, node, node.flags) if found is None else found
            case Over():
                return self._over(node)
        return map_children(node, self)

    def _over(self, over: Over) -> Term:
        for variant in (over, *_swapped(over)):
            key, parts = self._keyed(variant)
            if (found := self._find(key, parts)) is not None:
                return found
            if over.kind in LINEAR and not over.is_scalar:
                turned = (*parts[:-1], n.Transpose(parts[-1]))
                if (found := self._find(key, turned)) is not None:
                    return n.Transpose(found)
        key, parts = self._keyed(over)
        flags = sign_flags(over.body) if keeps_sign(over) else []
        if not flags and over.kind in LINEAR and over.is_square and not over.is_scalar:
            flags = ["symmetric"] * self._same(parts[-1], n.Transpose(parts[-1]))
        return self._new(key, parts, over, symbol("x", over.shape, flags).flags)

    def _keyed(self, over: Over) -> tuple[object, tuple[Term, ...]]:
        """Bound variables are named by how many binders lie beneath them, so that their letters do not matter."""
        height = _height(over)
        names = {
            x: self._dummies.setdefault(
                (height, at, x.shape), replace(symbol(x.name, x.shape, latex=x.name), name=f"x_{height}{at}")
            )
            for at, x in enumerate(over.variables)
        }
        return (over.kind, over.label, len(over.variables)), (
            *map(self, over.limits),
            self(substitute(over.body, names)),
        )

    def _find(self, key: object, parts: tuple[Term, ...]) -> n.Symbol | None:
        known = self._known.get(key, [])
        exact = (found for others, found in known if others == parts)
        alike = (found for others, found in known if len(others) == len(parts) and all(map(self._same, others, parts)))
        return next((found for group in (exact, alike) for found in group), None)

    def _same(self, a: Term, b: Term) -> bool:
        if a == b or a.shape != b.shape:
            return a == b
        if None not in (prints := (self._print(a), self._print(b))) and not math.isclose(
            *prints, rel_tol=1e-4, abs_tol=1e-5
        ):
            return False
        equation = n.Compare("=", a, b)
        if not self._models.is_identity(equation) or (conditions := self._equate(equation)) is None:
            return False
        self.conditions += conditions
        return True

    def _print(self, term: Term) -> Any:
        """Its size in one instance, if it has a value there. That tells most terms apart at once."""
        if term not in self._prints:
            self._prints[term] = None
            with suppress(Undefined):
                self._prints[term] = float(abs(self._models.get(0).value(term)).sum())
        return self._prints[term]

    def _new(self, key: object, parts: tuple[Term, ...], term: Call | Over, flags: frozenset[str]) -> n.Symbol:
        shown = str(term.args[0] if isinstance(term, Call) and term.name == DRAWN else term)
        taken = sum(each.name.rstrip("'") == shown.rstrip("'") for known in self._known.values() for _, each in known)
        name = shown + "'" * (taken + (isinstance(term, Call) and term.name == DRAWN))
        made = n.Symbol(name, term.shape, flags, None, latex_of_part(term))
        self._known.setdefault(key, []).append((parts, made))
        return made


@cache
def _height(node: n.Node) -> int:
    return isinstance(node, Over) + max(map(_height, node.children), default=0)


def _swapped(over: Over) -> list[Over]:
    """Two finite sums with unrelated ranges, in the other order."""
    inner = over.body
    if over.kind == "sum" and isinstance(inner, n.Mul) and any(getattr(x, "kind", "") == "sum" for x in inner.children):
        return [x for x in [spread(over)] if isinstance(x, Over) and x != over and r"\infty" not in over.label]
    if not (isinstance(inner, Over) and over.kind == inner.kind == "sum") or r"\infty" in over.label + inner.label:
        return []
    tied = any(x in each.free for x in over.variables for each in inner.limits) or any(
        x in each.free for x in inner.variables for each in over.limits
    )
    return (
        []
        if tied or set(over.variables) & set(inner.variables)
        else [replace(inner, body=replace(over, body=inner.body))]
    )
