"""The verdicts on a document, as plain data."""

from dataclasses import dataclass
from typing import Literal

from rpsym.document import Document, Step, SymbolReading
from rpsym.evidence import Counterexample, Evidence
from rpsym.terms.nodes import Relation, Term

Verdict = Literal["proved", "conditional", "supported", "refuted", "unknown", "cited"]


@dataclass(frozen=True)
class Repair:
    """A small edit that makes a refuted step provable. It has been proved."""

    description: str
    relation: Relation
    hypothesis: Relation | None = None


@dataclass(frozen=True)
class Premise:
    statement: str
    file: str
    line: int


@dataclass(frozen=True)
class StepResult:
    step: Step
    verdict: Verdict
    reason: str = ""
    conditions: tuple[Relation, ...] = ()
    evidence: Evidence = Evidence()  # noqa: RUF009 (frozen)
    uses: tuple[Step, ...] = ()
    sources: tuple[str, ...] = ()
    # True if some instance met the hypotheses, False if they were shown to contradict each other.
    satisfiable: bool | None = None
    # Left side minus right side, worked out: what is wrong in a refuted step, or left over in an undecided one.
    difference: Term | None = None
    repairs: tuple[Repair, ...] = ()
    suspicion: str = ""
    # What the proof of a link took from its paper, and how each symbol was read.
    premises: tuple[Premise, ...] = ()
    symbols: tuple[SymbolReading, ...] = ()

    def __repr__(self) -> str:
        from rpsym.report.notebook import step_as_text

        return step_as_text(self.step, self)

    def _repr_markdown_(self) -> str:
        from rpsym.report.notebook import step_as_markdown

        return step_as_markdown(self.step, self)

    @property
    def name(self) -> str:
        return self.step.name

    @property
    def counterexample(self) -> Counterexample | None:
        return self.evidence.counterexample if self.verdict == "refuted" else None

    @property
    def is_settled(self) -> bool:
        """Whether it is decided or suspect."""
        return self.verdict not in ("unknown", "supported") or bool(self.suspicion)

    @property
    def passed(self) -> bool:
        """Whether the step meets `--strict`."""
        return self.verdict == "refuted" if self.step.kind == "refute" else self.verdict in ("proved", "cited")


@dataclass(frozen=True)
class DerivationResult:
    document: Document
    steps: tuple[StepResult, ...]

    @property
    def passed(self) -> bool:
        return bool(self.steps) and all(step.passed for step in self.steps)

    def __repr__(self) -> str:
        from rpsym.report.notebook import as_text

        return as_text(self.document, self.steps)

    def _repr_markdown_(self) -> str:
        from rpsym.report.notebook import as_markdown

        return as_markdown(self.document, self.steps)

    def __getitem__(self, which: int | str) -> StepResult:
        """A step's result, by position or by name."""
        return self.steps[which] if isinstance(which, int) else {step.name: step for step in self.steps}[which]

    def __len__(self) -> int:
        return len(self.steps)
