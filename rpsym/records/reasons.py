"""Why a step has no proof: a code and a place. It is put into words only when it is shown."""

from dataclasses import dataclass
from typing import NamedTuple

# Each code, with its sentence. The {} takes the detail: a formula, a name, or the words of whatever refused the input.
SENTENCES = {
    "not-read": "{}",
    "stopped": "checking this step {}",
    "derive-stopped": "{}",
    "internal-error": "internal error: {}. Please report this step.",
    "conflict": "internal error: the proof and the trials disagree, so rpsym has a bug. Please report this step.",
    "no-proof": "no proof was found",
    "unsupported": "no proof was found: {}",
    "rejected": "no proof was found: the kernel did not accept the one proposed, as {}",
    "budget": "the search for a proof ran past its budget, which --budget raises",
    "contradictory": "its hypotheses and declarations contradict each other, so it says nothing",
    "no-instance": (
        "it has a proof, but no instance was found that meets its hypotheses, so they may contradict each other"
    ),
    "never-defined": "it was never found defined: {}",
    "conditions-never-met": "it was never found defined: no trial met the hypotheses and also {}",
    "sometimes-undefined": "{}",
    "only-close": "{}",
    "trials-failed": "{}",
    "few-trials": "only {} numeric trials were valid",
    "weak-failure": "a numeric trial failed, but on grounds too weak to refute it",
    "other-reading": "it fails as read, but not if {}.",
    "unassumed": "it fails in general, but the source also states {}. Add that with assume() or `% rpsym assume`.",
    "opaque": "{}",
    "no-fact": "it needs a fact that rpsym did not find.",
    "holds-in-trials": "it held in random instances, but no proof was found.",
    "stale-definition": "it uses a name that was defined before {} was declared again. Repeat that definition.",
    "unclear-context": "it fails for some values, but {}",
    "dismissed": "a comment dismisses the suspicion that it would have.",
    "unheard-words": "it has a counterexample, but not all the words around it were understood.",
}


class Span(NamedTuple):
    """A place in a source. A step of a script has no column."""

    file: str
    line: int
    column: int | None = None


@dataclass(frozen=True)
class Reason:
    code: str
    span: Span
    detail: str = ""
    remedy: str = ""  # what would settle this one step

    def __post_init__(self) -> None:
        if self.code not in SENTENCES:
            raise ValueError(f"{self.code} is not a reason")

    @property
    def cause(self) -> str:
        return SENTENCES[self.code].format(self.detail)

    def __str__(self) -> str:
        return f"{self.cause.removesuffix('.')}. {self.remedy}" if self.remedy else self.cause
