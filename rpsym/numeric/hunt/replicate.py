"""From one evaluation to an outcome that can be reported.

A sampled failure is evaluated again without sampling, and is a counterexample if that confirms it. Where only sampling
can find the value, the failure must pass the tests here, and even then it is no more than a suspicion.
"""

from contextlib import suppress
from dataclasses import replace

from rpsym.numeric.arithmetic.limits import NoValue, Undecided, Work
from rpsym.numeric.evaluate.evaluator import Evaluator
from rpsym.numeric.evaluate.judge import SUSPICIOUS, Status, judge
from rpsym.numeric.evaluate.means.laws import distribution
from rpsym.numeric.evaluate.means.written import sampled_parts
from rpsym.numeric.evaluate.problem import SAMPLES, Instance, Outcome, Problem
from rpsym.numeric.evaluate.scope import Run, Scope
from rpsym.terms import nodes as n
from rpsym.terms.traversal import walk

# A sampled failure must recur in three fresh samples, each four times the one before, and end this many errors wide.
DECISIVE = 10
# A bias shrinks with the sample, to a quarter or less over two such steps. A true difference does not.
STEADY = 0.7
# The largest part of the variance that one draw may carry, in a sample that supports, is enlarged, or accuses.
SUPPORTING_DOMINANCE = 0.3
ESCALATING_DOMINANCE = 0.12
ACCUSING_DOMINANCE = 0.05
# Ever finer cuts of the line for quadrature, and the work allowed for one evaluation without sampling.
CELLS = (16, 64, 512)
UNSAMPLED_WORK = 1_000_000
_HEAVY = "a few draws dominate a sample, so an expectation may not exist"


def settled(problem: Problem, instance: Instance, scope: Scope, spare: Work, alert: float = SUSPICIOUS) -> Outcome:
    """The outcome at an instance. A sampled difference of `alert` standard errors is looked into, with `spare` work."""
    found = problem.outcome(instance, scope)
    if found.judgement is None:
        return found
    if found.kind == "fails" and not problem.declares(instance):
        return replace(found, kind="unmet")
    if found.kind == "holds" and _breaks_a_condition(problem, instance, scope):
        return replace(found, kind="unmet")
    if found.run.sampled:
        alarming = found.kind == "fails" or found.judgement.score > alert
        if alarming and (certain := _without_sampling(problem, instance, spare)):
            return certain
        if found.run.dominance > SUPPORTING_DOMINANCE:
            return _doubted(found, _HEAVY)
        if found.run.dominance > ESCALATING_DOMINANCE:
            return _doubted(found, _HEAVY) if found.kind == "fails" else found
        if alarming:
            found = _replicated(problem, found, spare)
    if found.kind == "fails" and found.run.local:
        scope = problem.scope(instance, spare)
        scope.run.cautious = True
        if found.run.sampled or (found := problem.outcome(instance, scope)).kind != "fails":
            return _doubted(found, "a minimum was found only locally, which bounds it on one side")
    return found


def _without_sampling(problem: Problem, instance: Instance, spare: Work) -> Outcome | None:
    """The outcome by enumeration and quadrature, if they decide it."""
    work = Work(min(UNSAMPLED_WORK, (spare.limit - spare.spent) / 2))
    try:
        for cells in CELLS:
            scope = Evaluator(Run(work, instance.variant, cells=cells), instance.values)
            found = problem.outcome(instance, scope)
            if found.kind in ("holds", "fails", "undefined") and not found.run.doubt:
                return found if problem.declares(instance) else None
            if found.judgement is None:
                break
        return None
    finally:
        spare.spent += work.spent


def _breaks_a_condition(problem: Problem, instance: Instance, scope: Scope) -> bool:
    """A condition on a symbol that is integrated must hold almost surely, and not only at the draw that was tried."""
    if not problem.random_conditions:
        return False
    means = (x for x in walk(problem.relation, *problem.hypotheses) if isinstance(x, n.Expect | n.Variance))
    # A symbol that the statement does not mention came with a lemma, which may have integrated it.
    pointwise = set(problem.relation.randoms).difference(*(mean.over for mean in means))
    for condition in problem.random_conditions:
        if pointwise.issuperset(condition.randoms) or list(sampled_parts(condition)):
            continue
        for way in range(6):
            with suppress(NoValue):
                draws = {
                    x: distribution(scope, x).extreme(instance.variant + 10 * k, way)
                    for k, x in enumerate(condition.randoms)
                }
                if judge(scope.within(draws), condition).status == Status.FAILS:
                    return True
    return False


def _doubted(found: Outcome, why: str) -> Outcome:
    return replace(found, kind="undecided", error=Undecided(why))


def _replicated(problem: Problem, first: Outcome, work: Work) -> Outcome:
    if _rests_on_rounding(problem, first, work):
        return _doubted(first, "a sampled difference depends on rounding")
    ladder = [first]
    for step in (1, 2, 3):
        scope = problem.scope(first.instance, work, SAMPLES * 4**step, step)
        scope.run.wary = step >= 2
        found = problem.outcome(first.instance, scope)
        if found.judgement is None or found.run.dominance > ESCALATING_DOMINANCE:
            break
        if found.kind != "fails" and found.judgement.score < SUSPICIOUS - 1:
            return found
        if ladder[-1].judgement and ladder[-1].judgement.score > DECISIVE and _fading(ladder[-1], found):
            break
        ladder.append(found)
        if step >= 2 and found.kind == "fails" and found.run.dominance <= ACCUSING_DOMINANCE and _steady(ladder[-3:]):
            return found
    return _doubted(first, "sampling showed a difference, but could not confirm it")


def _rests_on_rounding(problem: Problem, first: Outcome, work: Work) -> bool:
    """Whether the same draws give another difference in coarser arithmetic, as the norm of a rounded 0 does."""
    scope = problem.scope(first.instance, work)
    scope.run.jitter *= 200
    scope.run.probing = False
    fine, coarse = first.judgement, problem.outcome(first.instance, scope).judgement
    if not fine or not coarse or len(fine.errors) != len(coarse.errors):
        return True
    pairs = zip(fine.errors, coarse.errors, strict=True)
    return any(abs(gap - other) > abs(gap) / 100 + error / 10 for (gap, error), (other, _) in pairs)


def _fading(before: Outcome, after: Outcome) -> bool:
    first, second = (
        max((abs(gap) for gap, _ in x.judgement.errors), default=0) if x.judgement else 0 for x in (before, after)
    )
    return second < STEADY * first


def _steady(outcomes: list[Outcome]) -> bool:
    """Whether one and the same difference shows in all three samples."""
    errors = [found.judgement.errors for found in outcomes if found.judgement]
    if not any(errors):
        # What failed was exact, and only its existence or a hypothesis rested on sampling.
        return all(found.kind == "fails" for found in outcomes)
    return len(set(map(len, errors))) == 1 and any(
        abs(last) >= DECISIVE * error
        and abs(middle) >= SUSPICIOUS * middle_error
        and first * last > 0 < middle * last
        and abs(last) >= STEADY * max(abs(first), abs(middle))
        for (first, _), (middle, middle_error), (last, error) in zip(*errors, strict=True)
    )
