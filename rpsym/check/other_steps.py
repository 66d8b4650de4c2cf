"""Prove a step with the help of the steps before it, and find out which of them it needs."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace

from rpsym.check.proving import Attempt, attempt, cited
from rpsym.kernel.budget import Budget
from rpsym.kernel.conditions import conditions
from rpsym.kernel.replay import Theorem
from rpsym.records.document import LOOK_AHEAD, Step, Use
from rpsym.search.prove import SECONDS, WORK, Lemma
from rpsym.terms.functions import Function
from rpsym.terms.nodes import Defined, Expect, Minimum, Relation, Symbol
from rpsym.terms.traversal import walk
from rpsym.terms.vocabulary import has_unknowns

MOST_UNNAMED_LEMMAS = 14
_WITH_UNKNOWNS = 3  # times the work, since induction and sums lead to several side proofs


@dataclass(frozen=True)
class Outcome:
    attempt: Attempt
    uses: tuple[Use, ...] = ()
    is_trimmed: bool = False


class Outcomes:
    """The outcome of each step, found when first asked for. It does not depend on the order of asking."""

    def __init__(self, scale: float, seems_false: Callable[[Step], bool]) -> None:
        self._scale = scale
        self.seems_false = seems_false
        self._outcomes: dict[Step, Outcome] = {}
        # The steps whose outcome depends on steps that they do not name.
        self.looked_around: set[Step] = set()

    def budget(self, work: int = WORK) -> Budget:
        return Budget(int(work * self._scale), SECONDS * self._scale * max(1, work / WORK) / 2)

    def earlier(self, step: Step) -> tuple[Step, ...]:
        """The one way to them, so that the cache knows of it."""
        self.looked_around.add(step)
        return step.earlier

    def abandon(self, step: Step) -> None:
        self._outcomes[step] = Outcome(Attempt())

    def outcome(self, step: Step) -> Outcome:
        # A proof yields the steps that it waits for, since a long chain of lemmas would overflow Python's stack.
        waiting = [] if step in self._outcomes else [(step, self._prove(step))]
        while waiting:
            current, proof = waiting[-1]
            try:
                if (needed := next(proof)) not in self._outcomes:
                    waiting.append((needed, self._prove(needed)))
            except StopIteration as finished:
                self._outcomes[current] = finished.value
                waiting.pop()
        return self._outcomes[step]

    def final_outcome(self, step: Step, later: Sequence[Step]) -> Outcome:
        """With the help of later steps too. Those never see this outcome, so no proof is circular."""
        found = self.outcome(step)
        if found.attempt.theorem is not None:
            return found
        self.looked_around.add(step)
        later = [other for other in _related(step, later[:LOOK_AHEAD]) if self.outcome(other).attempt.theorem]
        useful = [Use(other) for other in later if self._is_informative(other)]
        second = self._try(step, useful, self.budget(WORK // 2)) if useful else found
        return self._trimmed(step, second, []) if second.attempt.theorem else found

    def lemmas(self, uses: Sequence[Use]) -> list[Lemma]:
        theorems = (self.outcome(use.step).attempt.theorem for use in uses)
        return [Lemma(theorem, dict(use.values)) for use, theorem in zip(uses, theorems, strict=True) if theorem]

    def _prove(self, step: Step) -> Generator[Step, None, Outcome]:
        if step.relation is None or step.unread or self.seems_false(step):
            return Outcome(Attempt())
        if step.kind == "cite":
            return Outcome(cited(step.relation, step.hypotheses, step.source))
        named = [hint for hint in step.by if isinstance(hint, Use)]
        yield from (use.step for use in named)
        named = [use for use in named if self._theorem(use.step)]
        work = WORK * (_WITH_UNKNOWNS if any(map(has_unknowns, (step.relation, *step.hypotheses))) else 1)
        best = self._try(step, named, self.budget(work))
        if _is_final(best):
            return best
        earlier = [other for other in _related(step, self.earlier(step)) if Use(other) not in named]
        yield from earlier
        useful = [other for other in earlier if self._is_informative(other)]
        # A step should not inherit a condition or a citation that it can do without.
        clean = [
            other
            for other in useful
            if (t := self._theorem(other)) and not (t.statement.conditions or t.statement.sources)
        ]
        for group in [clean] * bool(clean) + [useful] * (useful != clean):
            found = self._try(step, [*named, *map(Use, group)], self.budget(work))
            if _quality(found) > _quality(best):
                best = self._trimmed(step, found, named)
            if _is_final(best):
                break
            if best.attempt.theorem is None and found.attempt.finding.exhausted:
                best = found
        return best

    def _theorem(self, step: Step) -> Theorem | None:
        return self._outcomes[step].attempt.theorem

    def _is_informative(self, step: Step) -> bool:
        """An identity of normal forms, with nothing that might not exist, would add nothing."""
        found = self._outcomes[step]
        return found.attempt.theorem is not None and not (
            found.attempt.finding.trivial
            and not (found.uses or found.is_trimmed)
            and not conditions(found.attempt.theorem.statement.claim)
        )

    def _try(self, step: Step, uses: Sequence[Use], budget: Budget) -> Outcome:
        hints = [hint for hint in step.by if not isinstance(hint, Use)]
        found = attempt(_claim(step), step.hypotheses, budget, self.lemmas(uses), hints)
        return Outcome(found, tuple(uses[k] for k in found.finding.used))

    def _trimmed(self, step: Step, found: Outcome, named: Sequence[Use]) -> Outcome:
        """Drop the unnamed lemmas that the proof can do without, half of them at a time and then one by one."""
        spare = [use for use in found.uses if use not in named]
        groups = [spare[: len(spare) // 2], spare[len(spare) // 2 :]] if len(spare) > 1 else []
        work = min(_WITH_UNKNOWNS * WORK, 2 * found.attempt.finding.work + 2_000)
        while groups:
            group = groups.pop(0)
            trial = self._try(step, [use for use in found.uses if use not in group], self.budget(work))
            if _quality(trial) >= _quality(found):
                found = replace(trial, is_trimmed=True)
            elif len(group) > 1:
                groups[:0] = [group[: len(group) // 2], group[len(group) // 2 :]]
        return found


def _claim(step: Step) -> Relation:
    if step.relation is None:
        raise ValueError(f"{step.name} was not read")
    return step.relation


def _is_final(outcome: Outcome) -> bool:
    return outcome.attempt.theorem is not None and not outcome.attempt.theorem.statement.conditions


def _quality(outcome: Outcome) -> tuple[int, ...]:
    theorem = outcome.attempt.theorem
    return (0,) if theorem is None else (1, -len(theorem.statement.conditions), -len(theorem.statement.sources))


def _related(step: Step, others: Sequence[Step]) -> list[Step]:
    """The other steps that are most likely to help, in their order."""
    claim = _claim(step)
    landmarks = {part for part in walk(claim) if isinstance(part, Expect | Minimum | Defined)}
    symbols = set(
        [x for x in claim.free if isinstance(x, Symbol | Function) and "dimension" not in x.flags] or claim.free
    )
    ranked = []
    for place, other in enumerate(others):
        if other.relation is not None and other.kind != "refute" and symbols & set(other.relation.free):
            close = other.kind == "cite" or (step.chain is not None and other.chain == step.chain)
            related = close or not landmarks.isdisjoint(walk(other.relation))
            ranked.append((related, -abs(other.position - step.position), place))
    return [others[place] for place in sorted(p for *_, p in sorted(ranked)[-MOST_UNNAMED_LEMMAS:])]
