"""Labels, and references to them. A label is made of names alone, so it survives edits to other steps."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, groupby
from pathlib import Path

from rpsym.records.document import Document, Passage, Step
from rpsym.typeset.characters import escape
from rpsym.typeset.words import listed


def slug(name: str) -> str:
    """The name in the characters that are safe in any label or file name."""
    bare = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    spelled = "".join(f"u{ord(c):04x}" if c.isalnum() and not c.isascii() else c for c in bare)
    return re.sub(r"[^A-Za-z0-9_.]+", "-", spelled).strip("-.") or "unnamed"


def unused(name: str, taken: set[str]) -> str:
    """The name, numbered if it is taken. Some file systems ignore case, so this does too."""
    chosen = next(n for n in (name if k == 1 else f"{name}-{k}" for k in count(1)) if n.lower() not in taken)
    taken.add(chosen.lower())
    return chosen


@dataclass(frozen=True)
class _Place:
    """Names a step across processes, in each of which an imported script has its own copy of it."""

    file: Path
    line: int
    column: int | None
    name: str

    @staticmethod
    def of(step: Step) -> "_Place":
        return _Place(Path(step.file).resolve(), step.line, step.column, step.name)


def _as_printed(document: Document) -> Iterator[Step]:
    """The steps in the order of their displays: a theorem's statement comes before its proof."""
    stated = {passage.start: passage.statements for passage in document.passages}
    for place, item in enumerate(document.items):
        yield from (links[0] for links in stated.get(place, ()) if links[0].chain is None)
        if isinstance(item, Step):
            yield item


class References:
    """The labels of one output file. `documents` holds each derivation in it, with the prefix of its labels."""

    def __init__(self, documents: Sequence[tuple[str, Document]], fragment: bool, prose: Callable[[str], str]) -> None:
        self._prose = prose
        self._fragment = fragment
        self._own: dict[_Place, Step] = {}
        self._stated_in: dict[tuple[Step, ...], Passage] = {}
        self.labels: dict[Step | Passage | tuple[Step, ...], str] = {}
        self._order: dict[Step, int] = {}
        taken: set[str] = set()
        for prefix, document in documents:
            for step in _as_printed(document):
                self._order.setdefault(step, len(self._order))
            stated = {links: passage for passage in document.passages for links in passage.statements}
            self._stated_in |= stated
            last = {step.chain: step for step in document.steps}
            in_theorems = {step for links in stated for step in links}
            for step in document.steps:
                self._own[_Place.of(step)] = step
                # A chain's own name goes to its last line, unless a theorem states the chain.
                closes = last[step.chain] is step and step not in in_theorems
                self.labels[step] = unused(
                    f"{prefix}:{slug(step.chain if step.chain and closes else step.name)}", taken
                )
            for links, passage in stated.items():
                name = slug(links[0].chain or links[0].name)
                self.labels[links] = unused(f"{prefix}:{name}", taken) if links[0].chain else self.labels[links[0]]
                if passage not in self.labels:
                    self.labels[passage] = unused(f"{prefix}:{name}:{passage.kind}", taken)

    def place(self, step: Step) -> int:
        """Sorts steps by their equation numbers. Those of other files come first."""
        return self._order.get(step, -1)

    def number(self, target: Step | tuple[Step, ...]) -> str:
        return rf"\eqref{{{self.labels[target]}}}"

    def to(self, steps: Iterable[Step], inside: Passage | None = None) -> str:
        """A phrase that refers to the steps, from the proof of `inside` or from outside any proof."""
        return listed(self.phrases(steps, inside))

    def phrases(self, steps: Iterable[Step], inside: Passage | None) -> list[str]:
        here = dict.fromkeys(step if step in self.labels else self._own.get(_Place.of(step), step) for step in steps)
        ordered = sorted(here, key=lambda step: (self.place(step), Path(step.file).name, step.position))
        phrases = []
        for _, run in groupby(ordered, lambda step: (step.file, step.chain or step.name)):
            links = tuple(run)
            phrases += self._to_own(links, inside) if links[0] in self.labels else [self._to_other(links[0])]
        return phrases

    def _to_own(self, links: tuple[Step, ...], inside: Passage | None) -> list[str]:
        passage = self._stated_in.get(links)
        if passage and passage != inside and len(passage.statements) == 1:
            return [rf"{passage.kind.capitalize()}~\ref{{{self.labels[passage]}}}"]
        if passage:
            return [self.number(links)]
        if len(links) > 1 and links[-1].position - links[0].position == len(links) - 1:
            return [f"{self.number(links[0])}--{self.number(links[-1])}"]
        return [self.number(link) for link in links]

    def _to_other(self, step: Step) -> str:
        """A fragment gives the step's number if the paper also holds the other script's fragment."""
        name, script = step.chain or step.name, Path(step.file)
        words = f"``{escape(name)}'' of {escape(script.name)}"
        return rf"\rpsymref{{{slug(script.stem)}:{slug(name)}}}{{{words}}}" if self._fragment else words

    def source(self, source: str) -> str:
        """A citation. "@key" is an entry of the paper's bibliography."""
        if key := re.fullmatch(r"@([\w:./+-]+)", source.strip(), re.ASCII):
            return rf"\cite{{{key[1]}}}" if self._fragment else f"[{escape(key[1])}]"
        return self._prose(source.strip())
