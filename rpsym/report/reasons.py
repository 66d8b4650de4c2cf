"""The words that say why a step holds: the author's, and then the facts, hypotheses and steps that its proof used."""

import re
from collections.abc import Iterable, Sequence

from rpsym.records.document import Passage, Step
from rpsym.records.explanation import Fact, Grounds
from rpsym.records.results import StepResult
from rpsym.report.page import Page
from rpsym.report.references import References
from rpsym.terms.nodes import Declared, Relation
from rpsym.terms.traversal import walk
from rpsym.typeset.characters import escape
from rpsym.typeset.names import name_to_latex
from rpsym.typeset.words import listed

# A word of the last sentence by which the author draws a conclusion.
_INFERENCE = re.compile(r"\b(so|hence|thus|therefore|since|because)\b[^.]*$", re.IGNORECASE)


class Reasons:
    """Those of one output file. A hypothesis to which one of them refers is numbered where it is first stated."""

    def __init__(self, results: Iterable[StepResult], page: Page, references: References) -> None:
        self._page, self._references = page, references
        self._cited = {x.step.hypotheses[k] for x in results for grounds in _printed(x) for k in grounds.hypotheses}
        self._numbers: dict[Relation, int] = {}

    def assumed(self, hypotheses: Iterable[Relation]) -> str:
        """Hypotheses as a phrase of running text, with their numbers."""
        return self._page.conditions(hypotheses, lambda clause: self._tags(x for x in clause if x in self._cited))

    def of(self, result: StepResult, inside: Passage | None, lead: str = "", named: Sequence[Step] = ()) -> str:
        """Without what the words that `lead` to the step have said, and the steps that they have `named`."""
        step = result.step
        grounds = result.explanation.grounds if result.explanation else Grounds(uses=tuple(range(len(result.uses))))
        said = {(each.file, each.name) for each in named}
        uses = [result.uses[place] for place in grounds.uses]
        uses = [use for use in uses if not (step.chain and (use.chain, use.file) == (step.chain, step.file))]
        sources = [step.source] if step.kind == "cite" else [] if uses else result.sources
        facts = _worth_adding(grounds.facts, lead, step.why)
        steps = [use for use in uses if (use.file, use.name) not in said]
        parts = self._parts(step, facts, () if step.why else grounds.hypotheses, steps, inside)
        basis = listed([*parts, *map(self._references.source, sources)])
        why = self.authors(step)
        # What is left of the grounds only adds to the author's argument.
        word = "using" if not facts and (why or grounds.facts) else "by"
        return ", ".join(filter(None, (why, basis and f"{word} {basis}")))

    def authors(self, step: Step) -> str:
        return self._page.prose(step.why).strip().rstrip(".")

    def of_line(self, result: StepResult, grounds: Grounds, inside: Passage | None) -> str:
        uses = [result.uses[place] for place in grounds.uses]
        basis = listed(self._parts(result.step, grounds.facts, grounds.hypotheses, uses, inside))
        return basis and f"by {basis}"

    def _parts(
        self, step: Step, facts: Sequence[Fact], hypotheses: Sequence[int], uses: Sequence[Step], inside: Passage | None
    ) -> list[str]:
        symbols = {x.name: x for x in walk(*step.formulas) if isinstance(x, Declared)} if facts else {}

        def symbol(name: str) -> str:
            return self._page.math(symbols[name]) if name in symbols else f"${name_to_latex(name)}$"

        numbered = sorted((step.hypotheses[place] for place in hypotheses), key=self._number)
        return [
            *(fact.words(escape, symbol) for fact in facts),
            *(self._tags([each]) for each in numbered),
            *self._references.phrases(uses, inside),
        ]

    def _number(self, hypothesis: Relation) -> int:
        return self._numbers.setdefault(hypothesis, len(self._numbers) + 1)

    def _tags(self, hypotheses: Iterable[Relation]) -> str:
        numbers = ", ".join(f"H{self._number(each)}" for each in hypotheses)
        return numbers and rf"\textup{{({numbers})}}"


def _worth_adding(facts: Sequence[Fact], lead: str, why: str) -> list[Fact]:
    """To the author's own argument only a theorem with a proper name is added, unless that has been named too."""
    argues = why or _INFERENCE.search(lead)
    new = [x for x in facts if x.name.lower().removeprefix("the ") not in f"{lead} {why}".lower()]
    return [x for x in new if not (x.is_minor and (lead or why)) and not (argues and x.name.islower())]


def _printed(result: StepResult) -> list[Grounds]:
    """Those whose hypotheses the report refers to."""
    if (explanation := result.explanation) is None:
        return []
    own = [] if explanation.is_chain or result.step.why else [explanation.grounds]
    return [*own, *(line.grounds for line in explanation.working)]
