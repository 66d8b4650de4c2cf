"""Plain text as LaTeX that prints it, with no package beyond amsmath and amssymb."""

import re
import unicodedata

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
# These are in the T1 encoding, which LaTeX always has at hand.
_IN_T1 = dict(zip("ÐÞðþĐđŊŋ", ("DH", "TH", "dh", "th", "DJ", "dj", "NG", "ng"), strict=True))
_NEAREST = {"«": "``", "»": "''", "„": "``", "‚": "`", "‹": "`", "›": "'"}
_ABOVE = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c", "`'^~=u.\"rHv", strict=True))
_BELOW = {"\u0323": "d", "\u0327": "c", "\u0326": "textcommabelow", "\u0331": "b", "\u0328": "k"}
_LONGEST_WORD = 18


def escape(text: str) -> str:
    """One line of LaTeX. What TeX's own fonts lack is shown by the nearest letter, or else by its code point."""
    text = re.sub(r"[ \t\r\n\f\v]+", " ", unicodedata.normalize("NFC", text))
    text = re.sub(r'(?<![^\s(\[])"(?=\w)', "“", text)
    return " ".join(_word(word) for word in text.split(" "))


def in_formula(character: str) -> str:
    """A character that is not ASCII, for math mode, which has no accents of text."""
    shown = _character(character)
    return shown if shown.startswith(r"{\ensuremath") else rf"\text{{{shown}}}"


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
    if character in _IN_T1:
        return _in_t1(f"\\{_IN_T1[character]}")
    letter, *accents = list(unicodedata.normalize("NFD", character))
    if accents and letter.isascii() and letter.isalpha() and all(a in _ABOVE or a in _BELOW for a in accents):
        return _accented(letter, accents)
    bare = "".join(c for c in unicodedata.normalize("NFKD", character) if not unicodedata.combining(c))
    if bare != character:
        return "".join(map(_character, bare))
    return f"{{[U+{ord(character):04X}]}}\\allowbreak{{}}"


def _accented(letter: str, accents: list[str]) -> str:
    above = [_ABOVE[accent] for accent in accents if accent in _ABOVE]
    shown = f"\\{letter}" if above and letter in "ij" else letter
    for place, accent in enumerate(above):
        # TeX puts an accent on a bare letter only, so a second one is laid over the first.
        height = 0.9 if letter.isupper() else 0.4
        over = rf"\makebox[0pt][l]{{\raisebox{{{height}ex}}{{\,\{accent}{{}}}}}}"
        shown = over + shown if place else rf"\{accent}{{{shown}}}"
    for accent in accents:
        if accent in _BELOW:
            shown = rf"\{_BELOW[accent]}{{{shown}}}"
    return _in_t1(shown) if "\u0328" in accents else f"{{{shown}}}"


def _in_t1(text: str) -> str:
    return rf"{{\fontencoding{{T1}}\selectfont{text}}}"
