"""The results as the text of a page."""

from collections.abc import Sequence
from html import escape

from rpsym.records.document import Reach
from rpsym.records.results import DerivationResult
from rpsym.terms.errors import InputError

STAMP = "<!doctype html>\n<!-- Written by `rpsym check --html`, which overwrites this file. -->\n"


def render(results: Sequence[DerivationResult], errors: Sequence[InputError], reach: Reach, *, live: bool) -> str:
    text = "\n".join([*(error.message for error in errors), *map(repr, results)])
    return f'{STAMP}<meta charset="utf-8"><title>rpsym</title><pre>{escape(text)}</pre>\n'
