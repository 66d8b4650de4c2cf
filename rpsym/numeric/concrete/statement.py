"""A whole statement made concrete: its hypotheses at the first steps, and what must hold at all the later ones.

A sequence with a recurrence goes on by it for ever, and any other ends up constant. That the hypotheses then hold at
every late stage is shown by induction: they pass from each stage to the next, whatever the earlier members are.
"""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from rpsym.numeric.concrete import recurrences
from rpsym.numeric.concrete.design import Design, NotConcrete
from rpsym.numeric.concrete.recurrences import Definition, is_natural, line, offsets, places
from rpsym.numeric.concrete.translate import Place, Translation, flags_of, picking
from rpsym.numeric.evaluate.problem import Problem
from rpsym.numeric.evaluate.throughout import Throughout
from rpsym.terms import nodes as n
from rpsym.terms.build import Eq, exists
from rpsym.terms.functions import OUTCOME, Function, is_of_any_law
from rpsym.terms.nodes import Compare, Declared, Index, Relation, Symbol, Term
from rpsym.terms.ranges import ForAll, Range, counter
from rpsym.terms.substitution import fresh, substitute
from rpsym.terms.traversal import walk

_MOST_POINTS = 3


def without_for_all(claim: Relation) -> Relation:
    """A claim is about all values of its symbols anyway."""
    if not isinstance(claim, ForAll):
        return claim
    return without_for_all(substitute(claim.statement, {x: fresh(x) for x in claim.variables}))


def steps_of(hypothesis: Relation) -> list[Symbol]:
    """The variables of a general hypothesis that pick members."""
    chosen = picking(hypothesis) if isinstance(hypothesis, ForAll) else set()
    return [x for x in hypothesis.bound if isinstance(x, Symbol) and x in chosen]


class Concrete:
    def __init__(
        self,
        claim: Relation,
        hypotheses: Sequence[Relation],
        conditions: Sequence[Relation],
        declared: Sequence[Symbol],
        design: Design,
    ) -> None:
        self.design = design
        # The claim's own indices are not those of a hypothesis.
        self._place = Place({x: k for x, k in design.integers.items() if isinstance(x, Symbol) and not x.law})
        functions = [x for x in walk(claim, *hypotheses, *conditions) if isinstance(x, Function)]
        given = [*(each for f in functions for each in f.constraints), *hypotheses, *conditions]
        self._stepped = [each for each in given if isinstance(each, ForAll) and steps_of(each)]
        self.translate = self._translation(claim, given)
        self.relation: Relation = self.translate(claim, Place(design.integers, design.outcomes[0][0]))
        self._general: list[Throughout] = []
        self.is_random = OUTCOME in claim.randoms
        self.is_general = bool(self._stepped) or any(
            isinstance(x, Range) and x.high is None for x in walk(claim, *given)
        )
        self._points = [x for x in claim.free if isinstance(x, Symbol) and not x.law and not x.is_whole]
        found = [
            each
            for hypothesis in given
            if hypothesis not in self._stepped
            for each in self._at(hypothesis, self._place)
        ]
        found += self._of_steps()
        sizes = [x for x in self._place.known if isinstance(x, Symbol) and "dimension" in x.flags]
        pins = [Eq(x, self._place.known[x]) for x in sizes]
        if not all(
            k >= ("positive" in x.flags)
            for x, k in self._place.known.items()
            if isinstance(x, Symbol) and "nonnegative" in x.flags
        ):
            raise NotConcrete("an integer breaks its declaration")
        if not all(
            1 <= k <= self.translate.size(_size(x)) for x, k in design.integers.items() if x not in self._place.known
        ):
            raise NotConcrete("an index is out of range")
        members = [f.member for f in functions]
        self._statement = (
            self.relation,
            (*pins, *self.translate.hypotheses, *found),
            (),
            (*declared, *members),
            self._general,
        )

    def problem(self) -> Problem:
        parameters = (x for (owner, *_), x in self.translate.stand_ins.items() if getattr(owner, "takes", ()))
        return Problem(*self._statement, frozenset(parameters))

    def _translation(self, claim: Relation, given: Sequence[Relation]) -> Translation:
        design, known = self.design, self._place.known
        rules = [rule for rule in map(recurrences.definition, given) if rule is not None]
        chosen: dict[Function, Definition] = {}
        if design.continues:
            chosen = recurrences.recurrences(rules, known)
        last = -1
        if design.spare >= 0:
            read = [0, *(k for each in (claim, *given) for k in self._read(each))]
            last = max(read) + design.spare
        fixed = replace(design, integers=known)
        return Translation(fixed, last, chosen, [rule for rule in rules if rule.step is None])

    def _read(self, formula: Relation) -> Iterator[int]:
        """The positions that do not move with a step, at each value of their indices."""
        for _, position in places(formula):
            indices = [x for x in position.free if isinstance(x, Index) or (isinstance(x, Symbol) and x.is_uniform)]
            with suppress(NotConcrete):
                sizes = [int(line(n.as_term(_size(x)), self._place.known)[None]) for x in indices]
                for where in itertools.product(*(range(1, size + 1) for size in sizes)):
                    known = self._place.having(dict(zip(indices, where, strict=True))).known
                    if set(steps_of(formula)).isdisjoint(position.free) and len(own := line(position, known)) == 1:
                        yield int(own[None])

    def _each(self, statement: Relation, place: Place) -> list[Relation]:
        """At every draw, and at every value of the indices that pick a member."""
        chosen = picking(statement)
        indices = [i for i in statement.indices if i in chosen]
        ranges = (range(1, self.translate.size(i.dim) + 1) for i in indices)
        spots = [place.having(dict(zip(indices, where, strict=True))) for where in itertools.product(*ranges)]
        draws = [each for spot in spots for each in self.translate.draws(statement.randoms, spot)[0]]
        return list(dict.fromkeys(self.translate(statement, each) for each in draws))

    def _at(self, hypothesis: Relation, place: Place, steps: Sequence[Symbol] = ()) -> list[Relation]:
        """What the hunt is to meet of a hypothesis, with its steps at this place."""
        variables, statement = _opened(hypothesis, steps)
        found = self._each(statement, place.hiding(variables))
        if not variables:
            return [each for each in found if not _is_by_definition(each, self.translate.members.values())]
        if any(each.randoms for each in found):
            raise NotConcrete("a general condition is about a named law")
        self._general.append(Throughout(variables, (), tuple(found)))
        return [sample for each in found for sample in self._samples(variables, each)]

    def _samples(self, variables: Sequence[Symbol], statement: Relation) -> Iterator[Relation]:
        """Some instances, and that a bound is flat where it is tight. These only steer the hunt."""
        own = [
            x
            for x in statement.free
            if isinstance(x, Symbol) and x not in variables and x not in self.translate.stand_ins.values()
        ]
        if any(x.flags - {"nonnegative", "positive", "integer", "dimension"} for x in variables):
            return
        for k in range(_MOST_POINTS + 2):
            points = {}
            for at, x in enumerate(variables):
                alike = [y for y in dict.fromkeys((*own, *self._points)) if y.shape == x.shape and y.flags == x.flags]
                far = (1 + k + at) * (1 if x.flags or (k + at) % 2 else -1) * n.Ones(x.shape[0]) @ n.Ones(x.shape[1]).T
                points[x] = alike[k - at] if 0 <= k - at < len(alike) else n.as_term(1 + k + at) if x.is_whole else far
            yield substitute(statement, points)
        (x, *others), flat = variables, self.design.random("flat").random() < 0.8
        if flat and not others and not x.flags and isinstance(statement, Compare) and statement.op in ("<=", ">="):
            for point in (y for y in own if y.shape == x.shape and not y.is_whole):
                moved = substitute(statement, {x: point})
                if moved.lhs == moved.rhs or x - point in walk(statement):
                    gradient = n.Grad(statement.lhs - statement.rhs, x, point)
                    yield Eq(gradient, n.as_term(0, x.shape))

    def _of_steps(self) -> list[Relation]:
        if not self._stepped:
            return []
        is_flat = self.translate.last < 0 and not self.translate.recurrences
        if not is_flat and not all(is_natural(x) for each in self._stepped for x in steps_of(each)):
            raise NotConcrete("a hypothesis reaches members before the first")
        return self._with_recurrences() if self.translate.recurrences else self._all_constant()

    def _all_constant(self) -> list[Relation]:
        """Each step is one of the first few, or so late that every member that moves with it is constant."""
        found = []
        for hypothesis in self._stepped:
            steps = steps_of(hypothesis)
            known = self._place.hiding(hypothesis.variables).known
            lines = (
                []
                if self.translate.last < 0
                else [line(position, known) for _, position in places(hypothesis.statement)]
            )
            if any(c < 0 for own in lines for x, c in own.items() if x is not None):
                raise NotConcrete("a member moves backwards")
            late = max([0, *(self.translate.last - int(own[None]) for own in lines)])
            for choice in itertools.product(range(late + 1), repeat=len(steps)):
                early = dict(zip(steps, choice, strict=True))
                if all(map(is_natural, steps)):
                    found += self._at(hypothesis, self._place.having(early), steps)
                if stages := {x: fresh(x) for x in steps if early[x] == late}:
                    place = replace(
                        self._place.having(early).hiding(list(stages)), late={x: (y, 0) for x, y in stages.items()}
                    )
                    variables, statement = _opened(hypothesis, steps)
                    bounds = tuple(y >= late for y in stages.values() if is_natural(y))
                    self._throughout(
                        (*stages.values(), *variables), bounds, self._each(statement, place.hiding(variables))
                    )
        return found

    def _with_recurrences(self) -> list[Relation]:
        """A hypothesis belongs to the stage of its newest member."""
        translate, ahead, lag = self.translate, {}, 0
        for hypothesis in self._stepped:
            step, *others = steps_of(hypothesis)
            moving = [k for _, k in offsets(hypothesis.statement, step, self._place.known)]
            if others or not moving:
                raise NotConcrete("a hypothesis has two steps, or picks a function by its step")
            ahead[hypothesis], lag = max(moving), max(lag, max(moving) - min(moving))
        read = [position for f, position, _ in translate.members]
        horizon = max(translate.last + lag, *ahead.values(), *read, *(k for h in self._stepped for k in self._read(h)))
        stage, found = counter(), []
        before: list[Relation] = [stage >= horizon + 1]
        for hypothesis, back in ahead.items():
            step = steps_of(hypothesis)[0]
            variables, statement = _opened(hypothesis, [step])
            for k in range(horizon - back + 1):
                found += self._at(hypothesis, self._place.having({step: k}), [step])
            if not variables:
                before += self._each(statement, replace(self._place.hiding([step]), late={step: (stage, back + 1)}))
        now: list[Relation] = []
        own: list[Symbol] = []
        for hypothesis, back in ahead.items():
            step = steps_of(hypothesis)[0]
            variables, statement = _opened(hypothesis, [step])
            own += variables
            now += self._each(statement, replace(self._place.hiding([step, *variables]), late={step: (stage, back)}))
        for f, (faces, _) in itertools.product(translate.recurrences, self.design.outcomes):
            newest = translate.newest(f, stage, faces if f.is_random else ())
            now += [exists(newest), *flags_of(f, newest)]
        self._throughout((stage, *dict.fromkeys(own)), before, now)
        return found

    def _throughout(
        self, variables: Sequence[Symbol], assumptions: Sequence[Relation], statements: Sequence[Relation]
    ) -> None:
        if any(each.randoms for each in statements):
            raise NotConcrete("a general condition is about a named law")
        used = {x for each in (*assumptions, *statements) for x in each.free}
        states = [x for x in self.translate.states.values() if x in used]
        plain = [exists(each.lhs) if _is_trivial(each) else each for each in dict.fromkeys(statements)]  # type: ignore[attr-defined]
        self._general.append(Throughout((*variables, *states), tuple(assumptions), tuple(plain)))


def _size(x: Declared) -> n.Dim | Term:
    assert isinstance(x, Index | Symbol)
    return x.dim if isinstance(x, Index) else x.law.var if x.law and is_of_any_law(x) else 1


def _opened(hypothesis: Relation, steps: Sequence[Symbol]) -> tuple[tuple[Symbol, ...], Relation]:
    """Its other variables under new names, and its statement."""
    if not isinstance(hypothesis, ForAll):
        return (), hypothesis
    if isinstance(hypothesis.statement, ForAll):
        raise NotConcrete("one ForAll stands within another")
    names = {x: fresh(x) for x in hypothesis.variables if x not in steps}
    return tuple(names.values()), substitute(hypothesis.statement, names)


def _is_trivial(relation: Relation) -> bool:
    return isinstance(relation, Compare) and relation.op in ("=", "<=", ">=") and relation.lhs == relation.rhs


def _is_by_definition(relation: Relation, members: Collection[Term]) -> bool:
    """Whether one side is a member that was defined as the other, and so exists. Rounding would hide the tie."""
    if not (isinstance(relation, Compare) and relation.op in ("=", "<=", ">=")):
        return False
    return any(
        isinstance(a, n.Defined) and a.body == b and a in members
        for a, b in ((relation.lhs, relation.rhs), (relation.rhs, relation.lhs))
    )
