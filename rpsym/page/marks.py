"""The marks that a relation sign can carry. page.css gives each its shape and colour."""

from typing import NamedTuple

from rpsym.records.results import StepResult


class Mark(NamedTuple):
    name: str
    label: str
    meaning: str

    @property
    def is_problem(self) -> bool:
        return self.name in ("refuted", "unrefuted", "suspect")

    @property
    def is_open(self) -> bool:
        return self.name in ("unknown", "unread", "supported")


# From the worst to the best.
MARKS = {
    mark.name: mark
    for mark in (
        Mark("refuted", "refuted", "A counterexample shows that it is false."),
        Mark("unrefuted", "not refuted", "It is meant to be false, but no counterexample was found."),
        Mark("suspect", "suspect", "It is probably a slip, but something in its context is uncertain."),
        Mark("unknown", "unknown", "It was neither proved nor refuted."),
        Mark("unread", "not read", "It could not be read, so it was not checked."),
        Mark("supported", "supported", "It held in numeric trials, but has no proof."),
        Mark("conditional", "conditional", "It is proved, provided that some conditions hold."),
        Mark("cited", "cited", "It rests on a statement that is not proved itself."),
        Mark("proved", "proved", "It follows from the definitions and hypotheses in force."),
        Mark("meant", "refuted, as meant", "It is meant to be false, and a counterexample shows that it is."),
    )
}


def mark_of(result: StepResult) -> Mark:
    if result.step.kind == "refute":
        return MARKS["meant" if result.passed else "unrefuted"]
    if result.suspicion:
        return MARKS["suspect"]
    return MARKS["unread" if result.step.relation is None and result.verdict == "unknown" else result.verdict]
