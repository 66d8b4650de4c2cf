"""From the name of a quantity, as a programmer types it, to the symbol that an author would print."""

import re
import unicodedata
from functools import lru_cache

from rpsym.typeset.characters import escape

_LETTERS = (  # noqa: SIM905
    "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi pi varpi rho varrho "
    "sigma varsigma tau upsilon phi varphi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega ell"
).split()
_GREEK = {letter: f"\\{letter}" for letter in _LETTERS} | {
    "eps": r"\varepsilon",
    "lam": r"\lambda",
    "lamb": r"\lambda",
    "lamda": r"\lambda",
    "lmbda": r"\lambda",
    "Lam": r"\Lambda",
    "Lamda": r"\Lambda",
    "sig": r"\sigma",
    "Sig": r"\Sigma",
}
_ACCENTS = {"\u0302": "hat", "\u0303": "tilde", "\u0304": "bar", "\u0307": "dot", "\u030c": "check"}
_RAISED = {"star": r"\star", "prime": r"\prime", "perp": r"\perp"}
_MARKS = (*_ACCENTS.values(), *_RAISED)


@lru_cache(maxsize=4096)
def name_to_latex(name: str, bold: bool = False) -> str:
    r"""`beta_hat_d` is \hat{\beta}_{d}, `x1` is x_{1} and `v_star` is v^{\star}. Any other word is set upright."""
    plain = unicodedata.normalize("NFKD", name)
    for accent, word in _ACCENTS.items():
        plain = plain.replace(accent, f"_{word}_")
    words = [word for word in plain.replace("'", "_prime_").split("_") if word]
    if not words or not all(word.isalnum() for word in words) or words[0][0].isdigit():
        return verbatim(name)
    if len(words) > 1 and words[0] in _ACCENTS.values():
        words[:2] = words[1], words[0]
    base, *rest = (*_split(words[0]), *words[1:])
    if len(base) > 1 and base not in _GREEK and not name.isascii():
        return verbatim(name)
    shown = _letter(base)
    if bold:
        shown = rf"\mathbf{{{base}}}" if base.isascii() and base not in _GREEK else rf"\boldsymbol{{{shown}}}"
    for word in rest:
        if word in _ACCENTS.values():
            shown = rf"\{word}{{{shown}}}"
    lowered = ",".join(_subscript(word) for word in rest if word not in _MARKS)
    raised = "".join(_RAISED[word] for word in rest if word in _RAISED)
    return shown + (f"_{{{lowered}}}" if lowered else "") + (f"^{{{raised}}}" if raised else "")


def verbatim(name: str) -> str:
    """The name as typed, for one that is no formula or whose symbol is taken."""
    return rf"\textup{{{escape(name)}}}"


def _split(word: str) -> tuple[str, ...]:
    """Take the digits off `x1` and the accent off `betahat`."""
    if numbered := re.fullmatch(r"(\D+)(\d+)", word):
        return *_split(numbered[1]), numbered[2]
    for mark in _MARKS:
        stem = word.removesuffix(mark)
        if stem != word and (len(stem) == 1 or stem in _GREEK):
            return stem, mark
    return (word,)


def _letter(word: str) -> str:
    if word in _GREEK:
        return _GREEK[word]
    if word.isascii():
        return word if len(word) == 1 or word.isdigit() else rf"\mathrm{{{word}}}"
    symbol = re.fullmatch(r"\{?\\ensuremath\{(\\[A-Za-z]+)\}\}?", escape(word))
    return symbol[1] if symbol else verbatim(word)


def _subscript(word: str) -> str:
    return word if re.fullmatch("[i-n]{2}|[a-z][0-9]+", word) else _letter(word)
