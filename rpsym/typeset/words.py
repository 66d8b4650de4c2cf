"""Words with $formulas$ among them, as LaTeX."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from rpsym.typeset.characters import escape, in_formula
from rpsym.typeset.foreign import harmless

_MATHEMATICS = re.compile(r"\$(?=\S)((?:\\.|[^$%#&\\])+?)(?<=\S)\$(?!\d)")


def prose(text: str, trusted: bool = False) -> str:
    """As `escape`, but $...$ is mathematics. That is passed on as typed only if it is trusted."""
    return marked(unicodedata.normalize("NFC", text), escape, _as_typed if trusted else harmless)


def marked(text: str, words: Callable[[str], str], formula: Callable[[str], str]) -> str:
    """Treat words and $formulas$ each in their own way. As in Markdown, "$5 and $6" holds no formula."""
    shown = ""
    for place, part in enumerate(_MATHEMATICS.split(text)):
        if place % 2 and _balanced(part):
            shown += f"${formula(' '.join(part.split()))}$"
        else:
            shown += words(f"${part}$" if place % 2 else part)
    return shown


def listed(parts: Sequence[str]) -> str:
    """a, b and c."""
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def _as_typed(formula: str) -> str:
    return "".join(character if character.isascii() else in_formula(character) for character in formula)


def _balanced(formula: str) -> bool:
    depth = 0
    for token in re.findall(r"\\.|[{}]", formula):
        depth += (token == "{") - (token == "}")
        if depth < 0:
            return False
    return depth == 0
