"""What a formula prints: names, numbers and signs with their scripts, before any of it has a meaning."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from string import ascii_letters
from typing import Literal

from rpsym.cache.questions import Plain
from rpsym.paper.tex.tokens import Token
from rpsym.paper.tex.vocabulary import BRACKETS
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import cached_property

MAX_NESTING = 40
TOO_DEEP = f"this formula is nested more than {MAX_NESTING} deep. Name some of its parts."

Kind = Literal[
    "name", "number", "sign", "relation", "gap", "text", "group", "fraction", "root", "table", "unknown", "fault"
]


@dataclass(frozen=True)
class Piece(Plain):
    """`text` is one spelling for all the ways to type the thing: a group's opening bracket, or a fault's cause.

    `note` is the bare letters of a name, the side (l or r) of a bar, or what is written above a relation sign.
    """

    kind: Kind
    text: str
    token: Token = field(repr=False)
    parts: tuple[Row, ...] = ()
    sub: Row = ()
    sup: Row = ()
    note: str = ""
    # A name typed as text, which may be a remark instead.
    worded: bool = False

    @property
    def scripted(self) -> bool:
        return bool(self.sub or self.sup)

    @property
    def bare(self) -> Piece:
        return replace(self, sub=(), sup=()) if self.scripted else self

    @cached_property
    def spelling(self) -> str:
        return _spell(self)

    def is_sign(self, *texts: str) -> bool:
        return self.kind == "sign" and self.text in texts

    def is_group(self, *openings: str) -> bool:
        return self.kind == "group" and self.text in openings


Row = tuple[Piece, ...]


def spell(row: Sequence[Piece]) -> str:
    """The pieces as LaTeX. Two ways to type one name are spelled alike."""
    if len(row) < 2:
        return row[0].spelling if row else ""
    texts = [""]
    for piece in row:
        text, last = piece.spelling, texts[-1]
        is_apart = text[:1].isalpha() and last[-1:].isalpha() and last.rstrip(ascii_letters).endswith("\\")
        texts.append(" " + text if is_apart else text)
    return "".join(texts)


_CLOSING = BRACKETS | {"{": "}"}


def _spell(piece: Piece) -> str:
    match piece.kind:
        case "group":
            closing = Piece("sign", _CLOSING.get(piece.text, piece.text), piece.token)
            base = spell((Piece("sign", piece.text, piece.token), *piece.parts[0], closing))
        case "table":
            base = rf"\begin{{{piece.text}}}{spell(piece.parts[0])}\end{{{piece.text}}}"
        case "root" if piece.parts[1:]:
            base = rf"\sqrt[{spell(piece.parts[1])}]{{{spell(piece.parts[0])}}}"
        case "fraction" | "root" | "unknown":
            base = piece.text + "".join(f"{{{spell(part)}}}" for part in piece.parts)
        case "text":
            base = r"\mathrm{" + "".join(filter(str.isalnum, piece.text)) + "}"
        case "fault":
            base = "?"
        case _:
            base = piece.text
    for mark, script in (("_", piece.sub), ("^", piece.sup)):
        if script:
            text = spell(script).replace(r"\mid ", "|").replace(r"\mid", "|")
            base += mark + (text if len(text) == 1 else f"{{{text}}}")
    return base


def brief(row: Sequence[Piece]) -> str:
    """The pieces, short enough for a message."""
    text = spell(row[:40])
    return text if len(text) <= 70 else text[:67] + "..."


def inside(row: Sequence[Piece]) -> Iterator[Piece]:
    """The pieces, and all those within them and in their scripts."""
    for piece in row:
        yield piece
        for part in (*piece.parts, piece.sub, piece.sup):
            if part:
                yield from inside(part)


def refuse_faults(row: Sequence[Piece]) -> None:
    for piece in inside(row):
        if piece.kind == "fault":
            raise InputError(piece.text)


def split(row: Sequence[Piece], at: Callable[[Piece], bool]) -> list[Row]:
    parts: list[list[Piece]] = [[]]
    for piece in row:
        if at(piece):
            parts.append([])
        else:
            parts[-1].append(piece)
    return [tuple(part) for part in parts]


def listed(row: Sequence[Piece]) -> list[Row]:
    """The items of a list with commas."""
    return split(row, lambda piece: piece.is_sign(",", ";"))


def unpunctuated(row: Row) -> Row:
    return row[:-1] if row and row[-1].is_sign(".", ",", ";") else row


def outside(what: str) -> str:
    return f"{what} is outside rpsym's vocabulary."
