"""Why a step holds, as a reader would be told. None of it bears on a verdict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rpsym.records.document import Step
from rpsym.terms.nodes import Compare, Relation
from rpsym.typeset import markdown
from rpsym.typeset.printer import SIGNS, latex
from rpsym.typeset.words import listed


@dataclass(frozen=True)
class Fact:
    """A known result, by the words that follow "by" in a paper. `of` names the symbols that it is said of."""

    name: str
    of: tuple[str, ...] = ()
    is_minor: bool = False

    def words(self, text: Callable[[str], str] = str, symbol: Callable[[str], str] = str) -> str:
        return text(self.name) + (f" of {listed(list(map(symbol, self.of)))}" if self.of else "")


@dataclass(frozen=True)
class Grounds:
    """What a proof rests on. The numbers are places in the step's `hypotheses` and in its result's `uses`."""

    facts: tuple[Fact, ...] = ()
    hypotheses: tuple[int, ...] = ()
    uses: tuple[int, ...] = ()

    def as_data(self, step: Step, uses: Sequence[Step]) -> dict[str, Any]:
        return {
            "facts": [fact.words() for fact in self.facts],
            "hypotheses": [str(step.hypotheses[place]) for place in self.hypotheses],
            "steps": [uses[place].name for place in self.uses],
        }

    def as_text(self, step: Step, uses: Sequence[Step]) -> str:
        return listed([part for parts in self.as_data(step, uses).values() for part in parts])

    def as_markdown(self, step: Step, uses: Sequence[Step]) -> str:
        return listed(
            [
                *(markdown.plain(fact.words()) for fact in self.facts),
                *(markdown.formulas(step.hypotheses[place]) for place in self.hypotheses),
                *(f"**{markdown.plain(uses[place].name)}**" for place in self.uses),
            ]
        )


@dataclass(frozen=True)
class WorkedLine:
    """A statement on the way to a claim. It has its own proof and trials, and takes no more for granted."""

    relation: Relation
    grounds: Grounds


@dataclass(frozen=True)
class Explanation:
    """The working is either a chain from one side of the claim to the other, or statements that lead up to it."""

    grounds: Grounds
    working: tuple[WorkedLine, ...] = ()
    is_chain: bool = False

    def as_data(self, step: Step, uses: Sequence[Step]) -> dict[str, Any]:
        working = [{"statement": str(line.relation), **line.grounds.as_data(step, uses)} for line in self.working]
        return self.grounds.as_data(step, uses) | {"working": working}

    def as_text(self, step: Step, uses: Sequence[Step]) -> list[str]:
        lines = [f"by {words}" for words in [self.grounds.as_text(step, uses)] if words]
        for line in self.working:
            words = line.grounds.as_text(step, uses)
            lines.append(f"working: {line.relation}{words and f', by {words}'}")
        return lines

    def as_markdown(self, step: Step, uses: Sequence[Step]) -> list[str]:
        items = []
        for place, line in enumerate(self.working):
            relation, words = line.relation, line.grounds.as_markdown(step, uses)
            shown = latex(relation)
            if self.is_chain and place and isinstance(relation, Compare):
                shown = f"{SIGNS[relation.op]} {latex(relation.rhs)}"
            items.append(rf"- $\displaystyle {shown}${words and f', by {words}'}")
        words = self.grounds.as_markdown(step, uses)
        return [paragraph for paragraph in (words and f"By {words}.", "\n".join(items)) if paragraph]


@dataclass(frozen=True, eq=False, repr=False)
class WorkedClaim(Step):
    """A claim whose working is to be written out."""

    lines: bool = True  # As a field, it is part of the step's fingerprint.
