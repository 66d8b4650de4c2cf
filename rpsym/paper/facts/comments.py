"""The syntax of a `% rpsym` comment: its keywords and its lists of names."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from rpsym.paper.facts.statement import one_name
from rpsym.paper.syntax.brackets import grouped
from rpsym.paper.syntax.markup import pieces_of
from rpsym.paper.syntax.pieces import Piece, Row, brief, listed, refuse_faults, spell, unpunctuated
from rpsym.paper.tex.tokens import Token
from rpsym.terms.errors import InputError


def keywords(tokens: list[Token], words: Sequence[str]) -> list[tuple[str, list[Token]]]:
    """The tokens cut at each of the words that stands free, outside braces."""
    parts: list[tuple[str, list[Token]]] = [("", [])]
    depth = 0
    for run in _runs(tokens):
        word = "".join(token.text for token in run)
        depth += (word == "{") - (word == "}")
        if not depth and word in words:
            parts.append((word, []))
        else:
            parts[-1][1].extend(run)
    return parts


def _runs(tokens: list[Token]) -> Iterator[list[Token]]:
    run: list[Token] = []
    for token in tokens:
        if token.text.isascii() and token.text.isalpha():
            run.append(token)
            continue
        yield from filter(None, (run, [token]))
        run = []
    if run:
        yield run


def is_spaced(tokens: list[Token]) -> bool:
    return any(token.text == " " for token in tokens) and all(token.text != "," for token in tokens)


def names(row: Row, example: str, spaced: bool = False) -> list[Piece]:
    refuse_faults(row)
    row = tuple(piece for piece in row if piece.kind != "gap")
    items = [(piece,) for piece in row] if spaced else listed(grouped(row))
    found = [name for item in items if (name := one_name(item))]
    if not items or len(found) != len(items):
        raise InputError(f"`{brief(row)}` is not a list of names. Write `% rpsym {example}`.")
    return found


def quantified(tokens: list[Token]) -> tuple[list[Token], tuple[str, ...]]:
    """A hypothesis without the "for all x, y" at its end, and those names."""
    (_, own), *rest = keywords(tokens, ("for", "all", r"\forall"))
    words = [word for word, _ in rest]
    if words in (["for", "all"], [r"\forall"]) and any(token.text != " " for token in own):
        with suppress(InputError):
            return own, tuple(spell((name,)) for name in names(unpunctuated(pieces_of(rest[-1][1])), ""))
    return tokens, ()
