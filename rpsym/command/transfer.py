"""Pass steps between processes.

A step holds the steps before it, and one of a paper holds the whole paper. So each step crosses once, in a
parcel. Every process opens the same parcels in the same order, and from then on a step travels as its number,
and so does its paper.
"""

import pickle
import sys
from io import BytesIO
from typing import IO, Any

from rpsym.records.document import Step
from rpsym.terms.nodes import MAX_DEPTH


def allow_deep_formulas() -> None:
    """Pickling, printing and proving all recurse, with several calls for each level of a formula."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 25 * MAX_DEPTH))


class Transfer:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.numbers: dict[Step, int] = {}
        # For each paper that has crossed, by its address, the number of one of its steps.
        self._papers: dict[int, int] = {}

    def pack(self, contents: object, *, keep: bool) -> bytes:
        """A parcel. With `keep`, its new steps get numbers, and every other process must open it with `keep`."""
        parcel = BytesIO()
        packer = _Packer(parcel, self.numbers, self._papers)
        packer.dump(contents)
        packer.dump(list(packer.new))
        if keep:
            self._add(list(packer.new))
        return parcel.getvalue()

    def open(self, parcel: bytes, *, keep: bool) -> Any:
        opener = _Opener(BytesIO(parcel), self.steps)
        contents, new = opener.load(), opener.load()
        if keep:
            self._add(new)
        return contents

    def _add(self, steps: list[Step]) -> None:
        for step in steps:
            self.numbers[step] = len(self.steps)
            if step.origin:
                self._papers.setdefault(id(step.origin.paper), len(self.steps))
            self.steps.append(step)


class _Number(int):
    """That of a step which has crossed before. It is opened as the step."""


def _paper_of(step: Any) -> object:
    return step.origin.paper


class _Packer(pickle.Pickler):
    def __init__(self, file: IO[bytes], numbers: dict[Step, int], papers: dict[int, int]) -> None:
        super().__init__(file)
        self.numbers, self.papers = numbers, papers
        self.new: dict[Step, None] = {}

    def reducer_override(self, part: object) -> Any:
        """Unlike `persistent_id`, this is not called for each number, string and tuple of a paper."""
        if isinstance(part, Step):
            if part in self.numbers:
                return _Number, (self.numbers[part],)
            self.new[part] = None
        elif id(part) in self.papers:
            return _paper_of, (_Number(self.papers[id(part)]),)
        elif type(part) is _Number:
            return _Number, (int(part),)
        return NotImplemented


class _Opener(pickle.Unpickler):
    def __init__(self, file: IO[bytes], steps: list[Step]) -> None:
        super().__init__(file)
        self.steps = steps

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return self.steps.__getitem__ if found is _Number else found
