"""Places in a text that may have been typed in since it was checked. A line that has changed has no verdict."""

import re
from difflib import SequenceMatcher
from functools import lru_cache

from lsprotocol.types import Position, Range
from pygls.workspace import PositionCodec

_SIGN = re.compile(r"\\[a-zA-Z]+|:=|.?")


def as_read(text: str) -> str:
    """An editor's text as it would be read from a file."""
    return re.sub("\r\n?", "\n", text.removeprefix("\ufeff"))


class Buffer:
    """Lines and columns count from 1, in code points. A `Position` is in the editor's terms."""

    def __init__(self, checked: str, text: str, codec: PositionCodec) -> None:
        self.text = text
        self.is_edited = text != checked
        self._lines = text.split("\n")
        self._moves = _moves(checked, text)
        self._codec = codec

    def line_now(self, line: int) -> int | None:
        return self._moves.get(line)

    def position(self, line: int, column: int) -> Position:
        """Of a place in the present text."""
        return Position(line - 1, self._codec.client_num_units(self._lines[line - 1][: column - 1]))

    def sign(self, line: int, column: int | None) -> Range | None:
        """Of a relation sign in the text that was checked, or of its whole line."""
        if (now := self.line_now(line)) is None:
            return None
        typed = self._lines[now - 1]
        width = len(found[0]) if column and (found := _SIGN.match(typed, column - 1)) else len(typed)
        return Range(self.position(now, column or 1), self.position(now, (column or 1) + width))


@lru_cache(maxsize=16)
def _moves(old: str, new: str) -> dict[int, int]:
    before, after = old.split("\n"), new.split("\n")
    blocks = [(0, 0, len(before))] if old == new else SequenceMatcher(None, before, after).get_matching_blocks()
    return {a + k + 1: b + k + 1 for a, b, size in blocks for k in range(size)}
