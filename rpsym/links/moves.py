"""Search for the facts that turn a link into an identity, by putting one side of a fact in the place of the other.

Parts are matched by their values in a random instance. A match that is not word for word leaves an equation to prove.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import count
from typing import Any

from rpsym.links.means import atoms
from rpsym.links.model import Models, Undefined
from rpsym.links.premises import Fact
from rpsym.links.ranges import overruns
from rpsym.paper.facts.statement import Range
from rpsym.paper.syntax.pieces import spell
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.layouts import Selector
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import RANGE, Call, Over, hides
from rpsym.terms.traversal import N, constant, map_children, walk

_MOST_STATES = 12
_MOST_MOVES = 14
_LARGEST = 2_500
_UNFOLDINGS = 4


@dataclass(frozen=True, eq=False)
class Rule:
    """`old` may be replaced by `new`. If the fact is an inequality, that only shows which fact the proof needs."""

    old: Term
    new: Term
    fact: Fact
    # A law is of one term, and is not put in for others that have the same value.
    is_literal: bool = False

    @cached_property
    def free(self) -> frozenset[n.Declared]:
        return self.old.free_set | self.new.free_set

    @property
    def is_equation(self) -> bool:
        return getattr(self.fact.relation, "op", "") == "="


@dataclass(frozen=True)
class Move:
    rule: Rule
    sides: tuple[str, ...]


@dataclass(frozen=True)
class State:
    relation: n.Compare
    moves: tuple[Move, ...] = ()

    @cached_property
    def mismatch(self) -> int:
        """How many atoms stand on one side only."""
        left, right = ({str(atom) for atom in _leaves(side)} for side in (self.relation.lhs, self.relation.rhs))
        return len(left ^ right)


def _leaves(term: Term) -> Iterator[Term]:
    for atom in atoms(term):
        yield from _leaves(atom.body) if isinstance(atom, Over) else [atom]


def is_general_in(fact: Fact, variable: n.Symbol, over: Over) -> bool:
    """Whether a fact about x_i holds for each i of a sum."""
    shown = f"{over.label} {' '.join(map(str, over.limits[-1:]))}"
    ranges = [each.ranges.get(variable.name, Range()) for each in fact.sources]
    covered = all(each and (over.label != RANGE or all(x in shown for x in each.end)) for each in ranges)
    covered &= not any(each and overruns(each, over.variables[0], over) for each in ranges)
    first = constant(over.limits[0]) if over.label == RANGE else None
    is_early = first is not None and any(each and each.start > first for each in ranges)
    calls = (part for part in walk(fact.relation) if isinstance(part, Call))
    indexed = any(variable in each.free for call in calls for each in call.args[: call.indices_count])
    if fact.general and any(isinstance(x, Call | n.Grad) and variable in x.free for x in walk(fact.relation)):
        return not hides(fact.relation, variable.name)
    own = getattr(fact.relation, "lhs", None)
    heads = (x.head.name for x in fact.sources[-1:] if x.head and isinstance(own, Call) and variable in own.args)
    if is_early and any(spell(x.sub) == variable.name for x in heads):
        return False
    if fact.instance and own is not None and hides(fact.relation, variable.name) and not hides(own, variable.name):
        return False
    return fact.instance or (
        indexed
        and covered
        and not is_early
        and not hides(fact.relation, variable.name)
        and all(each.setting.notation.is_index(variable.name) for each in fact.sources)
    )


class Search:
    """An equation is solved for a factor only if the other factors `may_divide`. `laws` gives more facts of a term."""

    def __init__(
        self,
        facts: Sequence[Fact],
        models: Models,
        is_identity: Callable[[n.Compare], bool | None],
        may_divide: Callable[[Term], bool],
        laws: Callable[[Term], Sequence[Fact]],
    ) -> None:
        self._may_divide, self._laws, self._asked = may_divide, laws, set[Term]()
        self._models = models
        self._is_identity = is_identity
        self._prints: dict[Term, object] = {}
        self._rules: dict[object, list[Rule]] = {}
        self._order: dict[Rule, int] = {}
        for fact in facts:
            self._learn(fact)
        self._done: dict[Rule, dict[Term, Term]] = {}
        self.states: list[State] = []

    def _learn(self, fact: Fact, subject: Term | None = None) -> None:
        with suppress(InputError):
            for each in _rules(fact, self._may_divide):
                rule = replace(each, is_literal=each.old == subject)
                self._rules.setdefault(self._print(rule.old), []).append(rule)
                self._order[rule] = len(self._order)

    def _print(self, term: Term) -> object:
        """A key that equal terms share."""
        if term not in self._prints:
            self._prints[term] = term
            for seed in (0, 2, 1, 3):
                with suppress(Undefined):
                    value = self._models.get(seed).value(term)
                    plain = isinstance(term, n.Symbol) or not any(True for _ in atoms(term))
                    if not plain or not term.is_scalar or "integer" not in getattr(term, "flags", ("integer",)):
                        self._prints[term] = term.shape, seed, f"{value.sum() + value[0, -1] * 0.37:.7g}"
                    break
        return self._prints[term]

    def identities(self, link: n.Compare) -> Iterator[State]:
        """The states in which the sides agree, simplest first. `states` keeps the others."""
        start, seen, order = State(link), {link}, count()
        waiting = [((0.0, 0), next(order), start)]
        self.states = [start]
        if self._is_identity(link):
            yield start
        for number in range(_MOST_STATES):
            if not waiting:
                return
            state = heapq.heappop(waiting)[-1]
            for new in (*self._successors(state), *self.unfolded(state) * (number < 3)):
                if new.relation not in seen and new.relation.node_count <= _LARGEST:
                    seen.add(new.relation)
                    if self._is_identity(new.relation):
                        yield new
                    else:
                        self.states.append(new)
                        heapq.heappush(
                            waiting, ((new.mismatch + len(new.moves) / 2, new.relation.node_count), next(order), new)
                        )

    def matching(self, relation: n.Compare) -> list[Rule]:
        opaque = (x for x in walk(relation) if isinstance(x, n.Symbol | Call | Over | n.Grad))
        for part in [x for x in dict.fromkeys((*opaque, relation.lhs, relation.rhs)) if x not in self._asked]:
            self._asked.add(part)
            for law in self._laws(part):
                self._learn(law, part)
        found = {
            rule
            for side in (relation.lhs, relation.rhs)
            for part in _parts(side)
            for rule in self._rules.get(self._print(part), ())
        }
        return sorted(found, key=self._order.__getitem__)

    def _successors(self, state: State) -> list[State]:
        used = {move.rule.fact for move in state.moves}
        own = [set(_leaves(side)) for side in (state.relation.lhs, state.relation.rhs)]
        rules = [rule for rule in self.matching(state.relation) if rule.fact not in used]
        # A link that holds as it stands needs no fact of the paper.
        by_laws = not state.moves and bool(rules) and bool(self._is_identity(state.relation))
        # A rule is promising if it removes what only one side has, and brings in little that is new.
        rules.sort(
            key=lambda rule: (
                not (by_laws and not rule.fact.sources),
                len(set(_leaves(rule.new)) - own[0] - own[1]) - 3 * bool(set(_leaves(rule.old)) & (own[0] ^ own[1])),
            )
        )
        found = []
        for rule in rules:
            if not rule.is_equation and state.relation.op == "=":
                continue
            for sides in [("lhs", "rhs")] if rule.is_equation else [("lhs",), ("rhs",)]:
                found += [each] if (each := self.moved(state, rule, sides)) else []
            # A definition is mostly used at all its places at once.
            kin = [each for each in rules if each.fact.instance and each.fact.sources == rule.fact.sources]
            if kin[1:] and kin[0] is rule and not _recurs(rule):
                found.append(reduce(lambda now, each: self.moved(now, each, ("lhs", "rhs")) or now, kin, state))
            if len(found) >= _MOST_MOVES:
                break
        return found

    def unfolded(self, state: State) -> list[State]:
        """The state with its definitions written out, one level after another."""
        found = []
        for _ in range(_UNFOLDINGS):
            before = state
            for rule in self.matching(state.relation):
                fact = rule.fact
                defines = fact.instance and rule.is_equation and rule.old == getattr(fact.relation, "lhs", None)
                if defines and not _recurs(rule):
                    state = self.moved(state, rule, ("lhs", "rhs")) or state
            if state is before or state.relation.node_count > _LARGEST:
                break
            found.append(state)
        return found

    def moved(self, state: State, rule: Rule, sides: tuple[str, ...]) -> State | None:
        with suppress(InputError):
            move = Move(rule, sides)
            if (new := self.replayed([move], state.relation)) != state.relation:
                return State(new, (*state.moves, move))
        return None

    def replayed(self, moves: Sequence[Move], relation: n.Compare) -> n.Compare:
        sides = {"lhs": relation.lhs, "rhs": relation.rhs}
        for move in moves:
            done = self._done.setdefault(move.rule, {})
            for side in move.sides:
                known = done.get(sides[side])
                sides[side] = self.rewritten(sides[side], move.rule, [], done) if known is None else known
        return n.Compare(relation.op, **sides) if moves else relation

    def rewritten(self, formula: N, rule: Rule, matches: list[n.Compare], done: dict[Term, Term]) -> N:
        """`matches` gains the equations that justify a replacement of what is not typed alike."""
        result: N = _Rewriting(rule, self._print, matches, done).visit(formula)
        return result


class _Rewriting:
    """One rule, put in wherever it fits."""

    def __init__(
        self, rule: Rule, key: Callable[[Term], object], matches: list[n.Compare], done: dict[Term, Term]
    ) -> None:
        self._rule, self._key, self._matches, self._done = rule, key, matches, done
        self._wanted = key(rule.old)

    def visit(self, part: Any) -> Any:
        if not isinstance(part, Term):
            return map_children(part, self.visit) if isinstance(part, n.Relation) else part
        if (new := self._done.get(part)) is None:
            new = self._done[part] = self._rule.new if self._fits(part) else self._inside(part)
        return new

    def _fits(self, part: Term) -> bool:
        old = self._rule.old
        if part.shape != old.shape:
            return False
        if part != old:
            if isinstance(old, n.Symbol) or self._rule.is_literal or self._key(part) != self._wanted:
                return False
            self._matches.append(n.Compare("=", part, old))
        return True

    def _inside(self, part: Term) -> Term:
        rule, visit = self._rule, self.visit
        free = rule.free
        match part:
            case n.Symbol() | n.Eye() | n.Ones() | n.Zeros() | Selector() | n.Minimum() | n.Expect() | n.Variance():
                return part
            case Call(args=args, indices_count=indices):
                return replace(part, args=(*args[:indices], *map(visit, args[indices:])))
            case Over(variables=variables, body=body):
                open_to = all(x in rule.old.free and is_general_in(rule.fact, x, part) for x in variables if x in free)
                return replace(part, body=visit(body)) if open_to and rule.old not in variables else part
            case n.Grad(body, variable, at):
                # An equation at one point says nothing of slopes. Only a definition does.
                defined = (
                    (rule.fact.instance or _is_formula(rule, variable))
                    and rule.old != variable
                    and (variable in rule.old.free or variable not in free)
                )
                return n.Grad(visit(body) if defined else body, variable, visit(at))
            case n.Pow(base, exponent) if isinstance(rule.old, n.Pow) and rule.old.base == base:
                own, other = constant(rule.old.exponent), constant(exponent)
                if own and other and own.denominator == (other / own).denominator == 1:
                    return n.Pow(rule.new, n.as_term(other / own))
            case n.MatMul():
                scalars, word = _word(part)
                for start, end in _windows(word):
                    if self._fits(reduce(n.MatMul, word[start:end])):
                        letters = [*map(visit, word[:start]), rule.new, *map(visit, word[end:])]
                        return reduce(n.Mul, [*map(visit, scalars), reduce(n.MatMul, letters)])
        return map_children(part, visit)


def _is_formula(rule: Rule, variable: n.Symbol) -> bool:
    """Whether a claim gives an unknown function of the variable in closed form, as log p(x) = -x^2 does."""
    old, new = (
        [part for part in walk(side) if isinstance(part, Call) and variable in part.free]
        for side in (rule.old, rule.new)
    )
    whole = rule.old == getattr(rule.fact.relation, "lhs", None) and rule.fact.moving == variable.name
    return whole and any(variable in call.args for call in old) and not new and variable in rule.new.free


def _recurs(rule: Rule) -> bool:
    """Whether it is one step of a recurrence that leads away from the link, as x_t to x_{t-1}."""
    if not (
        isinstance(rule.old, Call) and any(isinstance(p, Call) and p.name == rule.old.name for p in walk(rule.new))
    ):
        return False
    return not any(isinstance(each, n.Add) and isinstance(each.terms[-1], n.Number) for each in rule.old.args)


def _word(term: Term) -> tuple[list[Term], list[Term]]:
    match term:
        case n.MatMul(left, right):
            (a, b), (c, d) = _word(left), _word(right)
            return a + c, b + d
        case n.Mul(left, right) if not term.is_scalar:
            scalar, matrix = (left, right) if left.is_scalar else (right, left)
            scalars, word = _word(matrix)
            return [scalar, *scalars], word
    return [], [term]


def _windows(word: Sequence[Term]) -> list[tuple[int, int]]:
    return [
        (start, start + length) for length in range(min(len(word), 6), 1, -1) for start in range(len(word) - length + 1)
    ]


def _parts(side: Term) -> Iterator[Term]:
    for part in walk(side):
        if isinstance(part, Term) and not isinstance(part, n.Number):
            yield part
            if isinstance(part, n.Pow) and constant(part.exponent) not in (None, 2):
                yield n.Pow(part.base, n.as_term(2))
            if isinstance(part, n.MatMul):
                word = _word(part)[1]
                yield from (reduce(n.MatMul, word[start:end]) for start, end in _windows(word))


def _rules(fact: Fact, may_divide: Callable[[Term], bool]) -> Iterator[Rule]:
    relation = fact.relation
    if not isinstance(relation, n.Compare) or relation.op == "!=" or relation.indices:
        return
    for old, new in ((relation.lhs, relation.rhs), (relation.rhs, relation.lhs))[: 1 if fact.instance else 2]:
        if any(isinstance(x, n.Symbol | Call) for x in walk(old)) and not isinstance(old, n.Eye | n.Zeros | n.Ones):
            yield Rule(old, new, fact)
            if isinstance(old, n.MatMul) and not old.is_scalar:
                yield Rule(n.Transpose(old), n.Transpose(new), fact)
    if not fact.instance and relation.node_count < 150:
        found = [
            rule
            for a, b in ((relation.lhs, relation.rhs), (relation.rhs, relation.lhs))
            for rule in _solved(a, b, may_divide, top=True)
        ]
        yield from (Rule(old, new, fact) for old, new in found[:8] if old not in walk(new))


def _solved(
    side: Term, value: Term, may_divide: Callable[[Term], bool], top: bool = False
) -> Iterator[tuple[Term, Term]]:
    """A relation solved for the atoms, and the powers of atoms, in which one side is linear."""
    match side:
        case n.Add(terms):
            for at, term in enumerate(terms):
                yield from _solved(
                    term, n.Add((value, *(n.Neg(each) for each in (*terms[:at], *terms[at + 1 :])))), may_divide
                )
        case n.Neg(arg):
            yield from _solved(arg, n.Neg(value), may_divide)
        case n.Div(numerator, denominator):
            yield from _solved(numerator, n.Mul(denominator, value), may_divide)
        case n.Mul(left, right) if left.is_scalar and (constant(left) or (constant(value) != 0 and may_divide(left))):
            yield from _solved(right, n.Div(value, left), may_divide)
        case n.Symbol() | Call() | Over() | n.Grad() | n.Pow() | n.MatMul() if not top and any(
            True for _ in atoms(side)
        ):
            yield side, value
