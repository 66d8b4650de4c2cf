"""Prove and try each step. This is the only place that assigns a verdict."""

from collections.abc import Callable

from rpsym.document import Document, Step
from rpsym.results import DerivationResult, StepResult

MIN_VALID_TRIALS = 8


def check_document(
    document: Document, seed: int = 0, progress: Callable[[StepResult], None] | None = None
) -> DerivationResult:
    results = []
    for step in document.steps:
        results.append(_check(step, seed))
        if progress:
            progress(results[-1])
    return DerivationResult(document, tuple(results))


def _check(step: Step, seed: int) -> StepResult:
    from rpsym.numeric.trial import run_trials

    if step.relation is None:
        return StepResult(step, "unknown", step.unread)
    evidence = run_trials(step.relation, step.hypotheses, declared=step.declared, seed=seed)
    if evidence.counterexample:
        return StepResult(step, "refuted", evidence=evidence)
    return StepResult(step, "supported" if evidence.valid >= MIN_VALID_TRIALS else "unknown", evidence=evidence)
