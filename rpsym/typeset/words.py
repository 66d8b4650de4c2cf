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
    "`": r"\textasciigrave{}",
    '"': "''",
}


def escape(text: str) -> str:
    """One line of LaTeX. A character that TeX's own fonts lack is shown by its code point."""
    text = re.sub(r"[ \t\r\n\f\v]+", " ", unicodedata.normalize("NFC", text))
    return "".join(map(_character, re.sub(r'(?<![^\s(\[])"(?=\w)', "“", text)))


def _character(character: str) -> str:
    if character.isascii() and character.isprintable():
        return _ASCII.get(character, character)
    return f"[U+{ord(character):04X}]"
