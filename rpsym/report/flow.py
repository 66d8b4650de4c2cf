"""Running text with displays in it. A sentence stays open until what follows decides its punctuation."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from rpsym.typeset.lines import Row, span
from rpsym.typeset.metrics import text_width, width

# Ems kept free for an equation number and the punctuation, and the share of a line trusted to estimated widths.
_NUMBER = 3.0
_TRUSTED = 0.98


def room_in(column: float) -> float:
    """The ems that a formula may take."""
    return _TRUSTED * column - _NUMBER


def note_width(note: str) -> float:
    return 1 + text_width(re.sub(r"\\(eqref|cite|ref)\{[^{}]*\}", "(00)", note))


def notes_width(notes: Sequence[str]) -> float:
    """The ems that a column of notes takes from the formulas beside it."""
    return 2 + max(map(note_width, notes), default=0)


@dataclass
class Display:
    """An alignment, laid out for one or more columns."""

    # Each layout with the width in ems that it needs, widest first.
    layouts: Sequence[tuple[float, Sequence[Row]]]
    # For each link, its label (none leaves it without a number) and its note, which goes beside it or else below.
    labels: Sequence[str | None] = (None,)
    notes: Sequence[str] = ()
    punctuation: str = ""

    def __str__(self) -> str:
        *wider, shown = [self._environment(rows, room_in(column)) for column, rows in self.layouts]
        for (column, _), text in reversed(list(zip(self.layouts, wider, strict=False))):
            if text != shown:
                shown = f"\\ifdim\\linewidth<{column - 0.1:g}em\n{shown}\n\\else\n{text}\n\\fi"
        return shown

    def _environment(self, rows: Sequence[Row], room: float) -> str:
        unnumbered = r" \notag" if any(self.labels) else ""
        single = len(rows) == 1
        beside = span(rows) + notes_width(self.notes) <= room
        beneath = room - max(width(row.left) for row in rows)
        lines = []
        for row in rows:
            label = None if row.ends is None else self.labels[row.ends]
            note = "" if row.ends is None or not self.notes else self.notes[row.ends]
            line = "  " + f"{row.left} {'' if single else '&'}{row.right}".strip()
            line += self.punctuation if row is rows[-1] else ""
            line += rf" && \text{{{_aside(note)}}}" if note and beside else ""
            line += rf" \label{{{label}}}" if label else unnumbered
            if note and not beside:
                line += f" \\\\*\n  {_under(note, beneath)}{unnumbered}"
            # A page may end only where a link does.
            lines.append(line + ("" if row is rows[-1] else r" \\*" if row.ends is None else r" \\"))
        name = ("equation" if single else "align") + ("" if unnumbered else "*")
        return f"\\begin{{{name}}}\n" + "\n".join(lines) + f"\n\\end{{{name}}}"


def _aside(note: str) -> str:
    """In brackets, unless they would double those of an equation number."""
    return note if re.search(r"\\eqref\{[^{}]*\}$", note) else f"({note})"


def _under(note: str, room: float) -> str:
    """A row for a note. If it is too long for the right column, it starts further left."""
    spare = room - note_width(note)
    indent = r"\qquad" if spare >= 2 else rf"\hspace{{{spare:.1f}em}}"
    return rf"&{indent} \text{{\small{{}}{_aside(note)}}}"


class Flow:
    def __init__(self) -> None:
        self._pieces: list[str | Display] = []
        self.is_open = False
        self._paragraph_is_over = False

    def __bool__(self) -> bool:
        return bool(self._pieces)

    @property
    def ends_in_display(self) -> bool:
        return bool(self._pieces) and isinstance(self._pieces[-1], Display)

    def say(self, words: str, paragraph: bool | None = None) -> None:
        """Start a new sentence, which brings its own punctuation."""
        self._close(".")
        if (self._paragraph_is_over if paragraph is None else paragraph) and self._pieces:
            self._pieces.append("")
        self._paragraph_is_over = False
        self._pieces.append(words)

    def begin(self, words: str) -> None:
        """Start a new sentence, and leave it open."""
        self.say(words)
        self.is_open = True

    def carry_on(self, words: str, after: str = ",", is_open: bool = True) -> None:
        """Add a clause to the open sentence."""
        self._close(after)
        self._pieces.append(words)
        self.is_open = is_open

    def end_paragraph(self) -> None:
        self._close(".")
        self._paragraph_is_over = True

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
