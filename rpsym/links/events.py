"""Probabilities of comparisons. An event that implies another is no likelier, as the prover can show."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, permutations, product
from typing import NamedTuple

from rpsym.links.extrema import has_every_term
from rpsym.links.means import atoms, put
from rpsym.links.premises import Fact
from rpsym.links.probabilities import probability
from rpsym.links.proofs import Proof
from rpsym.links.sets import union_bound
from rpsym.links.signs import sign_flags
from rpsym.paper.claims.piecewise import NEGATED
from rpsym.terms import nodes as n
from rpsym.terms.opaque import RANGE, TOTAL, Call, Fixed, Over, is_chance
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import walk

_MOST = 4
# Proves a relation from some others.
Prove = Callable[[n.Compare, Sequence[n.Compare]], Proof | None]


class _Event(NamedTuple):
    """`holds` are its comparisons. Two probabilities with one `measure` are under the same law, given the same."""

    chance: Call
    holds: tuple[n.Compare, ...]
    measure: object
    given: tuple[n.Compare, ...]


def _event(call: Call) -> _Event | None:
    """Equations are left out, since the prover would seldom make anything of them."""
    chance = probability(call)
    if chance is None or not all(each.comparisons for each in chance.own):
        return None
    holds = tuple(each for item in chance.own for each in item.comparisons)
    given = tuple(each for item in chance.given for each in item.comparisons if each.op not in ("=", "!="))
    measure = chance.head, call.args[: call.indices_count], chance.given, chance.parameters
    return None if any(each.op in ("=", "!=") for each in holds) else _Event(call, holds, measure, given)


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
        if a.measure == b.measure and (proofs := implied((*a.holds, *a.given), b.holds)) is not None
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
    for event in events if link.op != "=" else ():
        yield Fact(event.chance <= 1, ())
        yield from (each for total in _unions(event, link) for each in union_bound(event.chance, total))
        for mean, level, needs in _levels(event, link):
            proofs = implied(event.holds, [mean.body >= level])
            signs = [] if proofs is None or sign_flags(mean.body) else implied((), [mean.body >= 0])
            if proofs is not None and signs is not None:
                markov = fact(level * event.chance <= mean, *proofs, *signs)
                yield replace(markov, needs=(*markov.needs, *needs))


def _unions(event: _Event, link: n.Compare) -> Iterator[Over]:
    """For the union bound: a maximum passes a level only if one of its terms does."""
    (holds, *more), call = event.holds, event.chance
    greatest = holds.lhs if holds.op[0] == ">" else holds.rhs
    if more or not isinstance(greatest, Over) or greatest.kind != "sup" or call.args.count(greatest) != 1:
        return
    for total in (x for x in walk(link) if isinstance(x, Over) and has_every_term(x, greatest)):
        if (total.label == RANGE or len(holds.op) == 1) and set(total.variables).isdisjoint(call.free):
            body = substitute(greatest.body, dict(zip(greatest.variables, total.variables, strict=True)))
            yield replace(total, body=replace(call, args=tuple(body if x == greatest else x for x in call.args)))


def _levels(event: _Event, link: n.Compare) -> Iterator[tuple[Over, n.Term, list[n.Relation]]]:
    """For Markov's inequality: the means of the link, each with its body at the threshold, which has to be fixed."""
    chance = probability(event.chance)
    if chance is None or chance.given or "_" in chance.head or chance.parameters.terms or event.holds[1:]:
        return
    means = [x for x in walk(link) if isinstance(x, Over) and x.label == TOTAL and x.is_scalar]
    shown = set(atoms(link, into_means=False))
    for mean, (random, threshold) in product(means[:_MOST], permutations((event.holds[0].lhs, event.holds[0].rhs))):
        inner = random.arg if isinstance(random, n.Apply) and random.function in ("abs", "norm") else random
        own = next((x for x in (random, inner) if x.is_scalar and x in walk(mean.body)), None)
        level = mean.body if own is None else put(mean.body, own, threshold)
        if own is not None and set(atoms(level)) <= shown and not set(atoms(own)) <= shown:
            yield mean, level, [n.Property("exists", mean), *map(Fixed, dict.fromkeys(atoms(level)))]


def _negated(comparison: n.Compare) -> n.Compare:
    return replace(comparison, op=NEGATED[comparison.op])
