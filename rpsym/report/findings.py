"""What the checks found about a step: its mark, the remarks after it and its line in the summary."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from rpsym.records.results import StepResult, Verdict
from rpsym.report.counterexample import describe
from rpsym.report.flow import Flow, capitalised, sentence
from rpsym.report.page import Page
from rpsym.terms.opaque import with_operators
from rpsym.typeset.characters import escape
from rpsym.typeset.words import listed

# From the best verdict to the worst, with the mark over the relation sign.
MARKS: dict[Verdict, str] = {
    "proved": "",
    "cited": "",
    "conditional": r"\ast",
    "supported": "?",
    "unknown": "?",
    "refuted": r"\times",
}
_METHODS = {"exact": "exact", "high-precision": "high precision", "sampling": "sampled"}


@dataclass(frozen=True)
class Line:
    """A line of the summary, in LaTeX."""

    number: str
    name: str
    verdict: str
    evidence: str
    passed: bool


def worst(results: Sequence[StepResult]) -> Verdict:
    return max((result.verdict for result in results), key=list(MARKS).index)


def remark(flow: Flow, page: Page, result: StepResult, number: str) -> None:
    """Say what a link took from its paper, and how a step falls short of being proved. `number` refers to it."""
    if result.premises and any(each.how != "declared" for each in result.symbols):
        taken = listed([f"{page.prose(_worded(each.statement))} (line~{each.line})" for each in result.premises])
        flow.say(f"Step~{number} takes from the paper that {taken}.")
    reason = sentence(capitalised(page.message(result.reason))) if result.reason else ""
    if result.verdict == "refuted":
        flow.say(rf"\textbf{{Statement~{number} is false.}}")
        if result.step.is_recast and result.step.relation is not None:
            flow.say("At two values of its variables, it says that")
            flow.show(page.chain([result.step.relation]))
        if result.counterexample:
            describe(flow, page, result.counterexample)
        # In an erratum the author gives the correction.
        if result.step.kind != "refute":
            _advise(flow, page, result)
    elif result.step.kind == "refute":
        flow.say(rf"\textbf{{Statement~{number} is meant to be false, but no counterexample was found.}}")
        flow.say(f"Its verdict is {result.verdict}.")
    elif result.suspicion:
        said = page.prose(result.suspicion) if result.step.origin else page.message(result.suspicion)
        flow.say(rf"\textbf{{Step~{number} is suspect.}} {sentence(capitalised(said))}")
    elif result.verdict == "conditional":
        flow.say(rf"\textbf{{Step~{number} is conditional:}} it is proved provided that")
        flow.carry_on(page.conditions(result.conditions) or "its terms exist")
    elif result.verdict == "supported":
        flow.say(rf"\textbf{{Step~{number} is not proved,}} but it held in {_trials(result.evidence.valid)}.")
    elif result.verdict == "unknown":
        fate = "derives nothing" if result.step.is_underived else "is not proved"
        flow.say(rf"\textbf{{Step~{number} {fate}.}} {reason}".strip())
    else:
        return
    flow.end_paragraph()


def _worded(statement: str) -> str:
    subject, verb, quality = statement.partition(" is ")
    return f"${with_operators(subject)}${verb}{quality}"


def _advise(flow: Flow, page: Page, result: StepResult) -> None:
    if result.difference is not None and page.fits_in_text(page.printer.inline(result.difference)):
        flow.say(f"In general, the left side minus the right side is {page.math(result.difference)}.")
    for repair in result.repairs:
        given = "" if repair.hypothesis is None else f" if {page.conditions([repair.hypothesis])}"
        if repair.relation != result.step.relation:
            flow.say(f"What does hold{given} is")
            flow.show(page.chain([repair.relation]))
        elif repair.hypothesis != repair.relation:
            flow.say(f"It does hold{given}.")


def summary_line(page: Page, result: StepResult, number: str) -> Line:
    evidence, verdict = result.evidence, _label(result)
    if result.counterexample:
        found = f"counterexample ({_METHODS[result.counterexample.method]})"
    elif evidence.valid:
        methods = ", ".join(words for method, words in _METHODS.items() if method in evidence.methods)
        found = f"held in {_trials(evidence.valid)}" + (f" ({methods})" if methods else "")
    else:
        found = "no valid trial" + (f": {page.message(evidence.reason)}" if evidence.reason else "")
    if result.step.kind == "refute":
        verdict += ", as meant" if result.passed else ", but meant to be false"
    return Line(number, escape(result.name), verdict, found, result.passed)


def totals(results: Sequence[StepResult]) -> str:
    """Such as "5 steps: 4 proved and 1 refuted as meant"."""
    counts = Counter(
        _label(result) + (" as meant" if result.step.kind == "refute" and result.passed else "")
        for result in sorted(results, key=lambda result: list(MARKS).index(result.verdict))
    )
    steps = "1 step" if len(results) == 1 else f"{len(results)} steps"
    return f"{steps}: {listed([f'{count} {verdict}' for verdict, count in counts.items()])}"


def _label(result: StepResult) -> str:
    return "suspect" if result.suspicion else result.verdict


def _trials(count: int) -> str:
    return "1 trial" if count == 1 else f"{count} trials"
