"""Sentences with formulas among their words, as parts of the page."""

import re

from rpsym.page.content import Part, Text
from rpsym.page.formulas import math
from rpsym.paper.tex.vocabulary import OPERATORS
from rpsym.records.document import Step
from rpsym.terms.opaque import with_operators
from rpsym.typeset.words import marked

# What is in backticks, and a name that is spelled in LaTeX.
_CODE = re.compile(r"(`[^`]+`|(?<!\S)[^\s`]*(?:\\[a-zA-Z]|[_^]\{)[^\s`]*(?<![.,:;]))")
_PROPERTY = re.compile(r"(?s)(.*) is (?:(.+)-(?=[a-zA-Z]))??([a-zA-Z][a-zA-Z -]*)")


def prose(text: str) -> list[Part]:
    """Text in which $...$ is mathematics, and `...` is something to type."""
    parts: list[Part] = []

    def words(typed: str) -> str:
        pieces = enumerate(_CODE.split(typed))
        parts.extend(Text(each.strip("`"), "code") if at % 2 else Text(each) for at, each in pieces if each)
        return ""

    def formula(typed: str) -> str:
        parts.append(math(typed))
        return ""

    marked(text, words, formula)
    return parts


def statement(typed: str) -> list[Part]:
    """A statement of a paper, as the reader spells it: a formula, or one such as "f is L-smooth"."""
    if found := _PROPERTY.fullmatch(typed):
        constant: list[Part] = [math(found[2]), Text("-")] if found[2] else []
        return [math(found[1]), Text(" is "), *constant, Text(found[3])]
    return [math(with_operators(typed, OPERATORS))]


def is_typed(step: Step) -> bool:
    """Whether the reader made out a whole link. Its spelling of any other holds the fault, or a ? in its place."""
    typed = step.origin.typed if step.origin else "?"
    return "?" not in typed and not (step.unread and step.unread[:40] in typed)
