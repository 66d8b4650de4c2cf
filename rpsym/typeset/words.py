"""Plain text as LaTeX that prints it, with no package beyond amsmath and amssymb."""

import re
import unicodedata
from collections.abc import Callable, Sequence

_ASCII = {
    **{sign: f"\\{sign}" for sign in "%&_#{}$"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": "{`}",
    '"': "''",
}
# pylatexenc's commands for Latin, Greek, punctuation and signs work in TeX's default font encoding, except for these.
_BLOCKS = re.compile("[\u00a0-\u017f\u0386-\u03f5\u2000-\u22ff\u25a0\u25a1\u27e8-\u27fa\u2a7d\u2a7e\u2aaf\u2ab0]")
_LACKING = "«»ÐÞðþĄąĐđĘęĮįŉŊŋŲųΐϒ‚„‹›ℋℐℒℛℬℰℱℳ⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞↜↝⇅⇵∟∯∰∱∻∾≆≋≌≙≛≸≹⊧⊨⊫⊶⊷⊹⊾⋘⋙⋨⋰"
_NEAREST = {"«": "``", "»": "''", "„": "``", "‚": "`", "‹": "`", "›": "'", "Đ": "D", "đ": "d"}
_MATHEMATICS = re.compile(r"\$(?=\S)((?:\\.|[^$%#&\\])+?)(?<=\S)\$(?!\d)")
_LONGEST_WORD = 18


def escape(text: str) -> str:
    """One line of LaTeX. What TeX's own fonts lack loses its accent, or else is shown by its code point."""
    text = re.sub(r"[ \t\r\n\f\v]+", " ", unicodedata.normalize("NFC", text))
    text = re.sub(r'(?<![^\s(\[])"(?=\w)', "“", text)
    return " ".join(_word(word) for word in text.split(" "))


def prose(text: str) -> str:
    """As `escape`, but $...$ is mathematics."""
    return marked(text, escape, lambda formula: "".join(c if c.isascii() else _character(c) for c in formula))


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


def _balanced(formula: str) -> bool:
    depth = 0
    for token in re.findall(r"\\.|[{}]", formula):
        depth += (token == "{") - (token == "}")
        if depth < 0:
            return False
    return depth == 0


def _word(word: str) -> str:
    """TeX cannot hyphenate a path or an identifier, so a long one may break anywhere."""
    characters = [_character(character) for character in word]
    if len(word) <= _LONGEST_WORD or (len(word) < 30 and re.fullmatch(r"[^\W\d_]+([-–][^\W\d_]+)*\W?", word)):
        return "".join(characters)
    return r"\allowbreak{}".join("".join(characters[k : k + 6]) for k in range(0, len(word), 6))


def _character(character: str) -> str:
    if character.isascii() and character.isprintable():
        return _ASCII.get(character, character)
    if character in _NEAREST:
        return _NEAREST[character]
    if _BLOCKS.match(character) and character not in _LACKING:
        from pylatexenc.latexencode import get_builtin_uni2latex_dict

        if command := get_builtin_uni2latex_dict().get(ord(character)):
            return f"{{{command}}}"
    bare = "".join(c for c in unicodedata.normalize("NFKD", character) if not unicodedata.combining(c))
    if bare != character:
        return "".join(map(_character, bare))
    return f"{{[U+{ord(character):04X}]}}\\allowbreak{{}}"
