"""Rule out variants of a false statement cheaply, at a few instances of its hypotheses. No verdict rests on this.

The values of terms are kept, so a variant costs only what it has changed.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from itertools import islice
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rpsym.numeric.arithmetic import matrices
from rpsym.numeric.arithmetic.limits import NoValue, Undecided, Undefined, Work
from rpsym.numeric.arithmetic.scalars import rounded, tidy
from rpsym.numeric.concrete.design import NotConcrete
from rpsym.numeric.concrete.statement import Concrete, without_for_all
from rpsym.numeric.concrete.translate import Place
from rpsym.numeric.evaluate.judge import Judgement, Status, judge
from rpsym.numeric.evaluate.means.laws import distribution
from rpsym.numeric.evaluate.problem import SAMPLES, Instance, Problem
from rpsym.numeric.evaluate.scope import Scope
from rpsym.numeric.groups import separated
from rpsym.numeric.hunt.attempts import DESIGNED, hunt
from rpsym.numeric.hunt.designs import designs
from rpsym.numeric.hunt.instances import Builder
from rpsym.records.evidence import Counterexample
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Compare, Relation, Symbol, Term
from rpsym.terms.traversal import map_children
from rpsym.terms.vocabulary import has_unknowns

_POINTS = {True: 3, False: 24}  # for an equation, and for any other statement
_ANY_POINTS = 8
_DESIGNED_POINTS = 4
_MOST_MISSES = 6
_ONE_VALUE = 60_000
_BUILDING = 250_000
_LARGEST_WEIGHT = 24
_NO_VALUE = (NoValue, NotConcrete, InputError)


@dataclass(frozen=True)
class _Point:
    """`concrete` puts in the functions and sequences that were chosen for it."""

    scope: Scope
    concrete: Callable[[Relation], Relation] = lambda relation: relation


class Survival(NamedTuple):
    """At how many points a statement held for certain, and how far apart its sides were, from 0 to 1."""

    points: int
    looseness: float


class Sieve:
    """`known` has closed forms for sides that are slow to evaluate. `spent` is the work done so far."""

    def __init__(
        self,
        relation: Relation,
        hypotheses: Sequence[Relation],
        declared: Sequence[Symbol],
        known: Mapping[Term, Term],
        seed: int,
    ) -> None:
        self._relation = relation
        self._group = separated((relation,), hypotheses, declared)[0]
        self._known = known
        self._seed = seed
        self._has_unknowns = any(map(has_unknowns, (relation, *self._group.hypotheses)))
        self._is_equation = isinstance(relation, Compare) and relation.op == "="
        self._work = Work(0)
        self._points: list[_Point] = []
        self._coming = filter(self._is_usable, self._designed() if self._has_unknowns else self._drawn())

    @property
    def spent(self) -> float:
        return self._work.spent

    @cached_property
    def _problem(self) -> Problem:
        return Problem(self._relation, self._group.hypotheses, (), self._group.declared)

    def learn(self, example: Counterexample) -> None:
        """Try this point first from now on. It must meet the hypotheses."""
        values = {x: [list(row) for row in value] for x, value in example.values if isinstance(x, Symbol)}
        exact = all(isinstance(entry, Fraction) for value in values.values() for entry in matrices.flat(value))
        if exact and not self._has_unknowns:
            instance = Instance({x: matrices.mapped(tidy, value) for x, value in values.items()})
            self._points[:0] = filter(self._is_usable, [_Point(self._scope(self._problem, instance))])

    def survival(self, relation: Relation, on_trust: bool = False) -> Survival | None:
        """None if it fails somewhere, or seldom has a value. One that is taken `on_trust` needs no value."""
        found: list[Judgement] = []
        misses = 0
        for point in self._each():
            try:
                found.append(self._judged(point, relation))
            except _NO_VALUE as error:
                # A repair may well need more than the statement did, as 1 / (n - p - 1) does.
                misses += 1 if isinstance(error, Undefined) else _MOST_MISSES // 2
                if misses >= _MOST_MISSES and not found:
                    return Survival(0, 0) if on_trust and not isinstance(error, Undefined) else None
                continue
            if found[-1].status == Status.FAILS:
                return None
        slacks = [min(max(each.slack, 0) / each.size, 1) for each in found if each.size and each.slack < np.inf]
        certain = sum(each.status == Status.HOLDS and not each.errors for each in found)
        has_values = misses <= len(found) + bool(found) or (on_trust and len(found) > 0)
        return Survival(certain, sum(slacks) / max(len(slacks), 1)) if has_values else None

    def may_mend(self, hypothesis: Relation) -> bool:
        """Whether the hypothesis is not seen to hold at a point where the statement fails."""
        for point in self._each():
            with suppress(*_NO_VALUE):
                if self._judged(point, hypothesis).status == Status.HOLDS and self._fails_at(point):
                    return False
        return True

    def weight(self, changed: Relation) -> Fraction | None:
        """The small fraction c such that c times this change of an equation would close its gap at every point."""
        found = None
        for point in self._each():
            with suppress(*_NO_VALUE), np.errstate(all="ignore"):
                gap = self._gap(point, self._relation)
                step = gap - self._gap(point, changed)
                if not np.isfinite(gap @ step):
                    continue
                if found is None and (size := step @ step) > 1e-18:
                    found = Fraction(float(gap @ step / size)).limit_denominator(_LARGEST_WEIGHT)
                if not np.allclose(gap, float(found or 0) * step, rtol=1e-8, atol=1e-10) or found == 0:
                    return None
        return found if found and abs(found.numerator) <= _LARGEST_WEIGHT else None

    def _at(self, point: _Point, relation: Relation) -> Relation:
        return point.concrete(map_children(relation, lambda x: self._known.get(x, x)) if self._known else relation)

    def _judged(self, point: _Point, relation: Relation) -> Judgement:
        with np.errstate(all="ignore"):
            return judge(point.scope, self._at(point, relation))

    def _fails_at(self, point: _Point) -> bool:
        return self._judged(point, self._relation).status == Status.FAILS

    def _is_usable(self, point: _Point) -> bool:
        self._allow()
        try:
            self._fails_at(point)
        except _NO_VALUE as error:
            return not isinstance(error, Undecided)
        return True

    def _gap(self, point: _Point, relation: Relation) -> NDArray[np.float64]:
        equation = self._at(point, relation)
        if not isinstance(equation, Compare):
            raise InputError("this is no equation.")
        scopes = point.scope.each(point.concrete(self._relation).indices)
        gaps = (matrices.subtract(scope.value(equation.lhs), scope.value(equation.rhs)) for scope in scopes)
        return np.array([rounded(x) for gap in gaps for x in matrices.flat(gap)])

    def _allow(self) -> None:
        self._work.limit = self._work.spent + _ONE_VALUE

    def _each(self) -> Iterator[_Point]:
        """A point is made only when some variant has survived those before it."""
        at = 0
        while True:
            self._points += islice(self._coming, int(at == len(self._points)))
            if at == len(self._points):
                return
            self._allow()
            yield self._points[at]
            at += 1

    def _drawn(self) -> Iterator[_Point]:
        problem, count, found = self._problem, _POINTS[self._is_equation], 0
        for instance in _instances(problem, Random(self._seed), Work(_BUILDING), 6 * count):
            with suppress(NoValue):
                point = _Point(self._scope(problem, instance))
                # A false bound fails in few places, and its false variants fail near those.
                if found < _ANY_POINTS or self._fails_at(point):
                    yield point
                    if (found := found + 1) == count:
                        return

    def _designed(self) -> Iterator[_Point]:
        """Each has its own functions, sequences and laws."""
        plan, relation, found = DESIGNED["light"], without_for_all(self._relation), 0
        meter, hypotheses = Work(plan.work), self._group.hypotheses
        for design in islice(designs(relation, hypotheses, self._seed), DESIGNED["full"].most):
            if found == _DESIGNED_POINTS or meter.spent > meter.limit:
                return
            with suppress(*_NO_VALUE):
                concrete = Concrete(relation, hypotheses, (), self._group.declared, design)
                problem, place = concrete.problem(), Place(design.integers, design.outcomes[0][0])
                # The general hypotheses are checked only where the statement fails. The hunt shrinks what it finds,
                # and too many variants hold at a point of zeros and ones, so a generic one is tried first.
                work = Work(_ONE_VALUE)
                drawn = _instances(problem, Random(design.seed), work, 1)
                failure = next((problem.outcome(each, problem.scope(each, work)) for each in drawn), None)
                if failure is None or failure.kind != "fails":
                    failure = hunt(problem, design.seed, plan.effort, meter)[1]
                if failure is not None and failure.kind == "fails":
                    found += 1
                    yield _Point(self._scope(problem, failure.instance), partial(concrete.translate, place=place))

    def _scope(self, problem: Problem, instance: Instance) -> Scope:
        self._allow()
        # An edit that makes an exact mean one to be sampled is not worth the time.
        scope = problem.scope(instance, self._work, SAMPLES * problem.sampled)
        undrawn = [x for x in problem.randoms if x not in instance.values]
        draws = {x: distribution(scope, x).point(instance.variant + k, 1) for k, x in enumerate(undrawn)}
        return scope.within(draws) if draws else scope


def _instances(problem: Problem, random: Random, work: Work, tries: int) -> Iterator[Instance]:
    """The first few are generic. Sizes differ, so that one is not taken for another."""
    builder, dims = Builder(problem, random), problem.dims
    for attempt in range(tries):
        small = [2 + (k + attempt // 2) % (2 + (len(dims) > 2)) for k in random.sample(range(len(dims)), len(dims))]
        wanted = [
            max(size, problem.reach.get(x, 1)) if x in problem.shaping else random.randint(3, 9)
            for x, size in zip(dims, small, strict=True)
        ]
        built = None
        with suppress(NoValue), np.errstate(all="ignore"):
            sizes = builder.sizes(wanted, True, work)
            built = None if sizes is None else builder.instance(sizes, 0.6 * (attempt > 3), work)
        yield from [built[0]] if built else []
