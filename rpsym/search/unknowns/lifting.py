"""What holds for each index, or at each draw, holds for sums and means. This is how Jensen's inequality follows."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from rpsym.kernel.normal.scalars import Scalar
from rpsym.kernel.rules import order, structure
from rpsym.search.means import conditioning
from rpsym.search.notation.polynomials import collected
from rpsym.search.scalars import sums
from rpsym.search.state import DEAD_END, QUICK, SOLVER, Search
from rpsym.search.unknowns.parts import Indices, distinct, of_kind, parts
from rpsym.terms import nodes as n
from rpsym.terms.functions import Value
from rpsym.terms.nodes import Compare, Relation, Term
from rpsym.terms.probability import Conditional, mean_given
from rpsym.terms.traversal import walk

_MOST_WEIGHTS = 3


@dataclass(frozen=True)
class Lifter:
    """`givens` are what the means of the goal are given. The plain mean is given nothing."""

    search: Search
    rename: Indices
    givens: tuple[tuple[Term, ...], ...]
    is_random: bool

    @staticmethod
    def of(search: Search, goal: Relation) -> "Lifter":
        own = [part.given for part in of_kind(Conditional, parts(search, goal))] if goal.randoms else []
        return Lifter(search, Indices(goal), tuple(dict.fromkeys((*own[:2], ()))), bool(goal.randoms))

    def summed(self, term: Term) -> Term:
        for index in self.rename.summed(term):
            term = n.Sum(term, index)
        return term

    def lifted(self, fact: Relation, weights: Iterable[Term] = ()) -> Iterator[Compare]:
        """The fact with its indices summed, also with each weight, and then under each mean."""
        if not (isinstance(fact, Compare) and fact.op != "!="):
            return
        with suppress(*DEAD_END):
            for each in self._sums(fact, weights):
                if self.is_random or not each.randoms:
                    yield each
                for given in self.givens if each.randoms else ():
                    yield from self.averaged(each, given)

    def _sums(self, fact: Compare, weights: Iterable[Term]) -> Iterator[Compare]:
        search, renamed = self.search, self.rename(fact)
        if renamed != fact:
            places = dict(zip(fact.indices, renamed.indices, strict=True))
            if not search.apply(structure.instance, fact, places, effort=QUICK):
                return
        indices = self.rename.summed(renamed)
        scaled = [
            self._scaled(renamed, weight) for weight in weights if indices and set(weight.indices) <= set(indices)
        ]
        for each in (renamed, *(each for each in scaled if each is not None)):
            found: list[Relation] = [each]
            for index in indices:
                found = [x for one in found for x in search.conclude(structure.summed, one, index, effort=QUICK)]
            yield from of_kind(Compare, found)

    def _scaled(self, fact: Compare, weight: Term) -> Compare | None:
        scaled = weight * order.excess(fact) >= 0
        return scaled if self.search.apply(order.combination, scaled, [(weight, fact)], effort=SOLVER) else None

    def averaged(self, fact: Compare, given: tuple[Term, ...]) -> Iterator[Compare]:
        mean = mean_given(order.excess(fact), given)
        assert isinstance(mean, n.Expect | Conditional)
        averaged = Compare("=" if fact.op == "=" else ">=", mean, n.as_term(0))
        premise = Compare(averaged.op, mean.body, n.as_term(0))
        if self.search.theory.holds(premise) or self.search.theory.arithmetic(premise, [fact]):
            yield from [averaged] * conditioning.pointwise(self.search, averaged, mean, QUICK)

    def summands(self, value: Scalar) -> Iterator[Scalar]:
        """The scalar at one index of each of its sums, and at one draw of each of its means."""
        search = self.search
        with suppress(*DEAD_END):
            for opened in sums.openings(search, value):
                term = self.rename(search.reader.term(opened.summand, n.SCALAR))
                yield search.value(term)
        for letter in {
            letter for g in value.generators for letter, _ in search.algebra.atoms[g].diagram.edges if letter >= 0
        }:
            mean = search.algebra.letters[letter].term
            if isinstance(mean, n.Expect | Conditional) and mean.is_scalar:
                yield search.value(self.rename(mean.body))

    def weights(self, values: Iterable[Scalar]) -> list[Term]:
        """The nonnegative factors, such as step sizes, that stand before a function's value or a vector in some sum."""
        search, found = self.search, []

        def is_weight(g: int) -> bool:
            term = search.reader.generator(g)
            values = of_kind(Value, walk(term))
            plain = all(value.is_member and value.is_scalar for value in values) and not term.randoms
            return plain and len(search.algebra.atoms[g].diagram.edges) == 1 and bool(term.indices)

        for summand in (each for value in values for each in self.summands(value)):
            for coefficient in collected(
                summand, lambda g: not (is_weight(g) or search.reader.is_parameter(g))
            ).items():
                for monomial in collected(coefficient[1], is_weight) if coefficient[0] else ():
                    below = [g for g in summand.denominator.generators if is_weight(g)]
                    weight = Scalar.polynomial([(monomial, 1)])
                    found.append(search.reader.scalar(weight.over(summand) if below else weight))
                    found += [search.reader.scalar(coefficient[1])] if len(coefficient[1]) > 1 and monomial else []
        usable = (weight for weight in distinct(search, found) if weight.indices and search.shows(weight >= 0, SOLVER))
        return list(itertools.islice(usable, _MOST_WEIGHTS))
