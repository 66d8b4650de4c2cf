"""Plant slips in steps, and say what became of each."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, get_args

from rpsym.check.slips import slips
from rpsym.command.data import SCHEMA, Data, errors_data, place_data
from rpsym.command.explain import field, formula, place
from rpsym.command.status import Status
from rpsym.command.summary import counted
from rpsym.command.terminal import Line, Styled
from rpsym.records.document import Document, Step
from rpsym.records.results import StepResult
from rpsym.terms.errors import InputError

Outcome = Literal["refuted", "true", "escaped"]
_UNDECLARED = "slips are planted only where comments declare all the symbols, and nothing is opaque."
_LABELS = {"refuted": "refuted", "true": "still true", "escaped": "escaped"}


@dataclass(frozen=True)
class Mutant:
    original: Step
    description: str
    step: Step


def plant(step: Step) -> list[Mutant]:
    """A mutant is a plain claim: were it a citation, it would be believed. A step meant to be false has none."""
    if step.relation is None or step.kind == "refute" or step.is_recast or not _is_read(step):
        return []
    return [
        Mutant(step, slip.description, replace(step, relation=slip.relation, kind="claim", source="", origin=None))
        for slip in slips(step.relation)
    ]


def _is_read(step: Step) -> bool:
    """A link is tried only where a counterexample can refute it: comments declare its symbols."""
    return step.relation is not None and (step.origin is None or step.origin.number in step.origin.paper.declared)


def outcome(result: StepResult) -> Outcome:
    if result.verdict == "refuted":
        return "refuted"
    return "true" if result.verdict in ("proved", "conditional", "cited") else "escaped"


@dataclass(frozen=True)
class Trial:
    """The mutants of each step of some documents, and their results."""

    documents: Sequence[Document]
    mutants: dict[Step, list[Mutant]]
    results: dict[Step, StepResult]

    def totals(self) -> dict[Outcome, int]:
        counts = Counter(map(outcome, self.results.values()))
        return {each: counts[each] for each in get_args(Outcome)}

    def errors(self) -> list[InputError]:
        """A trial without a slip shows nothing."""
        if self.results:
            return []
        message = "no slip could be planted here. That needs a step that can be read and is not meant to be false."
        return [InputError(message, file) for file in dict.fromkeys(document.file for document in self.documents)]

    def status(self, errors: Sequence[InputError]) -> Status:
        if errors:
            return Status.UNUSABLE
        return Status.UNDECIDED if self.totals()["escaped"] or self._unread() else Status.PASSED

    def _unread(self) -> int:
        """Any slip in one of these steps would escape."""
        return sum(not _is_read(step) for step in self.mutants)

    def data(self, errors: Sequence[InputError]) -> Data:
        derivations = [
            {
                "file": document.file,
                "title": document.title,
                "steps": [
                    place_data(step, document.file)
                    | {"read": _is_read(step), "mutants": list(map(self._mutant_data, self.mutants[step]))}
                    for step in document.steps
                ],
            }
            for document in self.documents
        ]
        return {"schema": SCHEMA, "derivations": derivations, "totals": self.totals(), "errors": errors_data(errors)}

    def _mutant_data(self, mutant: Mutant) -> Data:
        result = self.results[mutant.step]
        return {
            "description": mutant.description,
            "statement": str(mutant.step.relation),
            "outcome": outcome(result),
            "verdict": result.verdict,
            "reason": result.reason,
        }

    def lines(self) -> Iterator[Line]:
        for document in self.documents:
            yield [Styled(document.title, "bold"), f" ({document.file})"]
            for step in document.steps:
                yield from self._step_lines(step, document.file)
            yield []
        counts = ", ".join(f"{count} {_LABELS[each]}" for each, count in self.totals().items())
        unread = f" {counted(self._unread(), 'step')} not read." if self._unread() else ""
        yield [f"{counted(len(self.results), 'slip')}: {counts}.{unread}"]

    def _step_lines(self, step: Step, given: str) -> Iterator[Line]:
        outcomes = [outcome(self.results[mutant.step]) for mutant in self.mutants[step]]
        if not _is_read(step):
            yield [f"  {place(step, given)}  ", Styled("not read", "yellow"), f": {step.unread or _UNDECLARED}"]
        if outcomes:
            tally = f"{outcomes.count('refuted')} of {counted(len(outcomes), 'slip')} refuted"
            yield [f"  {place(step, given)}  {step.name}: ", Styled(tally, "red" if "escaped" in outcomes else "green")]
        for mutant, found in zip(self.mutants[step], outcomes, strict=True):
            if found != "refuted":
                details = [formula(mutant.step.relation), self.results[mutant.step].reason]
                yield from field(_LABELS[found], mutant.description, *(details if found == "escaped" else []))
