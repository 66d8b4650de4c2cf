"""Prove and try each step. This is the only place that assigns a verdict."""

from rpsym.document import Document, Step
from rpsym.results import DerivationResult, StepResult

MIN_VALID_TRIALS = 8


class Checker:
    def __init__(self, seed: int = 0, budget: float = 1.0) -> None:
        self.seed = seed
        self.budget = budget
        self._results: dict[Step, StepResult] = {}

    def check(self, step: Step) -> StepResult:
        if step not in self._results:
            self._results[step] = self._check(step)
        return self._results[step]

    def give_up(self, step: Step, reason: str) -> None:
        self._results[step] = StepResult(step, "unknown", reason)

    def _check(self, step: Step) -> StepResult:
        if step.relation is None:
            return StepResult(step, "unknown", step.unread)
        try:
            from rpsym.numeric.trial import run_trials
        except ImportError:
            return StepResult(step, "unknown", "no check is available")
        evidence = run_trials(step.relation, step.hypotheses, declared=step.declared, seed=self.seed)
        if evidence.counterexample:
            return StepResult(step, "refuted", evidence=evidence)
        return StepResult(step, "supported" if evidence.valid >= MIN_VALID_TRIALS else "unknown", evidence=evidence)


def check_document(document: Document, seed: int = 0) -> DerivationResult:
    checker = Checker(seed)
    return DerivationResult(document, tuple(map(checker.check, document.steps)))
