"""Mathematics typed in Unicode, as the LaTeX that prints the same."""

import unicodedata
from collections.abc import Sequence
from functools import cache

from rpsym.paper.tex.tokens import Token, tokens_at

_STYLES = {
    "BOLD ITALIC": r"\boldsymbol",
    "BOLD": r"\mathbf",
    "DOUBLE-STRUCK": r"\mathbb",
    "SCRIPT": r"\mathcal",
    "SANS-SERIF": r"\mathsf",
    "ITALIC": "",
}
_COMBINING = {"\u0302": r"\hat", "\u0303": r"\tilde", "\u0304": r"\bar", "\u0305": r"\bar", "\u20d7": r"\vec"}


def in_latex(tokens: Sequence[Token]) -> list[Token]:
    result: list[Token] = []
    raised = ""
    for token in tokens:
        if token.text.isascii() or len(token.text) > 1:
            result.append(token)
            raised = ""
        elif token.text in _COMBINING and result:
            result[-1:] = [token.saying(_COMBINING[token.text]), result[-1]]
        else:
            typed = tokens_at(_from_unicode(token.text), token)
            mark = typed[0].text if typed and typed[0].text in ("^", "_") else ""
            # Raised characters in a run, as in A⁻¹, are one script.
            if mark and mark == raised:
                result[-1:] = typed[2:]
            else:
                result += typed
            raised = mark
    return result


@cache
def _from_unicode(character: str) -> str:
    """The LaTeX for a character outside ASCII, or the character itself if there is none."""
    from pylatexenc.latexencode import get_builtin_uni2latex_dict

    kind, *codes = unicodedata.decomposition(character).split() or [""]
    parts = [chr(int(code, 16)) for code in codes]
    plain = "".join(part if part.isascii() else _from_unicode(part) + " " for part in parts)
    name = unicodedata.name(character, "")
    if kind in ("<super>", "<sub>"):
        return ("^" if kind == "<super>" else "_") + f"{{{plain}}}"
    if kind == "<fraction>":
        return r"\frac{{{}}}{{{}}}".format(*"".join(parts).split("\u2044"))
    if kind == "<font>" and character != "ℓ":
        return next((f"{font}{{{plain}}}" for style, font in _STYLES.items() if style in name), character)
    if character in "µ√":
        return r"\mu" if character == "µ" else r"\operatorname{sqrt}"
    if len(parts) == 1 and parts[0] in _COMBINING and not kind.startswith("<"):
        return f"{_COMBINING[parts[0]]}{{{chr(int(kind, 16))}}}"
    if unicodedata.category(character) == "Cf":
        return ""
    if character.isalpha() and "GREEK" not in name and character != "ℓ":
        return character
    typed: str = get_builtin_uni2latex_dict().get(ord(character), character)
    return typed.removeprefix(r"\ensuremath{")[:-1] if typed.startswith(r"\ensuremath{") else typed
