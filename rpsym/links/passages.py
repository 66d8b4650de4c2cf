"""A formula as it is typed, beside the tokens that its macros expand to, so that an edit of one is an edit of both.

What a macro expands to stands at the place of its call, and its arguments keep their own places. So a stretch of the
source stands for those expanded tokens whose places lie in it.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, product
from typing import NamedTuple

from rpsym.paper.structure.scan import Formula
from rpsym.paper.syntax.brackets import grouped
from rpsym.paper.syntax.markup import pieces_of
from rpsym.paper.syntax.pieces import Row, inside, spell
from rpsym.paper.tex.tokens import Token, tokenize
from rpsym.paper.tex.vocabulary import GAPS, SIZES
from rpsym.terms.errors import InputError

Position = tuple[int, int]
_PAIRS = (("{", "}"), (r"\left", r"\right"), (r"\mleft", r"\mright"), (r"\begin", r"\end"))
_LAYOUT = ("&", "\\\\", r"\label", r"\tag", r"\nonumber", r"\notag")
_SPACING = (*GAPS, *_LAYOUT, r"\,", r"\;", r"\!", r"\:", "~")
# How many tokens may come before the first letter of a term, and after its last one.
_MARGINS = sorted(product(range(9), range(17)), key=sum)
_LINES_AFTER = 5


class Span(NamedTuple):
    """A stretch of the source, counted in tokens. `stop` is not in it."""

    start: int
    stop: int


@dataclass(frozen=True)
class Text:
    """Some source, and what it expands to."""

    source: str = ""
    tokens: tuple[Token, ...] = ()

    def __add__(self, other: Text | str) -> Text:
        other = fresh(other) if isinstance(other, str) else other
        return Text(_joined(self.source, other.source), self.tokens + other.tokens)

    def __radd__(self, other: str) -> Text:
        return fresh(other) + self

    @property
    def has_layout(self) -> bool:
        return any(token.text in _LAYOUT for token in self.tokens)

    @property
    def row(self) -> Row:
        return grouped(pieces_of(self.tokens))


def fresh(source: str) -> Text:
    """Source without macros."""
    return Text(source, tuple(Token(token.text) for token in tokenize(source)))


def _joined(*parts: str) -> str:
    """A letter must not run into the name of a command before it."""
    text = ""
    for part in parts:
        text += " " * bool(re.match("[a-zA-Z]", part) and re.search(r"\\[a-zA-Z]+\Z", text)) + part
    return text


class Stale(InputError):
    """The text is not the one that the formula was read from."""


class Passage:
    def __init__(self, formula: Formula, file: str, text: str) -> None:
        self._formula = formula
        lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))
        own = [token for token in formula.tokens if token.file == file]
        self._first_line = min(token.line for token in own)
        lines = lines[self._first_line - 1 : max(token.line for token in own) + _LINES_AFTER]
        self._text = "\n".join(lines)
        self._line_starts = [0, *accumulate(len(line) + 1 for line in lines)]
        typed = {(token.line + self._first_line - 1, token.column): token.text for token in tokenize(self._text)}
        for token in own:
            found = typed.get((token.line, token.column), "")
            if found != token.text and not found.startswith("\\"):
                raise Stale("the file has changed since it was read.", file, token.line)
        solid = {place: text for place, text in typed.items() if text not in (" ", r"\par") and text[0] not in "%?"}
        self.words = list(solid.values())
        self._offsets = [self._line_starts[line - self._first_line] + column - 1 for line, column in solid]
        self._numbers = {(file, *place): number for number, place in enumerate(solid)}
        # For each expanded token, the token of the source that it comes from.
        self._origins = [self._numbers.get(token[1:4]) for token in formula.tokens]

    def at(self, token: Token) -> int | None:
        return self._numbers.get(token[1:4])

    def find(self, row: Row) -> Span | None:
        """The stretch that prints just this row. A part of the body of a macro has none."""
        numbers = [number for piece in inside(row) if (number := self.at(piece.token)) is not None]
        for before, after in _MARGINS if numbers else ():
            span = Span(min(numbers) - before, max(numbers) + 1 + after)
            with suppress(InputError):
                if self._is_whole(span) and (text := self.text(span)) and spell(text.row) == spell(row):
                    return span
        return None

    def _is_whole(self, span: Span) -> bool:
        """Whether it cuts no pair of braces or sized brackets, and no command from its argument."""
        if span.start < 0 or span.stop > len(self.words):
            return False
        words = self.words[span.start : span.stop]
        if not _is_balanced(words):
            return False
        arguments = [k for k in span if self.words[k : k + 1] == ["{"] and k not in self._origins]
        return not arguments and words[-1] not in SIZES and not (span.start and self.words[span.start - 1] in SIZES)

    def _run(self, span: Span) -> slice | None:
        """Where its expansion is. An argument that a macro uses twice has no one place."""
        held = [
            at for at, origin in enumerate(self._origins) if origin is not None and span.start <= origin < span.stop
        ]
        if not held:
            return None
        between = self._origins[held[0] : held[-1] + 1]
        return slice(held[0], held[-1] + 1) if len(held) == len(between) - between.count(None) else None

    def text(self, span: Span) -> Text | None:
        start, stop = self._extent(span)
        return (run := self._run(span)) and Text(self._text[start:stop], tuple(self._formula.tokens[run]))

    def _extent(self, span: Span) -> tuple[int, int]:
        return self._offsets[span.start], self._offsets[span.stop - 1] + len(self.words[span.stop - 1])

    def sign_before(self, span: Span) -> int | None:
        at = span.start - 1
        while at > 0 and self.words[at] in _SPACING:
            at -= 1
        return at if at >= 0 and self.words[at] in ("+", "-") else None

    def has_spaces(self) -> bool:
        """Whether its author puts spaces round signs."""
        return len(re.findall(r"\s[-+]\s", self._text)) >= len(re.findall(r"[^\s{^_]\+\S", self._text))

    def macros(self, tokens: Iterable[Token]) -> set[str]:
        """The macros that these tokens come from."""
        return {self.words[at] for token in tokens if token.depth and (at := self.at(token)) is not None}

    def side(self, row: Row, span: Span, new: Text) -> Row | None:
        """What a row of the formula becomes if `new` takes the place of the span. Nothing else may change."""
        tokens, opening = self._formula.tokens, self._formula.opening.text
        before = pieces_of(tokens, opening)
        if (run := self._run(span)) is None or row[0] not in before or row[-1] not in before:
            return None
        head, tail = before[: before.index(row[0])], before[len(before) - before[::-1].index(row[-1]) :]
        after = pieces_of([*tokens[: run.start], *new.tokens, *tokens[run.stop :]], opening)
        end = len(after) - len(tail)
        return after[len(head) : end] if after[: len(head)] == head and after[end:] == tail else None

    def edit(self, span: Span, new: Text) -> tuple[Position, Position, str, str]:
        """The least change of the source that puts `new` in the place of the span: its ends, and both texts."""
        start, stop = self._extent(span)
        source = f"{{{new.source}}}" if self._is_bare_argument(span) and len(new.tokens) != 1 else new.source
        if not source:  # One of the two spaces around it goes with it.
            left, right = self._text[:start], self._text[stop:]
            opens = left.rstrip(" ")[-1:] in "({[\n" or left[-1] != " "
            if opens and right[:1] == " ":
                stop += 1
            elif left[-1:] == " " and not right[:1].isalnum() and right[:1] != "\\":
                start -= 1
        edited = _joined(self._text[:start], source, self._text[stop:])
        gone, put = self._text[start:stop], edited[start : len(edited) - len(self._text) + stop]
        old, changed = _words(gone), _words(put)
        head = _shared(old, changed)
        tail = _shared(old[head:][::-1], changed[head:][::-1])
        if all(_is_balanced(each[head : len(each) - tail], ("(", ")")) for each in (old, changed)):
            start += len("".join(old[:head]))
            gone, put = ("".join(each[head : len(each) - tail]) for each in (old, changed))
        return self._position(start), self._position(start + len(gone)), gone, put

    def _is_bare_argument(self, span: Span) -> bool:
        """Whether it is the argument of a command and has no braces, as the 2 in \\frac12."""
        if span.stop - span.start > 1 or (run := self._run(span)) is None:
            return False
        depths = accumulate((word == "}") - (word == "{") for word in reversed(self.words[: span.start]))
        group = span.start - next((k for k, depth in enumerate(depths) if depth < 0), span.start)
        return any(origin is not None and group <= origin < span.start for origin in self._origins[run.stop :])

    def _position(self, offset: int) -> Position:
        line = bisect_right(self._line_starts, offset) - 1
        return line + self._first_line, offset - self._line_starts[line] + 1


def _is_balanced(words: Sequence[str], *more: tuple[str, str]) -> bool:
    nestings = ([0, *accumulate((word == a) - (word == b) for word in words)] for a, b in (*_PAIRS, *more))
    return all(depths[-1] == min(depths) == 0 for depths in nestings)


def _words(source: str) -> list[str]:
    return re.findall(r"\\[a-zA-Z]+|\\.|\d+|.", source, re.DOTALL)


def _shared(a: Sequence[str], b: Sequence[str]) -> int:
    """How many words they start with alike."""
    return next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
