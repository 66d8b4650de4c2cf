"""How TeX's tests compare two tokens. The answer is None where the source does not settle it."""

from collections.abc import Mapping, Sequence

from rpsym.paper.tex.macros import Macro
from rpsym.paper.tex.vocabulary import KNOWN, SILENT

_UNDEFINED = (r"\undefined", r"\@undefined", r"\relax")
# What a macro puts beside its argument, to see whether that is empty.
_MARKERS = (*_UNDEFINED, r"\empty", r"\@empty", r"\@nil", "\\\\")
_PRINTING = KNOWN - SILENT.keys()


def same(first: str, second: str, macros: Mapping[str, Macro], in_math: bool) -> bool | None:
    """\\ifx: whether two tokens have one meaning."""
    if first == second:
        return True
    bodies = [macros[text].body if text in macros else () for text in (first, second)]
    if any(_is_fault(text) for text in (first, second)):
        return None
    if any(text in _UNDEFINED for text in (first, second)) and any(text in macros for text in (first, second)):
        return False
    if any(_is_fault(text) for body in bodies for text in body):
        return None
    if first in macros and second in macros:
        return macros[first] == macros[second]
    for one, other in ((first, second), (second, first)):
        # Outside a formula, such a test may ask whether a package has defined the command.
        used = in_math and (one in _PRINTING or one in macros)
        if _is_character(one) or (other in _MARKERS and (used or one == r"\detokenize")):
            return False
    return None


def same_character(first: str, second: str) -> bool | None:
    """\\if, of tokens that are expanded. All commands that do not expand are alike to it."""
    if _is_fault(first) or _is_fault(second):
        return None
    if first == second == r"\relax" or (_is_character(first) and _is_character(second)):
        return first == second
    if (first == r"\relax" and _is_character(second)) or (_is_character(first) and second in (r"\relax", *_PRINTING)):
        return False
    return None


def same_category(first: str, second: str) -> bool | None:
    """\\ifcat, where the first token is alone in its category."""
    return same_character(first, second) if first in ("$", "&", "^", "_", r"\relax") else None


def same_text(first: Sequence[str], second: Sequence[str]) -> bool | None:
    """\\equal, of texts that are expanded. A command that is not known is taken to print something."""
    both = (*first, *second)
    if any(map(_is_fault, both)):
        return None
    unknown = any(not _is_character(text) and text not in KNOWN for text in both)
    return None if unknown and first and second and first != second else first == second


def _is_character(text: str) -> bool:
    return len(text) == 1


def _is_fault(text: str) -> bool:
    return text[0] == "?" and len(text) > 1
