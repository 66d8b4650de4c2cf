"""What each name means at one place in a paper. A name is its whole spelling: font, accents and declared scripts."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterator, MutableMapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Dim, Index, Position, Term
from rpsym.terms.substitution import substitute
from rpsym.tex.pieces import Piece, Row, spell
from rpsym.tex.vocabulary import OPERATORS

_SLOT = r"\bullet"
_USUALLY = {r"\pi": r"`% rpsym let \pi \in \mathbb{R} positive` if it is the number, or else give its shape"}


@dataclass(frozen=True)
class Family:
    """A name with indices in its scripts, such as u_i or x^{(i)}."""

    indices: tuple[Index, ...]
    member: Term | Function

    def at(self, positions: Sequence[Position]) -> Term | Function:
        changes, member = dict(zip(self.indices, positions, strict=True)), self.member
        if isinstance(member, Term):
            return substitute(member, changes)

        def read(arguments: Sequence[Term]) -> tuple[Sequence[Term], Term]:
            parameters, body = member.read(arguments)
            return parameters, substitute(body, changes)

        return Function(member.arity, read, None if member.usual is None else substitute(member.usual, changes))


@dataclass(frozen=True)
class Function:
    """`read` gives the parameters and the body, for arguments like those given. `usual` is the body, if all its
    parameters are declared symbols."""

    arity: int
    read: Callable[[Sequence[Term]], tuple[Sequence[Term], Term]]
    usual: Term | None


@dataclass(frozen=True)
class Broken:
    """A name whose definition could not be read."""

    cause: str


@dataclass
class OpenIndex:
    """The index of a sum without limits. It runs over the size of what it first indexes."""

    name: str
    declared: Index | None
    index: Index | None = None

    def over(self, dim: Dim) -> Index:
        if self.index is None:
            self.index = index_over(self.name, dim, self.declared)
        return self.index


def index_over(name: str, dim: Dim, declared: object) -> Index:
    return declared if isinstance(declared, Index) and declared.dim == dim else Index(name, dim, name)


Meaning = Term | Index | OpenIndex | Family | Function | Broken


class Undeclared(InputError):
    def __init__(self, name: str, index: bool = False, line: str = "") -> None:
        remedy = (
            line
            or _USUALLY.get(name)
            or (
                f"`% rpsym index {name} over n` with its range"
                if index
                else f"`% rpsym let {name} \\in \\mathbb{{R}}` with its shape, or `% rpsym define {name} = ...`"
            )
        )
        super().__init__(f"{name} is not declared. Add {remedy}.")
        self.name = name


@dataclass
class Scope:
    names: MutableMapping[str, Meaning] = field(default_factory=dict)
    # The kinds of script that each letter is declared with, to tell a missing name from an entry or a power.
    marked: set[tuple[str, str]] = field(default_factory=set)
    # Names typed as several plain letters, such as RSS.
    words: set[str] = field(default_factory=set)

    def declare(self, name: Piece, meaning: Meaning) -> None:
        self.names[spell((name,))] = meaning
        if name.text.isalpha() and len(name.text) > 1:
            self.words.add(name.text)
        if any(piece.kind == "number" for piece in name.sub):
            self.marked.add((name.text, "numbered"))
        if any(piece.is_sign(r"\prime") for piece in name.sup):
            self.marked.add(("", "primed"))
        self.marked.update((name.text, "^" + piece.text) for piece in name.sup if piece.kind in ("name", "number"))

    def within(self, bound: dict[str, Meaning]) -> Scope:
        maps = self.names.maps if isinstance(self.names, ChainMap) else [self.names]
        return Scope(ChainMap(bound, *maps), self.marked, self.words)

    def is_bound(self, piece: Piece) -> bool:
        """Whether the piece is the index of a sum that is being read."""
        inner = self.names.maps[:-1] if isinstance(self.names, ChainMap) else []
        return self.is_index(piece) and any(piece.text in bound for bound in inner)

    def is_index(self, piece: Piece) -> bool:
        return piece.kind == "name" and isinstance(self.names.get(spell((piece,))), Index | OpenIndex)

    def template(self, name: Piece, numbers: bool = False) -> tuple[Piece, list[Piece]]:
        """The name with a slot for each index in its scripts, and those indices. A word such as `min` has none."""
        found: list[Piece] = []

        def slotted(script: Row) -> Row:
            if any(piece.is_sign("+", "-") for piece in script):
                return script
            result: list[Piece] = []
            for _, group in groupby(script, key=lambda piece: piece.kind):
                run = list(group)
                if all(self.is_index(piece) or (numbers and piece.kind == "number") for piece in run):
                    found.extend(run)
                    run = [Piece("sign", _SLOT, name.token)] * len(run)
                result += run
            return tuple(result)

        sub = slotted(name.sub)
        if found and all(piece.is_sign(_SLOT, ",") for piece in sub):
            sub = tuple(piece for piece in sub if piece.is_sign(_SLOT))
        return replace(name, sub=sub, sup=slotted(name.sup)), found

    def with_words(self, row: Row) -> Row:
        """The row with letters joined where they spell a declared name, or an operator typed without a backslash."""
        result: list[Piece] = []
        at = 0
        while at < len(row):
            word = max(self._words_at(row, at), key=lambda found: found[0], default=(1, row[at]))
            result.append(word[1])
            at += word[0]
        return tuple(result)

    def _words_at(self, row: Row, at: int) -> Iterator[tuple[int, Piece]]:
        letters = ""
        for count, piece in enumerate(row[at : at + 12], 1):
            if piece.kind != "name" or not (piece.note.isalpha() or piece.note == "min"):
                return
            letters += piece.note
            run = row[at : at + count]
            if count > 1 and letters in self.words and all(each.text == each.note for each in run):
                yield count, replace(piece, text=letters, note=letters)
            elif count > 1 and letters.lower() in OPERATORS and letters[1:].islower() and letters != "rk":
                following = row[at + count : at + count + 1]
                called = bool(following) and following[0].is_group("(", "[")
                styled = all(each.text != each.note and each.text not in self.names for each in run)
                free = [each.text not in self.names for each in run]
                if styled or (any(free) and (called or len(letters) > 2)) or (all(free) and following):
                    yield count, replace(piece, text=rf"\mathrm{{{letters}}}", note=letters)
                elif called and letters == "tr":
                    raise InputError("tr( may be the trace or t times r. Write \\operatorname{tr}, or t \\cdot r.")
            if piece.scripted:
                return
