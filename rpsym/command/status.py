"""The exit status of a check."""

from collections.abc import Sequence
from enum import IntEnum

from rpsym.records.results import DerivationResult, StepResult
from rpsym.terms.errors import InputError


class Status(IntEnum):
    PASSED = 0
    FAILED = 1
    UNUSABLE = 2
    UNDECIDED = 3


def step_status(result: StepResult, strict: bool) -> Status:
    if result.passed:
        return Status.PASSED
    if result.verdict == "refuted" or result.step.kind == "refute":
        return Status.FAILED
    return Status.UNDECIDED if strict or result.verdict == "unknown" else Status.PASSED


def exit_status(results: Sequence[DerivationResult], errors: Sequence[InputError], strict: bool) -> Status:
    found = {step_status(step, strict) for result in results for step in result.steps}
    if errors or not found:
        return Status.UNUSABLE
    return Status.FAILED if Status.FAILED in found else max(found)


def has_verdict(results: Sequence[DerivationResult]) -> bool:
    """Whether anything at all was decided, or found suspect."""
    return any(step.is_settled for result in results for step in result.steps)
