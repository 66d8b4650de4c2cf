"""Pass steps between processes.

A step holds the steps before it, and one of a paper holds the whole paper. So each step crosses once, in a
parcel. Every process opens the same parcels in the same order, and from then on a step travels as its number.
So does a paper that has crossed ahead of its steps.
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


class Early(bytes):
    """The parcel of a paper whose steps are still being read."""


class Transfer:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.numbers: dict[Step, int] = {}
        self.papers: list[Any] = []

    def pack_early(self, paper: object) -> Early:
        """Every other process must open it."""
        self.papers.append(paper)
        return Early(pickle.dumps(paper))

    def pack(self, contents: object, *, keep: bool) -> bytes:
        """A parcel. With `keep`, its new steps get numbers, and every other process must open it with `keep`."""
        parcel = BytesIO()
        packer = _Packer(parcel, self.numbers, self.papers)
        packer.dump(contents)
        packer.dump(list(packer.new))
        if keep:
            self._add(list(packer.new))
        return parcel.getvalue()

    def open(self, parcel: bytes, *, keep: bool) -> Any:
        if isinstance(parcel, Early):
            self.papers.append(pickle.loads(parcel))
            return self.papers[-1]
        opener = _Opener(BytesIO(parcel), self.steps, self.papers)
        contents, new = opener.load(), opener.load()
        if keep:
            self._add(new)
        return contents

    def _add(self, steps: list[Step]) -> None:
        for step in steps:
            self.numbers[step] = len(self.steps)
            self.steps.append(step)


class _Number(int):
    """That of a step which has crossed before. It is opened as the step."""


class _PaperNumber(int):
    """The same for a paper."""


class _Packer(pickle.Pickler):
    def __init__(self, file: IO[bytes], numbers: dict[Step, int], papers: list[Any]) -> None:
        super().__init__(file)
        self.papers = {id(paper): number for number, paper in enumerate(papers)}
        self.numbers = numbers
        self.new: dict[Step, None] = {}

    def reducer_override(self, part: object) -> Any:
        """Unlike `persistent_id`, this is not called for each number, string and tuple of a paper."""
        if isinstance(part, Step):
            if part in self.numbers:
                return _Number, (self.numbers[part],)
            self.new[part] = None
        elif id(part) in self.papers:
            return _PaperNumber, (self.papers[id(part)],)
        return NotImplemented


class _Opener(pickle.Unpickler):
    def __init__(self, file: IO[bytes], steps: list[Step], papers: list[Any]) -> None:
        super().__init__(file)
        self.steps, self.papers = steps, papers

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        if found is _PaperNumber:
            return self.papers.__getitem__
        return self.steps.__getitem__ if found is _Number else found
