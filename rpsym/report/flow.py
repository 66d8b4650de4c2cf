"""Running text with displays in it. A sentence stays open until what follows decides its punctuation."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from rpsym.typeset.lines import Row


@dataclass
class Display:
    """An alignment, laid out for one or more columns."""

    # Each layout with the width in ems that it needs, widest first.
    layouts: Sequence[tuple[float, Sequence[Row]]]
    # For each link, its label (none leaves it without a number) and the note beside it.
    labels: Sequence[str | None] = (None,)
    notes: Sequence[str] = ()
    punctuation: str = ""

    def __str__(self) -> str:
        *wider, shown = [self._environment(rows) for _, rows in self.layouts]
        for (width, _), text in reversed(list(zip(self.layouts, wider, strict=False))):
            if text != shown:
                shown = f"\\ifdim\\linewidth<{width - 0.1:g}em\n{shown}\n\\else\n{text}\n\\fi"
        return shown

    def _environment(self, rows: Sequence[Row]) -> str:
        numbered = any(self.labels)
        single = len(rows) == 1 and not any(self.notes)
        lines = []
        for row in rows:
            line = f"{row.left} {'' if single else '&'}{row.right}".strip()
            line += self.punctuation if row is rows[-1] else ""
            if row.ends is not None and self.notes and self.notes[row.ends]:
                line += rf" && \text{{({self.notes[row.ends]})}}"
            if row.ends is not None and self.labels[row.ends]:
                line += rf" \label{{{self.labels[row.ends]}}}"
            elif numbered:
                line += r" \notag"
            lines.append(f"  {line}")
        name = ("equation" if single else "align") + ("" if numbered else "*")
        return f"\\begin{{{name}}}\n" + " \\\\\n".join(lines) + f"\n\\end{{{name}}}"


class Flow:
    def __init__(self) -> None:
        self._pieces: list[str | Display] = []
        self.is_open = False

    def __bool__(self) -> bool:
        return bool(self._pieces)

    @property
    def ends_in_display(self) -> bool:
        return bool(self._pieces) and isinstance(self._pieces[-1], Display)

    @property
    def leads_in(self) -> bool:
        """Whether the last words wait for a formula."""
        return bool(self._pieces) and not self.is_open and not ends_sentence(str(self._pieces[-1]) or ".")

    def say(self, words: str, paragraph: bool = False) -> None:
        """Start a new sentence, which brings its own punctuation."""
        self._close(".")
        if paragraph and self._pieces:
            self._pieces.append("")
        self._pieces.append(words)

    def begin(self, words: str, paragraph: bool = False) -> None:
        """Start a new sentence, and leave it open."""
        self.say(words, paragraph)
        self.is_open = True

    def carry_on(self, words: str, after: str = ",", is_open: bool = True) -> None:
        """Add a clause to the open sentence."""
        self._close(after)
        self._pieces.append(words)
        self.is_open = is_open

    def show(self, display: Display) -> None:
        self._close("," if self.ends_in_display else "")
        self._pieces.append(display)
        self.is_open = True

    def finish(self) -> str:
        self._close(".")
        return "\n".join(
            textwrap.fill(piece, 110, break_long_words=False, break_on_hyphens=False)
            if isinstance(piece, str)
            else str(piece)
            for piece in self._pieces
        )

    def _close(self, punctuation: str) -> None:
        if self.is_open:
            last = self._pieces[-1]
            if isinstance(last, Display):
                last.punctuation = punctuation
            else:
                self._pieces[-1] = last + punctuation
        self.is_open = False


def ends_sentence(words: str) -> bool:
    return re.search(r"[.!?][')\]}$]*\s*$", words) is not None


def sentence(words: str) -> str:
    """The words with a full stop."""
    return words if ends_sentence(words) else f"{words}."


def capitalised(words: str) -> str:
    """A first word of one letter, or with a digit or sign in it, may be a symbol and keeps its case."""
    return words[0].upper() + words[1:] if re.match(r"([a-z][a-z-]+|a(?= [a-z]{3}))([ ,:~]|$)", words) else words
