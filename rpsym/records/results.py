"""The verdicts on a document, as plain data."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from rpsym.records.document import Document, Step, SymbolReading
from rpsym.records.evidence import Counterexample, Evidence, Value
from rpsym.records.explanation import Explanation
from rpsym.records.proposals import Proposal
from rpsym.records.reasons import Reason
from rpsym.terms.nodes import Node, Relation, Term
from rpsym.terms.opaque import has_twin
from rpsym.terms.stand_ins import in_own_notation
from rpsym.typeset import markdown
from rpsym.typeset.printer import latex

if TYPE_CHECKING:  # The kernel is slow to import.
    from rpsym.certificates.proofs import Proof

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
    reasons: tuple[Reason, ...] = ()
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
    # For a refuted or suspect link: how it might read instead, best first.
    proposals: tuple[Proposal, ...] = ()
    # What the proof of a link took from its paper, and how each symbol was read.
    premises: tuple[Premise, ...] = ()
    symbols: tuple[SymbolReading, ...] = ()
    # If certificates were asked for: its proof, after those of its lemmas.
    proofs: tuple["Proof", ...] = ()
    # If it was asked for: the facts that its proof rests on, and any working.
    explanation: Explanation | None = None

    def __repr__(self) -> str:
        lines = [self.step.as_text(self.verdict)]
        if self.explanation:
            lines += self.explanation.as_text(self.step, self.uses)
        if self.conditions:
            lines.append(f"provided that {', '.join(map(str, self.conditions))}")
        if example := self.counterexample:
            lines.append(f"counterexample: {_instance(example, str, _rows, '{}')}")
        elif self.reason:
            lines.append(self.reason)
        return "\n  ".join(lines)

    def _repr_markdown_(self) -> str:
        paragraphs = [self.step.as_markdown(self.verdict)]
        if self.explanation:
            paragraphs += self.explanation.as_markdown(self.step, self.uses)
        if self.conditions:
            paragraphs.append(f"Provided that {markdown.formulas(*self.conditions)}.")
        if example := self.counterexample:
            paragraphs.append(f"Counterexample: {_instance(example, latex, _matrix, '${}$')}.")
        elif self.reason:
            paragraphs.append(markdown.plain(self.reason))
        return "\n\n".join(paragraphs)

    def of(self, step: Step) -> "StepResult":
        """As the result of this link, in its paper's letters and without what is said only of a stand-in for it."""
        own = tuple({str(each): each for each in map(in_own_notation, self.conditions)}.values())
        if not step.is_recast:
            return replace(self, step=step, conditions=own)
        # A condition on the second value of a variable repeats one on the first.
        said = {_untwinned(each) for each in own if not has_twin(str(each))}
        conditions = tuple(x for x in own if not (has_twin(str(x)) and _untwinned(x) in said))
        is_named = self.counterexample or any(map(has_twin, (*map(str, conditions), self.suspicion)))
        symbols = tuple(each for each in self.symbols if is_named or not has_twin(each.name))
        return replace(self, step=step, conditions=conditions, symbols=symbols, difference=None, repairs=())

    @property
    def reason(self) -> str:
        """Why there is no proof, in words."""
        return "; ".join(map(str, self.reasons))

    @property
    def facts(self) -> tuple[str, ...]:
        """The known results that its proof rests on, as a paper would name them."""
        return tuple(fact.words() for fact in self.explanation.grounds.facts) if self.explanation else ()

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
        return self.document.as_text({result.step: repr(result) for result in self.steps}.__getitem__)

    def _repr_markdown_(self) -> str:
        return self.document.as_markdown({result.step: result._repr_markdown_() for result in self.steps}.__getitem__)

    def __getitem__(self, which: int | str) -> StepResult:
        """A step's result, by position or by name."""
        return self.steps[which] if isinstance(which, int) else {step.name: step for step in self.steps}[which]

    def __len__(self) -> int:
        return len(self.steps)


def _untwinned(condition: Relation) -> str:
    return re.sub(r"[{}]'?", "", str(condition))


def _instance(example: Counterexample, name: Callable[[Node], str], array: Callable[[Value], str], frame: str) -> str:
    point = ", ".join(frame.format(f"{name(symbol)} = {array(value)}") for symbol, value in example.values)
    point = ", ".join(filter(None, (point, *(frame.format(name(each)) for each in example.functions))))
    sides = " and ".join(frame.format(array(side)) for side in (example.lhs, example.rhs) if side is not None)
    return f"{point or 'as it stands'}{sides and f', which gives {sides}'}"


def _rows(value: Value) -> str:
    shown = "; ".join(", ".join(map(str, row)) for row in value)
    return shown if len(value) == len(value[0]) == 1 else f"[{shown}]"


def _matrix(value: Value) -> str:
    shown = r" \\ ".join(" & ".join(map(str, row)) for row in value)
    return shown if len(value) == len(value[0]) == 1 else rf"\begin{{pmatrix}} {shown} \end{{pmatrix}}"
