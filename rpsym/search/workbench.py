"""A theory that asks for help, and keeps a journal of what worked.

It extends the kernel's theory, so that each move is tried just as it will be replayed. It is not trusted: whatever is
done to it, all that comes out is a certificate.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Any, Protocol

from rpsym.kernel import certificate as moves
from rpsym.kernel.arithmetic import Constraint, is_bit
from rpsym.kernel.axioms import name_of
from rpsym.kernel.budget import Budget, Unsupported
from rpsym.kernel.certificate import Move, Statement
from rpsym.kernel.conditions import conditions, promises
from rpsym.kernel.growth import Dominated
from rpsym.kernel.inference import Inference, Premise, RuleError, Supposing
from rpsym.kernel.lemmas import instance
from rpsym.kernel.normal.algebra import Algebra
from rpsym.kernel.normal.diagrams import Diagram
from rpsym.kernel.normal.forms import Form, Memo
from rpsym.kernel.normal.normalise import Arguments
from rpsym.kernel.theory import Theory, kind
from rpsym.library.general import General, generalised
from rpsym.library.lemmas import PROOFS, Lemma
from rpsym.search.journal import Entry, needed
from rpsym.search.witness import has_witness
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Compare, Dim, Index, Relation, Shape, Symbol, Term

_MOST_PASSES = 3


class Helper(Protocol):
    def prove(self, relation: Relation) -> None:
        """Try to make the relation a fact. Its terms exist."""

    def simplify(self, term: Term) -> None:
        """Try to unfold a term that would otherwise become a letter."""

    def explain(self, term: Term) -> None:
        """The term has become a letter."""

    def learn(self, relation: Relation) -> None:
        """The relation has been assumed, declared or taken from an earlier step."""

    def orient(self, equation: int) -> None:
        """The equation defines a new letter."""

    def fork(self, theory: Workbench) -> Helper: ...

    def enter(self, premise: Supposing) -> None:
        """The hypotheses of a side proof have been assumed."""


class _Algebra(Algebra):
    """Notes the order in which sizes and indices get their numbers."""

    journal: list[Entry]

    def dim(self, dim: Dim) -> int:
        if not isinstance(dim, int) and dim not in self.dimensions:
            self.journal.append(Entry(moves.Name(dim), kept=True))
        return super().dim(dim)

    def label(self, index: Index) -> int:
        if index not in self.indices:
            self.journal.append(Entry(moves.Name(index), kept=True))
        return super().label(index)


@dataclass
class Lemmas:
    """The statements that a proof and its side proofs have used, and the lemmas that they may not use."""

    barred: Container[Lemma] = ()
    numbers: dict[Statement, int] = field(default_factory=dict)
    general: dict[Statement, General] = field(default_factory=dict)


class Workbench(Theory):
    helper: Helper
    algebra: _Algebra

    def __init__(self, budget: Budget) -> None:
        super().__init__(budget)
        self.algebra = _Algebra(budget)
        self.algebra.journal = []
        self.lemmas = Lemmas()
        self._numbers = count()
        self._changes = 0  # to the normal form
        # The move under way, or None while the helper or the normaliser is at work.
        self._current: Entry | None = None
        # What the normal form has relied on. Any later move may too, through a form that was remembered.
        self._relied_on: set[Hashable] = set()
        self._normalising: list[Term] = []
        self._searchable: dict[str, tuple[Relation, ...]] = {}
        self._unlisted: list[Relation] = []
        self._keys: Memo[Relation, Any] = Memo()
        self._constraints: Memo[Relation, Constraint] = Memo()
        self._keying: set[Relation] = set()
        self._tried: set[Any] = set()  # keys for which search has found nothing simpler

    def close(self) -> None:
        """Part from the helper. As long as each holds the other, only a slow collection can free them."""
        del self.helper

    @property
    def assumed(self) -> tuple[Relation, ...]:
        return self._assumed

    def moves_to(self, goal: Relation) -> tuple[list[Move], set[Hashable]]:
        """The moves that lead to a fact, and what they take from before this theory began."""
        return needed(self.algebra.journal, {goal, *self._relied_on})

    # The journal

    @contextmanager
    def _making(self, entry: Entry | None) -> Iterator[None]:
        """A move is noted as soon as it has given something, since what is done meanwhile may rest on that."""
        self._note()
        outer, self._current = self._current, entry
        try:
            yield
        finally:
            self._note()
            self._current = outer

    def _note(self) -> None:
        if (entry := self._current) and (entry.gives or entry.kept):
            self.algebra.journal.append(Entry(entry.move, set(entry.needs), entry.gives, entry.kept))
            entry.gives, entry.kept = set(), False

    def _attempt(self, move: Move, make: Callable[[], bool], *needs: Hashable, lasting: bool = False) -> bool:
        entry = Entry(move, set(needs))
        with self._making(entry):
            done = make()
            entry.kept |= done and lasting
        return done

    def _store(self, fact: Relation | Supposing) -> None:
        if fact in self._facts:
            return
        super()._store(fact)
        if self._current:
            self._current.gives.add(fact)
        if isinstance(fact, Relation):
            self._unlisted.append(fact)

    def _need(self, fact: Hashable) -> None:
        if self._current:
            self._current.needs.add(fact)

    # Looking facts up

    def require(self, relation: Relation) -> bool:
        """Whether the relation is a fact, after asking the helper for it and for its existence conditions."""
        if not self.knows(relation):
            with self._making(None), self._apart():
                if all(map(self.require, conditions(relation))) and not self.holds(relation):
                    self.helper.prove(relation)
        if known := self.knows(relation):
            self._relied_on.add(relation) if self._normalising else self._need(relation)
        return known

    @contextmanager
    def _apart(self) -> Iterator[None]:
        """What happens in here is no part of normalising the term at hand."""
        outer, self._normalising = self._normalising, []
        try:
            yield
        finally:
            self._normalising = outer

    def holds(self, relation: Relation) -> bool:
        """Whether the relation has the normal form of a fact, or is an equation between equal forms."""
        if self.knows(relation):
            return True
        if not all(map(self.require, conditions(relation))):
            return False
        self._list_facts()
        try:
            fact = None
            if not self.is_trivial(relation):
                key, alike = self.key(relation), self._searchable.get(kind(relation), ())
                if (fact := next((each for each in alike if self._key_of_fact(each) == key), None)) is None:
                    return False
        except Unsupported:
            return False
        if not self.knows(relation):
            super()._store(relation)
            self.algebra.journal.append(Entry(moves.Restate(relation, fact), {*conditions(relation), fact}, {relation}))
        return True

    def _list_facts(self) -> None:
        """Make the latest facts searchable by their normal forms, one after the other."""
        latest, self._unlisted = self._unlisted, []
        for fact in latest:
            if isinstance(fact, Compare) and fact.op == "=" and self.unfolded.get(fact.lhs) == fact.rhs:
                continue
            with suppress(Unsupported):
                self.key(fact)
                self._searchable[kind(fact)] = (*self._searchable.get(kind(fact), ()), fact)

    def _key_of_fact(self, fact: Relation) -> Any:
        """Normalising a fact may look other facts up, and so come back here."""
        if (known := self._keys.get(fact)) is not None or fact in self._keying:
            return known
        self._keying.add(fact)
        try:
            return self.key(fact)
        except Unsupported:
            return None
        finally:
            self._keying.remove(fact)

    def key(self, relation: Relation) -> Any:
        if (known := self._keys.get(relation)) is not None:
            return known
        return self._keys.put(relation, super().key(relation), len(self.algebra.letters))

    def constraint(self, relation: Relation) -> Constraint:
        if (known := self._constraints.get(relation)) is not None:
            return known
        return self._constraints.put(relation, super().constraint(relation), len(self.algebra.letters))

    # The normal form

    def _normalised(self, term: Term) -> Form:
        self._note()
        self._normalising.append(term)
        try:
            return self._current_form(partial(super()._normalised, term))
        finally:
            self._normalising.pop()

    def difference(self, relation: Compare) -> Form:
        return self._current_form(partial(super().difference, relation))

    def _current_form(self, compute: Callable[[], Form]) -> Form:
        """The helper may add a rewrite halfway through. A replay has it from the start, so the form is found again."""
        for _ in range(_MOST_PASSES):
            before, form = self._changes, compute()
            if self._changes == before:
                break
        return form

    def _opaque(self, term: Term, args: Arguments, function: Any = None, shape: Shape | None = None) -> Form:
        key, _ = self._key_of_call(term, args, function, shape)
        if key not in self._tried:
            self._tried.add(key)
            before = self._changes
            with self._making(None), self._apart():
                self.helper.simplify(term)
            if term in self.unfolded:
                self._tried.discard(key)
            if term in self.unfolded or self._changes != before:
                return self._compute(term)
        return super()._opaque(term, args, function, shape)

    def _register(self, key: Any, letter: int) -> None:
        super()._register(key, letter)
        part = key if isinstance(key, Symbol) else self._normalising[-1]
        self.algebra.journal.append(Entry(moves.Name(part), kept=True))
        with self._making(None), self._apart():
            if self.algebra.letters[letter].reciprocal:
                self.helper.orient(self.equation(letter))
            elif not isinstance(key, Symbol) and key[0] != "unknown":
                self.helper.explain(part)

    def forget(self, letter: int) -> None:
        super().forget(letter)
        self._changes += 1
        self._keys.forget_since(letter)
        self._constraints.forget_since(letter)

    def reconsider(self) -> None:
        """Normalise everything afresh, since new facts may let search simplify what it could not before."""
        self._tried.clear()
        self.algebra.journal.append(Entry(moves.Forget(), kept=True))
        self.forget(-1)

    # Moves

    def suppose(self, relation: Relation) -> None:
        """Assume a relation, and let the helper make use of it."""
        with self._making(None):
            self._learning([relation], lambda: self.assume(relation))

    def _learning(self, relations: Sequence[Relation], take: Callable[[], object]) -> None:
        """Take some relations, and tell the helper of each new fact before the next is normalised."""
        facts = [x for each in relations for x in (*conditions(each), each) if x == each or not self.knows(x)]
        take()
        new, self._unlisted = self._unlisted, []
        with self._making(None), self._apart():
            for fact in dict.fromkeys(facts):
                self._unlisted += [fact] if fact in new else []
                self._list_facts()
                self.helper.learn(fact)
        self._unlisted += [fact for fact in new if fact not in facts]

    def introduce(self, symbol: Symbol) -> None:
        if symbol not in self._introduced:

            def take() -> bool:
                Theory.introduce(self, symbol)
                return True

            with self._apart():
                promised = promises(symbol)
                self._learning(promised, lambda: self._attempt(moves.Introduce(symbol), take, lasting=True))

    def apply(self, rule: Callable[..., Inference], *arguments: Any) -> bool:
        """Draw the conclusions of an axiom or a lemma, if its premises can be had."""
        return self.applied(rule, *arguments) is not None

    def applied(self, rule: Callable[..., Inference], *arguments: Any) -> Inference | None:
        self.algebra.budget.spend(5)
        try:
            inference = rule(*arguments)
        except (RuleError, InputError):
            return None
        if inference.unfolds and self.leads_to(*inference.unfolds[::-1]):
            return None
        if rule in PROOFS:
            with self._making(None):
                done = self._apply_lemma(rule, _frozen(arguments), inference)
        else:
            lasting = bool(inference.unfolds) or any(isinstance(each, Dominated) for each in inference.conclusions)
            move = moves.Apply(name_of(rule), _frozen(arguments))
            done = self._attempt(move, lambda: bool(self.draw(inference)), lasting=lasting)
        self._list_facts()
        return inference if done else None

    def _discharge(self, premise: Premise) -> bool:
        if isinstance(premise, Supposing):
            if not self.knows(premise):
                with self._making(None):
                    self._prove_aside(premise)
            self._need(premise)
        return super()._discharge(premise)

    def supposing(self, hypotheses: Sequence[Relation]) -> Workbench:
        """A copy with more hypotheses, and with a helper of its own."""
        self._list_facts()
        side = self._copy()
        side.algebra.journal, side._relied_on = [], set()
        side.helper = self.helper.fork(side)
        for hypothesis in hypotheses:
            side.suppose(hypothesis)
        if hypotheses:
            side.reconsider()
        return side

    def _prove_aside(self, premise: Supposing) -> None:
        side = self.supposing(premise.hypotheses)
        with suppress(Unsupported, RuleError, InputError), side._apart():
            side.helper.enter(premise)
        if side.require(premise.goal):
            inner, needs = side.moves_to(premise.goal)
            move = moves.Suppose(premise.hypotheses, premise.goal, tuple(inner))
            self._attempt(move, lambda: self.join(side, premise.goal), *needs)
        side.close()

    def use_step(self, lemma: Statement, values: Mapping[Any, Any], grant: Callable[[Relation], None]) -> bool:
        """Use an instance of an earlier step, if its hypotheses can be had. Its conditions are inherited."""
        try:
            found = instance(lemma, values)
        except (RuleError, InputError):
            return False
        if not all(map(self.require, found.premises)):
            return False
        for condition in found.conditions:
            if not self.require(condition):
                grant(condition)
        move = self._use(lemma, values)
        self._learning([found.claim], lambda: self._attempt(move, lambda: self.use(found), lasting=True))
        return True

    def _use(self, lemma: Statement, values: Mapping[Any, Any]) -> Move:
        return moves.Use(self.lemmas.numbers.setdefault(lemma, len(self.lemmas.numbers)), tuple(values.items()))

    def _apply_lemma(self, lemma: Lemma, arguments: tuple[Any, ...], inference: Inference) -> bool:
        """Use an instance of a lemma of the library. It is proved later, if the proof turns out to need it."""
        if lemma in self.lemmas.barred or not all(map(self._discharge, inference.premises)):
            return False
        general, values = generalised(lemma, arguments)
        for statement in general.statements:
            self.lemmas.general[statement] = general
            found = instance(statement, values)
            if not self._attempt(self._use(statement, values), partial(self.use, found)):
                return False
        if inference.unfolds and isinstance(found.claim, Compare):
            return self.unfold(found.claim.lhs, found.claim.rhs)
        return all(self.holds(each) for each in inference.conclusions if isinstance(each, Relation))

    def unfold(self, term: Term, value: Term) -> bool:
        return self._attempt(moves.Unfold(term, value), lambda: Theory.unfold(self, term, value), lasting=True)

    def arithmetic(self, goal: Relation, facts: Sequence[Relation], work: int = 0) -> bool:
        move = moves.Arithmetic(goal, tuple(facts), bool(work))
        done = self._attempt(move, lambda: Theory.arithmetic(self, goal, facts, work), *facts)
        self._list_facts()
        return done

    def _excludes(self, constraints: Sequence[Constraint], work: int) -> bool:
        generators = {g for each in constraints for g in each.value.generators}
        if has_witness(constraints, {g for g in generators if is_bit(self.algebra, g)}):
            self.algebra.budget.spend(30 + 3 * (len(constraints) + len(generators)))
            return False
        return super()._excludes(constraints, work)

    def equation(self, source: Relation | int) -> int:
        """The number under which a known equation, or that of a reciprocal letter, is now kept."""
        return self._numbered(moves.Equate(number := next(self._numbers), source), lambda: self.equate(number, source))

    def multiple(self, equation: int, context: Diagram, at: Sequence[int]) -> int:
        move = moves.Multiply(number := next(self._numbers), equation, context, tuple(at))
        return self._numbered(move, lambda: self.multiply(number, equation, context, at), equation)

    def _numbered(self, move: moves.Equate | moves.Multiply, make: Callable[[], None], *needs: int) -> int:
        entry = Entry(move, set(needs))
        with self._making(entry):
            make()
            entry.gives.add(move.number)
        return move.number

    def rewrite(self, equation: int, pattern: Diagram, pivot: Term) -> bool:
        move = moves.Rewrite(equation, pattern, pivot)
        return self._attempt(move, lambda: Theory.rewrite(self, equation, pattern, pivot), equation, lasting=True)

    def eliminate(self, equation: int, atom: Diagram, exponent: int, pivot: Term) -> bool:
        move = moves.Eliminate(equation, atom, exponent, pivot)
        return self._attempt(
            move, lambda: Theory.eliminate(self, equation, atom, exponent, pivot), equation, lasting=True
        )

    def write_out(self, dim: Dim, size: int) -> bool:
        return self._attempt(moves.WriteOut(dim, size), lambda: Theory.write_out(self, dim, size), lasting=True)


def _frozen(value: Any) -> Any:
    """With tuples for lists and dictionaries."""
    value = tuple(value.items()) if isinstance(value, dict) else value
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value
