"""A paper as blocks of the page, with each step at its relation sign."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from rpsym.page.content import Block, Math, Part, Piece, Sign, Text, Unchecked
from rpsym.page.formulas import for_katex, spelled
from rpsym.page.marks import mark_of
from rpsym.page.words import is_typed, statement
from rpsym.paper.structure import printed
from rpsym.paper.structure.scan import Formula
from rpsym.paper.tex import vocabulary as v
from rpsym.paper.tex.tokens import Token
from rpsym.records.document import Given
from rpsym.records.results import StepResult

Place = tuple[str, int, int]
# The roles of signs that no one would take for a claim.
_UNMARKED = ("part of a term", "arrow")
_PAIRS = ((":", "="), ("=", ":"), ("<", "="), (">", "="))


@dataclass
class _Slot:
    """The tokens of a formula that may be a relation sign, and what is found to stand there."""

    sign: str
    start: int
    stop: int
    depth: int
    steps: list[int] = field(default_factory=list)
    role: str = ""


class PaperView:
    """`steps` are by their numbers on the page. The ids of blocks start with `prefix`."""

    def __init__(
        self, blocks: Sequence[printed.Block], steps: Mapping[int, StepResult], given: Sequence[Given], prefix: str
    ) -> None:
        self._printed, self._steps = blocks, steps
        self._ids = [f"{prefix}-{at}" for at in range(len(blocks))]
        self._labels = {label: self._ids[at] for at, block in enumerate(blocks) for label in block.labels}
        self._lines: dict[str, list[tuple[int, int]]] = defaultdict(list)
        self._formulas: dict[Formula, tuple[list[Token], list[_Slot]]] = {}
        self._slots: dict[Place, list[_Slot]] = defaultdict(list)
        for at, block in enumerate(blocks):
            for file, line in block.lines:
                self._lines[file].append((line, at))
            for formula in (part for part in block.parts if isinstance(part, Formula)):
                self._enter(formula)
        for lines in self._lines.values():
            lines.sort()
        self._unplaced = self._place()
        for each in given:
            slots = self._slots.get((each.file, each.line, each.column), [])
            if len(slots) == 1 and each.role not in _UNMARKED:
                slots[0].role = each.role

    def blocks(self) -> list[Block]:
        """A step whose sign is not shown stands alone, after the text that comes before it."""
        alone: dict[int, list[Block]] = defaultdict(list)
        for number in self._unplaced:
            step = self._steps[number].step
            alone[self._block_at(step.file, step.line)[0]].append(self._alone(number))
        found = list(alone[-1])
        for at, block in enumerate(self._printed):
            parts = [self._part(part) for part in block.parts]
            labels = block.labels if block.kind == "display" or block.opens else []
            found += [
                Block(block.kind, parts, self._ids[at], block.frame, block.level, block.opens, labels),
                *alone[at],
            ]
        return found

    def target(self, file: str, line: int) -> str:
        """The id of the block that shows this line, if one does."""
        at, is_within = self._block_at(file, line)
        return self._ids[at] if is_within else ""

    def _block_at(self, file: str, line: int) -> tuple[int, bool]:
        lines = self._lines.get(file, [])
        before = bisect_right(lines, (line, len(self._printed)))
        return (lines[before - 1][1], lines[before - 1][0] == line) if before else (-1, False)

    def _enter(self, formula: Formula) -> None:
        tokens = for_katex(formula.tokens, formula.opening if formula.displayed else None)
        slots = list(_slots(tokens))
        self._formulas[formula] = tokens, slots
        for slot in slots:
            self._slots[tokens[slot.start][1:4]].append(slot)

    def _place(self) -> list[int]:
        """Give each step its sign, and return those that have none.

        All that a macro prints has the place of its call, so a place may have several signs. None is marked on a guess.
        """
        by_place: dict[Place, list[int]] = defaultdict(list)
        for number, result in self._steps.items():
            by_place[result.step.file, result.step.line, result.step.column or 1].append(number)
        unplaced = []
        for place, numbers in by_place.items():
            slots = self._slots.get(place, [])
            origins = (self._steps[number].step.origin for number in numbers)
            typed = " ".join(f" {origin.typed} " for origin in origins if origin)
            slots = [slot for slot in slots if f" {slot.sign} " in typed] if slots[1:] else slots
            outermost = [slot for slot in slots if slot.depth == min(each.depth for each in slots)]
            if len(outermost) == 1:
                outermost[0].steps = numbers
            elif len(outermost) == len(numbers):
                for slot, number in zip(outermost, numbers, strict=True):
                    slot.steps = [number]
            else:
                unplaced += numbers
        return unplaced

    def _part(self, part: printed.Words | printed.Reference | Formula) -> Part:
        if isinstance(part, printed.Words):
            return Text(part.text, part.style)
        if isinstance(part, printed.Reference):
            return Text(part.label, "label", self._labels.get(part.label, ""))
        (tokens, slots), done = self._formulas[part], 0
        pieces: list[Piece] = []
        for slot in (each for each in slots if each.steps or each.role):
            sign = spelled(tokens[slot.start : slot.stop])
            signs: list[Piece] = [self._sign("" if at else sign, number) for at, number in enumerate(slot.steps)]
            pieces += [spelled(tokens[done : slot.start]), *(signs or [Unchecked(sign, slot.role)])]
            done = slot.stop
        return Math((*pieces, spelled(tokens[done:])), part.displayed)

    def _sign(self, latex: str, number: int) -> Sign:
        return Sign(latex, number, mark_of(self._steps[number]))

    def _alone(self, number: int) -> Block:
        result = self._steps[number]
        step = result.step
        parts: list[Part] = [Math((self._sign("", number),)), Text(f" Line {step.line}: ", "aside")]
        if not (step.origin and is_typed(step)):
            return Block("alone", [*parts, Text("a formula here was not read.", "aside")])
        return Block("alone", [*parts, *statement(step.origin.typed)])


def _slots(tokens: Sequence[Token]) -> Iterator[_Slot]:
    solid = [(at, token.text) for at, token in enumerate(tokens) if token.text != " "]
    texts = [text for _, text in solid]
    at = depth = 0
    while at < len(texts):
        text, stop = texts[at], at + 1
        depth += (text == "{") - (text == "}")
        is_pair = tuple(texts[at : at + 2]) in _PAIRS
        if (is_pair or text in v.RELATIONS or text == r"\not") and not (at and texts[at - 1] in v.SIZES):
            # A long arrow or equals sign has an argument.
            stop = _after_argument(texts, stop) if is_pair or text == r"\not" or text.startswith(r"\x") else stop
            yield _Slot(v.RELATIONS.get(text, text), solid[at][0], solid[stop - 1][0] + 1, depth)
        at = stop


def _after_argument(texts: Sequence[str], start: int) -> int:
    depth = 0
    for at in range(start, len(texts)):
        depth += (texts[at] in ("{", "[")) - (texts[at] in ("}", "]"))
        if depth <= 0 and texts[at] != "]":
            return at + 1 if depth == 0 else start
    return start
