"""Split LaTeX into tokens that know their file, line and column.

Comments and verbatim text are dropped here, as TeX drops them before it expands anything.
"""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import count, repeat
from typing import NamedTuple

from rpsym.terms.errors import InputError


class Token(NamedTuple):
    """A command, one character, a `% rpsym` comment (the text starts with %) or a fault.

    What a macro expands to stands at the place of the call, `depth` expansions away from the source.
    """

    text: str
    file: str = ""
    line: int = 0
    column: int = 0
    depth: int = 0

    def saying(self, text: str) -> "Token":
        """Another token at the same place."""
        return _from_fields((text, *self[1:]))

    @property
    def is_directive(self) -> bool:
        return self.text[0] == "%"

    @property
    def fault(self) -> str:
        """Why there is nothing readable here, if so."""
        return self.text[1:] if self.text[0] == "?" else ""

    def failing(self, cause: str) -> "Token":
        return self.saying("?" + cause)

    def error(self, message: str) -> InputError:
        return InputError(message, self.file, self.line)


_from_fields = partial(tuple.__new__, Token)
_VERBATIM = r"[BL]?[Vv]erbatim\*?|lstlisting|minted|comment|filecontents\*?|alltt|Sinput|Soutput|pycode"
_TOKEN = re.compile(
    rf"""(?P<plain>[^\\%\s]+)
    | (?P<space>\s+)
    | %+[^\S\n]*(?i:rpsym)(?![\w.,'-]):?(?P<directive>[^\n]*)
    | (?P<comment>%[^\n]*(?:\n[ \t]*(?=\S))?)
    | (?P<verbatim>\\begin[ ]*\{{(?P<name>{_VERBATIM})\}}(?s:.*?)(?:\\end[ ]*\{{(?P=name)\}}|(?P<open>\Z))
        | \\(?:verb\*?|lstinline(?:\[[^]\n]{{0,200}}\])?)(?P<mark>[^a-zA-Z\s{{@])[^\n]*?(?:(?P=mark)|(?=\n)|\Z)
        | \\(?:url|href|lstinline|mintinline\{{\w+\}})\{{[^{{}}\n\#]{{0,2000}}\}})
    | (?P<word>\\[a-zA-Z@]+)[ \t]*(?:\n[ \t]*(?=\S))?
    | (?P<symbol>\\\S)
    | (?P<blank>\\)""",
    re.VERBOSE,
)


def tokenize(source: str, file: str = "") -> Iterator[Token]:
    line, start = 1, 0
    for match in _TOKEN.finditer(source):
        kind, matched, column = match.lastgroup, match[0], match.start() - start + 1
        if kind == "plain":
            # Nearly all of a paper is such runs, and this makes their tokens without a call for each.
            yield from map(_from_fields, zip(matched, repeat(file), repeat(line), count(column), repeat(0)))
            continue
        if kind == "symbol":
            yield Token(matched, file, line, column)
            continue
        breaks = matched.count("\n")
        if kind == "word":
            yield Token(match["word"], file, line, column)
        elif kind == "space":
            yield Token(r"\par" if breaks > 1 else " ", file, line, column)
        elif kind == "directive":
            yield Token("%" + match["directive"].strip(), file, line, column)
        elif kind == "blank":
            yield Token(r"\;", file, line, column)
        elif match["open"] is not None:
            cause = f"the {match['name']} environment is not closed, so nothing after it is read. Close it."
            yield Token("", file, line, column).failing(cause)
        if breaks:
            line += breaks
            start = match.start() + matched.rindex("\n") + 1


def tokens_at(source: str, place: Token) -> list[Token]:
    """The tokens of a snippet, all standing at one place."""
    return [place.saying(token.text) for token in tokenize(source)]


def joined(tokens: Iterable[Token]) -> str:
    """The tokens as text, for a name or a keyword."""
    return "".join(token.text for token in tokens).strip()
