"""Formulas with a concrete form for each function, a symbol or a definition for each member, and sums for means."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from rpsym.numeric.concrete import functions, laws
from rpsym.numeric.concrete.design import Design, Faces, NotConcrete
from rpsym.numeric.concrete.recurrences import Definition, line, places
from rpsym.terms import nodes as n
from rpsym.terms.build import Eq, exists, norm, psd
from rpsym.terms.functions import GRADIENT, OUTCOME, SLOPE, VALUE, Function, Value, is_of_any_law
from rpsym.terms.layouts import Selector
from rpsym.terms.nodes import Declared, Index, Relation, Symbol, Term
from rpsym.terms.probability import Conditional, Covariance, Independent
from rpsym.terms.ranges import Range
from rpsym.terms.sizes import dimensions
from rpsym.terms.traversal import map_children, walk
from rpsym.terms.vocabulary import has_unknowns

_LONGEST = 64  # terms of a range that is written out


@dataclass(frozen=True)
class Place:
    """Where a formula is read: the integers that are known, and the outcome.

    Beyond the members that are listed, a step is `late`: it equals the given symbol, less the given number.
    """

    known: Mapping[Declared, int]
    faces: Faces = ()
    late: Mapping[Symbol, tuple[Symbol, int]] | None = None

    def having(self, more: Mapping[Any, int]) -> Place:
        late = self.late and {x: value for x, value in self.late.items() if x not in more}
        return Place({**self.known, **more}, self.faces, late)

    def hiding(self, bound: Sequence[Declared]) -> Place:
        late = self.late and {x: value for x, value in self.late.items() if x not in bound}
        return Place({x: k for x, k in self.known.items() if x not in bound}, self.faces, late)


class Translation:
    """A sequence with no recurrence is constant from `last` on, and below the first position that is read."""

    def __init__(
        self, design: Design, last: int, recurrences: Mapping[Function, Definition], others: Sequence[Definition]
    ) -> None:
        self.design = design
        self.last = last
        self.recurrences = recurrences
        self._others = others
        self.hypotheses: list[Relation] = []  # under which the stand-ins are what they stand for
        self.stand_ins: dict[tuple[object, ...], Symbol] = {}
        self.members: dict[tuple[Function, int, Faces], Term] = {}
        self.models: dict[tuple[Function, int], functions.Separable | functions.Polynomial] = {}
        self.states: dict[tuple[object, ...], Symbol] = {}  # what is not known of a late step
        self._defining: set[tuple[Function, int, Faces]] = set()
        self._done: dict[tuple[object, ...], Any] = {}

    # Formulas

    def __call__(self, node: Any, place: Place) -> Any:
        late = place.late or {}
        own = [(x, place.known.get(x), late.get(x)) for x in node.free if x in place.known or x in late]
        if not own and not has_unknowns(node):
            return node
        key = node, *own, place.faces if OUTCOME in node.free else ()
        if key not in self._done:
            self._done[key] = self._translated(node, place)
        return self._done[key]

    def _translated(self, node: n.Node, place: Place) -> Any:
        if node.bound and place.late and _moves_a_late_range(node, place.late):
            raise NotConcrete("a range at a late step varies under a binder")
        match node:
            case Symbol() if place.late and node in place.late:
                stage, back = place.late[node]
                return stage - back
            case Symbol() | n.Ordinal() if (own := node.index if isinstance(node, n.Ordinal) else node) in place.known:
                return n.as_term(place.known[own])
            case Symbol(law=law):
                return replace(node, law=law and self(law, place))
            case Index() | n.Ordinal() | n.Eye() | n.Zeros() | n.Ones() | Selector():
                return node
            case n.Abbreviation(body=body):
                return self(body, place)
            case n.Unit(position, dim):
                return n.Unit(self._position(position, place), dim)
            case n.Entry(arg, positions):
                return n.Entry(self(arg, place), tuple(self._position(each, place) for each in positions))
            case Value():
                return self._value(node, place)
            case Range() | n.Sum() | n.Entries() if set(node.bound) & picking(node):
                return self._written_out(node, place)
            case n.Expect(body, over) if any(map(is_of_any_law, over)):
                return self._mean(body, over, place)
            case n.Variance(body, over) if any(map(is_of_any_law, over)):
                first = self._mean(body, over, place)
                return self._mean(body @ body.T, over, place) - first @ first.T
            case Covariance():
                return self(node.meaning, place)
            case Conditional():
                return self._conditional(node, place)
            case Independent():
                return self._independent(node, place)
            case Range(kind, body, variable, low, high):
                limits = self(low, place), high if high is None else self(high, place)
                return Range(kind, self(body, place.hiding(node.bound)), variable, *limits)
            case n.Grad(body, variable, at):
                return n.Grad(self(body, place.hiding(node.bound)), variable, self(at, place))
        inner = place.hiding(node.bound)
        return map_children(node, lambda part: self(part, inner))

    def _position(self, position: n.Position, place: Place) -> Any:
        if isinstance(position, Index) and position in place.known:
            return n.as_term(place.known[position])
        return position if isinstance(position, int) else self(position, place)

    def number(self, term: Term, place: Place) -> int:
        own = line(term, place.known)
        if len(own) > 1:
            raise NotConcrete(f"{term} has no one value")
        return int(own[None])

    def size(self, dim: n.Dim | Term) -> int:
        return self.number(n.as_term(dim), Place(self.design.integers))

    def _written_out(self, whole: Range | n.Sum | n.Entries, place: Place) -> Term:
        if not isinstance(whole, Range):
            indices = [i for i in whole.bound if isinstance(i, Index)]
            terms = []
            for where in itertools.product(*(range(1, self.size(i.dim) + 1) for i in indices)):
                term = self(whole.body, place.having(dict(zip(indices, where, strict=True))))
                units = [n.Unit(k, i.dim) for i, k in zip(indices, where, strict=True)]
                terms.append(
                    term if isinstance(whole, n.Sum) else term * (units[0] @ units[1].T if units[1:] else units[0])
                )
            return laws.total(terms)
        if place.late and any(x in place.late for limit in whole.limits for x in limit.free):
            return self._late_range(whole, place)
        low = self.number(whole.low, place)
        high = self._head(whole, low, place) if whole.high is None else self.number(whole.high, place)
        if high - low > _LONGEST:
            raise NotConcrete("a range is too long to write out")
        terms = [self(whole.body, place.having({whole.variable: k})) for k in range(low, high + 1)]
        if whole.high is None:
            inner = place.hiding(whole.bound)
            late = replace(inner, late={**(inner.late or {}), whole.variable: (whole.variable, 0)})
            terms.append(Range("sum", self(whole.body, late), whole.variable, n.as_term(high + 1), None))
        if whole.kind == "sum":
            return laws.total([*terms] or [n.as_term(0, whole.shape)])
        return math.prod(terms, start=n.as_term(1))

    def _head(self, series: Range, low: int, place: Place) -> int:
        """The last term of a series before all its members are constant."""
        found = [low - 1]
        for value, position in places(series.body):
            if series.variable in position.free:
                own = line(position, place.hiding(series.bound).known)
                if (
                    value.function in self.recurrences
                    or own.keys() != {None, series.variable}
                    or own[series.variable] < 1
                ):
                    raise NotConcrete(f"{value} does not end up constant")
                found.append(self.last - int(own[None]))
        return max(0, *found)

    def _late_range(self, whole: Range, place: Place) -> Term:
        """Some value, if its terms are sure to exist. It is not negative if they are written so."""
        if any(place.late[x][0] == x for x in whole.free if isinstance(x, Symbol) and place.late and x in place.late):
            raise NotConcrete(f"{whole} differs from one term of a series to the next")
        if whole.high is None or not all(map(_always_exists, walk(whole.body))):
            raise NotConcrete(f"the terms of {whole} may not exist at a late step")
        own = tuple(place.late.get(x) for x in whole.free if isinstance(x, Symbol) and place.late)
        flags = frozenset({"nonnegative"} if whole.is_scalar and _is_nonnegative(whole.body) else ())
        key = whole, own, tuple(place.known.get(x) for x in whole.free), place.faces if whole.randoms else ()
        if whole.indices or any(x != OUTCOME for x in whole.randoms):
            raise NotConcrete(f"{whole} is not one value at a late step")
        return self.states.setdefault(key, Symbol("sum", whole.shape, flags))

    # Means

    def draws(self, randoms: Sequence[Symbol], place: Place) -> tuple[list[Place], list[Fraction]]:
        """Each value of the outcome and the uniform indices among these symbols, and its chance."""
        found = [(place, Fraction(1))]
        if OUTCOME in randoms:
            found = [(replace(place, faces=faces), chance) for faces, chance in self.design.outcomes]
        for k in (k for k in randoms if k.law and k.is_uniform):
            size = self.number(k.law.var, place) if k.law else 1
            found = [(each.having({k: at}), chance / size) for each, chance in found for at in range(1, size + 1)]
        return [each for each, _ in found], [chance for _, chance in found]

    def _mean(self, body: Term, over: Sequence[Symbol], place: Place) -> Term:
        draws, chances = self.draws(over, place)
        whole = laws.average([self(body, each) for each in draws], chances)
        named = tuple(self(x, place) for x in over if not is_of_any_law(x))
        return n.Expect(whole, named) if named else whole

    def _conditional(self, mean: Conditional, place: Place) -> Term:
        draws, chances = self.draws([x for x in mean.bound if isinstance(x, Symbol)], place)
        bodies, now = [self(mean.body, each) for each in draws], [self(y, place) for y in mean.given]
        if not any(map(is_of_any_law, mean.randoms)):
            body = laws.average(bodies, chances)
            if all(isinstance(y, Symbol) for y in now):
                return n.Expect(body, tuple(x for x in body.randoms if x not in now))
            if laws.is_gaussian(now):
                return laws.given_gaussian(body, now)
        return laws.given_finite(bodies, [[self(y, each) for y in mean.given] for each in draws], chances, now)

    def _independent(self, claim: Independent, place: Place) -> Relation:
        randoms = [x for x in claim.bound if isinstance(x, Symbol)]
        draws, chances = self.draws(randoms, place)
        left, right = ([[self(x, each) for x in side] for each in draws] for side in (claim.left, claim.right))
        if all(map(is_of_any_law, randoms)):
            return Eq(laws.dependence(left, right, chances), 0)
        if {x for term in claim.left for x in term.randoms}.isdisjoint(x for term in claim.right for x in term.randoms):
            return Eq(0, 0)
        if draws[1:] or not laws.is_gaussian([*left[0], *right[0]]):
            raise NotConcrete("the terms are neither finite nor jointly Gaussian")
        return Eq(laws.total([norm(laws.covariance(a, b)) ** 2 for a in left[0] for b in right[0]]), 0)

    # Functions and members

    def _stand_in(
        self, key: tuple[object, ...], name: str, shape: n.Shape, flags: frozenset[str] = frozenset()
    ) -> Symbol:
        return self.stand_ins.setdefault((*key, name), Symbol(name, shape, flags))

    def _value(self, value: Value, place: Place) -> Term:
        f = value.function
        if f.kind == "variable":
            return self.member(f, 0, place.faces)
        if f.kind == "sequence":
            return self._member_at(value, place)
        which = 0 if f.over is None else self.number(value.args[0], place)
        if f.over is not None and not 1 <= which <= self.size(f.over):
            raise NotConcrete(f"there is no function {value.args[0]}")
        args = tuple(self(arg, place) for arg in value.args[-len(f.takes) :])
        return self._model(f, which).at(args, GRADIENT if value.part == SLOPE else value.part)

    def _model(self, f: Function, which: int) -> functions.Separable | functions.Polynomial:
        def stand_in(name: str, shape: n.Shape) -> Symbol:
            return self._stand_in((f, which), f"{f.name}_{name}{f'_{which}' * bool(which)}", shape)

        def constant(term: Term) -> Term:
            concrete: Term = self(term, Place(self.design.integers))
            return concrete

        if (f, which) not in self.models:
            form = self.design.forms.get(f, "quadratic")
            model = (
                functions.separable(f, form, stand_in, constant)
                if f.has_gradient
                else functions.Polynomial(f, form == "linear", stand_in)
            )
            self.models[f, which] = model
            self.hypotheses += model.hypotheses
        return self.models[f, which]

    def _member_at(self, value: Value, place: Place) -> Term:
        f, late = value.function, place.late or {}
        if self.last < 0 and f not in self.recurrences:
            return self.member(f, self.last, place.faces)
        own = line(value.point, place.known)
        steps = [x for x in own if x is not None]
        if not steps:
            return self.member(f, int(own[None]), place.faces)
        if not all(x in late and own[x] > 0 for x in steps):
            raise NotConcrete(f"it cannot be told which member {value} is")
        if f not in self.recurrences:
            return self.member(f, self.last, place.faces)
        stage, back = late[steps[0]]  # type: ignore[index]
        if (back := back - int(own[None])) > 0:
            key = f, back, place.faces if f.is_random else ()
            return self.states.setdefault(key, Symbol(f.name, f.dims, f.flags))
        return self.newest(f, stage, place.faces)

    def newest(self, f: Function, stage: Symbol, faces: Faces) -> Term:
        """The member at a late stage, which meets its recurrence with equality and with no noise."""
        rule = self.recurrences[f]
        assert rule.step is not None
        inside = Place(self.design.integers, faces).hiding([rule.step])
        ahead = int(line(rule.value.point, inside.known)[None])
        newest: Term = self(rule.other, replace(inside, late={rule.step: (stage, ahead)}))
        return newest

    def member(self, f: Function, position: int, faces: Faces) -> Term:
        ends = f.kind == "sequence" and f not in self.recurrences and (position >= self.last or self.last < 0)
        position, faces = self.last if ends else position, faces if f.is_random else ()
        if (key := (f, position, faces)) not in self.members:
            if key in self._defining:
                raise NotConcrete(f"{f} is defined from itself")
            self._defining.add(key)
            self.members[key] = self._new_member(f, position, faces, ends)
        return self.members[key]

    def _new_member(self, f: Function, position: int, faces: Faces, ends: bool) -> Term:
        name = f"{f.name}[{position}]" if f.kind == "sequence" else f.name

        def drawn(kind: str, faces: Faces, flags: frozenset[str] = frozenset()) -> Term:
            seen = () if ends and self.design.ends_certain else self.design.seen_by(f, position, faces)
            return self._stand_in((f, position, seen), f"{name}{kind}", f.dims, flags)

        found = None if ends else next(self._definitions(f, position), None)
        if found is None:
            zero = (
                ends
                and self.design.ends_in_zero
                and f.flags <= {"nonnegative", "symmetric", "psd", "diagonal", "integer"}
            )
            return n.as_term(0, f.dims) if zero else drawn("", faces, f.flags)
        rule, place = found[0], replace(found[1], faces=faces)
        value: Term = self(rule.other, place)
        if rule.mean is not None:
            draws, chances = self.draws([OUTCOME], place)
            given = rule.mean.given if isinstance(rule.mean, Conditional) else ()
            noises, givens = (
                [drawn("'", each.faces) for each in draws],
                [[self(y, each) for y in given] for each in draws],
            )
            value += drawn("'", faces) - laws.given_finite(noises, givens, chances, [self(y, place) for y in given])
        elif rule.op != "=" and not self.design.is_tight:
            value += (1 if rule.op == ">=" else -1) * drawn("'", faces, frozenset({"nonnegative"}))
        value = n.Defined(name, value)
        self.hypotheses += [exists(value), *flags_of(f, value)]
        return value

    def _definitions(self, f: Function, position: int) -> Iterator[tuple[Definition, Place]]:
        place = Place(self.design.integers)
        if (rule := self.recurrences.get(f)) and rule.step is not None:
            step = position - int(line(rule.value.point, place.hiding([rule.step]).known)[None])
            yield from [(rule, place.having({rule.step: step}))] if step >= 0 else []
        for rule in self._others:
            if rule.value.function == f and (f.kind == "variable" or self.number(rule.value.point, place) == position):
                yield rule, place


def flags_of(f: Function, value: Term) -> list[Relation]:
    """That a defined member has the flags of its sequence."""
    entry = value[Index("i", value.shape[0]), Index("j", value.shape[1])]
    said: dict[str, Relation] = {"positive": entry > 0, "nonnegative": entry >= 0}
    matrix = {"symmetric": Eq(value, value.T), "psd": psd(value)} if value.is_square else {}
    return [{**said, **matrix}[flag] for flag in sorted(f.flags)]


def _moves_a_late_range(binder: n.Node, late: Mapping[Symbol, object]) -> bool:
    ranges = (part for part in walk(*binder.children) if isinstance(part, Range))
    own = set(binder.bound) - {OUTCOME}
    return any(own & set(part.free) and any(x in late for x in part.free) for part in ranges)


def _always_exists(part: n.Node) -> bool:
    if isinstance(part, Value):
        return part.part == VALUE and part.function.over is None
    plain = n.Declared, n.Number, n.Pi, n.Law, n.Add, n.Neg, n.Mul, n.MatMul, n.Transpose, n.Defined, n.Eye, n.Ones
    return isinstance(part, plain) or (isinstance(part, n.Expect) and part.over == (OUTCOME,))


def picking(node: n.Node) -> set[Declared]:
    """The integers on which it depends which member or function is meant, bound ones included."""
    found: set[Declared] = set()
    for part in (parts := list(walk(node))):
        if isinstance(part, Value) and (part.is_member or part.function.over is not None):
            found |= {*part.args[0].free, *dimensions(1 if part.function.over is None else part.function.over)}
        elif isinstance(part, Symbol) and part.is_uniform:
            found |= set(part.free)
    for _ in range(3):
        for whole in (part for part in parts if isinstance(part, Range) and part.variable in found):
            found |= {x for limit in whole.limits for x in limit.free}
    return found


def _is_nonnegative(term: Term) -> bool:
    if isinstance(term, n.Add | n.Mul):
        return all(_is_nonnegative(part) for part in term.children if isinstance(part, Term))
    own = term.function.member if isinstance(term, Value) else term
    return isinstance(own, n.Number) or (isinstance(own, Symbol) and "nonnegative" in own.flags)
