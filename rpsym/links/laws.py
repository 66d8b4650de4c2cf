"""The equations that hold of a sum, a mean or an integral by its meaning. The search asks for them term by term."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from rpsym.kernel.budget import Unsupported
from rpsym.links import (
    binaries,
    chain_rule,
    conditioning,
    eigenvalues,
    expectations,
    extrema,
    families,
    independence,
    index_sets,
    integrals,
    kernels,
    limits,
    linear,
    listings,
    samples,
    scores,
    separations,
    series,
    sifting,
    subsets,
    totals,
)
from rpsym.links.assumptions import Assumptions
from rpsym.links.chances import Chances
from rpsym.links.coordinates import Coordinates
from rpsym.links.entropies import Entropies
from rpsym.links.indicators import Indicators
from rpsym.links.means import atoms, conditions_of, is_mean, text_of
from rpsym.links.model import Models, Undefined
from rpsym.links.premises import Fact
from rpsym.links.recurrences import indices_in
from rpsym.links.sets import Sets
from rpsym.paper.claims.reading import Reading
from rpsym.paper.facts import naming
from rpsym.paper.facts.statement import Statement
from rpsym.paper.facts.words import DESCRIBING
from rpsym.paper.syntax.pieces import spell
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import Call, Fixed, Over, is_plain
from rpsym.terms.traversal import walk

_MOST_CONDITIONS = 3
_FILTRATION = re.compile(r"\\math(cal|scr)[FGH]_")


class Laws:
    def __init__(
        self, reading: Reading, link: n.Relation, facts: Sequence[Fact], assume: Assumptions, models: Models
    ) -> None:
        self._reading, self._link, self._assume, self._models = reading, link, assume, models
        self._chances = Chances(link, reading.scope, [fact.relation for fact in facts if not fact.sources])
        self._binary = binaries.in_force(reading.symbols.binary, link)
        self._order = index_sets.Order([fact.relation for fact in facts])
        self._coordinates = Coordinates(reading, link, facts, self._order)
        parts = list(walk(link, *(fact.relation for fact in facts)))
        self._indicators = Indicators(parts, self._binary)
        self._sets, self._entropies = Sets(link, reading.scope), Entropies(link, reading.scope)
        self._named = [x for x in parts if isinstance(x, n.Symbol | Call)]
        means = [x for x in parts if isinstance(x, Over) and is_mean(x) and conditions_of(x).variables]
        self._conditional = list({conditions_of(x): x for x in reversed(means)}.values())[-_MOST_CONDITIONS:]
        stated = (x for fact in facts for x in fact.relation.children if isinstance(x, Over) and is_mean(x))
        self._has_moments = assume.is_generous or any(indices_in(x) and not _has_sum(x) for x in stated)
        self._own = {conditions_of(x) for x in walk(link) if isinstance(x, Over) and is_mean(x)}

    def __call__(self, term: Term) -> list[Fact]:
        found = []
        with suppress(InputError, Unsupported):
            for fact in self._of(term):
                found.append(fact)
        return found

    def _of(self, term: Term) -> Iterator[Fact]:
        scope = self._reading.scope
        yield from binaries.by_values(term, self._binary)
        yield from (*self._sets.laws(term), *self._indicators.laws(term))
        yield from chain_rule.laws(term, self._link, self._reading)
        yield from scores.laws(term, self._chances, scope)
        yield from separations.laws(term, self._link, scope)
        if isinstance(term, Call):
            yield from (
                *families.laws(term, scope),
                *kernels.laws(term, self._link, scope),
                *self._entropies.laws(term),
            )
        if isinstance(term, Over) and term.kind in ("sum", "product"):
            yield from eigenvalues.laws(term, self._link, self._reading, self._order)
        if isinstance(term, n.Symbol | Call):
            yield from samples.average(term, self._link, scope, self._order)
        if isinstance(term, Over) and (rest := self._chances.summed_out(term)) is not None:
            yield _law(term, rest)
        if isinstance(term, Over):
            if (listed := listings.written_out(term)) is not None:
                yield _law(term, listed)
            yield from extrema.outside(term, self._assume.may_be_positive)
        if isinstance(term, Over) and term.kind == "other":
            yield from limits.laws(term, self._link, scope, self._assume.may_be_positive)
        if isinstance(term, Over) and term.kind in ("sum", "integral"):
            yield from expectations.laws(term, self._link, scope)
            yield from (*subsets.laws(self._reading, term, self._link), *sifting.laws(term, scope))
        if isinstance(term, Over) and is_mean(term):
            yield from filter(self._is_news, self._of_mean(term))
            yield from self._of_sums(term)
            yield from independence.alike(self._reading, term) if self._assume.is_generous else ()
        elif isinstance(term, Over) and term.kind == "sum":
            yield from (_law(term, each) for each in index_sets.written_out(term, self._link, self._order))
            yield from self._coordinates.laws(term)
            powers = (f"{x.base}^{x.exponent}" for x in walk(term.body) if isinstance(x, n.Pow))
            # A power that a sentence introduces, such as the step size a^k, is a member.
            if not any(naming.introduces(scope, each, DESCRIBING) for each in powers):
                yield from self._if_possible((term, *each) for each in series.laws(term, self._link))
        elif isinstance(term, Over) and term.kind == "integral":
            yield from self._of_density(term)
            functions = self._assume.letters(*(x for x in walk(term.body) if isinstance(x, Call))) - {
                x.name for x in term.free
            }
            is_confined = any(naming.is_confined(scope, x.name) for x in term.variables)
            is_confined |= term.variables[0].is_scalar and naming.has_domain(scope, functions)
            yield from self._if_possible(integrals.laws(term, self._link, is_confined, self._assume.may_divide))

    def _of_density(self, integral: Over) -> Iterator[Fact]:
        sources: list[Statement] = []

        def mass(core: Over) -> Term | None:
            sources.extend(found := list(filter(None, [totals.called_density(self._reading, core)])))
            return n.as_term(1) if found else None

        if (value := linear.evaluated(integral, mass)) is not None:
            yield Fact(n.Compare("=", integral, value), tuple(sources), True)

    def _if_possible(self, laws: Iterable[integrals.Law]) -> Iterator[Fact]:
        """A formula for a sum or an integral that never exists would prove anything."""
        for old, new, needs in laws:
            if all(map(self._may_hold, needs)):
                yield Fact(n.Compare("=", old, new), (), True, needs=tuple(_tidy(x) for x in needs if x.free))

    def _of_mean(self, mean: Over) -> Iterator[Fact]:
        if conditions_of(mean).items:
            is_given = self._assume.is_given
            yield _law(mean, conditioning.simplified(mean, self._named, is_given, partial(is_given, is_pinned=True)))
        for other, tower in conditioning.towers(mean, self._conditional, self._is_known):
            known = [x for x in dict.fromkeys(atoms(mean.body)) if self._is_past(x, other)]
            # What only some fact is given is one way among several, and so is not put in like a definition.
            is_own = conditions_of(other) in self._own
            yield Fact(
                n.Compare("=", mean, tower), (), is_own, general=True, needs=tuple(Fixed(x, other.label) for x in known)
            )

    def _is_known(self, atom: Term, mean: Over) -> bool:
        return self._assume.is_given(atom, mean) or self._is_past(atom, mean)

    def _is_past(self, atom: Term, mean: Over) -> bool:
        """A member that the link shows beside a mean given a filtration, and under none, may be known to it.

        It is not if it is defined from what the mean is of, as a step size may be from the gradient.
        """
        own = conditions_of(mean)
        if not (len(own.items) == 1 and _FILTRATION.match(min(own.items))) or isinstance(atom, n.Symbol | Over):
            return False
        means = [x for x in walk(self._link) if isinstance(x, Over) and is_mean(x)]
        inner = [x for x in means if conditions_of(x) == own]
        scope, averaged = self._reading.scope, self._assume.letters(*inner)
        formulas = (x for x in scope.about(averaged) if x.role == "definition")
        if "not" in scope.link.setting.prose or any(text_of(spell(x.left)) == text_of(atom) for x in formulas):
            return False
        beside = (x for x in means if not set(inner).isdisjoint(walk(x.body)) and atom in walk(x.body))
        return any(True for _ in beside) and not any(atom in walk(x.body) for x in inner)

    def _of_sums(self, mean: Over) -> Iterator[Fact]:
        """The mean of a sum is a sum of means, of which some fact may speak."""
        if self._has_moments and _has_sum(mean):
            fixed = self._assume.fixed(self._link)
            spread = conditioning.taken_out(mean, lambda atom, _: atom in fixed)
            needs = tuple(self._assume.conditions(fixed, n.Compare("=", mean, mean), []))
            yield Fact(n.Compare("=", mean, spread), (), True, needs=needs)

    def _is_news(self, law: Fact) -> bool:
        """A mean that is in its form already would only be written anew, time and again."""
        assert isinstance(law.relation, n.Compare)
        old, new = (_depth(side) for side in law.relation.children)
        return new < old or not self._models.is_identity(law.relation, tries=4)

    def _may_hold(self, need: n.Relation) -> bool:
        with suppress(Undefined):
            return not isinstance(need, n.Compare) or any(x.holds(need) for x in self._models.defining(need, tries=8))
        return False


def _tidy(need: n.Relation) -> n.Relation:
    """Without the ones and the zeros that a formula has left in it."""
    if isinstance(need, n.Compare) and is_plain(need) and all(x.is_scalar for x in atoms(need)):
        from rpsym.terms.bridge import from_sympy, to_sympy  # SymPy is slow to load, and seldom needed.

        return n.Compare(need.op, from_sympy(to_sympy(need.lhs)), need.rhs)
    return need


def _has_sum(mean: Over) -> bool:
    return any(isinstance(x, Over) and x.kind == "sum" for x in walk(mean.body))


def _depth(node: n.Node) -> int:
    return is_mean(node) + max(map(_depth, node.children), default=0)


def _law(old: Term, new: Term) -> Fact:
    return Fact(n.Compare("=", old, new), (), True)
