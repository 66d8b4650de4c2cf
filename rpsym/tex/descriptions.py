"""Shapes and flags that a paper states in words, as in "the symmetric $p \\times p$ matrix $A$"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from rpsym.tex.names import is_transpose
from rpsym.tex.pieces import Piece, Row

_ADJECTIVES = {
    "symmetric": "symmetric",
    "diagonal": "diagonal",
    "invertible|non-?singular": "invertible",
    "positive[ -]definite": "pd",
    "positive[ -]semi-?definite": "psd",
}
# A few words that describe the same thing. Any of those excluded would turn to something else, or deny what follows.
_OTHER = "of|in|on|for|by|with|to|from|that|which|whose|where|and the|the|an?|or|not|is|are|times|given"
_WORDS = rf"(?P<words>(?:(?!(?:{_OTHER}) )[\w-]+,? ){{0,5}})"
_BEFORE = rf"(?:\b(?:[Aa]n?|[Tt]he|any|every) {_WORDS.replace('words', 'more')})?"
_SUBJECT = r"(?<!\bof )(?<!\bin )\$,? (?:is|be|denotes?) (?:an? |the )?"
# Each $ stands for a formula, and the last for the one just read. The numbers count back to the name and the size.
_SHAPES = (
    (re.compile(rf"{_SUBJECT}{_WORDS}(?:of (?:size|dimension|order) )?\$$"), 2, 1, "matrix"),
    (re.compile(rf"{_BEFORE}\$[ -]{_WORDS}(?:matrix|vector),? \$$"), 1, 2, "matrix"),
    (re.compile(rf"\$-(?:dimensional )?{_WORDS}vector,? \$$"), 1, 2, "vector"),
    (re.compile(rf"{_SUBJECT}\$-(?:dimensional )?{_WORDS}vector\b(?! space| field|-)[^$]*\$$"), 3, 2, "vector"),
)
# In "$y$ is an $n$-vector, $X$ is", the size is taken already.
_TAKEN = re.compile(rf"{_SUBJECT}{_WORDS}\$[^$]*\$$")
_MATRIX = re.compile(rf"\b(?:[Aa]n?|[Tt]he|any|every) {_WORDS}matri(?:x|ces) \$$")


@dataclass(frozen=True)
class Description:
    name: Piece
    size: Row
    flags: str


def described(before: str, formulas: Sequence[Row]) -> Iterator[Description]:
    """What the prose says of the last few formulas. `before` leads up to the last of them."""
    sentence = _sentence(before)
    for pattern, name_at, size_at, kind in _SHAPES:
        if len(formulas) < max(name_at, size_at) or (name_at == 1 and _TAKEN.search(sentence)):
            continue
        if match := pattern.search(sentence):
            name, size = formulas[-name_at], formulas[-size_at]
            fits = len(size) == 1 if kind == "vector" else len(size) == 3 and size[1].is_sign(r"\times")
            if fits and len(name) == 1 and not any(map(is_transpose, name[0].sup)):
                yield Description(name[0], size, _flags(" ".join(filter(None, match.groupdict().values()))))


def flags_before(before: str) -> str:
    """The flags of a matrix that is introduced by these words."""
    match = _MATRIX.search(_sentence(before))
    return _flags(match["words"]) if match else ""


def _sentence(before: str) -> str:
    return " ".join(f"{before}$".replace("~", " ").replace("{", "").replace("}", "").split())


def _flags(words: str) -> str:
    return "".join(
        f" {flag}"
        for adjective, flag in _ADJECTIVES.items()
        if re.search(rf"(?<![\w-])(?<!block )(?<!skew )(?<!non )(?:{adjective})\b", words)
    )
