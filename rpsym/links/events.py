"""Probabilities of comparisons. An event that implies another is no likelier, as the prover can show."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, pairwise, permutations
from typing import NamedTuple

from rpsym.links.premises import Fact
from rpsym.links.proofs import Proof
from rpsym.paper.claims.piecewise import NEGATED
from rpsym.terms import nodes as n
from rpsym.terms.opaque import SLOT, Call, is_chance
from rpsym.terms.traversal import walk

_MOST = 4
_SIGNS = {"<": "<", ">": ">", r"\le": "<=", r"\ge": ">="}
_SEPARATOR = re.compile(rf"{SLOT}([^{SLOT}]*)")
# Proves a relation from some others.
Prove = Callable[[n.Compare, Sequence[n.Compare]], Proof | None]


class _Event(NamedTuple):
    """`holds` are its comparisons. Two probabilities with one `measure` are under the same law, given the same."""

    chance: Call
    holds: tuple[n.Compare, ...]
    measure: object


def _event(chance: Call) -> _Event | None:
    head, _, inside = chance.name.rpartition("(")
    own, bar, given = inside.removesuffix(")").partition(r"\mid")
    indices, arguments = chance.args[: chance.indices_count], chance.args[chance.indices_count :]
    signs = [each.strip() for each in _SEPARATOR.findall(own)]
    compared = all(a in _SIGNS or b in _SIGNS for a, b in pairwise(["", *signs]))
    if not compared or not set(signs[:-1]) <= {*_SIGNS, ","} or not all(x.is_scalar for x in arguments[: len(signs)]):
        return None
    pairs = zip(signs[:-1], pairwise(arguments), strict=False)
    holds = tuple(n.Compare(_SIGNS[sign], a, b) for sign, (a, b) in pairs if sign in _SIGNS)
    return _Event(chance, holds, (head, indices, bar, given, arguments[len(signs) :]))


def bounds(link: n.Compare, prove: Prove) -> Iterator[Fact]:
    """What the laws of probability say of the link's events, with the conditions and the sources of the proofs."""
    chances = [x for x in walk(link) if isinstance(x, Call) and is_chance(x) and set(x.free) <= set(link.free)]
    events = [found for each in chances[:_MOST] if (found := _event(each))]

    def implied(given: Sequence[n.Compare], wanted: Sequence[n.Compare]) -> list[Proof] | None:
        proofs = []
        for each in (each for each in wanted if each not in given):
            proof = prove(each, given)
            # The prover makes more of a function in the claim than of one in a hypothesis.
            if proof is None and len(given) == 1 and any(isinstance(x, n.Apply) for x in walk(given[0])):
                proof = prove(_negated(given[0]), [_negated(each)])
            if proof is None:
                return None
            proofs.append(proof)
        return proofs

    def fact(relation: n.Compare, *proofs: Proof) -> Fact:
        sources = tuple(source for proof in proofs for each in proof.facts for source in each.sources)
        return Fact(relation, sources, needs=tuple(each for proof in proofs for each in proof.conditions))

    within = {
        (a, b): proofs
        for a, b in permutations(events, 2)
        if a.measure == b.measure and (proofs := implied(a.holds, b.holds)) is not None
    }
    for (a, b), proofs in within.items():
        if (b, a) not in within:
            yield fact(a.chance <= b.chance, *proofs)
        elif events.index(a) < events.index(b):
            yield fact(n.Compare("=", a.chance, b.chance), *proofs, *within[b, a])
    for a, b in combinations(events, 2):
        if a.measure != b.measure or b.holds[1:] or (a, b) in within or (b, a) in within:
            continue
        total, other = a.chance + b.chance, [_negated(b.holds[0])]
        apart = implied(a.holds, other)
        for whole in (None, *(each for each in events if each not in (a, b) and each.measure == a.measure)):
            covers = implied((*other, *(whole.holds if whole else ())), a.holds)
            parts = [within.get((each, whole)) for each in (a, b)] if whole else []
            holds = None if apart is None or None in parts else [*apart, *(x for each in parts for x in each or ())]
            sign = {(True, True): "=", (True, False): ">=", (False, True): "<="}.get(
                (covers is not None, holds is not None)
            )
            if sign:
                relation = n.Compare(sign, total, whole.chance if whole else n.as_term(1))
                yield fact(relation, *(covers or ()), *(holds or ()))
    yield from (Fact(each.chance <= 1, ()) for each in events if link.op != "=")


def _negated(comparison: n.Compare) -> n.Compare:
    return replace(comparison, op=NEGATED[comparison.op])
