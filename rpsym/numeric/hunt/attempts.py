"""Try a statement at many instances, and count what was seen."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from random import Random

from rpsym.numeric.arithmetic.limits import Exhausted, Work
from rpsym.numeric.evaluate.judge import SUSPICIOUS
from rpsym.numeric.evaluate.problem import Outcome, Problem
from rpsym.numeric.hunt import findings
from rpsym.numeric.hunt.climb import climb, height
from rpsym.numeric.hunt.instances import Builder, Sizes
from rpsym.numeric.hunt.replicate import ESCALATING_DOMINANCE, settled
from rpsym.numeric.hunt.shrink import shrunk
from rpsym.records.evidence import Evidence
from rpsym.terms.nodes import Apply, Compare, Property, Relation, Term, as_term


@dataclass(frozen=True)
class Effort:
    """Trials go on while some pair in `goals` has fewer valid trials than its first and less work than its second."""

    goals: tuple[tuple[int, float], ...]
    hunting: float
    confirming: float


ENOUGH = 10
EFFORTS = {
    "light": Effort(((3, 400_000), (8, 200_000), (14, 6_000)), hunting=0, confirming=800_000),
    "full": Effort(((ENOUGH, 1_000_000), (60, 350_000), (300, 100_000)), hunting=150_000, confirming=4_000_000),
}


@dataclass(frozen=True)
class Designed:
    """For a statement with unknowns: the effort for each design, and how many to try until enough trials are valid."""

    effort: Effort
    least: int
    most: int
    valid: int
    work: float


DESIGNED = {
    "light": Designed(Effort(((2, 60_000),), hunting=0, confirming=800_000), least=4, most=12, valid=6, work=400_000),
    "full": Designed(
        Effort(((2, 90_000), (25, 30_000)), hunting=24_000, confirming=1_000_000),
        least=32,
        most=40,
        valid=ENOUGH,
        work=2_500_000,
    ),
}
MAX_ATTEMPTS = 600
PLAIN_DRAWS = 42
SAMPLED_PATIENCE = 8
LARGE_SIZES = (6, 10, 17, 33, 101)
# The work allowed for one instance, and for shrinking a counterexample.
ONE_TRIAL = 150_000
SHRINKING = 250_000


def hunt(problem: Problem, seed: int, effort: Effort, meter: Work | None = None) -> tuple[Evidence, Outcome | None]:
    """What the trials saw, and the failure that they found, if any. The `meter` is told the work spent."""
    trials = _Trials(problem, Random(seed), effort)
    with ExitStack() as stack:
        if problem.sampled:
            import numpy as np

            # Samples are checked for overflow anyway. This state belongs to the thread, unlike a warning filter.
            stack.enter_context(np.errstate(all="ignore"))
        failure = None if _clash(problem.hypotheses) else trials.run()
    if meter:
        meter.spent += trials.spent
    if trials.cut_short and not trials.seen:
        return Evidence(reason="building an instance that meets the hypotheses needs more work than is allowed"), None
    return findings.evidence(problem, trials.seen, failure), failure


def _clash(hypotheses: Sequence[Relation]) -> bool:
    """Whether comparisons of the same two scalars exclude each other, as those of two cases do."""
    allowed: dict[tuple[Term, Term], set[str]] = {}
    for each in hypotheses:
        if isinstance(each, Compare) and each.op != "loewner" and each.lhs.is_scalar:
            orders = {"<", ">"} if each.op == "!=" else set(each.op)
            allowed.setdefault((each.lhs, each.rhs), orders).intersection_update(orders)
    return not all(allowed.values())


def _opposite(relation: Relation) -> Relation | None:
    """A comparison under which the statement fails."""
    match relation:
        case Compare("!=" | "<" | ">", lhs, rhs):
            return Compare("=", lhs, rhs)
        case Compare("<=" | ">=" as op, lhs, rhs) if not relation.indices:
            return Compare(op[0], rhs, lhs)
        case Property("invertible" | "pd", arg):
            return Compare("=", Apply("det", arg), as_term(0))
    return None


class _Trials:
    def __init__(self, problem: Problem, random: Random, effort: Effort) -> None:
        self.problem = problem
        self.random = random
        self.effort = effort
        self.builder = Builder(problem, random)
        self.seen: list[Outcome] = []
        # Attempts that ran out of work before they had an instance.
        self.cut_short = 0
        self.spent = 0.0
        self._confirming = Work(effort.confirming)
        self._valid: list[Outcome] = []
        self._repeats: Counter[str] = Counter()
        self._too_large: list[list[int]] = []

    def run(self) -> Outcome | None:
        failure = self._sample()
        if not failure and self.effort.hunting and self._valid:
            failure = self._solve_for_failure() or self._climb() or self._plain_instances()
        return failure and shrunk(
            self.builder, failure, SHRINKING * (4 if self.problem.sampled else 1), self._confirming
        )

    def _solve_for_failure(self) -> Outcome | None:
        """Ask the builder for instances that meet the opposite of the statement, as if that were a hypothesis."""
        problem, opposite = self.problem, _opposite(self.problem.relation)
        if opposite is None or problem.sampled or problem.randoms:
            return None
        builder = Builder(problem, self.random, opposite)
        with self._allowance(self.effort.hunting / 3) as work:
            for start in self.random.choices(self._valid, k=30):
                built = builder.mended(start.instance, 0.5, work, tries=3)
                if built and (found := settled(problem, *built, work)).kind == "fails":
                    return found
        return None

    def _plain_instances(self) -> Outcome | None:
        """Random entries hide the failures that need exact zeros, a flat spectrum or a large size."""
        start, problem = self._valid[0].instance.values, self.problem
        for plan in self._plans() if problem.symbols else ():
            with self._allowance(self.effort.hunting * (SAMPLED_PATIENCE if problem.sampled else 1)) as work:
                for choices, style in plan:
                    wanted = [
                        self.random.choice(choices) if x in problem.shaping else start[x][0][0] for x in problem.dims
                    ]
                    sizes = self.builder.sizes(wanted, False, work)
                    built = None if sizes is None else self.builder.instance(sizes, 0, work, style)
                    if built and (found := settled(problem, *built, self._confirming)).kind == "fails":
                        return found
        return None

    def _plans(self) -> Iterator[list[tuple[Sequence[int], str]]]:
        """Lists of the sizes to choose from, each with a style of value."""
        if self._is_elusive():
            yield [((1, 2, 2, 3, 5, 6, 6), "flat")] * PLAIN_DRAWS
        elif not self.problem.sampled:
            yield [((size,), style) for size in (2, 2, 3) * (PLAIN_DRAWS // 3) for style in ("bits", "sparse")]
            yield [((size,), style) for size in LARGE_SIZES for style in ("identity", "constant", "spike")]

    def _climb(self) -> Outcome | None:
        starts = sorted((found for found in self._valid if height(found) < math.inf), key=height)
        # A tight instance is often a degenerate one from which no way leads down, so loose ones get their turn.
        loose = [found for found in starts if height(found) > 1e-6]
        chosen = [*loose[:2], *starts[:1], *self.random.sample(loose, min(len(loose), 12))]
        allowed = self.effort.hunting * (2 if self.problem.sampled else 1)
        limit = self.spent + allowed
        for start in chosen:
            if self.spent < limit:
                with self._allowance(allowed / 6) as work:
                    if found := climb(self.builder, start, work, self._confirming):
                        return found
        return None

    @contextmanager
    def _allowance(self, limit: float) -> Iterator[Work]:
        work = Work(limit)
        with suppress(Exhausted):
            yield work
        self.spent += work.spent + 50

    def _sample(self) -> Outcome | None:
        patience = 3 if self._is_elusive() else 1
        for attempt in range(MAX_ATTEMPTS):
            allowed = patience * max((work for valid, work in self.effort.goals if len(self._valid) < valid), default=0)
            # Hypotheses that nothing has met by now are probably contradictory.
            if self.spent >= (allowed if self.seen else allowed / 3):
                break
            with self._allowance(min(ONE_TRIAL, allowed / 2)) as work:
                self.cut_short += 1
                found = self._attempt(attempt, work)
                self.cut_short -= 1
                if found and found.kind == "fails":
                    return found
        return None

    def _attempt(self, attempt: int, work: Work) -> Outcome | None:
        sizes = self._sizes(attempt, work)
        if sizes is None:
            return None
        if self._only_scalars_work() and max(self._shaping(sizes)) == 1:
            return None
        special = 0 if attempt in (0, 1, 3) else self.random.choice((0, 0.3, 0.6, 1))
        if not (built := self.builder.instance(sizes, special, work)):
            return None
        instance, scope = built
        key = findings.fingerprint(instance)
        self._repeats[key] += 1
        # With nothing to vary but sizes, laws and draws, a second look is as much of a trial as there can be.
        if self._repeats[key] > 1 and (self.problem.symbols or len(self._valid) >= ENOUGH) and not self.problem.randoms:
            return None
        # A failure is probed in any case, when it is replicated.
        scope.run.probing = len(self._valid) < 2
        alert = 3 if self.effort.hunting else SUSPICIOUS
        found = settled(self.problem, instance, scope, self._confirming, alert)
        self.seen.append(found)
        if found.kind == "holds":
            self._valid.append(found)
        if isinstance(found.error, Exhausted) or work.spent > ONE_TRIAL / (2 if self._is_elusive() else 5):
            self._too_large.append(self._shaping(sizes))
        return found

    def _is_elusive(self) -> bool:
        """A false equation fails almost everywhere, but a false bound only in places, and sampling visits few."""
        equation = isinstance(self.problem.relation, Compare) and self.problem.relation.op == "="
        return self.problem.sampled and self.effort.hunting > 0 and not equation

    def _only_scalars_work(self) -> bool:
        """Whether larger sizes were out of reach. Trials of size 1 alone must then not pass for support."""

        def larger(found: Outcome) -> bool:
            return max(self._shaping(found.instance.values), default=1) > 1

        if len(self._valid) < ENOUGH // 2 or any(map(larger, self._valid)):
            return False
        return any(found.kind == "undecided" and larger(found) for found in self.seen)

    def _shaping(self, sizes: Sizes) -> list[int]:
        return [sizes[dim][0][0] for dim in self.problem.dims if dim in self.problem.shaping]

    def _sizes(self, attempt: int, work: Work) -> Sizes | None:
        """Distinct sizes first, then 1, then ties, then any. Sizes that proved costly are mostly passed over."""
        sizes = None
        for _ in range(6):
            if attempt > 6 and 2 * len(self._valid) < attempt and self._valid and self.random.random() < 0.4:
                values = self.random.choice(self._valid).instance.values
                return {dim: values[dim] for dim in self.problem.dims}
            reach = [self.problem.reach.get(dim, 1) if attempt != 1 else 1 for dim in self.problem.dims]
            sizes = self.builder.sizes(
                list(map(max, self._wanted(attempt), reach)), attempt % 2 == 0 and attempt != 2, work
            )
            if sizes is None:
                return None
            shaping = self._shaping(sizes)
            if not any(all(a >= b for a, b in zip(shaping, large, strict=True)) for large in self._too_large):
                break
        return sizes

    def _wanted(self, attempt: int) -> list[int]:
        random, problem, count = self.random, self.problem, len(self.problem.dims)
        if attempt in (0, 3):
            return [2 + k % 3 for k in random.sample(range(count + (attempt > 0 or count == 1)), count)]
        if attempt in (1, 2):
            return [attempt] * count
        kind = random.random()
        wanted = [random.randint(1, 4)] * count if kind < 0.12 else random.choices((1, 2, 2, 2, 3, 3, 3, 4), k=count)
        if attempt > ENOUGH and self._is_elusive() and random.random() < 0.6:
            wanted = random.choices((2, 3, 3, 4, 4, 5), k=count)
        for k, dim in enumerate(problem.dims):
            if dim not in problem.shaping and random.random() < 0.4:
                wanted[k] = math.ceil(2 ** random.uniform(0, random.choice((4, 4, 7, 20))))
        # Sampled inverses have light tails only well above the size at which they exist.
        heavy = any(found.run.dominance > ESCALATING_DOMINANCE for found in self.seen[-6:])
        if count and kind > (0.3 if heavy else 0.8 if self.effort.hunting else 0.93):
            beyond = [int(x) + 1 for x in problem.constants if 4 < x < 20]
            larger = (8, 10, 12, 14) if heavy else (4, 5, 5, 5, 6, 6, 7, 8, 9, *beyond[:3])
            wanted[random.randrange(count)] = random.choice(larger)
        return wanted
